package queuesearch

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
)

// arrivalOrder works out, for each call, which overlapping calls in the same
// line must arrive before it. Only the elements of a FIFO queue show that.
func arrivalOrder(ev *evidence.Evidence) [][]*part.Call {
	calls := ev.Part.Calls
	earlier := make([][]*part.Call, len(calls))
	if !ev.FIFO() {
		return earlier
	}
	runs, place := findRuns(ev)
	precedes := func(a, b *part.Call) bool {
		switch ra, rb := runs[a.Index], runs[b.Index]; {
		case ra == nil || rb == nil:
			return false
		case ra == rb:
			return place[a.Index] < place[b.Index]
		default:
			return ra.precedes(rb)
		}
	}

	const widest = 256 // more overlapping calls than this get no hints
	var open [2][]*part.Call
	for _, b := range calls {
		if len(ev.Of(b)) == 0 {
			continue
		}
		side := sideOf(b)
		open[side] = slices.DeleteFunc(open[side], func(a *part.Call) bool { return a.ArrivesBy < b.Called })
		for _, a := range open[side] {
			if precedes(a, b) {
				earlier[b.Index] = append(earlier[b.Index], a)
			} else if precedes(b, a) {
				earlier[a.Index] = append(earlier[a.Index], b)
			}
		}
		if len(open[side]) < widest {
			open[side] = append(open[side], b)
		}
	}
	return earlier
}

// A run is a group of calls on a FIFO queue that are linked by shared elements.
//
// Elements pass through in one order. The enqueues arrive in that order, and so
// do the dequeues, and each call's elements are next to each other in it. So a
// run is unbroken, and if any of its calls precedes a call on the same side of
// another run, the whole run precedes.
//
// For each side, it has the time by which its first call had arrived, and the
// time before which its last had not.
type run struct{ firstBy, lastAfter [2]int }

func (r *run) precedes(s *run) bool {
	return r.firstBy[0] < s.lastAfter[0] || r.firstBy[1] < s.lastAfter[1]
}

func sideOf(c *part.Call) int {
	if evidence.IsEnqueue(c) {
		return 0
	}
	return 1
}

// findRuns returns the run of each call that surely moved an element, and where
// the call's first element stands in that run. A call with a repeated value is
// in no run: it might lie in the middle of one without being linked to it.
func findRuns(ev *evidence.Evidence) (runs []*run, place []int) {
	calls := ev.Part.Calls
	runs, place = make([]*run, len(calls)), make([]int, len(calls))
	repeats := make([]bool, len(calls))
	for _, c := range calls {
		repeats[c.Index] = slices.ContainsFunc(ev.Of(c), func(i int32) bool { return !ev.Items[i].Unique() })
	}
	for _, first := range calls {
		if runs[first.Index] != nil || repeats[first.Index] || !evidence.Succeeded(first) || len(ev.Of(first)) == 0 {
			continue
		}
		r := &run{firstBy: [2]int{part.Never, part.Never}}
		runs[first.Index] = r
		for todo := []*part.Call{first}; len(todo) > 0; {
			c := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			side := sideOf(c)
			r.firstBy[side], r.lastAfter[side] = min(r.firstBy[side], c.ArrivesBy), max(r.lastAfter[side], c.Called)
			for at, i := range ev.Of(c) {
				it := &ev.Items[i]
				other, otherAt := it.Out, it.OutAt
				if side == 1 {
					other, otherAt = it.In, it.InAt
				}
				if other != nil && !repeats[other.Index] && runs[other.Index] == nil {
					runs[other.Index], place[other.Index] = r, place[c.Index]+at-int(otherAt)
					todo = append(todo, other)
				}
			}
		}
	}
	return runs, place
}
