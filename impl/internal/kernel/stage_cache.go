package kernel

import (
	"math"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// Cache gives its input until one iterator has seen all of it, and from then on
// what that iterator saw.
type Cache struct{}

func init() { register(func() Stage { return Cache{} }) }

func (Cache) signature() signature {
	return signature{op: spec.CacheDataset, inputs: 1, caches: true, version: 2}
}

// outline counts nothing as held: a cache fills only as far as it is read.
func (Cache) outline(in []*Dataset) (outline, error) { return in[0].outline, nil }

func (Cache) open(c *call, d *Dataset) cursor {
	s := &cacher{dataset: d}
	if c.lockShared(); d.shared.cache == nil {
		if d.varies {
			d.shared.watch.look(c)
		}
		s.open(c, d.inputs[0])
	}
	return s
}

// A cacher writes the cache if its input is open, and otherwise reads it.
type cacher struct {
	input
	dataset *Dataset
	written ring
	index   int64 // of the next element to read
}

func (s *cacher) next(c *call) (Element, error) {
	shared := s.dataset.shared
	if !s.isOpen() {
		if c.lockShared(); shared.cache == nil || s.index >= int64(shared.cache.len) {
			return Element{}, ErrEnd
		}
		s.index++
		return shared.cache.at(int(s.index - 1)), nil
	}

	if s.written.isFull() {
		return Element{}, errHeld
	}
	e, err := s.readAndKeep(c)
	if err == nil {
		s.written.push(e)
	}
	if err == ErrEnd || err == nil && int64(s.written.len) == s.dataset.cardinality {
		if c.lockShared(); shared.cache == nil && (!s.dataset.varies || shared.watch.change(c)) {
			complete := s.written
			shared.cache, s.written = &complete, ring{}
		}
	}
	return e, err
}

func (s *cacher) run(c *call, t *tuple, dst []int64) (k int) {
	if s.isOpen() {
		return 0
	}
	c.lockShared()
	for cache := s.dataset.shared.cache; cache != nil && k < len(dst) && s.index < int64(cache.len); k, s.index = k+1, s.index+1 {
		e := cache.at(int(s.index))
		if e.tuple != t {
			break
		}
		dst[k] = e.n
	}
	return k
}

func (s *cacher) save(c *call, w *encoder) {
	index, writing := s.index, s.isOpen()
	if !w.exact {
		// TensorFlow restores the writer of a complete cache as a reader at the
		// end, even if it was another writer that got there.
		saveCache(c, w, s.dataset)
		if cache := s.dataset.shared.cache; cache != nil && writing {
			index, writing = int64(cache.len), false
		}
	}
	if w.bool(writing); writing {
		s.written.save(w, s.dataset, 0, s.written.len)
		s.cursor.save(c, w)
	} else {
		w.int(index)
	}
}

func (s *cacher) restore(c *call, r *decoder) {
	if !r.exact {
		restoreCache(c, r, s.dataset)
	}
	if s.release(c); r.bool() {
		s.written.restore(r, s.dataset, maxElements)
		if !r.exact && s.dataset.shared.cache != nil {
			r.fail("a complete cache has a writer")
		}
		s.open(c, s.dataset.inputs[0])
		s.cursor.restore(c, r)
		return
	}
	if s.index = r.count(math.MaxInt64); !r.exact && s.dataset.shared.cache == nil {
		r.stop(status.Errorf(status.NotFound, "the checkpoint has a reader of a cache, but not the cache: a restore had emptied it"))
	}
}

func saveCache(c *call, w *encoder, d *Dataset) {
	c.lockShared()
	cache := d.shared.cache
	if w.bool(cache != nil); cache != nil {
		cache.save(w, d, 0, cache.len)
	}
}

func restoreCache(c *call, r *decoder, d *Dataset) {
	c.lockShared()
	if d.shared.cache = nil; r.bool() {
		d.shared.cache = new(ring)
		d.shared.cache.restore(r, d, maxElements)
	}
}
