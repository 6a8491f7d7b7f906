package harness

import (
	"context"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec/history"
)

// TensorFlow is the contract of TensorFlow's ops, as package model has them.
type TensorFlow struct {
	linearizability.Options

	// Messages holds stepped, seeded histories to the model's texts of errors.
	Messages bool
}

// wrongMessage returns the first result that differs from the model's in its text
// alone, if texts count. Only a stepped, seeded history has one run to compare with.
func (c TensorFlow) wrongMessage(h *history.History) *script.Difference {
	if !c.Messages || !h.Stepped() {
		return nil
	}
	if s := script.FromHistory(h); s.Seeded() {
		if d := script.Compare(h, script.Expect(s), true); inWording(d) {
			return d
		}
	}
	return nil
}

// Judge calls a history illegal also if it is malformed, as by a result that no op can give.
func (c TensorFlow) Judge(ctx context.Context, h *history.History) (linearizability.Report, error) {
	report, err := linearizability.Judge(ctx, h, c.Options)
	if err != nil || c.wrongMessage(h) != nil {
		report = linearizability.Report{Verdict: linearizability.Illegal}
	}
	return report, nil
}

// Explain implements [Contract].
func (c TensorFlow) Explain(ctx context.Context, h *history.History) linearizability.Report {
	if d := c.wrongMessage(h); d != nil {
		return wrongText(h, d)
	}
	return explain(ctx, h, c.Options)
}

// Hint has none.
func (TensorFlow) Hint(context.Context, *history.History) string { return "" }

// explain is [linearizability.Check] of an illegal history, so there is always a violation.
func explain(ctx context.Context, h *history.History, opts linearizability.Options) linearizability.Report {
	report, err := linearizability.Check(ctx, h, opts)
	if report.Violation == nil {
		summary := "the history is illegal, but " + report.Reason
		if err != nil {
			summary = err.Error()
		}
		report = linearizability.Report{Verdict: linearizability.Illegal, Violation: &linearizability.Violation{Event: len(h.Events) - 1, Summary: summary}}
	}
	return report
}
