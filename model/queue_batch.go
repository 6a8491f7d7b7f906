package model

import (
	"math/big"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// An Ending is a call that a step has ended. A few elements can make a huge padded
// batch, so its result is built only on demand.
type Ending struct {
	ID     spec.ID
	result spec.Result
	batch  batch // in place of result, if it has a config
}

// Result returns how the call ended.
func (e *Ending) Result() spec.Result {
	if e.batch.config != nil {
		return spec.ResultOf(e.batch.outputs())
	}
	return spec.Result{Outputs: slices.Clone(e.result.Outputs), Code: e.result.Code, Message: e.result.Message}
}

// Is reports whether r equals the result, without building a batch.
func (e *Ending) Is(r spec.Result) bool {
	if e.batch.config == nil {
		return r.Equal(e.result)
	}
	shapes, err := e.batch.shapes()
	if err != nil {
		return r.Equal(spec.ResultOf(nil, err))
	}
	if r.Code != status.OK || len(r.Outputs) != len(shapes) {
		return false
	}
	for i, t := range r.Outputs {
		if t.DType() != e.batch.config.types[i] || !slices.Equal(t.Shape(), shapes[i]) {
			return false
		}
		for row, element := range e.batch.elements {
			if !isPadded(t.Row(row), element.components[i]) {
				return false
			}
		}
	}
	return true
}

// isPadded reports whether t is small with padding after it in each dimension. No
// dimension of t is shorter than small's.
func isPadded(t, small tensor.Tensor) bool {
	switch {
	case t.Len() == 0:
		return true
	case t.Len() == small.Len():
		return t.Equal(small)
	case small.Len() == 0:
		return isBlank(t)
	}
	for i := range t.Dim(0) {
		if i < small.Dim(0) && !isPadded(t.Row(i), small.Row(i)) || i >= small.Dim(0) && !isBlank(t.Row(i)) {
			return false
		}
	}
	return true
}

// isBlank reports whether all of t's items are those that padding has.
func isBlank(t tensor.Tensor) bool {
	switch t.DType() {
	case tensor.String:
		items, _ := tensor.Items[string](t)
		return !slices.ContainsFunc(items, func(s string) bool { return s != "" })
	case tensor.Variant:
		items, _ := tensor.Items[tensor.Optional](t)
		return !slices.ContainsFunc(items, tensor.Optional.HasValue)
	}
	return strings.TrimLeft(t.Bytes(), "\x00") == ""
}

// A batch is what a batch dequeue took.
type batch struct {
	config   *queueConfig
	elements []*Element
}

// shapes returns the shape of each output, or the error that the call ends with.
func (b batch) shapes() ([]tensor.Shape, error) {
	c := b.config
	shapes := make([]tensor.Shape, len(c.types))
	for i := range shapes {
		shapes[i] = c.batchShape(i, b.elements)
	}
	if c.kind == spec.PaddingFIFOQueue && c.padding(shapes, b.elements).Cmp(big.NewInt(spec.MaxPadding)) > 0 {
		return nil, status.Errorf(status.ResourceExhausted, "the batch needs more padding than the limit of %d items", spec.MaxPadding)
	}
	for _, shape := range shapes {
		if _, err := shape.Len(); err != nil {
			return nil, err
		}
	}
	return shapes, nil
}

// outputs returns each component stacked, and padded to the batch's own largest
// sizes. Only in a padding queue can those differ from the elements' sizes.
func (b batch) outputs() ([]tensor.Tensor, error) {
	c, elements := b.config, b.elements
	shapes, err := b.shapes()
	if err != nil {
		return nil, err
	}
	outputs := make([]tensor.Tensor, len(c.types))
	rows := make([]tensor.Tensor, len(elements))
	for i, dtype := range c.types {
		for row, e := range elements {
			rows[row] = e.components[i]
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
			shape[d] = max(shape[d], e.components[i].Dim(d-1))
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
			items.Sub(items, big.NewInt(int64(e.components[i].Len())))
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
