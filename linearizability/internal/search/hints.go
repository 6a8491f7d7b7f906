package search

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/evidence"
	"github.com/sluice/sluice/linearizability/internal/machine"
	"github.com/sluice/sluice/linearizability/internal/part"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// hints use what later returns reveal to turn a search away from a wrong step
// as it is made, and not a whole backlog later. They rule out only what cannot
// be part of an order that works.
type hints struct {
	m       *machine.Machine
	ev      *evidence.Evidence // nil if there is none
	earlier [][]*part.Call     // for each call, overlapping ones that must arrive before it
}

func newHints(m *machine.Machine) *hints {
	h := &hints{m: m, ev: m.Evidence}
	if h.ev != nil && h.ev.FIFO() {
		h.earlier = arrivalOrder(h.ev)
	}
	return h
}

// after returns calls that must arrive before c does.
func (h *hints) after(c *part.Call) []*part.Call {
	if h.earlier == nil {
		return nil
	}
	return h.earlier[c.Index]
}

// mayCancel reports whether the cancellation of c, which is parked or has yet
// to arrive, can take effect in s.
func (h *hints) mayCancel(s *machine.State, c *part.Call, arriving bool) bool {
	if c.Seen != nil && c.Seen.Code != status.Cancelled {
		return false
	}
	if h.ev == nil || !evidence.IsEnqueue(c) {
		return true
	}
	toGo := h.ev.Of(c)
	if w := s.Waiter(c.ID); !arriving && w != nil {
		toGo = toGo[len(toGo)-len(w.ToGo):]
	}
	return !slices.ContainsFunc(toGo, func(i int32) bool { return !h.ev.Items[i].Spare() })
}

// viable reports whether s may still lead to what was delivered.
func (h *hints) viable(s *machine.State) bool {
	if h.ev == nil {
		return true
	}
	if line := s.Queue.Dequeuers; len(line) > 0 && !h.mayHold(h.m.Call(line[0].ID), line[0].Held) {
		return false
	}
	if h.ev.FIFO() {
		const newest = 6 // the older ones were looked at when they were new
		tail := s.Queue.Buffer[max(0, len(s.Queue.Buffer)-newest):]
		for i := 1; i < len(tail); i++ {
			if !h.mayFollow(h.ev.Item(tail[i-1]), h.ev.Item(tail[i])) {
				return false
			}
		}
	}
	return true
}

func (h *hints) mayHold(c *part.Call, held []*model.Element) bool {
	got := h.ev.Of(c)
	switch {
	case c.Seen == nil:
	case c.Seen.Code == status.Cancelled:
		return !slices.ContainsFunc(held, func(e *model.Element) bool { return !h.ev.Item(e).Spare() })
	case len(held) > len(got):
		return c.Seen.Code != status.OK
	case h.ev.FIFO() || c.Op != spec.QueueDequeueUpTo || int64(len(got)) == c.Attrs.N: // it never starts again differently
		return slices.EqualFunc(held, got[:len(held)], func(e *model.Element, i int32) bool { return h.ev.Index(e) == i })
	}
	return true
}

// mayFollow reports whether b can stand right behind a in a FIFO buffer: it
// cannot if that would break up a delivered batch.
func (h *hints) mayFollow(a, b *evidence.Item) bool {
	if !a.Unique() || !b.Unique() {
		return true
	}
	if a.Out != nil && a.Out == b.Out {
		return b.OutAt == a.OutAt+1
	}
	return (a.Out == nil || int(a.OutAt) == len(h.ev.Of(a.Out))-1) && (b.Out == nil || b.OutAt == 0)
}

// arrivalOrder works out, for a FIFO queue, which overlapping calls must arrive
// before each call.
//
// Elements pass through in one order. The enqueues arrive in that order, and so
// do the dequeues, and each call's elements are next to each other in it. So
// calls that share elements form an unbroken run, and if any call of one run
// precedes a call on the same side of another, the whole run precedes.
func arrivalOrder(ev *evidence.Evidence) [][]*part.Call {
	calls := ev.Part.Calls
	runs, place := findRuns(ev)
	earlier := make([][]*part.Call, len(calls))
	const widest = 256 // more overlapping calls than this get no hints
	var open [2][]*part.Call
	for _, b := range calls {
		if runs[b.Index] == nil {
			continue
		}
		side := sideOf(b)
		open[side] = slices.DeleteFunc(open[side], func(a *part.Call) bool { return a.ArrivesBy < b.Called })
		for _, a := range open[side] {
			switch ra, rb := runs[a.Index], runs[b.Index]; {
			case ra == rb && place[a.Index] < place[b.Index], ra != rb && ra.precedes(rb):
				earlier[b.Index] = append(earlier[b.Index], a)
			case ra == rb, rb.precedes(ra):
				earlier[a.Index] = append(earlier[a.Index], b)
			}
		}
		if len(open[side]) < widest {
			open[side] = append(open[side], b)
		}
	}
	return earlier
}

// A run is a group of calls linked by shared elements. For each side it has the
// time by which its first call had arrived, and before which its last had not.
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
