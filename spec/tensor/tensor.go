// Package tensor holds the values that flow through the ops: immutable
// tensors of every dtype, their shapes, and optionals.
//
//	t, err := tensor.New(tensor.Shape{2, 2}, []float32{1, 2, 3, 4})
//	row, err := tensor.Items[float32](t.Row(1)) // [3 4]
//
// Nothing can change a tensor once it is made. Slices are copied on the way in
// and on the way out, so the caller always owns them, and tensors may be shared
// between goroutines freely. [FromBytes], [Tensor.Bytes] and [Tensor.Row] copy
// nothing.
//
// Tensors compare bit for bit: -0 differs from 0. The one exception is that
// any NaN equals any NaN. Errors have the code [status.InvalidArgument].
package tensor

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/spec/status"
)

// A Tensor is an immutable array of items of one dtype, in row-major order.
// The zero value has no valid dtype, and every op refuses it.
type Tensor struct {
	dtype DType
	shape Shape
	data  string // items of a fixed size, little-endian
	boxed *boxed // items of dtype String or Variant
}

type boxed struct {
	strings   []string
	optionals []Optional
}

func invalid(format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, format, args...)
}

// FromBytes returns the tensor whose items are data, little-endian and
// row-major. It shares data rather than copying it. The dtype must have a fixed
// size, and a bool is the byte 0 or 1.
func FromBytes(dtype DType, shape Shape, data string) (Tensor, error) {
	size := dtype.Size()
	if size == 0 {
		return Tensor{}, invalid("items of dtype %v have no fixed size", dtype)
	}
	n, err := shape.Len()
	if err != nil {
		return Tensor{}, err
	}
	if len(data)%size != 0 || len(data)/size != n {
		return Tensor{}, invalid("%v%s needs %d items of %d bytes, but there are %d bytes", dtype, shape.String(), n, size, len(data))
	}
	if dtype == Bool && strings.Trim(data, "\x00\x01") != "" {
		return Tensor{}, invalid("a bool must be the byte 0 or 1")
	}
	return Tensor{dtype: dtype, shape: cloneShape(shape), data: data}, nil
}

// cloneShape copies s without letting the caller's slice escape to the heap.
func cloneShape(s Shape) Shape {
	if len(s) == 0 {
		return nil
	}
	return append(make(Shape, 0, len(s)), s...)
}

// Stack joins one or more tensors of the same dtype and shape along a new
// first dimension.
func Stack(rows []Tensor) (Tensor, error) {
	if len(rows) == 0 || !rows[0].dtype.Valid() {
		return Tensor{}, invalid("there is no tensor to stack")
	}
	first := rows[0]
	t := Tensor{dtype: first.dtype, shape: append(Shape{len(rows)}, first.shape...)}
	if _, err := t.shape.Len(); err != nil {
		return Tensor{}, err
	}
	for i, row := range rows {
		if row.dtype != first.dtype || !slices.Equal(row.shape, first.shape) {
			return Tensor{}, invalid("cannot stack: row 0 is %v%v and row %d is %v%v", first.dtype, first.shape, i, row.dtype, row.shape)
		}
	}
	if first.boxed != nil {
		t.boxed = new(boxed)
		for _, row := range rows {
			t.boxed.strings = append(t.boxed.strings, row.boxed.strings...)
			t.boxed.optionals = append(t.boxed.optionals, row.boxed.optionals...)
		}
		return t, nil
	}
	var data strings.Builder
	data.Grow(len(rows) * len(first.data))
	for _, row := range rows {
		data.WriteString(row.data)
	}
	t.data = data.String()
	return t, nil
}

// DType returns the type of the items.
func (t Tensor) DType() DType { return t.dtype }

// Shape returns a copy of the shape.
func (t Tensor) Shape() Shape { return cloneShape(t.shape) }

// Rank returns the number of dimensions.
func (t Tensor) Rank() int { return len(t.shape) }

// Dim returns the size of dimension i. Like indexing a slice, it panics if
// there is no such dimension.
func (t Tensor) Dim(i int) int { return t.shape[i] }

// Len returns the number of items.
func (t Tensor) Len() int {
	switch {
	case t.boxed != nil:
		return len(t.boxed.strings) + len(t.boxed.optionals)
	case t.data == "":
		return 0
	}
	return len(t.data) / t.dtype.Size()
}

// Bytes returns the items, little-endian and row-major, without copying them.
// It is empty for [String] and [Variant].
func (t Tensor) Bytes() string { return t.data }

// Row returns slice i of the first dimension, which shares t's memory. Like
// indexing a slice, it panics if there is no such row.
func (t Tensor) Row(i int) Tensor {
	if len(t.shape) == 0 || i < 0 || i >= t.shape[0] {
		panic("tensor: row out of range")
	}
	row := Tensor{dtype: t.dtype, shape: t.shape[1:]}
	cut := func(length int) (from, to int) {
		n := length / t.shape[0]
		return i * n, (i + 1) * n
	}
	switch t.dtype {
	case String:
		from, to := cut(t.Len())
		row.boxed = &boxed{strings: t.boxed.strings[from:to]}
	case Variant:
		from, to := cut(t.Len())
		row.boxed = &boxed{optionals: t.boxed.optionals[from:to]}
	default:
		from, to := cut(len(t.data))
		row.data = t.data[from:to]
	}
	return row
}
