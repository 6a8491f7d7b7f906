package model

import (
	"cmp"
	"fmt"

	"github.com/sluice/sluice/spec"
)

// repeatStage gives count epochs of its input, or endlessly many if count is
// negative. A finite one's position is its epoch. An endless one's flag says
// that the input has given an element since it was opened.
type repeatStage struct{ count int64 }

func init() {
	stageOf[spec.RepeatDataset] = func(c spec.Call) stage { return repeatStage{c.Attrs.Count} }
}

func (repeatStage) rule() string {
	return "gives count epochs, or endlessly many if count is negative, and opens its input anew for each"
}

func (r repeatStage) outline(inputs []outline) (outline, error) {
	switch in := inputs[0]; {
	case r.count == -1 && in.cardinality != 0:
		return in.withCardinality(infinite), nil
	case r.count != 0 && !in.counted():
		return in, nil
	default:
		return in.withCardinality(r.count * in.cardinality), nil
	}
}

func (r repeatStage) open(s *dataStep, it *Iterator) {
	if r.count != 0 {
		s.openInputs(it)
	}
}

func (r repeatStage) read(s *dataStep, it *Iterator) (Value, error) {
	if r.count < 0 {
		return r.readEndlessly(s, it)
	}
	for it.isOpen(0) && it.Position < r.count {
		if e, err := s.readInput(it, 0); err != errEndOfSequence {
			return e, err
		}
		it.Position++
		s.openInputs(it) // after the last epoch too, which draws seeds
	}
	it.dropInputs()
	return endOfSequence()
}

func (repeatStage) readEndlessly(s *dataStep, it *Iterator) (Value, error) {
	for {
		if !it.isOpen(0) {
			s.openInputs(it)
		}
		e, err := s.readInput(it, 0)
		if err != errEndOfSequence {
			it.Flag = it.Flag || err == nil
			return e, err
		}
		if !it.Flag {
			return endOfSequence() // a newly opened input is empty
		}
		it.Flag = false
	}
}

func (r repeatStage) restore(s *dataStep, it, stored *Iterator) error {
	// TensorFlow does not store whether the input was newly opened.
	it.Flag = r.count < 0 && stored.isOpen(0)
	return s.reopenAndRestore(it, stored, 0)
}

func (r repeatStage) structure() string { return fmt.Sprint("sign ", cmp.Compare(r.count, 0)) }

func (r repeatStage) describe(it *Iterator) string {
	if r.count < 0 {
		return "repeat()"
	}
	return fmt.Sprintf("repeat(%d) in epoch %d", r.count, it.Position)
}
