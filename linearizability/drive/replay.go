package drive

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/checking/ordinary"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec/history"
)

// ReplayOptions says how strictly to compare.
type ReplayOptions struct {
	// AnyOrder allows another random generator, and another order of equal
	// priorities, as in [linearizability.Options].
	AnyOrder bool

	// Messages also compares the texts of CANCELLED, ABORTED and OUT_OF_RANGE,
	// where the recording has one. Other errors may be in any words. A call that
	// starts cancelled may give no text, or that of a cancelled enqueue or dequeue.
	Messages bool
}

// A Verdict is how a replay came out.
type Verdict int

const (
	// Pass means that the target did as recorded, or as the recording leaves open.
	Pass Verdict = iota + 1
	// Fail means that it did something else, panicked or hung.
	Fail
	// Skipped means that the history is not stepped, or needs an op or a dialect
	// that the target lacks.
	Skipped
	// Undecided means that the target did something else, which may be allowed,
	// and the checker gave up on it.
	Undecided
)

// String returns "pass", "fail", "skipped" or "undecided".
func (v Verdict) String() string {
	if v < Pass || v > Undecided {
		return fmt.Sprintf("Verdict(%d)", int(v))
	}
	return [...]string{Pass: "pass", Fail: "fail", Skipped: "skipped", Undecided: "undecided"}[v]
}

// An Outcome is the result of one replay.
type Outcome struct {
	Verdict Verdict
	Reason  string // in one line, unless it passed

	// History is what the target did, unless it was skipped. Its events carry
	// the lines of the recording.
	History *history.History

	// Report explains a failure. Print it with [linearizability.WriteText] and
	// History.
	Report linearizability.Report
}

// Replay takes the calls and cancels of the stepped history h one at a time, and
// compares which calls return after each, and with what.
//
// A history with unseeded resources has no single right outcome, and neither has
// any under AnyOrder. If the target then strays from the recording, it passes as
// long as the checker finds what it did legal. An illegal h never passes.
//
// The history of an ordinary queue only gives the steps, and the promises by which
// the target is then judged. So the one that a failure has saved passes once the bug
// is mended. If the target cannot take its steps, an illegal one fails.
func Replay(ctx context.Context, t *Target, h *history.History, opts ReplayOptions) (Outcome, error) {
	if err := h.Validate(); err != nil {
		return Outcome{}, err
	} else if t.harness.Target == nil {
		return Outcome{}, errNoSubject
	}
	skip := t.cannotReplay(h)
	if h.Object != "" {
		return replayQueue(ctx, t, h, skip)
	} else if skip != "" {
		return Outcome{Verdict: Skipped, Reason: skip}, nil
	}
	tester := t.harnessFor(linearizability.Options{AnyOrder: opts.AnyOrder})
	trial, err := tester.Replay(ctx, h, harness.Strictness{Open: opts.AnyOrder, Messages: opts.Messages})
	if err != nil {
		return Outcome{}, err
	}
	script.Align(trial.History, h)
	return outcome(ctx, tester, trial)
}

// cannotReplay says why the target cannot take the steps of h, or returns "".
func (t *Target) cannotReplay(h *history.History) string {
	timed := func(e history.Event) bool {
		return e.Kind == history.Call && (e.Call.Op == ordinary.PutWithin || e.Call.Op == ordinary.GetWithin)
	}
	unsupported := func(e history.Event) bool { return e.Kind == history.Call && !t.has(e.Call.Op) }
	switch missing := slices.IndexFunc(h.Events, unsupported); {
	case h.Object != "" && (h.Object != "queue" || !t.hasQueue()):
		return fmt.Sprintf("the implementation is no %.60q object", h.Object)
	case !h.Stepped():
		return "its calls race, so it can be checked but not replayed"
	case slices.ContainsFunc(h.Events, timed):
		return "its time-outs cannot be replayed"
	case !t.hasQueue() && !slices.Contains(t.support.Dialects, h.Dialect):
		return fmt.Sprint("the implementation lacks dialect ", h.Dialect)
	case missing >= 0:
		return fmt.Sprint("the implementation lacks ", h.Events[missing].Call.Op)
	}
	return ""
}

func outcome(ctx context.Context, tester *harness.Harness, trial harness.Trial) (Outcome, error) {
	switch {
	case trial.Failed() && len(trial.History.Events) == 0:
		return Outcome{}, trial.Fault // no subject was made
	case trial.Failed():
		report := tester.Report(ctx, trial)
		return Outcome{Verdict: Fail, Reason: report.Violation.Summary, History: trial.History, Report: report}, nil
	case trial.Verdict == linearizability.Undecided:
		return Outcome{Verdict: Undecided, Reason: trial.Reason, History: trial.History}, nil
	}
	return Outcome{Verdict: Pass, History: trial.History}, nil
}
