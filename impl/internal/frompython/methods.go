package frompython

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// A transformation is a method that makes one dataset of another.
type transformation struct {
	parameters string
	apply      func(c *call, in *plan.Node) *plan.Node
}

var transformations map[string]*transformation

func init() {
	transformations = map[string]*transformation{
		"shuffle": {"buffer_size seed reshuffle_each_iteration name", func(c *call, in *plan.Node) *plan.Node {
			return c.shuffled(in, c.count("buffer_size"), c.bool("reshuffle_each_iteration", true))
		}},
		"batch": {"batch_size drop_remainder num_parallel_calls deterministic name", func(c *call, in *plan.Node) *plan.Node {
			return c.site().Batch(in, c.count("batch_size"), c.bool("drop_remainder", false), c.parallel())
		}},
		"padded_batch": {"batch_size padded_shapes padding_values drop_remainder name", func(c *call, in *plan.Node) *plan.Node {
			return c.site().PaddedBatch(in, c.count("batch_size"), c.bool("drop_remainder", false), c.given("padded_shapes"))
		}},
		"cache": {"filename name", func(c *call, in *plan.Node) *plan.Node {
			return c.site().Cache(in, c.given("filename") && c.raw("filename") != text(""), nil)
		}},
		"concatenate": {"dataset name", func(c *call, in *plan.Node) *plan.Node {
			return c.site().Concatenate(in, c.dataset(c.named["dataset"].at, c.raw("dataset")))
		}},
		"flat_map":     {"map_func name", func(c *call, in *plan.Node) *plan.Node { return c.expanding(in, 1, 1, plan.Sequential) }},
		"repeat":       {"count name", func(c *call, in *plan.Node) *plan.Node { return c.site().Repeat(in, c.countOr("count", -1)) }},
		"unbatch":      {"name", func(c *call, in *plan.Node) *plan.Node { return c.site().Unbatch(in, 0) }},
		"prefetch":     {"buffer_size name", (*call).prefetch},
		"enumerate":    {"start name", (*call).enumerate},
		"with_options": {"options name", (*call).withOptions},
		"apply":        {"transformation_func", (*call).applyTo},
		"filter":       {"predicate name", (*call).filter},
		"map":          {"map_func num_parallel_calls deterministic synchronous use_unbounded_threadpool name", (*call).mapOver},
		"interleave":   {"map_func cycle_length block_length num_parallel_calls deterministic name", (*call).interleave},
	}
	for _, op := range spec.Ops() {
		if def := op.Def(); def.Plain != "" {
			transformations[def.Plain] = plainMethod(def)
		}
	}
	builtins["tf.data.cardinality"] = known(func(c *call, v value) value { return c.method(v) })
}

func (c *call) datasetMethod(n *plan.Node) value {
	if t := transformations[c.name]; t != nil {
		c.bindStage(t.parameters)
		return dataset{t.apply(c, n)}
	}
	switch c.name {
	case "cardinality":
		return c.computed(traced.Integer(tensor.Int64, c.cardinality(n)), false)
	case "as_numpy_iterator":
		return c.open(c.at, dataset{n})
	case "reduce", "get_single_element", "save":
		return c.readOnce(n)
	}
	if static, ok := builtins["tf.data.Dataset."+c.name]; ok {
		return static(c)
	}
	problem.GiveUp(c.at, "unknown method %.40q, which decides the order. %s. sluice knows %s",
		c.name, plan.DeletingChangesOrder, strings.Join(slices.Sorted(maps.Keys(transformations)), ", "))
	return nil
}

// readOnce stands in for a method that reads n. It does so without the rewrites of a loop, so sluice does not follow it.
func (c *call) readOnce(n *plan.Node) value {
	u := unknownAt(c.at, "sluice does not evaluate %s", c.name)
	c.record(c.at, &plan.Iterator{Of: n}, plan.Loses)
	c.busy(c.at, "it reads a dataset")
	if c.name == "reduce" { // its function is traced in a graph of its own
		for _, arg := range c.args {
			c.inFunction(func() { c.handOver(c.at, u, mayRead, arg.value) })
		}
	}
	c.release(everything)
	return u
}

func (c *call) cardinality(n *plan.Node) int64 {
	c.checkCounted(c.at, n)
	return c.site().Cardinality(n)
}

// checkCounted gives up unless it is known whether TensorFlow can count n.
func (m *machine) checkCounted(at python.Pos, n *plan.Node) {
	if m.version1 && n.HasMap() {
		problem.GiveUp(at, "a map of tf.compat.v1 hides the length of a dataset, and sluice cannot tell whether this has one: use --graphdef")
	}
}

func (c *call) shuffled(in *plan.Node, size plan.Count, reshuffle bool) *plan.Node {
	return c.seeded(reshuffle, func(seeds plan.Seeds) *plan.Node { return c.site().Shuffle(in, size, seeds) })
}

// plainMethod returns that of a plain stage, whose parameters in Python are named as its attributes are.
func plainMethod(def spec.OpDef) *transformation {
	parameters := ""
	for _, a := range def.Attrs {
		parameters += a.Name + " "
	}
	return &transformation{parameters + "name", func(c *call, in *plan.Node) *plan.Node {
		var counts []plan.Count
		for _, a := range def.Attrs {
			counts = append(counts, c.count(a.Name))
		}
		return c.site().Plain(def.Op, in, counts...)
	}}
}

// parallel reads the arguments num_parallel_calls and deterministic.
func (c *call) parallel() plan.Parallel {
	inOrder := c.bool("deterministic", true)
	if !c.given("num_parallel_calls") {
		return plan.Sequential
	}
	// How many calls there are does not change the order, so it may be unknown.
	if calls, ok := asInt64(c.raw("num_parallel_calls")); ok && calls <= 0 && calls != plan.Autotune {
		problem.Fail(c.named["num_parallel_calls"].at, "num_parallel_calls must be greater than zero.")
	}
	switch {
	case !inOrder:
		return plan.InAnyOrder
	case c.given("deterministic"):
		return plan.InOrder
	}
	return plan.AsTheOptionsSay
}

func (c *call) prefetch(in *plan.Node) *plan.Node {
	arg, ok := c.named["buffer_size"]
	if !ok {
		c.raw("buffer_size")
	}
	size, ok := asInt64(arg.value)
	if !ok {
		size = plan.Autotune
	}
	return c.site().Prefetch(in, size)
}

func (c *call) enumerate(in *plan.Node) *plan.Node {
	numbers := c.site().Range(c.countOr("start", 0), plan.Count{Fixed: math.MaxInt64}, plan.Count{Fixed: 1}, tensor.Int64)
	return c.site().Zip(&plan.Layout{Items: []*plan.Layout{numbers.Layout, in.Layout}}, numbers, in)
}

func (c *call) withOptions(in *plan.Node) *plan.Node {
	o, ok := c.get("options").(*options)
	if !ok {
		c.wrong("options", "a tf.data.Options")
	}
	return c.site().WithOptions(in, maps.Clone(o.switches))
}

func (c *call) applyTo(in *plan.Node) *plan.Node {
	result := c.apply(c.at, c.raw("transformation_func"), dataset{in})
	decidedBy(c.at, "the function of apply", unknownOf(c.at, result))
	return c.dataset(c.at, result)
}
