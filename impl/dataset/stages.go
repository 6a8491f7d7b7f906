package dataset

import "math"

// An input is the cursor that a stage reads from. It is nil while it is not
// open, and is dropped as soon as it ends.
type input struct{ cursor cursor }

func (in *input) isOpen() bool { return in.cursor != nil }
func (in *input) drop()        { in.cursor = nil }

// read returns errEnd if the input is not open.
func (in *input) read(c *call) (Element, error) {
	if !in.isOpen() {
		return Element{}, errEnd
	}
	c.work++
	e, err := in.cursor.next(c)
	if err == errEnd {
		in.drop()
	}
	return e, err
}

func (in *input) save(c *call, w *encoder) {
	w.bool(in.isOpen())
	if in.isOpen() {
		in.cursor.save(c, w)
	}
}

// restore carries a restore on towards the source, or stops it here if the
// stored input was not open. Repeat and Shuffle pass the dataset to open anew
// first, and the others nil: TensorFlow does so, and the seeds drawn show it.
func (in *input) restore(c *call, r *decoder, reopen *Dataset) {
	if !r.bool() {
		in.drop()
		return
	}
	if reopen != nil {
		in.cursor = reopen.open(c)
	}
	in.cursor.restore(c, r)
}

// A taker is the cursor of Take.
type taker struct {
	input        input
	count, taken int64
}

func (s *taker) next(c *call) (Element, error) {
	if s.count >= 0 && s.taken >= s.count {
		s.input.drop()
	}
	e, err := s.input.read(c)
	if err == nil && s.taken < math.MaxInt64 {
		s.taken++
	}
	return e, err
}

func (s *taker) save(c *call, w *encoder) {
	w.int(s.taken)
	s.input.save(c, w)
}

func (s *taker) restore(c *call, r *decoder) {
	s.taken = r.count(math.MaxInt64)
	s.input.restore(c, r, nil)
}

// A skipper is the cursor of Skip.
type skipper struct {
	input   input
	count   int64
	skipped int64 // by attempts that succeeded
	passed  int64 // by the present attempt, which only a cancellation interrupts
}

func (s *skipper) next(c *call) (Element, error) {
	if s.skipped < s.count {
		if err := s.pass(c, s.count-s.skipped); err != nil {
			if !isCancellation(err) {
				s.passed = 0 // the next read starts the whole count again
			}
			return Element{}, err
		}
		s.skipped, s.passed = s.count, 0
	}
	return s.input.read(c)
}

// pass discards input elements until the attempt has passed n.
func (s *skipper) pass(c *call, n int64) error {
	if source, ok := s.input.cursor.(leaper); ok {
		source.leap(max(n-s.passed, 0))
		return nil
	}
	for ; s.passed < n; s.passed++ {
		if err := c.poll(); err != nil {
			return err
		}
		if _, err := s.input.read(c); err != nil {
			return err
		}
	}
	return nil
}

func (s *skipper) save(c *call, w *encoder) {
	w.int(s.skipped)
	w.int(s.passed)
	s.input.save(c, w)
}

func (s *skipper) restore(c *call, r *decoder) {
	s.skipped, s.passed = r.count(math.MaxInt64), r.count(math.MaxInt64)
	s.input.restore(c, r, nil)
}

// A repeater is the cursor of Repeat with a positive count.
type repeater struct {
	input   input
	dataset *Dataset
	epoch   int64
}

func (s *repeater) next(c *call) (Element, error) {
	for s.input.isOpen() && s.epoch < s.dataset.count {
		if err := c.poll(); err != nil {
			return Element{}, err
		}
		if e, err := s.input.read(c); err != errEnd {
			return e, err
		}
		// TensorFlow opens the input even after the last epoch, drawing seeds.
		s.epoch++
		s.input.cursor = s.dataset.input.open(c)
	}
	s.input.drop()
	return Element{}, errEnd
}

func (s *repeater) save(c *call, w *encoder) {
	w.int(s.epoch)
	s.input.save(c, w)
}

func (s *repeater) restore(c *call, r *decoder) {
	s.epoch = r.count(math.MaxInt64)
	s.input.restore(c, r, s.dataset.input)
}

// A cycler is the cursor of Repeat with a negative count.
type cycler struct {
	input   input
	dataset *Dataset
	untried bool // the input has given nothing since it was opened
}

func (s *cycler) next(c *call) (Element, error) {
	for {
		if !s.input.isOpen() {
			s.input.cursor, s.untried = s.dataset.input.open(c), true
		}
		e, err := s.input.read(c)
		if err == nil {
			s.untried = false
		}
		// An empty input ends this read, which could otherwise never end.
		if err != errEnd || s.untried {
			return e, err
		}
	}
}

func (s *cycler) save(c *call, w *encoder) {
	if w.what == snapshotFormat {
		w.bool(s.untried)
	}
	s.input.save(c, w)
}

func (s *cycler) restore(c *call, r *decoder) {
	s.untried = r.what == snapshotFormat && r.bool() // TensorFlow does not store it
	s.input.restore(c, r, s.dataset.input)
}

// A batcher is the cursor of Batch.
type batcher struct {
	input   input
	dataset *Dataset
	pending []Element // empty between reads, unless one was cancelled
}

func (s *batcher) next(c *call) (Element, error) {
	err := s.gather(c)
	if isCancellation(err) {
		return Element{}, err
	}
	elements := s.pending
	s.pending = s.pending[:0]
	defer clear(elements)
	if err == nil || err == errEnd && len(elements) > 0 && !s.dataset.flag {
		c.work += int64(len(elements)) * int64(elements[0].width())
		return stack(elements)
	}
	return Element{}, err
}

// gather reads until a whole batch is pending.
func (s *batcher) gather(c *call) error {
	for int64(len(s.pending)) < s.dataset.length {
		if len(s.pending) == maxElements {
			return errHeld
		}
		if err := c.poll(); err != nil {
			return err
		}
		e, err := s.input.read(c)
		if err != nil {
			return err
		}
		s.pending = append(s.pending, e)
	}
	return nil
}

func (s *batcher) save(c *call, w *encoder) {
	w.int(int64(len(s.pending)))
	for _, e := range s.pending {
		w.element(e)
	}
	s.input.save(c, w)
}

func (s *batcher) restore(c *call, r *decoder) {
	for n := r.count(min(s.dataset.length, maxElements)); n > 0 && r.err == nil; n-- {
		s.pending = append(s.pending, r.element(s.dataset.input))
	}
	s.input.restore(c, r, nil)
}
