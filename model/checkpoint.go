package model

import (
	"github.com/sluice/sluice/model/internal/persistent"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// save returns a checkpoint of it: each stage down to the first whose input is
// not open, along with the count of its dataset's seed generator.
func (s *dataStep) save(it *iterator) *iterator {
	checkpoint := it.clone()
	for stage := checkpoint; stage != nil; stage = stage.input {
		stage.g, _ = s.counts.Get(stage.of.id)
	}
	return checkpoint
}

// deserialize restores a checkpoint into an iterator over target.
func (s *dataStep) deserialize(call spec.Call, target *dataset) error {
	checkpoint, err := s.find(call.Attrs.Checkpoint, spec.Checkpoint)
	if err != nil {
		return err
	}
	if checkpoint.iterator.of.structure != target.structure {
		return status.Errorf(status.NotFound, "checkpoint %d is of a pipeline with another structure", call.Attrs.Checkpoint)
	}

	// 1. Open a new iterator, drawing seeds as usual.
	restored := s.open(target)

	// 2. Walk towards the source, copying in the stored state. A generator
	// beyond the end of the walk keeps the draws made on the way.
	for it, stored := restored, checkpoint.iterator; stored != nil; it, stored = it.input, stored.input {
		s.setCount(it.of, stored.g)
		it.progress, it.list = stored.progress, stored.list
		it.g = 0
		if it.of.endless() {
			// TensorFlow does not store whether the input was newly opened.
			it.started = stored.input != nil
		}
		switch {
		case stored.input == nil:
			it.input = nil
		case it.of.op == spec.RepeatDataset || it.of.op == spec.ShuffleDataset:
			it.input = s.open(it.of.input)
		}
	}
	s.store(call.On, spec.Iterator, restored)
	return nil
}

// structureOf returns a fingerprint of what a checkpoint and its target must
// have in common, all the way down to the source. Their seeds, counts, bounds
// and rows may differ.
func structureOf(ds *dataset) persistent.Fingerprint {
	stage := struct {
		op                   spec.Op
		alwaysEmpty, endless bool
		bufferSize           int64
	}{op: ds.op, alwaysEmpty: ds.alwaysEmpty(), endless: ds.endless()}
	if ds.op == spec.ShuffleDataset {
		stage.bufferSize = ds.size
	}
	f := persistent.FingerprintOf(stage)
	for _, t := range ds.components {
		f = f.Then(persistent.FingerprintOf(t.DType().String() + t.Shape()[1:].String()))
	}
	if ds.input != nil {
		f = f.Then(ds.input.structure)
	}
	return f
}
