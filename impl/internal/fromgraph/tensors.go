package fromgraph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/impl/internal/wire"
	"github.com/sluice/sluice/spec/tensor"
)

// This file has the ops on tensors.

// Limits on the bytes of constants.
const (
	maxConstants = 2 << 30 // that all take in memory
	maxFill      = 1 << 28 // that one leaves to be filled up
)

func init() {
	for name, operator := range map[string]string{
		"Add": "+", "AddV2": "+", "Sub": "-", "Mul": "*", "FloorDiv": "//", "FloorMod": "%", "Pow": "**", "Minimum": "minimum", "Maximum": "maximum",
		"Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">=", "Equal": "==", "NotEqual": "!=",
		"LogicalAnd": "&", "LogicalOr": "|", "BitwiseAnd": "&", "BitwiseOr": "|", "BitwiseXor": "^",
		"TruncateDiv": "truncatediv", "TruncateMod": "truncatemod",
	} {
		onTensors(name, func(o *op) *traced.Tensor { return o.ops().Binary(operator, o.tensor(0), o.tensor(1)) })
	}
	for name, operator := range map[string]string{"Sum": "+", "Prod": "*", "Min": "minimum", "Max": "maximum", "All": "&", "Any": "|"} {
		onTensors(name, func(o *op) *traced.Tensor { return o.reduce(operator) })
	}
	for name, f := range map[string]func(*op) *traced.Tensor{
		"Neg":        func(o *op) *traced.Tensor { return o.from(0, "-") },
		"Invert":     func(o *op) *traced.Tensor { return o.from(-1, "-") },
		"LogicalNot": func(o *op) *traced.Tensor { return o.from(1, "^") },
		"Abs":        func(o *op) *traced.Tensor { return o.ops().Binary("maximum", o.tensor(0), o.from(0, "-")) },
		"Square":     func(o *op) *traced.Tensor { return o.ops().Binary("*", o.tensor(0), o.tensor(0)) },
		"Sign": func(o *op) *traced.Tensor {
			return o.ops().Binary("-", o.ops().Cast(o.from(0, "<"), o.tensor(0).DType), o.ops().Cast(o.from(0, ">"), o.tensor(0).DType))
		},
		"ZerosLike":    func(o *op) *traced.Tensor { return o.from(0, "&") },
		"LeftShift":    func(o *op) *traced.Tensor { return o.shift("left_shift") },
		"RightShift":   func(o *op) *traced.Tensor { return o.shift("right_shift") },
		"StopGradient": func(o *op) *traced.Tensor { return o.tensor(0) },
		"AddN": func(o *op) *traced.Tensor {
			sum := o.tensor(0)
			for _, t := range inputs(o.tensor, 0, len(o.in))[1:] {
				sum = o.ops().Binary("+", sum, t)
			}
			return sum
		},
		"ReverseV2": func(o *op) *traced.Tensor {
			o.alongRows(o.integer(1))
			return o.ops().Rows(o.tensor(0), nil, nil, -1)
		},
		"Cast":     func(o *op) *traced.Tensor { return o.ops().Cast(o.tensor(0), o.dtype("DstT")) },
		"SelectV2": func(o *op) *traced.Tensor { return o.ops().Select(o.tensor(0), o.tensor(1), o.tensor(2)) },
		"Size":     func(o *op) *traced.Tensor { return o.ops().Size(o.tensor(0), o.indexType()) },
		"Shape":    func(o *op) *traced.Tensor { return o.ops().Shape(o.tensor(0), o.indexType()) },
		"Rank": func(o *op) *traced.Tensor {
			return o.ops().Size(o.ops().Shape(o.tensor(0), tensor.Int32), tensor.Int32)
		},
		"Range": func(o *op) *traced.Tensor {
			return o.ops().Range(o.tensor(0).DType, o.tensor(0), o.tensor(1), o.tensor(2))
		},
		"Pack": func(o *op) *traced.Tensor {
			o.alongRows(o.attr("axis", wire.IntAttr).Int)
			return o.ops().Stack(inputs(o.tensor, 0, len(o.in))...)
		},
		"ConcatV2": func(o *op) *traced.Tensor {
			o.alongRows(o.integer(-1))
			return o.ops().Concat(inputs(o.tensor, 0, len(o.in)-1)...)
		},
		"GatherV2": func(o *op) *traced.Tensor {
			o.alongRows(o.integer(2) | o.attr("batch_dims", wire.IntAttr).Int)
			return o.ops().Gather(o.tensor(0), o.tensor(1))
		},
		"StridedSlice": (*op).slice, "Reshape": (*op).reshape, "ExpandDims": (*op).expand, "Squeeze": (*op).squeeze,
		"EnsureShape": (*op).ensureShape,
	} {
		onTensors(name, f)
	}
	kernels["Const"] = func(o *op) []value {
		if _, parsed := o.constants[o.Node]; !parsed {
			o.constants[o.Node] = o.constant()
		}
		return []value{o.constants[o.Node]}
	}
	kernels["Identity"] = func(o *op) []value {
		v := o.value(0)
		v.literal = false
		return []value{v}
	}
	kernels["StatelessMultinomial"], kernels["Unpack"] = (*op).multinomial, (*op).unstack
}

func onTensors(name string, f func(*op) *traced.Tensor) {
	kernels[name] = func(o *op) []value { return []value{{tensor: new(*f(o))}} } // a copy, since it is never its input itself
}

func (o *op) constant() value {
	written := o.attr("value", wire.TensorAttr).Bytes
	number := o.attr("dtype", wire.TypeAttr).Int
	if number == wire.ResourceType {
		name, err := wire.HandleName(written)
		if err != nil {
			problem.Fail(o.at, "the handle is damaged: %v", err)
		}
		if o.handles[name] == nil {
			o.handles[name] = new(handle)
		}
		return value{handle: o.handles[name]}
	}
	dtype, fill := o.asDType(number), maxFill
	if o.footprint += wire.Footprint(written); o.footprint > maxConstants {
		problem.Fail(o.at, "the constants take more than the limit of %d GiB in memory", maxConstants>>30)
	}
	if dtype == tensor.Variant { // what is filled in deep inside could not be counted
		fill = 0
	}
	t, err := wire.Unmarshal(written, fill)
	switch {
	case err != nil && dtype == tensor.Variant:
		return value{unknown: &problem.Reason{At: o.at, Why: fmt.Sprintf("sluice reads no variant but an optional: %v", err)}}
	case err != nil:
		problem.Fail(o.at, "the constant is damaged: %v", err)
	case t.DType() != dtype:
		problem.Fail(o.at, "the constant holds %v, want %v", t.DType(), dtype)
	case traced.HasTooManyEmptyRows(t.Shape()):
		problem.Fail(o.at, "the constant of shape %v has more empty rows than the limit", t.Shape())
	}
	// What is written out has been counted.
	o.Allocate(o.at, int64(max(t.Len()-len(written), 0)), int64(cmp.Or(t.DType().Size(), 16)))
	return value{tensor: traced.Constant(t), literal: true}
}

// from is "n operator input", for an op with one input.
func (o *op) from(n int64, operator string) *traced.Tensor {
	x := o.tensor(0)
	if !traced.Evaluates(operator, x.DType) {
		problem.GiveUp(o.at, "sluice does not evaluate %s for %v", o.Op, x.DType)
	}
	return o.ops().Binary(operator, traced.Integer(x.DType, n), x)
}

// shift keeps the distance within the bits of the dtype, as TensorFlow does.
func (o *op) shift(operator string) *traced.Tensor {
	x := o.tensor(0)
	distance := o.ops().Binary("maximum", o.tensor(1), o.from(0, "&"))
	return o.ops().Binary(operator, x, o.ops().Binary("minimum", distance, traced.Integer(x.DType, int64(8*x.DType.Size()-1))))
}

func (o *op) ensureShape() *traced.Tensor {
	x, want := o.tensor(0), o.attr("shape", wire.ShapeAttr).Shapes
	if len(want) != 1 || want[0].Rank() >= 0 && (x.Shape.Rank() < 0 ||
		!slices.EqualFunc(want[0].Dims(), x.Shape.Dims(), func(want, n int) bool { return want < 0 || want == n })) {
		problem.GiveUp(o.at, "sluice evaluates %s only where the shape is known to fit", o.Op)
	}
	return x
}

func (o *op) unstack() (rows []value) {
	x, count := o.tensor(0), o.attr("num", wire.IntAttr).Int
	if o.alongRows(o.attr("axis", wire.IntAttr).Int); x.Shape.Rank() < 1 || count < 1 || int64(x.Shape.Dims()[0]) != count {
		problem.GiveUp(o.at, "sluice evaluates %s only for a known number of rows", o.Op)
	}
	for i := range count {
		rows = append(rows, value{tensor: o.ops().Row(x, traced.Integer(tensor.Int64, i))})
	}
	return rows
}

func (o *op) indexType() tensor.DType {
	dtype := o.dtype("out_type")
	if dtype != tensor.Int32 && dtype != tensor.Int64 {
		problem.GiveUp(o.at, "sluice does not evaluate %s for %v", o.Op, dtype)
	}
	return dtype
}

func (o *op) alongRows(axis int64) {
	if axis != 0 {
		problem.GiveUp(o.at, "sluice evaluates %s only along the first axis", o.Op)
	}
}

func (o *op) reduce(operator string) *traced.Tensor {
	x, axes := o.tensor(0), o.integers(1)
	rank := int64(x.Shape.Rank())
	for axis := range rank {
		if !slices.Contains(axes, axis) && !slices.Contains(axes, axis-rank) {
			rank = -1
		}
	}
	if int64(len(axes)) != rank || o.flag("keep_dims", false) {
		problem.GiveUp(o.at, "sluice evaluates %s only over all axes", o.Op)
	}
	return o.ops().Reduce(operator, x)
}

// slice is x[i] or x[start:stop:step].
func (o *op) slice() *traced.Tensor {
	mask := func(name string) bool { return o.attr(name+"_mask", wire.IntAttr).Int != 0 }
	step := o.integer(3)
	if mask("ellipsis") || mask("new_axis") {
		problem.GiveUp(o.at, "sluice slices only along the first axis")
	}
	bound := func(i int, open bool) *traced.Tensor {
		if open {
			return nil
		}
		return o.ops().Row(o.tensor(i), traced.Integer(tensor.Int64, 0))
	}
	if mask("shrink_axis") {
		return o.ops().Row(o.tensor(0), bound(1, false))
	}
	return o.ops().Rows(o.tensor(0), bound(1, mask("begin")), bound(2, mask("end")), step)
}

func (o *op) reshape() *traced.Tensor {
	var dims []int
	for _, n := range o.integers(1) {
		if n < -1 || n > traced.MaxItems || n == -1 && slices.Contains(dims, -1) {
			problem.Fail(o.at, "a tensor cannot get the shape %v", o.integers(1))
		}
		dims = append(dims, int(n))
	}
	return o.ops().Reshape(o.tensor(0), func([]int) []int { return slices.Clone(dims) })
}

func (o *op) expand() *traced.Tensor {
	axis, rank := o.integer(1), int64(o.tensor(0).Shape.Rank())
	if axis < -rank-1 || axis > rank || rank == tensor.MaxRank {
		problem.GiveUp(o.at, "sluice does not add the axis %d to the shape %v", axis, o.tensor(0).Shape)
	}
	return o.ops().Reshape(o.tensor(0), func(dims []int) []int { return slices.Insert(dims, int((axis+rank+1)%(rank+1)), 1) })
}

func (o *op) squeeze() *traced.Tensor {
	x, axes := o.tensor(0), o.attr("squeeze_dims", wire.ListAttr).Ints
	if draw := o.value(0).draw; draw != nil && slices.Equal(axes, []int64{0, 1}) {
		return draw
	}
	o.Step(o.at, int64(len(axes)))
	static := x.Shape.Dims()
	dropped, count := make([]bool, len(static)), 0
	for i, n := range static {
		if dropped[i] = len(axes) == 0 && n == 1 || slices.Contains(axes, int64(i)) || slices.Contains(axes, int64(i-len(static))); dropped[i] {
			count++
		}
		if dropped[i] && n != 1 || len(axes) == 0 && n < 0 {
			count = -len(static)
		}
	}
	if count < len(axes) {
		problem.GiveUp(o.at, "sluice squeezes only sizes that are known to be 1")
	}
	return o.ops().Reshape(x, func(dims []int) (kept []int) {
		for i, n := range dims {
			if !dropped[i] {
				kept = append(kept, n)
			}
		}
		return kept
	})
}

// multinomial is the one draw by which sample_from_datasets chooses.
func (o *op) multinomial() []value {
	given := o.tensor(0).Constant
	logits, _ := tensor.Items[float64](given)
	singles, _ := tensor.Items[float32](given)
	for _, logit := range singles {
		logits = append(logits, float64(logit))
	}
	if o.Step(o.at, int64(len(logits))); len(logits) == 0 || given.Rank() != 2 || given.Dim(0) != 1 || o.integer(1) != 1 ||
		o.attr("output_dtype", wire.TypeAttr).Int == int64(tensor.Int32) {
		problem.GiveUp(o.at, "sluice evaluates %s only for one int64, by constant weights", o.Op)
	}
	draw := o.ops().Multinomial(logits, 0, o.tensor(2))
	return []value{{tensor: o.ops().Reshape(draw, func([]int) []int { return []int{1, 1} }), draw: draw}}
}
