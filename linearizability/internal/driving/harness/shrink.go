package harness

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/schedule"
)

// nondeterministicTries is how often a stepped script is run if chance has a say in it.
const nondeterministicTries = 6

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
	best, broken := h.shrink(ctx, t, limit)
	if broken == nil {
		best, broken = h.confirm(ctx, best)
	}
	switch {
	case errors.Is(broken, runner.ErrNotIdle):
		return Trial{Script: t.Script, Record: t.Record}, broken
	case broken == errWaitTooShort || broken != nil && !best.Failed() || best.Unrepeatable && !t.Unrepeatable:
		best = t
	}
	if broken == errWaitTooShort || ctx.Err() != nil {
		broken = nil
	}
	return h.Cut(ctx, best), broken
}

// A shrinker keeps the smallest failure that it has seen.
type shrinker struct {
	*Harness
	ctx         context.Context
	options     runner.Options
	first, best Trial
	broken      error
	ended       bool
}

func (h *Harness) newShrinker(ctx context.Context, t Trial) *shrinker {
	return &shrinker{Harness: h, ctx: ctx, options: h.optionsOf(t), first: t, best: t}
}

func (k *shrinker) over() bool { return k.ended || k.late() || k.ctx.Err() != nil }

// fails reports whether s fails in the same way, in one of so many runs.
func (k *shrinker) fails(s script.Script, tries int) bool {
	if k.Admits != nil && !k.Admits(s) {
		return false
	}
	for ; tries > 0 && !k.over(); tries-- {
		again, err := k.run(k.ctx, s, k.options)
		s.Scheduled = false // if its own schedule will not do, another may
		if k.broken = err; err != nil || again.Hung() {
			k.ended = true
		} else if again.failsLike(k.first) {
			k.best = again
			return true
		}
	}
	return false
}

// canFail is fails, with as many runs as it takes to be fairly sure.
func (k *shrinker) canFail(s script.Script) bool { return k.fails(s, k.Tries(s)) }

// serialize tries the obvious serial orders, in one of which a bug that needs no race shows.
func (k *shrinker) serialize() bool {
	if k.over() {
		return false
	}
	whole, prefix := k.best.History, k.Cut(k.ctx, k.best).History
	return k.canFail(script.FromHistory(prefix)) || k.canFail(script.InReturnOrder(prefix)) || k.canFail(script.FromHistory(whole))
}

func (k *shrinker) shrinkScript() {
	// A failure under a known schedule shrinks a long way without any search.
	for calls := math.MaxInt; k.best.Schedule != nil && k.best.Script.Calls() < calls; {
		calls = k.best.Script.Calls()
		script.Shrink(k.best.Script, func(s script.Script) bool { return k.fails(s, 1) }, k.over)
	}
	k.serialize()
	script.Shrink(k.best.Script, k.canFail, k.over)
	if !k.best.Script.Stepped() && k.serialize() {
		script.Shrink(k.best.Script, k.canFail, k.over)
	}
	for k.best.Schedule != nil && !k.over() && script.Gather(k.best.Script, k.canFail) {
		script.Shrink(k.best.Script, k.canFail, k.over)
	}
}

// shrinkSchedule keeps, of several schedules that fail, the one that needs fewest switches.
func (k *shrinker) shrinkSchedule() {
	if k.best.Schedule == nil {
		return
	}
	least := k.best
	for round := 1; ; round++ {
		schedule.Shrink(k.best.Script.Schedule(), func(switches []schedule.Switch) ([]schedule.Switch, bool) {
			before := k.best
			if k.fails(before.Script.WithSchedule(switches), 1) && k.best.Script.Switches() <= len(switches) {
				return k.best.Script.Schedule(), true
			}
			k.best = before
			return nil, false
		}, k.over)
		if k.best.Script.Switches() <= least.Script.Switches() {
			least = k.best
		}
		other := least.Script
		if other.Scheduled = false; round == scheduleRounds || least.Script.Switches() <= 1 || !k.canFail(other) {
			k.best = least
			return
		}
	}
}

// shrink is Shrink, with a result that is neither confirmed nor cut short. The script
// gets most of the time.
func (h *Harness) shrink(ctx context.Context, t Trial, limit time.Duration) (Trial, error) {
	k := h.newShrinker(ctx, t)
	restore := h.Within(limit)
	k.shrinkScript()
	restore()
	defer h.Within(limit / 4)()
	k.shrinkSchedule()
	return k.best, k.broken
}

// ShrinkSchedule is [Harness.Shrink] for a script that is to stay as it is.
func (h *Harness) ShrinkSchedule(ctx context.Context, t Trial) Trial {
	defer h.Within(phaseTime)()
	k := h.newShrinker(ctx, t)
	k.shrinkSchedule()
	if confirmed, err := h.confirm(ctx, k.best); err == nil {
		t = confirmed
	}
	return h.Cut(ctx, t)
}

// Tries returns how often s should be run, under any schedules, before it is taken to
// pass, when there is reason to think that it can fail.
func (h *Harness) Tries(s script.Script) int {
	switch {
	case !s.Stepped() && h.Schedules != nil:
		return sampledTries
	case !s.Stepped():
		return racingTries
	case h.Usage != nil || h.Schedules != nil: // a model may leave outcomes open, and select chooses at random
		return nondeterministicTries
	}
	return 1
}

// panicked reports whether the history ends in a panic, which is then the failure to
// keep: the calls that follow one may well be illegal.
func (t Trial) panicked() bool { return t.faulty && t.Fault.Kind == runner.Panic }

func (t Trial) failsLike(u Trial) bool {
	if u.Verdict == linearizability.Illegal && !u.panicked() {
		return t.Verdict == linearizability.Illegal
	}
	return t.faulty && t.Fault.Kind == u.Fault.Kind
}
