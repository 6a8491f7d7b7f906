package frompython

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

func init() {
	for name, op := range map[string]string{
		"add": "+", "subtract": "-", "multiply": "*", "floordiv": "//", "floormod": "%", "mod": "%", "pow": "**",
		"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "==", "not_equal": "!=",
		"logical_and": "&", "logical_or": "|", "logical_xor": "^", "minimum": "minimum", "maximum": "maximum",
	} {
		builtins["tf."+name] = tensorFunction("x y name", func(c *call, x *expr) value {
			if !is[*expr](c.raw("x")) {
				return c.tensorBinary(c.at, op, c.raw("x"), c.convert(c.at, c.raw("y"), 0))
			}
			return c.tensorBinary(c.at, op, x, c.raw("y"))
		})
	}
	maps.Copy(builtins, map[string]func(*call) value{
		"tf.identity":    tensorFunction("input name", func(c *call, x *expr) value { return c.computed(x.Tensor, false) }),
		"tf.stack":       tensorFunction("values", func(_ *call, x *expr) value { return x }),
		"tf.abs":         tensorFunction("x name", func(c *call, x *expr) value { return c.absolute(c.at, x) }),
		"tf.negative":    tensorFunction("x name", func(c *call, x *expr) value { return c.unary(c.at, "-", x) }),
		"tf.logical_not": tensorFunction("x name", func(c *call, x *expr) value { return c.unary(c.at, "~", x) }),
		"tf.square":      tensorFunction("x name", func(c *call, x *expr) value { return c.binary(c.at, "*", x, x) }),
		"tf.cast":        operation("x dtype name", func(c *call, x *traced.Tensor) *traced.Tensor { return c.tensorOps().Cast(x, c.dtype("dtype", 0)) }),
		"tf.reduce_sum":  operation("input_tensor", func(c *call, x *traced.Tensor) *traced.Tensor { return c.tensorOps().Reduce("+", x) }),
		"tf.size":        operation("input", func(c *call, x *traced.Tensor) *traced.Tensor { return c.tensorOps().Size(x, tensor.Int32) }),
		"tf.shape":       operation("input", func(c *call, x *traced.Tensor) *traced.Tensor { return c.tensorOps().Shape(x, tensor.Int32) }),
		"tf.constant":    tensorFunction("value dtype", (*call).typed),
		"tf.range":       func(c *call) value { return c.arange("start limit delta dtype name", tensor.Int32) },
		"np.arange":      func(c *call) value { return c.arange("start stop step dtype", tensor.Int64) },
		"np.array":       (*call).array,
	})
	builtins["tf.convert_to_tensor"], builtins["np.asarray"] = builtins["tf.constant"], builtins["np.array"]
}

// tensorFunction makes a builtin whose first parameter is a tensor. With an
// unknown argument, or one beyond the parameters, its result is unknown.
func tensorFunction(parameters string, f func(*call, *expr) value) func(*call) value {
	return withKnown(parameters, func(c *call, first value) value {
		var want tensor.DType
		if c.name != "cast" {
			want = c.dtype("dtype", 0)
		}
		x := c.convert(c.at, first, want)
		if x.numpy {
			x = &expr{Tensor: x.Tensor, scope: c.Scope, asRange: x.asRange}
		}
		return f(c, x)
	})
}

// withKnown is tensorFunction for a first argument that is not converted. The function
// itself makes no random op and changes nothing, whatever it is given.
func withKnown(parameters string, f func(c *call, first value) value) func(*call) value {
	names := strings.Fields(parameters)
	return func(c *call) value {
		for i, arg := range c.args {
			u := c.unknownIn(arg.at, arg.value)
			if u == nil && (i >= len(names) || arg.keyword != "" && !slices.Contains(names, arg.keyword)) {
				u = unknownAt(arg.at, "sluice does not evaluate %s with this argument", c.name)
			}
			if u != nil {
				result := u.derived()
				result.computed = u.computed
				return c.converted(result)
			}
		}
		c.bind(parameters)
		result := orUnknown(func() value { return f(c, c.raw(names[0])) })
		if u, ok := result.(*unknown); ok && c.name == "cast" {
			u.computed = true // a cast to the tensor's own dtype is evaluated
		}
		return c.converted(result)
	}
}

func operation(parameters string, f func(*call, *traced.Tensor) *traced.Tensor) func(*call) value {
	return tensorFunction(parameters, func(c *call, x *expr) value {
		if result := f(c, x.Tensor); result != x.Tensor {
			return c.computed(result, false)
		}
		return x
	})
}

// typed is tf.constant, which casts an array to the dtype.
func (c *call) typed(x *expr) value {
	if want := c.dtype("dtype", x.DType); want != x.DType {
		return c.constant(c.numpyOf(c.at, x, want).Constant, false)
	}
	return x
}

func (m *machine) tensorBinary(at python.Pos, op string, a, b value) value {
	if u := m.unknownIn(at, a, b); u != nil {
		return u.derived()
	}
	// The tensor decides the dtype, or the array if there is none.
	x, _ := a.(*expr)
	y, _ := b.(*expr)
	if x == nil || x.numpy && y != nil && !y.numpy {
		x, y = y, x
	}
	if !traced.Evaluates(op, x.DType) || x.series && y != nil && y.series {
		return unknownAt(at, "sluice does not evaluate %q for %v", op, x.DType)
	}
	return orUnknown(func() value {
		if y != nil && x.DType != y.DType && y.numpy {
			problem.GiveUp(at, "sluice does not mix %v and %v", x.DType, y.DType)
		}
		divisor := m.convert(at, b, x.DType).Tensor
		if x.numpy && (op == "//" || op == "%") && m.opsAt(at).Reduce("|", m.opsAt(at).Binary("==", divisor, traced.Integer(x.DType, 0))).Constant.Bytes() != "\x00" {
			problem.GiveUp(at, "sluice does not divide an array by zero")
		}
		result := m.computed(m.opsAt(at).Binary(op, m.convert(at, a, x.DType).Tensor, divisor), x.numpy)
		result.series = x.series || y != nil && y.series
		return result
	})
}

func (m *machine) absolute(at python.Pos, v value) value {
	negated := m.unary(at, "-", v)
	if is[*expr](v) {
		return m.tensorBinary(at, "maximum", v, negated)
	}
	return m.choose(at, m.binary(at, "<", v, intOf(0)), func() value { return negated }, func() value { return m.unary(at, "+", v) })
}

// conditional is what AutoGraph makes of "yes if test else no", "and" and "or".
func (m *machine) conditional(at python.Pos, test *expr, yes, no value) value {
	if u := m.unknownIn(at, yes, no); u != nil {
		return u.derived()
	}
	var want tensor.DType
	for _, side := range []value{yes, no} {
		switch side := side.(type) {
		case *expr:
			want = side.DType
		case integer, boolean:
		default:
			return unknownAt(at, "sluice does not choose %s by a tensor", side.kind())
		}
	}
	return orUnknown(func() value {
		return m.computed(m.opsAt(at).If(m.convert(at, test, 0).Tensor, m.convert(at, yes, want).Tensor, m.convert(at, no, want).Tensor), false)
	})
}

// arange is tf.range or np.arange of integers.
func (c *call) arange(parameters string, dtype tensor.DType) value {
	c.bind(parameters)
	names := strings.Fields(parameters)
	bounds := []value{intOf(0), intOf(0), intOf(1)}
	for i := range bounds {
		if c.given(names[i]) {
			bounds[i] = c.raw(names[i])
		}
	}
	if !c.given(names[1]) {
		bounds[0], bounds[1] = intOf(0), c.raw(names[0])
	}
	if u := c.unknownIn(c.at, bounds...); u != nil {
		return u.derived()
	}
	return orUnknown(func() value {
		var operands [3]*traced.Tensor
		var fixed [3]int64
		isFixed := true
		for i, v := range bounds {
			if operands[i] = c.convert(c.at, v, 0).Tensor; operands[i].DType == tensor.Int64 {
				dtype = tensor.Int64
			}
			n, ok := asInt64(v)
			fixed[i], isFixed = n, isFixed && ok
		}
		numpy := c.name == "arange"
		if numpy && isFixed && cmp.Compare(fixed[1], fixed[0]) == -cmp.Compare(fixed[2], 0) { // it is empty, and no error
			operands[1] = operands[0]
		}
		result := c.computed(c.tensorOps().Range(c.dtype("dtype", dtype), operands[0], operands[1], operands[2]), numpy)
		if isFixed {
			result.asRange = &span{Span: traced.NewSpan(fixed[0], fixed[1], fixed[2]), at: c.at}
		}
		return result
	})
}

// array is np.array, which copies, or np.asarray, which need not.
func (c *call) array() value {
	result := withKnown("object dtype", func(c *call, v value) value {
		e := c.numpyOf(c.at, v, c.dtype("dtype", 0))
		if isNumPyScalar(e) { // which could be changed in place, unlike a number
			problem.GiveUp(c.at, "sluice does not make an array of no dimension")
		}
		return e
	})(c)
	if c.name == "array" && len(c.args) == 1 {
		c.release(isData)
	}
	return result
}
