package model

import (
	"slices"

	"github.com/sluice/sluice/spec/status"
)

var errEndOfSequence = status.Errorf(status.OutOfRange, "End of sequence")

func endOfSequence() (element, error) { return element{}, errEndOfSequence }

// An iterator is the state of one stage, and through its inputs that of the
// stages before it. Those in a [Data] never change: a read works on a clone.
type iterator struct {
	of     *dataset
	inputs []*iterator // one for each input of the dataset, nil while that is not open
	progress
	lists []list // the elements that the stage holds
	saved shared // in a checkpoint: the dataset's shared state
}

// progress holds an iterator's scalars. Each stage says what it keeps in them.
type progress struct {
	position int64
	limit    int64
	flag     bool
	samples  sampler
}

func (it *iterator) clone() *iterator {
	if it == nil {
		return nil
	}
	c := *it
	c.lists, c.inputs = slices.Clone(it.lists), slices.Clone(it.inputs)
	for i, input := range c.inputs {
		c.inputs[i] = input.clone()
	}
	return &c
}

// open returns a new iterator over ds.
func (s *dataStep) open(ds *dataset) *iterator {
	s.spend(1)
	it := &iterator{of: ds, inputs: make([]*iterator, len(ds.inputs))}
	ds.stage.open(s, it)
	return it
}

// read reads one element of it.
func (s *dataStep) read(it *iterator) (element, error) {
	if s.spend(len(it.of.types)); s.overworked() {
		return element{}, errTooMuchWork
	}
	return it.of.stage.read(s, it)
}

// openInput opens input i anew.
func (s *dataStep) openInput(it *iterator, i int) { it.inputs[i] = s.open(it.of.inputs[i]) }

// openInputs opens all the inputs, first to last.
func (s *dataStep) openInputs(it *iterator) {
	for i := range it.inputs {
		s.openInput(it, i)
	}
}

func (it *iterator) isOpen(i int) bool { return it.inputs[i] != nil }
func (it *iterator) dropInputs()       { clear(it.inputs) }

// readInput reads input i, and drops it if it has ended. An input that is not
// open has ended.
func (s *dataStep) readInput(it *iterator, i int) (element, error) {
	if !it.isOpen(i) {
		return endOfSequence()
	}
	e, err := s.read(it.inputs[i])
	if err == errEndOfSequence {
		it.inputs[i] = nil
	}
	return e, err
}

// readUpTo reads the only input until that has given n elements, ended or
// failed. The end is no error.
func (s *dataStep) readUpTo(it *iterator, n int64) (elements []element, err error) {
	for int64(len(elements)) < n {
		switch e, err := s.readInput(it, 0); err {
		case nil:
			s.spend(workToHold)
			elements = append(elements, e)
		case errEndOfSequence:
			return elements, nil
		case errTooMuchWork:
			return nil, err // the call will have no effect
		default:
			return elements, err
		}
	}
	return elements, nil
}

// discard reads n elements of the only input, and stops at its end or an error.
func (s *dataStep) discard(it *iterator, n int64) error {
	for range n {
		if _, err := s.readInput(it, 0); err != nil {
			return err
		}
	}
	return nil
}
