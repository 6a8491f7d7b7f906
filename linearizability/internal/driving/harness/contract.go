package harness

import (
	"context"
	"math"
	"slices"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Contract says which histories are legal, and words its verdicts.
type Contract interface {
	// Judge gives the verdict, and the reason if that is undecided.
	Judge(context.Context, *history.History) (linearizability.Report, error)
	// Explain says what is wrong with an illegal history.
	Explain(context.Context, *history.History) linearizability.Report
}

// Rules is the contract of TensorFlow's ops, as package model has them. With an Object in
// its options, it is that of a blocking object with a sequential model.
type Rules struct {
	linearizability.Options

	// Messages holds stepped, seeded histories to the model's texts of errors.
	Messages bool
}

// HoldTo makes a model the harness's contract, for a target that has the given sizes
// and some of the model's ops.
func (h *Harness) HoldTo(checker object.Checker, sizes []int, has func(spec.Op) bool) {
	d := checker.Definition()
	d.Sizes, d.Ops = sizes, slices.DeleteFunc(d.Ops, func(op object.Usage) bool { return !has(op.Name) })
	// The search is limited by its memory alone, so that a verdict does not depend on the machine.
	h.Contract, h.Usage = Rules{Options: linearizability.Options{Object: checker, MemoryLimit: object.SmallMemory, Timeout: math.MaxInt64}}, d
	h.Admits = func(s script.Script) bool {
		if !s.CallsOnly(func(c *spec.Call) bool { return c.Op == object.New || d.Op(c.Op).Name != "" }) {
			return false
		}
		first := s.Bursts[0][0].Call
		return len(s.Bursts[0]) == 1 && first.Op == object.New && len(first.Inputs) == 1 && slices.Contains(sizes, object.Integers(first.Inputs)[0])
	}
}

// wrongMessage returns the first result that differs from the model's in its text
// alone, if texts count. Only a stepped, seeded history has one run to compare with.
func (c Rules) wrongMessage(h *history.History) *script.Difference {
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

// Judge returns an error if an object's model is at fault, or the object could not be made. A history
// of TensorFlow's ops is illegal also if it is malformed, as by a result that no op can give.
func (c Rules) Judge(ctx context.Context, h *history.History) (linearizability.Report, error) {
	report, err := linearizability.Judge(ctx, h, c.Options)
	if c.Object == nil && (err != nil || c.wrongMessage(h) != nil) {
		return linearizability.Report{Verdict: linearizability.Illegal}, nil
	}
	return report, err
}

// Explain is [linearizability.Check] of an illegal history, so there is always a violation.
func (c Rules) Explain(ctx context.Context, h *history.History) linearizability.Report {
	if d := c.wrongMessage(h); d != nil {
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
