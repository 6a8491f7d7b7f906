package harness

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// Object is the contract of a blocking object with a sequential model, such as an
// ordinary queue.
type Object struct {
	object.Checker
	Usage *object.Definition // the checker's, with only the ops that the target has
}

// HoldTo makes a model the harness's contract, for a target that has the given sizes
// and some of the model's ops. It returns how scripts may use that target.
func (h *Harness) HoldTo(checker object.Checker, sizes []int, has func(spec.Op) bool) *object.Definition {
	d := checker.Definition()
	d.Sizes, d.Ops = sizes, slices.DeleteFunc(d.Ops, func(op object.Usage) bool { return !has(op.Name) })
	h.Contract = Object{checker, d}
	h.Nondeterministic = true // a model may leave outcomes open, and select chooses at random
	h.Admits = func(s script.Script) bool {
		first := s.Bursts[0][0].Call
		return len(s.Bursts[0]) == 1 && first.Op == object.New && len(first.Inputs) == 1 && slices.Contains(sizes, object.Integers(first.Inputs)[0])
	}
	return d
}

// Judge returns an error if the model is at fault, or the object could not be made.
func (c Object) Judge(ctx context.Context, h *history.History) (linearizability.Report, error) {
	legal, err := c.Checker.Judge(ctx, h, object.SmallMemory)
	if _, malformed := errors.AsType[*history.Error](err); malformed || errors.Is(err, object.ErrModel) {
		return linearizability.Report{}, err
	} else if err != nil {
		return linearizability.Report{Reason: err.Error()}, nil
	} else if !legal {
		return linearizability.Report{Verdict: linearizability.Illegal}, nil
	}
	return linearizability.Report{Verdict: linearizability.Legal}, nil
}

// Explain implements [Contract].
func (c Object) Explain(ctx context.Context, h *history.History) linearizability.Report {
	f := c.Checker.Explain(ctx, h, object.SmallMemory)
	v := &linearizability.Violation{Event: f.Event, Call: f.Call, Summary: f.Summary, State: f.State, Rule: f.Rule}
	return linearizability.Report{Verdict: linearizability.Illegal, Violation: v}
}
