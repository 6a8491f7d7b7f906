// Package random gives the values of TensorFlow 2.19.1's random ops on a CPU.
//
//	g := random.New(87654321, 42) // tf.random.uniform([2, 3], seed=42)
//	t, err := g.Uniform(tensor.Float32, tensor.Shape{2, 3}, 0, 1)
//
// All but [Generator.Normal] are exact to the bit. docs/random.md gives the
// algorithms. For the seeds that Python passes to an op, see
// [github.com/sluice/sluice/impl/pipeline.Seeds].
package random

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/tensors"
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// MaxItems is the most items in one result.
const MaxItems = 1 << 25

// A Generator is the state of one op. Each call gives what the op's next
// evaluation gives. A call that fails has no effect.
//
// Copying a Generator saves its position. It is not safe for concurrent use. The
// zero value reads the Philox stream (0, 0).
type Generator struct{ stream philox.Stream }

// New returns the generator of an op that has the given seeds. If both are 0,
// it picks random ones.
func New(seed, seed2 int64) *Generator {
	if seed == 0 && seed2 == 0 {
		return &Generator{philox.NewStream(rand.Uint64(), rand.Uint64())}
	}
	return &Generator{philox.NewStream(uint64(seed), uint64(seed2))}
}

// Stateless returns a generator whose first call gives what the stateless op
// gives for seed=[seed, seed2].
func Stateless(seed, seed2 int64) *Generator {
	counter := [4]uint32{uint32(seed), uint32(seed >> 32), uint32(seed2), uint32(seed2 >> 32)}
	mix := philox.Block4x32(counter, [2]uint32{0x3ec8f720, 0x02461e29}, 10)
	return &Generator{philox.NewStream(uint64(mix[0])|uint64(mix[1])<<32, uint64(mix[2])|uint64(mix[3])<<32)}
}

func invalid(format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, format, args...)
}

// fill returns a tensor whose items have the bits that item returns, and moves
// the generator on by 256 blocks for each, however few they used.
func (g *Generator) fill(dtype tensor.DType, shape tensor.Shape, item func(*philox.Stream) uint64) (tensor.Tensor, error) {
	n, err := shape.Len()
	if err != nil {
		return tensor.Tensor{}, err
	}
	if n > MaxItems {
		return tensor.Tensor{}, status.Errorf(status.ResourceExhausted, "the shape %v has more than the limit of %d items", shape, MaxItems)
	}
	stream := g.stream
	g.stream.SkipBlocks(256 * uint64(n))
	var data strings.Builder
	data.Grow(n * dtype.Size())
	for range n {
		var bits [8]byte
		binary.LittleEndian.PutUint64(bits[:], item(&stream))
		data.Write(bits[:dtype.Size()])
	}
	return tensor.FromBytes(dtype, shape, data.String())
}

// word reads one sample for a 32-bit dtype, and two, low half first, for a 64-bit one.
func word(s *philox.Stream, dtype tensor.DType) uint64 {
	low := uint64(s.Uint32())
	if dtype.Size() == 4 {
		return low
	}
	return low | uint64(s.Uint32())<<32
}

// UniformInt returns int32 or int64 items in [minval, maxval).
func (g *Generator) UniformInt(dtype tensor.DType, shape tensor.Shape, minval, maxval int64) (tensor.Tensor, error) {
	switch {
	case dtype != tensor.Int32 && dtype != tensor.Int64:
		return tensor.Tensor{}, invalid("the dtype is %v, not int32 or int64", dtype)
	case dtype == tensor.Int32 && (minval != int64(int32(minval)) || maxval != int64(int32(maxval))):
		return tensor.Tensor{}, invalid("the bounds %d and %d do not fit in an int32", minval, maxval)
	case minval >= maxval && !slices.Contains(shape, 0):
		return tensor.Tensor{}, invalid("Need minval < maxval, got %d >= %d", minval, maxval)
	}
	return g.fill(dtype, shape, func(s *philox.Stream) uint64 { return uint64(minval) + word(s, dtype)%uint64(maxval-minval) })
}

// Bits returns 32-bit or 64-bit integers from the whole range of their dtype, as
// stateless_uniform does when it has no bounds.
func (g *Generator) Bits(dtype tensor.DType, shape tensor.Shape) (tensor.Tensor, error) {
	if !slices.Contains([]tensor.DType{tensor.Int32, tensor.Int64, tensor.Uint32, tensor.Uint64}, dtype) {
		return tensor.Tensor{}, invalid("the dtype is %v, not an integer of 32 or 64 bits", dtype)
	}
	return g.fill(dtype, shape, func(s *philox.Stream) uint64 { return word(s, dtype) })
}

// Shuffle returns the rows of t in a random order. A scalar is returned as it is.
func (g *Generator) Shuffle(t tensor.Tensor) (tensor.Tensor, error) {
	if t.Len() <= 1 || t.Dim(0) <= 1 {
		return t, nil
	}
	n := t.Dim(0)
	if n > MaxItems {
		return tensor.Tensor{}, status.Errorf(status.ResourceExhausted, "%d rows are more than the limit of %d", n, MaxItems)
	}
	order := make([]int32, n)
	for i := range order {
		order[i] = int32(i)
	}
	stream := g.stream
	g.stream.SkipBlocks(uint64(n+2) / 4)
	for i := range n - 1 {
		j := i + int(stream.Uint32()%uint32(n-i))
		order[i], order[j] = order[j], order[i]
	}
	return tensors.Pick(t, n, func(i int) int { return int(order[i]) })
}
