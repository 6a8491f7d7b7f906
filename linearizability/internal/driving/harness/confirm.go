package harness

import (
	"context"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/watchdog"
	"github.com/sluice/sluice/spec/history"
)

// This file makes sure that a failure is the subject's fault.

const (
	// racingTries is how often a script is run before its race is taken to be gone.
	racingTries = 20
	// replays is how often a schedule is followed before its failure is taken to be unrepeatable.
	replays = 5
	// A script with more calls than this is shrunk before it is run with longer waits.
	fewCalls = 8
	// phaseTime bounds each search that follows a failure, other than the last shrinking.
	phaseTime = 2 * time.Second
	// The first recheck of a target's idles lasts longRecheck in all. Later
	// ones last shortRecheck at each idle.
	longRecheck, shortRecheck = time.Second, time.Millisecond
)

// confirm makes sure that the subject is to blame for a failure, and not the way in
// which it was run. It returns a trial that fails, or an error.
func (h *Harness) confirm(ctx context.Context, t Trial) (_ Trial, err error) {
	if !t.Failed() || t.Hung() && t.Verdict != linearizability.Illegal {
		return t, nil
	}
	defer h.Within(time.Hour)() // what has been found is not lost to the caller's deadline
	if !t.Exact && h.dependsOnIdles(ctx, t) && t.Verdict == linearizability.Illegal {
		return h.recheckIdles(ctx, t)
	} else if t.ShortWait && h.dependsOnIdles(ctx, t) {
		if t, err = h.waitLonger(ctx, t); err != nil {
			return t, err
		}
	}
	if t.Schedule != nil {
		_, repeats, err := h.search(ctx, t, h.optionsOf(t), replays, false)
		t.Unrepeatable = !repeats
		return t, err
	}
	return t, nil
}

// dependsOnIdles reports whether t would not have failed if the subject was never idle.
func (h *Harness) dependsOnIdles(ctx context.Context, t Trial) bool {
	if t.panicked() {
		return false
	} else if t.Verdict != linearizability.Illegal {
		return true
	}
	busy := withoutIdles(h.Cut(ctx, t).History)
	defer h.Within(phaseTime)()
	return !h.illegal(ctx, &history.History{Header: t.History.Header, Events: busy})
}

func withoutIdles(h *history.History) []history.Event {
	return slices.DeleteFunc(slices.Clone(h.Events), func(e history.Event) bool { return e.Kind == history.Idle })
}

// search runs t's script until it fails as t does. If resample is set, only the first run follows
// the script's own schedule.
func (h *Harness) search(ctx context.Context, t Trial, opts runner.Options, tries int, resample bool) (again Trial, found bool, err error) {
	s := t.Script
	for start := watchdog.RealTime(); tries > 0; tries-- {
		if again, err = h.run(ctx, s, opts); err != nil || again.failsLike(t) || again.Hung() {
			return again, err == nil, err
		} else if h.late() || watchdog.RealTime()-start > phaseTime {
			break
		}
		s.Scheduled = s.Scheduled && !resample
	}
	return again, false, nil
}

// waitLonger runs a failure that had a short wait with ever longer ones, up to the full patience.
func (h *Harness) waitLonger(ctx context.Context, t Trial) (Trial, error) {
	if t.Script.Calls() > fewCalls && !t.Hung() {
		if shrunk, err := h.shrink(ctx, t, phaseTime); err == nil {
			t = shrunk
		}
	}
	for t.ShortWait {
		opts := h.optionsOf(t)
		if opts.QuietTime < opts.Patience {
			opts.QuietTime = min(2*opts.QuietTime, opts.Patience)
		} else {
			opts.SpinRounds = min(max(4*opts.SpinRounds, 1), runner.MaxSpinRounds)
		}
		again, found, err := h.search(ctx, t, opts, h.Tries(t.Script), true)
		if err == nil && !found {
			h.leastQuietTime, h.spinRounds = max(h.leastQuietTime, opts.QuietTime), max(h.spinRounds, opts.SpinRounds)
			h.quietTime, err = max(h.quietTime, h.leastQuietTime), errWaitTooShort
		}
		if err != nil || again.Hung() {
			return again, err
		}
		t = again
	}
	return t, nil
}

// recheckIdles runs a failure again in real time, and waits at each idle to see that
// no call returns. It returns such a trial that fails, or else t if no idle has proved false.
func (h *Harness) recheckIdles(ctx context.Context, t Trial) (Trial, error) {
	opts := h.optionsOf(t)
	if opts.IdleRecheck = shortRecheck; !h.rechecked {
		idles := len(t.History.Events) - len(withoutIdles(t.History))
		opts.IdleRecheck, h.rechecked = longRecheck/time.Duration(max(idles, 1)), true
		if again, err := h.run(ctx, t.Script, opts); err != nil || again.Failed() {
			return again, err
		}
		opts.IdleRecheck = shortRecheck
	}
	if again, found, err := h.search(ctx, t, opts, racingTries, true); err != nil || found {
		return again, err
	}
	return t, nil
}
