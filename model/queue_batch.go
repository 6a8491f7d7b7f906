package model

import (
	"math/big"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Ended is a call that a step has ended. A few elements can make a huge padded
// batch, so its result is built only on demand.
type Ended struct {
	ID    spec.ID
	Batch []*Element // what a batch dequeue that succeeded took

	batchOf *queueConfig // set for such a dequeue, in place of result
	result  spec.Result
}

// Result returns how the call ended.
func (e Ended) Result() spec.Result {
	if e.batchOf != nil {
		return spec.ResultOf(e.stack())
	}
	return spec.Result{Outputs: slices.Clone(e.result.Outputs), Code: e.result.Code, Message: e.result.Message}
}

// BatchShapes returns the shape of each output of a batch dequeue, or the error
// that it ends with because the batch is too large. Any other call has none.
func (e Ended) BatchShapes() ([]tensor.Shape, error) {
	c := e.batchOf
	if c == nil {
		return nil, nil
	}
	shapes := make([]tensor.Shape, len(c.types))
	for i := range shapes {
		shapes[i] = c.batchShape(i, e.Batch)
	}
	if c.kind == spec.PaddingFIFOQueue && c.padding(shapes, e.Batch).Cmp(big.NewInt(spec.MaxPadding)) > 0 {
		return nil, status.Errorf(status.ResourceExhausted, "the batch needs more padding than the limit of %d items", spec.MaxPadding)
	}
	for _, shape := range shapes {
		if _, err := shape.Len(); err != nil {
			return nil, err
		}
	}
	return shapes, nil
}

// stack returns each component stacked, and padded to the batch's own largest
// sizes. Only in a padding queue can those differ from the elements' sizes.
func (e Ended) stack() ([]tensor.Tensor, error) {
	c, elements := e.batchOf, e.Batch
	shapes, err := e.BatchShapes()
	if err != nil {
		return nil, err
	}
	outputs := make([]tensor.Tensor, len(c.types))
	rows := make([]tensor.Tensor, len(elements))
	for i, dtype := range c.types {
		for row, element := range elements {
			rows[row] = element.Components[i]
		}
		switch dtype {
		case tensor.String:
			outputs[i], err = padBoxed[string](shapes[i], rows)
		case tensor.Variant:
			outputs[i], err = padBoxed[tensor.Optional](shapes[i], rows)
		default:
			outputs[i], err = padBytes(dtype, shapes[i], rows)
		}
		if err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// batchShape returns the shape of component i of a batch. An unknown size is
// the largest among the elements, or 0 if there are none.
func (c *queueConfig) batchShape(i int, elements []*Element) tensor.Shape {
	shape := append(tensor.Shape{len(elements)}, c.shapes[i].Dims()...)
	for d := 1; d < len(shape); d++ {
		shape[d] = max(shape[d], 0)
		for _, e := range elements {
			shape[d] = max(shape[d], e.Components[i].Dim(d-1))
		}
	}
	return shape
}

// padding weighs the items of a batch that no element fills. Sizes come from
// outside, so their product may be of any length.
func (c *queueConfig) padding(shapes []tensor.Shape, elements []*Element) *big.Int {
	total := new(big.Int)
	for i, shape := range shapes {
		items := big.NewInt(1)
		for _, size := range shape {
			items.Mul(items, big.NewInt(int64(size)))
		}
		for _, e := range elements {
			items.Sub(items, big.NewInt(int64(e.Components[i].Len())))
		}
		total.Add(total, items.Mul(items, big.NewInt(int64(spec.PaddingWeight(c.types[i])))))
	}
	return total
}

func padBytes(dtype tensor.DType, shape tensor.Shape, rows []tensor.Tensor) (tensor.Tensor, error) {
	n, _ := shape.Len() // checked with the other shapes
	var data strings.Builder
	data.Grow(n * dtype.Size())
	var blank [1024]byte
	pad(shape, rows,
		func(run tensor.Tensor) { data.WriteString(run.Bytes()) },
		func(items int) {
			for left := items * dtype.Size(); left > 0; left -= len(blank) {
				data.Write(blank[:min(left, len(blank))])
			}
		})
	return tensor.FromBytes(dtype, shape, data.String())
}

func padBoxed[T string | tensor.Optional](shape tensor.Shape, rows []tensor.Tensor) (tensor.Tensor, error) {
	n, _ := shape.Len() // checked with the other shapes
	all := make([]T, 0, n)
	pad(shape, rows,
		func(run tensor.Tensor) {
			items, _ := tensor.Items[T](run) // the dtype was checked on the way in
			all = append(all, items...)
		},
		func(items int) { all = all[:len(all)+items] })
	return tensor.New(shape, all)
}

// pad lays rows out as a tensor of the given shape, in row-major order. It calls
// write for each run of their items and zeros for each gap.
func pad(shape tensor.Shape, rows []tensor.Tensor, write func(run tensor.Tensor), zeros func(items int)) {
	if slices.Contains(shape, 0) {
		return
	}
	var fill func(t tensor.Tensor, to tensor.Shape)
	fill = func(t tensor.Tensor, to tensor.Shape) {
		items, _ := to.Len() // no more than the whole shape's
		if t.Len() == items || t.Len() == 0 || len(to) == 1 {
			write(t)
			zeros(items - t.Len())
			return
		}
		for i := range t.Dim(0) {
			fill(t.Row(i), to[1:])
		}
		zeros(items / to[0] * (to[0] - t.Dim(0)))
	}
	for _, row := range rows {
		fill(row, shape[1:])
	}
}
