// Package tensors makes a tensor item by item, or of the rows of another.
package tensors

import (
	"encoding/binary"
	"strings"

	"github.com/sluice/sluice/spec/tensor"
)

// Integers returns the tensor of integers or bools whose item i is item(i), cut to the
// bits of the dtype. The shape must be valid.
func Integers(dtype tensor.DType, shape tensor.Shape, item func(i int) int64) tensor.Tensor {
	n, _ := shape.Len()
	var data strings.Builder
	data.Grow(n * dtype.Size())
	for i := range n {
		var bits [8]byte
		binary.LittleEndian.PutUint64(bits[:], uint64(item(i)))
		data.Write(bits[:dtype.Size()])
	}
	t, _ := tensor.FromBytes(dtype, shape, data.String()) // it has just the bytes that the shape needs
	return t
}

// Pick returns the tensor of n rows, at least one, whose row i is row(i) of t.
func Pick(t tensor.Tensor, n int, row func(i int) int) (tensor.Tensor, error) {
	if t.DType().Size() == 0 { // strings or optionals
		rows := make([]tensor.Tensor, n)
		for i := range rows {
			rows[i] = t.Row(row(i))
		}
		return tensor.Stack(rows)
	}
	size := len(t.Bytes()) / t.Dim(0)
	var data strings.Builder
	data.Grow(n * size)
	for i := range n {
		data.WriteString(t.Bytes()[row(i)*size:][:size])
	}
	return tensor.FromBytes(t.DType(), append(tensor.Shape{n}, t.Shape()[1:]...), data.String())
}
