package object

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// New is the op of a history's first call, which makes the object of the given size.
const New spec.Op = "New"

// A step is one of porcupine's operations: a call that has returned, or an idle.
// Times are indexes of events.
type step struct {
	*blocking.Call // nil for an idle
	op             int
	from, to       int // when it can take effect

	// For an idle: the calls that are parked, and those of them that fail before the next.
	parked, failing []*step
}

func (s *step) gaveUp() bool { return s.Failed && s.Cancelled < s.Returned }

// An index is a history as a search needs it.
type index struct {
	size  int
	calls []*step // in the order in which they began
	steps []*step // in the order of their latest times
}

// maxOverlaps bounds the pairs of calls that overlap, which are all kept.
const maxOverlaps = 1 << 24

var errOverlaps = fmt.Errorf("more than %d pairs of calls overlap", maxOverlaps)

// read indexes a well-formed history, up to the last point at which the object is
// idle or no call is open. A call that has not returned by then has no step.
func read(h *history.History, ops []Usage) (ix index, err error) {
	events := settled(h.Events)
	byID, overlaps := map[spec.ID]*step{}, 0
	calls := part.LogOf(h.Header, events).Calls
	for i, p := range calls {
		op := slices.IndexFunc(ops, func(u Usage) bool { return u.Name == p.Op })
		switch {
		case i == 0 && (p.Op != New || len(p.Inputs) != 1 || p.Returned != p.Called+1 || p.Seen.Code != status.OK || first(p.Inputs) < 0):
			err = fmt.Errorf("the first call must be %s with a size that is not negative, and succeed before anything else happens", New)
		case i == 0:
			ix.size = first(p.Inputs)
			continue
		case op < 0:
			err = fmt.Errorf("the %s has no op %.60q", h.Object, p.Op)
		case len(p.Inputs) > 1 || len(p.Inputs) == 0 && ops[op].Arg != nil:
			err = fmt.Errorf("%s cannot take %d inputs", p.Op, len(p.Inputs))
		}
		if err != nil {
			return ix, &history.Error{Line: h.Line(p.Called), Err: err}
		}
		c := &blocking.Call{ID: int(p.ID), Op: string(p.Op), Arg: first(p.Inputs), Began: p.Called, Parked: blocking.NoTime, Cancelled: p.Cancelled, Returned: p.Returned}
		if ops[op].GivesUp == blocking.Never {
			c.Cancelled = blocking.NoTime
		} else if p.PreCancelled {
			c.Cancelled = c.Began
		}
		if p.Seen != nil {
			c.Results, c.Failed = Integers(p.Seen.Outputs), p.Seen.Code != status.OK
		}
		byID[p.ID] = &step{Call: c, op: op, from: c.Began, to: c.Returned}
		ix.calls = append(ix.calls, byID[p.ID])
	}

	var open []*step
	var idle *step // the last
	for at := range events {
		switch s := byID[events[at].ID]; {
		case events[at].Kind == history.Idle:
			idle = &step{from: at, to: at, parked: slices.Clone(open)}
			for _, p := range open {
				p.Parked, p.from = min(p.Parked, at), at+1
			}
			ix.steps, overlaps = append(ix.steps, idle), overlaps+len(open)
		case s == nil:
		case events[at].Kind == history.Call:
			for _, p := range open {
				p.Overlaps, s.Overlaps = append(p.Overlaps, s.Call), append(s.Overlaps, p.Call)
			}
			open, overlaps = append(open, s), overlaps+len(open)
		case events[at].Kind == history.Return:
			open, ix.steps = slices.DeleteFunc(open, func(p *step) bool { return p == s }), append(ix.steps, s)
			// What fails has no effect, so there is no need to try it at each place in
			// the order. That would take 2^n steps when a crowd gives up or is sent away.
			if s.Failed && s.Parked != blocking.NoTime {
				idle.failing, s.from = append(idle.failing, s), at
			}
			if s.gaveUp() {
				s.from = max(s.Cancelled, s.Began)
				if s.Parked != blocking.NoTime {
					s.from = max(s.from, idle.to+1)
				}
				s.to = s.from
			}
		}
		if overlaps > maxOverlaps {
			return ix, errOverlaps
		}
	}
	slices.SortStableFunc(ix.steps, func(a, b *step) int { return cmp.Compare(a.to, b.to) })
	return ix, nil
}

// settled returns the events up to the last point at which nothing is running.
func settled(events []history.Event) []history.Event {
	end, open := 0, 0
	for i := range events {
		switch events[i].Kind {
		case history.Call:
			open++
		case history.Return:
			open--
		}
		if open == 0 || events[i].Kind == history.Idle {
			end = i + 1
		}
	}
	return events[:end]
}

// Integers returns the inputs or outputs of an object's call.
func Integers(scalars []tensor.Tensor) []int {
	all := make([]int, len(scalars))
	for i := range scalars {
		all[i] = first(scalars[i:])
	}
	return all
}

// Scalars is the inverse of [Integers].
func Scalars(integers ...int) (all []tensor.Tensor) {
	for _, n := range integers {
		all = append(all, tensor.Scalar(int64(n)))
	}
	return all
}

func first(scalars []tensor.Tensor) int {
	if len(scalars) == 0 {
		return 0
	}
	n, _ := tensor.Item[int64](scalars[0]) // a well-formed history has nothing else
	return int(n)
}
