package kernel

import (
	"math"

	"github.com/sluice/sluice/spec"
)

// Range gives the int64 scalars Start, Start+Step, ... that fall short of Stop.
type Range struct{ Start, Stop, Step int64 }

func init() { register(func() Stage { return new(Range) }) }

func (s *Range) signature() signature {
	return signature{op: spec.RangeDataset, numbers: []*int64{&s.Start, &s.Stop, &s.Step}}
}

func (s *Range) differs() string {
	const reachable = 1 << 40 // elements, which would take TensorFlow days
	if n := RangeLength(s.Start, s.Stop, s.Step); n > 0 && n < reachable {
		if last := s.Start + int64(n-1)*s.Step; (last+s.Step < last) != (s.Step < 0) {
			return "TensorFlow's range overflows after its last element, and goes on"
		}
	}
	return ""
}

func (s *Range) outline([]*Dataset) (outline, error) {
	if s.Step == 0 {
		return outline{}, invalid("step must be a non-zero integer.")
	}
	n := RangeLength(s.Start, s.Stop, s.Step)
	if s.Stop == math.MaxInt64 { // how Python's enumerate counts
		return outlineOfNumbers(Infinite, float64(n)), nil
	}
	return outlineOfNumbers(int64(n), float64(n)), nil
}

func (s *Range) open(*call, *Dataset) cursor {
	return &ranger{value: s.Start, stop: s.Stop, step: s.Step}
}

type ranger struct {
	noInput
	value, stop, step int64
	overflowed        bool // the next value does not fit an int64
}

// RangeLength counts value, value+step, ... that fall short of stop.
func RangeLength(value, stop, step int64) uint64 {
	// The differences may not fit an int64, but are exact as unsigned numbers.
	switch {
	case step > 0 && value < stop:
		return (uint64(stop-value)-1)/uint64(step) + 1
	case step < 0 && value > stop:
		return (uint64(value-stop)-1)/uint64(-step) + 1
	}
	return 0
}

func (s *ranger) next(*call) (Element, error) {
	value := s.value
	if s.overflowed || s.step > 0 && value >= s.stop || s.step < 0 && value <= s.stop {
		return Element{}, ErrEnd
	}
	s.value += s.step
	s.overflowed = (s.value < value) != (s.step < 0)
	return Element{n: value}, nil
}

func (s *ranger) run(_ *call, t *tuple, dst []int64) int {
	left := RangeLength(s.value, s.stop, s.step)
	if t != nil || s.overflowed || left == 0 {
		return 0
	}
	dst = dst[:min(uint64(len(dst)), left-1)] // only the last step can overflow
	for i := range dst {
		dst[i] = s.value + int64(i)*s.step
	}
	s.value += int64(len(dst)) * s.step
	return len(dst)
}

func (s *ranger) seek(n int64) {
	if steps := min(uint64(n), RangeLength(s.value, s.stop, s.step)); steps > 0 && !s.overflowed {
		s.value += int64(steps-1) * s.step
		s.next(nil) // only the last step can overflow
	}
}

func (s *ranger) transfer(_ *call, k *codec) {
	s.value = k.int(s.value)
	s.overflowed = k.bool(s.overflowed)
}
