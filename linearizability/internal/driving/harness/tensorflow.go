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

	// Search sends every history to the checker. Otherwise one that is the
	// model's own, step for step, is legal without it.
	Search bool
}

// compare lays a stepped, seeded history beside the model's run of the same
// steps. For any other history there is no one run to compare with.
func (c TensorFlow) compare(h *history.History) (d *script.Difference, comparable bool) {
	if !h.Stepped() {
		return nil, false
	}
	s := script.FromHistory(h)
	if !s.Seeded() {
		return nil, false
	}
	return script.Compare(h, script.Expect(s), c.Messages), true
}

// Judge calls a history illegal also if it is malformed, as by a result that no op can give.
func (c TensorFlow) Judge(ctx context.Context, h *history.History) (linearizability.Report, error) {
	d, comparable := c.compare(h)
	if comparable && d == nil && !c.Search {
		return linearizability.Report{Verdict: linearizability.Legal}, nil
	}
	report, err := linearizability.Judge(ctx, h, c.Options)
	if err != nil || inWording(d) {
		report = linearizability.Report{Verdict: linearizability.Illegal}
	}
	return report, nil
}

// Explain is [linearizability.Check], except that there is always a violation.
func (c TensorFlow) Explain(ctx context.Context, h *history.History) linearizability.Report {
	if d, _ := c.compare(h); inWording(d) {
		return wrongText(h, d)
	}
	report, err := linearizability.Check(ctx, h, c.Options)
	if report.Violation == nil {
		summary := "the history is illegal, but " + report.Reason
		if err != nil {
			summary = err.Error()
		}
		report = linearizability.Report{Verdict: linearizability.Illegal, Violation: &linearizability.Violation{Event: len(h.Events) - 1, Summary: summary}}
	}
	return report
}

// Hint has none.
func (TensorFlow) Hint(context.Context, *history.History) string { return "" }
