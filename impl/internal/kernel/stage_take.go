package kernel

import (
	"math"

	"github.com/sluice/sluice/spec"
)

// Take gives the first Count elements, or all if Count is negative.
type Take struct{ Count int64 }

func init() { register(func() Stage { return new(Take) }) }

func (s *Take) signature() signature {
	return signature{op: spec.TakeDataset, inputs: 1, numbers: []*int64{&s.Count}, structure: emptyIf(s.Count == 0), noop: s.Count < 0}
}

func (s *Take) outline(in []*Dataset) (outline, error) {
	o := in[0].outline
	if o.cardinality == Infinite || o.isCounted() && s.Count != -1 && s.Count < o.cardinality {
		o.cardinality = s.Count
	}
	if s.Count == 0 {
		return o.unopened(), nil
	}
	if s.Count > 0 {
		o.elements = min(o.elements, float64(s.Count))
	}
	return o, nil
}

func (s *Take) open(c *call, d *Dataset) cursor {
	if s.Count == 0 {
		return empty{}
	}
	return &taker{input: opened(c, d, 0), count: s.Count}
}

type taker struct {
	input
	count, taken int64
}

func (s *taker) next(c *call) (Element, error) {
	if s.count >= 0 && s.taken >= s.count {
		s.release(c)
	}
	e, err := s.read(c)
	if err == nil && s.taken < math.MaxInt64 {
		s.taken++
	}
	return e, err
}

func (s *taker) transfer(c *call, k *codec) {
	s.taken = k.natural(s.taken)
	s.transferInput(c, k, nil)
}
