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

func (shuffleStage) rule() string {
	return "fills its buffer, gives item r mod length for the next Philox sample r, and moves item 0 into the gap"
}

func (h shuffleStage) outline(inputs []outline) (outline, error) {
	if h.capacity() <= 0 {
		return outline{}, badArgument("buffer_size must be greater than zero or UNKNOWN_CARDINALITY")
	}
	return inputs[0], nil
}

func (h shuffleStage) open(s *dataStep, it *Iterator) { it.Samples = s.drawSeeds(it.Of, h.seeds) }

func (h shuffleStage) read(s *dataStep, it *Iterator) (Value, error) {
	if it.Lists == nil {
		it.Lists = []List{newList(h.capacity())}
		s.openInputs(it)
	}
	l := &it.Lists[0]

	// 1. Fill the list. An error keeps what has been read, and draws nothing.
	elements, err := s.readUpTo(it, l.Capacity-l.Length)
	if l.append(elements...); err != nil {
		return Value{}, err
	}

	// 2. If it is empty, report the end.
	if l.Length == 0 {
		return endOfSequence()
	}
	return s.drawFrom(l, &it.Samples, false), nil
}

// drawFrom takes an element out of l, which is short if it has room while more is to come.
func (s *dataStep) drawFrom(l *List, samples *Sampler, short bool) Value {
	// 3. Draw the result.
	trace := s.tracer.Pick(*samples, *l, short)
	j := samples.next() % l.Length
	e := l.At(j)
	if trace != nil {
		e.Trace, l.LastPick = trace, trace
	}

	// 4. Close the gap with item 0. The next read refills the list.
	l.put(j, l.At(0))
	l.removeFirst()
	return e
}

func (shuffleStage) restore(s *dataStep, it, stored *Iterator) error {
	return s.reopenAndRestore(it, stored, 0)
}

func (h shuffleStage) structure() string { return fmt.Sprint(h.bufferSize) }

func (h shuffleStage) describe(*Iterator) string { return fmt.Sprintf("shuffle(%d)", h.bufferSize) }
