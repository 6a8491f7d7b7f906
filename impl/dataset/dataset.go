package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/spec/tensor"
)

// A Dataset is a pipeline: a source, and the stages that follow it. Only its
// seed generators ever change. Start one with [Range], [Random] or [Slices].
type Dataset struct {
	stage
	input *Dataset // nil for a source
	err   error

	seeds     *generator  // of this stage, if it has one
	seedsLock *sync.Mutex // guards every generator downstream of one source

	source  *Dataset
	depth   int // the number of stages
	batches int // how many of them are Batch
	size    size
}

// A stage is what a dataset's constructor was given.
type stage struct {
	kind              kind
	start, stop, step int64
	count             int64 // of epochs, or of elements to take or skip
	length            int64 // of a shuffle buffer or a batch
	seed, seed2       int64
	flag              bool // new seeds for each iterator; for a batch, drop the remainder
	rows              *tuple
}

// The names of the kinds are stored in checkpoints and definitions.
type kind string

const (
	kindRange         kind = "Range"
	kindRandom        kind = "Random"
	kindSlices        kind = "TensorSlice"
	kindShuffle       kind = "Shuffle"
	kindShuffleRepeat kind = "ShuffleAndRepeat"
	kindRepeat        kind = "Repeat"
	kindTake          kind = "Take"
	kindSkip          kind = "Skip"
	kindBatch         kind = "Batch"
)

// Range returns the int64 scalars start, start+step, ... that fall short of
// stop. Where the next value would overflow it ends; TensorFlow wraps around.
func Range(start, stop, step int64) *Dataset {
	return build(nil, stage{kind: kindRange, start: start, stop: stop, step: step})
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
	return build(nil, stage{kind: kindRandom, seed: c.Seed, seed2: c.Seed2, flag: c.RerandomizeEachIteration})
}

// Slices returns row 0, 1, ... of the components, which must have the same
// number of rows. It is TensorFlow's from_tensor_slices, and copies no items.
func Slices(components ...tensor.Tensor) *Dataset {
	return build(nil, stage{kind: kindSlices, rows: &tuple{tensors: slices.Clone(components), sliced: true}})
}

// WholeInput is the [ShuffleConfig.BufferSize] that has no limit.
const WholeInput = -2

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

func (c ShuffleConfig) stage(k kind, epochs int64) stage {
	return stage{kind: k, count: epochs, length: c.BufferSize, seed: c.Seed, seed2: c.Seed2, flag: !c.SameEachIteration}
}

// Shuffle returns the elements of d in a random order. Each read fills a buffer
// from d and then takes one element out of it.
func (d *Dataset) Shuffle(c ShuffleConfig) *Dataset { return build(d, c.stage(kindShuffle, 1)) }

// ShuffleAndRepeat is the one stage into which TensorFlow's default rewrites
// fuse a shuffle and the repeat after it. count is positive, or -1 for ever.
// Epochs do not mix, as with Shuffle(c).Repeat(count), but it reads d earlier
// and draws one pair of seeds fewer, so later loops differ.
func (d *Dataset) ShuffleAndRepeat(c ShuffleConfig, count int64) *Dataset {
	return build(d, c.stage(kindShuffleRepeat, count))
}

// Repeat returns count epochs of d, or endlessly many if count is negative.
func (d *Dataset) Repeat(count int64) *Dataset {
	return build(d, stage{kind: kindRepeat, count: count})
}

// Take returns the first count elements of d, or all if count is negative.
func (d *Dataset) Take(count int64) *Dataset { return build(d, stage{kind: kindTake, count: count}) }

// Skip returns d without its first count elements, or nothing if count is
// negative. Directly after a source it takes constant time. It uses the whole
// count, which TensorFlow cuts to 32 bits.
func (d *Dataset) Skip(count int64) *Dataset { return build(d, stage{kind: kindSkip, count: count}) }

// BatchConfig configures [Dataset.Batch].
type BatchConfig struct {
	Size          int64 // positive
	DropRemainder bool  // leave out a short last batch
}

// Batch stacks consecutive elements of d along a new first dimension. If their
// shapes differ, that read fails and the batch is lost.
func (d *Dataset) Batch(c BatchConfig) *Dataset {
	return build(d, stage{kind: kindBatch, length: c.Size, flag: c.DropRemainder})
}

// build returns the dataset that applies s to input, which is nil for a source.
func build(input *Dataset, s stage) *Dataset {
	d := &Dataset{stage: s, input: input, depth: 1}
	if s.isSource() {
		d.source, d.seedsLock = d, new(sync.Mutex)
	} else {
		if err := input.Err(); err != nil {
			return &Dataset{err: err}
		}
		d.source, d.seedsLock = input.source, input.seedsLock
		d.depth, d.batches = input.depth+1, input.batches
	}
	if d.depth > MaxStages {
		return &Dataset{err: invalid("the pipeline has more than the limit of %d stages", MaxStages)}
	}
	if err := s.check(); err != nil {
		return &Dataset{err: err}
	}
	if s.isSeeded() {
		d.seed, d.seed2 = resolveSeeds(s.seed, s.seed2)
		d.seeds = &generator{seed: uint64(d.seed), seed2: uint64(d.seed2), fresh: s.flag}
	}
	if s.kind == kindBatch {
		d.batches++
	}
	d.size = d.measure()
	return d
}

func (s stage) isSource() bool {
	return s.kind == kindRange || s.kind == kindRandom || s.kind == kindSlices
}
func (s stage) isShuffle() bool { return s.kind == kindShuffle || s.kind == kindShuffleRepeat }
func (s stage) isSeeded() bool  { return s.kind == kindRandom || s.isShuffle() }

// isEmpty reports whether the stage gives nothing and never opens its input.
func (s stage) isEmpty() bool {
	return (s.kind == kindTake || s.kind == kindRepeat) && s.count == 0 || s.kind == kindSkip && s.count < 0
}

func (s stage) check() error {
	switch {
	case s.kind == kindRange && s.step == 0:
		return invalid("step must be a non-zero integer.")
	case s.kind == kindBatch && s.length <= 0:
		return invalid("Batch size must be greater than zero.")
	case s.isShuffle() && s.length <= 0 && s.length != WholeInput:
		return invalid("buffer_size must be greater than zero or UNKNOWN_CARDINALITY")
	case s.isShuffle() && s.count <= 0 && s.count != -1:
		return invalid("count must be greater than zero or equal to -1.")
	case s.kind == kindSlices:
		return checkRows(s.rows.tensors)
	}
	return nil
}

func checkRows(components []tensor.Tensor) error {
	if len(components) == 0 {
		return invalid("a dataset of slices needs at least one component")
	}
	for _, t := range components {
		if t.Rank() == 0 {
			return invalid("All components must be at least 1-dimensional")
		}
		if t.Dim(0) != components[0].Dim(0) {
			return invalid("All components must have the same size in the 0th dimension")
		}
	}
	return nil
}

// Err returns the first mistake that was made in building d, if any.
func (d *Dataset) Err() error {
	if d == nil || d.kind == "" && d.err == nil {
		return invalid("the dataset has no source")
	}
	return d.err
}

// Types returns the dtype of each component of an element.
func (d *Dataset) Types() []tensor.DType {
	if d.Err() != nil {
		return nil
	}
	var types []tensor.DType
	for _, t := range d.columns() {
		types = append(types, t.DType())
	}
	return types
}

// Shapes returns the shape of each component of an element. The size of a
// batch is known only if the remainder is dropped.
func (d *Dataset) Shapes() []tensor.PartialShape {
	if d.Err() != nil {
		return nil
	}
	var outer []int
	for s := d; s != nil; s = s.input {
		if s.kind == kindBatch && s.flag && s.length <= math.MaxInt {
			outer = append(outer, int(s.length))
		} else if s.kind == kindBatch {
			outer = append(outer, -1)
		}
	}
	var shapes []tensor.PartialShape
	for _, t := range d.columns() {
		shapes = append(shapes, tensor.Partial(slices.Concat(outer, t.Shape()[1:])...))
	}
	return shapes
}

var int64Column = []tensor.Tensor{tensor.Vector[int64]()}

// columns returns tensors whose rows have the types and shapes of the
// components that the source of d gives.
func (d *Dataset) columns() []tensor.Tensor {
	if d.source.kind == kindSlices {
		return d.source.rows.tensors
	}
	return int64Column
}

// String describes d for people, source first, in the manner of TensorFlow's
// debug strings: RandomDatasetOp(1, 2)::Dataset | TakeDatasetOp(3)::Dataset.
// Seeds are shown as resolved.
func (d *Dataset) String() string {
	if err := d.Err(); err != nil {
		return "invalid dataset: " + err.Error()
	}
	var parts []string
	for _, s := range d.stages() {
		var args []string
		for _, n := range s.numbers() {
			args = append(args, fmt.Sprint(*n))
		}
		parts = append(parts, fmt.Sprintf("%sDatasetOp(%s)::Dataset", s.kind, strings.Join(args, ", ")))
	}
	return strings.Join(parts, " | ")
}

// stages returns the datasets that make up d, source first.
func (d *Dataset) stages() []*Dataset {
	stages := make([]*Dataset, d.depth)
	for s := d; s != nil; s = s.input {
		stages[s.depth-1] = s
	}
	return stages
}

// numbers returns the integer arguments of the stage, in their stored order.
func (s *stage) numbers() []*int64 {
	switch s.kind {
	case kindRange:
		return []*int64{&s.start, &s.stop, &s.step}
	case kindRandom:
		return []*int64{&s.seed, &s.seed2}
	case kindShuffle, kindShuffleRepeat:
		numbers := []*int64{&s.length, &s.seed, &s.seed2}
		if s.kind == kindShuffleRepeat {
			numbers = append(numbers, &s.count)
		}
		return numbers
	case kindRepeat, kindTake, kindSkip:
		return []*int64{&s.count}
	case kindBatch:
		return []*int64{&s.length}
	}
	return nil
}
