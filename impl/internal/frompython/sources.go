package frompython

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

func init() {
	for name, source := range map[string]func(*call) *plan.Node{
		"range":                (*call).datasetRange,
		"random":               (*call).datasetRandom,
		"from_tensor_slices":   func(c *call) *plan.Node { return c.fromTensors(true) },
		"from_tensors":         func(c *call) *plan.Node { return c.fromTensors(false) },
		"list_files":           (*call).listFiles,
		"zip":                  (*call).zip,
		"sample_from_datasets": (*call).sample,
		"choose_from_datasets": (*call).chooseFrom,
	} {
		builtins["tf.data.Dataset."+name] = func(c *call) value { return dataset{source(c)} }
	}
	for _, name := range []string{"random", "tf.random", "tf.data.experimental.RandomDataset"} {
		builtins[name] = builtins["tf.data.Dataset.random"]
	}
	builtins["tf.data.experimental.choose_from_datasets"] = builtins["tf.data.Dataset.choose_from_datasets"]
}

// dataset returns v as a dataset. A range stands for Dataset.range.
func (m *machine) dataset(at python.Pos, v value) *plan.Node {
	switch v := m.current(v).(type) {
	case dataset:
		m.checkInside(at, v.Scope, v)
		return v.Node
	case *span:
		stop := v.Item(v.Size)
		if v.stop != nil {
			stop = *v.stop
		}
		c := &call{machine: m, at: v.at, name: "range"}
		return c.site().Range(plan.Count{Fixed: v.Start}, plan.Count{Fixed: stop}, plan.Count{Fixed: v.Step}, tensor.Int64)
	default:
		need(at, "the dataset", unknownOf(at, v))
	}
	problem.Fail(at, "got %s, want a dataset", v.kind())
	return nil
}

func (c *call) datasetRange() *plan.Node {
	var remarks []*problem.Doubt
	parameters := "start stop step name output_type"
	if positional := len(c.positional()); positional > 1 || positional == 1 && c.args[0].value != (none{}) {
		c.args = slices.DeleteFunc(c.args, func(a argument) bool {
			ignored := a.keyword == "start" || a.keyword == "stop" || a.keyword == "step"
			if ignored {
				remarks = append(remarks, problem.Remark(a.at, "TensorFlow's range ignores the keyword %q, and so does sluice", a.keyword))
			}
			return ignored
		})
		if positional == 1 {
			parameters = "stop name output_type"
		}
	}
	c.bindStage(parameters)
	n := c.site().Range(c.countOr("start", 0), c.count("stop"), c.countOr("step", 1), c.dtype("output_type", tensor.Int64))
	n.Doubts = append(n.Doubts, remarks...)
	return n
}

// bindStage is bind for a method of Dataset, whose name only names it in TensorFlow's graph.
func (c *call) bindStage(parameters string) {
	c.bind(parameters)
	if c.given("name") && !is[text](c.raw("name")) && unknownOf(c.at, c.raw("name")) == nil {
		c.wrong("name", "a string")
	}
}

// seeded returns the node that stage makes with the seeds of the argument "seed".
func (c *call) seeded(fresh bool, stage func(plan.Seeds) *plan.Node) *plan.Node {
	seed, seed2, doubts := c.deriveSeeds(c.at, c.bigInt("seed"))
	n := stage(plan.Seeds{Seed: plan.Count{Fixed: seed}, Seed2: plan.Count{Fixed: seed2}, Fresh: fresh})
	n.Doubts = append(doubts, n.Doubts...)
	return n
}

func (c *call) datasetRandom() *plan.Node {
	c.bindStage("seed rerandomize_each_iteration name")
	return c.seeded(c.bool("rerandomize_each_iteration", false), c.site().Random)
}

func (c *call) fromTensors(sliced bool) *plan.Node {
	c.bindStage("tensors name")
	at := c.named["tensors"].at
	var components []*traced.Tensor
	var doubts []*problem.Doubt
	l := c.nest(at, c.raw("tensors"), func(v value) *plan.Layout {
		l := new(plan.Layout)
		if a, ok := v.(*array); ok && sliced {
			v, l.StandIn = a.rows, &a.why.Reason
			doubts = append(doubts, problem.StandIn(at, "shows the positions of the rows", "sluice does not know the data, because %v", l.StandIn))
		}
		need(at, "the data", c.unknownIn(at, v))
		t := c.convert(at, v, 0).Tensor
		if !sliced {
			t = c.tensorOps().Stack(t)
		} else if t.Shape.Rank() == 0 {
			problem.Fail(at, "tensors: got %s without rows, want a list", v.kind())
		}
		l.Column, components = t.Column, append(components, t)
		return l
	})
	n := c.site().Slices(l, components...)
	n.Doubts = doubts
	return n
}

// listFiles takes the names as those of files that exist, and looks at none.
func (c *call) listFiles() *plan.Node {
	c.bindStage("file_pattern shuffle seed name")
	at, given := c.named["file_pattern"].at, c.get("file_pattern")
	if name, ok := given.(text); ok {
		given = &list{items: []value{name}}
	}
	var files *expr
	var doubts []*problem.Doubt
	if rows, standsIn := given.(*span); standsIn {
		files, doubts = c.spanTensor(at, rows, tensor.Int64), append(doubts, problem.StandIn(at, "shows their positions", "sluice does not know the names of the files"))
	} else {
		names, _ := tensor.Items[string](c.convert(at, given, 0).Constant)
		if i := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(name, `*?[\`) }); i >= 0 || len(names) == 0 {
			problem.GiveUp(at, "sluice looks at no files, so give list_files their names in a list, or stand in for them with `range(1024)`")
		}
		slices.Sort(names)
		files = c.constant(tensor.Vector(names...), false)
	}
	n := c.site().Slices(&plan.Layout{Column: files.Column}, files.Tensor)
	if n.Doubts = doubts; !c.bool("shuffle", true) {
		return n
	}
	return c.shuffled(n, plan.Count{Fixed: int64(max(files.Constant.Len(), 1))}, true)
}

func (c *call) zip() *plan.Node {
	var datasets value = tupleOf(c.positional()...)
	if len(c.positional()) <= 1 {
		c.bindStage("datasets name")
		datasets = c.raw("datasets")
	}
	var inputs []*plan.Node
	l := c.nest(c.at, datasets, func(v value) *plan.Layout {
		inputs = append(inputs, c.dataset(c.at, v))
		return inputs[len(inputs)-1].Layout
	})
	return c.site().Zip(l, inputs...)
}

// datasets returns the argument "datasets".
func (c *call) datasets() (inputs []*plan.Node) {
	l, ok := c.get("datasets").(*list)
	if !ok || len(l.items) == 0 {
		c.wrong("datasets", "a list of datasets")
	}
	for _, v := range l.items {
		inputs = append(inputs, c.dataset(c.named["datasets"].at, v))
	}
	return inputs
}

func (c *call) chooseFrom() *plan.Node {
	c.bind("datasets choice_dataset stop_on_empty_dataset")
	stops := c.bool("stop_on_empty_dataset", !strings.Contains(c.path, "experimental"))
	return c.site().Choose(c.dataset(c.at, c.get("choice_dataset")), c.datasets(), stops, true)
}
