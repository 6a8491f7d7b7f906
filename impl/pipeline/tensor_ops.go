package pipeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

// tensorOps has TensorFlow's operations on two integers. One that is not defined
// for its operands says so with false.
var tensorOps = map[string]func(x, y int64) (int64, bool){
	"+":  func(x, y int64) (int64, bool) { return x + y, true },
	"-":  func(x, y int64) (int64, bool) { return x - y, true },
	"*":  func(x, y int64) (int64, bool) { return x * y, true },
	"&":  func(x, y int64) (int64, bool) { return x & y, true },
	"|":  func(x, y int64) (int64, bool) { return x | y, true },
	"^":  func(x, y int64) (int64, bool) { return x ^ y, true },
	"<":  func(x, y int64) (int64, bool) { return bit(x < y), true },
	"<=": func(x, y int64) (int64, bool) { return bit(x <= y), true },
	">":  func(x, y int64) (int64, bool) { return bit(x > y), true },
	">=": func(x, y int64) (int64, bool) { return bit(x >= y), true },
	"==": func(x, y int64) (int64, bool) { return bit(x == y), true },
	"!=": func(x, y int64) (int64, bool) { return bit(x != y), true },
	"//": func(x, y int64) (int64, bool) {
		if y == 0 {
			return 0, false
		}
		return x/y - bit(x%y != 0 && (x < 0) != (y < 0)), true
	},
	"%": func(x, y int64) (int64, bool) {
		if y == 0 {
			return 0, false
		}
		rest := x % y
		return rest + y*bit(rest != 0 && (x < 0) != (y < 0)), true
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
	"minimum": func(x, y int64) (int64, bool) { return min(x, y), true },
	"maximum": func(x, y int64) (int64, bool) { return max(x, y), true },
}

func init() {
	for name, op := range map[string]string{
		"add": "+", "subtract": "-", "multiply": "*", "floordiv": "//", "floormod": "%", "mod": "%", "pow": "**",
		"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "==", "not_equal": "!=",
		"logical_and": "&", "logical_or": "|", "logical_xor": "^", "minimum": "minimum", "maximum": "maximum",
	} {
		builtins["tf."+name] = tensorFunction("x y name", func(c *call, x *expr) value {
			if _, isTensor := c.raw("x").(*expr); !isTensor {
				return c.tensorBinary(c.at, op, c.raw("x"), c.convert(c.at, c.raw("y"), 0))
			}
			return c.tensorBinary(c.at, op, x, c.raw("y"))
		})
	}
	maps.Copy(builtins, map[string]func(*call) value{
		"tf.identity":    tensorFunction("input name", func(_ *call, x *expr) value { return x }),
		"tf.stack":       tensorFunction("values", func(_ *call, x *expr) value { return x }),
		"tf.abs":         tensorFunction("x name", func(c *call, x *expr) value { return c.absolute(c.at, x) }),
		"tf.negative":    tensorFunction("x name", func(c *call, x *expr) value { return c.unary(c.at, "-", x) }),
		"tf.logical_not": tensorFunction("x name", func(c *call, x *expr) value { return c.unary(c.at, "~", x) }),
		"tf.square":      tensorFunction("x name", func(c *call, x *expr) value { return c.binary(c.at, "*", x, x) }),
		"tf.cast":        tensorFunction("x dtype name", func(c *call, x *expr) value { return c.cast(c.at, x, c.dtype("dtype", 0)) }),
		"tf.reduce_sum":  tensorFunction("input_tensor", (*call).sum),
		"tf.size":        tensorFunction("input", func(c *call, x *expr) value { return c.measure(x, false) }),
		"tf.shape":       tensorFunction("input", func(c *call, x *expr) value { return c.measure(x, true) }),
		"tf.constant":    tensorFunction("value dtype", func(_ *call, x *expr) value { return x }),
		"tf.range":       func(c *call) value { return c.arange("start limit delta dtype name", tensor.Int32) },
		"np.arange":      func(c *call) value { return c.arange("start stop step dtype", tensor.Int64) },
		"np.array":       (*call).array,
	})
	builtins["tf.convert_to_tensor"], builtins["np.asarray"] = builtins["tf.constant"], builtins["np.array"]
}

// tensorFunction makes a builtin whose first parameter is a tensor. With an
// unknown argument, or one beyond the parameters, its result is unknown.
func tensorFunction(parameters string, f func(*call, *expr) value) func(*call) value {
	names := strings.Fields(parameters)
	return func(c *call) (result value) {
		for i, arg := range c.args {
			if u := c.unknownIn(arg.at, arg.value); u != nil {
				return c.converted(u.derived())
			}
			if i >= len(names) || arg.keyword != "" && !slices.Contains(names, arg.keyword) {
				return unknownAt(arg.at, "sluice does not evaluate %s with this argument", c.name)
			}
		}
		c.bind(parameters)
		return c.converted(c.orUnknown(func() value {
			var want tensor.DType
			if c.name != "cast" {
				want = c.dtype("dtype", 0)
			}
			return f(c, c.convert(c.at, c.raw(names[0]), want))
		}))
	}
}

// orUnknown returns an unknown if f is beyond sluice.
func (m *machine) orUnknown(f func() value) (result value) {
	if failed := attempt(func() { result = f() }); failed != nil && failed.beyond {
		return unknownAt(failed.at, "%s", failed.message)
	} else if failed != nil {
		panic(failed)
	}
	return result
}

func (m *machine) tensorBinary(at python.Pos, op string, a, b value) value {
	if u := m.unknownIn(at, a, b); u != nil {
		return u.derived()
	}
	x, ok := a.(*expr)
	if !ok {
		x = b.(*expr)
	}
	_, compares := comparisons[op]
	f, logical := tensorOps[op], op == "==" || op == "!=" || strings.Contains("&|^", op)
	if f == nil || !isIntegral(x.DType) || x.DType == tensor.Bool && !logical {
		return unknownAt(at, "sluice does not evaluate %q for %v", op, x.DType)
	}
	return m.orUnknown(func() value {
		x, y := m.convert(at, a, x.DType), m.convert(at, b, x.DType)
		if x.DType != y.DType && (x.numpy || y.numpy) {
			giveUp(at, "sluice does not mix %v and %v", x.DType, y.DType)
		} else if x.DType != y.DType {
			fail(at, "TensorFlow does not mix %v and %v: use tf.cast", x.DType, y.DType)
		}
		if compares {
			return m.elementwise(at, tensor.Bool, x, y, f)
		}
		return m.elementwise(at, x.DType, x, y, f)
	})
}

// elementwise applies f to tensors of one shape, or to a tensor and a scalar.
func (m *machine) elementwise(at python.Pos, dtype tensor.DType, x, y *expr, f func(x, y int64) (int64, bool)) *expr {
	undefined := errorAt(at, "Integer division by zero, or a negative exponent")
	e := &expr{Column: kernel.Column{DType: dtype, Shape: x.Shape}}
	switch {
	case x.scalar != nil && y.scalar != nil:
		e.scalar = func(in frame) (int64, error) {
			a, err := x.scalar(in)
			if err != nil {
				return 0, err
			}
			b, err := y.scalar(in)
			n, ok := f(a, b)
			if !ok && err == nil {
				err = undefined
			}
			if dtype == tensor.Int32 {
				n = int64(int32(n))
			}
			return n, err
		}
		return m.derive(at, e, x, y)
	case x.scalar != nil:
		e.Shape = y.Shape
	case y.scalar == nil && !x.Shape.Equal(y.Shape):
		giveUp(at, "sluice does not broadcast %v with %v", x.Shape, y.Shape)
	}
	e.tensor = func(in frame) (tensor.Tensor, error) {
		a, errA := x.tensor(in)
		b, errB := y.tensor(in)
		err, shape := cmp.Or(errA, errB), a.Shape()
		if a.Rank() == 0 {
			shape = b.Shape()
		} else if err == nil && b.Rank() > 0 && !slices.Equal(shape, b.Shape()) {
			err = errorAt(at, "sluice does not broadcast %v with %v", shape, b.Shape())
		}
		if err != nil {
			return a, err
		}
		result := integers(dtype, shape, func(i int) int64 {
			n, ok := f(kernel.IntAt(a, i*min(a.Rank(), 1)), kernel.IntAt(b, i*min(b.Rank(), 1)))
			if !ok {
				err = undefined
			}
			return n
		})
		return result, err
	}
	return m.derive(at, e, x, y)
}

func (m *machine) absolute(at python.Pos, v value) value {
	negated := m.unary(at, "-", v)
	if _, isTensor := v.(*expr); isTensor {
		return m.tensorBinary(at, "maximum", v, negated)
	}
	return m.choose(at, m.binary(at, "<", v, intOf(0)), func() value { return negated }, func() value { return v })
}

func (m *machine) cast(at python.Pos, x *expr, to tensor.DType) *expr {
	if x.DType == to {
		return x
	}
	if !isIntegral(x.DType) || !isIntegral(to) {
		giveUp(at, "sluice does not cast %v to %v", x.DType, to)
	}
	return m.elementwise(at, to, x, constant(tensor.Scalar[int64](0), false), func(n, _ int64) (int64, bool) {
		if to == tensor.Bool {
			n = bit(n != 0)
		}
		return n, true
	})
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
	return m.orUnknown(func() value {
		x, y := m.convert(at, yes, want), m.convert(at, no, want)
		if test.DType != tensor.Bool || test.scalar == nil || x.DType != y.DType || x.scalar == nil || y.scalar == nil {
			giveUp(at, "sluice chooses only by a bool scalar, and between integer scalars of one dtype")
		}
		return m.derive(at, &expr{Column: x.Column, scalar: func(in frame) (int64, error) {
			if truth, err := test.scalar(in); err != nil {
				return 0, err
			} else if truth != 0 {
				return x.scalar(in)
			}
			return y.scalar(in)
		}}, test, x, y)
	})
}

// mapped returns the tensor that f makes of x.
func (m *machine) mapped(at python.Pos, x *expr, column kernel.Column, f func(tensor.Tensor) (tensor.Tensor, error)) *expr {
	return m.derive(at, &expr{Column: column, tensor: func(in frame) (tensor.Tensor, error) {
		t, err := x.tensor(in)
		if err != nil {
			return t, err
		}
		return f(t)
	}}, x)
}

// row is x[i].
func (m *machine) row(at python.Pos, x *expr, i int64) value {
	if x.Shape.Rank() < 1 {
		return unknownAt(at, "sluice does not index a tensor of shape %v", x.Shape)
	}
	return m.mapped(at, x, kernel.Column{DType: x.DType, Shape: tensor.Partial(x.Shape.Dims()[1:]...)}, func(t tensor.Tensor) (tensor.Tensor, error) {
		size := int64(t.Dim(0))
		if i < -size || i >= size {
			return t, errorAt(at, "the index %d is out of range", i)
		}
		return t.Row(int((i + size) % size)), nil
	})
}

// rows is a slice of x, which is no scalar.
func (m *machine) rows(at python.Pos, x *expr, c cut) value {
	dims := x.Shape.Dims()
	if dims[0] >= 0 {
		dims[0] = int(c.of(int64(dims[0])).size)
		m.allocate(at, int64(dims[0]), bytesPerValue)
	}
	return m.mapped(at, x, kernel.Column{DType: x.DType, Shape: tensor.Partial(dims...)}, func(t tensor.Tensor) (tensor.Tensor, error) {
		picked, shape := c.of(int64(t.Dim(0))), t.Shape()
		if shape[0] = 0; picked.size == 0 && t.DType() == tensor.String {
			return tensor.New(shape, []string{})
		} else if picked.size == 0 {
			return tensor.FromBytes(t.DType(), shape, "")
		}
		rows := make([]tensor.Tensor, picked.size)
		for i := range rows {
			rows[i] = t.Row(int(picked.item(int64(i))))
		}
		return tensor.Stack(rows)
	})
}

func (c *call) sum(x *expr) value {
	if x.DType != tensor.Int32 && x.DType != tensor.Int64 {
		giveUp(c.at, "sluice does not add up %v", x.DType)
	}
	return c.mapped(c.at, x, kernel.Column{DType: x.DType, Shape: tensor.Partial()}, func(t tensor.Tensor) (tensor.Tensor, error) {
		var sum int64
		for i := range t.Len() {
			sum += kernel.IntAt(t, i)
		}
		return integers(x.DType, nil, func(int) int64 { return sum }), nil
	})
}

// measure is tf.shape if each is set, and otherwise tf.size.
func (c *call) measure(x *expr, each bool) value {
	column := kernel.Column{DType: tensor.Int32, Shape: tensor.Partial()}
	if each {
		column.Shape = tensor.Partial(x.Shape.Rank())
	}
	return c.mapped(c.at, x, column, func(t tensor.Tensor) (tensor.Tensor, error) {
		if each {
			return integers(tensor.Int32, tensor.Shape{t.Rank()}, func(i int) int64 { return int64(t.Dim(i)) }), nil
		}
		return tensor.Scalar(int32(t.Len())), nil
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
		return u
	}
	numpy := c.name == "arange"
	return c.orUnknown(func() value {
		var operands []*expr
		for _, v := range bounds {
			x := c.convert(c.at, v, 0)
			if x.scalar == nil || x.DType == tensor.Bool {
				giveUp(c.at, "sluice makes ranges only of integers")
			}
			if operands = append(operands, x); x.DType == tensor.Int64 {
				dtype = tensor.Int64
			}
		}
		if dtype = c.dtype("dtype", dtype); dtype != tensor.Int32 && dtype != tensor.Int64 {
			giveUp(c.at, "sluice makes ranges only of integers")
		}
		at := c.at
		spanIn := func(in frame) (s *span, err error) {
			var n [3]int64
			for i, x := range operands {
				if n[i], err = x.scalar(in); err != nil {
					return nil, err
				}
			}
			if n[2] == 0 || !numpy && cmp.Compare(n[1], n[0]) == -cmp.Compare(n[2], 0) {
				return nil, errorAt(at, "the range cannot go from %d to %d in steps of %d", n[0], n[1], n[2])
			}
			if s = newSpan(at, n[0], n[1], n[2]); s.size > maxItems {
				return nil, errTooManyItems(at)
			}
			return s, nil
		}
		result := c.derive(at, &expr{Column: kernel.Column{DType: dtype, Shape: tensor.Partial(-1)}, tensor: func(in frame) (tensor.Tensor, error) {
			s, err := spanIn(in)
			if err != nil {
				return tensor.Tensor{}, err
			}
			return integers(dtype, tensor.Shape{int(s.size)}, func(i int) int64 { return s.item(int64(i)) }), nil
		}}, operands...)
		if result.isConstant() {
			c.allocateTensor(at, result.Shape.Dims())
			result.numpy = numpy
			result.asRange, _ = spanIn(frame{})
		}
		return result
	})
}

// array is np.array, whose numbers have 64 bits.
func (c *call) array() value {
	return tensorFunction("object dtype", func(c *call, x *expr) value {
		if wide := map[tensor.DType]tensor.DType{tensor.Int32: tensor.Int64, tensor.Float32: tensor.Float64}[x.DType]; wide.Valid() && !c.given("dtype") {
			x = c.convert(c.at, c.raw("object"), wide)
		}
		if !x.isConstant() {
			giveUp(c.at, "NumPy cannot take a traced tensor")
		}
		return constant(x.constant, true)
	})(c)
}
