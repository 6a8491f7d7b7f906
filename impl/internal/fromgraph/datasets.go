package fromgraph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/impl/internal/wire"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// This file has the ops that make datasets and take no function.

// A dataset is a node of the plan. Its layout is one tensor, or a tuple of them.
type dataset struct {
	*plan.Node
	shapes []tensor.PartialShape // as the graph declares them

	// unmatched says that an unknown function gave another number of components than it
	// took, so that those that stand in for them have no counterparts.
	unmatched bool
	draws     bool // it gives multinomial draws
}

// A handle names a seed generator or a cache.
type handle struct {
	state plan.State
	of    string // what its first user makes of it
	dummy bool   // it names nothing, so each op that is given it makes its own
}

func init() {
	stages := map[string]func(*op) *plan.Node{
		"RangeDataset":  (*op).numbers,
		"RandomDataset": func(o *op) *plan.Node { return o.site().Random(plan.Seeds{Seed: o.count(0), Seed2: o.count(1)}) },
		"RandomDatasetV2": func(o *op) *plan.Node {
			return o.site().Random(o.seeds(0, o.flag("rerandomize_each_iteration", false)))
		},
		"TensorSliceDataset": func(o *op) *plan.Node { return o.rows(inputs(o.tensor, 0, len(o.in))) },
		"TensorDataset":      (*op).single,
		"ShuffleDatasetV3": func(o *op) *plan.Node {
			return o.site().Shuffle(o.node(0), o.count(1), o.seeds(2, o.flag("reshuffle_each_iteration", true)))
		},
		"ShuffleAndRepeatDatasetV2": func(o *op) *plan.Node {
			in, size, epochs := o.node(0), o.count(1), o.count(4)
			return o.site().Shuffle(in, size, o.seeds(2, o.flag("reshuffle_each_iteration", true)), epochs)
		},
		"RepeatDataset": func(o *op) *plan.Node { return o.site().Repeat(o.node(0), o.count(1)) },
		"BatchDatasetV2": func(o *op) *plan.Node {
			return o.site().Batch(o.node(0), o.count(1), o.integer(2) != 0, plan.Sequential)
		},
		"ParallelBatchDataset": func(o *op) *plan.Node { return o.site().Batch(o.node(0), o.count(1), o.integer(3) != 0, o.parallel()) },
		"PaddedBatchDatasetV2": (*op).paddedBatch,
		"UnbatchDataset":       (*op).unbatch,
		"CacheDatasetV2":       (*op).cache,
		"PrefetchDataset":      func(o *op) *plan.Node { return o.site().Prefetch(o.node(0), o.integer(1)) },
		"ConcatenateDataset":   func(o *op) *plan.Node { return o.site().Concatenate(o.node(0), o.node(1)) },
		"ZipDataset":           (*op).zip,
		"RewriteDataset":       (*op).rewrite,
		"OptionsDataset":       (*op).options,

		"DirectedInterleaveDataset": (*op).choose,
	}
	for _, each := range spec.Ops() {
		if def := each.Def(); def.Plain != "" {
			stages[def.GraphName()] = func(o *op) *plan.Node { return o.plain(def) }
		}
	}
	for name, stage := range stages {
		kernels[name] = func(o *op) []value {
			d := &dataset{Node: stage(o)}
			for _, in := range o.in {
				d.draws = d.draws || o.Op == "RewriteDataset" && in.dataset != nil && in.dataset.draws
				d.unmatched = d.unmatched || in.dataset != nil && in.dataset.unmatched
			}
			return o.declared(d)
		}
	}
	dummy := func(*op) []value { return []value{{handle: &handle{dummy: true}}} }
	kernels["DummySeedGenerator"], kernels["DummyMemoryCache"] = dummy, dummy
}

// types returns the dtypes that the graph declares for the elements.
func (o *op) types() []int64 {
	if o.Attrs["output_types"].Kind == 0 {
		return o.attr("Toutput_types", wire.ListAttr).Types
	}
	return o.attr("output_types", wire.ListAttr).Types
}

// declared returns d as the op's output, if its elements are those that the graph declares.
func (o *op) declared(d *dataset) []value {
	d.shapes = o.attr("output_shapes", wire.ListAttr).Shapes
	parts, types := partsOf(d.Layout), o.types()
	if !d.unmatched && !slices.EqualFunc(parts, types, func(l *plan.Layout, dtype int64) bool { return l.StandIn != nil || int64(l.Column.DType) == dtype }) {
		problem.Fail(o.at, "the elements of %s are not of the types that it declares", o.Op)
	}
	return []value{{dataset: d}}
}

// partsOf returns the layout of each component.
func partsOf(l *plan.Layout) []*plan.Layout {
	if l.IsTensor() {
		return []*plan.Layout{l}
	}
	return l.Items
}

func layoutOf(parts []*plan.Layout) *plan.Layout {
	if len(parts) == 1 {
		return parts[0]
	}
	return &plan.Layout{Items: parts}
}

func (o *op) dataset(i int) *dataset {
	d := o.known(i).dataset
	if d == nil {
		problem.Fail(o.at, "an input of %s is no dataset", o.Op)
	}
	return d
}

func (o *op) node(i int) *plan.Node { return o.dataset(i).Node }

func (o *op) count(i int) plan.Count {
	t := o.tensor(i)
	if t.DType != tensor.Int64 || t.Shape.Rank() > 0 {
		problem.Fail(o.at, "an input of %s is %v%v, want an int64 scalar", o.Op, t.DType, t.Shape)
	} else if !t.IsInteger() {
		problem.GiveUp(o.at, "sluice does not know whether an input of %s is a scalar", o.Op)
	}
	if o.value(i).literal {
		return plan.Count{Fixed: o.integer(i)}
	}
	return plan.Count{Computed: t}
}

// state returns the seed generator or the cache that the last input names. All who
// share one must agree on what it is.
func (o *op) state(what string) *plan.State {
	h := o.known(-1).handle
	if h == nil {
		problem.Fail(o.at, "the last input of %s is no handle", o.Op)
	}
	if h.dummy {
		return nil
	}
	if h.of = cmp.Or(h.of, what); h.of != what {
		problem.Fail(o.at, "%s shares its state with a stage that is unlike it", o.Op)
	} else if o.Scope != nil {
		problem.GiveUp(o.at, "sluice does not share a seed generator or a cache with a function")
	}
	return &h.state
}

// seeds returns those of inputs first and first+1.
func (o *op) seeds(first int, fresh bool) plan.Seeds {
	s := plan.Seeds{Seed: o.count(first), Seed2: o.count(first + 1), Fresh: fresh}
	s.State = o.state(fmt.Sprint("seeds ", s.Seed.Fixed, s.Seed2.Fixed, fresh))
	return s
}

func (o *op) parallel() plan.Parallel {
	switch how := string(o.attr("deterministic", wire.StringAttr).Bytes); how {
	case "true":
		return plan.InOrder
	case "false":
		return plan.InAnyOrder
	case "default", "":
	default:
		problem.Fail(o.at, "deterministic cannot be %.40q", how)
	}
	return plan.AsTheOptionsSay
}

func (o *op) numbers() *plan.Node {
	if len(o.types()) != 1 {
		problem.Fail(o.at, "%s declares %d types, want 1", o.Op, len(o.types()))
	}
	return o.site().Range(o.count(0), o.count(1), o.count(2), o.asDType(o.types()[0]))
}

func (o *op) rows(components []*traced.Tensor) *plan.Node {
	var parts []*plan.Layout
	for _, t := range components {
		if t.Shape.Rank() == 0 {
			problem.Fail(o.at, "All components must be at least 1-dimensional")
		}
		parts = append(parts, &plan.Layout{Column: t.Column})
	}
	return o.site().Slices(layoutOf(parts), components...)
}

func (o *op) single() *plan.Node {
	components := inputs(o.tensor, 0, len(o.in))
	for i, t := range components {
		components[i] = o.ops().Stack(t)
	}
	return o.rows(components)
}

func (o *op) plain(def spec.OpDef) *plan.Node {
	for _, name := range def.Unsupported {
		if o.flag(name, false) {
			problem.GiveUp(o.at, "sluice does not have the %s of %s", name, o.Op)
		}
	}
	in, counts := o.node(0), make([]plan.Count, len(def.Attrs))
	for i := range counts {
		counts[i] = o.count(1 + i)
	}
	return o.site().Plain(def.Op, in, counts...)
}

func (o *op) paddedBatch() *plan.Node {
	in, pads := o.dataset(0), false
	for i, part := range partsOf(in.Layout) {
		pads = pads || in.unmatched || !slices.EqualFunc(o.integers(2+i), part.Column.Shape.Dims(), func(to int64, n int) bool { return to == -1 || to == int64(n) })
	}
	return o.site().PaddedBatch(in.Node, o.count(1), o.integer(-1) != 0, pads)
}

// unbatch takes the number of rows from the first shape that declares one, as TensorFlow does.
func (o *op) unbatch() *plan.Node {
	in, rows := o.dataset(0), -1
	o.Step(o.at, int64(len(in.shapes)))
	if i := slices.IndexFunc(in.shapes, func(s tensor.PartialShape) bool { return s.Rank() > 0 && s.Dims()[0] >= 0 }); i >= 0 {
		rows = cmp.Or(in.shapes[i].Dims()[0], -1)
	}
	return o.site().Unbatch(in.Node, rows)
}

func (o *op) cache() *plan.Node {
	in := o.node(0)
	file, err := tensor.Item[string](o.tensor(1).Constant)
	return o.site().Cache(in, err != nil || file != "", o.state(fmt.Sprint("cache ", in.Layout.Columns())))
}

func (o *op) zip() *plan.Node {
	zipped := inputs(o.node, 0, len(o.in))
	var parts []*plan.Layout
	for _, in := range zipped {
		parts = append(parts, partsOf(in.Layout)...)
		o.Step(o.at, int64(len(parts)/16))
	}
	return o.site().Zip(layoutOf(parts), zipped...)
}

// choose tells Python's choose_from_datasets, which copies its selector, by the handles of live resources.
func (o *op) choose() *plan.Node {
	selector := o.dataset(0)
	return o.site().Choose(selector.Node, inputs(o.node, 1, len(o.in)), o.flag("stop_on_empty_dataset", false), len(o.handles) > 0 && !selector.draws)
}

// rewrite is how a function marks the input of enumerate, or a selector, for tf.data's service.
func (o *op) rewrite() *plan.Node {
	if name, _ := tensor.Item[string](o.tensor(1).Constant); name != "replicate_on_split" {
		problem.GiveUp(o.at, "sluice does not know the rewrite %.80q", name)
	}
	return o.site().WithOptions(o.node(0), nil) // a stage that does nothing, and that nothing is fused across
}

func (o *op) options() *plan.Node {
	switches, written := make(map[string]bool), o.attr("serialized_options", wire.StringAttr).Bytes
	o.Step(o.at, int64(len(written)))
	if err := wire.UnmarshalOptions(written, func(name string, on bool) {
		if plan.IsSwitch(o.at, name) {
			switches[name] = on
		}
	}); err != nil {
		problem.Fail(o.at, "the options are damaged: %v", err)
	}
	return o.site().WithOptions(o.node(0), switches)
}
