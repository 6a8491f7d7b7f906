package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

func init() {
	for name, source := range map[string]func(*call) *node{
		"range":                (*call).datasetRange,
		"random":               (*call).datasetRandom,
		"from_tensor_slices":   func(c *call) *node { return c.fromTensors(true) },
		"from_tensors":         func(c *call) *node { return c.fromTensors(false) },
		"list_files":           (*call).listFiles,
		"zip":                  (*call).zip,
		"sample_from_datasets": (*call).sample,
		"choose_from_datasets": (*call).chooseFrom,
	} {
		builtins["tf.data.Dataset."+name] = func(c *call) value { return source(c) }
	}
	for _, name := range []string{"random", "from_tensor_slices"} {
		builtins[name] = builtins["tf.data.Dataset."+name]
	}
	builtins["tf.random"] = builtins["random"]
}

// dataset returns v as a dataset. A range stands for Dataset.range.
func (m *machine) dataset(at python.Pos, v value) *node {
	switch v := m.current(v).(type) {
	case *node:
		return v
	case *span:
		stop := v.item(v.size)
		if v.stop != nil {
			stop = *v.stop
		}
		c := &call{machine: m, at: v.at, name: "range"}
		return c.rangeOf(count{fixed: v.start}, count{fixed: stop}, count{fixed: v.step})
	default:
		if u := unknownOf(at, v); u != nil {
			need(at, "the dataset", u)
		}
	}
	fail(at, "got %s, want a dataset", v.kind())
	return nil
}

func (c *call) rangeOf(bounds ...count) *node {
	return c.add(&node{layout: numberLayout, stage: counted(func(n []int64) kernel.Stage {
		return &kernel.Range{Start: n[0], Stop: n[1], Step: n[2]}
	}, bounds...)})
}

func (c *call) datasetRange() *node {
	var notes []string
	parameters := "start stop step name output_type"
	if positional := len(c.positional()); positional > 1 || positional == 1 && c.args[0].value != (none{}) {
		c.args = slices.DeleteFunc(c.args, func(a argument) bool {
			ignored := a.keyword == "start" || a.keyword == "stop" || a.keyword == "step"
			if ignored {
				notes = append(notes, noteAt(a.at, "TensorFlow's range ignores the keyword %q, and so does sluice", a.keyword))
			}
			return ignored
		})
		if positional == 1 {
			parameters = "stop name output_type"
		}
	}
	c.bindStage(parameters)
	n := c.rangeOf(c.countOr("start", 0), c.count("stop"), c.countOr("step", 1))
	n.notes = notes
	if dtype := c.dtype("output_type", tensor.Int64); dtype != tensor.Int64 {
		return c.mapping(&node{}, n, func(args []value) value { return c.cast(c.at, args[0].(*expr), dtype) })
	}
	return n
}

// bindStage is bind for a method of Dataset, whose name only names it in TensorFlow's graph.
func (c *call) bindStage(parameters string) {
	c.bind(parameters)
	if _, ok := c.named["name"].value.(text); !ok && c.given("name") && unknownOf(c.at, c.raw("name")) == nil {
		c.wrong("name", "a string")
	}
}

// seeded returns a node with the seeds of the argument "seed".
func (c *call) seeded(fresh bool) (*node, kernel.Seeds) {
	seeds, notes := c.deriveSeeds(c.at, c.bigInt("seed"))
	seeds.Fresh = fresh
	seeds.Resolve()
	return &node{notes: notes}, seeds
}

func (c *call) datasetRandom() *node {
	c.bindStage("seed rerandomize_each_iteration name")
	return c.randomNumbers()
}

func (c *call) randomNumbers() *node {
	n, seeds := c.seeded(c.bool("rerandomize_each_iteration", false))
	n.layout, n.stage = numberLayout, fixed(func() kernel.Stage { return &kernel.Random{Seeds: seeds} })
	return c.add(n)
}

func (c *call) fromTensors(sliced bool) *node {
	c.bindStage("tensors name")
	at := c.named["tensors"].at
	var components []*expr
	var notes []string
	l := c.nest(at, c.raw("tensors"), func(v value) *layout {
		l := new(layout)
		if a, ok := v.(*array); ok && sliced {
			v, l.standIn = a.rows, a.why
			notes = append(notes, noteAt(at, "positions stand in for rows of the data, because at %v, %s", a.why.at, a.why.why))
		}
		if u := c.unknownIn(at, v); u != nil {
			need(at, "the data", u)
		}
		e := c.convert(at, v, 0)
		l.column = e.Column
		if !sliced {
			e = c.stack(at, &list{items: []value{e}}, e.DType)
		} else if e.Shape.Rank() == 0 {
			fail(at, "tensors: got %s without rows, want a list", v.kind())
		} else {
			l = l.reshaped(func(dims []int) []int { return dims[1:] })
		}
		components = append(components, e)
		return l
	})
	n := c.slices(l, components...)
	n.notes = notes
	return n
}

func (c *call) slices(l *layout, components ...*expr) *node {
	return c.add(&node{layout: l, stage: func(in *compiler) (_ kernel.Stage, err error) {
		s := &kernel.Slices{Components: make([]tensor.Tensor, len(components))}
		for i, e := range components {
			if s.Components[i], err = e.tensor(in.frame); err != nil {
				return nil, err
			}
		}
		return s, nil
	}})
}

// listFiles takes the names as those of files that exist, and looks at none.
func (c *call) listFiles() *node {
	c.bindStage("file_pattern shuffle seed name")
	at, given := c.named["file_pattern"].at, c.get("file_pattern")
	if name, ok := given.(text); ok {
		given = &list{items: []value{name}}
	}
	var files *expr
	if positions, standsIn := given.(*span); standsIn {
		files = c.spanTensor(at, positions, tensor.Int64)
	} else {
		names, _ := tensor.Items[string](c.convert(at, given, 0).constant)
		if i := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(name, `*?[\`) }); i >= 0 || len(names) == 0 {
			giveUp(at, "sluice looks at no files, so give list_files their names in a list, or stand in for them with `range(1024)`")
		}
		slices.Sort(names)
		files = constant(tensor.Vector(names...), false)
	}
	n := c.slices(&layout{column: kernel.Column{DType: files.DType, Shape: tensor.Partial()}}, files)
	if !c.bool("shuffle", true) {
		return n
	}
	return c.shuffled(n, count{fixed: int64(max(files.constant.Len(), 1))}, true)
}

func (c *call) zip() *node {
	var datasets value = tupleOf(c.positional()...)
	if len(c.positional()) <= 1 {
		c.bindStage("datasets name")
		datasets = c.raw("datasets")
	}
	var inputs []*node
	l := c.nest(c.at, datasets, func(v value) *layout {
		inputs = append(inputs, c.dataset(c.at, v))
		return inputs[len(inputs)-1].layout
	})
	return c.zipped(l, inputs...)
}

func (c *call) zipped(l *layout, inputs ...*node) *node {
	return c.add(&node{layout: l, stage: fixed(func() kernel.Stage { return kernel.Zip{} })}, inputs...)
}

// datasets returns the argument "datasets".
func (c *call) datasets() (inputs []*node) {
	l, ok := c.get("datasets").(*list)
	if !ok || len(l.items) == 0 {
		c.wrong("datasets", "a list of datasets")
	}
	for _, v := range l.items {
		inputs = append(inputs, c.dataset(c.named["datasets"].at, v))
	}
	return inputs
}

// commonLayout returns the layout of a dataset that gives the elements of all the inputs.
func (c *call) commonLayout(inputs ...*node) *layout {
	l := inputs[0].layout
	for _, in := range inputs[1:] {
		before := l
		if l = l.common(in.layout); l == nil && cmp.Or(before.anyStandIn(), in.layout.anyStandIn()) != nil {
			giveUp(c.at, "%s: the elements that stand in for the results of unknown functions differ in type: give the datasets data of one kind", c.name)
		} else if l == nil {
			fail(c.at, "%s: the datasets differ in the types of their elements", c.name)
		}
	}
	return l
}

func (c *call) directed(selector *node, inputs []*node, stopOnEmpty bool) *node {
	return c.add(&node{
		layout: c.commonLayout(inputs...),
		stage:  fixed(func() kernel.Stage { return &kernel.DirectedInterleave{StopOnEmpty: stopOnEmpty} }),
	}, append([]*node{selector}, inputs...)...)
}

func (c *call) chooseFrom() *node {
	c.bind("datasets choice_dataset stop_on_empty_dataset")
	selector := c.dataset(c.at, c.get("choice_dataset"))
	if u := selector.layout.anyStandIn(); u != nil {
		decidedBy(c.at, "the choice", u)
	}
	return c.directed(selector, c.datasets(), c.bool("stop_on_empty_dataset", true))
}
