package dataset

import (
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/spec/tensor"
)

// A Dataset is a pipeline: one or more sources, and the stages that follow them.
// Only its seed generators and caches ever change. Start one with [Range],
// [Random] or [Slices].
type Dataset kernel.Handle

func (d *Dataset) kernel() *kernel.Dataset { return (*kernel.Handle)(d).Dataset() }

func wrap(d *kernel.Dataset) *Dataset { return (*Dataset)(d.Handle()) }

func build(s kernel.Stage, inputs ...*Dataset) *Dataset {
	kernels := make([]*kernel.Dataset, len(inputs))
	for i, d := range inputs {
		kernels[i] = d.kernel()
	}
	return wrap(kernel.New(s, kernels...))
}

// Range returns the int64 scalars start, start+step, ... that fall short of
// stop. Where the next value would overflow it ends; TensorFlow wraps around.
func Range(start, stop, step int64) *Dataset {
	return build(&kernel.Range{Start: start, Stop: stop, Step: step})
}

// RandomConfig configures [Random].
type RandomConfig struct {
	// Seed and Seed2 choose the stream. If both are 0, random seeds are picked
	// once, when the dataset is made.
	Seed, Seed2 int64

	// RerandomizeEachIteration gives each iterator a stream of its own.
	RerandomizeEachIteration bool
}

// Random returns an endless stream of int64 scalars in [0, 2^32).
func Random(c RandomConfig) *Dataset {
	return build(&kernel.Random{Seeds: kernel.Seeds{Seed: c.Seed, Seed2: c.Seed2, Fresh: c.RerandomizeEachIteration}})
}

// Slices returns row 0, 1, ... of the components, which must have the same
// number of rows. It is TensorFlow's from_tensor_slices, and copies no items.
func Slices(components ...tensor.Tensor) *Dataset {
	return build(&kernel.Slices{Components: slices.Clone(components)})
}

// WholeInput is the [ShuffleConfig.BufferSize] that has no limit.
const WholeInput = kernel.WholeInput

// ShuffleConfig configures [Dataset.Shuffle].
type ShuffleConfig struct {
	// BufferSize is the number of elements to choose from: positive, or
	// [WholeInput]. Only the elements really held cost memory.
	BufferSize int64

	// Seed and Seed2 choose the order. If both are 0, random seeds are picked
	// once, when the dataset is made.
	Seed, Seed2 int64

	// SameEachIteration gives every iterator and epoch the same order. It is
	// TensorFlow's reshuffle_each_iteration=False.
	SameEachIteration bool
}

func (c ShuffleConfig) seeds() kernel.Seeds {
	return kernel.Seeds{Seed: c.Seed, Seed2: c.Seed2, Fresh: !c.SameEachIteration}
}

// Shuffle returns the elements of d in a random order. Each read fills a buffer
// from d and then takes one element out of it.
func (d *Dataset) Shuffle(c ShuffleConfig) *Dataset {
	return build(&kernel.Shuffle{BufferSize: c.BufferSize, Seeds: c.seeds()}, d)
}

// ShuffleAndRepeat is the one stage into which TensorFlow's default rewrites
// fuse a shuffle and the repeat after it. count is positive, or -1 for ever.
// Epochs do not mix, as with Shuffle(c).Repeat(count), but it reads d earlier
// and draws one pair of seeds fewer, so later loops differ.
func (d *Dataset) ShuffleAndRepeat(c ShuffleConfig, count int64) *Dataset {
	return build(&kernel.Shuffle{BufferSize: c.BufferSize, Seeds: c.seeds(), Fused: true, Count: count}, d)
}

// Repeat returns count epochs of d, or endlessly many if count is negative.
func (d *Dataset) Repeat(count int64) *Dataset { return build(&kernel.Repeat{Count: count}, d) }

// Take returns the first count elements of d, or all if count is negative.
func (d *Dataset) Take(count int64) *Dataset { return build(&kernel.Take{Count: count}, d) }

// Skip returns d without its first count elements, or nothing if count is
// negative. Directly after a source it takes constant time. It uses the whole
// count, which TensorFlow cuts to 32 bits.
func (d *Dataset) Skip(count int64) *Dataset { return build(&kernel.Skip{Count: count}, d) }

// BatchConfig configures [Dataset.Batch].
type BatchConfig struct {
	Size          int64 // positive
	DropRemainder bool  // leave out a short last batch
}

// Batch stacks consecutive elements of d along a new first dimension. If their
// shapes differ, that read fails and the batch is lost.
func (d *Dataset) Batch(c BatchConfig) *Dataset {
	return build(&kernel.Batch{Size: c.Size, DropRemainder: c.DropRemainder}, d)
}

// Unbatch returns the rows of each element of d. If the components of one do not
// all have the same number of rows, that read fails and the element is lost.
func (d *Dataset) Unbatch() *Dataset { return build(kernel.Unbatch{}, d) }

// Shard returns elements index, index+shards, index+2*shards, ... of d.
func (d *Dataset) Shard(shards, index int64) *Dataset {
	return build(&kernel.Shard{Shards: shards, Index: index}, d)
}

// Cache returns d until one iterator has read all of it. Iterators and epochs
// that start after that give what this one gave, from memory, in the same order.
func (d *Dataset) Cache() *Dataset { return build(kernel.Cache{}, d) }

// Concatenate returns the elements of d and then those of next, which must have
// the same dtypes.
func (d *Dataset) Concatenate(next *Dataset) *Dataset { return build(kernel.Concatenate{}, d, next) }

// Zip returns elements that have the components of one element of each input,
// and ends with the shortest.
func Zip(inputs ...*Dataset) *Dataset { return build(kernel.Zip{}, inputs...) }

// ChooseConfig configures [Choose].
type ChooseConfig struct {
	// StopOnEmpty ends the dataset when a chosen input has ended. Otherwise such
	// a choice is passed over, until all the inputs have ended.
	StopOnEmpty bool
}

// Choose returns, for each int64 scalar i of selector, the next element of
// inputs[i]. The inputs must have the same dtypes. It is TensorFlow's directed
// interleave, which is behind choose_from_datasets and sample_from_datasets.
func Choose(c ChooseConfig, selector *Dataset, inputs ...*Dataset) *Dataset {
	return build(&kernel.DirectedInterleave{StopOnEmpty: c.StopOnEmpty}, append([]*Dataset{selector}, inputs...)...)
}

// Err returns the first mistake that was made in building d, if any.
func (d *Dataset) Err() error { return d.kernel().Err() }

func (d *Dataset) columns() []kernel.Column {
	if d.Err() != nil {
		return nil
	}
	return d.kernel().Columns()
}

// Types returns the dtype of each component of an element.
func (d *Dataset) Types() []tensor.DType {
	var types []tensor.DType
	for _, c := range d.columns() {
		types = append(types, c.DType)
	}
	return types
}

// Shapes returns the shape of each component of an element. The size of a
// batch is known only if the remainder is dropped.
func (d *Dataset) Shapes() []tensor.PartialShape {
	var shapes []tensor.PartialShape
	for _, c := range d.columns() {
		shapes = append(shapes, c.Shape)
	}
	return shapes
}

// String describes d for people, source first, in the manner of TensorFlow's
// debug strings: RandomDatasetOp(1, 2)::Dataset | TakeDatasetOp(3)::Dataset.
// Seeds are shown as resolved.
func (d *Dataset) String() string { return d.kernel().String() }
