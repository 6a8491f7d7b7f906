package harness

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/watchdog"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec/history"
)

// Before it records an idle, the runner moves a bubble's clock on (by the stretch), and lets
// spinning goroutines go round their loops (for some laps), so that a slow call can still
// return. That costs nothing for most subjects, but much for one that polls or spins. For
// those the harness waits less than the full patience, and calls such a run hurried. A hurried
// run that passes is a true pass. One that fails counts only if it also fails when not hurried.

// A pace is what a harness has learned of how long its subject needs.
type pace struct {
	stretch      time.Duration // 0 for the longest
	leastStretch time.Duration
	laps         int
	loops        *schedule.Loops
	lingered     bool // the target's idles have stood one long watch in real time
}

// errHurried says that a failure has gone with more patience, which the harness now has.
var errHurried = errors.New("the subject was hurried")

// shortestStretch keeps deadlines apart.
const shortestStretch = 4 * time.Millisecond

func (h *Harness) longestStretch() time.Duration { return max(h.Patience, time.Second) }

func (h *Harness) manner(s script.Script) runner.Manner {
	if h.loops == nil {
		h.loops = new(schedule.Loops)
	}
	if h.stretch == 0 {
		h.stretch = h.longestStretch()
	}
	m := runner.Manner{Patience: h.Patience, Stretch: s.Stretch, Laps: h.laps, Loops: h.loops}
	if s.Stretch == 0 {
		m.Stretch, m.Thrifty = h.stretch, h.stretch > max(h.leastStretch, shortestStretch)
	}
	return m
}

// mannerOf returns the manner in which t was run.
func (h *Harness) mannerOf(t Trial) runner.Manner {
	m := h.manner(t.Script)
	m.Laps = t.laps
	return m
}

func (h *Harness) shorten() { h.stretch = max(h.stretch/4, h.leastStretch, shortestStretch) }

// Hurry moves the clock no further than the subject turns out to need.
func (h *Harness) Hurry() { h.stretch = max(h.leastStretch, shortestStretch) }

// Relax starts again from the longest stretch, since what made the subject busy may have passed.
func (h *Harness) Relax() { h.stretch = 0 }

const (
	// racingTries is how often a script is run before its race is taken to be gone.
	racingTries = 20
	// replays is how often a schedule is followed before its failure is taken to be unrepeatable.
	replays = 5
	// A script with more calls than this is shrunk before it is run with no hurry.
	fewCalls = 8
	// phaseTime bounds each search that follows a failure, other than the last shrinking.
	phaseTime = 2 * time.Second
	// The first watch of a target in real time lasts longLinger in all. Later
	// ones last shortLinger at each idle.
	longLinger, shortLinger = time.Second, time.Millisecond
)

// confirm makes sure that the subject is to blame for a failure, and not the way in
// which it was run. It returns a trial that fails, or an error.
func (h *Harness) confirm(ctx context.Context, t Trial) (_ Trial, err error) {
	if !t.Failed() || t.Hung() && t.Verdict != linearizability.Illegal {
		return t, nil
	}
	defer h.Within(time.Hour)() // what has been found is not lost to the caller's deadline
	if !t.Exact && h.restsOnIdles(ctx, t) && t.Verdict == linearizability.Illegal {
		return h.linger(ctx, t)
	} else if t.Hurried && h.restsOnIdles(ctx, t) {
		if t, err = h.slowDown(ctx, t); err != nil {
			return t, err
		}
	}
	if t.Schedule != nil {
		_, repeats, err := h.search(ctx, t, h.mannerOf(t), replays, false)
		t.Unrepeatable = !repeats
		return t, err
	}
	return t, nil
}

// restsOnIdles reports whether t would not have failed if the subject was never idle.
func (h *Harness) restsOnIdles(ctx context.Context, t Trial) bool {
	if t.panicked() {
		return false
	} else if t.Verdict != linearizability.Illegal {
		return true
	}
	busy := slices.DeleteFunc(slices.Clone(h.prefix(ctx, t.History).Events), isIdle)
	defer h.Within(phaseTime)()
	return !h.illegal(ctx, &history.History{Header: t.History.Header, Events: busy})
}

// search runs t's script until it fails as t does. If resample is set, only the first run follows
// the script's own schedule.
func (h *Harness) search(ctx context.Context, t Trial, m runner.Manner, tries int, resample bool) (again Trial, found bool, err error) {
	s := t.Script
	for start := watchdog.RealTime(); tries > 0; tries-- {
		if again, err = h.run(ctx, s, m); err != nil || again.failsLike(t) || again.Hung() {
			return again, err == nil, err
		} else if h.late() || watchdog.RealTime()-start > phaseTime {
			break
		}
		s.Scheduled = s.Scheduled && !resample
	}
	return again, false, nil
}

// slowDown runs a hurried failure with ever more patience, until it has had all.
func (h *Harness) slowDown(ctx context.Context, t Trial) (Trial, error) {
	if t.Script.Calls() > fewCalls && !t.Hung() {
		if shrunk, err := h.shrink(ctx, t, phaseTime); err == nil {
			t = shrunk
		}
	}
	for t.Hurried {
		m := h.mannerOf(t)
		if m.Stretch < m.Patience {
			m.Stretch = min(2*m.Stretch, m.Patience)
		} else {
			m.Laps = min(max(4*m.Laps, 1), runner.MaxLaps)
		}
		again, found, err := h.search(ctx, t, m, h.Tries(t.Script), true)
		if err == nil && !found {
			h.leastStretch, h.laps = max(h.leastStretch, m.Stretch), max(h.laps, m.Laps)
			h.stretch, err = max(h.stretch, h.leastStretch), errHurried
		}
		if err != nil || again.Hung() {
			return again, err
		}
		t = again
	}
	return t, nil
}

// linger runs a failure again in real time, and watches whether each idle is true. It
// returns a watched trial that fails, or else t if nothing has cast doubt on that.
func (h *Harness) linger(ctx context.Context, t Trial) (Trial, error) {
	m := h.mannerOf(t)
	if m.Linger = shortLinger; !h.lingered {
		idles := len(t.History.Events) - len(slices.DeleteFunc(slices.Clone(t.History.Events), isIdle))
		m.Linger, h.lingered = longLinger/time.Duration(max(idles, 1)), true
		if again, err := h.run(ctx, t.Script, m); err != nil || again.Failed() {
			return again, err
		}
		m.Linger = shortLinger
	}
	if again, found, err := h.search(ctx, t, m, racingTries, true); err != nil || found {
		return again, err
	}
	return t, nil
}
