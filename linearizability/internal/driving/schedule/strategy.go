package schedule

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
)

// A Strategy makes the decisions of one run.
type Strategy interface {
	// Decide returns one of the options, counting from 0.
	Decide(Decision) int
}

// A Decision is the choice of the thread to run, or of the case that a select
// tries first. Option 0 is the default: the thread that ran last if it can go on,
// and otherwise the one that has been stopped longest.
//
// A decision belongs to the step of the script for which the last thread worked,
// so a schedule keeps much of its meaning when other steps are left out.
type Decision struct {
	Step, At int // it is that step's At'th, from 0
	Options  int

	ready []*Thread // the options; nil for a select
	index int       // of the event that it leads to
}

// Follow returns the strategy that takes a script's switches, and otherwise the default.
func Follow(s script.Script) Strategy { return follower(s.Steps()) }

type follower []script.Step

func (f follower) Decide(d Decision) int {
	switches := f[d.Step].Switches
	if i := slices.IndexFunc(switches, func(s script.Switch) bool { return s.At == d.At }); i >= 0 && d.Options > 1 {
		return 1 + (switches[i].To-1)%(d.Options-1)
	}
	return 0
}

// Sample returns a strategy that gives threads random priorities, and runs the
// highest. It is one of three, each of which finds races that the others find seldom.
//
// Partial-order sampling (Yuan, Yang and Gu, 2018) draws a priority for each step,
// and again for each waiting step that conflicts with the one taken. PCT
// (Burckhardt et al., 2010) keeps priorities, and drops one now and then, so that
// a thread stays stopped while others do much. The third draws one point for each
// burst, and drops every thread that gets there, so that they gather in one window.
func Sample(r *rand.Rand) Strategy {
	s := &sampler{Rand: r, afterOps: r.IntN(2) == 0}
	if kind := r.IntN(3); kind > 0 {
		s.dropOneIn, s.gathers = 4<<r.IntN(3), kind == 2
		s.afterOps = s.afterOps && !s.gathers
	}
	return s
}

type sampler struct {
	*rand.Rand
	dropOneIn int  // 0 for partial-order sampling
	afterOps  bool // whether to switch after operations too, which only a data race needs
	lowest    float64

	gathers bool
	points  []place // that threads have reached so far
	window  place
}

type place struct{ entry, site, op string }

// drops reports whether the first of the ready threads loses its priority.
func (s *sampler) drops(ready []*Thread) bool {
	begins := func(t *Thread) bool { return t.op == opStep || t.op == opCancel }
	switch here := (place{ready[0].entry, ready[0].site, ready[0].op}); {
	case !s.gathers:
		return len(ready) > 1 && s.IntN(s.dropOneIn) == 0
	case !begins(ready[0]):
		if !slices.Contains(s.points, here) {
			s.points = append(s.points, here)
		}
		return here == s.window
	case len(s.points) > 0 && !slices.ContainsFunc(ready, func(t *Thread) bool { return t.priority != 0 }):
		s.window = s.points[s.IntN(len(s.points))]
	}
	return false
}

// rank puts first the calls that are on their way to the window, and those that have
// yet to show whether they are.
func (s *sampler) rank(t *Thread) float64 {
	if s.gathers && t.priority > 0 && (t.op == opStep || t.entry == s.window.entry) {
		return t.priority + 1
	}
	return t.priority
}

func (s *sampler) Decide(d Decision) (choice int) {
	if d.ready == nil {
		return s.IntN(d.Options)
	}
	first := d.ready[0]
	after := isAfter(first.op)
	if s.dropOneIn > 0 && (s.afterOps || !after) && s.drops(d.ready) {
		s.lowest--
		first.priority = s.lowest
	}
	if d.Options == 1 || after && !s.afterOps && first.priority == 0 && s.dropOneIn == 0 {
		return 0
	}
	for i, t := range d.ready {
		if t.priority == 0 {
			t.priority = 1 - s.Float64()
		}
		if s.rank(t) > s.rank(d.ready[choice]) {
			choice = i
		}
	}
	chosen := d.ready[choice]
	for _, t := range d.ready {
		if t == chosen && t.op == opClock || s.dropOneIn == 0 && (t == chosen || conflict(t.touches, chosen.touches)) {
			t.priority = 0
		}
	}
	return choice
}
