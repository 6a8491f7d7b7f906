package kernel

import "github.com/sluice/sluice/spec"

// Repeat gives Count epochs, or endlessly many if Count is negative.
type Repeat struct{ Count int64 }

func init() { register(func() Stage { return new(Repeat) }) }

func (s *Repeat) signature() signature {
	sig := signature{op: spec.RepeatDataset, inputs: 1, numbers: []*int64{&s.Count}, structure: emptyIf(s.Count == 0)}
	if s.Count < 0 {
		sig.structure = "endless"
	}
	return sig
}

func (s *Repeat) outline(in []*Dataset) (outline, error) {
	o := in[0].outline
	if s.Count == 0 {
		o.cardinality = 0
		return o.unopened(), nil
	}
	if s.Count == -1 && o.cardinality != 0 {
		o.cardinality = Infinite
	} else if o.isCounted() {
		o.cardinality *= s.Count
	}
	o.elements = times(o.elements, s.Count)
	return o, nil
}

func (s *Repeat) open(c *call, d *Dataset) cursor {
	switch {
	case s.Count == 0:
		return empty{}
	case s.Count < 0:
		return &cycler{input: opened(c, d, 0), source: d.inputs[0], untried: true}
	}
	return &repeater{input: opened(c, d, 0), source: d.inputs[0], count: s.Count}
}

// A repeater is the cursor of Repeat with a positive count.
type repeater struct {
	input
	source       *Dataset
	epoch, count int64
}

func (s *repeater) next(c *call) (Element, error) {
	for s.isOpen() && s.epoch < s.count {
		if err := c.poll(); err != nil {
			return Element{}, err
		}
		if e, err := s.read(c); err != ErrEnd {
			return e, err
		}
		// TensorFlow opens the input even after the last epoch, drawing seeds.
		s.epoch++
		s.open(c, s.source)
	}
	s.release(c)
	return Element{}, ErrEnd
}

func (s *repeater) run(c *call, t *tuple, dst []int64) int {
	if s.epoch >= s.count {
		return 0
	}
	return s.readRun(c, t, dst)
}

func (s *repeater) transfer(c *call, k *codec) {
	s.epoch = k.natural(s.epoch)
	s.transferInput(c, k, s.source)
}

// A cycler is the cursor of Repeat with a negative count.
type cycler struct {
	input
	source  *Dataset
	untried bool // the input has given nothing since it was opened
}

func (s *cycler) next(c *call) (Element, error) {
	for {
		if !s.isOpen() {
			s.open(c, s.source)
			s.untried = true
		}
		e, err := s.read(c)
		if err == nil {
			s.untried = false
		}
		// An empty input ends this read, which could otherwise never end.
		if err != ErrEnd || s.untried {
			return e, err
		}
	}
}

func (s *cycler) run(c *call, t *tuple, dst []int64) int {
	if s.untried {
		return 0
	}
	return s.readRun(c, t, dst)
}

func (s *cycler) transfer(c *call, k *codec) {
	if k.exact {
		s.untried = k.bool(s.untried)
	} else if k.reading {
		s.untried = false // TensorFlow does not store it
	}
	s.transferInput(c, k, s.source)
}
