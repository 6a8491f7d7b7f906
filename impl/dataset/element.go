package dataset

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec/tensor"
)

// An Element is what one read gives: a list of tensors, its components. It is
// immutable. The tensors are made only on request, so that reading a source or
// a shuffle allocates nothing. The zero value is the int64 scalar 0.
type Element struct {
	n     int64  // the value if tuple is nil, or the row if tuple is sliced
	tuple *tuple // nil for an int64 scalar
}

// A tuple is the components of one element or, if sliced, of one in each row.
type tuple struct {
	tensors []tensor.Tensor
	sliced  bool
}

func elementOf(components []tensor.Tensor) Element {
	return Element{tuple: &tuple{tensors: components}}
}

func (e Element) component(i int) tensor.Tensor {
	switch {
	case e.tuple == nil:
		return tensor.Scalar(e.n)
	case e.tuple.sliced:
		return e.tuple.tensors[i].Row(int(e.n))
	}
	return e.tuple.tensors[i]
}

func (e Element) width() int {
	if e.tuple == nil {
		return 1
	}
	return len(e.tuple.tensors)
}

// Tensors returns the components, in a slice that the caller owns.
func (e Element) Tensors() []tensor.Tensor {
	components := make([]tensor.Tensor, e.width())
	for i := range components {
		components[i] = e.component(i)
	}
	return components
}

// Int64 returns the value of an element that is a single int64 scalar, as those
// of [Range] and [Random] are. For any other element ok is false.
func (e Element) Int64() (value int64, ok bool) {
	if e.tuple == nil {
		return e.n, true
	}
	if e.width() != 1 {
		return 0, false
	}
	value, err := tensor.Item[int64](e.component(0))
	return value, err == nil
}

// String formats the component, or the components in parentheses.
func (e Element) String() string {
	if e.width() == 1 {
		return e.component(0).String()
	}
	var parts []string
	for _, t := range e.Tensors() {
		parts = append(parts, t.String())
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// stack makes a batch of one or more elements of the same dataset.
func stack(elements []Element) (Element, error) {
	if elements[0].tuple == nil {
		return stackValues(elements)
	}
	batch := make([]tensor.Tensor, elements[0].width())
	rows := make([]tensor.Tensor, len(elements))
	for k := range batch {
		for i, e := range elements {
			rows[i] = e.component(k)
		}
		var err error
		if batch[k], err = tensor.Stack(rows); err != nil {
			return Element{}, explainStack(k, rows, err)
		}
	}
	return elementOf(batch), nil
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

func stackValues(elements []Element) (Element, error) {
	var data strings.Builder
	data.Grow(8 * len(elements))
	for _, e := range elements {
		var item [8]byte
		binary.LittleEndian.PutUint64(item[:], uint64(e.n))
		data.Write(item[:])
	}
	t, err := tensor.FromBytes(tensor.Int64, tensor.Shape{len(elements)}, data.String())
	return elementOf([]tensor.Tensor{t}), err
}
