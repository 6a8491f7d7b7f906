package kernel

import (
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// DirectedInterleave reads its first input, the selector, for the index of the
// other input to read next.
type DirectedInterleave struct{ StopOnEmpty bool }

func init() { register(func() Stage { return new(DirectedInterleave) }) }

func (s *DirectedInterleave) signature() signature {
	return signature{op: spec.DirectedInterleaveDataset, inputs: several, flags: []*bool{&s.StopOnEmpty}, version: 2}
}

var errSelector = invalid("The selector input must be a dataset of scalar int64 elements.")

func (*DirectedInterleave) outline(inputs []*Dataset) (outline, error) {
	if len(inputs) < 2 {
		return outline{}, invalid("a directed interleave needs a dataset to choose from")
	}
	if c := inputs[0].columns; len(c) != 1 || c[0].DType != tensor.Int64 || !c[0].Shape.Matches(nil) {
		return outline{}, errSelector
	}
	o := inputs[1].outline
	o.cardinality, o.elements, o.held = Unknown, 0, inputs[0].held
	for i, in := range inputs[1:] {
		if !sameTypes(inputs[1], in) {
			return o, invalid("All inputs must have the same output_dtypes. First input has types %s, and input %d has types %s",
				o.typeList(), i, in.typeList())
		}
		o.merge(in.outline)
		if o.held += in.held; in.cardinality == Infinite {
			o.cardinality = Infinite
		}
	}
	return o, nil
}

func (s *DirectedInterleave) open(c *call, d *Dataset) cursor {
	return &director{inputs: openAll(c, d), stopOnEmpty: s.StopOnEmpty}
}

type director struct {
	inputs
	stopOnEmpty bool
	chosen      int64 // the input that a cancelled read was on, or 0
}

func (s *director) next(c *call) (Element, error) {
	for {
		if err := s.choose(c); err != nil {
			return Element{}, err
		}
		e, err := s.inputs[s.chosen].read(c)
		if err == nil || !isCancellation(err) {
			s.chosen = 0
		}
		if err != ErrEnd {
			return e, err
		}
		if s.stopOnEmpty || !slices.ContainsFunc(s.inputs[1:], func(in input) bool { return in.isOpen() }) {
			s.release(c)
		}
	}
}

// choose reads the selector until it names an input that has not ended.
func (s *director) choose(c *call) error {
	for s.chosen == 0 {
		if err := c.poll(); err != nil {
			return err
		}
		e, err := s.inputs[0].read(c)
		if err == ErrEnd {
			s.release(c)
		}
		if err != nil {
			return err
		}
		switch i, ok := e.Int64(); {
		case !ok:
			return errSelector
		case uint64(i) >= uint64(len(s.inputs)-1):
			return invalid("Selector index out of range: %d >= %d", i, len(s.inputs)-1)
		case s.inputs[i+1].isOpen():
			s.chosen = i + 1
		}
	}
	return nil
}

func (s *director) transfer(c *call, k *codec) {
	s.chosen = k.count(s.chosen, int64(len(s.inputs)-1))
	s.transferInputs(c, k)
}
