package model

import (
	"slices"

	"github.com/sluice/sluice/spec"
)

// This file holds all that the four kinds of queue do differently to the buffer.

// put moves one element in.
func (f *flush) put(e *Element) {
	f.Buffer = append(f.Buffer, e)
	if f.config.kind == spec.PriorityQueue {
		rise(f.Buffer, len(f.Buffer)-1)
	}
}

// take moves one element out of the buffer, which is not empty.
func (f *flush) take(taker Waiter) *Element {
	kind, last := f.config.kind, len(f.Buffer)-1
	switch {
	case kind == spec.FIFOQueue || kind == spec.PaddingFIFOQueue:
		oldest := f.Buffer[0]
		f.Buffer = f.Buffer[1:]
		return oldest

	case f.choose != nil:
		allowed := f.Buffer
		if kind == spec.PriorityQueue {
			allowed = smallest(f.Buffer)
		}
		chosen := allowed[f.choose(taker, allowed)]
		i := slices.Index(f.Buffer, chosen)
		f.Buffer = slices.Delete(f.Buffer, i, i+1)
		return chosen

	case kind == spec.RandomShuffleQueue:
		i := f.samples.Uint32() % uint32(len(f.Buffer)) // drawn even at length 1
		f.drawn++
		picked := f.Buffer[i]
		f.Buffer[i] = f.Buffer[last]
		f.Buffer = f.Buffer[:last]
		return picked
	}
	root := f.Buffer[0]
	f.Buffer = popHeap(f.Buffer)
	return root
}

// putBack returns what a dequeue holds to the buffer. A dequeue on a priority
// queue never holds anything between turns.
func (f *flush) putBack(held []*Element) {
	if f.config.kind != spec.RandomShuffleQueue {
		f.Buffer = slices.Concat(held, f.Buffer)
		return
	}
	for _, e := range slices.Backward(held) {
		f.Buffer = append(f.Buffer, e)
	}
}

// smallest returns the elements that share the smallest priority.
func smallest(buffer []*Element) []*Element {
	var ties []*Element
	for _, e := range buffer {
		switch {
		case len(ties) == 0 || e.priority < ties[0].priority:
			ties = append(ties[:0], e)
		case e.priority == ties[0].priority:
			ties = append(ties, e)
		}
	}
	return ties
}

// The heap moves exactly as that of GNU's C++ library does, since that decides
// the order of equal priorities: see the vector PriorityQueue/ties-follow-the-heap.

// rise moves item i up for as long as its parent's priority is greater.
func rise(heap []*Element, i int) {
	for parent := (i - 1) / 2; i > 0 && heap[parent].priority > heap[i].priority; parent = (i - 1) / 2 {
		heap[parent], heap[i] = heap[i], heap[parent]
		i = parent
	}
}

// popHeap removes the root. The hole goes all the way down to a leaf, to the
// right on a tie, and the last item rises from there.
func popHeap(heap []*Element) []*Element {
	last := heap[len(heap)-1]
	heap = heap[:len(heap)-1]
	if len(heap) == 0 {
		return heap
	}
	hole := 0
	for child := 1; child < len(heap); child = 2*hole + 1 {
		if right := child + 1; right < len(heap) && heap[right].priority <= heap[child].priority {
			child = right
		}
		heap[hole], hole = heap[child], child
	}
	heap[hole] = last
	rise(heap, hole)
	return heap
}
