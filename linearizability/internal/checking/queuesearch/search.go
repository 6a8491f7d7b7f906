package queuesearch

import (
	"context"
	"iter"
	"math"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
)

// A Search looks for an order and, where that gets stuck, for a proof that there is
// none. It can be stopped and taken up again.
type Search struct {
	*problem
	finder *finder

	doubts  []int32 // see problem.doubts
	suspect int32   // the check at which the finder was last stuck
	open    int32   // the earliest start of a window that is known to get past it
	full    bool    // the window at check 0 needs more than the memory
}

// New returns the search for an order of a queue's steps.
func New(ev *evidence.Evidence, steps []part.Step, rules machine.Rules) *Search {
	p := newProblem(ev, steps, rules)
	return &Search{problem: p, finder: newFinder(p), suspect: none}
}

// Run returns a plan, which has yet to be followed, or a proof. It gives up with an
// error if it gets no further in the given number of moves, or past the given bytes.
func (s *Search) Run(ctx context.Context, work int, memory int64) (machine.Plan, *Proof, error) {
	if moves, found := s.finder.run(budget.New(ctx, work, memory/4)); found {
		return s.plan(moves), nil, nil
	}
	if s.suspect != s.finder.furthest {
		s.suspect, s.open = s.finder.furthest, s.finder.furthest+1
	}
	room := memory * 3 / 4
	for b := budget.New(ctx, work, room); s.hasWindows() && s.open > 0; {
		// A wrong result stops the finder at its return, or a little before.
		const beyond = 64
		w := newWindow(s.problem, s.start(), s.suspect+beyond, b)
		outcome := w.run()
		if outcome == exhausted {
			return nil, w.proof(), nil
		} else if outcome == stopped && !w.passed {
			break
		}
		s.open = w.first
	}
	if !s.full {
		w := newWindow(s.problem, 0, math.MaxInt32, budget.New(ctx, work/4+4*int(s.suspect), room))
		switch w.run() {
		case exhausted:
			return nil, w.proof(), nil
		case completed:
			return s.plan(w.path()), nil, nil
		}
		s.full = w.full()
	}
	// With a proof out of reach, the finder has as many attempts as there is memory for states.
	if s.full && int64(s.finder.attempts)*deadBytes > memory {
		return nil, nil, budget.ErrMemory
	}
	return nil, nil, budget.ErrWork
}

// Windows yields the result of the window at each check in turn: a proof, or nil if
// it gets past the given number of checks or runs out of moves. It is for tests.
func (s *Search) Windows(ctx context.Context, checks int32, work int) iter.Seq[*Proof] {
	return func(yield func(*Proof) bool) {
		for first := int32(0); int(first) < len(s.checks) && (first == 0 || s.hasWindows()); first++ {
			var proof *Proof
			if w := newWindow(s.problem, first, first+checks, budget.New(ctx, work, math.MaxInt64)); w.run() == exhausted {
				proof = w.proof()
			}
			if !yield(proof) {
				return
			}
		}
	}
}

// hasWindows reports whether a window can start after check 0. Counts say nothing
// about the layout of a heap.
func (s *Search) hasWindows() bool { return s.free || s.Maker.Op != spec.PriorityQueue }

// start returns where the next window should start: twice as far back as the last
// that led past the suspect, or further if there are fewer states to start from there.
func (s *Search) start() int32 {
	if s.doubts == nil {
		s.doubts = s.problem.doubts()
	}
	// The costs are rough numbers of moves: for each check, and for each guess at the open calls.
	const perCheck, perGuess = 32, 256
	latest := s.suspect - 2*(s.suspect-s.open) - 2
	best, least := int32(0), perCheck*float64(latest)
	for first := latest; first > 0 && perCheck*float64(latest-first) < least; first-- {
		doubts := int(s.doubts[first])
		if order := s.finder.order; s.seeded() && len(order) > 0 { // each wild element lets more takes through
			doubts += int(order[min(s.finder.depthAt(s.checks[first].time), len(order)-1)].size) / 4
		}
		if cost := perCheck*float64(latest-first) + math.Ldexp(perGuess, doubts); cost < least {
			best, least = first, cost
		}
	}
	return best
}
