package fromgraph

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/impl/internal/wire"
)

// This file has the ops that make a dataset with a function. Their inputs are a
// dataset, then what the function captures, and then their own settings.

func init() {
	maps.Copy(kernels, map[string]func(*op) []value{
		"MapDataset":           func(o *op) []value { return o.mapping(0, plan.Sequential) },
		"ParallelMapDatasetV2": func(o *op) []value { return o.mapping(1, o.parallel()) },
		"FilterDataset":        (*op).filter,
		"FlatMapDataset":       func(o *op) []value { return o.interleave(0, 1, 1, plan.Sequential) },
		"InterleaveDataset":    func(o *op) []value { return o.interleave(2, o.integer(-2), o.integer(-1), plan.Sequential) },

		"ParallelInterleaveDatasetV4": func(o *op) []value { return o.interleave(5, o.integer(-5), o.integer(-4), o.parallel()) },
	})
}

// A trace is the one call of a function, with tensors that stand for any element.
type trace struct {
	definition        *wire.Function
	function          *traced.Function
	parameters        []value
	captured, results []value
}

// trace calls the function in the named attribute. The op has that many inputs after what it captures.
func (o *op) trace(attr string, settings int) *trace {
	in := o.dataset(0)
	o.value(settings)
	t := &trace{definition: o.callee(attr), function: &traced.Function{Outer: o.Scope}, captured: o.in[1 : len(o.in)-settings]}
	parts := partsOf(in.Layout)
	if in.unmatched {
		parts = slices.Repeat([]*plan.Layout{{StandIn: in.Layout.AnyStandIn()}}, max(len(t.definition.Parameters)-len(t.captured), 0))
	}
	for i, part := range parts {
		// Each unknown is one of its own, so that it can be told among the results.
		if part.StandIn != nil {
			t.parameters = append(t.parameters, value{unknown: new(*part.StandIn)})
		} else {
			t.parameters = append(t.parameters, value{tensor: t.function.Parameter(i, part.Column)})
		}
	}
	o.Allocate(o.at, int64(len(t.parameters)), 4*problem.BytesPerValue)
	defer func() { o.Scope = t.function.Outer }()
	o.Scope = t.function
	t.results = o.call(o.at, t.definition, slices.Concat(t.parameters, t.captured), t.function)
	return t
}

// finish returns d, which was made with the function, as the op's output.
// unknown says why the function's results are not known, or is nil.
func (t *trace) finish(o *op, d *dataset, unknown *problem.Reason) []value {
	if why := cmp.Or(unknown, t.function.UnknownOp); why != nil && slices.ContainsFunc(t.captured, func(v value) bool { return v.dataset != nil }) {
		d.Doubts = append(d.Doubts, problem.Assumption(o.at, "this changes no order", "the function of %s may read a dataset: %v", o.Op, why))
	}
	return o.declared(d)
}

func (o *op) mapping(settings int, p plan.Parallel) []value {
	in, t := o.dataset(0), o.trace("f", settings)
	m := plan.Mapping{
		Function: t.function, Parallel: p, Synchronous: o.flag("force_synchronous", false), Uncounted: !o.flag("preserve_cardinality", false),
		// Only Identity ops pass a value on as it is. That is how TensorFlow tells a map that it can remove.
		Noop: len(t.captured) == 0 && !t.definition.Stateful && slices.Equal(t.results, t.parameters),
	}
	d := &dataset{unmatched: in.unmatched, draws: slices.ContainsFunc(t.definition.Nodes, func(n *wire.Node) bool { return n.Op == "StatelessMultinomial" })}
	var parts []*plan.Layout
	for _, v := range t.results {
		if v.tensor != nil {
			m.Results, parts = append(m.Results, v.tensor), append(parts, &plan.Layout{Column: v.tensor.Column})
		} else {
			m.Unknown = cmp.Or(m.Unknown, v.unknown, &problem.Reason{At: o.at, Why: "the function returns a dataset or a handle"})
		}
	}
	switch {
	case len(t.results) == 0:
		problem.Fail(o.at, "the function of %s has no result", o.Op)
	case m.Noop:
		m.Layout, m.Results, m.Unknown = in.Layout, nil, nil
	case m.Unknown == nil:
		m.Layout, d.unmatched = layoutOf(parts), false
	default:
		// The element passes through. A component that the function returns in its place stays known.
		parts, m.Results = slices.Clone(partsOf(in.Layout)), nil
		d.unmatched = d.unmatched || len(parts) != len(t.results)
		for i := range parts {
			if d.unmatched || t.results[i] != t.parameters[i] {
				parts[i] = parts[i].StandingIn(m.Unknown)
			}
		}
		m.Layout = layoutOf(parts)
	}
	d.Node = o.site().Map(in.Node, m)
	return t.finish(o, d, m.Unknown)
}

// result returns the one result of a function that decides the order.
func (t *trace) result(o *op) value {
	if len(t.results) != 1 {
		problem.Fail(o.at, "the function of %s has %d results, want 1", o.Op, len(t.results))
	}
	if u := t.results[0].unknown; u != nil {
		plan.DecidedBy(o.at, "the function of "+o.Op, u)
	}
	return t.results[0]
}

func (o *op) filter() []value {
	in, t := o.dataset(0), o.trace("predicate", 0)
	keep := t.result(o).tensor
	if keep == nil {
		problem.Fail(o.at, "the function of %s returns no tensor", o.Op)
	}
	d := &dataset{Node: o.site().Filter(in.Node, t.function, keep), unmatched: in.unmatched}
	return t.finish(o, d, nil)
}

func (o *op) interleave(settings int, cycle, block int64, p plan.Parallel) []value {
	t := o.trace("f", settings)
	inner := t.result(o).dataset
	if inner == nil {
		problem.Fail(o.at, "the function of %s returns no dataset", o.Op)
	}
	d := &dataset{Node: o.site().Interleave(o.node(0), t.function, inner.Node, cycle, block, p), unmatched: inner.unmatched}
	return t.finish(o, d, nil)
}
