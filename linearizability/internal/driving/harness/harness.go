// Package harness tries scripts on a target and holds their histories to a
// contract. It confirms, shrinks and explains what fails, and returns values.
//
//	h := harness.Harness{Contract: harness.Rules{}, Target: target}
//	trial, err := h.Try(ctx, s)
//	if trial.Failed() {
//		trial, err = h.Shrink(ctx, trial, time.Minute)
//	}
//
// A subject that gives a wrong answer, panics or hangs is a failed [Trial]. An
// error means that there is no verdict.
package harness

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sort"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/watchdog"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec/history"
)

// A Harness holds one target to one contract. It serves one goroutine at a time.
type Harness struct {
	Contract
	Target runner.Target

	// Usage is nil for TensorFlow's ops. For a blocking object, it says how scripts may use the target.
	Usage *object.Definition

	// Patience is how much of a bubble's clock a call may take once it has to return.
	Patience time.Duration

	// Excuses, if set, says which faults do not count against the subject.
	Excuses func(*runner.Fault) bool

	// Admits, if set, says which scripts the subject is meant for. Shrinking keeps to those.
	Admits func(script.Script) bool

	// Schedules, if set, puts runs under the scheduler, and samples the order for a
	// script that has none.
	Schedules *rand.Rand

	deadline time.Duration // of the checker, or 0
	waits
}

// DefaultPatience is enough for a call that backs off for up to 5 seconds.
const DefaultPatience = 10 * time.Second

// A Trial is one run of a script, with its verdict.
type Trial struct {
	Script script.Script
	runner.Record
	Verdict linearizability.Verdict // on the history, whatever the fault
	Reason  string                  // why it is undecided

	// Lost says that the scheduler lost control of this run once, but not again.
	Lost bool
	// Unrepeatable says that the failure is real, but did not come back under its own schedule.
	Unrepeatable bool

	spinRounds int                    // of the run's options
	faulty     bool                   // the fault counts against the subject
	differs    linearizability.Report // how a replay departs from its recording
}

// Failed reports whether the subject did wrong.
func (t Trial) Failed() bool {
	return t.Verdict == linearizability.Illegal || t.faulty || t.differs.Violation != nil
}

// Hung reports whether the subject may still be busy.
func (t Trial) Hung() bool { return t.Fault != nil && t.Fault.Kind == runner.Hang }

// Try runs s and judges it. A trial that fails has been confirmed.
func (h *Harness) Try(ctx context.Context, s script.Script) (Trial, error) {
	for {
		t, err := h.run(ctx, s, h.optionsFor(s))
		if err == nil {
			t, err = h.confirm(ctx, t)
		}
		if errors.Is(err, runner.ErrSlow) {
			h.shortenQuietTime()
		} else if errors.Is(err, errWaitTooShort) {
			s.QuietTime = 0
		} else {
			return t, err
		}
	}
}

// run runs s once. Unless the options have a strategy, it takes the script's own
// schedule, or samples one.
func (h *Harness) run(ctx context.Context, s script.Script, opts runner.Options) (t Trial, err error) {
	s.Object, s.QuietTime = h.Usage, opts.QuietTime
	t.Script, t.spinRounds = s, opts.SpinRounds
	if h.Schedules == nil || opts.Strategy != nil {
		t.Record, err = h.Target.Run(ctx, s, opts)
	} else {
		t.Record, t.Lost, err = h.control(ctx, s, opts)
	}
	if err != nil {
		return t, err
	}
	if t.Schedule != nil {
		t.Script = t.Schedule.Script
	}
	t.faulty = t.Fault != nil && (h.Excuses == nil || !h.Excuses(t.Fault))
	report, err := h.judge(ctx, t.History)
	t.Verdict, t.Reason = report.Verdict, report.Reason
	if err == nil && t.Verdict == linearizability.Undecided {
		err = ctx.Err() // which is not the history's doing
	}
	return t, err
}

// control runs s under the scheduler. If a step never ends, that is the subject's
// fault only if it hangs without the scheduler too. Otherwise the same schedule gets a
// second chance, in case something else has held the step up.
func (h *Harness) control(ctx context.Context, s script.Script, opts runner.Options) (r runner.Record, lost bool, err error) {
	seed := h.Schedules.Uint64()
	run := func() (runner.Record, error) {
		opts := opts
		if opts.Strategy = schedule.Sample(rand.New(rand.NewPCG(seed, 0))); s.Scheduled {
			opts.Strategy = schedule.Follow(s.Schedule())
		}
		return h.Target.Run(ctx, s, opts)
	}
	if r, err = run(); !errors.Is(err, runner.ErrLostControl) {
		return r, false, err
	}
	h.loops, opts.Loops = nil, nil // which the run may still be using
	if r, err = h.Target.Run(ctx, s, opts); err != nil || r.Fault != nil && r.Fault.Kind == runner.Hang {
		return r, true, err
	}
	if r, err = run(); errors.Is(err, runner.ErrLostControl) {
		err = fmt.Errorf("%w: %w", ErrUndecided, err)
	}
	return r, true, err
}

func (h *Harness) judge(ctx context.Context, hist *history.History) (linearizability.Report, error) {
	if h.deadline != 0 {
		var stop func()
		ctx, stop = context.WithTimeout(ctx, h.deadline-watchdog.RealTime())
		defer stop()
	}
	return h.Judge(ctx, hist)
}

// Within has the checker give up after d of real time, until the function is called.
func (h *Harness) Within(d time.Duration) (restore func()) {
	before := h.deadline
	h.deadline = watchdog.RealTime() + d
	return func() { h.deadline = before }
}

// late reports whether that time is up.
func (h *Harness) late() bool { return h.deadline != 0 && watchdog.RealTime() > h.deadline }

func (h *Harness) illegal(ctx context.Context, hist *history.History) bool {
	report, err := h.judge(ctx, hist)
	return err == nil && report.Verdict == linearizability.Illegal
}

// Cut returns t with its history ending at the line that makes it illegal, if one does.
// Whatever follows an illegal prefix, the history stays illegal, so it can be bisected.
// If time runs out, the history is longer than it need be.
func (h *Harness) Cut(ctx context.Context, t Trial) Trial {
	if whole := t.History; t.Verdict == linearizability.Illegal {
		defer h.Within(phaseTime)()
		ctx = context.WithoutCancel(ctx)
		prefix := func(n int) *history.History {
			return &history.History{Header: whole.Header, Events: whole.Events[:n:n]}
		}
		t.History = prefix(sort.Search(len(whole.Events), func(n int) bool { return h.illegal(ctx, prefix(n)) }))
	}
	return t
}
