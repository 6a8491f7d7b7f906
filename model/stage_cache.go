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
type cacheStage struct{}

func init() {
	stageOf[spec.CacheDataset] = func(spec.Call) stage { return cacheStage{} }
}

func (cacheStage) outline(inputs []outline) (outline, error) { return inputs[0], nil }

func (cacheStage) open(s *dataStep, it *iterator) {
	if !s.sharedBy(it.of).complete {
		it.lists = []list{newList(noLimit)}
		s.openInputs(it)
	}
}

func (cacheStage) read(s *dataStep, it *iterator) (element, error) {
	if writer := it.isOpen(0); !writer {
		cache := s.sharedBy(it.of).cache
		if it.position >= cache.length {
			return endOfSequence()
		}
		it.position++
		return cache.at(it.position - 1), nil
	}

	written := &it.lists[0]
	e, err := s.read(it.inputs[0])
	if err == nil {
		written.append(e)
	}
	// The first writer to have all the elements hands them over.
	all := err == errEndOfSequence || err == nil && written.length == it.of.cardinality
	if all && !s.sharedBy(it.of).complete {
		s.share(it.of, shared{cache: *written, complete: true})
		*written = newList(noLimit)
	}
	return e, err
}

// restore finds the dataset's cache already set to the stored one.
func (cacheStage) restore(s *dataStep, it, stored *iterator) error {
	switch writer := stored.isOpen(0); {
	case stored.saved.complete && writer:
		// It becomes a reader at the end, even if another writer completed the cache.
		it.dropInputs()
		it.lists, it.position = nil, stored.saved.cache.length
		return nil
	case !stored.saved.complete && !writer:
		return status.Errorf(status.NotFound, "the checkpoint is of the reader of a cache that a restore had emptied")
	}
	return s.reopenAndRestore(it, stored, 0)
}

func (cacheStage) structure() string { return "" }

func (cacheStage) describe(it *iterator) string {
	if it.isOpen(0) {
		return fmt.Sprintf("cache writer holding %d", it.lists[0].length)
	}
	return fmt.Sprintf("cache reader at %d", it.position)
}
