package kernel

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/philox"
)

// Shared is the state that the iterators of one dataset have in common: its
// seed generator or its cache.
type Shared struct {
	rank uint64 // locks are taken in this order
	mu   sync.Mutex
	contents
}

type contents struct {
	used  uint64 // samples handed out as seeds
	cache *ring  // nil until it is complete, and never changed
	watch watch
}

var sharedMade atomic.Uint64

// NewShared returns the state of a dataset that has not been read.
func NewShared() *Shared { return &Shared{rank: sharedMade.Add(1)} }

// Seeds are the arguments of a seed generator.
type Seeds struct {
	Seed, Seed2 int64
	Fresh       bool // each iterator gets a new pair, not the dataset's own

	// picked says that the pair is a random one. A restore then replaces it by the
	// checkpoint's, so it may be read only under the generator's lock.
	picked bool
}

// Resolve replaces (0, 0) by a random pair.
func (s *Seeds) Resolve() {
	for s.Seed == 0 && s.Seed2 == 0 {
		s.Seed, s.Seed2, s.picked = int64(rand.Uint64()), int64(rand.Uint64()), true
	}
}

// draw returns the stream of a new iterator or epoch.
func (g *Shared) draw(c *call, s *Seeds) philox.Stream {
	if s.Fresh || s.picked {
		c.lockShared()
	}
	own := philox.NewStream(uint64(s.Seed), uint64(s.Seed2))
	if !s.Fresh {
		return own
	}
	own.Skip(g.used)
	if g.watch.change(c) {
		g.used += 2
	}
	return philox.NewStream(uint64(own.Uint32()), uint64(own.Uint32()))
}

func (g *Shared) transferCount(c *call, k *codec) {
	c.lockShared()
	g.used = uint64(k.int(int64(g.used)))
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
