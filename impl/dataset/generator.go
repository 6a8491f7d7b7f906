package dataset

import (
	"math/rand/v2"

	"github.com/sluice/sluice/philox"
)

// A generator hands seeds to the iterators of one Random or Shuffle dataset.
// It is the only state that iterators share.
type generator struct {
	seed, seed2 uint64
	fresh       bool   // each iterator gets a new pair, not the dataset's own
	used        uint64 // samples handed out as seeds; guarded by the seeds lock
}

// resolveSeeds replaces (0, 0) by a random pair.
func resolveSeeds(seed, seed2 int64) (int64, int64) {
	for seed == 0 && seed2 == 0 {
		seed, seed2 = int64(rand.Uint64()), int64(rand.Uint64())
	}
	return seed, seed2
}

// draw returns the stream of a new iterator or epoch.
func (g *generator) draw(c *call) philox.Stream {
	own := philox.NewStream(g.seed, g.seed2)
	if !g.fresh {
		return own
	}
	c.lockSeeds()
	own.Skip(g.used)
	g.used += 2
	return philox.NewStream(uint64(own.Uint32()), uint64(own.Uint32()))
}

func (g *generator) save(c *call, w *encoder) {
	c.lockSeeds()
	w.int(int64(g.used))
}

func (g *generator) restore(c *call, r *decoder) {
	c.lockSeeds()
	g.used = uint64(r.int())
}

// samples reads a stream in bulk, which is several times quicker than one by one.
type samples struct {
	start        philox.Stream // at buffer[0]
	used, filled int
	buffer       [64]uint32
}

func (s *samples) reset(stream philox.Stream) { s.start, s.used, s.filled = stream, 0, 0 }

// rest returns the stream of the samples that have not been used.
func (s *samples) rest() philox.Stream {
	stream := s.start
	stream.Skip(uint64(s.used))
	return stream
}

func (s *samples) next() uint32 {
	if s.used == s.filled {
		s.refill()
	}
	s.used++
	return s.buffer[s.used-1]
}

func (s *samples) refill() {
	stream := s.rest()
	s.start, s.used, s.filled = stream, 0, len(s.buffer)
	stream.Fill(s.buffer[:])
}
