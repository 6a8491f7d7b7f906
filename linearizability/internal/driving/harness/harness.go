// Package harness tries scripts on a target and holds their histories to a
// contract. It confirms, shrinks and explains what fails, and returns values.
//
//	h := harness.Harness{Contract: harness.TensorFlow{}, Target: target}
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
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/schedule"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec/history"
)

// A Contract says which histories are legal, and words its verdicts.
type Contract interface {
	// Judge gives the verdict, and the reason if that is undecided.
	Judge(context.Context, *history.History) (linearizability.Report, error)
	// Explain says what is wrong with an illegal history.
	Explain(context.Context, *history.History) linearizability.Report
	// Hint names a nearby contract under which a failure would be none, or is "".
	Hint(context.Context, *history.History) string
}

// A Harness holds one target to one contract. It serves one goroutine at a time.
type Harness struct {
	Contract
	Target runner.Target

	// Stretch is how far a bubble's clock moves on before each idle. The harness
	// raises it for a subject that turns out to need more.
	Stretch time.Duration

	// MayLeak lets a trial pass although its fault is a leak.
	MayLeak bool

	// Admits, if set, keeps shrinking to the scripts that the subject is meant for.
	Admits func(script.Script) bool

	// Chancy says that even a stepped script may have several outcomes.
	Chancy bool

	// Schedules, if set, puts runs under the scheduler, and samples the order for a
	// script that has none. If control is lost, it becomes nil, and Lost says why.
	Schedules *rand.Rand
	Lost      error
	Spun      bool // the scheduler has seen a call wait by spinning

	lingered bool // the target's idles have stood one long watch in real time
}

// A Trial is one run of a script, with its verdict.
type Trial struct {
	Script script.Script
	runner.Record
	Verdict linearizability.Verdict // on the history, whatever the fault
	Reason  string                  // why it is undecided

	faulty  bool                   // the fault counts against the subject
	differs linearizability.Report // how a replay departs from its recording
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
		t, err := h.run(ctx, s, runner.Manner{})
		if err == nil {
			t, err = h.confirm(ctx, t)
		}
		if !errors.Is(err, runner.ErrSlow) {
			return t, err
		}
		h.Stretch = min(max(4*h.Stretch, time.Second), runner.LongStretch)
	}
}

func (h *Harness) run(ctx context.Context, s script.Script, p runner.Manner) (t Trial, err error) {
	if o, ok := h.Contract.(Object); ok {
		s.Object = o.Usage
	}
	t.Script, p.Stretch = s, h.Stretch
	switch {
	case h.Schedules == nil || p.Strategy != nil:
	case s.Scheduled:
		p.Strategy = schedule.Follow(s)
	default:
		p.Strategy = schedule.Sample(h.Schedules)
	}
	t.Record, err = h.Target.Run(ctx, s, p)
	if errors.Is(err, runner.ErrLostControl) {
		h.Schedules, h.Lost, p.Strategy = nil, err, nil
		t.Record, err = h.Target.Run(ctx, s, p)
	}
	if err != nil {
		return t, err
	}
	if t.Schedule != nil {
		t.Script, h.Spun = t.Schedule.Script, h.Spun || t.Schedule.Spun
	}
	t.faulty = t.Fault != nil && !(h.MayLeak && t.Fault.Kind == runner.Leak)
	report, err := h.Judge(ctx, t.History)
	t.Verdict, t.Reason = report.Verdict, report.Reason
	if err == nil && t.Verdict == linearizability.Undecided {
		err = ctx.Err() // which is not the history's doing
	}
	return t, err
}

const (
	// racingTries is how often a script is run before its race is taken to be gone.
	racingTries = 20
	// The first watch of a target in real time lasts longLinger in all. Later
	// ones last shortLinger at each idle.
	longLinger, shortLinger = time.Second, time.Millisecond
)

// confirm makes sure that the subject is to blame for an illegal history, and
// not the way in which its idles were found. If they matter to the verdict, it
// runs the script again and watches each idle. It returns a watched trial that
// fails, or else t if nothing has cast doubt on that.
func (h *Harness) confirm(ctx context.Context, t Trial) (Trial, error) {
	if t.Verdict != linearizability.Illegal || h.Stretch == runner.LongStretch {
		return t, nil
	}
	prefix := h.prefix(ctx, t.History).Events
	busy := slices.DeleteFunc(slices.Clone(prefix), isIdle)
	if h.illegal(ctx, &history.History{Header: t.History.Header, Events: busy}) {
		return t, nil
	}
	polled := false
	for range racingTries {
		p := runner.Manner{Watch: true, Linger: shortLinger, Suspect: len(prefix) - len(busy)}
		if !h.lingered {
			idles := len(t.History.Events) - len(slices.DeleteFunc(slices.Clone(t.History.Events), isIdle))
			p.Linger, h.lingered = longLinger/time.Duration(max(idles, 1)), true
		}
		again, err := h.run(ctx, t.Script, p)
		if err != nil || again.Failed() {
			return again, err
		}
		polled = polled || again.Polled
	}
	if polled { // the race is gone, and a timer might have made up for it
		return t, runner.ErrSlow
	}
	return t, nil
}

func isIdle(e history.Event) bool { return e.Kind == history.Idle }

func (h *Harness) illegal(ctx context.Context, hist *history.History) bool {
	report, err := h.Judge(ctx, hist)
	return err == nil && report.Verdict == linearizability.Illegal
}

// prefix returns the shortest illegal prefix of an illegal history. Whatever
// follows an illegal prefix, the history stays illegal, so it can be bisected.
func (h *Harness) prefix(ctx context.Context, hist *history.History) *history.History {
	prefix := func(n int) *history.History { return &history.History{Header: hist.Header, Events: hist.Events[:n:n]} }
	return prefix(sort.Search(len(hist.Events), func(n int) bool { return h.illegal(ctx, prefix(n)) }))
}

// Cut returns t with its history ending at the line that makes it illegal, if one does.
func (h *Harness) Cut(ctx context.Context, t Trial) Trial {
	if t.Verdict == linearizability.Illegal {
		t.History = h.prefix(context.WithoutCancel(ctx), t.History)
	}
	return t
}
