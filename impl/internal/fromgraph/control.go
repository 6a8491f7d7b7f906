package fromgraph

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

// This file has the ops that call functions, and those that are there for their effects.

func init() {
	nothing := func(*op) []value { return nil }
	call := func(o *op) []value { return o.call(o.at, o.callee("f"), o.in, o.effects) }
	maps.Copy(kernels, map[string]func(*op) []value{
		"NoOp": nothing, "PrintV2": nothing,
		"PartitionedCall": called(call), "StatefulPartitionedCall": called(call),
		"If": called((*op).branch), "StatelessIf": called((*op).branch),
		"Assert": func(o *op) []value {
			o.effects.Checks = append(o.effects.Checks, o.ops().Assert(o.tensor(0)))
			return nil
		},
	})
}

// called marks the datasets that kernel makes as out of the rewrites' reach. Its
// results are copies, since TensorFlow does not look for a parameter behind a call.
func called(kernel func(*op) []value) func(*op) []value {
	return func(o *op) []value {
		before := o.Called
		defer func() { o.Called = before }()
		o.Called = true
		results := kernel(o)
		for i, v := range results {
			if results[i].literal = false; v.tensor != nil {
				results[i].tensor = new(*v.tensor)
			} else if v.unknown != nil {
				results[i].unknown = new(*v.unknown)
			}
		}
		return results
	}
}

// branch is tf.cond.
func (o *op) branch() []value {
	test := o.tensor(0)
	var sides [2][]value
	var passed [2]*traced.Tensor // whether the assertions of each side hold
	checks := false
	for i, name := range []string{"then_branch", "else_branch"} {
		var e traced.Function
		// A mistake in a branch is none of the graph's, since the branch may never run.
		if stopped := o.Attempt(func() { sides[i] = o.call(o.at, o.callee(name), slices.Clone(o.in[1:]), &e) }); stopped != nil {
			stopped.GiveUp()
		}
		o.effects.UnknownOp, passed[i] = cmp.Or(o.effects.UnknownOp, e.UnknownOp), traced.Integer(tensor.Bool, 1)
		for _, check := range e.Checks {
			passed[i], checks = o.ops().Binary("&", passed[i], check), true
		}
	}
	if len(sides[0]) != len(sides[1]) {
		problem.Fail(o.at, "the branches have %d and %d results", len(sides[0]), len(sides[1]))
	}
	if checks {
		o.effects.Checks = append(o.effects.Checks, o.ops().If(test, passed[0], passed[1]))
	}
	results := make([]value, len(sides[0]))
	for i := range results {
		yes, no := sides[0][i], sides[1][i]
		switch u := cmp.Or(yes.unknown, no.unknown); {
		case u != nil:
			results[i].unknown = u
		case yes.tensor == nil || no.tensor == nil:
			problem.GiveUp(o.at, "sluice does not choose between datasets by a tensor")
		default:
			results[i].tensor = o.ops().If(test, yes.tensor, no.tensor)
		}
	}
	return results
}
