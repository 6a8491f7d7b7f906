package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
)

// datasets is the theme of one short pipeline, its iterators and their
// checkpoints. Epochs are short, so that reads cross their ends.
type datasets struct {
	*generator
	stages                 []spec.Call                // of the pipeline
	made                   map[spec.ID]script.Dataset // by each of them
	iterators, checkpoints []spec.ID

	// kind has a number for each dataset, which its iterators and checkpoints inherit.
	// Those of one kind differ at most in their seeds, so they take each other's checkpoints.
	kind map[spec.ID]spec.ID
}

var reading = []spec.Op{spec.IteratorGetNext, spec.IteratorGetNext, spec.IteratorGetNext, spec.IteratorGetNextAsOptional}

func (t *datasets) open() {
	t.made, t.kind = map[spec.ID]script.Dataset{}, map[spec.ID]spec.ID{}
	t.onStep, t.conflict = t.track, t.mustNotOverlap
	last := t.build()
	t.do(spec.Call{Op: spec.MakeIterator, On: last})
	if !t.hasStage(spec.Call.Unseeded) && t.oneIn(6) {
		t.do(spec.Call{Op: spec.MakeIterator, On: t.reseeded()[last]})
	}
	if t.oneIn(5) {
		t.mistake()
	}

	onIterator := func(c *spec.Call) { c.On = pick(t, t.iterators...) }
	t.offer(spec.IteratorGetNext, move{often: 10}, onIterator)
	t.offer(spec.IteratorGetNextAsOptional, move{often: 2}, onIterator)
	t.offer(spec.SerializeIterator, move{often: 3}, onIterator)
	t.offer(spec.DeserializeIterator, move{often: 3}, func(c *spec.Call) { *c = t.restore(pick(t, t.iterators...)) })
	t.offer(spec.MakeIterator, move{}, func(c *spec.Call) { c.On = pick(t, last, pick(t, t.stages...).ID) })
}

func (t *datasets) hasStage(is func(spec.Call) bool) bool { return slices.ContainsFunc(t.stages, is) }

func isCache(c spec.Call) bool { return c.Op == spec.CacheDataset }

func (t *datasets) track(c spec.Call, succeeded bool) {
	switch {
	case !succeeded:
	case c.Op.Makes() == spec.Dataset:
		t.kind[c.ID] = c.ID
	case c.Op == spec.MakeIterator:
		t.kind[c.ID], t.iterators = t.kind[c.On], append(t.iterators, c.ID)
	case c.Op == spec.SerializeIterator:
		t.kind[c.ID], t.checkpoints = t.kind[c.On], append(t.checkpoints, c.ID)
	}
}

// mustNotOverlap keeps a burst to one iterator if they share a seed generator or a cache,
// because TensorFlow interleaves the steps of several. A restore counts as another: it
// opens a second iterator beside the first. See vectors/tensorflow/torn-checkpoint.jsonl.
func (t *datasets) mustNotOverlap(earlier, later spec.Call) bool {
	opens := func(c spec.Call) bool { return c.Op == spec.DeserializeIterator || c.Op == spec.MakeIterator }
	shares := func(c spec.Call) bool { return part.ChangesWhenRead(c.Op, c.Attrs) }
	return t.hasStage(shares) && (later.ID != 0 && earlier.On != later.On || opens(earlier) || opens(later))
}

// reseeded makes the pipeline again with other seeds, and returns the copy of each stage.
func (t *datasets) reseeded() map[spec.ID]spec.ID {
	copies := map[spec.ID]spec.ID{}
	for _, c := range t.stages {
		script.Rename(&c, func(id spec.ID) spec.ID { return copies[id] })
		if c.Op.TakesSeeds() {
			c.Attrs.Seed, c.Attrs.Seed2 = t.seeds(false)
		}
		copies[c.ID] = t.do(c)
		t.kind[copies[c.ID]] = c.ID
	}
	return copies
}

// restore returns a call that restores a checkpoint into the iterator, or a read if none fits.
func (t *datasets) restore(iterator spec.ID) spec.Call {
	call := func(checkpoint spec.ID) spec.Call {
		return spec.Call{ID: t.lastID + 1, Op: spec.DeserializeIterator, On: iterator, Attrs: spec.Attrs{Checkpoint: checkpoint}}
	}
	// The checkpoint of a cache's reader is refused if the cache has been emptied, and
	// TensorFlow finds that out only when it is half-way.
	refused := func(checkpoint spec.ID) bool {
		_, ended := script.Step{Call: call(checkpoint)}.Apply(t.state)
		return ended[0].Result().Err() != nil
	}
	fitting := slices.DeleteFunc(slices.Clone(t.checkpoints), func(id spec.ID) bool { return t.kind[id] != t.kind[iterator] || t.hasStage(isCache) && refused(id) })
	if len(fitting) == 0 {
		return spec.Call{Op: t.anyOf(reading...), On: iterator}
	}
	return call(pick(t, fitting...))
}

// end reads on from a checkpoint and from a new iterator, which shows what was
// saved and how far the seed generators have got.
func (t *datasets) end() {
	read := func(on spec.ID) {
		for range 2 {
			t.do(spec.Call{Op: t.anyOf(reading...), On: on})
		}
	}
	first := t.iterators[0]
	read(first)
	t.do(t.restore(first))
	read(first)
	read(t.do(spec.Call{Op: spec.MakeIterator, On: pick(t, t.stages[len(t.stages)-1], pick(t, t.stages...)).ID}))
}
