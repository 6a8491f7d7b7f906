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
