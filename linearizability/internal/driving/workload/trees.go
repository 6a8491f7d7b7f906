package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// This file makes the pipelines that have the ops beyond spec.Ops, some of which
// join several datasets. It draws nothing unless one of those ops is allowed.

// A branch is a dataset that has been made, and what may be built on it.
type branch struct {
	id       spec.ID
	endless  bool
	ragged   bool // its elements may differ in shape
	distinct bool // its elements are a known list of distinct ones
	batched  bool // its components have equal numbers of rows
	failing  bool // a read may fail
}

// A tree is a pipeline in the making.
type tree struct {
	*datasets
	ranks map[spec.ID]int // the lowest of each dataset's components
}

// A laterStage adds its op to a branch, or returns the branch as it is if the op
// does not suit it.
type laterStage struct {
	op  spec.Op
	add func(tree, branch) branch
}

var laterStages = []laterStage{
	{spec.ShardDataset, tree.shard},
	{spec.UnbatchDataset, tree.unbatch},
	{spec.CacheDataset, tree.cache},
	{spec.ShuffleAndRepeatDataset, tree.shuffleAndRepeat},
	{spec.ZipDataset, tree.zip},
	{spec.ConcatenateDataset, tree.concatenate},
	{spec.DirectedInterleaveDataset, tree.interleave},
}

func (t *datasets) openTree() {
	r := tree{t, map[spec.ID]int{}}
	allowed := slices.DeleteFunc(slices.Clone(laterStages), func(s laterStage) bool { return !t.allows(s.op) })
	b := r.grow(r.root())
	for range t.between(1, 3) {
		b = r.grow(pick(t, allowed...).add(r, b))
	}
	last := t.stages[slices.IndexFunc(t.stages, func(h handle) bool { return h.id == b.id })]
	t.iterators = []handle{{t.do(spec.Call{Op: spec.MakeIterator, On: last.id}), last.length}}
	t.stages = append(t.stages, slices.Repeat([]handle{last}, len(t.stages))...) // most iterators read the whole pipeline

	if t.oneIn(10) {
		t.do(pick(t,
			spec.Call{Op: spec.ShardDataset, On: b.id},
			spec.Call{Op: spec.ShardDataset, On: b.id, Attrs: spec.Attrs{NumShards: 2, Index: 2}},
			spec.Call{Op: spec.ShuffleAndRepeatDataset, On: b.id, Attrs: spec.Attrs{BufferSize: 1, Seed: 1}},
		))
	}
}

// make makes a dataset on b, and returns b with that in its place.
func (t tree) make(b branch, c spec.Call) branch {
	c.On = b.id
	b.id = t.do(c)
	t.ranks[b.id] = script.LeastRank(c, t.ranks)
	t.stages = append(t.stages, handle{b.id, len(t.stages) + 1})
	t.caches = t.caches || c.Op == spec.CacheDataset
	t.reshuffles = t.reshuffles || t.caches || c.Attrs.ReshuffleEachIteration || c.Attrs.RerandomizeEachIteration
	return b
}

func (t tree) root() branch {
	c := t.source()
	return t.make(branch{endless: c.Op == spec.RandomDataset, distinct: !obscures(c)}, c)
}

// grow adds up to two of the stages of spec.Ops.
func (t tree) grow(b branch) branch {
	for range pick(t, 0, 1, 1, 2) {
		if c, ok := t.stage(b.endless); ok {
			b = t.extend(b, c)
		}
	}
	return b
}

func (t tree) extend(b branch, c spec.Call) branch {
	switch c.Op {
	case spec.ShuffleDataset, spec.ShuffleAndRepeatDataset:
		// Without seeds to go by, the checker is quick only if it is clear which
		// element a shuffle gave.
		if !b.distinct && (t.random || t.AnyOrder) {
			return b
		}
		c.Attrs.Seed, c.Attrs.Seed2 = t.draw(b.distinct)
	case spec.BatchDataset:
		// Chance could decide which batches fail.
		if b.ragged {
			return b
		}
		b.ragged, b.batched = !c.Attrs.DropRemainder, true
	}
	repeats := c.Op == spec.RepeatDataset || c.Op == spec.ShuffleAndRepeatDataset
	b.endless = repeats && c.Attrs.Count < 0 || b.endless && (c.Op != spec.TakeDataset || c.Attrs.Count < 0)
	b.distinct = b.distinct && !obscures(c)
	return t.make(b, c)
}

func (t tree) shard(b branch) branch {
	shards := pick(t, 2, 3, 1, 5)
	return t.make(b, spec.Call{Op: spec.ShardDataset, Attrs: spec.Attrs{NumShards: int64(shards), Index: int64(t.Intn(shards))}})
}

func (t tree) unbatch(b branch) branch {
	if t.ranks[b.id] == 0 && t.allows(spec.BatchDataset) {
		b = t.extend(b, spec.Call{Op: spec.BatchDataset, Attrs: spec.Attrs{BatchSize: pick[int64](t, 2, 3, 1), DropRemainder: t.oneIn(2)}})
	}
	if t.ranks[b.id] == 0 {
		return b
	}
	b.ragged, b.failing, b.batched = b.ragged && !b.batched, b.failing || !b.batched, false
	return t.make(b, spec.Call{Op: spec.UnbatchDataset})
}

func (t tree) cache(b branch) branch { return t.make(b, spec.Call{Op: spec.CacheDataset}) }

func (t tree) shuffleAndRepeat(b branch) branch {
	a := spec.Attrs{BufferSize: pick[int64](t, 2, 3, 4, 1, 10, 50), Count: pick[int64](t, 2, -1, 3, 1, 6), ReshuffleEachIteration: t.Intn(4) > 0}
	if !b.endless && t.oneIn(8) {
		a.BufferSize = -2 // all of the input
	}
	return t.extend(b, spec.Call{Op: spec.ShuffleAndRepeatDataset, Attrs: a})
}

// join makes a dataset of first and the others.
func (t tree) join(c spec.Call, first branch, others ...branch) branch {
	first.distinct = false
	for _, b := range others {
		c.Attrs.OtherDatasets = append(c.Attrs.OtherDatasets, b.id)
		first.endless, first.ragged = first.endless || b.endless, first.ragged || b.ragged
	}
	return t.make(first, c)
}

// sibling returns a dataset with the dtypes and ranks of b, which shares its
// seed generators and caches.
func (t tree) sibling(b branch) branch {
	if c, ok := t.stage(b.endless); ok && c.Op != spec.BatchDataset {
		return t.extend(b, c)
	}
	return b
}

// zip keeps away from errors, which TensorFlow's Zip can take for the end.
func (t tree) zip(b branch) branch {
	if b.failing {
		return b
	}
	b.batched = false
	var others []branch
	for range pick(t, 1, 1, 2, 0) {
		if t.oneIn(2) {
			others = append(others, t.sibling(b))
		} else {
			others = append(others, t.grow(t.root()))
		}
	}
	return t.join(spec.Call{Op: spec.ZipDataset}, b, others...)
}

func (t tree) concatenate(b branch) branch {
	second := t.sibling(b)
	if t.oneIn(2) {
		b, second = second, b
	}
	return t.join(spec.Call{Op: spec.ConcatenateDataset}, b, second)
}

// interleave has a short selector of valid indices. After a restore TensorFlow
// forgets which inputs have ended, and so reads any other kind further.
func (t tree) interleave(b branch) branch {
	choices := []branch{b}
	for range pick(t, 1, 2, 0) {
		choices = append(choices, t.sibling(b))
	}
	var selector spec.Call
	switch selector.Op = t.op(weighted{spec.TensorSliceDataset, 5}, weighted{spec.RangeDataset, 1}); selector.Op {
	case spec.TensorSliceDataset:
		indices := make([]int64, pick(t, 6, 12, 3, 20))
		for i := range indices {
			indices[i] = int64(t.Intn(len(choices)))
		}
		selector.Inputs = []tensor.Tensor{tensor.Vector(indices...)}
	case spec.RangeDataset:
		selector.Attrs = spec.Attrs{Stop: int64(len(choices)), Step: 1}
	default:
		return b
	}
	c := spec.Call{Op: spec.DirectedInterleaveDataset, Attrs: spec.Attrs{StopOnEmptyDataset: t.oneIn(3)}}
	return t.join(c, t.make(branch{}, selector), choices...)
}
