package harness

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
)

// chancyTries is how often a stepped script is run if chance has a say in it.
const chancyTries = 6

const (
	// sampledTries is how many schedules a racing script gets under the scheduler.
	sampledTries = 60
	// scheduleRounds is how many failing schedules of the last script are shrunk.
	scheduleRounds = 10
)

// Shrink looks for a smaller script that fails as t does, stepped if possible. It
// returns the best that it has when nothing more helps, the time is up or ctx ends.
// That is always a real run, of which the history is at most cut short.
//
// If the target breaks meanwhile, the error comes with the trial. One that wraps
// [runner.ErrNotIdle] takes back the blame, and comes with a trial that has not failed.
func (h *Harness) Shrink(ctx context.Context, t Trial, limit time.Duration) (Trial, error) {
	// Each hang takes a timeout and may keep a processor for good.
	if t.Hung() || t.differs.Violation != nil {
		return h.Cut(ctx, t), nil
	}
	search, stop := context.WithTimeout(ctx, limit)
	defer stop()
	best := t
	var broken error
	fails := func(s script.Script, tries int) bool {
		if h.Admits != nil && !h.Admits(s) {
			return false
		}
		for ; tries > 0 && search.Err() == nil; tries-- {
			again, err := h.run(ctx, s, runner.Manner{})
			s.Scheduled = false // if its own schedule will not do, another may
			if broken = err; err != nil || again.Hung() {
				stop()
			} else if again.failsLike(t) {
				best = again
				return true
			}
		}
		return false
	}
	stillFails := func(s script.Script) bool {
		unscheduled := s
		unscheduled.Scheduled = false
		return fails(s, h.Tries(unscheduled))
	}
	// A bug that needs no race shows in one of the obvious serial orders.
	serialize := func() bool {
		whole, prefix := best.History, h.Cut(ctx, best).History
		return stillFails(script.FromHistory(prefix)) || stillFails(script.InReturnOrder(prefix)) || stillFails(script.FromHistory(whole))
	}
	// A failure under a known schedule shrinks a long way without any search.
	for calls := math.MaxInt; best.Schedule != nil && best.Script.Calls() < calls; {
		calls = best.Script.Calls()
		script.Shrink(best.Script, func(s script.Script) bool { return fails(s, 1) })
	}
	serialize()
	script.Shrink(best.Script, stillFails)
	if !best.Script.Stepped() && serialize() {
		script.Shrink(best.Script, stillFails)
	}

	for best.Schedule != nil && script.Gather(best.Script, stillFails) {
		script.Shrink(best.Script, stillFails)
	}

	// Of several schedules that fail, keep the one that needs the fewest switches.
	for least, round := best, 0; best.Schedule != nil && round < scheduleRounds; round++ {
		for dropped := true; dropped; {
			dropped = slices.ContainsFunc(lessOneSwitch(best.Script), func(s script.Script) bool {
				before := best
				if fails(s, 1) && best.Script.Switches() < before.Script.Switches() {
					return true
				}
				best = before
				return false
			})
		}
		if best.Script.Switches() <= least.Script.Switches() {
			least = best
		}
		other := least.Script
		if other.Scheduled = false; round == scheduleRounds-1 || least.Script.Switches() <= 1 || !stillFails(other) {
			best = least
			break
		}
	}

	if broken == nil {
		best, broken = h.confirm(ctx, best)
	}
	switch {
	case errors.Is(broken, runner.ErrNotIdle):
		return Trial{Script: t.Script, Record: t.Record}, broken
	case broken == runner.ErrSlow || broken != nil && !best.Failed():
		best = t
	}
	if broken == runner.ErrSlow || ctx.Err() != nil {
		broken = nil
	}
	return h.Cut(ctx, best), broken
}

// Tries returns how often s should be run before it is taken to pass, when there
// is reason to think that it can fail.
func (h *Harness) Tries(s script.Script) int {
	switch {
	case s.Scheduled && h.Schedules != nil:
		return 1
	case !s.Stepped() && h.Schedules != nil:
		return sampledTries
	case !s.Stepped():
		return racingTries
	case h.Chancy || h.Schedules != nil:
		return chancyTries
	}
	return 1
}

// lessOneSwitch returns s without each of its switches in turn.
func lessOneSwitch(s script.Script) (all []script.Script) {
	steps := s.Steps()
	for i, step := range slices.Backward(steps) {
		for j := range slices.Backward(step.Switches) {
			all = append(all, s.WithSwitches(func(k int) []script.Switch {
				if k == i {
					return slices.Concat(step.Switches[:j], step.Switches[j+1:])
				}
				return steps[k].Switches
			}))
		}
	}
	return all
}

func (t Trial) failsLike(u Trial) bool {
	if u.Verdict == linearizability.Illegal {
		return t.Verdict == linearizability.Illegal
	}
	return t.faulty && t.Fault.Kind == u.Fault.Kind
}
