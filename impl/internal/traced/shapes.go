package traced

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/tensors"
	"github.com/sluice/sluice/spec/tensor"
)

// This file has the operations that pick, join and count rows.

// A Span is the numbers Start, Start+Step, ... of which there are Size.
type Span struct{ Start, Step, Size int64 }

// NewSpan returns Python's range(start, stop, step), whose step is not 0.
func NewSpan(start, stop, step int64) Span {
	return Span{start, step, int64(min(kernel.RangeLength(start, stop, step), math.MaxInt64))}
}

// Item returns number i.
func (s Span) Item(i int64) int64 { return s.Start + i*s.Step }

// Tensor returns the numbers as a vector.
func (s Span) Tensor(dtype tensor.DType) tensor.Tensor {
	return tensors.Integers(dtype, tensor.Shape{int(s.Size)}, func(i int) int64 { return s.Item(int64(i)) })
}

// OpenBounds returns the bounds that stand for those that [::step] leaves out.
func OpenBounds(step int64) (start, stop int64) {
	if step < 0 {
		return math.MaxInt64, math.MinInt64
	}
	return 0, math.MaxInt64
}

// Cut returns the positions that Python's [start:stop:step] picks out of size items.
func Cut(size, start, stop, step int64) Span {
	lowest := -kernel.Bit(step < 0) // going down, a slice may stop before the first item
	clamp := func(bound int64) int64 {
		if bound < 0 {
			bound += size
		}
		return min(max(bound, lowest), size+lowest)
	}
	return NewSpan(clamp(start), clamp(stop), step)
}

func (o Ops) needIntegers(scalars ...*Tensor) {
	if slices.ContainsFunc(scalars, func(t *Tensor) bool { return !t.IsInteger() || t.DType == tensor.Bool }) {
		problem.GiveUp(o.At, "sluice takes only integer scalars here")
	}
}

// Range is tf.range of integers.
func (o Ops) Range(dtype tensor.DType, start, stop, step *Tensor) *Tensor {
	if o.needIntegers(start, stop, step); dtype != tensor.Int32 && dtype != tensor.Int64 {
		problem.GiveUp(o.At, "sluice makes ranges only of integers")
	}
	return o.compute(kernel.Column{DType: dtype, Shape: tensor.Partial(-1)}, func(v []tensor.Tensor) tensor.Tensor {
		start, stop, step := v[0].IntAt(0), v[1].IntAt(0), v[2].IntAt(0)
		if step == 0 || cmp.Compare(stop, start) == -cmp.Compare(step, 0) {
			problem.Fail(o.At, "the range cannot go from %d to %d in steps of %d", start, stop, step)
		}
		s := NewSpan(start, stop, step)
		if s.Size > MaxItems {
			o.tooManyItems()
		}
		return s.Tensor(dtype)
	}, start, stop, step)
}

// withRows returns the column of x with n rows, where -1 is unknown. x must have rows.
func (o Ops) withRows(x *Tensor, n int) kernel.Column {
	dims := x.Shape.Dims()
	if len(dims) == 0 {
		problem.GiveUp(o.At, "sluice does not take rows of a tensor of shape %v", x.Shape)
	}
	dims[0] = n
	return kernel.Column{DType: x.DType, Shape: tensor.Partial(dims...)}
}

// maxRows is the most rows that one operation picks, each of which takes some memory.
const maxRows = MaxItems / 8

// pick returns n rows of t, of which row gives the positions.
func (o Ops) pick(t tensor.Tensor, n int, row func(i int) int) tensor.Tensor {
	if n == 0 {
		return o.reshape(t, append(tensor.Shape{0}, t.Shape()[1:]...))
	}
	if each := t.Len() / t.Dim(0); n > MaxItems/max(each, 1) || n > maxRows && t.DType().Size() == 0 {
		o.tooManyItems()
	}
	return o.checked(tensors.Pick(t, n, row))
}

// reshape returns as many of the first items of t as the shape holds.
func (o Ops) reshape(t tensor.Tensor, shape tensor.Shape) tensor.Tensor {
	n, err := shape.Len()
	switch {
	case err != nil:
		problem.Fail(o.At, "%v", err)
	case HasTooManyEmptyRows(shape):
		o.tooManyItems()
	case t.DType() == tensor.Variant:
		problem.GiveUp(o.At, "sluice does not reshape optionals")
	case t.DType() != tensor.String:
		return o.checked(tensor.FromBytes(t.DType(), shape, t.Bytes()[:n*t.DType().Size()]))
	}
	items, _ := tensor.Items[string](t)
	return o.checked(tensor.New(shape, items[:n]))
}

// HasTooManyEmptyRows reports whether a shape has no items, but so many rows that
// they could not be printed. Such a tensor takes no memory until then.
func HasTooManyEmptyRows(shape tensor.Shape) bool {
	empty := slices.Index(shape, 0)
	rows, err := shape[:max(empty, 0)].Len()
	return err != nil || rows > maxEmptyRows
}

const maxEmptyRows = 1 << 16

// Row is x[i], where a negative i counts from the end.
func (o Ops) Row(x, i *Tensor) *Tensor {
	o.needIntegers(i)
	column := kernel.Column{DType: x.DType, Shape: tensor.Partial(o.withRows(x, 0).Shape.Dims()[1:]...)}
	return o.compute(column, func(v []tensor.Tensor) tensor.Tensor {
		size, i := int64(v[0].Dim(0)), v[1].IntAt(0)
		if i < -size || i >= size {
			problem.Fail(o.At, "the index %d is out of range", i)
		}
		return v[0].Row(int((i + size) % size))
	}, x, i)
}

// Rows is x[start:stop:step]. A bound that is left out is nil.
func (o Ops) Rows(x, start, stop *Tensor, step int64) *Tensor {
	if step == 0 {
		problem.Fail(o.At, "a slice's step cannot be 0")
	}
	first, last := OpenBounds(step)
	start, stop = cmp.Or(start, Integer(tensor.Int64, first)), cmp.Or(stop, Integer(tensor.Int64, last))
	o.needIntegers(start, stop)
	column := o.withRows(x, -1)
	if size := x.Shape.Dims()[0]; size >= 0 && start.IsConstant() && stop.IsConstant() {
		column = o.withRows(x, int(Cut(int64(size), start.Constant.IntAt(0), stop.Constant.IntAt(0), step).Size))
	}
	return o.compute(column, func(v []tensor.Tensor) tensor.Tensor {
		picked := Cut(int64(v[0].Dim(0)), v[1].IntAt(0), v[2].IntAt(0), step)
		return o.pick(v[0], int(picked.Size), func(i int) int { return int(picked.Item(int64(i))) })
	}, x, start, stop)
}

// Gather is tf.gather along the rows, by a scalar or a vector.
func (o Ops) Gather(x, positions *Tensor) *Tensor {
	rank := positions.Shape.Rank()
	if !IsIntegral(positions.DType) || positions.DType == tensor.Bool || rank < 0 || rank > 1 {
		problem.GiveUp(o.At, "sluice picks rows only by an integer or a vector of them")
	}
	column := o.withRows(x, append(positions.Shape.Dims(), 1)[0])
	picked := o.compute(column, func(v []tensor.Tensor) tensor.Tensor {
		for i := range v[1].Len() {
			if n := v[1].IntAt(i); n < 0 || n >= int64(v[0].Dim(0)) {
				problem.Fail(o.At, "the index %d is not in [0, %d)", n, v[0].Dim(0))
			}
		}
		return o.pick(v[0], v[1].Len(), func(i int) int { return int(v[1].IntAt(i)) })
	}, x, positions)
	if rank == 0 {
		return o.Row(picked, Integer(tensor.Int64, 0))
	}
	return picked
}

// Stack joins one or more tensors along a new first dimension.
func (o Ops) Stack(rows ...*Tensor) *Tensor {
	for _, row := range rows {
		if row.DType != rows[0].DType || row.Shape.Rank() < 0 || !row.Shape.Compatible(rows[0].Shape) {
			problem.GiveUp(o.At, "the tensors in the list differ in dtype or shape")
		}
	}
	column := kernel.Column{DType: rows[0].DType, Shape: tensor.Partial(slices.Insert(rows[0].Shape.Dims(), 0, len(rows))...)}
	return o.compute(column, func(v []tensor.Tensor) tensor.Tensor {
		if v[0].Len() > MaxItems/len(v) && len(v) > 1 {
			o.tooManyItems()
		}
		return o.checked(tensor.Stack(v))
	}, rows...)
}

// Concat joins the rows of one or more tensors.
func (o Ops) Concat(parts ...*Tensor) *Tensor {
	column, total := o.withRows(parts[0], -1), 0
	for _, part := range parts {
		if part.DType != column.DType || !o.withRows(part, -1).Shape.Equal(column.Shape) {
			problem.GiveUp(o.At, "the tensors in the list differ in dtype or shape")
		}
		if n := part.Shape.Dims()[0]; n < 0 || total < 0 || n > MaxItems-total {
			total = -1
		} else {
			total += n
		}
	}
	return o.compute(o.withRows(parts[0], total), func(v []tensor.Tensor) tensor.Tensor {
		shape, items := v[0].Shape(), 0
		shape[0] = 0
		var data []byte
		var texts []string
		for _, part := range v {
			if items += max(part.Len(), min(part.Dim(0), MaxItems+1)); items > MaxItems {
				o.tooManyItems()
			} else if !slices.Equal(part.Shape()[1:], shape[1:]) {
				problem.Fail(o.At, "the rows of %v do not fit those of %v", part.Shape(), v[0].Shape())
			}
			more, _ := tensor.Items[string](part)
			shape[0], data, texts = shape[0]+part.Dim(0), append(data, part.Bytes()...), append(texts, more...)
		}
		switch column.DType {
		case tensor.Variant:
			problem.GiveUp(o.At, "sluice does not join optionals")
		case tensor.String:
			return o.checked(tensor.New(shape, texts))
		}
		return o.checked(tensor.FromBytes(column.DType, shape, string(data)))
	}, parts...)
}

// Reshape gives the items of x the shape that f makes of its own. In both, -1 is a
// size that is not known yet, and the result of f may have one for what is left over.
func (o Ops) Reshape(x *Tensor, f func(dims []int) []int) *Tensor {
	fitted := func(dims []int) ([]int, bool) {
		to := f(slices.Clone(dims))
		items, unknown := tensor.Shape(dims).Len()
		if unknown != nil {
			return to, true
		}
		free := slices.Index(to, -1)
		if free >= 0 {
			to[free] = 1
		}
		others, err := tensor.Shape(to).Len()
		if free >= 0 && others > 0 {
			to[free] = items / others
			others *= to[free]
		}
		return to, err == nil && others == items
	}
	if x.Shape.Rank() < 0 {
		problem.GiveUp(o.At, "sluice does not reshape a tensor of unknown rank")
	}
	static, _ := fitted(x.Shape.Dims())
	return o.compute(kernel.Column{DType: x.DType, Shape: tensor.Partial(static...)}, func(v []tensor.Tensor) tensor.Tensor {
		shape, fits := fitted(v[0].Shape())
		if !fits || !tensor.Partial(static...).Matches(shape) {
			problem.Fail(o.At, "a tensor of shape %v cannot get the shape %v", v[0].Shape(), tensor.Shape(static))
		}
		return o.reshape(v[0], shape)
	}, x)
}

// Shape is tf.shape.
func (o Ops) Shape(x *Tensor, dtype tensor.DType) *Tensor {
	return o.compute(kernel.Column{DType: dtype, Shape: tensor.Partial(x.Shape.Rank())}, func(v []tensor.Tensor) tensor.Tensor {
		return tensors.Integers(dtype, tensor.Shape{v[0].Rank()}, func(i int) int64 { return int64(v[0].Dim(i)) })
	}, x)
}

// Size is tf.size.
func (o Ops) Size(x *Tensor, dtype tensor.DType) *Tensor {
	return o.compute(scalarOf(dtype), func(v []tensor.Tensor) tensor.Tensor {
		return tensors.Integers(dtype, nil, func(int) int64 { return int64(v[0].Len()) })
	}, x)
}
