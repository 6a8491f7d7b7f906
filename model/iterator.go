package model

import (
	"slices"

	"github.com/sluice/sluice/spec/status"
)

var errEndOfSequence = status.Errorf(status.OutOfRange, "End of sequence")

func endOfSequence() (Value, error) { return Value{}, errEndOfSequence }

// An Iterator is the state of one stage, and through its inputs that of the
// stages before it. Those in a [Data] never change: a read works on a clone.
type Iterator struct {
	Of     *Dataset
	Inputs []*Iterator // one for each input of the dataset, nil while that is not open
	Progress
	Lists []List // the elements that the stage holds
	Saved Shared // in a checkpoint: the dataset's shared state
}

// Progress holds an iterator's scalars. Each stage says what it keeps in them.
type Progress struct {
	Position int64
	Limit    int64
	Flag     bool
	Samples  Sampler // zero in a stage that draws none
}

// String gives the iterator's own stage and where it is, without its samples or lists.
func (it *Iterator) String() string { return it.Of.stage.describe(it) }

func (it *Iterator) clone() *Iterator {
	if it == nil {
		return nil
	}
	c := *it
	c.Lists, c.Inputs = slices.Clone(it.Lists), slices.Clone(it.Inputs)
	for i, input := range c.Inputs {
		c.Inputs[i] = input.clone()
	}
	return &c
}

// open returns a new iterator over ds.
func (s *dataStep) open(ds *Dataset) *Iterator {
	s.spend(1)
	it := &Iterator{Of: ds, Inputs: make([]*Iterator, len(ds.Inputs))}
	ds.stage.open(s, it)
	return it
}

// read reads one element of it.
func (s *dataStep) read(it *Iterator) (Value, error) {
	if !s.spend(len(it.Of.types)) {
		return Value{}, ErrTooMuchWork
	}
	return it.Of.stage.read(s, it)
}

// openInput opens input i anew.
func (s *dataStep) openInput(it *Iterator, i int) { it.Inputs[i] = s.open(it.Of.Inputs[i]) }

// openInputs opens all the inputs, first to last.
func (s *dataStep) openInputs(it *Iterator) {
	for i := range it.Inputs {
		s.openInput(it, i)
	}
}

func (it *Iterator) isOpen(i int) bool { return it.Inputs[i] != nil }
func (it *Iterator) dropInputs()       { clear(it.Inputs) }

// readInput reads input i, and drops it if it has ended. An input that is not
// open has ended.
func (s *dataStep) readInput(it *Iterator, i int) (Value, error) {
	if !it.isOpen(i) {
		return endOfSequence()
	}
	e, err := s.read(it.Inputs[i])
	if err == errEndOfSequence {
		it.Inputs[i] = nil
	}
	return e, err
}

// readUpTo reads the only input until that has given n elements, ended or
// failed. The end is no error.
func (s *dataStep) readUpTo(it *Iterator, n int64) (elements []Value, err error) {
	for int64(len(elements)) < n {
		switch e, err := s.readInput(it, 0); err {
		case nil:
			s.spend(workToHold)
			elements = append(elements, e)
		case errEndOfSequence:
			return elements, nil
		case ErrTooMuchWork:
			return nil, err // the call will have no effect
		default:
			return elements, err
		}
	}
	return elements, nil
}

// discard reads n elements of the only input, and stops at its end or an error.
func (s *dataStep) discard(it *Iterator, n int64) error {
	for range n {
		if _, err := s.readInput(it, 0); err != nil {
			return err
		}
	}
	return nil
}
