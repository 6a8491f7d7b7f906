package pipeline

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

// An array is data of which only the rows are known, such as images after they
// have been scaled. In all but its length, its slices and from_tensor_slices it
// is an unknown.
type array struct {
	why  *unknown
	rows *span // the positions that stand in for them
}

// A partialShape is the shape of an array.
type partialShape struct {
	why  *unknown
	rows int64
}

func (*array) kind() string        { return "an array" }
func (*partialShape) kind() string { return "a shape" }

func (a *array) shape() value { return &partialShape{a.why, a.rows.size} }

// with returns a with other rows, if those are known.
func (a *array) with(rows value) value {
	if s, ok := rows.(*span); ok {
		return &array{a.why, s}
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
		if v.isConstant() && v.constant.Rank() > 0 {
			return cmp.Or(v.asRange, &span{step: 1, size: int64(v.constant.Dim(0))})
		}
	}
	return nil
}

// withRowsOf returns the result of an operation that keeps the rows of data.
func withRowsOf(data, result value) value {
	if u, ok := result.(*unknown); ok && rowsOf(data) != nil {
		return &array{u, rowsOf(data)}
	}
	return result
}

// converted is withRowsOf for a call that only changes the type of its first argument.
func (c *call) converted(result value) value {
	if args := c.positional(); len(args) > 0 && slices.Contains([]string{"cast", "constant", "convert_to_tensor", "array", "asarray"}, c.name) {
		return withRowsOf(args[0], result)
	}
	return result
}

var rowMethods = []string{"astype", "copy", "tolist", "reshape"}

// keepsRows reports whether the call of a method of data is one of rowMethods,
// and leaves each row in its place.
func (c *call) keepsRows(data value) bool {
	if c.name == "reshape" {
		return c.isShapeOf(data, c.positional())
	}
	return slices.Contains(rowMethods, c.name)
}

// isShapeOf reports whether sizes starts with the number of rows of data. A
// stand-in has no columns to go by, so -1 is taken to be that number.
func (c *call) isShapeOf(data value, sizes []value) bool {
	if len(sizes) == 1 && isList(sizes[0]) {
		sizes = sizes[0].(*list).items
	}
	if len(sizes) < 2 {
		return false
	}
	_, isReal := data.(*expr)
	rows, ok := asInt64(sizes[0])
	if ok && rows == -1 && !isReal {
		c.note(noteAt(c.at, "sluice takes this reshape to keep the number of rows"))
		return true
	}
	return ok && rows == rowsOf(data).size
}

// rowsMadeBy returns the rows of what an unknown function returns, or nil.
func (c *call) rowsMadeBy(path string) *span {
	args := c.positional()
	if len(args) == 0 {
		return nil
	}
	switch path {
	case "np.zeros", "np.ones", "np.empty", "tf.zeros", "tf.ones", "np.random.random", "np.random.rand", "np.random.randn":
		if shape, ok := args[0].(*list); ok && len(shape.items) > 0 {
			args = shape.items
		}
		if n, ok := asInt64(args[0]); ok && n >= 0 {
			return &span{step: 1, size: n}
		}
	case "tf.one_hot", "keras.ops.one_hot", "keras.utils.to_categorical":
		if len(args) <= 2 && !slices.ContainsFunc(c.args, func(a argument) bool { return a.keyword == "axis" }) {
			return rowsOf(args[0])
		}
	case "np.expand_dims", "tf.expand_dims":
		if axis, ok := asInt64(c.args[len(c.args)-1].value); ok && (axis > 0 || axis == -1) {
			return rowsOf(args[0])
		}
	case "np.reshape", "tf.reshape":
		if rowsOf(args[0]) != nil && c.isShapeOf(args[0], args[1:]) {
			return rowsOf(args[0])
		}
	}
	return nil
}

// indexColumns is x[a, b]. Only which rows it has is worked out.
func (m *machine) indexColumns(keys *python.Sequence, of value, in *scope) value {
	u := cmp.Or(unknownOf(keys.Pos, of), unknownAt(keys.Pos, "sluice does not index with several keys")).derived()
	if len(keys.Items) == 0 || rowsOf(of) == nil {
		return u
	}
	for _, key := range keys.Items[1:] { // an index that is an array may move to the front
		if _, isSlice := key.(*python.Slice); !isSlice {
			v := m.evaluate(key, in)
			if _, isInteger := asInt64(v); !isInteger && v != (none{}) {
				return u
			}
		}
	}
	switch first := keys.Items[0].(type) {
	case *python.Slice:
		return (&array{why: u}).with(m.slice(first, rowsOf(of), in))
	case *python.Name:
		if e, isReal := of.(*expr); first.ID == "Ellipsis" && len(keys.Items) == 2 &&
			(m.evaluate(keys.Items[1], in) == none{} || isReal && e.Shape.Rank() > 1) {
			return withRowsOf(of, u)
		}
	}
	return u
}

func init() {
	builtins["tf.gather"] = tensorFunction("params indices", func(c *call, x *expr) value {
		return c.gather(c.at, x, c.convert(c.at, c.raw("indices"), 0))
	})
	builtins["np.concatenate"], builtins["tf.concat"] = (*call).concat, (*call).concat
	builtins["pd.DataFrame"] = known(func(c *call, v value) value {
		if columns, ok := v.(*dict); ok {
			table := c.newDict().(*dict)
			table.table = len(columns.keys) > 0
			return table
		}
		return unknownAt(c.at, "sluice makes a DataFrame only of a dict")
	})
}

// gather is x[positions], for a vector of integers or a mask.
func (m *machine) gather(at python.Pos, of value, positions *expr) value {
	if u := unknownOf(at, of); u != nil {
		return u.derived()
	}
	return m.orUnknown(func() value {
		x := m.convert(at, of, 0)
		if !x.isConstant() || !positions.isConstant() || x.Shape.Rank() < 1 || positions.Shape.Rank() != 1 || !isIntegral(positions.DType) {
			giveUp(at, "sluice picks rows only of a constant, by a constant vector")
		}
		size, mask := int64(x.constant.Dim(0)), positions.DType == tensor.Bool
		m.allocate(at, int64(positions.constant.Len()), 2*bytesPerValue)
		var rows []tensor.Tensor
		for k := range positions.constant.Len() {
			i := kernel.IntAt(positions.constant, k)
			if mask && int64(positions.constant.Len()) != size || !mask && (i < -size || i >= size) {
				fail(at, "the index does not fit the %d rows", size)
			} else if !mask {
				rows = append(rows, x.constant.Row(int((i+size)%size)))
			} else if i != 0 {
				rows = append(rows, x.constant.Row(k))
			}
		}
		return m.stacked(at, rows, x.numpy)
	})
}

// concat is np.concatenate or tf.concat along the rows.
func (c *call) concat() value {
	if len(c.args) == 0 {
		fail(c.at, "%s needs a list", c.name)
	}
	if u := c.unknownIn(c.at, c.args[0].value); u != nil {
		return u.derived()
	}
	return c.orUnknown(func() value {
		parts, ok := c.args[0].value.(*list)
		if axis, isInteger := asInt64(c.args[len(c.args)-1].value); !ok || len(c.args) > 2 || len(c.args) == 2 && (!isInteger || axis != 0) {
			giveUp(c.at, "sluice joins only a list of arrays, along the rows")
		}
		var rows []tensor.Tensor
		for _, part := range parts.items {
			x := c.convert(c.at, part, 0)
			if !x.isConstant() || x.Shape.Rank() < 1 {
				giveUp(c.at, "sluice joins only constant arrays")
			}
			c.allocate(c.at, int64(x.constant.Dim(0)), 2*bytesPerValue)
			for i := range x.constant.Dim(0) {
				rows = append(rows, x.constant.Row(i))
			}
		}
		return c.stacked(c.at, rows, c.name == "concatenate")
	})
}

func (m *machine) stacked(at python.Pos, rows []tensor.Tensor, numpy bool) *expr {
	if len(rows) > 0 {
		m.allocateTensor(at, []int{len(rows), rows[0].Len(), 2})
	}
	t, err := tensor.Stack(rows)
	if err != nil {
		giveUp(at, "sluice cannot join these rows: %v", err)
	}
	return constant(t, numpy)
}
