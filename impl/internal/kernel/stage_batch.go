package kernel

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// Batch stacks Size consecutive elements along a new first dimension.
type Batch struct {
	Size          int64
	DropRemainder bool
}

func init() { register(func() Stage { return new(Batch) }) }

func (s *Batch) signature() signature {
	return signature{op: spec.BatchDataset, inputs: 1, numbers: []*int64{&s.Size}, flags: []*bool{&s.DropRemainder}}
}

func (s *Batch) outline(in []*Dataset) (outline, error) {
	if s.Size <= 0 {
		return outline{}, invalid("Batch size must be greater than zero.")
	}
	o, size := in[0].outline, -1
	if s.DropRemainder && s.Size <= math.MaxInt {
		size = int(s.Size)
	}
	o.bare, o.columns = false, Reshaped(o.columns, func(dims []int) []int { return slices.Insert(dims, 0, size) })
	if n := o.cardinality; o.isCounted() {
		if o.cardinality = n / s.Size; n%s.Size != 0 && !s.DropRemainder {
			o.cardinality++
		}
	}
	rows := min(float64(s.Size), o.elements)
	o.items = min(o.items*rows, math.MaxInt64)
	o.held += rows*o.kept + o.items
	o.kept = elementBytes + float64(len(o.columns))*tensorBytes + o.items
	if o.elements /= float64(s.Size); s.DropRemainder {
		o.elements = math.Floor(o.elements)
	}
	o.elements = math.Ceil(o.elements)
	return o, nil
}

func (s *Batch) open(c *call, d *Dataset) cursor {
	return &batcher{input: opened(c, d, 0), args: s, source: d.inputs[0], run: make([]int64, min(s.Size, maxRun))}
}

type batcher struct {
	input
	args    *Batch
	source  *Dataset
	pending []Element // empty between reads, unless one was cancelled
	bytes   int64     // that pending and its batch take
	run     []int64
}

func (s *batcher) next(c *call) (Element, error) {
	err := s.gather(c)
	if isCancellation(err) {
		return Element{}, err
	}
	elements := s.pending
	s.pending, s.bytes = s.pending[:0], 0
	defer clear(elements)
	if err == nil || err == ErrEnd && len(elements) > 0 && !s.args.DropRemainder {
		c.work += int64(len(elements)) * int64(elements[0].Width())
		if c.unseen == s.args && areAlike(elements) {
			return Element{}, nil
		}
		return stack(elements)
	}
	return Element{}, err
}

// areAlike reports whether the elements are sure to have the same shapes.
func areAlike(elements []Element) bool {
	return !slices.ContainsFunc(elements, func(e Element) bool { return e.tuple != elements[0].tuple })
}

// lastBatch returns the stage whose batches d gives as they are, or nil.
func (d *Dataset) lastBatch() *Batch {
	switch s := d.stage.(type) {
	case *Batch:
		return s
	case *Repeat, *Take, *Skip:
		return d.inputs[0].lastBatch()
	}
	return nil
}

// gather reads until a whole batch is pending.
func (s *batcher) gather(c *call) error {
	items := int64(min(s.source.items, MaxHeldBytes))
	for int64(len(s.pending)) < s.args.Size {
		if s.bytes >= MaxHeldBytes {
			return errHeld
		}
		if err := c.poll(); err != nil {
			return err
		}
		e, err := s.read(c)
		if err != nil {
			return err
		}
		s.pending = append(s.pending, e)
		run := s.run[:min(s.args.Size-int64(len(s.pending)), maxRun)]
		k := s.readRun(c, e.tuple, run)
		for _, n := range run[:k] {
			s.pending = append(s.pending, Element{n, e.tuple})
		}
		s.bytes += int64(1+k) * (e.Footprint() + items)
	}
	return nil
}

func (s *batcher) transfer(c *call, k *codec) {
	s.pending = list(k, s.pending, min(s.args.Size, maxElements), func(_ int, e Element) Element { return k.element(s.source, e) })
	s.transferInput(c, k, nil)
}

// stack makes a batch of one or more elements of the same dataset.
func stack(elements []Element) (Element, error) {
	batch := make([]tensor.Tensor, elements[0].Width())
	for k := range batch {
		var ok bool
		if batch[k], ok = stackBytes(elements, k); ok {
			continue
		}
		rows := make([]tensor.Tensor, len(elements))
		for i, e := range elements {
			rows[i] = e.Component(k)
		}
		var err error
		if batch[k], err = tensor.Stack(rows); err != nil {
			return Element{}, explainStack(k, rows, err)
		}
	}
	return Of(batch), nil
}

// stackBytes stacks component k without making a tensor of each row. It can if
// they are all numbers, or all rows of one tensor whose items have a fixed size.
func stackBytes(elements []Element, k int) (batch tensor.Tensor, ok bool) {
	first, place := elements[0].locate(k)
	row := first.Component(place)
	size, source := len(row.Bytes()), ""
	if first.tuple != nil {
		if !first.tuple.sliced || size == 0 {
			return batch, false
		}
		source = first.tuple.tensors[place].Bytes()
	}
	data := make([]byte, size*len(elements))
	for i, e := range elements {
		at := k
		if e.tuple != nil && e.tuple.parts != nil {
			e, at = e.locate(k)
		}
		switch row := data[i*size:][:size]; {
		case e.tuple != first.tuple || at != place:
			return batch, false
		case e.tuple == nil:
			binary.LittleEndian.PutUint64(row, uint64(e.n))
		case size == 4: // the commonest rows, in a form that needs no call
			binary.LittleEndian.PutUint32(row, binary.LittleEndian.Uint32([]byte(source[4*e.n:][:4])))
		default:
			copy(row, source[int(e.n)*size:])
		}
	}
	batch, err := tensor.FromBytes(row.DType(), slices.Insert(row.Shape(), 0, len(elements)), string(data))
	return batch, err == nil
}

// explainStack puts a mismatch of shapes in TensorFlow's words.
func explainStack(component int, rows []tensor.Tensor, err error) error {
	first := rows[0].Shape()
	for i, row := range rows {
		if !slices.Equal(row.Shape(), first) {
			return invalid("Cannot batch tensors with different shapes in component %d. First element had shape %v and element %d had shape %v.",
				component, first, i, row.Shape())
		}
	}
	return err
}
