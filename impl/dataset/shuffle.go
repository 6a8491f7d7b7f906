package dataset

import (
	"math"
	"slices"
)

// maxEpochsHeld is the number of epochs at which TensorFlow's fused stage stops
// reading ahead, however much room its buffer has.
const maxEpochsHeld = 4

// A shuffler is the cursor of ShuffleAndRepeat, and of Shuffle, which is the
// same with a count of one epoch.
type shuffler struct {
	dataset *Dataset
	samples samples // of the oldest epoch in the list
	input   input
	opened  int64 // how often the input has been opened
	fed     bool  // the input has given an element
	whole   int64 // elements held when the input first ended, and at least 1 from then on
	list    ring
	epochs  []int // how many elements of the list belong to each epoch, oldest first
}

func (s *shuffler) next(c *call) (Element, error) {
	if err := s.fill(c); err != nil {
		return Element{}, err
	}
	if s.list.len == 0 {
		return Element{}, errEnd
	}
	for s.epochs[0] == 0 {
		s.finishEpoch(c)
	}
	chosen := s.list.at(int(s.samples.next() % uint32(s.epochs[0])))
	e := *chosen
	*chosen = *s.list.at(0)
	s.list.dropFirst()
	s.epochs[0]--
	return e, nil
}

func (s *shuffler) finishEpoch(c *call) {
	s.epochs = slices.Delete(s.epochs, 0, 1)
	s.samples.reset(s.dataset.seeds.draw(c))
}

// fill appends input elements to the list while there is room.
func (s *shuffler) fill(c *call) error {
	for s.wantsMore() {
		if s.list.len == maxElements {
			return errHeld
		}
		if err := c.poll(); err != nil {
			return err
		}
		if !s.input.isOpen() {
			s.openEpoch(c)
		}
		switch e, err := s.input.read(c); {
		case err == nil:
			s.list.push(e)
			s.epochs[len(s.epochs)-1]++
			s.fed = true
		case err != errEnd:
			return err
		case !s.fed && s.dataset.count < 0:
			return nil // endless epochs of nothing
		case s.whole == 0:
			s.whole = int64(max(s.list.len, 1))
		}
	}
	return nil
}

func (s *shuffler) wantsMore() bool {
	d := s.dataset
	switch {
	case !s.input.isOpen() && d.count >= 0 && s.opened >= d.count:
		return false
	case len(s.epochs) >= maxEpochsHeld && s.list.len > 0:
		return false
	case d.length == WholeInput:
		// TensorFlow reads to the end of the epoch that it is about to give
		// from, and otherwise acts as if the buffer size were one epoch.
		unfinished := s.input.isOpen() && s.epochs[len(s.epochs)-1] == s.list.len
		return unfinished || s.whole == 0 || int64(s.list.len) < s.whole
	}
	return int64(s.list.len) < d.length
}

func (s *shuffler) openEpoch(c *call) {
	// Epochs of an empty input must not pile up.
	for s.list.len == 0 && len(s.epochs) > 0 {
		s.finishEpoch(c)
	}
	s.input.cursor = s.dataset.input.open(c)
	s.epochs = append(s.epochs, 0)
	if s.opened < math.MaxInt64 {
		s.opened++
	}
}

func (s *shuffler) save(c *call, w *encoder) {
	s.dataset.seeds.save(c, w)
	w.stream(s.samples.rest())
	w.int(s.opened)
	w.bool(s.fed)
	w.int(s.whole)
	w.int(int64(len(s.epochs)))
	first := 0
	for _, n := range s.epochs {
		w.int(int64(n))
		for i := range n {
			w.element(*s.list.at(first + i))
		}
		first += n
	}
	s.input.save(c, w)
}

func (s *shuffler) restore(c *call, r *decoder) {
	d := s.dataset
	d.seeds.restore(c, r)
	s.samples.reset(r.stream())
	s.opened, s.fed = r.count(math.MaxInt64), r.bool()
	s.whole = r.count(maxElements)
	limit := int64(maxElements)
	if d.length != WholeInput {
		limit = min(limit, d.length)
	}
	s.epochs = make([]int, r.count(maxEpochsHeld))
	for i := range s.epochs {
		s.epochs[i] = int(r.count(limit - int64(s.list.len)))
		for n := s.epochs[i]; n > 0 && r.err == nil; n-- {
			s.list.push(r.element(d.input))
		}
	}
	s.input.restore(c, r, d.input)
	if s.input.isOpen() && len(s.epochs) == 0 {
		r.fail("a shuffle has an open input but no epoch")
	}
}

// A ring is a list that grows at the back and shrinks at the front. It takes
// memory as elements arrive, never from a declared buffer size.
type ring struct {
	slots      []Element // of a length that is a power of two
	first, len int
}

func (r *ring) at(i int) *Element { return &r.slots[(r.first+i)&(len(r.slots)-1)] }

func (r *ring) push(e Element) {
	if r.len == len(r.slots) {
		r.grow()
	}
	*r.at(r.len) = e
	r.len++
}

func (r *ring) grow() {
	slots := make([]Element, max(2*len(r.slots), 8))
	n := copy(slots, r.slots[r.first:])
	copy(slots[n:], r.slots[:r.first])
	r.slots, r.first = slots, 0
}

func (r *ring) dropFirst() {
	*r.at(0) = Element{}
	r.first = (r.first + 1) & (len(r.slots) - 1)
	r.len--
}
