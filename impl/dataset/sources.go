package dataset

import "math"

// A leaper is a cursor that can pass over elements in constant time.
type leaper interface {
	// leap has the effect of n reads, of which any may find the end.
	leap(n int64)
}

// empty is the cursor of Take(0), Repeat(0) and Skip of a negative count.
type empty struct{}

func (empty) next(*call) (Element, error) { return Element{}, errEnd }
func (empty) save(*call, *encoder)        {}
func (empty) restore(*call, *decoder)     {}

// A ranger is the cursor of Range.
type ranger struct {
	value, stop, step int64
	overflowed        bool // the next value does not fit an int64
}

// valuesLeft counts value, value+step, ... that fall short of stop.
func valuesLeft(value, stop, step int64) uint64 {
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
		return Element{}, errEnd
	}
	s.value += s.step
	s.overflowed = (s.value < value) != (s.step < 0)
	return Element{n: value}, nil
}

func (s *ranger) leap(n int64) {
	if steps := min(uint64(n), valuesLeft(s.value, s.stop, s.step)); steps > 0 && !s.overflowed {
		s.value += int64(steps-1) * s.step
		s.next(nil) // only the last step can overflow
	}
}

func (s *ranger) save(_ *call, w *encoder) {
	w.int(s.value)
	w.bool(s.overflowed)
}

func (s *ranger) restore(_ *call, r *decoder) { s.value, s.overflowed = r.int(), r.bool() }

// A sampler is the cursor of Random.
type sampler struct {
	seeds   *generator
	samples samples
}

func (s *sampler) next(*call) (Element, error) { return Element{n: int64(s.samples.next())}, nil }

func (s *sampler) leap(n int64) {
	stream := s.samples.rest()
	stream.Skip(uint64(n))
	s.samples.reset(stream)
}

func (s *sampler) save(c *call, w *encoder) {
	s.seeds.save(c, w)
	w.stream(s.samples.rest())
}

func (s *sampler) restore(c *call, r *decoder) {
	s.seeds.restore(c, r)
	s.samples.reset(r.stream())
}

// A slicer is the cursor of Slices.
type slicer struct {
	rows       *tuple
	row, count int64
}

func (s *slicer) next(*call) (Element, error) {
	if s.row >= s.count {
		return Element{}, errEnd
	}
	s.row++
	return Element{n: s.row - 1, tuple: s.rows}, nil
}

func (s *slicer) leap(n int64)                { s.row += min(n, max(s.count-s.row, 0)) }
func (s *slicer) save(_ *call, w *encoder)    { w.int(s.row) }
func (s *slicer) restore(_ *call, r *decoder) { s.row = r.count(math.MaxInt64) }
