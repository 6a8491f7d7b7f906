package model

import (
	"slices"
	"sort"

	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
)

// This file holds all that the four kinds of queue do differently to the buffer.

// A Chooser settles the takes that TensorFlow would settle by its generator or its
// heap. The buffer is then a bag, sorted by priority and then by Less.
type Chooser interface {
	// Less orders elements of the same priority. It is there so that two bags with
	// the same elements can be equal states.
	Less(a, b *Element) bool
	// Take returns the index of one of the first n elements of buffer, which are
	// those that the kind of queue allows: all those of a shuffle queue, or those of
	// the smallest priority. It must keep neither the buffer nor what taker holds.
	Take(taker Waiter, buffer persistent.List[*Element], n int) int
}

func (c *queueConfig) fifo() bool { return c.kind == spec.FIFOQueue || c.kind == spec.PaddingFIFOQueue }

// put moves one element in.
func (f *flush) put(e *Element) {
	switch {
	case f.free != nil && !f.config.fifo():
		f.buffer.Insert(sort.Search(f.buffer.Len(), func(i int) bool {
			other := f.buffer.At(i)
			return other.priority > e.priority || other.priority == e.priority && f.free.Less(e, other)
		}), e)

	case f.config.kind == spec.PriorityQueue:
		f.buffer.Append(e)
		rise(&f.buffer, f.buffer.Len()-1, e)

	default:
		f.buffer.Append(e)
	}
}

// take moves one element out of the buffer, which is not empty.
func (f *flush) take(taker *Waiter) *Element {
	switch c := f.config; {
	case c.fifo():
		return f.buffer.Remove(0)

	case f.free != nil:
		ties := f.buffer.Len()
		if c.kind == spec.PriorityQueue {
			smallest := f.buffer.At(0).priority
			ties = sort.Search(ties, func(i int) bool { return f.buffer.At(i).priority > smallest })
		}
		return f.buffer.Remove(f.free.Take(*taker, f.buffer.Peek(), ties))

	case c.kind == spec.RandomShuffleQueue:
		i, last := int(f.draw()%uint32(f.buffer.Len())), f.buffer.Len()-1 // drawn even at length 1
		picked := f.buffer.At(i)
		f.buffer.Set(i, f.buffer.At(last))
		f.buffer.Remove(last)
		return picked
	}
	return popHeap(&f.buffer)
}

// draw returns a shuffle queue's next sample.
func (f *flush) draw() uint32 {
	if f.samples == nil {
		f.samples = new(philox.NewStream(uint64(f.config.seeds[0]), uint64(f.config.seeds[1])))
		f.samples.Skip(f.drawn)
	}
	f.drawn++
	return f.samples.Uint32()
}

// putBack returns what a dequeue holds to the buffer. A dequeue on a priority
// queue never holds anything between turns.
func (f *flush) putBack(held []*Element) {
	for _, e := range slices.Backward(held) {
		if f.config.fifo() {
			f.buffer.Insert(0, e)
		} else {
			f.put(e)
		}
	}
}

// The heap moves exactly as that of GNU's C++ library does, since that decides
// the order of equal priorities: see the vector PriorityQueue/ties-follow-the-heap.

// rise moves a hole up for as long as its parent's priority is greater than e's,
// and puts e there.
func rise(heap *persistent.Draft[*Element], hole int, e *Element) {
	for parent := (hole - 1) / 2; hole > 0 && heap.At(parent).priority > e.priority; parent = (hole - 1) / 2 {
		heap.Set(hole, heap.At(parent))
		hole = parent
	}
	heap.Set(hole, e)
}

// popHeap removes the root. The hole goes all the way down to a leaf, to the
// right on a tie, and the last item rises from there.
func popHeap(heap *persistent.Draft[*Element]) *Element {
	root, last := heap.At(0), heap.Remove(heap.Len()-1)
	if heap.Len() == 0 {
		return root
	}
	hole := 0
	for child := 1; child < heap.Len(); child = 2*hole + 1 {
		if right := child + 1; right < heap.Len() && heap.At(right).priority <= heap.At(child).priority {
			child = right
		}
		heap.Set(hole, heap.At(child))
		hole = child
	}
	rise(heap, hole, last)
	return root
}
