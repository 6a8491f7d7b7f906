package harness

import (
	"errors"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/schedule"
)

// Before it records an idle, the runner moves a bubble's clock on by the quiet time, and
// lets spinning goroutines go round their loops some more, so that a slow call can still
// return. That costs nothing for most subjects, but much for one that polls or spins. For
// those the harness waits less than the full patience. A run with such a short wait that
// passes is a true pass. One that fails counts only if it also fails with the full wait.

// waits is what a harness has learned of how long its subject needs.
type waits struct {
	quietTime      time.Duration // 0 for the longest
	leastQuietTime time.Duration // with less, the subject has seemed to fail
	spinRounds     int
	loops          *schedule.Loops
	rechecked      bool // the target's idles have passed one long recheck in real time
}

// errWaitTooShort says that a failure has gone with a longer wait, which the harness now uses.
var errWaitTooShort = errors.New("the subject needs a longer wait")

// minQuietTime keeps deadlines apart.
const minQuietTime = 4 * time.Millisecond

// optionsFor returns how to run s. A script that has a quiet time of its own keeps it.
func (h *Harness) optionsFor(s script.Script) runner.Options {
	if h.loops == nil {
		h.loops = new(schedule.Loops)
	}
	if h.quietTime == 0 {
		h.quietTime = max(h.Patience, time.Second)
	}
	opts := runner.Options{Patience: h.Patience, QuietTime: s.QuietTime, SpinRounds: h.spinRounds, Loops: h.loops}
	if s.QuietTime == 0 {
		opts.QuietTime, opts.StopIfSlow = h.quietTime, h.quietTime > max(h.leastQuietTime, minQuietTime)
	}
	return opts
}

// optionsOf returns how t was run.
func (h *Harness) optionsOf(t Trial) runner.Options {
	opts := h.optionsFor(t.Script)
	opts.SpinRounds = t.spinRounds
	return opts
}

func (h *Harness) shortenQuietTime() {
	h.quietTime = max(h.quietTime/4, h.leastQuietTime, minQuietTime)
}

// UseLeastQuietTime moves the clock no further than the subject turns out to need.
func (h *Harness) UseLeastQuietTime() { h.quietTime = max(h.leastQuietTime, minQuietTime) }

// ResetQuietTime starts again from the longest, since what made the runs slow may have passed.
func (h *Harness) ResetQuietTime() { h.quietTime = 0 }
