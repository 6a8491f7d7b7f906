package pipeline

import (
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/spec/tensor"
)

// This file has the methods that take a function. As in TensorFlow, the function
// is called once, with tensors that stand for any element, and has a graph of
// its own for the seeds of its ops.

// A trace is that one call.
type trace struct {
	graph      *graph
	parameters []*expr             // one for each component
	standIns   map[*layout][]*expr // the components of each part that an unknown function made
	args       []value
	result     value
	unknown    *unknown // if the function could not be followed to its end
}

func (c *call) trace(in *layout, f func(args []value) value) *trace {
	t := &trace{graph: &graph{outer: c.graph, seeds: NewGraphSeeds(c.graph.seeds.global)}, standIns: make(map[*layout][]*expr)}
	element := t.valueOf(in)
	if t.args = []value{element}; in.isTuple() && in.standIn == nil {
		t.args = element.(*list).items
	}
	c.allocate(c.at, int64(len(t.parameters)), 8*bytesPerValue)
	c.graph = t.graph
	defer func() { c.graph = t.graph.outer }()
	t.result = c.orUnknown(func() value { return f(t.args) })
	t.unknown, _ = t.result.(*unknown)
	return t
}

// valueOf returns the tuples, dicts and tensors that a function sees of l.
func (t *trace) valueOf(l *layout) value {
	if l.standIn != nil {
		first, own := len(t.parameters), *l
		for _, column := range l.columns() {
			t.parameters = append(t.parameters, parameter(t.graph, len(t.parameters), column))
		}
		t.standIns[&own] = t.parameters[first:]
		return &unknown{at: l.standIn.at, why: l.standIn.why, layout: &own}
	}
	if l.isTensor() {
		t.parameters = append(t.parameters, parameter(t.graph, len(t.parameters), l.column))
		return t.parameters[len(t.parameters)-1]
	}
	tuple, d := tupleOf(), new(dict)
	for i, item := range l.items {
		if tuple.items = append(tuple.items, t.valueOf(item)); l.keys != nil {
			d.set(l.keys[i], tuple.items[i])
		}
	}
	if l.keys != nil {
		return d
	}
	return tuple
}

// function returns the argument as a function of an element of in.
func (c *call) function(name string, in *node) func([]value) value {
	f := c.raw(name)
	return func(args []value) value {
		// What an unknown function made may be a tuple of any length.
		if own, ok := f.(*closure); ok && in.layout.standIn != nil && (len(own.Params) != 1 || own.Params[0].Stars != "") {
			required := len(own.Params) - len(own.defaults)
			args = slices.Repeat([]value{in.layout.standIn.derived()}, required)
		}
		return c.apply(c.named[name].at, f, args...)
	}
}

func (c *call) mapOver(in *node) *node {
	c.bindStage("map_func num_parallel_calls deterministic synchronous use_unbounded_threadpool name")
	n := c.parallel()
	n.maps = !c.bool("synchronous", false)
	return c.mapping(n, in, c.function("map_func", in))
}

// mapping completes n as a map of in.
func (c *call) mapping(n, in *node, f func([]value) value) *node {
	t := c.trace(in.layout, f)
	if l, ok := t.result.(*list); ok {
		t.result = tupleOf(l.items...) // only the outermost list counts as a tuple
	}
	var outputs []*expr
	u, failed := c.orUnknown(func() value {
		n.layout = c.nest(c.at, t.result, func(v value) *layout {
			if u, ok := v.(*unknown); ok && t.standIns[u.layout] != nil {
				outputs = append(outputs, t.standIns[u.layout]...)
				return u.layout
			}
			if u := c.unknownIn(c.at, v); u != nil {
				giveUp(u.at, "%s", u.why)
			}
			switch v.(type) {
			case none, *node, *closure:
				giveUp(c.at, "the function returns %s", v.kind())
			}
			outputs = append(outputs, c.convert(c.at, v, 0))
			return &layout{column: outputs[len(outputs)-1].Column}
		})
		return none{}
	}).(*unknown)
	if failed {
		if c.name != "map" {
			giveUp(u.at, "%s", u.why)
		}
		n.layout = t.passedThrough(in.layout, u)
		n.notes = append(n.notes, noteAt(c.at, "map passes its elements through unchanged, because at %v, %s", u.at, u.why))
		return c.add(n, in)
	}
	if n.idle = slices.Equal(outputs, t.parameters); !n.idle {
		n.stage = mapStage(t.graph, outputs, n.layout.columns())
	}
	return c.add(n, in)
}

// passedThrough returns the layout of an element that stands in for the result
// of the function. An item that the function returns in its place stays known.
func (t *trace) passedThrough(in *layout, u *unknown) *layout {
	result, ok := t.result.(*list)
	if !ok || !in.isTuple() || in.standIn != nil || len(result.items) != len(in.items) {
		return in.standingIn(u)
	}
	l := &layout{items: slices.Clone(in.items)}
	for i, item := range result.items {
		if _, isTensor := item.(*expr); !isTensor || item != t.args[i] {
			l.items[i] = l.items[i].standingIn(u)
		}
	}
	return l
}

func mapStage(g *graph, outputs []*expr, columns []kernel.Column) func(*compiler) (kernel.Stage, error) {
	var cost int64
	for _, e := range outputs {
		cost += 1 + e.cost
	}
	part := func(e *expr, in frame) (kernel.Element, error) {
		if e.scalar != nil && e.DType == tensor.Int64 {
			n, err := e.scalar(in)
			return kernel.Number(n), err
		}
		t, err := e.tensor(in)
		return kernel.Of([]tensor.Tensor{t}), err
	}
	return func(c *compiler) (kernel.Stage, error) {
		return &kernel.Map{Columns: columns, Cost: cost, Apply: func(e kernel.Element) (_ kernel.Element, err error) {
			in := frame{g, e, &c.frame}
			if len(outputs) == 1 {
				return part(outputs[0], in)
			}
			parts := make([]kernel.Element, len(outputs))
			for i, output := range outputs {
				if parts[i], err = part(output, in); err != nil {
					return e, err
				}
			}
			return kernel.Join(parts), nil
		}}, nil
	}
}

func (c *call) filter(in *node) *node {
	c.bindStage("predicate name")
	t := c.trace(in.layout, c.function("predicate", in))
	if u := c.unknownIn(c.at, t.result); u != nil {
		decidedBy(c.at, "the function of filter", u)
	}
	keep := c.convert(c.at, t.result, 0)
	if keep.DType != tensor.Bool || keep.scalar == nil {
		fail(c.at, "the function of filter must return a bool scalar, not %v%v", keep.DType, keep.Shape)
	}
	return c.add(&node{stage: func(c *compiler) (kernel.Stage, error) {
		return &kernel.Filter{Cost: keep.cost, Keep: func(e kernel.Element) (bool, error) {
			truth, err := keep.scalar(frame{t.graph, e, &c.frame})
			return truth != 0, err
		}}, nil
	}}, in)
}

func (c *call) flatMap(in *node) *node {
	c.bindStage("map_func name")
	return c.expanding(new(node), in, 1, 1)
}

func (c *call) interleave(in *node) *node {
	c.bindStage("map_func cycle_length block_length num_parallel_calls deterministic name")
	cycle := c.int("cycle_length", autotune)
	if cycle == autotune {
		notFixed(c.at, "without a cycle_length, interleave takes one from the machine's number of cores")
	}
	if calls, ok := asInt64(c.named["num_parallel_calls"].value); ok && calls > cycle {
		fail(c.named["num_parallel_calls"].at, "num_parallel_calls must be tf.data.AUTOTUNE or at most cycle_length")
	}
	return c.expanding(c.parallel(), in, cycle, c.int("block_length", 1))
}

func (c *call) expanding(n, in *node, cycle, block int64) *node {
	f := c.function("map_func", in)
	t := c.trace(in.layout, func(args []value) value {
		result := f(args)
		if u := unknownOf(c.at, result); u != nil {
			return u
		}
		return c.dataset(c.named["map_func"].at, result)
	})
	if t.unknown != nil {
		decidedBy(c.at, "the function of "+c.name, t.unknown)
	}
	inner, inputs := t.result.(*node), []*node{in}
	for _, part := range inner.all() {
		if part.graph == t.graph {
			n.notes, n.racy = append(n.notes, part.notes...), n.racy || part.racy
		}
		for _, used := range append(slices.Clip(part.inputs), inner) {
			if used.graph != t.graph && (part.graph == t.graph || used == inner) && !slices.Contains(inputs[1:], used) {
				inputs = append(inputs, used)
			}
		}
	}
	n.layout, n.expands = inner.layout, true
	at, parallel, columns := c.at, n.ahead > 0, inner.layout.columns()
	n.stage = func(c *compiler) (kernel.Stage, error) {
		for _, captured := range inputs[1:] {
			if d, _ := c.compile(captured); parallel && d.Varies() { // it is an input, and so is built
				return nil, guard(func() {
					notFixed(at, "the parallel calls of interleave race for the seeds of a dataset that they share")
				})
			}
		}
		return &kernel.Interleave{Columns: columns, Cycle: cycle, Block: block, Expand: func(e kernel.Element) (*kernel.Dataset, error) {
			return c.enter(t.graph, e).compile(inner)
		}}, nil
	}
	return c.add(n, inputs...)
}
