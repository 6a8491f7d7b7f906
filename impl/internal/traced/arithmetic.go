package traced

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/tensors"
	"github.com/sluice/sluice/spec/tensor"
)

// An operation says with false that it is not defined for its operands.
type operation func(x, y int64) (int64, bool)

// operations has TensorFlow's on two integers, by Python's names for them or TensorFlow's.
var operations = map[string]operation{
	"+":  func(x, y int64) (int64, bool) { return x + y, true },
	"-":  func(x, y int64) (int64, bool) { return x - y, true },
	"*":  func(x, y int64) (int64, bool) { return x * y, true },
	"&":  func(x, y int64) (int64, bool) { return x & y, true },
	"|":  func(x, y int64) (int64, bool) { return x | y, true },
	"^":  func(x, y int64) (int64, bool) { return x ^ y, true },
	"<":  func(x, y int64) (int64, bool) { return kernel.Bit(x < y), true },
	"<=": func(x, y int64) (int64, bool) { return kernel.Bit(x <= y), true },
	">":  func(x, y int64) (int64, bool) { return kernel.Bit(x > y), true },
	">=": func(x, y int64) (int64, bool) { return kernel.Bit(x >= y), true },
	"==": func(x, y int64) (int64, bool) { return kernel.Bit(x == y), true },
	"!=": func(x, y int64) (int64, bool) { return kernel.Bit(x != y), true },
	"//": func(x, y int64) (int64, bool) {
		if y == 0 {
			return 0, false
		}
		return x/y - kernel.Bit(x%y != 0 && (x < 0) != (y < 0)), true
	},
	"%": func(x, y int64) (int64, bool) {
		if y == 0 {
			return 0, false
		}
		rest := x % y
		return rest + y*kernel.Bit(rest != 0 && (x < 0) != (y < 0)), true
	},
	"**": func(x, y int64) (int64, bool) {
		power := int64(1)
		for e := y; e > 0; e, x = e/2, x*x {
			if e%2 == 1 {
				power *= x
			}
		}
		return power, y >= 0
	},
	"truncatediv": func(x, y int64) (int64, bool) { return x / cmp.Or(y, 1), y != 0 },
	"truncatemod": func(x, y int64) (int64, bool) { return x % cmp.Or(y, 1), y != 0 },
	"left_shift":  func(x, y int64) (int64, bool) { return x << uint64(y), true },
	"right_shift": func(x, y int64) (int64, bool) { return x >> uint64(y), true },
	"minimum":     func(x, y int64) (int64, bool) { return min(x, y), true },
	"maximum":     func(x, y int64) (int64, bool) { return max(x, y), true },
}

// Evaluates reports whether [Ops.Binary] has the operation for a dtype.
func Evaluates(op string, dtype tensor.DType) bool {
	logical := slices.Contains([]string{"==", "!=", "&", "|", "^"}, op)
	return operations[op] != nil && IsIntegral(dtype) && (dtype != tensor.Bool || logical)
}

// Binary is x op y, for one of Python's operators or a name such as "minimum".
func (o Ops) Binary(op string, x, y *Tensor) *Tensor {
	switch {
	case !Evaluates(op, x.DType):
		problem.GiveUp(o.At, "sluice does not evaluate %q for %v", op, x.DType)
	case x.DType != y.DType:
		problem.Fail(o.At, "TensorFlow does not mix %v and %v: use tf.cast", x.DType, y.DType)
	case slices.Contains([]string{"<", "<=", ">", ">=", "==", "!="}, op):
		return o.elementwise(tensor.Bool, x, y, operations[op])
	}
	return o.elementwise(x.DType, x, y, operations[op])
}

// elementwise applies f to tensors of one shape, or to a tensor and a scalar.
func (o Ops) elementwise(dtype tensor.DType, x, y *Tensor, f operation) *Tensor {
	apply := func(a, b int64) int64 {
		n, defined := f(a, b)
		if !defined {
			problem.Fail(o.At, "Integer division by zero, or a negative exponent")
		}
		return n
	}
	column := kernel.Column{DType: dtype, Shape: x.Shape}
	switch {
	case x.IsInteger() && y.IsInteger():
		return o.derive(&Tensor{Column: column, Int: func(in Frame) int64 { return wrap(dtype, apply(x.Int(in), y.Int(in))) }}, x, y)
	case x.IsInteger():
		column.Shape = y.Shape
	case !y.IsInteger() && !x.Shape.Equal(y.Shape):
		problem.GiveUp(o.At, "sluice does not broadcast %v with %v", x.Shape, y.Shape)
	}
	return o.compute(column, func(v []tensor.Tensor) tensor.Tensor {
		a, b, shape := v[0], v[1], v[0].Shape()
		if a.Rank() == 0 {
			shape = b.Shape()
		} else if b.Rank() > 0 && !slices.Equal(shape, b.Shape()) {
			problem.GiveUp(o.At, "sluice does not broadcast %v with %v", shape, b.Shape())
		}
		return tensors.Integers(dtype, shape, func(i int) int64 {
			return apply(a.IntAt(i*min(a.Rank(), 1)), b.IntAt(i*min(b.Rank(), 1)))
		})
	}, x, y)
}

// Cast is tf.cast.
func (o Ops) Cast(x *Tensor, to tensor.DType) *Tensor {
	if x.DType == to {
		return x
	}
	if !IsIntegral(x.DType) || !IsIntegral(to) {
		problem.GiveUp(o.At, "sluice does not cast %v to %v", x.DType, to)
	}
	return o.elementwise(to, x, Integer(tensor.Int64, 0), func(n, _ int64) (int64, bool) {
		if to == tensor.Bool {
			n = kernel.Bit(n != 0)
		}
		return n, true
	})
}

// If is tf.cond: it evaluates only the tensor that a bool scalar chooses.
func (o Ops) If(test, yes, no *Tensor) *Tensor {
	if test.DType != tensor.Bool || !test.IsInteger() || yes.DType != no.DType {
		problem.GiveUp(o.At, "sluice chooses only by a bool scalar, and between tensors of one dtype")
	}
	chosen := func(in Frame) *Tensor {
		if test.Int(in) != 0 {
			return yes
		}
		return no
	}
	t := &Tensor{Column: yes.Widen(no.Column)}
	if t.IsInteger() {
		t.Int = func(in Frame) int64 { return chosen(in).Int(in) }
	} else {
		t.Value = func(in Frame) tensor.Tensor { return chosen(in).Value(in) }
	}
	return o.derive(t, test, yes, no)
}

// Select is tf.where of three tensors: each item comes from yes or from no.
func (o Ops) Select(test, yes, no *Tensor) *Tensor {
	if test.DType != tensor.Bool || yes.DType != no.DType || !IsIntegral(yes.DType) {
		problem.GiveUp(o.At, "sluice selects only by bools, and between integers of one dtype")
	}
	masked := func(x *Tensor, when int64) *Tensor {
		return o.elementwise(x.DType, test, x, func(truth, n int64) (int64, bool) { return n * kernel.Bit(truth == when), true })
	}
	return o.elementwise(yes.DType, masked(yes, 1), masked(no, 0), operations["|"])
}

// Reduce combines all the items of x with "+", "*", "minimum", "maximum", "&" or "|".
func (o Ops) Reduce(op string, x *Tensor) *Tensor {
	if !Evaluates(op, x.DType) {
		problem.GiveUp(o.At, "sluice does not evaluate %q for %v", op, x.DType)
	}
	f := operations[op]
	return o.derive(&Tensor{Column: scalarOf(x.DType), Int: func(in Frame) int64 {
		t := o.handled(in, x.Value(in))
		total := kernel.Bit(op == "&" || op == "*")
		if extreme := op == "minimum" || op == "maximum"; extreme && t.Len() == 0 {
			problem.GiveUp(o.At, "sluice does not take the %s of no items", op)
		} else if extreme {
			total = t.IntAt(0)
		}
		for i := range t.Len() {
			total, _ = f(total, t.IntAt(i))
		}
		return wrap(x.DType, total)
	}}, x)
}

// Assert returns a check that fails unless every item of condition is true.
func (o Ops) Assert(condition *Tensor) *Tensor {
	if condition.DType != tensor.Bool {
		problem.GiveUp(o.At, "sluice asserts only bools")
	}
	all := o.Reduce("&", condition)
	return o.derive(&Tensor{Column: all.Column, Int: func(in Frame) int64 {
		if all.Int(in) == 0 {
			problem.Fail(o.At, "assertion failed")
		}
		return 1
	}}, all)
}
