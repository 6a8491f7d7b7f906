package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// cacheStage gives its input once, and from then on what that gave.
//
// An iterator that is opened while the dataset's cache is not complete is a
// writer. It reads the input, which it never drops, and keeps the elements in
// its one list. Any other is a reader, whose position is the next element.
type cacheStage struct{ plain }

func init() {
	stageOf[spec.CacheDataset] = func(spec.Call) stage { return cacheStage{} }
}

func (cacheStage) rule() string {
	return "gives its input until one iterator has read it all, and to later iterators what that one read"
}

func (cacheStage) outline(inputs []outline) (outline, error) { return inputs[0], nil }

func (cacheStage) open(s *dataStep, it *Iterator) {
	if !s.sharedBy(it.Of).CacheComplete {
		it.Lists = []List{newList(noLimit)}
		s.openInputs(it)
	}
}

func (cacheStage) read(s *dataStep, it *Iterator) (Value, error) {
	if writer := it.isOpen(0); !writer {
		cache := s.sharedBy(it.Of).Cache
		if it.Position >= cache.Length {
			return endOfSequence()
		}
		it.Position++
		return cache.At(it.Position - 1), nil
	}

	written := &it.Lists[0]
	e, err := s.read(it.Inputs[0])
	if err == nil {
		written.append(e)
	}
	// The first writer to have all the elements hands them over.
	all := err == errEndOfSequence || err == nil && written.Length == it.Of.cardinality
	if all && !s.sharedBy(it.Of).CacheComplete {
		s.share(it.Of, Shared{Cache: *written, CacheComplete: true})
		*written = newList(noLimit)
	}
	return e, err
}

// restore finds the dataset's cache already set to the stored one.
func (cacheStage) restore(s *dataStep, it, stored *Iterator) error {
	switch writer := stored.isOpen(0); {
	case stored.Saved.CacheComplete && writer:
		// It becomes a reader at the end, even if another writer completed the cache.
		it.dropInputs()
		it.Lists, it.Position = nil, stored.Saved.Cache.Length
		return nil
	case !stored.Saved.CacheComplete && !writer:
		return status.Errorf(status.NotFound, "the checkpoint is of the reader of a cache that a restore had emptied")
	}
	return s.reopenAndRestore(it, stored, 0)
}

func (cacheStage) describe(it *Iterator) string {
	if it.isOpen(0) {
		return "cache writer"
	}
	return fmt.Sprintf("cache reader at %d", it.Position)
}
