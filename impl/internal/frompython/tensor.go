package frompython

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/tensors"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

// An expr is a tensor or a NumPy array. It is a constant, or it is traced from the
// arguments of a dataset's function, and then has a value for each element.
type expr struct {
	*traced.Tensor
	scope    *traced.Function // in which it was made, or nil
	computed bool             // by an op, so that in a function the rewrites do not see its value
	numpy    bool             // it is a NumPy array, and so can be changed
	series   bool             // it is a column of a DataFrame too, whose rows have labels
	asRange  *span            // if it is tf.range of constants
}

func (*expr) kind() string { return "a tensor" }

func (m *machine) constant(t tensor.Tensor, numpy bool) *expr {
	return &expr{Tensor: traced.Constant(t), scope: m.Scope, numpy: numpy}
}

func (m *machine) computed(t *traced.Tensor, numpy bool) *expr {
	return &expr{Tensor: t, scope: m.Scope, computed: true, numpy: numpy}
}

// numpyOf is np.array, whose numbers have 64 bits unless want is a dtype.
func (m *machine) numpyOf(at python.Pos, v value, want tensor.DType) *expr {
	x := m.convert(at, v, want)
	if !is[*expr](v) && !want.Valid() {
		if wide := map[tensor.DType]tensor.DType{tensor.Int32: tensor.Int64, tensor.Float32: tensor.Float64}[x.DType]; wide.Valid() {
			x = m.convert(at, v, wide)
		}
	} else if want.Valid() {
		x = m.computed(m.opsAt(at).Cast(x.Tensor, want), true)
	}
	if !x.IsConstant() {
		problem.GiveUp(at, "NumPy cannot take a traced tensor")
	}
	array := m.constant(x.Constant, true)
	array.asRange = rowsOf(v)
	return array
}

// convert is tf.convert_to_tensor. If want is a dtype, numbers get that one.
func (m *machine) convert(at python.Pos, v value, want tensor.DType) *expr {
	need(at, "the tensor", m.unknownIn(at, v))
	switch v := v.(type) {
	case *expr:
		if !v.IsConstant() {
			m.checkInside(at, v.scope, v)
		}
		if v.scope != m.Scope && !v.numpy {
			m.busy(at, "it uses a tensor from outside")
		}
		return v
	case *span:
		return m.spanTensor(at, v, want)
	}

	var shape tensor.Shape
	level := []value{v}
	for len(level) > 0 && is[*list](level[0]) {
		size := len(level[0].(*list).items)
		var next []value
		for _, v := range level {
			if !is[*list](v) || len(v.(*list).items) != size {
				problem.Fail(at, "the lists are not all of the same length")
			}
			next = append(next, v.(*list).items...)
		}
		if shape, level = append(shape, size), next; len(shape) > tensor.MaxRank {
			problem.Fail(at, "the lists are nested deeper than the limit of %d", tensor.MaxRank)
		}
	}
	if i := slices.IndexFunc(level, func(v value) bool { return is[*expr](v) || is[*span](v) }); i >= 0 {
		return m.stack(at, v.(*list), m.convert(at, level[i], want).DType)
	}
	m.AllocateTensor(at, shape)
	return m.constant(literal(at, shape, level, want), false)
}

func (m *machine) spanTensor(at python.Pos, s *span, want tensor.DType) *expr {
	m.Allocate(at, s.Size, 8)
	switch last := s.Item(s.Size - 1); {
	case want == tensor.Int32 || want == tensor.Int64:
	case want.Valid():
		problem.GiveUp(at, "sluice does not make a range of %v", want)
	case s.Size == 0:
		return m.constant(tensor.Vector[float32](), false)
	case s.Start == int64(int32(s.Start)) && last == int64(int32(last)):
		want = tensor.Int32
	default:
		want = tensor.Int64
	}
	return m.constant(s.Tensor(want), false)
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
				problem.GiveUp(at, "sluice does not make %v of %s", want, v.kind())
			}
			if d == tensor.Bool || found == tensor.Bool {
				problem.GiveUp(at, "sluice does not mix True and False with other items")
			}
			if is[dataset](v) {
				problem.GiveUp(at, "sluice does not make a dataset of datasets")
			}
			problem.Fail(at, "the items must be all numbers, all bools or all strings, but here is %s", v.kind())
		case slices.Index(numbers, d) < slices.Index(numbers, found):
		case want.Valid():
			problem.GiveUp(at, "%s here does not fit in %v", v.kind(), want)
		default:
			found = d
		}
	}
	switch found {
	case tensor.Uint64:
		problem.Fail(at, "the number does not fit in an int64")
	case tensor.Bool, tensor.Int32, tensor.Int64:
		return tensors.Integers(found, shape, func(i int) int64 { n, _ := asInt64(items[i]); return n })
	case tensor.String:
		return tensorOf(shape, items, func(v value) string { return string(v.(text)) })
	case tensor.Float64:
		return tensorOf(shape, items, func(v value) float64 { f, _ := asFloat(v); return f })
	case tensor.Float32:
		return tensorOf(shape, items, func(v value) float32 {
			f, _ := asFloat(v)
			if math.IsInf(float64(float32(f)), 0) {
				problem.Fail(at, "the number does not fit in a float32")
			}
			return float32(f)
		})
	}
	problem.GiveUp(at, "sluice does not make a tensor of %v", found)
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
	rows := make([]*traced.Tensor, len(l.items))
	for i, item := range l.items {
		rows[i] = m.convert(at, item, dtype).Tensor
	}
	return m.computed(m.opsAt(at).Stack(rows...), false)
}
