package kernel

import (
	"math"

	"github.com/sluice/sluice/spec"
)

// Skip gives what follows Count elements, or nothing if Count is negative.
type Skip struct{ Count int64 }

func init() { register(func() Stage { return new(Skip) }) }

func (s *Skip) signature() signature {
	return signature{op: spec.SkipDataset, inputs: 1, numbers: []*int64{&s.Count}, structure: emptyIf(s.Count < 0), noop: s.Count == 0}
}

func (s *Skip) differs() string {
	if s.Count > math.MaxInt32 {
		return "TensorFlow cuts the count of a skip to 32 bits"
	}
	return ""
}

func (s *Skip) outline(in []*Dataset) (outline, error) {
	o := in[0].outline
	if s.Count < 0 {
		if o.isCounted() {
			o.cardinality = 0
		}
		return o.unopened(), nil
	}
	if o.isCounted() {
		o.cardinality = max(o.cardinality-s.Count, 0)
	}
	o.elements = max(o.elements-float64(s.Count), 0)
	return o, nil
}

func (s *Skip) open(c *call, d *Dataset) cursor {
	if s.Count < 0 {
		return empty{}
	}
	return &skipper{input: opened(c, d, 0), count: s.Count}
}

type skipper struct {
	input
	count   int64
	skipped int64 // by attempts that succeeded
	passed  int64 // by the present attempt, which only a cancellation interrupts
}

func (s *skipper) next(c *call) (Element, error) {
	if s.skipped < s.count {
		if err := s.pass(c, s.count-s.skipped, &s.passed); err != nil {
			return Element{}, err
		}
		s.skipped = s.count
	}
	return s.read(c)
}

func (s *skipper) transfer(c *call, k *codec) {
	s.skipped = k.natural(s.skipped)
	s.passed = k.natural(s.passed)
	s.transferInput(c, k, nil)
}
