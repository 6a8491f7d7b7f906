package history_test

import (
	"bytes"
	_ "embed"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// version1 has every event, op, attribute and dtype of format 1. Every later
// sluice must read it as this file says, so neither is ever edited.
//
//go:embed testdata/v1.jsonl
var version1 []byte

type (
	tensors = []tensor.Tensor
	dtypes  = []tensor.DType
	shapes  = []tensor.PartialShape
	events  = []history.Event
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// diff compares histories apart from their line numbers.
func diff(want, got []*history.History) string {
	return cmp.Diff(want, got, cmpopts.IgnoreFields(history.Event{}, "Line"), cmpopts.EquateEmpty(),
		cmp.Comparer(func(a, b spec.Result) bool { return a.Equal(b) && a.Message == b.Message }))
}

func TestVersion1StillOpens(t *testing.T) {
	got, err := history.ReadAll(bytes.NewReader(version1), "v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	if d := diff([]*history.History{version1Queues(), version1Datasets(), version1Optionals()}, got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

// called returns a call event and its successful return.
func called(id spec.ID, op spec.Op, on spec.ID, attrs spec.Attrs, inputs tensors, outputs ...tensor.Tensor) events {
	return events{
		{Kind: history.Call, ID: id, Call: &spec.Call{ID: id, Op: op, On: on, Attrs: attrs, Inputs: inputs}},
		{Kind: history.Return, ID: id, Result: spec.Result{Outputs: outputs}},
	}
}

var (
	noAttrs spec.Attrs
	none    = tensor.Scalar(tensor.Optional{})
)

func version1Queues() *history.History {
	enqueue := called(5, spec.QueueEnqueue, 1, noAttrs, tensors{tensor.Scalar[int64](7)})
	enqueue[0].Client = 3
	parked := called(8, spec.QueueDequeueMany, 1, spec.Attrs{N: 3}, nil)
	parked[1].Result = spec.Result{Code: status.Cancelled, Message: "Dequeue operation was cancelled"}
	stillborn := called(9, spec.QueueDequeueUpTo, 1, spec.Attrs{N: 1}, nil)
	stillborn[0].Cancelled, stillborn[1].Result.Code = true, status.Cancelled
	return &history.History{
		Header: history.Header{Name: "queues", Dialect: spec.TF0, Source: "written for the tests"},
		Events: slices.Concat(
			called(1, spec.FIFOQueue, 0, spec.Attrs{
				ComponentTypes: dtypes{tensor.Int64}, Shapes: shapes{tensor.Partial()}, Capacity: 4, Container: "c", SharedName: "q",
			}, nil),
			called(2, spec.PaddingFIFOQueue, 0, spec.Attrs{
				ComponentTypes: dtypes{tensor.String, tensor.Bool}, Shapes: shapes{tensor.Partial(-1, 2), tensor.Partial()}, Capacity: -1,
			}, nil),
			called(3, spec.PriorityQueue, 0, spec.Attrs{ComponentTypes: dtypes{tensor.Float32}, Shapes: shapes{tensor.Partial(3)}}, nil),
			called(4, spec.RandomShuffleQueue, 0, spec.Attrs{
				ComponentTypes: dtypes{tensor.Uint8}, Capacity: 9, MinAfterDequeue: 2, Seed: -5, Seed2: math.MaxInt64,
			}, nil),
			enqueue,
			called(6, spec.QueueEnqueueMany, 1, noAttrs, tensors{tensor.Vector[int64](8, 9)}),
			called(7, spec.QueueDequeue, 1, noAttrs, nil, tensor.Scalar[int64](7)),
			events{parked[0], {Kind: history.Idle}, {Kind: history.Cancel, ID: 8}, parked[1]},
			stillborn,
			called(10, spec.QueueClose, 1, spec.Attrs{CancelPendingEnqueues: true}, nil),
			called(11, spec.QueueSize, 1, noAttrs, nil, tensor.Scalar[int32](0)),
			called(12, spec.QueueIsClosed, 1, noAttrs, nil, tensor.Scalar(true)),
		),
	}
}

func version1Datasets() *history.History {
	return &history.History{Header: history.Header{Name: "datasets"}, Events: slices.Concat(
		called(1, spec.RandomDataset, 0, spec.Attrs{Seed: 1, Seed2: 2, RerandomizeEachIteration: true}, nil),
		called(2, spec.RangeDataset, 0, spec.Attrs{Start: 10, Stop: -10, Step: -2}, nil),
		called(3, spec.RangeDataset, 0, spec.Attrs{Stop: 5, Step: 1}, nil),
		called(4, spec.TensorSliceDataset, 0, noAttrs, tensors{tensor.Vector[int64](4)}),
		called(5, spec.ShuffleDataset, 4, spec.Attrs{BufferSize: 2, Seed: 3, Seed2: 4}, nil),
		called(6, spec.ShuffleDataset, 5, spec.Attrs{BufferSize: -2, ReshuffleEachIteration: true}, nil),
		called(7, spec.RepeatDataset, 6, spec.Attrs{Count: -1}, nil),
		called(8, spec.TakeDataset, 7, spec.Attrs{Count: 3}, nil),
		called(9, spec.SkipDataset, 8, spec.Attrs{Count: 1}, nil),
		called(10, spec.BatchDataset, 9, spec.Attrs{BatchSize: 2, DropRemainder: true}, nil),
		called(11, spec.MakeIterator, 10, noAttrs, nil),
		called(12, spec.IteratorGetNext, 11, noAttrs, nil, tensor.Vector[int64](4, 4)),
		called(13, spec.SerializeIterator, 11, noAttrs, nil),
		called(14, spec.DeserializeIterator, 11, spec.Attrs{Checkpoint: 13}, nil),
		called(15, spec.IteratorGetNextAsOptional, 11, noAttrs, nil, none),
		called(16, spec.Variable, 0, noAttrs, tensors{tensor.Scalar[int64](-1)}),
		called(17, spec.ObtainNext, 16, noAttrs, tensors{tensor.Vector("a", "b")}, tensor.Scalar("a")),
		called(18, spec.ReadVariable, 16, noAttrs, nil, tensor.Scalar[int64](0)),
	)}
}

func version1Optionals() *history.History {
	getValue := called(3, spec.OptionalGetValue, 0, spec.Attrs{
		OutputTypes: dtypes{tensor.Float16, tensor.Variant}, OutputShapes: shapes{{}, tensor.Partial(-1)},
	}, tensors{none})
	getValue[1].Result.Code = status.InvalidArgument
	minusZero := math.Copysign(0, -1)
	return &history.History{Header: history.Header{Name: "optionals"}, Events: slices.Concat(
		called(1, spec.OptionalNone, 0, noAttrs, nil, none),
		called(2, spec.OptionalHasValue, 0, noAttrs, tensors{none}, tensor.Scalar(false)),
		getValue,
		called(4, spec.ZerosLike, 0, noAttrs, tensors{none}, none),
		called(5, spec.AddN, 0, noAttrs, tensors{none, none}, none),
		called(6, spec.OptionalFromValue, 0, noAttrs, tensors{
			tensor.Vector[int8](math.MinInt8, math.MaxInt8),
			tensor.Vector[int16](math.MinInt16, math.MaxInt16),
			tensor.Vector[int32](math.MinInt32, math.MaxInt32),
			tensor.Vector[int64](math.MinInt64, math.MaxInt64),
			tensor.Scalar[uint8](math.MaxUint8),
			tensor.Scalar[uint16](math.MaxUint16),
			tensor.Scalar[uint32](math.MaxUint32),
			tensor.Scalar[uint64](math.MaxUint64),
			tensor.Vector[tensor.F16](0x2e66, 0x7bff, 0x7e00),
			tensor.Vector[tensor.BF16](0x3dcd, 0xff80),
			must(tensor.New(tensor.Shape{2, 2}, []float32{0.1, float32(minusZero), math.SmallestNonzeroFloat32, float32(math.Inf(1))})),
			tensor.Vector(math.SmallestNonzeroFloat64, 1),
			tensor.Scalar[complex64](1 - 2.5i),
			tensor.Vector(complex(math.Inf(1), minusZero)),
			must(tensor.New[bool](tensor.Shape{2, 0}, nil)),
			tensor.Vector("", "é\x00\n", "\xff\x00"),
			tensor.Vector(tensor.Optional{}, tensor.Some(), tensor.Some(tensor.Scalar[int64](1), none)),
		})[:1], // left open
	)}
}
