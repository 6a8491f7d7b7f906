package model

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/spec"
)

// concatenateStage gives its first input and then its second. Its position is
// the input that it reads, or 2 at the end. It keeps the first input until the
// second has ended too, so a checkpoint holds both.
type concatenateStage struct{ plain }

func init() {
	stageOf[spec.ConcatenateDataset] = func(spec.Call) stage { return concatenateStage{} }
}

func (concatenateStage) rule() string {
	return "gives all of its first input, and then opens and gives its second"
}

func (concatenateStage) outline(inputs []outline) (outline, error) {
	if len(inputs) != 2 {
		return outline{}, badArgument("%s takes one other dataset, not %d", spec.ConcatenateDataset, len(inputs)-1)
	}
	switch a, b := inputs[0], inputs[1]; {
	case !slices.Equal(a.types, b.types):
		// The %s are TensorFlow's, which also names only the second list.
		return a, badArgument("input dataset and dataset to concatenate have different output_types %%s and %%s%s", b.typeNames())
	case a.cardinality == infinite || b.cardinality == infinite:
		return a.or(b).withCardinality(infinite), nil
	case a.cardinality == unknown || b.cardinality == unknown:
		return a.or(b).withCardinality(unknown), nil
	default:
		return a.or(b).withCardinality(a.cardinality + b.cardinality), nil
	}
}

func (concatenateStage) open(s *dataStep, it *Iterator) { s.openInput(it, 0) }

func (concatenateStage) read(s *dataStep, it *Iterator) (Value, error) {
	for ; it.Position < 2; it.Position++ {
		if e, err := s.read(it.Inputs[it.Position]); err != errEndOfSequence {
			return e, err
		}
		if it.Position == 0 {
			s.openInput(it, 1)
		}
	}
	it.dropInputs()
	return endOfSequence()
}

func (concatenateStage) restore(s *dataStep, it, stored *Iterator) error {
	if err := s.restoreInput(it, stored, 0); err != nil {
		return err
	}
	return s.reopenAndRestore(it, stored, 1)
}

func (concatenateStage) describe(it *Iterator) string {
	return fmt.Sprintf("concatenate at input %d", it.Position)
}
