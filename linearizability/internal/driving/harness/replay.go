package harness

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/spec/history"
)

// Strictness says how closely a replay must follow its recording.
type Strictness struct {
	Open     bool // the contract allows a seeded, stepped script several outcomes
	Messages bool // the texts of errors count
}

// Replay takes the calls and cancels of a stepped recording one at a time, and
// compares which calls return after each, and with what. Where the outcome is
// open, any legal one passes. An illegal recording never does.
func (h *Harness) Replay(ctx context.Context, want *history.History, strict Strictness) (Trial, error) {
	t, err := h.Try(ctx, script.FromHistory(want))
	if err != nil || t.Failed() {
		return t, err
	}
	// Where idles could not be told, calls may have overlapped, which leaves the
	// outcome open too.
	inStep := t.History.Stepped()
	switch d := script.Compare(t.History, want, strict.Messages); {
	case d == nil && inStep:
		t.Verdict, t.Reason = linearizability.Legal, ""
	case inStep && inWording(d):
		t.differs = wrongText(t.History, d)
	case d != nil && (inStep && t.Script.Seeded() && !strict.Open || h.illegal(ctx, want)):
		rule := "a stepped history with seeded resources has one right outcome"
		if t.Verdict == linearizability.Legal {
			rule = "the model agrees with the implementation, so it is the recording that is wrong"
		}
		got, wanted := describe.Results(d.Got, d.Want)
		t.differs = differs(t.History, d, fmt.Sprintf("from the recording: got %s, want %s", got, wanted), rule)
	}
	return t, ctx.Err()
}

// inWording reports whether d is a difference in the message alone, to which
// the checker is blind.
func inWording(d *script.Difference) bool {
	return d != nil && d.Got != nil && d.Want != nil && d.Got.Equal(*d.Want)
}

func wrongText(h *history.History, d *script.Difference) linearizability.Report {
	how := fmt.Sprintf("in its text: it has the right code but another message: got %.200q, want %.200q", d.Got.Message, d.Want.Message)
	return differs(h, d, how, "the texts of CANCELLED, ABORTED and OUT_OF_RANGE are TensorFlow's, word for word")
}

func differs(h *history.History, d *script.Difference, how, rule string) linearizability.Report {
	return linearizability.Report{Verdict: linearizability.Illegal, Violation: &linearizability.Violation{
		Event: d.Event, Line: h.Line(d.Event), Call: d.Call, Summary: fmt.Sprintf("call %d differs %s", d.Call, how),
		Got: d.Got, Want: d.Want, WantParked: d.Want == nil, Rule: rule,
	}}
}
