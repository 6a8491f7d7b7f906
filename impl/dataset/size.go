package dataset

import "math"

// A size holds upper bounds on what a pipeline gives and keeps, so that one
// that cannot fit in memory is refused before it is read. They are floats so
// that endless is +Inf and nothing overflows.
type size struct {
	elements float64 // in one iteration
	weight   float64 // source elements in one element
	held     float64 // source elements in all buffers and batches together
}

// measure works out the size of d from that of its input.
func (d *Dataset) measure() size {
	endless := math.Inf(1)
	switch {
	case d.isEmpty():
		return size{}
	case d.kind == kindRange:
		return size{elements: float64(valuesLeft(d.start, d.stop, d.step)), weight: 1}
	case d.kind == kindRandom:
		return size{elements: endless, weight: 1}
	case d.kind == kindSlices:
		return size{elements: float64(d.rows.tensors[0].Dim(0)), weight: 1}
	}

	s := d.input.size
	if s.elements == 0 {
		return s
	}
	count, length := float64(d.count), float64(d.length)
	if count < 0 {
		count = endless
	}
	if d.length == WholeInput {
		length = s.elements
	}
	switch d.kind {
	case kindRepeat:
		s.elements *= count
	case kindTake:
		s.elements = min(s.elements, count)
	case kindSkip:
		s.elements = max(s.elements-count, 0)
	case kindShuffle, kindShuffleRepeat:
		s.held += s.weight * min(length, s.elements*min(count, maxEpochsHeld))
		s.elements *= count
	case kindBatch:
		s.weight *= min(length, s.elements)
		s.held += s.weight
		s.elements = math.Ceil(s.elements / length)
	}
	return s
}
