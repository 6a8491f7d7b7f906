package workload

import (
	"math"
	"strconv"

	"github.com/sluice/sluice/spec/tensor"
)

// dtype returns int64 as the simplest choice, and otherwise any dtype.
func (g *generator) dtype() tensor.DType {
	if g.Intn(3) == 0 {
		return tensor.Int64
	}
	return pick(g, tensor.DTypes()...)
}

// otherDType returns a dtype that is not d.
func otherDType(d tensor.DType) tensor.DType {
	if d == tensor.Int32 {
		return tensor.Int64
	}
	return tensor.Int32
}

// shape returns a small shape, most often a scalar's.
func (g *generator) shape() tensor.Shape {
	shape := make(tensor.Shape, pick(g, 0, 0, 1, 1, 2))
	for i := range shape {
		shape[i] = g.dim()
	}
	return shape
}

func (g *generator) dim() int { return pick(g, 1, 2, 3, 1, 2, 3, 2, 0) }

// seeds returns a pair of seeds. It is (0, 0), which means random, only now and
// then, and only if mayBeRandom.
func (g *generator) seeds(mayBeRandom bool) (seed, seed2 int64) {
	switch {
	case mayBeRandom && !g.Seeded && g.oneIn(8):
		return 0, 0
	case g.oneIn(6):
		return pick[int64](g, 0, -1, math.MinInt64, 1<<32), pick[int64](g, 7, -1, math.MaxInt64)
	}
	return int64(g.between(1, 99)), int64(g.Intn(100))
}

// counting returns a tensor whose items stand for first, first+1, and so on.
// Items that differ keep the checker's search short and a report readable.
func (g *generator) counting(d tensor.DType, shape tensor.Shape, first int) tensor.Tensor {
	n := first - 1
	next := func() int { n++; return n }
	return build(d, shape, items{
		integer: func() int64 { return int64(next()) },
		float:   func() float64 { return float64(next()) },
		text:    func() string { return "s" + strconv.Itoa(next()) },
		optional: func() tensor.Optional {
			if next()%3 == 0 {
				return tensor.Optional{}
			}
			return tensor.Some(tensor.Scalar(int64(n)))
		},
	})
}

// The smallest positive normal numbers. Half of one is subnormal.
const (
	minNormal16 = 0x1p-14
	minNormal32 = 0x1p-126
	minNormal64 = 0x1p-1022
)

// awkward returns a tensor of the items that are often mishandled: those that
// overflow, round or flush when added, and those that do not survive a careless
// conversion.
func (g *generator) awkward(d tensor.DType, shape tensor.Shape) tensor.Tensor {
	// Adding 1 to big is lost in rounding, so the order of a sum shows.
	tiny, big := minNormal32, 0x1p24
	switch d {
	case tensor.Float16:
		tiny, big = minNormal16, 0x1p11
	case tensor.BFloat16:
		big = 0x1p8
	case tensor.Float64, tensor.Complex128:
		tiny, big = minNormal64, 0x1p53
	}
	return build(d, shape, items{
		integer: func() int64 {
			greatest := int64(math.MaxInt64) >> (64 - 8*d.Size())
			return pick(g, 1, 2, 0, -1, 100, greatest, -greatest-1)
		},
		float: func() float64 {
			if g.oneIn(4) {
				return pick(g, math.Copysign(0, -1), tiny/2, -tiny/2, -tiny, 1.5*tiny, math.Inf(1), math.Inf(-1), math.NaN())
			}
			return pick(g, 1, 3, 0.1, big, -big, 0)
		},
		text:     func() string { return pick(g, "a", "", "é\n", "\xff\x00") },
		optional: func() tensor.Optional { return pick(g, tensor.Optional{}, tensor.Some(tensor.Vector[int32](1, 2))) },
	})
}

// items is a source of items for each class of dtype.
type items struct {
	integer  func() int64
	float    func() float64
	text     func() string
	optional func() tensor.Optional
}

func build(d tensor.DType, shape tensor.Shape, from items) tensor.Tensor {
	switch d {
	case tensor.String:
		return fill(shape, from.text)
	case tensor.Variant:
		return fill(shape, from.optional)
	}
	var data []byte
	for range must(shape.Len()) {
		switch d {
		case tensor.Bool:
			data = d.AppendInt(data, from.integer()&1)
		case tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64:
			data = d.AppendFloat(data, from.float())
		case tensor.Complex64, tensor.Complex128:
			data = d.AppendFloat(d.AppendFloat(data, from.float()), from.float())
		default:
			data = d.AppendInt(data, from.integer())
		}
	}
	return must(tensor.FromBytes(d, shape, string(data)))
}

func fill[T tensor.Value](shape tensor.Shape, item func() T) tensor.Tensor {
	values := make([]T, must(shape.Len()))
	for i := range values {
		values[i] = item()
	}
	return must(tensor.New(shape, values))
}

// must is for errors that only a bug in a generator can cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic("workload: " + err.Error())
	}
	return v
}
