package kernel

import (
	"math"
	"slices"
	"strconv"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/spec"
)

// WholeInput is the buffer size that has no limit.
const WholeInput = -2

// Shuffle gives its input in a random order. If Fused, it is ShuffleAndRepeat,
// and gives Count epochs, or endlessly many for -1.
type Shuffle struct {
	BufferSize int64
	Seeds      Seeds
	Fused      bool
	Count      int64

	// Outgrown is what [Iterator.Doubts] gets if the buffer has no limit and a later
	// epoch is longer than the first. TensorFlow then mislays what it holds.
	Outgrown *problem.Doubt
}

func init() {
	register(func() Stage { return new(Shuffle) })
	register(func() Stage { return &Shuffle{Fused: true} })
}

func (s *Shuffle) signature() signature {
	sig := signature{
		op: spec.ShuffleDataset, inputs: 1, seeds: &s.Seeds, structure: strconv.FormatInt(s.BufferSize, 10),
		numbers: []*int64{&s.BufferSize, &s.Seeds.Seed, &s.Seeds.Seed2}, flags: []*bool{&s.Seeds.Fresh},
	}
	if s.Fused {
		sig.op, sig.numbers = spec.ShuffleAndRepeatDataset, append(sig.numbers, &s.Count)
	}
	return sig
}

// maxEpochsHeld is the number of epochs at which TensorFlow's fused stage stops
// reading ahead, however much room its buffer has.
const maxEpochsHeld = 4

func (s *Shuffle) outline(in []*Dataset) (outline, error) {
	if !s.Fused {
		s.Count = 1
	}
	o := in[0].outline
	switch {
	case s.BufferSize <= 0 && s.BufferSize != WholeInput:
		return o, invalid("buffer_size must be greater than zero or UNKNOWN_CARDINALITY")
	case s.Count <= 0 && s.Count != -1:
		return o, invalid("count must be greater than zero or equal to -1.")
	case s.Count == -1:
		o.cardinality = Infinite
	case o.isCounted():
		o.cardinality *= s.Count
	}
	o.held += o.kept * s.mostHeld(o.elements)
	o.elements = times(o.elements, s.Count)
	return o, nil
}

// mostHeld returns how many elements the buffer comes to hold, given those of an epoch.
func (s *Shuffle) mostHeld(epoch float64) float64 {
	if s.BufferSize == WholeInput {
		return epoch
	}
	return min(float64(s.BufferSize), times(epoch, s.Count), epoch*maxEpochsHeld)
}

func (s *Shuffle) open(c *call, d *Dataset) cursor {
	return &shuffler{
		args: s, dataset: d, samples: samples{start: d.shared.draw(c, &s.Seeds)},
		list: ring{expected: int(min(s.mostHeld(d.inputs[0].elements), maxElements))},
	}
}

type shuffler struct {
	input
	args    *Shuffle
	dataset *Dataset
	samples samples // of the oldest epoch in the list
	opened  int64   // how often the input has been opened
	fed     bool    // the input has given an element
	whole   int64   // elements held when the input first ended, and at least 1 from then on
	list    ring
	epochs  []int // how many elements of the list belong to each epoch, oldest first
	owed    int64 // empty epochs before those, which are counted so that they cannot pile up
}

func (s *shuffler) next(c *call) (Element, error) {
	if err := s.fill(c); err != nil {
		return Element{}, err
	}
	if s.list.len == 0 {
		return Element{}, ErrEnd
	}
	for ; s.owed > 0; s.owed-- {
		if err := c.poll(); err != nil {
			return Element{}, err
		}
		s.reseed(c)
	}
	for s.epochs[0] == 0 {
		s.epochs = slices.Delete(s.epochs, 0, 1)
		s.reseed(c)
	}
	j := s.samples.next() % uint32(s.epochs[0])
	s.epochs[0]--
	return s.list.take(int(j)), nil
}

// run makes the reads that stay in the oldest epoch while the list either takes
// in one element for each that it gives, or takes in none.
func (s *shuffler) run(c *call, t *tuple, dst []int64) int {
	list := &s.list
	if list.len == 0 || s.owed > 0 || list.tuples != nil || list.common != t {
		return 0
	}
	dst = dst[:min(len(dst), s.epochs[0])]
	refills := s.isOpen()
	switch {
	case !refills && s.args.Count >= 0 && s.opened >= s.args.Count:
	case refills && s.fed && len(s.epochs) < maxEpochsHeld && int64(list.len) == s.args.BufferSize-1 && list.len < len(list.numbers):
		dst = dst[:s.readRun(c, t, dst)]
	default:
		return 0
	}

	// The places come first, so that the loop over the buffer has no other work.
	var places [maxRun]int32
	for i := range dst {
		if refills {
			s.epochs[len(s.epochs)-1]++
		}
		places[i] = int32(s.samples.next() % uint32(s.epochs[0]))
		s.epochs[0]--
	}
	list.exchange(places[:len(dst)], dst, refills)
	return len(dst)
}

func (s *shuffler) reseed(c *call) {
	c.work++
	s.samples.reset(s.dataset.shared.draw(c, &s.args.Seeds))
}

// fill appends input elements to the list while there is room.
func (s *shuffler) fill(c *call) error {
	for s.wantsMore() {
		if s.list.isFull() {
			return errHeld
		}
		if err := c.poll(); err != nil {
			return err
		}
		if !s.isOpen() {
			s.openEpoch(c)
		}
		switch e, err := s.read(c); {
		case err == nil:
			if s.args.BufferSize == WholeInput && s.whole > 0 && int64(s.list.len) >= s.whole {
				c.doubt(s.args.Outgrown)
			}
			s.list.push(e)
			s.epochs[len(s.epochs)-1]++
			s.fed = true
		case err != ErrEnd:
			return err
		case !s.fed && s.args.Count < 0:
			return nil // endless epochs of nothing
		case s.whole == 0:
			s.whole = int64(max(s.list.len, 1))
		}
	}
	return nil
}

func (s *shuffler) wantsMore() bool {
	switch a := s.args; {
	case !s.isOpen() && a.Count >= 0 && s.opened >= a.Count:
		return false
	case len(s.epochs) >= maxEpochsHeld && s.list.len > 0:
		return false
	case a.BufferSize == WholeInput:
		// TensorFlow reads to the end of the epoch that it is about to give
		// from, and otherwise acts as if the buffer size were one epoch.
		unfinished := s.isOpen() && s.epochs[len(s.epochs)-1] == s.list.len
		return unfinished || s.whole == 0 || int64(s.list.len) < s.whole
	}
	return int64(s.list.len) < s.args.BufferSize
}

func (s *shuffler) openEpoch(c *call) {
	if len(s.epochs) == maxEpochsHeld { // and so all are empty
		s.epochs, s.owed = s.epochs[:maxEpochsHeld-1], min(s.owed+1, maxOwed)
	}
	s.open(c, s.dataset.inputs[0])
	s.epochs = append(s.epochs, 0)
	if s.opened < math.MaxInt64 {
		s.opened++
	}
}

const maxOwed = math.MaxInt64 / 2

func (s *shuffler) transfer(c *call, k *codec) {
	source := s.dataset.inputs[0]
	s.dataset.shared.transferCount(c, k)
	s.samples.reset(k.stream(s.samples.rest()))
	s.opened = k.natural(s.opened)
	if s.owed > 0 {
		k.version = max(k.version, 2)
	}
	fedAndOwed := k.natural(Bit(s.fed) + 2*s.owed)
	s.fed, s.owed = fedAndOwed%2 == 1, fedAndOwed/2
	s.whole = k.count(s.whole, maxElements)
	limit, first := s.args.BufferSize, 0
	if limit == WholeInput {
		limit = maxElements
	}
	s.epochs = list(k, s.epochs, maxEpochsHeld, func(_, n int) int {
		n = s.list.transfer(k, source, first, n, limit)
		first += n
		return n
	})
	s.transferInput(c, k, source)
	if s.isOpen() && len(s.epochs) == 0 {
		k.fail("a shuffle has an open input but no epoch")
	}
}
