package model

import (
	"math"

	"github.com/sluice/sluice/spec/tensor"
)

// addNumbers adds two tensors of the same dtype and shape, item by item.
// Integers wrap, and floats round to the nearest even value of their own type.
func addNumbers(t, u tensor.Tensor) (tensor.Tensor, error) {
	switch t.DType() {
	case tensor.Int8:
		return addItems(t, u, addIntegers[int8])
	case tensor.Int16:
		return addItems(t, u, addIntegers[int16])
	case tensor.Int32:
		return addItems(t, u, addIntegers[int32])
	case tensor.Int64:
		return addItems(t, u, addIntegers[int64])
	case tensor.Uint8:
		return addItems(t, u, addIntegers[uint8])
	case tensor.Uint16:
		return addItems(t, u, addIntegers[uint16])
	case tensor.Uint32:
		return addItems(t, u, addIntegers[uint32])
	case tensor.Uint64:
		return addItems(t, u, addIntegers[uint64])
	case tensor.Float16:
		// The sum is exact in float64. This is the one type that keeps subnormals.
		return addItems(t, u, func(a, b tensor.F16) tensor.F16 { return tensor.NewF16(a.Float64() + b.Float64()) })
	case tensor.BFloat16:
		// A float32 has the same exponents, and enough digits that to round
		// twice is to round once.
		return addItems(t, u, func(a, b tensor.BF16) tensor.BF16 {
			return tensor.NewBF16(float64(addFloat32(float32(a.Float64()), float32(b.Float64()))))
		})
	case tensor.Float32:
		return addItems(t, u, addFloat32)
	case tensor.Float64:
		return addItems(t, u, addFloat64)
	case tensor.Complex64:
		return addItems(t, u, func(a, b complex64) complex64 {
			return complex(addFloat32(real(a), real(b)), addFloat32(imag(a), imag(b)))
		})
	case tensor.Complex128:
		return addItems(t, u, func(a, b complex128) complex128 {
			return complex(addFloat64(real(a), real(b)), addFloat64(imag(a), imag(b)))
		})
	}
	return t, badArgument("Trying to add unsupported dtype %d", int(t.DType()))
}

func addItems[T tensor.Value](t, u tensor.Tensor, add func(a, b T) T) (tensor.Tensor, error) {
	sums := itemsOf[T](t)
	for i, item := range itemsOf[T](u) {
		sums[i] = add(sums[i], item)
	}
	return tensor.New(t.Shape(), sums)
}

func addIntegers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](a, b T) T {
	return a + b
}

func addFloat32(a, b float32) float32 { return addFlushing(a, b, 0x1p-126) }
func addFloat64(a, b float64) float64 { return addFlushing(a, b, 0x1p-1022) }

// addFlushing adds as TensorFlow's threads do, with the processor set to turn
// subnormal operands and results into zeros of the same sign.
func addFlushing[T float32 | float64](a, b, leastNormal T) T {
	flush := func(x T) T {
		if -leastNormal < x && x < leastNormal {
			return T(math.Copysign(0, float64(x)))
		}
		return x
	}
	return flush(flush(a) + flush(b))
}
