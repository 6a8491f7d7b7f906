package kernel

import (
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

func (s *cacher) transfer(c *call, k *codec) {
	shared, index, writing := s.dataset.shared, s.index, s.isOpen()
	if !k.exact {
		// TensorFlow restores the writer of a complete cache as a reader at the
		// end, even if it was another writer that got there.
		transferCache(c, k, s.dataset)
		if shared.cache != nil && writing {
			index, writing = int64(shared.cache.len), false
		}
	}
	if k.reading {
		s.release(c)
	}
	if !k.bool(writing) {
		if index = k.natural(index); k.reading {
			s.index = index
		}
		if !k.exact && shared.cache == nil {
			k.refuse(status.Errorf(status.NotFound, "the checkpoint has a reader of a cache, but not the cache: a restore had emptied it"))
		}
		return
	}
	s.written.transfer(k, s.dataset, 0, s.written.len, maxElements)
	if !k.exact && shared.cache != nil {
		k.fail("a complete cache has a writer")
	}
	if k.reading {
		s.open(c, s.dataset.inputs[0])
	}
	s.cursor.transfer(c, k)
}

// transferCache writes or reads the cache of d, which is nil unless it is complete.
func transferCache(c *call, k *codec, d *Dataset) {
	c.lockShared()
	if !k.bool(d.shared.cache != nil) {
		d.shared.cache = nil
		return
	}
	if k.reading {
		d.shared.cache = new(ring)
	}
	d.shared.cache.transfer(k, d, 0, d.shared.cache.len, maxElements)
}
