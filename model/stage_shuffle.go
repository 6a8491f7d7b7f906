package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// shuffleStage gives its input in a random order. It has one list from its
// first read on.
type shuffleStage struct {
	bufferSize int64
	seeds      seeds
}

const wholeInput = -2 // the buffer_size that means no limit

func init() {
	stageOf[spec.ShuffleDataset] = func(c spec.Call) stage { return newShuffle(c.Attrs) }
}

func newShuffle(a spec.Attrs) shuffleStage {
	return shuffleStage{a.BufferSize, seeds{a.Seed, a.Seed2, a.ReshuffleEachIteration}}
}

func (h shuffleStage) capacity() int64 {
	if h.bufferSize == wholeInput {
		return noLimit
	}
	return h.bufferSize
}

func (h shuffleStage) outline(inputs []outline) (outline, error) {
	if h.capacity() <= 0 {
		return outline{}, badArgument("buffer_size must be greater than zero or UNKNOWN_CARDINALITY")
	}
	return inputs[0], nil
}

func (h shuffleStage) open(s *dataStep, it *iterator) { it.samples = s.drawSeeds(it.of, h.seeds) }

func (h shuffleStage) read(s *dataStep, it *iterator) (element, error) {
	if it.lists == nil {
		it.lists = []list{newList(h.capacity())}
		s.openInputs(it)
	}
	l := &it.lists[0]

	// 1. Fill the list. An error keeps what has been read, and draws nothing.
	elements, err := s.readUpTo(it, l.capacity-l.length)
	if l.append(elements...); err != nil {
		return element{}, err
	}

	// 2. If it is empty, report the end.
	if l.length == 0 {
		return endOfSequence()
	}
	return drawFrom(l, &it.samples), nil
}

func drawFrom(l *list, samples *sampler) element {
	// 3. Draw the result.
	j, e := samples.choose(l)

	// 4. Close the gap with item 0. The next read refills the list.
	l.put(j, l.at(0))
	l.removeFirst()
	return e
}

func (shuffleStage) restore(s *dataStep, it, stored *iterator) error {
	return s.reopenAndRestore(it, stored, 0)
}

func (h shuffleStage) structure() string { return fmt.Sprint(h.bufferSize) }

func (h shuffleStage) describe(it *iterator) string {
	return fmt.Sprintf("shuffle(%d) at sample %d holding %s", h.bufferSize, it.samples.drawn, it.describeLists())
}
