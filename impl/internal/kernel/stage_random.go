package kernel

import "github.com/sluice/sluice/spec"

// Random gives the samples of a stream as int64 scalars, without end.
type Random struct{ Seeds Seeds }

func init() { register(func() Stage { return new(Random) }) }

func (s *Random) signature() signature {
	return signature{op: spec.RandomDataset, numbers: []*int64{&s.Seeds.Seed, &s.Seeds.Seed2}, flags: []*bool{&s.Seeds.Fresh}, seeds: &s.Seeds}
}

func (*Random) outline([]*Dataset) (outline, error) { return outlineOfNumbers(Infinite, endless), nil }

func (s *Random) open(c *call, d *Dataset) cursor {
	return &sampler{shared: d.shared, samples: samples{start: d.shared.draw(c, &s.Seeds)}}
}

type sampler struct {
	noInput
	shared  *Shared
	samples samples
}

func (s *sampler) next(*call) (Element, error) { return Element{n: int64(s.samples.next())}, nil }

func (s *sampler) seek(n int64) {
	stream := s.samples.rest()
	stream.Skip(uint64(n))
	s.samples.reset(stream)
}

func (s *sampler) transfer(c *call, k *codec) {
	s.shared.transferCount(c, k)
	s.samples.reset(k.stream(s.samples.rest()))
}
