package model

import (
	"math"
	"slices"

	"github.com/sluice/sluice/model/internal/chance"
	"github.com/sluice/sluice/model/internal/persistent"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

var errEndOfSequence = status.Errorf(status.OutOfRange, "End of sequence")

// An iterator is the state of one stage, and through input that of the stages
// before it. Those in a [Data] never change: a read works on a clone.
type iterator struct {
	of    *dataset
	input *iterator // nil while the input is not open
	progress
	list shuffleList
}

// progress holds an iterator's scalars.
type progress struct {
	// position is the next value of a Range, the next row of a TensorSlice, the
	// epoch of a finite Repeat, or how many elements a Take has given or a Skip
	// has discarded.
	position int64
	started  bool    // a Shuffle has opened its input; an endless Repeat's input has given an element
	overflow bool    // the next value of a Range is beyond int64
	samples  sampler // Random, Shuffle
	g        uint64  // in a checkpoint: the count of the dataset's seed generator
}

func (it *iterator) clone() *iterator {
	if it == nil {
		return nil
	}
	c := *it
	c.input = it.input.clone()
	return &c
}

func (it *iterator) fingerprint() persistent.Fingerprint {
	f := it.of.fingerprint
	for ; it != nil; it = it.input {
		f = f.Then(persistent.FingerprintOf(it.progress))
		if it.of.op == spec.ShuffleDataset {
			f = f.Then(it.list.fingerprint())
		}
	}
	return f
}

// open returns a new iterator over ds. The moment at which a stage opens its
// input shows, since opening draws from a generator that others share.
func (s *dataStep) open(ds *dataset) *iterator {
	s.work++
	it := &iterator{of: ds, progress: progress{position: ds.start}}
	if ds.seeded() {
		it.samples = s.drawSeeds(ds)
	}
	if ds.input != nil && ds.op != spec.ShuffleDataset && !ds.alwaysEmpty() {
		it.input = s.open(ds.input)
	}
	return it
}

// read returns the next element of it, errEndOfSequence, or another error,
// after which it can still be read.
func (s *dataStep) read(it *iterator) (chance.Element, error) {
	if err := s.spend(max(1, len(it.of.components))); err != nil {
		return chance.Element{}, err
	}
	switch it.of.op {
	case spec.RandomDataset:
		return it.readRandom(), nil
	case spec.RangeDataset:
		return it.readRange()
	case spec.TensorSliceDataset:
		return it.readSlice()
	case spec.TakeDataset:
		return s.readTake(it)
	case spec.SkipDataset:
		return s.readSkip(it)
	case spec.BatchDataset:
		return s.readBatch(it)
	case spec.ShuffleDataset:
		return s.readShuffle(it)
	}
	if it.of.endless() {
		return s.readEndlessRepeat(it)
	}
	return s.readRepeat(it)
}

// readInput reads the input of it, and drops the input if it has ended. An
// input that is not open has ended.
func (s *dataStep) readInput(it *iterator) (chance.Element, error) {
	if it.input == nil {
		return endOfSequence()
	}
	e, err := s.read(it.input)
	if err == errEndOfSequence {
		it.input = nil
	}
	return e, err
}

// readUpTo reads the input of it until that has given n elements, ended or
// failed. The end is no error.
func (s *dataStep) readUpTo(it *iterator, n int64) ([]chance.Element, error) {
	var elements []chance.Element
	for int64(len(elements)) < n {
		e, err := s.readInput(it)
		if err == errEndOfSequence {
			break
		}
		if err != nil {
			return elements, err
		}
		s.work += workToHold
		elements = append(elements, e)
	}
	return elements, nil
}

func endOfSequence() (chance.Element, error) { return chance.Element{}, errEndOfSequence }

func numberElement(n int64) chance.Element {
	return chance.Certain([]tensor.Tensor{tensor.Scalar(n)}, persistent.FingerprintOf(n))
}

func (it *iterator) readRandom() chance.Element {
	position := it.samples.drawn
	e := numberElement(it.samples.draw())
	if it.samples.unknown {
		return chance.Sample(e, it.samples.name, position)
	}
	return e
}

func (it *iterator) readRange() (chance.Element, error) {
	n, stop, step := it.position, it.of.stop, it.of.step
	if it.overflow || step > 0 && n >= stop || step < 0 && n <= stop {
		return endOfSequence()
	}
	// TensorFlow wraps around and goes on.
	it.overflow = step > 0 && n > math.MaxInt64-step || step < 0 && n < math.MinInt64-step
	it.position += step
	return numberElement(n), nil
}

func (it *iterator) readSlice() (chance.Element, error) {
	components, i := it.of.components, it.position
	if i >= int64(components[0].Dim(0)) {
		return endOfSequence()
	}
	it.position++
	row := make([]tensor.Tensor, len(components))
	for k, t := range components {
		row[k] = t.Row(int(i))
	}
	return chance.Certain(row, it.of.fingerprint.Then(persistent.FingerprintOf(i))), nil
}

func (s *dataStep) readTake(it *iterator) (chance.Element, error) {
	if it.of.count >= 0 && it.position >= it.of.count {
		it.input = nil
	}
	e, err := s.readInput(it)
	if err == nil {
		it.position++
	}
	return e, err
}

func (s *dataStep) readSkip(it *iterator) (chance.Element, error) {
	// The position moves only when all are discarded, so after an error the
	// whole count starts again.
	for n := it.position; n < it.of.count; n++ {
		if _, err := s.readInput(it); err != nil {
			return chance.Element{}, err
		}
	}
	it.position = max(it.position, it.of.count)
	return s.readInput(it)
}

func (s *dataStep) readRepeat(it *iterator) (chance.Element, error) {
	for it.input != nil && it.position < it.of.count {
		if e, err := s.readInput(it); err != errEndOfSequence {
			return e, err
		}
		it.position++
		it.input = s.open(it.of.input) // after the last epoch too, which draws seeds
	}
	it.input = nil
	return endOfSequence()
}

func (s *dataStep) readEndlessRepeat(it *iterator) (chance.Element, error) {
	for {
		if it.input == nil {
			it.input = s.open(it.of.input)
		}
		e, err := s.readInput(it)
		if err != errEndOfSequence {
			it.started = it.started || err == nil
			return e, err
		}
		if !it.started {
			return endOfSequence() // a newly opened input is empty
		}
		it.started = false
	}
}

func (s *dataStep) readBatch(it *iterator) (chance.Element, error) {
	rows, err := s.readUpTo(it, it.of.size)
	if err != nil {
		return chance.Element{}, err // and the rows are lost
	}
	if len(rows) == 0 || it.of.dropRemainder && int64(len(rows)) < it.of.size {
		return endOfSequence()
	}
	return s.stack(rows)
}

// stack joins rows along a new first dimension.
func (s *dataStep) stack(rows []chance.Element) (chance.Element, error) {
	if len(rows) > 1 && slices.ContainsFunc(rows, func(e chance.Element) bool { return e.ShapeUncertain }) {
		s.leftToChance = true
	}
	components := make([]tensor.Tensor, len(rows[0].Components))
	column := make([]tensor.Tensor, len(rows))
	for k := range components {
		first := rows[0].Components[k].Shape()
		for j, row := range rows {
			column[j] = row.Components[k]
			if shape := column[j].Shape(); !slices.Equal(first, shape) {
				return chance.Element{}, badArgument("Cannot batch tensors with different shapes in component %d. "+
					"First element had shape %v and element %d had shape %v.", k, first, j, shape)
			}
			if err := s.spend(footprint(column[j]) / bytesPerWork); err != nil {
				return chance.Element{}, err
			}
		}
		var err error
		if components[k], err = tensor.Stack(column); err != nil {
			return chance.Element{}, err
		}
	}
	return chance.Batch(components, rows), nil
}

// footprint returns about how many bytes t takes when it is written out.
func footprint(t tensor.Tensor) int {
	const perItem = 16
	n := len(t.Bytes())
	switch t.DType() {
	case tensor.String:
		for _, item := range itemsOf[string](t) {
			n += perItem + len(item)
		}
	case tensor.Variant:
		for _, item := range itemsOf[tensor.Optional](t) {
			n += perItem
			for _, c := range item.Components() {
				n += perItem + footprint(c)
			}
		}
	}
	return n
}
