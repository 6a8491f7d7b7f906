package machine

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
)

// A Plan is an order of a queue's steps, as their indexes. Under the split
// condition a flush runs only where it says [FlushNow], and at the end.
type Plan []int32

// FlushNow stands in a plan where any flush that is owed runs.
const FlushNow = -1

// Follow returns the last state of a plan, or nil if the plan does not work. It
// takes nothing on trust: each step must be there once, within its window.
func (m *Machine) Follow(ctx context.Context, steps []part.Step, plan Plan) *State {
	// A plan leaves open which of several repeated values a bag loses.
	const mostStates = 64
	m.once, m.stop = true, func() bool { return ctx.Err() != nil }
	states, placed, left, now := []*State{new(State)}, make([]bool, len(steps)), len(steps), 0
	var next []*State
	for _, i := range plan {
		if i != FlushNow {
			if now = max(now, steps[i].From); placed[i] || steps[i].To < now {
				return nil
			}
			placed[i], left = true, left-1
		}
		next = next[:0]
		for _, s := range states {
			if i == FlushNow {
				next = append(next, m.flush(s, s)...)
			} else if m.Atomic || steps[i].Kind == part.End {
				next = append(next, m.next(s, &steps[i])...)
			} else if t := m.take(s, &steps[i]); t != nil {
				next = append(next, t)
			}
		}
		if len(next) == 0 || m.stop() {
			return nil
		}
		next = distinct(next)
		states, next = next[:min(len(next), mostStates)], states
	}
	if left > 0 {
		return nil
	}
	return states[0]
}

// distinct sorts states by hash and drops repeats, in place.
func distinct(states []*State) []*State {
	slices.SortStableFunc(states, func(a, b *State) int { return cmp.Compare(a.Hash(), b.Hash()) })
	return slices.CompactFunc(states, (*State).Equal)
}
