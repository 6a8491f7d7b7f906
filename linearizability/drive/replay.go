package drive

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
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
func Replay(ctx context.Context, t *Target, h *history.History, opts ReplayOptions) (Outcome, error) {
	if err := h.Validate(); err != nil {
		return Outcome{}, err
	}
	if !h.Stepped() {
		return Outcome{Verdict: Skipped, Reason: "its calls race, so it can be checked but not replayed"}, nil
	}
	s := script.FromHistory(h)
	if missing := t.lacks(s); missing != "" {
		return Outcome{Verdict: Skipped, Reason: "the implementation lacks " + missing}, nil
	}

	got, err := t.record(ctx, s)
	script.Align(got, h)
	if report, ok := misbehaviour(got, err); ok {
		return failed(got, report), nil
	} else if err != nil {
		return Outcome{}, err
	}

	rules := linearizability.Options{AnyOrder: opts.AnyOrder}
	report, err := check(ctx, got, rules)
	if err != nil {
		return Outcome{}, err
	}
	if report.Verdict == linearizability.Illegal {
		if err := t.confirm(ctx, got, rules); err != nil {
			return Outcome{}, err
		}
		return failed(got, report), nil
	}

	// Where idles could not be told, calls may have overlapped, which leaves the
	// outcome open too.
	inStep := got.Stepped()
	switch d := script.Compare(got, h, opts.Messages); {
	case d == nil && inStep:
	case d != nil && inStep && d.Got != nil && d.Want != nil && d.Got.Equal(*d.Want):
		return failed(got, wrongText(got, d)), nil
	case d != nil && (inStep && s.Seeded() && !opts.AnyOrder || illegal(ctx, h, rules)):
		return failed(got, notAsRecorded(got, d, report)), nil
	case report.Verdict == linearizability.Undecided:
		return Outcome{Verdict: Undecided, Reason: report.Reason, History: got}, nil
	}
	return Outcome{Verdict: Pass, History: got}, ctx.Err()
}

func failed(h *history.History, report linearizability.Report) Outcome {
	return Outcome{Verdict: Fail, Reason: report.Violation.Summary, History: h, Report: report}
}

func wrongText(h *history.History, d *script.Difference) linearizability.Report {
	return differs(h, d, fmt.Sprintf("%.200q", d.Got.Message), fmt.Sprintf("%.200q", d.Want.Message),
		"the texts of CANCELLED, ABORTED and OUT_OF_RANGE are TensorFlow's, word for word")
}

// notAsRecorded explains a difference that the checker, in its report on h, did
// not object to.
func notAsRecorded(h *history.History, d *script.Difference, report linearizability.Report) linearizability.Report {
	got, want := "still parked", "still parked"
	switch {
	case d.Got == nil:
		want = describe.Result(*d.Want)
	case d.Want == nil:
		got = describe.Result(*d.Got)
	default:
		got, want = describe.Results(*d.Got, *d.Want)
	}
	rule := "a stepped history with seeded resources has one right outcome"
	if report.Verdict == linearizability.Legal {
		rule = "the model agrees with the implementation, so it is the recording that is wrong"
	}
	return differs(h, d, got, want, rule)
}

func differs(h *history.History, d *script.Difference, got, want, rule string) linearizability.Report {
	return linearizability.Report{
		Verdict: linearizability.Illegal,
		Violation: &linearizability.Violation{
			Event: d.Event, Line: h.Line(d.Event), Call: d.Call.ID,
			Summary: fmt.Sprintf("call %d differs from the recording: got %s, want %s", d.Call.ID, got, want),
			Got:     d.Got, Want: d.Want, WantParked: d.Want == nil, Rule: rule,
		},
	}
}
