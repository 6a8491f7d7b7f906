package harness

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
)

// chancyTries is how often a stepped script is run if chance has a say in it.
const chancyTries = 6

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
	fails := func(s script.Script) bool {
		if h.Admits != nil && !h.Admits(s) {
			return false
		}
		for tries := h.Tries(s); tries > 0 && search.Err() == nil; tries-- {
			again, err := h.run(ctx, s, runner.Patience{})
			if broken = err; err != nil || again.Hung() {
				stop()
			} else if again.failsLike(t) {
				best = again
				return true
			}
		}
		return false
	}
	// A bug that needs no race shows in one of the obvious serial orders.
	serialize := func() bool {
		whole, prefix := best.History, h.Cut(ctx, best).History
		return fails(script.FromHistory(prefix)) || fails(script.InReturnOrder(prefix)) || fails(script.FromHistory(whole))
	}
	serialize()
	script.Shrink(best.Script, fails)
	if !best.Script.Stepped() && serialize() {
		script.Shrink(best.Script, fails)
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
	case !s.Stepped():
		return racingTries
	case h.Chancy:
		return chancyTries
	}
	return 1
}

func (t Trial) failsLike(u Trial) bool {
	if u.Verdict == linearizability.Illegal {
		return t.Verdict == linearizability.Illegal
	}
	return t.faulty && t.Fault.Kind == u.Fault.Kind
}
