package frompython

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

// An array is data of which only the rows are known, such as images after they
// have been scaled. In all but its length, its slices and from_tensor_slices it
// is an unknown.
type array struct {
	why  *unknown
	rows *span // the positions that stand in for them
	list bool  // it is a Python list, which + and * make longer
}

// A partialShape is the shape of an array.
type partialShape array

func (*array) kind() string        { return "an array" }
func (*partialShape) kind() string { return "a shape" }

// with returns a with other rows, if those are known.
func (a *array) with(rows value) value {
	if s, ok := rows.(*span); ok {
		return &array{a.why, s, a.list}
	}
	return rows
}

// rowsOf returns the positions of the rows of data, or nil if v is none.
func rowsOf(v value) *span {
	switch v := v.(type) {
	case *span:
		return v
	case *array:
		return v.rows
	case *expr:
		if v.IsConstant() && v.Constant.Rank() > 0 {
			return cmp.Or(v.asRange, positions(int64(v.Constant.Dim(0))))
		}
	}
	return nil
}

// withRowsOf returns the result of an operation that keeps the rows of data.
func withRowsOf(data, result value) value {
	if u, ok := result.(*unknown); ok && rowsOf(data) != nil {
		return &array{why: u, rows: rowsOf(data)}
	}
	return result
}

// asList marks an array as a Python list.
func asList(v value) value {
	if a, ok := v.(*array); ok {
		a.list = true
	}
	return v
}

func isListOfRows(v value) bool { a, ok := v.(*array); return ok && a.list }

// converted is withRowsOf for a call that only changes the type of its first argument.
func (c *call) converted(result value) value {
	onlyType := len(c.args) == 1 || len(c.args) == 2 && (c.args[1].keyword == "" || c.args[1].keyword == "dtype")
	if onlyType && slices.Contains([]string{"cast", "constant", "convert_to_tensor", "array", "asarray"}, c.name) {
		return withRowsOf(c.args[0].value, result)
	}
	return result
}

var rowMethods = []string{"astype", "copy", "tolist", "reshape"}

// rowMethod calls one of rowMethods, which leave each row of data in its place.
func (c *call) rowMethod(data value) value {
	u := unknownOf(c.at, method{data, c.name})
	if c.name == "reshape" {
		return c.reshaped(data, c.positional(), u)
	}
	if len(c.args) <= 1 { // it is a copy
		c.release(everything)
		u = &unknown{Reason: u.Reason}
	}
	if e, isReal := data.(*expr); isReal && c.name == "copy" && e.numpy {
		return new(*e)
	} else if c.name == "tolist" || isListOfRows(data) {
		return asList(withRowsOf(data, u))
	}
	return withRowsOf(data, u)
}

// reshaped gives the result the rows of data, if sizes starts with their number. A
// stand-in has no columns to go by, so -1 can only be assumed to be that number.
func (c *call) reshaped(data value, sizes []value, result *unknown) value {
	if len(sizes) == 1 && is[*list](sizes[0]) {
		sizes = sizes[0].(*list).items
	}
	if len(sizes) < 2 || rowsOf(data) == nil || len(c.positional()) < len(c.args) {
		return result
	}
	switch rows, ok := asInt64(sizes[0]); {
	case ok && rows == -1 && !is[*expr](data):
		return c.doubted(withRowsOf(data, result), problem.Assumption(c.at, "it does", "sluice does not know whether this reshape keeps the number of rows"))
	case ok && rows == rowsOf(data).Size:
		return withRowsOf(data, result)
	}
	return result
}

// withRowsMade returns the result of a function that sluice does not evaluate, with its rows if those are known.
func (c *call) withRowsMade(result *unknown) value {
	args := c.positional()
	if len(args) == 0 {
		return result
	}
	switch c.path {
	case "np.zeros", "np.ones", "np.empty", "tf.zeros", "tf.ones", "np.random.random", "np.random.rand", "np.random.randn":
		if shape, ok := args[0].(*list); ok && len(shape.items) > 0 {
			args = shape.items
		}
		if n, ok := asInt64(args[0]); ok && n >= 0 {
			return &array{why: result, rows: positions(n)}
		}
	case "tf.one_hot", "keras.ops.one_hot", "keras.utils.to_categorical":
		if len(args) <= 2 && !slices.ContainsFunc(c.args, func(a argument) bool { return a.keyword == "axis" }) {
			return withRowsOf(args[0], result)
		}
	case "np.expand_dims", "tf.expand_dims":
		if axis, ok := asInt64(c.args[len(c.args)-1].value); ok && (axis > 0 || axis == -1) {
			return withRowsOf(args[0], result)
		}
	case "np.reshape", "tf.reshape":
		return c.reshaped(args[0], args[1:], result)
	}
	return result
}

// indexColumns is x[a, b]. Only which rows it has is worked out.
func (m *machine) indexColumns(keys *python.Sequence, of value, in *scope) value {
	u := cmp.Or(unknownOf(keys.Pos, of), unknownAt(keys.Pos, "sluice does not index with several keys")).derived()
	var rows, last value
	ellipsis := false
	for i, key := range keys.Items {
		s, isSlice := key.(*python.Slice)
		if isSlice && i == 0 && rowsOf(of) != nil {
			rows = m.slice(s, rowsOf(of), in)
			continue
		} else if name, ok := key.(*python.Name); ok && name.ID == "Ellipsis" {
			if i == 0 && len(keys.Items) == 2 && rowsOf(of) != nil {
				rows, ellipsis = rowsOf(of), true
			}
			continue
		}
		last = m.evaluate(key, in)
		if _, isInteger := asInt64(last); !isSlice && !isInteger && last != (none{}) { // an index that is an array may move to the front
			rows = nil
		}
	}
	if e, isReal := of.(*expr); rows == nil || ellipsis && last != (none{}) && (!isReal || e.Shape.Rank() < 2) {
		return u
	}
	return (&array{why: u}).with(rows)
}

func init() {
	builtins["tf.gather"] = tensorFunction("params indices", func(c *call, x *expr) value {
		return c.computed(c.tensorOps().Gather(x.Tensor, c.convert(c.at, c.raw("indices"), 0).Tensor), false)
	})
	builtins["np.concatenate"], builtins["tf.concat"] = (*call).concat, (*call).concat
	builtins["pd.DataFrame"] = known(func(c *call, v value) value {
		columns, ok := v.(*dict)
		if !ok || len(columns.keys) == 0 {
			return c.notEvaluated(nil)
		}
		table := &dict{table: true}
		for _, key := range columns.keys {
			table.set(key, c.column(c.at, columns.values[key]))
		}
		return table
	})
}

// column returns a copy of v as a column of a DataFrame.
func (m *machine) column(at python.Pos, v value) value {
	e, isTensor := v.(*expr)
	if a, ok := m.current(v).(*array); ok {
		return &array{why: a.why, rows: a.rows}
	} else if u := m.unknownIn(at, v); u != nil {
		return u.derived()
	}
	return orUnknown(func() value {
		column := m.numpyOf(at, v, 0)
		if column.series = true; column.Shape.Rank() != 1 || isTensor && e.series {
			problem.GiveUp(at, "sluice makes a column only of a list or a vector")
		}
		return column
	})
}

// gather is x[picks] of NumPy, for a vector of integers or a mask.
func (m *machine) gather(at python.Pos, of value, picks *expr) value {
	m.release(everything) // the result is a copy
	return orUnknown(func() value {
		x := m.convert(at, of, 0)
		if !picks.IsConstant() || !traced.IsIntegral(picks.DType) || x.series || picks.series {
			problem.GiveUp(at, "sluice picks rows only by a constant vector")
		}
		size, mask := int64(x.Constant.Dim(0)), picks.DType == tensor.Bool
		m.Allocate(at, int64(picks.Constant.Len()), 16)
		var rows []int64
		for k := range picks.Constant.Len() {
			i := picks.Constant.IntAt(k)
			if mask && int64(picks.Constant.Len()) != size || !mask && (i < -size || i >= size) {
				problem.Fail(at, "the index does not fit the %d rows", size)
			} else if !mask {
				rows = append(rows, (i+size)%size)
			} else if i != 0 {
				rows = append(rows, int64(k))
			}
		}
		return m.computed(m.opsAt(at).Gather(x.Tensor, traced.Constant(tensor.Vector(rows...))), isData(of))
	})
}

// concat is np.concatenate or tf.concat along the rows.
func (c *call) concat() value {
	if len(c.args) == 0 {
		problem.Fail(c.at, "%s needs a list", c.name)
	}
	parts, ok := c.args[0].value.(*list)
	axis, isInteger := asInt64(c.args[len(c.args)-1].value)
	if u := c.unknownIn(c.at, c.args[0].value); u != nil || !ok || len(parts.items) == 0 || len(c.args) > 2 || len(c.args) == 2 && (!isInteger || axis != 0) {
		return c.notEvaluated(u)
	}
	numpy := c.name == "concatenate"
	c.release(everything) // the result is a copy
	return orUnknown(func() value {
		var tensors []*traced.Tensor
		for _, part := range parts.items {
			if numpy {
				part = c.numpyOf(c.at, part, 0)
			}
			tensors = append(tensors, c.convert(c.at, part, 0).Tensor)
		}
		return c.computed(c.tensorOps().Concat(tensors...), numpy)
	})
}
