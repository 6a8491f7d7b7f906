package schedule

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// Sample returns a strategy that gives threads random priorities, and runs the
// highest. It is one of three, each of which finds races that the others find seldom.
//
// Partial-order sampling (Yuan, Yang and Gu, 2018) draws a priority for each step,
// and again for each waiting step that conflicts with the one taken. PCT
// (Burckhardt et al., 2010) keeps priorities, and drops one now and then, so that
// a thread stays stopped while others do much. The third draws one site for each
// group of tasks that begin together, and drops every thread that gets there, so
// that a crowd gathers in one window.
func Sample(r *rand.Rand) Strategy { return sample(r) }

func sample(r *rand.Rand) *sampler {
	s := &sampler{Rand: r, minor: r.IntN(2) == 0, inLoops: r.IntN(2) == 0}
	if kind := r.IntN(3); kind > 0 {
		s.dropOneIn, s.gathers = 4<<r.IntN(3), kind == 2
		s.minor = s.minor && !s.gathers
	}
	return s
}

type sampler struct {
	*rand.Rand
	dropOneIn       int  // 0 for partial-order sampling
	minor           bool // whether to preempt at minor points too
	inLoops         bool // whether to preempt a thread that keeps repeating itself
	lowest, highest float64

	learner, survey *Survey // one that watches, and one that says where a thread drops

	gathers bool
	windows []window // that threads have reached so far
	window  window
}

// A window is a point of one kind of task.
type window struct {
	entry, site *site
	after       bool
}

// minor reports whether a preemption at t's point matters only to a data race or to a TryLock.
func minor(t *Thread) bool {
	return t.at.after || t.at.op == protocol.OpUnlock || t.at.op == protocol.OpRUnlock
}

func begins(t *Thread) bool { return t.at.op == opBegin || t.at.op == opBeginStop }

// drops reports whether the first of the ready threads loses its priority.
func (s *sampler) drops(ready []*Thread) bool {
	switch t := ready[0]; {
	case !s.gathers:
		return len(ready) > 1 && s.IntN(s.dropOneIn) == 0
	case !begins(t):
		here := window{t.entry, t.at.site, t.at.after}
		if !slices.Contains(s.windows, here) {
			s.windows = append(s.windows, here)
		}
		return here == s.window
	case len(s.windows) > 0 && !slices.ContainsFunc(ready, func(t *Thread) bool { return t.priority != 0 }):
		s.window = s.windows[s.IntN(len(s.windows))]
	}
	return false
}

// rank puts first the tasks that are on their way to the window, and those that have
// yet to show whether they are.
func (s *sampler) rank(t *Thread) float64 {
	if s.gathers && t.priority > 0 && (t.at.op == opBegin || t.entry == s.window.entry) {
		return t.priority + 1
	}
	return t.priority
}

// A thread that has been passed over for this many steps goes first, since the others may
// be in a loop that only it can end.
const starvation = 3000

// fewRepeats is how many points of a loop are always as good as any for a preemption.
const fewRepeats = 8

func (s *sampler) Decide(d Decision) (choice int) {
	if d.ready == nil {
		return s.IntN(d.Options)
	}
	first := d.ready[0]
	if s.learner != nil && first == d.current && first.at.site != nil {
		s.learner.learn(first)
	}
	if first == d.current && first.repeats > fewRepeats && !s.inLoops {
		return 0
	}
	passes := minor(first) && !s.minor
	if s.survey != nil {
		s.survey.drop(first)
	} else if s.dropOneIn > 0 && !passes && s.drops(d.ready) {
		// It goes below those that have not dropped, and half the time below all that have.
		if s.lowest--; s.gathers || s.IntN(2) == 0 {
			first.priority = s.lowest
		} else {
			first.priority = s.lowest * (1 - s.Float64()) / 2
		}
	}
	if d.Options == 1 || passes && first.priority == 0 && s.dropOneIn == 0 && first == d.current {
		return 0
	}
	for i, t := range d.ready {
		if t.id != 0 && d.index-t.since > starvation {
			s.highest++
			t.priority = 2 + s.highest
		} else if t.priority == 0 {
			t.priority = 1 - s.Float64()
		}
		if s.rank(t) > s.rank(d.ready[choice]) {
			choice = i
		}
	}
	chosen := d.ready[choice]
	for _, t := range d.ready {
		isClock := t.id == 0
		if t == chosen && isClock || s.dropOneIn == 0 && (t == chosen || conflict(t.touches, chosen.touches)) {
			t.priority = 0
		}
	}
	return choice
}
