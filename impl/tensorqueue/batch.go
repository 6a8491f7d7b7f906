package tensorqueue

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// A PaddingError holds the elements of a batch that has left the queue but
// would need more than [spec.MaxPadding] items of padding. Get it with
// [errors.As]. The failure's code is RESOURCE_EXHAUSTED, unless the call was
// failing anyway.
type PaddingError struct {
	Elements [][]tensor.Tensor // unpadded tuples, in order
}

// Error names the limit.
func (e *PaddingError) Error() string {
	return fmt.Sprintf("a batch of %d elements needs more than the limit of %d items of padding", len(e.Elements), spec.MaxPadding)
}

// rowShapes returns, for each component, the shape that every element is to
// have in the batch. It reports false if that takes too much padding.
func (q *Queue) rowShapes(elements []element) ([]tensor.Shape, bool) {
	if q.kind != PaddingFIFO {
		return q.shapes, true
	}
	shapes, allowed := make([]tensor.Shape, len(q.shapes)), spec.MaxPadding
	for c, declared := range q.shapes {
		shape := make(tensor.Shape, len(declared))
		for d, size := range declared {
			shape[d] = max(size, 0)
			for _, e := range elements {
				shape[d] = max(shape[d], e.dim(c, d))
			}
		}
		padded, err := shape.Len()
		weight := spec.PaddingWeight(q.types[c])
		for _, e := range elements {
			// An error means that there are too many items even to count.
			padding := padded - e.len(c)
			if err != nil || padding > allowed/weight {
				return nil, false
			}
			allowed -= padding * weight
		}
		shapes[c] = shape
	}
	return shapes, true
}

// stack joins elements into a batch whose rows have the given shapes.
func (q *Queue) stack(elements []element, shapes []tensor.Shape) []tensor.Tensor {
	batch := make([]tensor.Tensor, len(q.types))
	for c, dtype := range q.types {
		shape := append(append(make(tensor.Shape, 0, 8), len(elements)), shapes[c]...)
		switch dtype {
		case tensor.String:
			batch[c] = stackItems(elements, c, shape, tensor.Tensor.StringAt)
		case tensor.Variant:
			batch[c] = stackItems(elements, c, shape, tensor.Tensor.OptionalAt)
		default:
			batch[c] = stackBytes(elements, c, shape, dtype)
		}
	}
	return batch
}

// stackItems builds component c of a batch, for a dtype of no fixed size.
func stackItems[T string | tensor.Optional](elements []element, c int, shape tensor.Shape, itemAt func(tensor.Tensor, int) T) tensor.Tensor {
	all := make([]T, must(shape.Len()))
	at := 0
	for _, e := range elements {
		t, from := e.source.tensors[c], e.row*e.len(c)
		e.layOut(c, shape[1:], len(all)/len(elements), func(n, padding int) {
			for i := range n {
				all[at+i] = itemAt(t, from+i)
			}
			from, at = from+n, at+n+padding
		})
	}
	return must(tensor.New(shape, all))
}

// stackBytes builds component c of a batch, for a dtype of fixed size.
func stackBytes(elements []element, c int, shape tensor.Shape, dtype tensor.DType) tensor.Tensor {
	total, size := must(shape.Len()), dtype.Size()
	rowLen := total / max(len(elements), 1)
	var all strings.Builder
	all.Grow(total * size)
	for len(elements) > 0 {
		// Rows that are still neighbours, as in a FIFO queue, take one copy.
		first, rows := elements[0], 1
		for rows < len(elements) && elements[rows] == (element{first.source, first.row + rows}) {
			rows++
		}
		if data := first.bytes(c, size, rows); len(data) == rows*rowLen*size {
			all.WriteString(data)
		} else {
			for _, e := range elements[:rows] {
				e.writePadded(&all, c, size, shape[1:], rowLen)
			}
		}
		elements = elements[rows:]
	}
	return must(tensor.FromBytes(dtype, shape, all.String()))
}

var zeros = strings.Repeat("\x00", 1024)

// writePadded writes component c, whose items have the given size, as layOut
// describes it.
func (e element) writePadded(w *strings.Builder, c, size int, shape tensor.Shape, total int) {
	data := e.bytes(c, size, 1)
	e.layOut(c, shape, total, func(n, padding int) {
		w.WriteString(data[:n*size])
		data = data[n*size:]
		for left := padding * size; left > 0; left -= len(zeros) {
			w.WriteString(zeros[:min(left, len(zeros))])
		}
	})
}

// layOut describes component c when it is padded to the given shape, which has
// room for total items. Each call of emit stands for the component's next n
// items and then some items of padding.
func (e element) layOut(c int, shape tensor.Shape, total int, emit func(n, padding int)) {
	if n := e.len(c); n == 0 || n == total {
		emit(n, total-n)
		return
	}
	e.layOutFrom(c, 0, shape, total, emit)
}

// layOutFrom lays out one slice that spans dimension d and those after it.
func (e element) layOutFrom(c, d int, shape tensor.Shape, total int, emit func(n, padding int)) {
	size, stride := e.dim(c, d), total/shape[d]
	if stride == 1 {
		emit(size, total-size)
		return
	}
	for range size {
		e.layOutFrom(c, d+1, shape, stride, emit)
	}
	emit(0, total-size*stride)
}
