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

// options limit the search by its memory alone, so that a verdict does not depend on the machine.
func (c Object) options() linearizability.Options {
	return linearizability.Options{Object: c.Checker, MemoryLimit: object.SmallMemory, Timeout: math.MaxInt64}
}

// Judge returns an error if the model is at fault, or the object could not be made.
func (c Object) Judge(ctx context.Context, h *history.History) (linearizability.Report, error) {
	return linearizability.Judge(ctx, h, c.options())
}

// Explain implements [Contract].
func (c Object) Explain(ctx context.Context, h *history.History) linearizability.Report {
	return explain(ctx, h, c.options())
}
