package pipeline

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

// An expr is a tensor. It is a constant, or it is traced from the arguments of a
// dataset's function, and then has a value for each element.
type expr struct {
	kernel.Column
	constant tensor.Tensor // if its dtype is valid
	numpy    bool          // it is a NumPy array, and so can be changed
	asRange  *span         // if it is tf.range of constants

	tensor func(frame) (tensor.Tensor, error)
	scalar func(frame) (int64, error) // set only for a bool, int32 or int64 scalar
	cost   int64                      // operations in one evaluation

	argumentOf *graph // if it is a component of that function's element,
	component  int    // this one
}

func (*expr) kind() string { return "a tensor" }

func (e *expr) isConstant() bool { return e.constant.DType().Valid() }

// A frame holds the element of a traced function, and those of the functions around it.
type frame struct {
	graph   *graph
	element kernel.Element
	outer   *frame
}

func (f frame) elementOf(g *graph) kernel.Element {
	for f.graph != g {
		f = *f.outer
	}
	return f.element
}

func isIntegral(d tensor.DType) bool {
	return d == tensor.Bool || d == tensor.Int32 || d == tensor.Int64
}

func (e *expr) isIntegralScalar() bool { return isIntegral(e.DType) && e.Shape.Rank() == 0 }

func constant(t tensor.Tensor, numpy bool) *expr {
	e := &expr{Column: kernel.Column{DType: t.DType(), Shape: tensor.Partial(t.Shape()...)}, constant: t, numpy: numpy}
	e.tensor = func(frame) (tensor.Tensor, error) { return t, nil }
	if e.isIntegralScalar() {
		n := kernel.IntAt(t, 0)
		e.scalar = func(frame) (int64, error) { return n, nil }
	}
	return e
}

// parameter returns component i of the element of g's function.
func parameter(g *graph, i int, column kernel.Column) *expr {
	e := &expr{Column: column, argumentOf: g, component: i}
	e.tensor = func(f frame) (tensor.Tensor, error) { return f.elementOf(g).Component(i), nil }
	if e.isIntegralScalar() {
		e.scalar = func(f frame) (int64, error) { return f.elementOf(g).Int(i), nil }
	}
	return e
}

const (
	maxCost  = 1 << 14 // operations in one traced expression
	maxItems = 1 << 25 // in a tensor that a function makes
)

// derive completes e, which has its tensor or its scalar and is computed from
// the operands. If those are constants, so is the result.
func (m *machine) derive(at python.Pos, e *expr, operands ...*expr) *expr {
	if e.tensor == nil {
		e.tensor = func(f frame) (tensor.Tensor, error) {
			n, err := e.scalar(f)
			return integers(e.DType, nil, func(int) int64 { return n }), err
		}
	} else if e.scalar == nil && e.isIntegralScalar() {
		e.scalar = func(f frame) (int64, error) {
			t, err := e.tensor(f)
			if err != nil {
				return 0, err
			}
			return kernel.IntAt(t, 0), nil
		}
	}
	m.allocate(at, 1, 8*bytesPerValue)
	e.cost = 1
	for _, operand := range operands {
		if e.cost += operand.cost; e.cost > maxCost {
			fail(at, "the expression has more than the limit of %d operations", maxCost)
		}
	}
	if slices.ContainsFunc(operands, func(o *expr) bool { return !o.isConstant() }) {
		return e
	}
	m.allocateTensor(at, e.Shape.Dims())
	for _, operand := range operands {
		m.step(at, int64(operand.constant.Len()/64))
	}
	t, err := e.tensor(frame{})
	check(err)
	return constant(t, slices.ContainsFunc(operands, func(o *expr) bool { return o.numpy }))
}

func (m *machine) allocateTensor(at python.Pos, dims []int) {
	items := int64(1)
	for _, n := range dims {
		items = min(items*min(int64(max(n, 0)), maxMemory), maxMemory)
	}
	m.allocate(at, items, 8)
}

// integers returns the tensor of a bool or integer dtype that has the given items.
func integers(dtype tensor.DType, shape tensor.Shape, item func(i int) int64) tensor.Tensor {
	n, _ := shape.Len()
	var data strings.Builder
	data.Grow(n * dtype.Size())
	for i := range n {
		var bytes [8]byte
		binary.LittleEndian.PutUint64(bytes[:], uint64(item(i)))
		data.Write(bytes[:dtype.Size()])
	}
	t, _ := tensor.FromBytes(dtype, shape, data.String()) // it has just the bytes that the shape needs
	return t
}

// convert is tf.convert_to_tensor. If want is a dtype, numbers get that one.
func (m *machine) convert(at python.Pos, v value, want tensor.DType) *expr {
	if u := m.unknownIn(at, v); u != nil {
		need(at, "the tensor", u)
	}
	switch v := v.(type) {
	case *expr:
		return v
	case *span:
		return m.spanTensor(at, v, want)
	}

	var shape tensor.Shape
	level := []value{v}
	for len(level) > 0 && isList(level[0]) {
		size := len(level[0].(*list).items)
		var next []value
		for _, v := range level {
			if !isList(v) || len(v.(*list).items) != size {
				fail(at, "the lists are not all of the same length")
			}
			next = append(next, v.(*list).items...)
		}
		if shape, level = append(shape, size), next; len(shape) > tensor.MaxRank {
			fail(at, "the lists are nested deeper than the limit of %d", tensor.MaxRank)
		}
	}
	if i := slices.IndexFunc(level, func(v value) bool { return v.kind() == (*expr).kind(nil) || v.kind() == (*span).kind(nil) }); i >= 0 {
		return m.stack(at, v.(*list), m.convert(at, level[i], want).DType)
	}
	m.allocateTensor(at, shape)
	return constant(literal(at, shape, level, want), false)
}

func isList(v value) bool { _, ok := v.(*list); return ok }

func (m *machine) spanTensor(at python.Pos, s *span, want tensor.DType) *expr {
	m.allocate(at, s.size, 8)
	switch last := s.item(s.size - 1); {
	case want == tensor.Int32 || want == tensor.Int64:
	case want.Valid():
		giveUp(at, "sluice does not make a range of %v", want)
	case s.size == 0:
		return constant(tensor.Vector[float32](), false)
	case s.start == int64(int32(s.start)) && last == int64(int32(last)):
		want = tensor.Int32
	default:
		want = tensor.Int64
	}
	return constant(integers(want, tensor.Shape{int(s.size)}, func(i int) int64 { return s.item(int64(i)) }), false)
}

// literal makes a tensor of Python's scalars, choosing the dtype as tf.constant does.
func literal(at python.Pos, shape tensor.Shape, items []value, want tensor.DType) tensor.Tensor {
	dtypeOf := func(v value) tensor.DType {
		switch v := v.(type) {
		case boolean:
			return tensor.Bool
		case text:
			return tensor.String
		case float:
			return tensor.Float32
		case integer:
			if !v.IsInt64() {
				return tensor.Uint64 // too large for any integer that is made here
			}
			if n := v.Int64(); n != int64(int32(n)) {
				return tensor.Int64
			}
			return tensor.Int32
		}
		return 0
	}
	numbers := []tensor.DType{tensor.Int32, tensor.Int64, tensor.Uint64, tensor.Float32, tensor.Float64} // each holds those before it
	found := cmp.Or(want, tensor.Float32)
	for i, v := range items {
		d := dtypeOf(v)
		switch {
		case i == 0 && !want.Valid() && d.Valid(), d == found:
			found = d
		case !slices.Contains(numbers, d) || !slices.Contains(numbers, found):
			if want.Valid() && d.Valid() {
				giveUp(at, "sluice does not make %v of %s", want, v.kind())
			}
			if _, isDataset := v.(*node); isDataset {
				giveUp(at, "sluice does not make a dataset of datasets")
			}
			fail(at, "the items must be all numbers, all bools or all strings, but here is %s", v.kind())
		case slices.Index(numbers, d) < slices.Index(numbers, found):
		case want.Valid():
			giveUp(at, "%s here does not fit in %v", v.kind(), want)
		default:
			found = d
		}
	}
	switch found {
	case tensor.Uint64:
		fail(at, "the number does not fit in an int64")
	case tensor.Bool, tensor.Int32, tensor.Int64:
		return integers(found, shape, func(i int) int64 { n, _ := asInt64(items[i]); return n })
	case tensor.String:
		return tensorOf(shape, items, func(v value) string { return string(v.(text)) })
	case tensor.Float64:
		return tensorOf(shape, items, func(v value) float64 { f, _ := asFloat(v); return f })
	case tensor.Float32:
		return tensorOf(shape, items, func(v value) float32 {
			f, _ := asFloat(v)
			if math.IsInf(float64(float32(f)), 0) {
				fail(at, "the number does not fit in a float32")
			}
			return float32(f)
		})
	}
	giveUp(at, "sluice does not make a tensor of %v", found)
	return tensor.Tensor{}
}

func tensorOf[T tensor.Value](shape tensor.Shape, values []value, item func(value) T) tensor.Tensor {
	items := make([]T, len(values))
	for i, v := range values {
		items[i] = item(v)
	}
	t, _ := tensor.New(shape, items) // the shape was counted from these values
	return t
}

// stack joins the items of l along a new first dimension.
func (m *machine) stack(at python.Pos, l *list, dtype tensor.DType) *expr {
	rows := make([]*expr, len(l.items))
	for i, item := range l.items {
		rows[i] = m.convert(at, item, dtype)
		if rows[i].DType != dtype || rows[i].Shape.Rank() < 0 || !rows[i].Shape.Compatible(rows[0].Shape) {
			giveUp(at, "the tensors in the list differ in dtype or shape")
		}
	}
	e := &expr{Column: kernel.Column{DType: dtype, Shape: tensor.Partial(slices.Insert(rows[0].Shape.Dims(), 0, len(rows))...)}}
	e.tensor = func(f frame) (t tensor.Tensor, err error) {
		tensors := make([]tensor.Tensor, len(rows))
		for i, row := range rows {
			if tensors[i], err = row.tensor(f); err != nil {
				return t, err
			}
			if tensors[i].Len() > maxItems/len(rows) {
				return t, errTooManyItems(at)
			}
		}
		if t, err = tensor.Stack(tensors); err != nil {
			return t, errorAt(at, "%v", err)
		}
		return t, nil
	}
	return m.derive(at, e, rows...)
}

func errTooManyItems(at python.Pos) error {
	return errorAt(at, "the tensor would have more than the limit of %d items", maxItems)
}
