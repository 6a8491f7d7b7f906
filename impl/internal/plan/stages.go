package plan

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// This file has the stages that take no function. Each is named for its method in Python.

// Autotune is tf.data.AUTOTUNE.
const Autotune = -1

// Range gives numbers of an integral dtype.
func (s Site) Range(start, stop, step Count, dtype tensor.DType) *Node {
	n := s.add(s.counted(&Node{Layout: numberLayout}, func(k []int64) kernel.Stage {
		return &kernel.Range{Start: k[0], Stop: k[1], Step: k[2]}
	}, start, stop, step))
	if dtype == tensor.Int64 {
		return n
	}
	return s.mapped(n, func(x *traced.Tensor) *traced.Tensor { return s.Ops().Cast(x, dtype) })
}

// Seeds are the arguments of a seed generator.
type Seeds struct {
	Seed, Seed2 Count
	Fresh       bool   // each iterator gets a new pair
	State       *State // nil for a generator of its own
}

// Unseeded returns the doubt about an op that has the seeds (0, 0).
func Unseeded(at problem.Place) *problem.Doubt {
	return problem.Assumption(at, "one possible result will do",
		"the result is not reproducible: this op has no seed, and there is no global seed. Give it one")
}

// seeded gives n a stage with seeds and other integer arguments, and returns n.
func (s Site) seeded(n *Node, seeds Seeds, stage func(kernel.Seeds, []int64) kernel.Stage, counts ...Count) *Node {
	state := cmp.Or(seeds.State, new(State))
	state.picked.Resolve()
	varies := seeds.Seed.varies() || seeds.Seed2.varies()
	unseeded := func(in traced.Frame) bool { return seeds.Seed.of(in) == 0 && seeds.Seed2.of(in) == 0 }
	if n.state, n.unseeded = state, !varies && unseeded(traced.Frame{}); n.unseeded {
		n.Doubts = append(n.Doubts, Unseeded(s.At))
	}
	s.counted(n, func(k []int64) kernel.Stage {
		pair := kernel.Seeds{Seed: k[0], Seed2: k[1]}
		if pair == (kernel.Seeds{}) {
			pair = state.picked
		}
		pair.Fresh = seeds.Fresh
		return stage(pair, k[2:])
	}, append([]Count{seeds.Seed, seeds.Seed2}, counts...)...)

	if build := n.stage; varies {
		n.stage = func(c *compiler) kernel.Stage {
			if unseeded(c.frame) {
				c.frame.Effort.Doubt = Unseeded(s.At)
			}
			return build(c)
		}
	}
	return n
}

// Random gives the samples of a stream.
func (s Site) Random(seeds Seeds) *Node {
	return s.add(s.seeded(&Node{Layout: numberLayout}, seeds, func(pair kernel.Seeds, _ []int64) kernel.Stage { return &kernel.Random{Seeds: pair} }))
}

// Slices gives the rows of the components, which have the layout l and are no scalars.
func (s Site) Slices(l *Layout, components ...*traced.Tensor) *Node {
	row := l.reshaped(func(dims []int) []int { return dims[1:] })
	return s.add(&Node{Layout: row, stage: func(c *compiler) kernel.Stage {
		stage := &kernel.Slices{Components: make([]tensor.Tensor, len(components))}
		for i, t := range components {
			stage.Components[i] = t.Value(c.frame)
		}
		return stage
	}})
}

// Shuffle mixes in, with a buffer of the given size. With a count of epochs, it is
// a shuffle and a repeat that are fused already.
func (s Site) Shuffle(in *Node, size Count, seeds Seeds, epochs ...Count) *Node {
	outgrown := problem.Difference(s.At, "TensorFlow's order is another: it moves the elements in the buffer of "+
		"a repeated shuffle of the whole input when a later epoch is longer than the first. Give shuffle a buffer_size")
	return s.add(s.seeded(&Node{shuffle: len(epochs) == 0}, seeds, func(pair kernel.Seeds, k []int64) kernel.Stage {
		stage := &kernel.Shuffle{BufferSize: k[0], Seeds: pair, Outgrown: outgrown}
		if len(epochs) > 0 {
			stage.Fused, stage.Count = true, k[1]
		}
		return stage
	}, append([]Count{size}, epochs...)...), in)
}

// Repeat gives epochs of in, endlessly many for a negative count.
func (s Site) Repeat(in *Node, epochs Count) *Node {
	return s.add(s.counted(&Node{noop: epochs == Count{Fixed: 1}, epochs: &epochs}, func(k []int64) kernel.Stage { return &kernel.Repeat{Count: k[0]} }, epochs), in)
}

// Plain applies one of the plain stages of the table of ops, such as a take or a skip.
func (s Site) Plain(op spec.Op, in *Node, counts ...Count) *Node {
	stage := func(k []int64) kernel.Stage { return kernel.Plain(op, k) }
	literal := make([]int64, len(counts))
	for i, count := range counts {
		literal[i] = count.Fixed
	}
	noop := (len(counts) == 0 || counts[0].Computed == nil) && kernel.IsNoop(stage(literal))
	return s.add(s.counted(&Node{noop: noop}, stage, counts...), in)
}

// A Parallel says how a stage works on several elements at once.
type Parallel int

// The ways, by the arguments num_parallel_calls and deterministic.
const (
	Sequential Parallel = iota
	InOrder
	AsTheOptionsSay
	InAnyOrder
)

func (s Site) parallel(p Parallel) *Node {
	if p == InAnyOrder {
		notFixed(s.At, "%s has deterministic=False", s.Name)
	} else if p == Sequential {
		return new(Node)
	}
	return &Node{ahead: maxAhead, racy: p == AsTheOptionsSay}
}

// notFixed gives up on a pipeline whose order changes from run to run in TensorFlow.
func notFixed(at problem.Place, format string, args ...any) {
	problem.GiveUp(at, "TensorFlow's own order is not fixed: "+format+". "+DeletingChangesOrder, args...)
}

// Batch stacks consecutive elements of in.
func (s Site) Batch(in *Node, size Count, dropRemainder bool, p Parallel) *Node {
	n, rows := s.parallel(p), -1
	if dropRemainder && !size.varies() && size.of(traced.Frame{}) <= math.MaxInt32 {
		rows = int(size.of(traced.Frame{}))
	}
	n.Layout = in.Layout.reshaped(func(dims []int) []int { return slices.Insert(dims, 0, rows) })
	return s.add(s.counted(n, func(k []int64) kernel.Stage { return &kernel.Batch{Size: k[0], DropRemainder: dropRemainder} }, size), in)
}

// PaddedBatch is [Site.Batch] for elements that all have one shape. If pads is
// set, TensorFlow may still pad them to a larger one.
func (s Site) PaddedBatch(in *Node, size Count, dropRemainder, pads bool) *Node {
	if slices.ContainsFunc(in.Layout.Columns(), func(c kernel.Column) bool { return !c.Shape.Full() }) {
		problem.GiveUp(s.At, "sluice does not pad: stand in for each example with its position, as in `xs = range(60000)`")
	}
	n := s.Batch(in, size, dropRemainder, Sequential)
	if pads {
		n.Doubts = append(n.Doubts, problem.StandIn(s.At, "shows the batches without their padding", "sluice does not pad"))
	}
	return n
}

// Unbatch gives the rows of each element of in. declared is as in [kernel.Unbatch].
func (s Site) Unbatch(in *Node, declared int) *Node {
	n := &Node{stage: func(*compiler) kernel.Stage { return kernel.Unbatch{Declared: declared} }}
	unknown := in.Layout.AnyStandIn()
	n.Layout = in.Layout.reshaped(func(dims []int) []int {
		if len(dims) == 0 && unknown != nil {
			DecidedBy(s.At, "the number of rows to unbatch", unknown)
		} else if len(dims) == 0 {
			problem.Fail(s.At, "Cannot unbatch an input with scalar components.")
		}
		return dims[1:]
	})
	if unknown != nil {
		n.Doubts = append(n.Doubts, problem.Assumption(s.At, "the number and the order of the rows stay as they were",
			"sluice does not know the rows to unbatch, because %v", unknown))
	}
	return s.add(n, in)
}

// DecidedBy gives up because what decides the order is not known.
func DecidedBy(at problem.Place, what string, unknown *problem.Reason) {
	why := strings.TrimSuffix(unknown.Why, ". "+DeletingChangesOrder) // an inner stage may have said so
	problem.GiveUp(at, "%s decides the order, and sluice cannot work it out: at %v, %s. %s", what, unknown.At, why, DeletingChangesOrder)
}

// Cache keeps in in memory, or in a file if one is named. state is nil for a cache of its own.
func (s Site) Cache(in *Node, inFile bool, state *State) *Node {
	if inFile {
		problem.GiveUp(s.At, "what an earlier run left in the file decides the order. Use cache() for the first run. %s", DeletingChangesOrder)
	}
	return s.add(&Node{state: cmp.Or(state, new(State)), stage: func(*compiler) kernel.Stage { return kernel.Cache{} }}, in)
}

// Prefetch reads in ahead. A size that is not known is as good as [Autotune].
func (s Site) Prefetch(in *Node, size int64) *Node {
	n := &Node{ahead: maxAhead}
	if size < Autotune {
		problem.Fail(s.At, "buffer_size must be >= 0 or set buffer_size to be -1 for auto-tuning")
	} else if size != Autotune {
		n.ahead = min(size, maxAhead) + min(size, 1) // one more may be on its way
	}
	return s.add(n, in)
}

// Concatenate gives first and then second.
func (s Site) Concatenate(first, second *Node) *Node {
	return s.add(&Node{Layout: s.commonLayout(first, second), stage: func(*compiler) kernel.Stage { return kernel.Concatenate{} }}, first, second)
}

// Zip gives one element of each input, in the layout l.
func (s Site) Zip(l *Layout, inputs ...*Node) *Node {
	return s.add(&Node{Layout: l, stage: func(*compiler) kernel.Stage { return kernel.Zip{} }}, inputs...)
}

// Choose is a directed interleave. copied says that the selector is a
// choice_dataset, of which Python makes a copy.
func (s Site) Choose(selector *Node, inputs []*Node, stopOnEmpty, copied bool) *Node {
	if unknown := selector.Layout.AnyStandIn(); unknown != nil {
		DecidedBy(s.At, "the choice", unknown)
	}
	return s.add(&Node{
		Layout: s.commonLayout(inputs...), chooses: copied,
		stage: func(*compiler) kernel.Stage { return &kernel.DirectedInterleave{StopOnEmpty: stopOnEmpty} },
	}, append([]*Node{selector}, inputs...)...)
}

// Sample is sample_from_datasets. Each pair of the samples of a Random dataset seeds
// one draw by the logits, as in [traced.Ops.Multinomial], which selects the input.
func (s Site) Sample(inputs []*Node, logits []float64, slack float64, seeds Seeds, stopOnEmpty bool) *Node {
	pairs := s.Batch(s.Random(seeds), Count{Fixed: 2}, false, Sequential)
	selector := s.mapped(pairs, func(pair *traced.Tensor) *traced.Tensor { return s.Ops().Multinomial(logits, slack, pair) })
	return s.Choose(selector, inputs, stopOnEmpty, false)
}

// commonLayout returns the layout of a dataset that gives the elements of all the inputs.
func (s Site) commonLayout(inputs ...*Node) *Layout {
	l := inputs[0].Layout
	for _, in := range inputs[1:] {
		before := l
		if l = l.common(in.Layout); l == nil && cmp.Or(before.AnyStandIn(), in.Layout.AnyStandIn()) != nil {
			problem.GiveUp(s.At, "%s: the elements that stand in for the results of unknown functions differ in type: give the datasets data of one kind", s.Name)
		} else if l == nil {
			problem.Fail(s.At, "%s: the datasets differ in the types of their elements", s.Name)
		}
	}
	return l
}

// WithOptions sets options for which [IsSwitch] holds, and keeps the map.
func (s Site) WithOptions(in *Node, switches map[string]bool) *Node {
	return s.add(&Node{options: switches}, in)
}
