package random

import (
	"math"

	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec/tensor"
)

// A format is a floating dtype. Its values are held as float64, and rounded
// after each operation. The rounding also keeps Go from fusing two operations.
type format struct {
	round   func(float64) float64
	bits    func(float64) uint64
	uniform func(*philox.Stream) float64 // in [0, 1)
	normals func(*philox.Stream) (float64, float64)
}

var formats = map[tensor.DType]format{
	tensor.Float16: {
		round:   func(x float64) float64 { return tensor.NewF16(toSingle(x)).Float64() },
		bits:    func(x float64) uint64 { return uint64(tensor.NewF16(x)) },
		uniform: fraction(10), normals: singleNormals,
	},
	tensor.BFloat16: {
		round:   func(x float64) float64 { return tensor.NewBF16(toSingle(x)).Float64() },
		bits:    func(x float64) uint64 { return uint64(tensor.NewBF16(x)) },
		uniform: fraction(7), normals: singleNormals,
	},
	tensor.Float32: {
		round:   toSingle,
		bits:    func(x float64) uint64 { return uint64(math.Float32bits(float32(x))) },
		uniform: uniformSingle, normals: singleNormals,
	},
	tensor.Float64: {
		round:   func(x float64) float64 { return x },
		bits:    math.Float64bits,
		uniform: uniformDouble, normals: doubleNormals,
	},
}

func toSingle(x float64) float64 { return float64(float32(x)) }

// fraction makes a number in [0, 1) of the low bits of one sample.
func fraction(bits int) func(*philox.Stream) float64 {
	scale := uint32(1) << bits
	return func(s *philox.Stream) float64 { return float64(s.Uint32()%scale) / float64(scale) }
}

var uniformSingle = fraction(23)

func uniformDouble(s *philox.Stream) float64 {
	high := uint64(s.Uint32() % (1 << 20))
	return float64(high<<32|uint64(s.Uint32())) / (1 << 52)
}

// singleNormals is the Box-Muller transform, with each step rounded to float32.
func singleNormals(s *philox.Stream) (float64, float64) {
	u := max(uniformSingle(s), toSingle(1e-7))
	sin, cos := sincosSingle(toSingle(2 * math.Pi * uniformSingle(s)))
	radius := toSingle(math.Sqrt(-2 * logSingle(u)))
	return toSingle(sin * radius), toSingle(cos * radius)
}

func doubleNormals(s *philox.Stream) (float64, float64) {
	u := max(uniformDouble(s), 1e-7)
	sin, cos := math.Sincos(2 * math.Pi * uniformDouble(s))
	radius := math.Sqrt(-2 * math.Log(u))
	return sin * radius, cos * radius
}

func formatOf(dtype tensor.DType) (format, error) {
	f, ok := formats[dtype]
	if !ok {
		return f, invalid("the dtype is %v, not float16, bfloat16, float32 or float64", dtype)
	}
	return f, nil
}

// scaled returns the bits of x*scale + shift, rounded twice.
func (f format) scaled(x, scale, shift float64) uint64 {
	return f.bits(f.round(f.round(float64(x*scale)) + shift))
}

// Uniform returns floats from minval up to maxval. As in TensorFlow, rounding
// can give maxval itself, unless the bounds are 0 and 1.
func (g *Generator) Uniform(dtype tensor.DType, shape tensor.Shape, minval, maxval float64) (tensor.Tensor, error) {
	f, err := formatOf(dtype)
	if err != nil {
		return tensor.Tensor{}, err
	}
	minval = f.round(minval)
	width := f.round(f.round(maxval) - minval)
	return g.fill(dtype, shape, func(s *philox.Stream) uint64 { return f.scaled(f.uniform(s), width, minval) })
}

// Normal returns normally distributed floats. TensorFlow takes a logarithm and a
// sine from the C library. With glibc's, only float64 can differ in its last
// bits: docs/random.md has the bounds.
func (g *Generator) Normal(dtype tensor.DType, shape tensor.Shape, mean, stddev float64) (tensor.Tensor, error) {
	f, err := formatOf(dtype)
	if err != nil {
		return tensor.Tensor{}, err
	}
	mean, stddev = f.round(mean), f.round(stddev)
	var pair [2]float64
	made := 0
	return g.fill(dtype, shape, func(s *philox.Stream) uint64 {
		if made%2 == 0 {
			pair[0], pair[1] = f.normals(s)
		}
		made++
		return f.scaled(f.round(pair[(made-1)%2]), stddev, mean)
	})
}
