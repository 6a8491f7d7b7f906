package spec

import (
	"fmt"
	"slices"
	"strings"
)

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

// The dataset and iterator ops.
const (
	RandomDataset             Op = "RandomDataset"
	RangeDataset              Op = "RangeDataset"
	TensorSliceDataset        Op = "TensorSliceDataset"
	ShuffleDataset            Op = "ShuffleDataset"
	RepeatDataset             Op = "RepeatDataset"
	TakeDataset               Op = "TakeDataset"
	SkipDataset               Op = "SkipDataset"
	BatchDataset              Op = "BatchDataset"
	MakeIterator              Op = "MakeIterator"
	IteratorGetNext           Op = "IteratorGetNext"
	IteratorGetNextAsOptional Op = "IteratorGetNextAsOptional"
	SerializeIterator         Op = "SerializeIterator"
	DeserializeIterator       Op = "DeserializeIterator"
)

// The dataset ops that [Ops] leaves out. A dataset of several inputs acts on
// the first, and names the rest in [Attrs.OtherDatasets].
const (
	ShuffleAndRepeatDataset   Op = "ShuffleAndRepeatDataset"
	ZipDataset                Op = "ZipDataset"
	ConcatenateDataset        Op = "ConcatenateDataset"
	ShardDataset              Op = "ShardDataset"
	UnbatchDataset            Op = "UnbatchDataset"
	CacheDataset              Op = "CacheDataset"
	DirectedInterleaveDataset Op = "DirectedInterleaveDataset"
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

// A Resource is a kind of thing that one call makes and later calls act on.
// The empty Resource means none.
type Resource string

// The kinds of resource.
const (
	Queue      Resource = "queue"
	Dataset    Resource = "dataset"
	Iterator   Resource = "iterator"
	Checkpoint Resource = "checkpoint"
	Counter    Resource = "counter"
)

type signature struct {
	op        Op
	on, makes Resource
	inputs    bool
}

var signatures = []signature{
	{op: FIFOQueue, makes: Queue},
	{op: PaddingFIFOQueue, makes: Queue},
	{op: PriorityQueue, makes: Queue},
	{op: RandomShuffleQueue, makes: Queue},
	{op: QueueEnqueue, on: Queue, inputs: true},
	{op: QueueEnqueueMany, on: Queue, inputs: true},
	{op: QueueDequeue, on: Queue},
	{op: QueueDequeueMany, on: Queue},
	{op: QueueDequeueUpTo, on: Queue},
	{op: QueueClose, on: Queue},
	{op: QueueSize, on: Queue},
	{op: QueueIsClosed, on: Queue},
	{op: RandomDataset, makes: Dataset},
	{op: RangeDataset, makes: Dataset},
	{op: TensorSliceDataset, makes: Dataset, inputs: true},
	{op: ShuffleDataset, on: Dataset, makes: Dataset},
	{op: RepeatDataset, on: Dataset, makes: Dataset},
	{op: TakeDataset, on: Dataset, makes: Dataset},
	{op: SkipDataset, on: Dataset, makes: Dataset},
	{op: BatchDataset, on: Dataset, makes: Dataset},
	{op: MakeIterator, on: Dataset, makes: Iterator},
	{op: IteratorGetNext, on: Iterator},
	{op: IteratorGetNextAsOptional, on: Iterator},
	{op: SerializeIterator, on: Iterator, makes: Checkpoint},
	{op: DeserializeIterator, on: Iterator},
	{op: Variable, makes: Counter, inputs: true},
	{op: ReadVariable, on: Counter},
	{op: ObtainNext, on: Counter, inputs: true},
	{op: OptionalNone},
	{op: OptionalFromValue, inputs: true},
	{op: OptionalHasValue, inputs: true},
	{op: OptionalGetValue, inputs: true},
	{op: ZerosLike, inputs: true},
	{op: AddN, inputs: true},

	{op: ShuffleAndRepeatDataset, on: Dataset, makes: Dataset},
	{op: ZipDataset, on: Dataset, makes: Dataset},
	{op: ConcatenateDataset, on: Dataset, makes: Dataset},
	{op: ShardDataset, on: Dataset, makes: Dataset},
	{op: UnbatchDataset, on: Dataset, makes: Dataset},
	{op: CacheDataset, on: Dataset, makes: Dataset},
	{op: DirectedInterleaveDataset, on: Dataset, makes: Dataset},
}

var signatureOf = func() map[Op]signature {
	m := make(map[Op]signature)
	for _, s := range signatures {
		m[s.op] = s
	}
	return m
}()

// firstOps is how many of the signatures were in release 1. Later ones go at the end.
const firstOps = 34

// Ops returns the ops of release 1, which are what a nil list of ops stands for.
// It never grows, so a subject is asked for a later op only if it names that op.
func Ops() []Op { return slices.Clip(AllOps()[:firstOps]) }

// AllOps returns every op: those of [Ops], and then the later ones. It may grow
// with each release.
func AllOps() []Op {
	ops := make([]Op, len(signatures))
	for i, s := range signatures {
		ops[i] = s.op
	}
	return ops
}

// ParseOp returns the op with the given name, which may end in V2 or V3.
func ParseOp(name string) (Op, error) {
	bare, found := strings.CutSuffix(name, "V2")
	if !found {
		bare = strings.TrimSuffix(name, "V3")
	}
	s, ok := signatureOf[Op(bare)]
	if !ok {
		return "", fmt.Errorf("unknown op %.60q", name)
	}
	return s.op, nil
}

// On returns the kind of resource that op acts on, if any.
func (op Op) On() Resource { return signatureOf[op].on }

// Makes returns the kind of resource that op makes, if any.
func (op Op) Makes() Resource { return signatureOf[op].makes }

// TakesInputs reports whether op has input tensors.
func (op Op) TakesInputs() bool { return signatureOf[op].inputs }

// A Dialect is a version of the queues' rules. The zero value is [TF2].
type Dialect int

const (
	// TF2 is TensorFlow 2.19.1.
	TF2 Dialect = iota
	// TF0 is the 2015 kernel. An enqueue or a graceful close that finds the queue
	// closed ends ABORTED, a dequeue that ends OUT_OF_RANGE does not put back
	// what it holds, and there is no DequeueUpTo.
	TF0
)

var dialectNames = []string{TF2: "tf2", TF0: "tf0"}

// ParseDialect returns the dialect named "tf2" or "tf0".
func ParseDialect(name string) (Dialect, error) {
	i := slices.Index(dialectNames, name)
	if i < 0 {
		return TF2, fmt.Errorf("unknown dialect %.40q: want tf2 or tf0", name)
	}
	return Dialect(i), nil
}

// String returns "tf2" or "tf0".
func (d Dialect) String() string {
	if d < 0 || int(d) >= len(dialectNames) {
		return fmt.Sprintf("Dialect(%d)", int(d))
	}
	return dialectNames[d]
}
