package frompython

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
)

// This file has the methods that take a function. As in TensorFlow, the function
// is called once, with tensors that stand for any element, and has a graph of
// its own for the seeds of its ops.

// A trace is that one call.
type trace struct {
	*graph
	function   *traced.Function
	parameters []*traced.Tensor                  // one for each component
	standIns   map[*plan.Layout][]*traced.Tensor // the components of each part that an unknown function made
	args       []value
	result     value
}

// inFunction runs f in a new graph.
func (m *machine) inFunction(f func()) {
	outer := m.graph
	defer set(&m.graph, &graph{seeds: outer.seeds.ForFunction(), reseeded: outer.reseeded, maybeSet: outer.maybeSet})()
	defer set(&m.Scope, &traced.Function{Outer: m.Scope})()
	f()
}

// checkInside gives up on a tensor or a dataset that was made in the given function, unless
// that is still being traced. A function can leave one behind, in a list for instance.
func (m *machine) checkInside(at problem.Place, made *traced.Function, v value) {
	if !m.Scope.IsWithin(made) {
		problem.GiveUp(at, "%s that a dataset's function has made is used outside that function", v.kind())
	}
}

// trace calls the named argument with an element of in. Then it calls finish, still inside the function.
func (c *call) trace(name string, in *plan.Layout, finish func(*trace)) *trace {
	t, f := &trace{standIns: make(map[*plan.Layout][]*traced.Tensor)}, c.raw(name)
	c.inFunction(func() {
		t.graph, t.function = c.graph, c.Scope
		element := t.valueOf(in)
		if t.args = []value{element}; in.IsTuple() && in.StandIn == nil {
			t.args = element.(*list).items
		}
		// What an unknown function made may be a tuple of any length.
		if own, ok := f.(*closure); ok && in.StandIn != nil && (len(own.Params) != 1 || own.Params[0].Stars != "") {
			part := &unknown{Reason: *in.StandIn, layout: new(plan.Layout)}
			t.args = slices.Repeat([]value{part}, len(own.Params)-len(own.defaults))
		}
		c.Allocate(c.at, int64(len(t.parameters)), 8*bytesPerValue)
		at := c.named[name].at
		if gaveUp := problem.Try(func() { t.result = c.apply(at, f, t.args...) }); gaveUp != nil {
			u := &unknown{Reason: *gaveUp}
			c.handOver(at, u, anything, f) // the rest of it has not been evaluated
			t.result = u
		}
		finish(t)
	})
	return t
}

// valueOf returns the tuples, dicts and tensors that a function sees of l.
func (t *trace) valueOf(l *plan.Layout) value {
	if first := len(t.parameters); l.StandIn != nil || l.IsTensor() {
		for _, column := range l.Columns() {
			t.parameters = append(t.parameters, t.function.Parameter(len(t.parameters), column))
		}
		if l.StandIn == nil {
			return &expr{Tensor: t.parameters[first], scope: t.function}
		}
		own := new(*l)
		t.standIns[own] = t.parameters[first:]
		return &unknown{Reason: *l.StandIn, layout: own}
	}
	tuple := tupleOf()
	for _, item := range l.Items {
		tuple.items = append(tuple.items, t.valueOf(item))
	}
	if l.Keys == nil {
		return tuple
	}
	d := new(dict)
	for _, key := range l.Order {
		i, _ := slices.BinarySearch(l.Keys, key)
		d.set(key, tuple.items[i])
	}
	return d
}

func (c *call) mapOver(in *plan.Node) *plan.Node {
	m := plan.Mapping{Parallel: c.parallel(), Synchronous: c.bool("synchronous", false)}
	changes := false // some component is known to be no parameter
	t := c.trace("map_func", in.Layout, func(t *trace) {
		if l, ok := t.result.(*list); ok && !l.lazy && !l.lookalike && c.current(l) == l {
			t.result = tupleOf(l.items...) // only the outermost list counts as a tuple
		}
		m.Unknown = problem.Try(func() {
			m.Layout = c.nest(c.at, t.result, func(v value) *plan.Layout { return t.output(c, v, &m.Results) })
		})
		c.walk(c.at, t.result, func(v value) {
			e, isTensor := v.(*expr)
			changes = changes || isComputed(v) || isTensor && !slices.Contains(t.parameters, e.Tensor)
		})
	})
	m.Function = t.function
	if m.Unknown != nil {
		m.Layout, m.Results = t.passedThrough(in.Layout, m.Unknown), nil
	}
	if !t.stays && !changes && (m.Unknown != nil || slices.Equal(m.Results, t.parameters)) {
		m.MaybeNoop = cmp.Or(m.Unknown, t.busy)
		m.Noop = m.MaybeNoop == nil
	}
	return c.site().Map(in, m)
}

// output adds the tensors of one part of a map's result, and returns its layout.
func (t *trace) output(c *call, v value, results *[]*traced.Tensor) *plan.Layout {
	if u, ok := v.(*unknown); ok && t.standIns[u.layout] != nil {
		*results = append(*results, t.standIns[u.layout]...)
		return u.layout
	}
	if u := c.unknownIn(c.at, v); u != nil {
		u.GiveUp()
	}
	switch v.(type) {
	case none, dataset, *closure, *namespace:
		problem.GiveUp(c.at, "the function returns %s", v.kind())
	}
	result := c.convert(c.at, v, 0).Tensor
	*results = append(*results, result)
	return &plan.Layout{Column: result.Column}
}

// passedThrough returns the layout of an element that stands in for the result
// of the function. An item that the function returns in its place stays known.
func (t *trace) passedThrough(in *plan.Layout, why *problem.Reason) *plan.Layout {
	result, ok := t.result.(*list)
	if !ok || !in.IsTuple() || in.StandIn != nil || len(result.items) != len(in.Items) {
		return in.StandingIn(why)
	}
	l := &plan.Layout{Items: slices.Clone(in.Items)}
	for i, item := range result.items {
		if !is[*expr](item) || item != t.args[i] {
			l.Items[i] = l.Items[i].StandingIn(why)
		}
	}
	return l
}

func (c *call) filter(in *plan.Node) *plan.Node {
	var keep *traced.Tensor
	t := c.trace("predicate", in.Layout, func(t *trace) {
		decidedBy(c.at, "the function of filter", c.unknownIn(c.at, t.result))
		keep = c.convert(c.at, t.result, 0).Tensor
	})
	return c.site().Filter(in, t.function, keep)
}

func (c *call) interleave(in *plan.Node) *plan.Node {
	cycle := c.int("cycle_length", plan.Autotune)
	if calls, ok := asInt64(c.named["num_parallel_calls"].value); ok && calls > cycle && cycle != plan.Autotune {
		problem.Fail(c.named["num_parallel_calls"].at, "num_parallel_calls must be tf.data.AUTOTUNE or at most cycle_length")
	}
	return c.expanding(in, cycle, c.int("block_length", 1), c.parallel())
}

func (c *call) expanding(in *plan.Node, cycle, block int64, p plan.Parallel) *plan.Node {
	var inner *plan.Node
	t := c.trace("map_func", in.Layout, func(t *trace) {
		decidedBy(c.at, "the function of "+c.name, unknownOf(c.at, c.current(t.result)))
		inner = c.dataset(c.named["map_func"].at, t.result)
	})
	return c.site().Interleave(in, t.function, inner, cycle, block, p)
}
