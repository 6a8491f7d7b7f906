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

func (shuffleRepeatStage) rule() string {
	return "shuffles each of count epochs by itself, in one shared buffer, and draws new seeds as it moves on to the next"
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

func (h shuffleRepeatStage) read(s *dataStep, it *Iterator) (Value, error) {
	// 1. Fill the newest list, and start another whenever the input has ended.
	held := int64(0)
	for _, l := range it.Lists {
		held += l.Length
	}
	for h.wantsMore(it, held) {
		if !it.isOpen(0) {
			it.Position++
			it.Lists = append(it.Lists, newList(h.capacity()))
			s.openInputs(it)
		}
		elements, err := s.readUpTo(it, 1)
		if err != nil {
			return Value{}, err
		}
		if len(elements) == 1 {
			it.Lists[len(it.Lists)-1].append(elements...)
			it.Flag = true
			held++
		} else if !it.Flag && h.count == -1 {
			break // the input is empty
		} else if it.Limit == 0 {
			it.Limit = max(held, 1)
		}
	}

	// 2. If all are empty, report the end.
	if held == 0 {
		return endOfSequence()
	}

	// 3. Move on to the oldest epoch that has elements, with new seeds for each step.
	for it.Lists[0].Length == 0 {
		it.Lists, it.Samples = it.Lists[1:], s.drawSeeds(it.Of, h.seeds)
	}
	short := len(it.Lists) == 1 && it.isOpen(0) && held < h.capacity()
	return s.drawFrom(&it.Lists[0], &it.Samples, short), nil
}

func (h shuffleRepeatStage) wantsMore(it *Iterator, held int64) bool {
	switch {
	case !it.isOpen(0) && h.count != -1 && it.Position >= h.count:
		return false
	case len(it.Lists) >= maxEpochsHeld && held > 0:
		return false
	case h.bufferSize != wholeInput:
		return held < h.bufferSize
	}
	// With no limit, the epoch to draw from is read to its end.
	return it.Limit == 0 || held < it.Limit || it.isOpen(0) && it.Lists[len(it.Lists)-1].Length == held
}

func (h shuffleRepeatStage) describe(it *Iterator) string {
	return fmt.Sprintf("shuffle_and_repeat(%d, %d) reading epoch %d", h.bufferSize, h.count, it.Position)
}
