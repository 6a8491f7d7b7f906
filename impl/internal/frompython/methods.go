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

// transformations has the methods that make one dataset of another.
var transformations map[string]func(*call, *plan.Node) *plan.Node

func init() {
	transformations = map[string]func(*call, *plan.Node) *plan.Node{
		"shuffle": (*call).shuffle, "repeat": (*call).repeat,
		"batch": (*call).batch, "padded_batch": (*call).paddedBatch, "unbatch": (*call).unbatch,
		"cache": (*call).cache, "prefetch": (*call).prefetch, "concatenate": (*call).concatenate,
		"enumerate": (*call).enumerate, "with_options": (*call).withOptions, "apply": (*call).applyTo,
		"map": (*call).mapOver, "filter": (*call).filter, "flat_map": (*call).flatMap, "interleave": (*call).interleave,
	}
	for _, op := range spec.Ops() {
		if def := op.Def(); def.Plain != "" {
			transformations[def.Plain] = func(c *call, in *plan.Node) *plan.Node { return c.plain(def, in) }
		}
	}
	builtins["tf.data.cardinality"] = known(func(c *call, v value) value { return c.method(v) })
}

func (c *call) datasetMethod(n *plan.Node) value {
	if transform, ok := transformations[c.name]; ok {
		return dataset{transform(c, n)}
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

func (c *call) shuffle(in *plan.Node) *plan.Node {
	c.bindStage("buffer_size seed reshuffle_each_iteration name")
	return c.shuffled(in, c.count("buffer_size"), c.bool("reshuffle_each_iteration", true))
}

func (c *call) shuffled(in *plan.Node, size plan.Count, reshuffle bool) *plan.Node {
	return c.seeded(reshuffle, func(seeds plan.Seeds) *plan.Node { return c.site().Shuffle(in, size, seeds) })
}

func (c *call) repeat(in *plan.Node) *plan.Node {
	c.bindStage("count name")
	return c.site().Repeat(in, c.countOr("count", -1))
}

// plain applies a plain stage, whose parameters in Python are named as its attributes are.
func (c *call) plain(def spec.OpDef, in *plan.Node) *plan.Node {
	parameters := ""
	for _, a := range def.Attrs {
		parameters += a.Name + " "
	}
	c.bindStage(parameters + "name")
	var counts []plan.Count
	for _, a := range def.Attrs {
		counts = append(counts, c.count(a.Name))
	}
	return c.site().Plain(def.Op, in, counts...)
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

func (c *call) batch(in *plan.Node) *plan.Node {
	c.bindStage("batch_size drop_remainder num_parallel_calls deterministic name")
	return c.site().Batch(in, c.count("batch_size"), c.bool("drop_remainder", false), c.parallel())
}

func (c *call) paddedBatch(in *plan.Node) *plan.Node {
	c.bindStage("batch_size padded_shapes padding_values drop_remainder name")
	return c.site().PaddedBatch(in, c.count("batch_size"), c.bool("drop_remainder", false), c.given("padded_shapes"))
}

func (c *call) unbatch(in *plan.Node) *plan.Node {
	c.bindStage("name")
	return c.site().Unbatch(in, 0)
}

func (c *call) cache(in *plan.Node) *plan.Node {
	c.bindStage("filename name")
	return c.site().Cache(in, c.given("filename") && c.raw("filename") != text(""), nil)
}

func (c *call) prefetch(in *plan.Node) *plan.Node {
	c.bindStage("buffer_size name")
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

func (c *call) concatenate(in *plan.Node) *plan.Node {
	c.bindStage("dataset name")
	return c.site().Concatenate(in, c.dataset(c.named["dataset"].at, c.raw("dataset")))
}

func (c *call) enumerate(in *plan.Node) *plan.Node {
	c.bindStage("start name")
	numbers := c.site().Range(c.countOr("start", 0), plan.Count{Fixed: math.MaxInt64}, plan.Count{Fixed: 1}, tensor.Int64)
	return c.site().Zip(&plan.Layout{Items: []*plan.Layout{numbers.Layout, in.Layout}}, numbers, in)
}

func (c *call) withOptions(in *plan.Node) *plan.Node {
	c.bindStage("options name")
	o, ok := c.get("options").(*options)
	if !ok {
		c.wrong("options", "a tf.data.Options")
	}
	return c.site().WithOptions(in, maps.Clone(o.switches))
}

func (c *call) applyTo(in *plan.Node) *plan.Node {
	c.bind("transformation_func")
	result := c.apply(c.at, c.raw("transformation_func"), dataset{in})
	if u := unknownOf(c.at, result); u != nil {
		decidedBy(c.at, "the function of apply", u)
	}
	return c.dataset(c.at, result)
}
