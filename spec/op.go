package spec

import (
	"slices"

	"github.com/sluice/sluice/spec/tensor"
)

// This file is the table of ops: their names, their arguments and a row for each.

// An Op is one of TensorFlow's ops, named without a V2 or V3 suffix.
type Op string

// The queue ops.
const (
	FIFOQueue          Op = "FIFOQueue"
	PaddingFIFOQueue   Op = "PaddingFIFOQueue"
	PriorityQueue      Op = "PriorityQueue"
	RandomShuffleQueue Op = "RandomShuffleQueue"
	QueueEnqueue       Op = "QueueEnqueue"
	QueueEnqueueMany   Op = "QueueEnqueueMany"
	QueueDequeue       Op = "QueueDequeue"
	QueueDequeueMany   Op = "QueueDequeueMany"
	QueueDequeueUpTo   Op = "QueueDequeueUpTo"
	QueueClose         Op = "QueueClose"
	QueueSize          Op = "QueueSize"
	QueueIsClosed      Op = "QueueIsClosed"
)

// The dataset and iterator ops. A dataset of several inputs acts on the first,
// and names the rest in [Attrs.OtherDatasets].
const (
	RandomDataset             Op = "RandomDataset"
	RangeDataset              Op = "RangeDataset"
	TensorSliceDataset        Op = "TensorSliceDataset"
	ShuffleDataset            Op = "ShuffleDataset"
	RepeatDataset             Op = "RepeatDataset"
	TakeDataset               Op = "TakeDataset"
	SkipDataset               Op = "SkipDataset"
	BatchDataset              Op = "BatchDataset"
	ShuffleAndRepeatDataset   Op = "ShuffleAndRepeatDataset"
	ZipDataset                Op = "ZipDataset"
	ConcatenateDataset        Op = "ConcatenateDataset"
	ShardDataset              Op = "ShardDataset"
	UnbatchDataset            Op = "UnbatchDataset"
	CacheDataset              Op = "CacheDataset"
	DirectedInterleaveDataset Op = "DirectedInterleaveDataset"
	MakeIterator              Op = "MakeIterator"
	IteratorGetNext           Op = "IteratorGetNext"
	IteratorGetNextAsOptional Op = "IteratorGetNextAsOptional"
	SerializeIterator         Op = "SerializeIterator"
	DeserializeIterator       Op = "DeserializeIterator"
)

// The counter ops.
const (
	Variable     Op = "Variable"
	ReadVariable Op = "ReadVariable"
	ObtainNext   Op = "ObtainNext"
)

// The ops on optionals.
const (
	OptionalNone      Op = "OptionalNone"
	OptionalFromValue Op = "OptionalFromValue"
	OptionalHasValue  Op = "OptionalHasValue"
	OptionalGetValue  Op = "OptionalGetValue"
	ZerosLike         Op = "ZerosLike"
	AddN              Op = "AddN"
)

// Attrs holds the scalar arguments of every op, each of which reads only its
// own. Values are literal: a Capacity of 0 means 0. The defaults of the history
// format are filled in when a history is read.
type Attrs struct {
	// Making a queue. A PriorityQueue's types and shapes leave out the priority.
	ComponentTypes  []tensor.DType
	Shapes          []tensor.PartialShape
	Capacity        int64 // negative means 2^31-1
	MinAfterDequeue int64
	Container       string
	SharedName      string

	// Using a queue.
	N                     int64 // QueueDequeueMany, QueueDequeueUpTo
	CancelPendingEnqueues bool  // QueueClose

	// RandomShuffleQueue, RandomDataset and the shuffle datasets. (0, 0) means random.
	Seed, Seed2 int64

	// Datasets and iterators.
	RerandomizeEachIteration bool  // RandomDataset
	ReshuffleEachIteration   bool  // ShuffleDataset, ShuffleAndRepeatDataset
	DropRemainder            bool  // BatchDataset
	Start, Stop, Step        int64 // RangeDataset
	BufferSize               int64 // ShuffleDataset, ShuffleAndRepeatDataset
	Count                    int64 // RepeatDataset, TakeDataset, SkipDataset, ShuffleAndRepeatDataset
	BatchSize                int64 // BatchDataset
	Checkpoint               ID    // DeserializeIterator: a SerializeIterator call

	// OptionalGetValue.
	OutputTypes  []tensor.DType
	OutputShapes []tensor.PartialShape

	// OtherDatasets names the inputs after the first of a ZipDataset, a
	// ConcatenateDataset or a DirectedInterleaveDataset, whose first is the selector.
	OtherDatasets      []ID
	NumShards, Index   int64 // ShardDataset
	StopOnEmptyDataset bool  // DirectedInterleaveDataset
}

// The attributes that several ops share.
var (
	queueAttrs = []Attr{
		{Name: "component_types", Label: "types", Field: field(func(a *Attrs) *[]tensor.DType { return &a.ComponentTypes })},
		{Name: "shapes", Field: field(func(a *Attrs) *[]tensor.PartialShape { return &a.Shapes })},
		{Name: "capacity", Default: -1, Size: true, Field: field(func(a *Attrs) *int64 { return &a.Capacity })},
		{Name: "container", Field: field(func(a *Attrs) *string { return &a.Container })},
		{Name: "shared_name", Label: "name", Field: field(func(a *Attrs) *string { return &a.SharedName })},
	}
	timeout = Attr{Name: "timeout_ms", Default: -1}
	n       = Attr{Name: "n", Required: true, Size: true, Field: field(func(a *Attrs) *int64 { return &a.N })}
	seed    = Attr{Name: "seed", Field: field(func(a *Attrs) *int64 { return &a.Seed })}
	seed2   = Attr{Name: "seed2", Field: field(func(a *Attrs) *int64 { return &a.Seed2 })}
	others  = Attr{Name: "other_datasets", Label: "with", Field: field(func(a *Attrs) *[]ID { return &a.OtherDatasets })}

	reshuffle = Attr{Name: "reshuffle_each_iteration", Label: "reshuffle", Default: 1, Usual: []int64{0, 1, 1},
		Field: field(func(a *Attrs) *bool { return &a.ReshuffleEachIteration })}
)

func bufferSize(usual ...int64) Attr {
	return Attr{Name: "buffer_size", Required: true, Size: true, Usual: usual, Refused: []int64{-1}, Field: field(func(a *Attrs) *int64 { return &a.BufferSize })}
}

func count(usual []int64, refused ...int64) Attr {
	return Attr{Name: "count", Required: true, Size: true, Usual: usual, Refused: refused, Field: field(func(a *Attrs) *int64 { return &a.Count })}
}

var table = []OpDef{
	{Op: FIFOQueue, Makes: Queue, Attrs: queueAttrs},
	{Op: PaddingFIFOQueue, Makes: Queue, Attrs: queueAttrs},
	{Op: PriorityQueue, Makes: Queue, Attrs: queueAttrs},
	{Op: RandomShuffleQueue, Makes: Queue, Attrs: slices.Concat(queueAttrs[:3], []Attr{
		{Name: "min_after_dequeue", Size: true, Below: "capacity", Field: field(func(a *Attrs) *int64 { return &a.MinAfterDequeue })},
	}, queueAttrs[3:], []Attr{seed, seed2})},
	{Op: QueueEnqueue, On: Queue, Inputs: true, Attrs: []Attr{timeout}},
	{Op: QueueEnqueueMany, On: Queue, Inputs: true, Attrs: []Attr{timeout}},
	{Op: QueueDequeue, On: Queue, Attrs: []Attr{timeout}},
	{Op: QueueDequeueMany, On: Queue, Attrs: []Attr{timeout, n}},
	{Op: QueueDequeueUpTo, On: Queue, Attrs: []Attr{timeout, n}},
	{Op: QueueClose, On: Queue, Attrs: []Attr{
		{Name: "cancel_pending_enqueues", Usual: []int64{0, 0, 1}, Field: field(func(a *Attrs) *bool { return &a.CancelPendingEnqueues })},
	}},
	{Op: QueueSize, On: Queue},
	{Op: QueueIsClosed, On: Queue},

	{Op: RandomDataset, Makes: Dataset, Version: "V2", Attrs: []Attr{
		seed, seed2,
		{Name: "rerandomize_each_iteration", Label: "rerandomize", Usual: []int64{0, 1}, Field: field(func(a *Attrs) *bool { return &a.RerandomizeEachIteration })},
	}},
	{Op: RangeDataset, Makes: Dataset, Attrs: []Attr{
		{Name: "start", Usual: []int64{0, 0, 5, -3}, Field: field(func(a *Attrs) *int64 { return &a.Start })},
		{Name: "stop", Required: true, Size: true, Field: field(func(a *Attrs) *int64 { return &a.Stop })},
		{Name: "step", Default: 1, Usual: []int64{1, 1, 2, -1, -3}, Refused: []int64{0}, Field: field(func(a *Attrs) *int64 { return &a.Step })},
	}},
	{Op: TensorSliceDataset, Makes: Dataset, Inputs: true},
	{Op: ShuffleDataset, On: Dataset, Makes: Dataset, Version: "V3", Attrs: []Attr{bufferSize(2, 3, 4, 1, 10), seed, seed2, reshuffle}},
	{Op: RepeatDataset, On: Dataset, Makes: Dataset, Attrs: []Attr{count([]int64{2, -1, 3, 2, -1, 1, 0})}},
	{Op: TakeDataset, On: Dataset, Makes: Dataset, Plain: "take", Attrs: []Attr{count([]int64{2, 3, 1, 5, 4, -1, 0})}},
	{Op: SkipDataset, On: Dataset, Makes: Dataset, Plain: "skip", Attrs: []Attr{count([]int64{1, 2, 3, 5, 1, 0, -1})}},
	{Op: BatchDataset, On: Dataset, Makes: Dataset, Version: "V2", Attrs: []Attr{
		{Name: "batch_size", Required: true, Size: true, Usual: []int64{2, 3, 2, 4, 1}, Refused: []int64{0}, Field: field(func(a *Attrs) *int64 { return &a.BatchSize })},
		{Name: "drop_remainder", GraphInput: true, Usual: []int64{0, 1}, Field: field(func(a *Attrs) *bool { return &a.DropRemainder })},
	}},
	{Op: ShuffleAndRepeatDataset, On: Dataset, Makes: Dataset, Format: 2, Version: "V2", Attrs: []Attr{
		bufferSize(2, 3, 4, 1, 10, 50), seed, seed2, count([]int64{2, -1, 3, 1, 6}, 0), reshuffle,
	}},
	{Op: ZipDataset, On: Dataset, Makes: Dataset, Format: 2, Attrs: []Attr{others}},
	{Op: ConcatenateDataset, On: Dataset, Makes: Dataset, Format: 2, Attrs: []Attr{others}},
	{Op: ShardDataset, On: Dataset, Makes: Dataset, Format: 2, Plain: "shard", Unsupported: []string{"require_non_empty"}, Attrs: []Attr{
		{Name: "num_shards", Required: true, Size: true, Usual: []int64{2, 3, 1, 5}, Refused: []int64{0}, Field: field(func(a *Attrs) *int64 { return &a.NumShards })},
		{Name: "index", Required: true, Size: true, Below: "num_shards", Field: field(func(a *Attrs) *int64 { return &a.Index })},
	}},
	{Op: UnbatchDataset, On: Dataset, Makes: Dataset, Format: 2},
	{Op: CacheDataset, On: Dataset, Makes: Dataset, Format: 2, Version: "V2"},
	{Op: DirectedInterleaveDataset, On: Dataset, Makes: Dataset, Format: 2, Attrs: []Attr{
		others,
		{Name: "stop_on_empty_dataset", Usual: []int64{0, 0, 1}, Field: field(func(a *Attrs) *bool { return &a.StopOnEmptyDataset })},
	}},

	{Op: MakeIterator, On: Dataset, Makes: Iterator},
	{Op: IteratorGetNext, On: Iterator},
	{Op: IteratorGetNextAsOptional, On: Iterator},
	{Op: SerializeIterator, On: Iterator, Makes: Checkpoint},
	{Op: DeserializeIterator, On: Iterator, Attrs: []Attr{
		{Name: "checkpoint", Required: true, Field: field(func(a *Attrs) *ID { return &a.Checkpoint })},
	}},

	{Op: Variable, Makes: Counter, Inputs: true},
	{Op: ReadVariable, On: Counter},
	{Op: ObtainNext, On: Counter, Inputs: true},

	{Op: OptionalNone},
	{Op: OptionalFromValue, Inputs: true},
	{Op: OptionalHasValue, Inputs: true},
	{Op: OptionalGetValue, Inputs: true, Attrs: []Attr{
		{Name: "output_types", Label: "types", Field: field(func(a *Attrs) *[]tensor.DType { return &a.OutputTypes })},
		{Name: "output_shapes", Label: "shapes", Field: field(func(a *Attrs) *[]tensor.PartialShape { return &a.OutputShapes })},
	}},
	{Op: ZerosLike, Inputs: true},
	{Op: AddN, Inputs: true},
}
