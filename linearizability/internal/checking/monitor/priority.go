package monitor

import (
	"fmt"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
)

// notSmallest finds an element such that, at every moment at which it can have
// been taken, one of a smaller priority was surely in the buffer. It goes through
// the items from the smallest priority up, covering the moments that each rules out.
func (m monitor) notSmallest(sorted []*evidence.Item) *Fault {
	end := 0
	for _, c := range m.Part.Calls {
		if c.Returned != part.Never {
			end = max(end, c.Returned)
		}
	}
	start := m.Part.Calls[0].Called
	moments := timeline{start, part.NewSets(end - start + 1)}
	var earliest *evidence.Item
	covered := 0 // how many of sorted
	for _, b := range sorted {
		for ; sorted[covered].Priority < b.Priority; covered++ {
			if a := sorted[covered]; a.Unique() && evidence.Succeeded(a.In) {
				moments.cover(a.In.Returned, min(m.takenAfter(a), end))
			}
		}
		if b.Unique() && b.Out != nil && moments.firstFree(max(b.In.Called, b.Out.Called)) >= b.Out.Returned &&
			(earliest == nil || b.Out.Returned < earliest.Out.Returned) {
			earliest = b
		}
	}
	if earliest == nil {
		return nil
	}
	return m.passedOver(sorted, earliest)
}

// passedOver describes the fault of b, naming the smaller element that was there
// when b could first have been taken and stayed longest.
func (m monitor) passedOver(sorted []*evidence.Item, b *evidence.Item) *Fault {
	var a *evidence.Item
	for _, it := range sorted {
		if it.Priority < b.Priority && it.Unique() && evidence.Succeeded(it.In) &&
			it.In.Returned <= max(b.In.Called, b.Out.Called) && (a == nil || m.takenAfter(it) > m.takenAfter(a)) {
			a = it
		}
	}
	return &Fault{
		At:      b.Out.Returned,
		Call:    b.Out,
		Related: []*part.Call{a.In, b.In, a.Out},
		Why:     fmt.Sprintf("a smaller priority than that of %v was in the queue all the while, at first %v", m.element(b), m.element(a)),
		Rule:    "a priority queue delivers the smallest priority first",
	}
}

// A timeline is a row of moments, moment t lying between events t and t+1. A
// covered moment points at a later one.
type timeline struct {
	start int
	next  part.Sets
}

// firstFree returns the first moment from at onwards that is not covered.
func (t timeline) firstFree(at int) int { return t.start + int(t.next.Find(at-t.start)) }

// cover covers the moments between events from and to.
func (t timeline) cover(from, to int) {
	for at := t.firstFree(from); at < to; at = t.firstFree(at) {
		t.next[at-t.start]++
	}
}
