package plan

import (
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

// This file has the stages that take a function.

// A Mapping is a map, with what is known of its function.
type Mapping struct {
	Function *traced.Function
	Layout   *Layout

	// Results has a tensor for each column of the layout, unless Unknown says why
	// not. The elements then pass through, and stand in for the results.
	Results []*traced.Tensor
	Unknown *problem.Reason

	// Noop says that the function returns its arguments, and has no captured tensor
	// and no op with an effect, so that TensorFlow removes the map. MaybeNoop says
	// why sluice cannot tell.
	Noop      bool
	MaybeNoop *problem.Reason

	Parallel    Parallel
	Synchronous bool // the rewrites give it no thread
	Uncounted   bool // as in [kernel.Map]
}

// Map applies a function to each element of in.
func (s Site) Map(in *Node, m Mapping) *Node {
	n := s.parallel(m.Parallel)
	n.Layout, n.maps, n.noop = m.Layout, !m.Synchronous, m.Noop
	if why := m.MaybeNoop; why != nil {
		n.maybeNoop = problem.Assumption(s.At, "the map stays", "TensorFlow removes a map that does nothing, and then fuses the shuffle "+
			"before it with the repeat after it, which changes later loops. sluice cannot tell whether this is one, because %v", why)
	}
	if why := m.Unknown; why != nil {
		n.Doubts = append(n.Doubts, problem.StandIn(s.At, "passes the elements through unchanged",
			"sluice cannot work out the function of %s, because %v", s.Name, why))
	} else {
		n.Doubts = s.mayFail(m.Function)
	}
	if m.Unknown == nil && !m.Noop || len(m.Function.Checks) > 0 || m.Uncounted {
		n.stage = mapStage(m)
	}
	return s.add(n, in)
}

// mapped is a map that is part of another stage. It takes one tensor and gives one.
func (s Site) mapped(in *Node, result func(element *traced.Tensor) *traced.Tensor) *Node {
	f := &traced.Function{Outer: s.Scope}
	t := result(f.Parameter(0, in.Layout.Column))
	l := &Layout{Column: t.Column}
	return s.add(&Node{Layout: l, stage: mapStage(Mapping{Function: f, Layout: l, Results: []*traced.Tensor{t}})}, in)
}

func mapStage(m Mapping) func(*compiler) kernel.Stage {
	f, results, columns, cost := m.Function, m.Results, m.Layout.Columns(), m.Function.Cost(m.Results...)
	part := func(t *traced.Tensor, in traced.Frame) kernel.Element {
		if t.DType == tensor.Int64 && t.IsInteger() {
			return kernel.Number(t.Int(in))
		}
		return kernel.Of([]tensor.Tensor{t.Value(in)})
	}
	return func(c *compiler) kernel.Stage {
		closure := c.closure(f)
		return &kernel.Map{Columns: columns, Cost: cost, Uncounted: m.Uncounted, Apply: func(e kernel.Element, effort *kernel.Effort) (_ kernel.Element, err error) {
			defer problem.Catch(&err)
			in := closure.Call(e, effort)
			switch len(results) {
			case 0:
				return e, nil
			case 1:
				return part(results[0], in), nil
			}
			parts := make([]kernel.Element, len(results))
			for i, result := range results {
				parts[i] = part(result, in)
			}
			return kernel.Join(parts), nil
		}}
	}
}

// Filter gives the elements of in for which keep, a result of f, is true.
func (s Site) Filter(in *Node, f *traced.Function, keep *traced.Tensor) *Node {
	if keep.DType != tensor.Bool || !keep.IsInteger() {
		problem.Fail(s.At, "the function of filter must return a bool scalar, not %v%v", keep.DType, keep.Shape)
	}
	return s.add(&Node{Doubts: s.mayFail(f), stage: func(c *compiler) kernel.Stage {
		closure := c.closure(f)
		return &kernel.Filter{Cost: f.Cost(keep), Keep: func(e kernel.Element, effort *kernel.Effort) (_ bool, err error) {
			defer problem.Catch(&err)
			return keep.Int(closure.Call(e, effort)) != 0, nil
		}}
	}}, in)
}

// Interleave gives the elements of inner, a result of f, for each element of in.
// With a cycle of 1 it is flat_map.
func (s Site) Interleave(in *Node, f *traced.Function, inner *Node, cycle, block int64, p Parallel) *Node {
	if cycle == Autotune {
		notFixed(s.At, "without a cycle_length, interleave takes one from the machine's number of cores")
	}
	n, inputs := s.parallel(p), []*Node{in}
	for _, part := range inner.all() {
		if part.Scope == f {
			n.Doubts, n.racy, n.unseeded = append(n.Doubts, part.Doubts...), n.racy || part.racy, n.unseeded || part.unseeded
		}
		for _, used := range append(slices.Clip(part.inputs), inner) {
			if used.Scope != f && (part.Scope == f || used == inner) && !slices.Contains(inputs[1:], used) {
				inputs = append(inputs, used)
			}
		}
	}
	s.Step(s.At, int64(len(n.Doubts)))
	n.Layout, n.expands, n.Doubts = inner.Layout, true, append(n.Doubts, s.mayFail(f)...)
	columns := inner.Layout.Columns()
	n.stage = func(c *compiler) kernel.Stage {
		for _, captured := range inputs[1:] {
			if p != Sequential && c.captured().compile(captured).Varies() {
				notFixed(s.At, "the parallel calls of interleave race for the seeds of a dataset that they share")
			}
		}
		return &kernel.Interleave{Columns: columns, Cycle: cycle, Block: block, Expand: func(e kernel.Element, effort *kernel.Effort) (_ *kernel.Dataset, err error) {
			defer problem.Catch(&err)
			call := newCompiler(c.settings)
			call.outer, call.frame = c, c.closure(f).Call(e, effort)
			effort.Items += int64(len(columns)) * int64(inner.stages) // each stage describes its columns
			return call.compile(inner), nil
		}}
	}
	return s.add(n, inputs...)
}

// mayFail returns the doubt about f, if it runs something unknown besides giving its results.
func (s Site) mayFail(f *traced.Function) []*problem.Doubt {
	if f.UnknownOp == nil {
		return nil
	}
	return []*problem.Doubt{problem.StandIn(s.At, "takes it not to", "the function of %s may fail for some element, because %v", s.Name, f.UnknownOp)}
}
