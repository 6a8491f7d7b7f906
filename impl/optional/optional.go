// Package optional holds TensorFlow's ops on optionals, and their wire form.
//
// An optional is a [tensor.Optional]: none, or a list of tensors, which may
// hold optionals themselves. Its HasValue method is the op OptionalHasValue.
//
//	a, err := optional.FromValue(tensor.Scalar[int32](7))
//	sum, err := optional.AddN(a, a, a)
//	data, err := optional.Marshal(tensor.Scalar(sum)) // for tf.io.parse_tensor
//
// Every function is pure and safe for concurrent use. Errors have the code
// [status.InvalidArgument], and TensorFlow's message where it has one.
package optional

import (
	"strings"

	"github.com/sluice/sluice/impl/internal/wire"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// MaxFill is the most bytes that [Unmarshal] fills in, over all the tensors
// whose shapes declare more items than they hold.
const MaxFill = 64 << 20

func invalid(format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, format, args...)
}

// None returns the optional without a value.
func None() tensor.Optional { return tensor.Optional{} }

// FromValue returns the optional that holds one or more components. Optionals
// may lie inside each other up to [tensor.MaxNesting] deep.
func FromValue(components ...tensor.Tensor) (tensor.Optional, error) {
	if len(components) == 0 {
		return None(), invalid("an optional needs at least one component")
	}
	for i, t := range components {
		if !t.DType().Valid() {
			return None(), invalid("component %d has no dtype", i)
		}
		if deeperThan(t, tensor.MaxNesting-1) {
			return None(), invalid("component %d would nest optionals deeper than the limit of %d", i, tensor.MaxNesting)
		}
	}
	return tensor.Some(components...), nil
}

// deeperThan reports whether t holds optionals more than limit deep.
func deeperThan(t tensor.Tensor, limit int) bool {
	if t.DType() != tensor.Variant {
		return false
	}
	for i := range t.Len() {
		if limit == 0 {
			return true
		}
		for _, component := range t.OptionalAt(i).Components() {
			if deeperThan(component, limit-1) {
				return true
			}
		}
	}
	return false
}

// GetValue returns the components of o, which must have the given types and
// match the given shapes.
func GetValue(o tensor.Optional, types []tensor.DType, shapes []tensor.PartialShape) ([]tensor.Tensor, error) {
	components := o.Components()
	switch {
	case len(types) != len(shapes):
		return nil, invalid("output_types and output_shapes must be same length, got:\noutput_types: %d\noutput_shapes: %d",
			len(types), len(shapes))
	case !o.HasValue():
		return nil, invalid("The given optional does not have a value.")
	case len(components) != len(types):
		return nil, invalid("The given optional has %d components, expected %d", len(components), len(types))
	}
	const mismatch = "The given optional does not match the expected %s for component %d. Expected: %v. Actual: %v."
	for i, t := range components {
		if t.DType() != types[i] {
			return nil, invalid(mismatch, "type", i, types[i].KernelName(), t.DType().KernelName())
		}
		if !shapes[i].Matches(t.Shape()) {
			return nil, invalid(mismatch, "shape", i, shapes[i], t.Shape())
		}
	}
	return components, nil
}

// DebugString describes o for people, in TensorFlow's frame:
// OptionalVariant<None> or OptionalVariant<values: (...)>. The components are
// written as [tensor.Tensor.String] writes them.
func DebugString(o tensor.Optional) string {
	if !o.HasValue() {
		return "OptionalVariant<None>"
	}
	var values []string
	for _, t := range o.Components() {
		values = append(values, t.String())
	}
	return "OptionalVariant<values: (" + strings.Join(values, ", ") + ")>"
}

// Marshal returns the bytes that tf.io.serialize_tensor gives for t, a tensor
// of optionals of any shape.
func Marshal(t tensor.Tensor) ([]byte, error) {
	if t.DType() != tensor.Variant {
		return nil, invalid("cannot encode optionals: the tensor has dtype %v, not variant", t.DType())
	}
	data, err := wire.Marshal(t)
	if err != nil {
		return nil, invalid("cannot encode optionals: %w", err)
	}
	return data, nil
}

// Unmarshal parses a tensor of optionals as tf.io.parse_tensor does, in any of
// its spellings. The bytes need not be trusted: the limits [MaxFill],
// [tensor.MaxRank] and [tensor.MaxNesting] are checked before memory is spent.
//
// A corrupt component is an error that names it. TensorFlow silently drops it
// and all later ones (content-too-short in the vectors).
func Unmarshal(data []byte) (tensor.Tensor, error) {
	t, err := wire.Unmarshal(data, MaxFill)
	if err != nil {
		return tensor.Tensor{}, invalid("cannot decode optionals: %w", err)
	}
	if t.DType() != tensor.Variant {
		return tensor.Tensor{}, invalid("cannot decode optionals: the tensor has dtype %v, not variant", t.DType())
	}
	return t, nil
}
