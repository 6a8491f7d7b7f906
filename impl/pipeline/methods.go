package pipeline

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

// transformations has the methods that make one dataset of another.
var transformations map[string]func(*call, *node) *node

func init() {
	transformations = map[string]func(*call, *node) *node{
		"shuffle": (*call).shuffle, "repeat": (*call).repeat, "take": (*call).take, "skip": (*call).skip, "shard": (*call).shard,
		"batch": (*call).batch, "padded_batch": (*call).paddedBatch, "unbatch": (*call).unbatch,
		"cache": (*call).cache, "prefetch": (*call).prefetch, "concatenate": (*call).concatenate,
		"enumerate": (*call).enumerate, "with_options": (*call).withOptions, "apply": (*call).applyTo,
		"map": (*call).mapOver, "filter": (*call).filter, "flat_map": (*call).flatMap, "interleave": (*call).interleave,
	}
	builtins["tf.data.cardinality"] = known(func(c *call, v value) value { return c.method(v) })
}

func (c *call) datasetMethod(n *node) value {
	if transform, ok := transformations[c.name]; ok {
		return transform(c, n)
	}
	switch c.name {
	case "cardinality":
		return constant(tensor.Scalar(c.cardinality(n)), false)
	case "as_numpy_iterator":
		return c.open(n)
	case "reduce", "get_single_element", "save":
		c.lose(c.at, n)
		return c.opaque(unknownOf(c.at, method{n, c.name}), false)
	}
	if static, ok := builtins["tf.data.Dataset."+c.name]; ok {
		return static(c)
	}
	giveUp(c.at, "unknown method %.40q, which decides the order. %s. sluice knows %s",
		c.name, deletingChangesOrder, strings.Join(slices.Sorted(maps.Keys(transformations)), ", "))
	return nil
}

func (c *call) cardinality(n *node) int64 {
	if c.isTracing() && n.graph.outer != nil {
		giveUp(c.at, "sluice does not count a dataset inside a function")
	}
	d, _ := c.checked.compile(n) // it was checked when it was made
	return d.Cardinality()
}

// decidedBy fails because the unknown u decides what.
func decidedBy(at python.Pos, what string, u *unknown) {
	giveUp(at, "%s decides the order, and sluice cannot work it out: at %v, %s. %s", what, u.at, u.why, deletingChangesOrder)
}

func (c *call) shuffle(in *node) *node {
	c.bindStage("buffer_size seed reshuffle_each_iteration name")
	return c.shuffled(in, c.count("buffer_size"), c.bool("reshuffle_each_iteration", true))
}

func (c *call) shuffled(in *node, size count, reshuffle bool) *node {
	n, seeds := c.seeded(reshuffle)
	n.shuffle, n.stage = true, counted(func(n []int64) kernel.Stage { return &kernel.Shuffle{BufferSize: n[0], Seeds: seeds} }, size)
	return c.add(n, in)
}

func (c *call) repeat(in *node) *node {
	c.bindStage("count name")
	epochs := c.countOr("count", -1)
	return c.add(&node{
		idle: epochs.is(1), epochs: &epochs,
		stage: counted(func(n []int64) kernel.Stage { return &kernel.Repeat{Count: n[0]} }, epochs),
	}, in)
}

func (c *call) take(in *node) *node {
	c.bindStage("count name")
	return c.taken(in, c.count("count"))
}

func (c *call) taken(in *node, k count) *node {
	return c.add(&node{idle: k.fixed < 0, stage: counted(func(n []int64) kernel.Stage { return &kernel.Take{Count: n[0]} }, k)}, in)
}

func (c *call) skip(in *node) *node {
	c.bindStage("count name")
	k := c.count("count")
	return c.add(&node{idle: k.is(0), stage: counted(func(n []int64) kernel.Stage { return &kernel.Skip{Count: n[0]} }, k)}, in)
}

func (c *call) shard(in *node) *node {
	c.bindStage("num_shards index name")
	shards := c.count("num_shards")
	return c.add(&node{
		idle:  shards.is(1),
		stage: counted(func(n []int64) kernel.Stage { return &kernel.Shard{Shards: n[0], Index: n[1]} }, shards, c.count("index")),
	}, in)
}

// parallel returns a node that has the arguments num_parallel_calls and deterministic.
func (c *call) parallel() *node {
	inOrder := c.bool("deterministic", true)
	if !c.given("num_parallel_calls") {
		return new(node)
	}
	// How many calls there are does not change the order, so it may be unknown.
	if calls, ok := asInt64(c.raw("num_parallel_calls")); ok && calls <= 0 && calls != autotune {
		fail(c.named["num_parallel_calls"].at, "num_parallel_calls must be greater than zero.")
	}
	if !inOrder {
		notFixed(c.named["deterministic"].at, "%s has deterministic=False", c.name)
	}
	return &node{ahead: maxAhead, racy: !c.given("deterministic")}
}

func (c *call) batch(in *node) *node {
	c.bindStage("batch_size drop_remainder num_parallel_calls deterministic name")
	return c.batched(c.parallel(), in)
}

func (c *call) batched(n, in *node) *node {
	size, drop, rows := c.count("batch_size"), c.bool("drop_remainder", false), -1
	if drop && size.varying == nil && size.fixed <= math.MaxInt32 {
		rows = int(size.fixed)
	}
	n.layout = in.layout.reshaped(func(dims []int) []int { return slices.Insert(dims, 0, rows) })
	n.stage = counted(func(n []int64) kernel.Stage { return &kernel.Batch{Size: n[0], DropRemainder: drop} }, size)
	return c.add(n, in)
}

// paddedBatch is batch for elements that need no padding.
func (c *call) paddedBatch(in *node) *node {
	c.bindStage("batch_size padded_shapes padding_values drop_remainder name")
	ragged := slices.ContainsFunc(in.layout.columns(), func(c kernel.Column) bool { return !c.Shape.Full() })
	n := new(node)
	if ragged {
		giveUp(c.at, "sluice does not pad: stand in for each example with its position, as in `xs = range(60000)`")
	} else if c.given("padded_shapes") {
		n.notes = []string{noteAt(c.at, "sluice does not pad, and shows the batches without their padding")}
	}
	return c.batched(n, in)
}

func (c *call) unbatch(in *node) *node {
	c.bindStage("name")
	n := &node{stage: fixed(func() kernel.Stage { return kernel.Unbatch{} })}
	u := in.layout.anyStandIn()
	n.layout = in.layout.reshaped(func(dims []int) []int {
		if len(dims) == 0 && u != nil {
			decidedBy(c.at, "the number of rows to unbatch", u)
		} else if len(dims) == 0 {
			fail(c.at, "Cannot unbatch an input with scalar components.")
		}
		return dims[1:]
	})
	if u != nil {
		n.notes = []string{noteAt(c.at, "this order holds only if the unknown function before unbatch keeps the number and the order of the rows")}
	}
	return c.add(n, in)
}

func (c *call) cache(in *node) *node {
	c.bindStage("filename name")
	if c.given("filename") && c.raw("filename") != text("") {
		giveUp(c.named["filename"].at, "what an earlier run left in the file decides the order. Use cache() for the first run. %s", deletingChangesOrder)
	}
	return c.add(&node{stage: fixed(func() kernel.Stage { return kernel.Cache{} })}, in)
}

func (c *call) prefetch(in *node) *node {
	c.bindStage("buffer_size name")
	n := &node{ahead: maxAhead}
	if arg, ok := c.named["buffer_size"]; !ok {
		c.raw("buffer_size")
	} else if size, ok := asInt64(arg.value); ok && size < autotune {
		fail(arg.at, "buffer_size must be >= 0 or set buffer_size to be -1 for auto-tuning")
	} else if ok && size != autotune {
		n.ahead = min(size, maxAhead) + min(size, 1) // one more may be on its way
	}
	return c.add(n, in)
}

func (c *call) concatenate(in *node) *node {
	c.bindStage("dataset name")
	next := c.dataset(c.named["dataset"].at, c.raw("dataset"))
	return c.add(&node{layout: c.commonLayout(in, next), stage: fixed(func() kernel.Stage { return kernel.Concatenate{} })}, in, next)
}

func (c *call) enumerate(in *node) *node {
	c.bindStage("start name")
	numbers := c.rangeOf(c.countOr("start", 0), count{fixed: math.MaxInt64}, count{fixed: 1})
	return c.zipped(&layout{items: []*layout{numberLayout, in.layout}}, numbers, in)
}

func (c *call) withOptions(in *node) *node {
	c.bindStage("options name")
	o, ok := c.get("options").(*options)
	if !ok {
		c.wrong("options", "a tf.data.Options")
	}
	return c.add(&node{options: maps.Clone(o.switches)}, in)
}

func (c *call) applyTo(in *node) *node {
	c.bind("transformation_func")
	result := c.apply(c.at, c.raw("transformation_func"), in)
	if u := unknownOf(c.at, result); u != nil {
		decidedBy(c.at, "the function of apply", u)
	}
	return c.dataset(c.at, result)
}
