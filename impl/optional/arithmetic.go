package optional

import (
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/tensors"
	"github.com/sluice/sluice/spec/tensor"
)

// ZerosLike returns none for none, and otherwise zeros of the same types and
// shapes as the components of o. Strings have no zero.
func ZerosLike(o tensor.Optional) (tensor.Optional, error) {
	if !o.HasValue() {
		return None(), nil
	}
	components := o.Components()
	for i, t := range components {
		var err error
		if components[i], err = zeroTensor(t); err != nil {
			return None(), err
		}
	}
	return tensor.Some(components...), nil
}

func zeroTensor(t tensor.Tensor) (tensor.Tensor, error) {
	switch t.DType() {
	case tensor.String:
		return t, invalid("Trying to compute zeros_like for unsupported dtype string")
	case tensor.Variant:
		inner, err := onlyOptional(t)
		if err != nil {
			return t, err
		}
		if inner, err = ZerosLike(inner); err != nil {
			return t, err
		}
		return tensor.New(t.Shape(), []tensor.Optional{inner})
	}
	return tensor.FromBytes(t.DType(), t.Shape(), strings.Repeat("\x00", len(t.Bytes())))
}

// onlyOptional returns the item of a variant component, which may have any
// rank. TensorFlow aborts the process unless there is exactly one.
func onlyOptional(t tensor.Tensor) (tensor.Optional, error) {
	if t.Len() != 1 {
		return None(), invalid("a variant component must hold exactly one optional, but it has shape %v", t.Shape())
	}
	return t.OptionalAt(0), nil
}

// AddN sums one or more optionals with [Add], in TensorFlow's order, which
// decides both the rounding and the error that is reported. Each round adds
// neighbours in pairs, and then an odd last term onto the first sum, so five
// terms give ((a+b)+e)+(c+d). A single term is returned unchecked.
func AddN(terms ...tensor.Optional) (tensor.Optional, error) {
	if len(terms) == 0 {
		return None(), invalid("AddN needs at least one input")
	}
	terms = slices.Clone(terms)
	for n := len(terms); n > 1; n /= 2 {
		var err error
		for i := 0; i < n/2 && err == nil; i++ {
			terms[i], err = Add(terms[2*i], terms[2*i+1])
		}
		if n%2 == 1 && err == nil {
			terms[0], err = Add(terms[0], terms[n-1])
		}
		if err != nil {
			return None(), err
		}
	}
	return terms[0], nil
}

// Add returns none for two nones, and otherwise the sums of the components,
// which must agree in number, type and shape. Integers wrap. As in TensorFlow
// on x86-64, subnormal operands and results become zero of the same sign in
// every floating type but float16. Strings and bools cannot be added.
func Add(a, b tensor.Optional) (tensor.Optional, error) {
	left, right := a.Components(), b.Components()
	switch {
	case a.HasValue() != b.HasValue():
		return None(), invalid("Cannot add optionals because one has a value and the other doesn't.")
	case !a.HasValue():
		return None(), nil
	case len(left) != len(right):
		return None(), invalid("Cannot add optionals because they have different numbers of components (%d vs. %d).",
			len(left), len(right))
	}
	for i := range left {
		var err error
		if left[i], err = addTensors(left[i], right[i]); err != nil {
			return None(), err
		}
	}
	return tensor.Some(left...), nil
}

func addTensors(a, b tensor.Tensor) (tensor.Tensor, error) {
	const mismatch = "Trying to add two tensors with incompatible element %s. One is %v and the other is %v"
	if a.DType() != b.DType() {
		return a, invalid(mismatch, "types", a.DType().KernelName(), b.DType().KernelName())
	}
	if !slices.Equal(a.Shape(), b.Shape()) {
		return a, invalid(mismatch, "shapes", a.Shape(), b.Shape())
	}
	switch a.DType() {
	case tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64:
		return tensors.Integers(a.DType(), a.Shape(), func(i int) int64 { return a.IntAt(i) + b.IntAt(i) }), nil
	case tensor.Float16:
		return itemwise(a, b, func(x, y tensor.F16) tensor.F16 {
			return tensor.NewF16(x.Float64() + y.Float64())
		})
	case tensor.BFloat16:
		return itemwise(a, b, func(x, y tensor.BF16) tensor.BF16 {
			return tensor.NewBF16(float64(addFloat32(float32(x.Float64()), float32(y.Float64()))))
		})
	case tensor.Float32:
		return itemwise(a, b, addFloat32)
	case tensor.Float64:
		return itemwise(a, b, addFloat64)
	case tensor.Complex64:
		return itemwise(a, b, func(x, y complex64) complex64 {
			return complex(addFloat32(real(x), real(y)), addFloat32(imag(x), imag(y)))
		})
	case tensor.Complex128:
		return itemwise(a, b, func(x, y complex128) complex128 {
			return complex(addFloat64(real(x), real(y)), addFloat64(imag(x), imag(y)))
		})
	case tensor.Variant:
		return addVariants(a, b)
	}
	return a, invalid("Trying to add unsupported dtype %d", uint8(a.DType()))
}

func addVariants(a, b tensor.Tensor) (tensor.Tensor, error) {
	x, err := onlyOptional(a)
	if err != nil {
		return a, err
	}
	sum, err := Add(x, b.OptionalAt(0)) // b has the shape of a
	if err != nil {
		return a, err
	}
	return tensor.New(a.Shape(), []tensor.Optional{sum})
}

// itemwise applies add to two tensors of the same shape whose items have type T.
func itemwise[T tensor.Value](a, b tensor.Tensor, add func(x, y T) T) (tensor.Tensor, error) {
	xs, _ := tensor.Items[T](a)
	ys, _ := tensor.Items[T](b)
	for i := range xs {
		xs[i] = add(xs[i], ys[i])
	}
	return tensor.New(a.Shape(), xs)
}

func addFloat32(x, y float32) float32 { return addFlushed(x, y, 0x1p-126) }
func addFloat64(x, y float64) float64 { return addFlushed(x, y, 0x1p-1022) }

// addFlushed adds as a processor does that is told to treat subnormals as zero.
func addFlushed[T float32 | float64](x, y, smallestNormal T) T {
	flush := func(v T) T {
		if -smallestNormal < v && v < smallestNormal {
			return T(math.Copysign(0, float64(v)))
		}
		return v
	}
	return flush(flush(x) + flush(y))
}
