package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// shuffleRepeatStage gives count shuffled epochs, or endlessly many if count is
// -1. It has a list for each epoch that it holds, oldest first, and the lists
// share the buffer. Its position is how often it has opened its input, and its
// flag says that the input has given an element. If the buffer has no limit, the
// iterator's limit is what the lists held when the input first ended.
type shuffleRepeatStage struct {
	shuffleStage
	count int64
}

const maxEpochsHeld = 4

func init() {
	stageOf[spec.ShuffleAndRepeatDataset] = func(c spec.Call) stage { return shuffleRepeatStage{newShuffle(c.Attrs), c.Attrs.Count} }
}

func (h shuffleRepeatStage) outline(inputs []outline) (outline, error) {
	switch in, err := h.shuffleStage.outline(inputs); {
	case err != nil:
		return in, err
	case h.count <= 0 && h.count != -1:
		return in, badArgument("count must be greater than zero or equal to -1.")
	case h.count == -1:
		return in.withCardinality(infinite), nil
	case in.counted():
		return in.withCardinality(in.cardinality * h.count), nil
	default:
		return in, nil
	}
}

func (h shuffleRepeatStage) read(s *dataStep, it *iterator) (element, error) {
	// 1. Fill the newest list, and start another whenever the input has ended.
	held := int64(0)
	for _, l := range it.lists {
		held += l.length
	}
	for h.wantsMore(it, held) {
		if !it.isOpen(0) {
			it.position++
			it.lists = append(it.lists, newList(h.capacity()))
			s.openInputs(it)
		}
		elements, err := s.readUpTo(it, 1)
		if err != nil {
			return element{}, err
		}
		if len(elements) == 1 {
			it.lists[len(it.lists)-1].append(elements...)
			it.flag = true
			held++
		} else if !it.flag && h.count == -1 {
			break // the input is empty
		} else if it.limit == 0 {
			it.limit = max(held, 1)
		}
	}

	// 2. If all are empty, report the end.
	if held == 0 {
		return endOfSequence()
	}

	// 3. Move on to the oldest epoch that has elements, with new seeds for each step.
	for it.lists[0].length == 0 {
		it.lists, it.samples = it.lists[1:], s.drawSeeds(it.of, h.seeds)
	}
	if len(it.lists) == 1 && it.isOpen(0) && held < h.capacity() {
		s.chooseEarly(it.samples)
	}
	return drawFrom(&it.lists[0], &it.samples), nil
}

func (h shuffleRepeatStage) wantsMore(it *iterator, held int64) bool {
	switch {
	case !it.isOpen(0) && h.count != -1 && it.position >= h.count:
		return false
	case len(it.lists) >= maxEpochsHeld && held > 0:
		return false
	case h.bufferSize != wholeInput:
		return held < h.bufferSize
	}
	// With no limit, the epoch to draw from is read to its end.
	return it.limit == 0 || held < it.limit || it.isOpen(0) && it.lists[len(it.lists)-1].length == held
}

func (h shuffleRepeatStage) describe(it *iterator) string {
	return fmt.Sprintf("shuffle_and_repeat(%d, %d) reading epoch %d, at sample %d holding %s",
		h.bufferSize, h.count, it.position, it.samples.drawn, it.describeLists())
}
