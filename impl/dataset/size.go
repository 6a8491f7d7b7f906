package dataset

import (
	"cmp"
	"math"

	"github.com/sluice/sluice/spec/tensor"
)

// A size holds upper bounds on what a pipeline gives and keeps, so that one
// that cannot fit in memory is refused before it is read. They are floats so
// that endless is +Inf and nothing overflows.
type size struct {
	elements float64 // in one iteration
	items    float64 // bytes that one element adds to a batch
	kept     float64 // bytes that it takes to keep one element
	held     float64 // bytes in all buffers and batches together
}

// What things take in memory on a 64-bit machine, in bytes. The same figures are
// used everywhere, so that a pipeline is refused on all machines or on none.
const (
	elementBytes = 16
	tensorBytes  = 96 // without its items
	boxedBytes   = 32 // a string or an optional, whose contents are shared
)

// maxElements bounds each buffer and batch while it is filled. Only a checkpoint
// from another pipeline can make an input longer than it was measured to be.
const maxElements = MaxHeldBytes / elementBytes

func sourceSize(elements float64, columns []tensor.Tensor) size {
	s := size{elements: elements, kept: elementBytes}
	for _, t := range columns {
		row := float64(cmp.Or(t.DType().Size(), boxedBytes))
		for _, n := range t.Shape()[1:] {
			row = min(row*float64(n), math.MaxInt64)
		}
		s.items += row
	}
	return s
}

// measure works out the size of d from that of its input.
func (d *Dataset) measure() size {
	endless := math.Inf(1)
	switch {
	case d.isEmpty():
		return size{}
	case d.kind == kindRange:
		return sourceSize(float64(valuesLeft(d.start, d.stop, d.step)), d.columns())
	case d.kind == kindRandom:
		return sourceSize(endless, d.columns())
	case d.kind == kindSlices:
		return sourceSize(float64(d.rows.tensors[0].Dim(0)), d.columns())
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
		s.held += s.kept * min(length, s.elements*min(count, maxEpochsHeld))
		s.elements *= count
	case kindBatch:
		rows := min(length, s.elements)
		s.items *= rows
		s.held += rows*s.kept + s.items
		s.kept = elementBytes + float64(len(d.columns()))*tensorBytes + s.items
		s.elements = math.Ceil(s.elements / length)
	}
	return s
}
