package model

import (
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// save returns a checkpoint of it: each stage that is open, along with the
// shared state of its dataset.
func (s *dataStep) save(it *Iterator) *Iterator {
	if it == nil {
		return nil
	}
	checkpoint := *it
	checkpoint.Saved, checkpoint.Inputs = s.sharedBy(it.Of), nil
	for _, input := range it.Inputs {
		checkpoint.Inputs = append(checkpoint.Inputs, s.save(input))
	}
	return &checkpoint
}

// deserialize restores a checkpoint into an iterator over target. It opens a
// new iterator, which draws seeds as usual, and copies the stored state into it.
// A generator that the copying does not reach keeps the draws made on the way.
func (s *dataStep) deserialize(call spec.Call, target *Dataset) error {
	checkpoint, err := s.find(call.Attrs.Checkpoint, spec.Checkpoint)
	if err != nil {
		return err
	}
	if !sameStructure(checkpoint.Iterator.Of, target) {
		return status.Errorf(status.NotFound, "checkpoint %d is of a pipeline with another structure", call.Attrs.Checkpoint)
	}
	before := s.Data
	restored := s.open(target)
	if err := s.restore(restored, checkpoint.Iterator); err != nil {
		s.Data = before
		return err
	}
	s.store(call.On, spec.Iterator, restored)
	return nil
}

// sameStructure reports whether a and b can take each other's checkpoints.
func sameStructure(a, b *Dataset) bool {
	return a.Op == b.Op && a.stage.structure() == b.stage.structure() && slices.EqualFunc(a.Inputs, b.Inputs, sameStructure)
}

// restore copies a stored stage into a newly opened one, and goes on towards the sources.
func (s *dataStep) restore(it, stored *Iterator) error {
	s.share(it.Of, stored.Saved)
	it.Progress, it.Lists = stored.Progress, slices.Clone(stored.Lists)
	return it.Of.stage.restore(s, it, stored)
}

// restoreInput restores input i, or drops it if the stored one was not open.
func (s *dataStep) restoreInput(it, stored *Iterator, i int) error {
	if !stored.isOpen(i) {
		it.Inputs[i] = nil
		return nil
	}
	return s.restore(it.Inputs[i], stored.Inputs[i])
}

// restoreInputs restores all the inputs, first to last.
func (s *dataStep) restoreInputs(it, stored *Iterator) error {
	for i := range it.Inputs {
		if err := s.restoreInput(it, stored, i); err != nil {
			return err
		}
	}
	return nil
}

// reopenAndRestore is restoreInput, but first opens the input anew if the
// stored one was open.
func (s *dataStep) reopenAndRestore(it, stored *Iterator, i int) error {
	if stored.isOpen(i) {
		s.openInput(it, i)
	}
	return s.restoreInput(it, stored, i)
}
