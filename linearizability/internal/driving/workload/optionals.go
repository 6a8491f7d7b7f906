package workload

import (
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// optionals is the theme of the ops on optionals, which have no state. An
// optional inside another is always a scalar, or TensorFlow may abort.
type optionals struct{ *generator }

func (t optionals) open() {
	t.offer(spec.AddN, move{often: 8}, t.arguments)
	t.offer(spec.OptionalGetValue, move{often: 4}, t.arguments)
	t.offer(spec.ZerosLike, move{often: 3}, t.arguments)
	t.offer(spec.OptionalHasValue, move{often: 2}, t.arguments)
	t.offer(spec.OptionalFromValue, move{often: 2}, t.arguments)
	t.offer(spec.OptionalNone, move{}, t.arguments)
}

func (optionals) end() {}

func (t optionals) arguments(call *spec.Call) {
	switch call.Op {
	case spec.OptionalNone:
	case spec.OptionalFromValue:
		call.Inputs = t.components(2)
	default:
		o := t.optional(2)
		call.Inputs = []tensor.Tensor{tensor.Scalar(o)}
		if call.Op == spec.OptionalGetValue {
			call.Attrs = t.expectation(o)
		}
		if call.Op == spec.AddN {
			// The order of the additions shows only in sums of five or more.
			for range pick(t, 1, 2, 4, 0, 3, 5, 6) {
				call.Inputs = append(call.Inputs, tensor.Scalar(t.like(o)))
			}
		}
		if t.oneIn(25) {
			call.Inputs[0] = tensor.Vector(o)
		}
	}
}

// optional returns an optional that has others at most depth deep inside it.
func (t optionals) optional(depth int) tensor.Optional {
	if t.Intn(6) == 0 {
		return tensor.Optional{}
	}
	return tensor.Some(t.components(depth)...)
}

func (t optionals) components(depth int) []tensor.Tensor {
	components := make([]tensor.Tensor, pick(t, 1, 1, 2, 3))
	for i := range components {
		switch dtype := t.dtype(); {
		case depth > 0 && (dtype == tensor.Variant || t.oneIn(8)):
			components[i] = tensor.Scalar(t.optional(depth - 1))
		case dtype == tensor.Variant || t.oneIn(4):
			components[i] = t.awkward(tensor.Float32, t.shape())
		default:
			components[i] = t.awkward(dtype, t.shape())
		}
	}
	return components
}

// like returns an optional with other items but, nearly always, the same
// structure as o, so that the two can be added.
func (t optionals) like(o tensor.Optional) tensor.Optional {
	if t.oneIn(30) {
		return t.optional(0)
	}
	if !o.HasValue() {
		return o
	}
	components := o.Components()
	for i, c := range components {
		switch {
		case c.DType() == tensor.Variant:
			components[i] = tensor.Scalar(t.like(must(tensor.Item[tensor.Optional](c))))
		case t.oneIn(50):
			components[i] = t.awkward(c.DType(), append(c.Shape(), 1))
		default:
			components[i] = t.awkward(c.DType(), c.Shape())
		}
	}
	return tensor.Some(components...)
}

// expectation returns the types and shapes to ask of o, with now and then a
// mistake in them.
func (t optionals) expectation(o tensor.Optional) spec.Attrs {
	var a spec.Attrs
	for _, c := range o.Components() {
		dtype, dims := c.DType(), c.Shape()
		for i := range dims {
			dims[i] = pick(t, dims[i], dims[i], -1)
		}
		shape := tensor.Partial(dims...)
		switch {
		case t.oneIn(5):
			shape = tensor.PartialShape{}
		case t.oneIn(10):
			dtype = otherDType(dtype)
		case t.oneIn(10):
			shape = pick(t, tensor.Partial(append(dims, -1)...), tensor.Partial(4))
		}
		a.OutputTypes, a.OutputShapes = append(a.OutputTypes, dtype), append(a.OutputShapes, shape)
	}
	if !o.HasValue() || t.oneIn(12) {
		a.OutputTypes, a.OutputShapes = append(a.OutputTypes, tensor.Int64), append(a.OutputShapes, tensor.Partial())
	}
	return a
}
