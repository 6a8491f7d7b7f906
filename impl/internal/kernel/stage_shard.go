package kernel

import (
	"math"

	"github.com/sluice/sluice/spec"
)

// Shard gives every element whose position leaves Index when divided by Shards.
type Shard struct{ Shards, Index int64 }

func init() { register(func() Stage { return new(Shard) }) }

func (s *Shard) signature() signature {
	return signature{op: spec.ShardDataset, inputs: 1, numbers: []*int64{&s.Shards, &s.Index}, version: 2, noop: s.Shards == 1}
}

func (s *Shard) differs() string {
	if s.Shards > math.MaxInt32 {
		return "TensorFlow cuts the gaps of a shard to 32 bits"
	}
	return ""
}

func (s *Shard) outline(in []*Dataset) (outline, error) {
	o := in[0].outline
	if s.Shards <= 0 {
		return o, invalid("Number of shards must be greater than zero (currently num_shards = %d).", s.Shards)
	}
	if s.Index < 0 || s.Index >= s.Shards {
		return o, invalid("Index must be between 0 and %d (currently index = %d).", s.Shards-1, s.Index)
	}
	if n := o.cardinality; o.isCounted() {
		if o.cardinality = n / s.Shards; n%s.Shards > s.Index {
			o.cardinality++
		}
	}
	o.elements = math.Floor(o.elements / float64(s.Shards))
	return o, nil
}

func (s *Shard) open(c *call, d *Dataset) cursor { return &sharder{input: opened(c, d, 0), args: s} }

type sharder struct {
	input
	args     *Shard
	position int64 // of the next input element, not counting those in passed
	passed   int64 // by the present attempt, which only a cancellation interrupts
}

func (s *sharder) next(c *call) (Element, error) {
	gap := s.args.Index - s.position%s.args.Shards
	if gap < 0 {
		gap += s.args.Shards
	}
	if err := s.pass(c, gap, &s.passed); err != nil {
		return Element{}, err
	}
	s.advance(gap)
	e, err := s.read(c)
	if err == nil {
		s.advance(1)
	}
	return e, err
}

// advance moves the position on. Only the remainder counts, so it cannot overflow.
func (s *sharder) advance(n int64) {
	sum := uint64(s.position) + uint64(n)
	if sum > math.MaxInt64 {
		sum %= uint64(s.args.Shards)
	}
	s.position = int64(sum)
}

func (s *sharder) transfer(c *call, k *codec) {
	s.position = k.natural(s.position)
	s.passed = k.natural(s.passed)
	s.transferInput(c, k, nil)
}
