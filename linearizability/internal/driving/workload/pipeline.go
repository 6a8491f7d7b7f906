package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// This file makes up a tree of datasets. A plain stage needs no code here: its
// arguments are drawn from its row in the table of ops.

// A branch is a dataset that has been made, and what may be built on it.
type branch struct {
	id       spec.ID
	ragged   bool // its elements may differ in shape
	distinct bool // its elements are a known list of distinct ones
	batched  bool // its components have equal numbers of rows
	failing  bool // a read may fail
}

// stageOps has every op that makes one dataset of others. Those that nearly every real
// pipeline has are in it three times. sameRankOps has those that take only one dataset,
// and keep the ranks of its components.
var stageOps, sameRankOps = func() (all, sameRank []spec.Op) {
	for _, op := range spec.Ops() {
		if op.On() == spec.Dataset && op.Makes() == spec.Dataset {
			all = append(all, op)
		}
		if op.Def().Plain != "" || op == spec.ShuffleDataset || op == spec.RepeatDataset {
			sameRank = append(sameRank, op)
		}
	}
	return append(all, slices.Repeat([]spec.Op{spec.ShuffleDataset, spec.RepeatDataset, spec.BatchDataset}, 2)...), sameRank
}()

// build makes the pipeline, and returns its last dataset.
func (t *datasets) build() spec.ID {
	b := t.source()
	for range pick(t, 0, 1, 1, 2, 2, 3, 4, 6) {
		b = t.extend(b, t.anyOf(stageOps...))
	}
	return b.id
}

// make makes a dataset on b, and returns b with that in its place.
func (t *datasets) make(b branch, c spec.Call) branch {
	c.On = b.id
	c.ID = t.do(c)
	t.stages, t.made[c.ID] = append(t.stages, c), script.DatasetOf(c, t.made)
	b.id = c.ID
	return b
}

func (t *datasets) source() branch {
	c := t.usual(t.anyOf(spec.RangeDataset, spec.RangeDataset, spec.RandomDataset, spec.RandomDataset, spec.TensorSliceDataset))
	length := pick(t, 3, 2, 4, 5, 1, 7, 12, 0)
	switch c.Op {
	case spec.RangeDataset:
		c.Attrs.Stop = c.Attrs.Start + c.Attrs.Step*int64(length) - int64(t.Intn(2))
	case spec.RandomDataset:
		c.Attrs.Seed, c.Attrs.Seed2 = t.seeds(true)
	case spec.TensorSliceDataset:
		for range pick(t, 1, 2) {
			c.Inputs = append(c.Inputs, t.counting(t.dtype(), slices.Concat(tensor.Shape{length}, t.shape()), 1))
		}
	}
	return t.make(branch{distinct: c.Op != spec.RandomDataset}, c)
}

// extend adds a stage to b, or returns b as it is if the op does not suit it.
func (t *datasets) extend(b branch, op spec.Op) branch {
	if !t.allows(op) {
		return b
	}
	c := t.usual(op)
	switch op {
	case spec.ShuffleDataset, spec.ShuffleAndRepeatDataset:
		// Without seeds to go by, the checker is quick only if it is clear which
		// element a shuffle gave.
		if !b.distinct && (t.hasStage(spec.Call.Unseeded) || t.AnyOrder) {
			return b
		}
		if c.Attrs.Seed, c.Attrs.Seed2 = t.seeds(b.distinct); !t.made[b.id].Endless && t.oneIn(8) {
			c.Attrs.BufferSize = -2 // all of the input
		}
	case spec.BatchDataset:
		if b.ragged { // chance could decide which batches fail
			return b
		}
		b.ragged, b.batched = !c.Attrs.DropRemainder, true
	case spec.UnbatchDataset:
		if t.made[b.id].LeastRank == 0 {
			b = t.extend(b, spec.BatchDataset)
		}
		if t.made[b.id].LeastRank == 0 {
			return b
		}
		b.ragged, b.failing, b.batched = b.ragged && !b.batched, b.failing || !b.batched, false
		return t.make(b, c)
	case spec.ZipDataset:
		return t.zip(b, c)
	case spec.ConcatenateDataset:
		second := t.sibling(b)
		if t.oneIn(2) {
			b, second = second, b
		}
		return t.combine(c, b, second)
	case spec.DirectedInterleaveDataset:
		return t.interleave(b, c)
	}
	b.distinct = b.distinct && (op.Def().Plain != "" || op == spec.CacheDataset)
	return t.make(b, c)
}

// combine makes a dataset of first and the others.
func (t *datasets) combine(c spec.Call, first branch, others ...branch) branch {
	first.distinct = false
	for _, b := range others {
		c.Attrs.OtherDatasets = append(c.Attrs.OtherDatasets, b.id)
		first.ragged, first.failing = first.ragged || b.ragged, first.failing || b.failing
	}
	return t.make(first, c)
}

// sibling returns a dataset with the dtypes and ranks of b, which shares its
// seed generators and caches.
func (t *datasets) sibling(b branch) branch {
	return t.extend(b, pick(t, append([]spec.Op{""}, sameRankOps...)...))
}

// zip keeps away from errors, which TensorFlow's Zip can take for the end.
func (t *datasets) zip(b branch, c spec.Call) branch {
	if b.failing {
		return b
	}
	b.batched = false
	var others []branch
	for range pick(t, 1, 1, 2, 0) {
		other := b
		if t.oneIn(2) {
			other = t.extend(t.source(), pick(t, "", "", spec.BatchDataset))
		}
		others = append(others, t.sibling(other))
	}
	return t.combine(c, b, others...)
}

// interleave has a short selector of valid indices. After a restore TensorFlow
// forgets which inputs have ended, and so reads any other kind further.
func (t *datasets) interleave(b branch, c spec.Call) branch {
	choices := []branch{b}
	for range pick(t, 1, 2, 0) {
		choices = append(choices, t.sibling(b))
	}
	selector := spec.Call{Op: t.anyOf(spec.TensorSliceDataset, spec.TensorSliceDataset, spec.TensorSliceDataset, spec.RangeDataset)}
	switch selector.Op {
	case spec.TensorSliceDataset:
		selector.Inputs = []tensor.Tensor{fill(tensor.Shape{pick(t, 6, 12, 3, 20)}, func() int64 { return int64(t.Intn(len(choices))) })}
	case spec.RangeDataset:
		selector.Attrs = spec.Attrs{Stop: int64(len(choices)), Step: 1}
	default:
		return b
	}
	return t.combine(c, t.make(branch{}, selector), choices...)
}

// mistake makes one of the stages again, with an argument that is refused.
func (t *datasets) mistake() {
	wrong := []spec.Call{{Op: spec.TensorSliceDataset, Inputs: []tensor.Tensor{tensor.Vector[int64](1), tensor.Vector[int64](1, 2)}}}
	for _, c := range t.stages {
		wrong = append(wrong, outOfRange(c)...)
	}
	t.do(pick(t, wrong...))
}
