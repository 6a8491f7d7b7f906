package model

import (
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// directedStage reads its first input, the selector, for the index of the other
// input to read next.
type directedStage struct {
	plain
	stopOnEmpty bool
}

func init() {
	stageOf[spec.DirectedInterleaveDataset] = func(c spec.Call) stage { return directedStage{stopOnEmpty: c.Attrs.StopOnEmptyDataset} }
}

func (directedStage) rule() string {
	return "reads the input that its selector's next element names, and skips inputs that have ended unless stop_on_empty_dataset is set"
}

func (directedStage) outline(inputs []outline) (outline, error) {
	selector, choices := inputs[0], inputs[1:]
	if len(choices) == 0 {
		return outline{}, badArgument("%s needs at least one other dataset", spec.DirectedInterleaveDataset)
	}
	if !slices.Equal(selector.types, []tensor.DType{tensor.Int64}) || selector.shapes[0].Rank() > 0 {
		return outline{}, errSelector
	}
	o := choices[0].withCardinality(unknown)
	for i, in := range choices {
		if !slices.Equal(in.types, o.types) {
			return o, badArgument("All inputs must have the same output_dtypes. First input has types %s, and input %d has types %s",
				o.typeNames(), i, in.typeNames())
		}
		if o = o.or(in); in.cardinality == infinite {
			o.cardinality = infinite
		}
	}
	return o, nil
}

var errSelector = badArgument("The selector input must be a dataset of scalar int64 elements.")

func (d directedStage) read(s *dataStep, it *Iterator) (Value, error) {
	choices := it.Inputs[1:]
	for {
		selection, err := s.readInput(it, 0)
		if err == errEndOfSequence {
			it.dropInputs()
		}
		if err != nil {
			return Value{}, err
		}
		i, err := tensor.Item[int64](s.componentsOf(selection)[0])
		switch {
		case err != nil:
			return Value{}, errSelector
		case i < 0 || i >= int64(len(choices)):
			return Value{}, badArgument("Selector index out of range: %d >= %d", i, len(choices))
		case choices[i] == nil:
			continue // it ended earlier
		}
		if e, err := s.readInput(it, 1+int(i)); err != errEndOfSequence {
			return e, err
		}
		if d.stopOnEmpty || !slices.ContainsFunc(choices, func(c *Iterator) bool { return c != nil }) {
			it.dropInputs()
			return endOfSequence()
		}
	}
}

func (directedStage) describe(*Iterator) string { return "directed interleave" }
