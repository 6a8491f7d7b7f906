package kernel

import "github.com/sluice/sluice/spec"

// Concatenate gives its first input and then its second.
type Concatenate struct{}

func init() { register(func() Stage { return Concatenate{} }) }

func (Concatenate) signature() signature {
	return signature{op: spec.ConcatenateDataset, inputs: 2, version: 2}
}

func (Concatenate) outline(in []*Dataset) (outline, error) {
	o, second := in[0].outline, in[1].outline
	if !sameTypes(in[0], in[1]) {
		// The message is TensorFlow's, with its unfilled places.
		return o, invalid("input dataset and dataset to concatenate have different output_types %%s and %%s%s", second.typeList())
	}
	switch {
	case o.isCounted() && second.isCounted():
		o.cardinality += second.cardinality
	case o.cardinality != Infinite && second.cardinality != Infinite:
		o.cardinality = Unknown
	default:
		o.cardinality = Infinite
	}
	// The second input may never be opened, so what it holds is not counted.
	o.merge(second)
	o.elements += second.elements
	return o, nil
}

func (Concatenate) open(c *call, d *Dataset) cursor {
	return &concatenator{inputs: inputs{opened(c, d, 0), {}}, second: d.inputs[1]}
}

// A concatenator reads the last of its inputs that is open. As in TensorFlow,
// the first stays open beside the second, and so is part of a checkpoint.
type concatenator struct {
	inputs
	second *Dataset
}

func (s *concatenator) next(c *call) (Element, error) {
	if first, second := &s.inputs[0], &s.inputs[1]; first.isOpen() && !second.isOpen() {
		if e, err := first.readAndKeep(c); err != ErrEnd {
			return e, err
		}
		if s.second.held > MaxHeldBytes {
			return Element{}, errHeld
		}
		second.open(c, s.second)
	}
	e, err := s.inputs[1].read(c)
	if err == ErrEnd {
		s.release(c)
	}
	return e, err
}

func (s *concatenator) transfer(c *call, k *codec) {
	s.inputs[0].transferInput(c, k, nil)
	s.inputs[1].transferInput(c, k, s.second)
}
