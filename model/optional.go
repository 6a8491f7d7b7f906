package model

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

func optionalOutput(o tensor.Optional) []tensor.Tensor { return []tensor.Tensor{tensor.Scalar(o)} }

func optionalFromValue(components []tensor.Tensor) ([]tensor.Tensor, error) {
	if len(components) == 0 {
		return nil, badArgument("%s needs at least one component", spec.OptionalFromValue)
	}
	if nesting(components) >= tensor.MaxNesting {
		return nil, badArgument("optionals would nest deeper than the limit of %d", tensor.MaxNesting)
	}
	return optionalOutput(tensor.Some(components...)), nil
}

// nesting returns how deep optionals lie inside each other in components.
func nesting(components []tensor.Tensor) int {
	depth := 0
	for _, t := range components {
		if t.DType() == tensor.Variant {
			for _, o := range itemsOf[tensor.Optional](t) {
				depth = max(depth, 1+nesting(o.Components()))
			}
		}
	}
	return depth
}

// optionalInput returns the optional that is the call's only input.
func optionalInput(call spec.Call) (tensor.Optional, error) {
	input, err := soleInput(call)
	if err != nil {
		return tensor.Optional{}, err
	}
	o, err := tensor.Item[tensor.Optional](input)
	if err != nil {
		return o, badArgument("Input to %s must be a scalar tensor containing an OptionalVariant object.", call.Op)
	}
	return o, nil
}

func optionalHasValue(call spec.Call) ([]tensor.Tensor, error) {
	o, err := optionalInput(call)
	if err != nil {
		return nil, err
	}
	return []tensor.Tensor{tensor.Scalar(o.HasValue())}, nil
}

func optionalGetValue(call spec.Call) ([]tensor.Tensor, error) {
	types, shapes := call.Attrs.OutputTypes, call.Attrs.OutputShapes
	if len(types) != len(shapes) {
		return nil, badArgument("output_types and output_shapes must be same length, got:\noutput_types: %d\noutput_shapes: %d", len(types), len(shapes))
	}
	o, err := optionalInput(call)
	if err != nil {
		return nil, err
	}
	if !o.HasValue() {
		return nil, badArgument("The given optional does not have a value.")
	}
	components := o.Components()
	if len(components) != len(types) {
		return nil, badArgument("The given optional has %d components, expected %d", len(components), len(types))
	}
	const mismatch = "The given optional does not match the expected %s for component %d. Expected: %v. Actual: %v."
	for k, t := range components {
		if t.DType() != types[k] {
			return nil, badArgument(mismatch, "type", k, types[k].KernelName(), t.DType().KernelName())
		}
		if !shapes[k].Matches(t.Shape()) {
			return nil, badArgument(mismatch, "shape", k, shapes[k], t.Shape())
		}
	}
	return components, nil
}

func zerosLike(call spec.Call) ([]tensor.Tensor, error) {
	input, err := soleInput(call)
	switch {
	case err != nil:
		return nil, err
	case input.DType() != tensor.Variant:
		return nil, badArgument("the input of %s must be a variant, not %v", call.Op, input.DType())
	case input.Rank() != 0:
		return nil, badArgument("ZerosLike non-scalar Tensor with dtype=DT_VARIANT is not supported.")
	}
	zeros, err := zeroTensor(input)
	return []tensor.Tensor{zeros}, err
}

func zeroTensor(t tensor.Tensor) (tensor.Tensor, error) {
	if t.DType() == tensor.String {
		return t, badArgument("Trying to compute zeros_like for unsupported dtype string")
	}
	if t.DType() != tensor.Variant {
		return tensor.FromBytes(t.DType(), t.Shape(), strings.Repeat("\x00", len(t.Bytes())))
	}
	o, err := soleOptional(t)
	if err != nil || !o.HasValue() {
		return t, err
	}
	components := o.Components()
	for k := range components {
		if components[k], err = zeroTensor(components[k]); err != nil {
			return t, err
		}
	}
	return tensor.New(t.Shape(), []tensor.Optional{tensor.Some(components...)})
}

// soleOptional returns the one item of a variant tensor, whatever its rank.
// TensorFlow aborts if there is any other number.
func soleOptional(t tensor.Tensor) (tensor.Optional, error) {
	if t.Len() != 1 {
		return tensor.Optional{}, badArgument("a variant component must hold one optional, but has shape %v", t.Shape())
	}
	return t.OptionalAt(0), nil
}

func addN(call spec.Call) ([]tensor.Tensor, error) {
	if len(call.Inputs) == 0 {
		return nil, badArgument("%s needs at least one input", call.Op)
	}
	for i, t := range call.Inputs {
		if t.DType() != tensor.Variant {
			return nil, badArgument("input %d of %s must be a variant, not %v", i, call.Op, t.DType())
		}
	}
	for i, t := range call.Inputs {
		if t.Rank() != 0 && len(call.Inputs) > 1 {
			// The bracket is unclosed in TensorFlow.
			return nil, badArgument("AddN of non-scalar Tensor with dtype=DT_VARIANT is not supported; inputs[%d has shape: %v.", i, t.Shape())
		}
	}

	// The order decides both the rounding and which error is reported. A round
	// adds neighbours, and then an odd last item onto its first sum.
	items := call.Inputs
	for len(items) > 1 {
		var sums []tensor.Tensor
		for pair := range slices.Chunk(items, 2) {
			var err error
			if len(pair) == 2 {
				sums = append(sums, tensor.Tensor{})
				sums[len(sums)-1], err = addTensors(pair[0], pair[1])
			} else {
				sums[0], err = addTensors(sums[0], pair[0])
			}
			if err != nil {
				return nil, err
			}
		}
		items = sums
	}
	return items, nil
}

func addTensors(t, u tensor.Tensor) (tensor.Tensor, error) {
	const mismatch = "Trying to add two tensors with incompatible element %s. One is %v and the other is %v"
	switch {
	case t.DType() != u.DType():
		return t, badArgument(mismatch, "types", t.DType().KernelName(), u.DType().KernelName())
	case !slices.Equal(t.Shape(), u.Shape()):
		return t, badArgument(mismatch, "shapes", t.Shape(), u.Shape())
	case t.DType() != tensor.Variant:
		return addNumbers(t, u)
	}
	a, err := soleOptional(t)
	if err != nil {
		return t, err
	}
	sum, err := addOptionals(a, u.OptionalAt(0))
	if err != nil {
		return t, err
	}
	return tensor.New(t.Shape(), []tensor.Optional{sum})
}

func addOptionals(a, b tensor.Optional) (tensor.Optional, error) {
	sums, others := a.Components(), b.Components()
	switch {
	case a.HasValue() != b.HasValue():
		return a, badArgument("Cannot add optionals because one has a value and the other doesn't.")
	case !a.HasValue():
		return a, nil
	case len(sums) != len(others):
		return a, badArgument("Cannot add optionals because they have different numbers of components (%d vs. %d).", len(sums), len(others))
	}
	for k := range sums {
		var err error
		if sums[k], err = addTensors(sums[k], others[k]); err != nil {
			return a, err
		}
	}
	return tensor.Some(sums...), nil
}

// itemsOf returns the items of a tensor that is known to hold Ts.
func itemsOf[T tensor.Value](t tensor.Tensor) []T {
	items, _ := tensor.Items[T](t)
	return items
}
