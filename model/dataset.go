package model

import (
	"math"

	"github.com/sluice/sluice/model/internal/chance"
	"github.com/sluice/sluice/model/internal/persistent"
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// A dataset is the definition of one stage of a pipeline. It never changes. The
// count of its seed generator, which does, is in [Data].
type dataset struct {
	arguments
	components  []tensor.Tensor // of a TensorSlice
	input       *dataset        // nil for a source
	stages      int             // from the source to here
	deep        bool            // some element nests too deep to be put in an optional
	fingerprint persistent.Fingerprint
	structure   persistent.Fingerprint // see structureOf
}

// arguments holds a dataset's scalars. Those of other ops are zero.
type arguments struct {
	id                spec.ID
	op                spec.Op
	start, stop, step int64 // Range
	count             int64 // Repeat, Take, Skip
	size              int64 // of a Batch, or of a Shuffle's buffer
	dropRemainder     bool  // Batch
	seed, seed2       int64 // Random, Shuffle
	reseed            bool  // rerandomize_each_iteration, reshuffle_each_iteration
	anySamples        bool  // the generator is unknown, and the seeds only select a stand-in
}

const (
	wholeInput = -2   // the buffer_size that means no limit
	maxStages  = 1000 // in a pipeline, its source included
)

func newDataset(call spec.Call, input *dataset, anySamples bool) (*dataset, error) {
	a := call.Attrs
	ds := &dataset{arguments: arguments{id: call.ID, op: call.Op}, components: call.Inputs, input: input, stages: 1}
	if input != nil {
		if ds.stages += input.stages; ds.stages > maxStages {
			return nil, badArgument("a pipeline may have at most %d stages", maxStages)
		}
	}
	switch call.Op {
	case spec.RandomDataset:
		ds.seed, ds.seed2, ds.reseed, ds.anySamples = a.Seed, a.Seed2, a.RerandomizeEachIteration, anySamples
	case spec.RangeDataset:
		if a.Step == 0 {
			return nil, badArgument("step must be a non-zero integer.")
		}
		ds.start, ds.stop, ds.step = a.Start, a.Stop, a.Step
	case spec.TensorSliceDataset:
		if len(call.Inputs) == 0 {
			return nil, badArgument("%s needs at least one component", call.Op)
		}
		for _, t := range call.Inputs {
			if t.Rank() == 0 {
				return nil, badArgument("All components must be at least 1-dimensional")
			}
			if t.Dim(0) != call.Inputs[0].Dim(0) {
				return nil, badArgument("All components must have the same size in the 0th dimension")
			}
		}
	case spec.ShuffleDataset:
		if ds.size = a.BufferSize; ds.size == wholeInput {
			ds.size = math.MaxInt64
		}
		if ds.size <= 0 {
			return nil, badArgument("buffer_size must be greater than zero or UNKNOWN_CARDINALITY")
		}
		ds.seed, ds.seed2, ds.reseed, ds.anySamples = a.Seed, a.Seed2, a.ReshuffleEachIteration, anySamples
	case spec.RepeatDataset, spec.TakeDataset, spec.SkipDataset:
		ds.count = a.Count
	case spec.BatchDataset:
		if a.BatchSize <= 0 {
			return nil, badArgument("Batch size must be greater than zero.")
		}
		ds.size, ds.dropRemainder = a.BatchSize, a.DropRemainder
	}

	ds.deep = input != nil && input.deep || nesting(ds.components) >= tensor.MaxNesting
	ds.structure = structureOf(ds)
	ds.fingerprint = persistent.FingerprintOf(ds.arguments)
	if input != nil {
		ds.fingerprint = ds.fingerprint.Then(input.fingerprint)
	}
	for _, t := range ds.components {
		ds.fingerprint = ds.fingerprint.Then(persistent.FingerprintOf(t.Hash()))
	}
	return ds, nil
}

// alwaysEmpty reports whether ds is one of the stages that never open their
// input.
func (ds *dataset) alwaysEmpty() bool {
	switch ds.op {
	case spec.TakeDataset, spec.RepeatDataset:
		return ds.count == 0
	case spec.SkipDataset:
		return ds.count < 0
	}
	return false
}

// endless reports whether ds is a Repeat with no last epoch.
func (ds *dataset) endless() bool { return ds.op == spec.RepeatDataset && ds.count < 0 }

// seeded reports whether ds owns a seed generator.
func (ds *dataset) seeded() bool { return ds.op == spec.RandomDataset || ds.op == spec.ShuffleDataset }

// A sampler reads the stream of one pair of seeds.
type sampler struct {
	stream  philox.Stream
	drawn   int64
	unknown bool          // the stream is only a stand-in
	name    chance.Stream // of the stream that it stands in for
}

func (r *sampler) draw() int64 {
	r.drawn++
	return int64(r.stream.Uint32())
}

// drawSeeds draws a pair of seeds from the generator of ds.
func (s *dataStep) drawSeeds(ds *dataset) sampler {
	r := sampler{
		stream:  philox.NewStream(uint64(ds.seed), uint64(ds.seed2)),
		unknown: ds.anySamples,
		name:    chance.Stream{Dataset: ds.id},
	}
	if ds.reseed {
		g, _ := s.counts.Get(ds.id)
		s.setCount(ds, g+2)
		r.stream.Skip(g)
		seed, seed2 := r.stream.Uint32(), r.stream.Uint32()
		r.stream, r.name.Count = philox.NewStream(uint64(seed), uint64(seed2)), g
	}
	return r
}

// setCount sets g, the count of the seed generator of ds.
func (s *dataStep) setCount(ds *dataset, g uint64) {
	if old, _ := s.counts.Get(ds.id); g != old {
		s.counts = s.counts.Set(ds.id, g, persistent.FingerprintOf(g))
	}
}
