package impl

import (
	"context"

	"github.com/sluice/sluice/impl/counter"
	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/optional"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// This file runs every op that is not a queue's.

// useData runs a call that makes no resource.
func useData(ctx context.Context, call spec.Call, on, saved resource) ([]tensor.Tensor, error) {
	switch call.Op {
	case spec.IteratorGetNext:
		e, err := on.iterator.Next(ctx)
		return e.Tensors(), err
	case spec.IteratorGetNextAsOptional:
		return scalarOutput(on.iterator.NextOptional(ctx))
	case spec.DeserializeIterator:
		return nil, on.iterator.Restore(saved.checkpoint)
	case spec.ReadVariable:
		return scalarOutput(on.counter.Value(), nil)
	case spec.ObtainNext:
		list, err := onlyInput[string](call)
		if err != nil {
			return nil, err
		}
		return scalarOutput(counter.ObtainNext(on.counter, list))
	}
	return runOptionalOp(call)
}

func (r *Resources) makeDataset(call spec.Call, on *kernel.Dataset) (*kernel.Dataset, error) {
	var inputs []*kernel.Dataset
	if on != nil {
		inputs = append(inputs, on)
	}
	for _, id := range call.Attrs.OtherDatasets {
		other, err := r.find(call.Op, spec.Dataset, id)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, other.dataset)
	}
	d := kernel.FromCall(call, inputs...)
	return d, d.Err()
}

func makeCounter(call spec.Call) (*counter.Counter, error) {
	values, err := onlyInput[int64](call)
	if err != nil {
		return nil, err
	}
	if shape := call.Inputs[0].Shape(); len(shape) != 0 {
		return nil, invalid("Variable needs a scalar, but its input has shape %v", shape)
	}
	return counter.New(values[0]), nil
}

func runOptionalOp(call spec.Call) ([]tensor.Tensor, error) {
	notScalar := func() error {
		return invalid("Input to %s must be a scalar tensor containing an OptionalVariant object.", call.Op)
	}
	switch call.Op {
	case spec.OptionalNone:
		return scalarOutput(optional.None(), nil)
	case spec.OptionalFromValue:
		return scalarOutput(optional.FromValue(call.Inputs...))
	case spec.AddN:
		return addN(call.Inputs)
	case spec.OptionalHasValue, spec.OptionalGetValue, spec.ZerosLike:
	default:
		return nil, status.Errorf(status.Unimplemented, "unknown op %.60q", call.Op)
	}

	if _, err := onlyInput[tensor.Optional](call); err != nil {
		return nil, err
	}
	o, err := tensor.Item[tensor.Optional](call.Inputs[0])
	isScalar := err == nil
	switch a := call.Attrs; call.Op {
	case spec.OptionalHasValue:
		if !isScalar {
			return nil, notScalar()
		}
		return scalarOutput(o.HasValue(), nil)
	case spec.OptionalGetValue:
		// TensorFlow looks at the attributes before the input.
		if !isScalar && len(a.OutputTypes) == len(a.OutputShapes) {
			return nil, notScalar()
		}
		return optional.GetValue(o, a.OutputTypes, a.OutputShapes)
	}
	if !isScalar {
		return nil, invalid("ZerosLike non-scalar Tensor with dtype=DT_VARIANT is not supported.")
	}
	return scalarOutput(optional.ZerosLike(o))
}

func addN(inputs []tensor.Tensor) ([]tensor.Tensor, error) {
	terms := make([]tensor.Optional, len(inputs))
	for i, t := range inputs {
		switch {
		case t.DType() != tensor.Variant:
			return nil, invalid("AddN needs variants, but input %d has dtype %v", i, t.DType())
		case len(inputs) == 1:
			return []tensor.Tensor{t}, nil
		case t.Rank() != 0:
			// The bracket is unclosed in TensorFlow too.
			return nil, invalid("AddN of non-scalar Tensor with dtype=DT_VARIANT is not supported; inputs[%d has shape: %v.", i, t.Shape())
		}
		terms[i], _ = tensor.Item[tensor.Optional](t)
	}
	return scalarOutput(optional.AddN(terms...))
}

// onlyInput returns the items of a call that takes one tensor.
func onlyInput[T tensor.Value](call spec.Call) ([]T, error) {
	if len(call.Inputs) != 1 {
		return nil, invalid("%s takes one input, not %d", call.Op, len(call.Inputs))
	}
	items, err := tensor.Items[T](call.Inputs[0])
	if err != nil {
		return nil, invalid("the input of %s: %w", call.Op, err)
	}
	return items, nil
}

func scalarOutput[T tensor.Value](item T, err error) ([]tensor.Tensor, error) {
	return []tensor.Tensor{tensor.Scalar(item)}, err
}
