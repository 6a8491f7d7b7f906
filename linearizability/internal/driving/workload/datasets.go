package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// datasets is the theme of one short pipeline, its iterators and their
// checkpoints. Epochs are short, so that reads cross their ends.
type datasets struct {
	*generator
	stages      []handle // the datasets that iterators may be made from
	iterators   []handle
	checkpoints []handle

	random bool // some stage is unseeded
	caches bool // some stage is a cache
}

// A handle is a resource and the number of calls that made the pipeline behind
// it. Pipelines of one length differ at most in their seeds, so they take each
// other's checkpoints.
type handle struct {
	id     spec.ID
	length int
}

func (t *datasets) open() {
	if slices.ContainsFunc(laterStages, func(s laterStage) bool { return t.allows(s.op) }) && t.Intn(3) > 0 {
		t.openTree()
		return
	}
	pipeline := []spec.Call{t.source()}
	endless := pipeline[0].Op == spec.RandomDataset
	for range pick(t, 0, 1, 1, 2, 2, 3, 4) {
		stage, ok := t.stage(endless)
		if !ok {
			break
		}
		if stage.Op == spec.ShuffleDataset {
			// Without seeds to go by, the checker is quick only if it is clear
			// which element a shuffle gave.
			distinct := !slices.ContainsFunc(pipeline, obscures)
			if !distinct && (t.random || t.AnyOrder) {
				continue
			}
			stage.Attrs.Seed, stage.Attrs.Seed2 = t.draw(distinct)
		}
		pipeline = append(pipeline, stage)
		endless = stage.Op == spec.RepeatDataset && stage.Attrs.Count < 0 ||
			endless && (stage.Op != spec.TakeDataset || stage.Attrs.Count < 0)
	}
	last := t.build(pipeline)
	t.iterators = []handle{{t.do(spec.Call{Op: spec.MakeIterator, On: last.id}), last.length}}
	t.stages = append(t.stages, last, last) // most iterators read the whole pipeline

	if !t.random && t.oneIn(6) {
		for i, c := range pipeline {
			if c.Op == spec.RandomDataset || c.Op == spec.ShuffleDataset {
				pipeline[i].Attrs.Seed, pipeline[i].Attrs.Seed2 = t.seeds(false)
			}
		}
		twin := t.build(pipeline)
		t.iterators = append(t.iterators, handle{t.do(spec.Call{Op: spec.MakeIterator, On: twin.id}), twin.length})
	}
	if t.oneIn(10) {
		t.do(pick(t,
			spec.Call{Op: spec.BatchDataset, On: last.id},
			spec.Call{Op: spec.ShuffleDataset, On: last.id, Attrs: spec.Attrs{BufferSize: -1, Seed: 1}},
			spec.Call{Op: spec.RangeDataset, Attrs: spec.Attrs{Stop: 3}},
			spec.Call{Op: spec.TensorSliceDataset, Inputs: []tensor.Tensor{tensor.Vector[int64](1), tensor.Vector[int64](1, 2)}},
		))
	}
}

// obscures reports whether a stage keeps the elements after it from being a
// known list of distinct ones.
func obscures(c spec.Call) bool {
	return c.Op != spec.RangeDataset && c.Op != spec.TensorSliceDataset && c.Op != spec.TakeDataset && c.Op != spec.SkipDataset
}

// build makes the datasets of a pipeline, and returns the last.
func (t *datasets) build(pipeline []spec.Call) handle {
	var last handle
	for _, c := range pipeline {
		c.On = last.id
		last = handle{t.do(c), last.length + 1}
		t.stages = append(t.stages, last)
		t.reshuffles = t.reshuffles || c.Attrs.ReshuffleEachIteration || c.Attrs.RerandomizeEachIteration
	}
	return last
}

func (t *datasets) draw(mayBeRandom bool) (seed, seed2 int64) {
	seed, seed2 = t.seeds(mayBeRandom)
	t.random = t.random || seed == 0 && seed2 == 0
	return seed, seed2
}

func (t *datasets) source() spec.Call {
	c := spec.Call{Op: t.op(weighted{spec.RangeDataset, 3}, weighted{spec.RandomDataset, 3}, weighted{spec.TensorSliceDataset, 1})}
	length := pick(t, 3, 2, 4, 5, 1, 7, 12, 0)
	switch c.Op {
	case spec.RangeDataset:
		c.Attrs.Start, c.Attrs.Step = pick[int64](t, 0, 0, 5, -3), pick[int64](t, 1, 1, 2, -1, -3)
		c.Attrs.Stop = c.Attrs.Start + c.Attrs.Step*int64(length) - int64(t.Intn(2))
	case spec.RandomDataset:
		c.Attrs.Seed, c.Attrs.Seed2 = t.draw(true)
		c.Attrs.RerandomizeEachIteration = t.oneIn(2)
	case spec.TensorSliceDataset:
		for range pick(t, 1, 2) {
			c.Inputs = append(c.Inputs, t.counting(t.dtype(), slices.Concat(tensor.Shape{length}, t.shape()), 1))
		}
	}
	return c
}

func (t *datasets) stage(endless bool) (c spec.Call, ok bool) {
	c.Op = t.op(
		weighted{spec.ShuffleDataset, 4}, weighted{spec.RepeatDataset, 3}, weighted{spec.TakeDataset, 2},
		weighted{spec.BatchDataset, 3}, weighted{spec.SkipDataset, 1},
	)
	switch c.Op {
	case spec.ShuffleDataset:
		c.Attrs.BufferSize = pick[int64](t, 2, 3, 4, 1, 10)
		if !endless && t.oneIn(8) {
			c.Attrs.BufferSize = -2 // all of the input
		}
		c.Attrs.ReshuffleEachIteration = t.Intn(3) > 0
	case spec.RepeatDataset:
		c.Attrs.Count = pick[int64](t, 2, -1, 3, 2, -1, 1, 0)
	case spec.TakeDataset:
		c.Attrs.Count = pick[int64](t, 2, 3, 1, 5, 4, -1, 0)
	case spec.SkipDataset:
		c.Attrs.Count = pick[int64](t, 1, 2, 3, 5, 1, 0, -1)
	case spec.BatchDataset:
		c.Attrs.BatchSize, c.Attrs.DropRemainder = pick[int64](t, 2, 3, 2, 4, 1), t.oneIn(2)
	}
	return c, c.Op != ""
}

func (t *datasets) next() script.Step {
	if id := t.inFlight(); id != 0 {
		return script.Step{Cancel: id}
	}
	it := pick(t, t.ready(t.iterators)...)
	exclusive := t.reshuffles && len(t.burst) > 0
	if exclusive {
		it = t.iterators[slices.IndexFunc(t.iterators, func(h handle) bool { return h.id == t.burst[0].Call.On })]
	}
	fitting := slices.DeleteFunc(t.ready(t.checkpoints), func(h handle) bool { return !t.fits(h, it) })
	options := []weighted{{spec.IteratorGetNext, 10}, {spec.IteratorGetNextAsOptional, 2}, {spec.SerializeIterator, 3}}
	if len(fitting) > 0 {
		options = append(options, weighted{spec.DeserializeIterator, 3})
	}
	if len(t.iterators) < 4 || t.unsteered {
		options = append(options, weighted{spec.MakeIterator, 1})
	}
	if t.racing && !t.unsteered { // a Builder gives solitary ops bursts of their own
		options = slices.DeleteFunc(options, func(o weighted) bool { return t.solitary(o.op) })
	}

	step := t.call(spec.Call{Op: t.op(options...), On: it.id})
	switch call := &step.Call; call.Op {
	case spec.SerializeIterator:
		t.checkpoints = append(t.checkpoints, handle{call.ID, it.length})
	case spec.DeserializeIterator:
		call.Attrs.Checkpoint = pick(t, fitting...).id
	case spec.MakeIterator:
		dataset := pick(t, t.stages...)
		call.On = dataset.id
		t.iterators = append(t.iterators, handle{call.ID, dataset.length})
	}
	step.Cancelled = t.oneIn(40)
	return step
}

// solitary reports whether op must not race in this script. TensorFlow restores by
// opening a second iterator beside the first. The two share the generator, so a call
// that overlaps can see it half restored: see vectors/tensorflow/torn-checkpoint.jsonl.
// Making an iterator draws seeds too.
func (g *generator) solitary(op spec.Op) bool {
	return g.reshuffles && (op == spec.DeserializeIterator || op == spec.MakeIterator)
}

// fits reports whether the checkpoint can be restored into the iterator. That of
// a cache's reader cannot if the cache had been emptied, and TensorFlow finds
// that out only when it is half-way.
func (t *datasets) fits(checkpoint, it handle) bool {
	if checkpoint.length != it.length || !t.caches {
		return checkpoint.length == it.length
	}
	restore := spec.Call{ID: t.lastID + 1, Op: spec.DeserializeIterator, On: it.id, Attrs: spec.Attrs{Checkpoint: checkpoint.id}}
	_, ended := t.state.Arrive(restore, false)
	return ended[0].Result().Err() == nil
}

// ready returns those of the handles that a step may use now.
func (t *datasets) ready(handles []handle) []handle {
	return slices.DeleteFunc(slices.Clone(handles), func(h handle) bool { return !t.usable(h.id) })
}

func (t *datasets) spent() bool { return false }

// end reads on from a checkpoint and from a new iterator, which shows what was
// saved and how far the seed generators have got.
func (t *datasets) end() {
	read := func(on spec.ID) {
		for range 2 {
			t.do(spec.Call{Op: t.op(weighted{spec.IteratorGetNext, 5}, weighted{spec.IteratorGetNextAsOptional, 1}), On: on})
		}
	}
	first := t.iterators[0]
	read(first.id)
	for _, c := range slices.Backward(t.ready(t.checkpoints)) {
		if t.fits(c, first) {
			t.do(spec.Call{Op: spec.DeserializeIterator, On: first.id, Attrs: spec.Attrs{Checkpoint: c.id}})
			read(first.id)
			break
		}
	}
	read(t.do(spec.Call{Op: spec.MakeIterator, On: pick(t, t.stages...).id}))
}
