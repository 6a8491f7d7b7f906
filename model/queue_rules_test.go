package model_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// This file tests the rules that no recording shows.

var scalarShape = []tensor.PartialShape{tensor.Partial()}

// A bench numbers calls and runs each with its flush.
type bench struct {
	state model.State
	last  spec.ID
}

// newBench makes a queue, as call 1.
func newBench(kind spec.Op, attrs spec.Attrs) *bench {
	b := new(bench)
	if attrs.Capacity == 0 {
		attrs.Capacity = -1
	}
	if err := b.do(spec.Call{Op: kind, Attrs: attrs}).Err(); err != nil {
		panic(err)
	}
	return b
}

// stillParked stands for the result of a call that has not ended.
var stillParked = spec.Result{Code: status.Unknown, Message: "parked"}

// do runs call, on call 1 unless it names another.
func (b *bench) do(call spec.Call) spec.Result {
	b.last++
	if call.ID = b.last; call.Op.On() != "" && call.On == 0 {
		call.On = 1
	}
	var ended, flushed []model.Ended
	b.state, ended = b.state.Arrive(call, false)
	b.state, flushed = b.state.Flush()
	for _, e := range append(ended, flushed...) {
		if e.ID == call.ID {
			return e.Result()
		}
	}
	return stillParked
}

func wantEnd(t *testing.T, got spec.Result, code status.Code, cause string) {
	t.Helper()
	if got.Code != code || !strings.Contains(got.Message, cause) {
		t.Errorf("got %v %q, want %v with %q", got.Code, got.Message, code, cause)
	}
}

func shaped[T tensor.Value](shape tensor.Shape, items ...T) tensor.Tensor {
	t, err := tensor.New(shape, items)
	if err != nil {
		panic(err)
	}
	return t
}

func TestConstructorRefusals(t *testing.T) {
	type attrs = spec.Attrs
	shape := func(s ...tensor.PartialShape) func(*attrs) { return func(a *attrs) { a.Shapes = s } }
	all := []spec.Op{spec.FIFOQueue, spec.RandomShuffleQueue, spec.PriorityQueue, spec.PaddingFIFOQueue}
	for _, test := range []struct {
		cause  string
		kinds  []spec.Op // the others accept it
		change func(*attrs)
	}{
		{"at least one component", all, func(a *attrs) { a.ComponentTypes, a.Shapes = nil, nil }},
		{"not all dtypes", all, func(a *attrs) { a.ComponentTypes = []tensor.DType{11} }},
		{"cannot have 2 shapes", all, shape(tensor.Partial(), tensor.Partial())},
		{"cannot have 0 shapes", all[2:], shape()},
		{"known rank", all, shape(tensor.PartialShape{})},
		{"at most 254", all, shape(tensor.Partial(make([]int, tensor.MaxRank+1)...))},
		{"fully defined", all[:3], shape(tensor.Partial(2, -1))},
		{"above 2^31-1", all, func(a *attrs) { a.Capacity = math.MaxInt32 + 1 }},
		{"min_after_dequeue -1", all[1:2], func(a *attrs) { a.MinAfterDequeue = -1 }},
		{"min_after_dequeue 4", all[1:2], func(a *attrs) { a.MinAfterDequeue = 4 }},
		{"below the capacity, 0", all[1:2], func(a *attrs) { a.Capacity = 0 }},
		{"starts with _", all, func(a *attrs) { a.SharedName = "_q" }},
		{"container", all, func(a *attrs) { a.Container = "a b" }},
		{"container", all, func(a *attrs) { a.Container = "a\n" }},
	} {
		for _, kind := range all {
			a := attrs{ComponentTypes: []tensor.DType{tensor.Int8}, Shapes: scalarShape, Capacity: 4, SharedName: "q"}
			test.change(&a)
			var b bench
			got := b.do(spec.Call{Op: kind, Attrs: a})
			if !slices.Contains(test.kinds, kind) {
				wantEnd(t, got, status.OK, "")
				continue
			}
			wantEnd(t, got, status.InvalidArgument, test.cause)
			// It made no queue, and took no name.
			wantEnd(t, b.do(spec.Call{Op: spec.QueueSize}), status.NotFound, "call 1 made no queue")
			other := attrs{ComponentTypes: []tensor.DType{tensor.Bool}, SharedName: "q"}
			wantEnd(t, b.do(spec.Call{Op: spec.FIFOQueue, Attrs: other}), status.OK, "")
		}
	}
	valid := attrs{ComponentTypes: []tensor.DType{tensor.Int8}}
	wantEnd(t, new(bench).do(spec.Call{Op: spec.FIFOQueue, Attrs: valid, Inputs: []tensor.Tensor{{}}}), status.InvalidArgument, "no inputs")
	_, err := model.NewQueue(spec.Call{Op: spec.RangeDataset, Attrs: valid}, spec.TF2)
	wantEnd(t, spec.ResultOf(nil, err), status.InvalidArgument, "does not make a queue")
}

func TestSharingNeedsAgreement(t *testing.T) {
	first := spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int8}, Capacity: -1, Seed: 1, SharedName: "q"}
	share := func(first spec.Attrs, change func(*spec.Call)) spec.Result {
		call := spec.Call{Op: spec.RandomShuffleQueue, Attrs: first}
		change(&call)
		return newBench(spec.RandomShuffleQueue, first).do(call)
	}
	for what, change := range map[string]func(*spec.Call){
		"kind":              func(c *spec.Call) { c.Op = spec.FIFOQueue },
		"capacity":          func(c *spec.Call) { c.Attrs.Capacity = 5 },
		"min_after_dequeue": func(c *spec.Call) { c.Attrs.MinAfterDequeue = 1 },
		"seeds":             func(c *spec.Call) { c.Attrs.Seed2 = 1 },
		"component types":   func(c *spec.Call) { c.Attrs.ComponentTypes = []tensor.DType{tensor.Uint8} },
		"shapes":            func(c *spec.Call) { c.Attrs.Shapes = scalarShape },
	} {
		wantEnd(t, share(first, change), status.InvalidArgument, "'q' has "+what)
	}
	wantEnd(t, share(first, func(c *spec.Call) { c.Attrs.Capacity = math.MaxInt32 }), status.OK, "")
	wantEnd(t, share(first, func(c *spec.Call) { c.Attrs.Seed = 0 }), status.OK, "")
	wantEnd(t, share(first, func(c *spec.Call) { c.Attrs.Container, c.Op = "elsewhere", spec.FIFOQueue }), status.OK, "")
	first.Seed = 0
	wantEnd(t, share(first, func(c *spec.Call) { c.Attrs.Seed = 1 }), status.InvalidArgument, "seeds")
}

func TestBadQueueCallsAreRefusedOnArrival(t *testing.T) {
	b := newBench(spec.FIFOQueue, spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int8}, Shapes: scalarShape})
	b.do(spec.Call{Op: spec.RangeDataset, Attrs: spec.Attrs{Stop: 1, Step: 1}})
	b.do(spec.Call{Op: spec.MakeIterator, On: 2})
	b.do(spec.Call{Op: spec.FIFOQueue, Attrs: spec.Attrs{
		ComponentTypes: []tensor.DType{tensor.Int8}, Shapes: []tensor.PartialShape{tensor.Partial(make([]int, tensor.MaxRank)...)},
	}})
	one := []tensor.Tensor{tensor.Scalar[int8](1)}
	for cause, call := range map[string]spec.Call{
		"no first dimension":     {Op: spec.QueueEnqueueMany, Inputs: one},
		"has dtype bool":         {Op: spec.QueueEnqueueMany, Inputs: []tensor.Tensor{tensor.Vector[bool]()}},
		"has dtype DType(0)":     {Op: spec.QueueEnqueue, Inputs: []tensor.Tensor{{}}},
		"takes no inputs":        {Op: spec.QueueClose, Inputs: one},
		"from 0 to 2^31-1":       {Op: spec.QueueDequeueUpTo, Attrs: spec.Attrs{N: math.MaxInt32 + 1}},
		"above the limit of 254": {Op: spec.QueueDequeueMany, On: 4},
		"call 2 made no queue":   {Op: spec.QueueSize, On: 2},
		"not an op on a queue":   {Op: spec.MakeIterator},
		"not a checkpoint":       {Op: spec.DeserializeIterator, On: 3, Attrs: spec.Attrs{Checkpoint: 1}},
	} {
		wantEnd(t, b.do(call), status.InvalidArgument, cause)
	}
	wantEnd(t, b.do(spec.Call{Op: spec.QueueDequeueMany, Attrs: spec.Attrs{N: math.MaxInt32}}), stillParked.Code, stillParked.Message)
}

// paddedBatch puts the elements through a padding queue, which it leaves empty.
func paddedBatch(t *testing.T, elements ...tensor.Tensor) spec.Result {
	unknown := tensor.Partial(slices.Repeat([]int{-1}, elements[0].Rank())...)
	b := newBench(spec.PaddingFIFOQueue, spec.Attrs{ComponentTypes: []tensor.DType{elements[0].DType()}, Shapes: []tensor.PartialShape{unknown}})
	for _, e := range elements {
		wantEnd(t, b.do(spec.Call{Op: spec.QueueEnqueue, Inputs: []tensor.Tensor{e}}), status.OK, "")
	}
	result := b.do(spec.Call{Op: spec.QueueDequeueMany, Attrs: spec.Attrs{N: int64(len(elements))}})
	if q, _ := b.state.Queue(1); q.Buffer.Len() > 0 {
		t.Errorf("the queue is left %v", q)
	}
	return result
}

func TestQueuePadsAtAnyRank(t *testing.T) {
	checkQueuePads(t, [4]int16{1, 2, 3, 4})
	checkQueuePads(t, [4]string{"a", "b", "c", "d"})
	some := func(n int64) tensor.Optional { return tensor.Some(tensor.Scalar(n)) }
	checkQueuePads(t, [4]tensor.Optional{some(1), some(2), some(3), some(4)})
}

// checkQueuePads pads a column, a row and an empty element to squares, with
// ever more dimensions of size 1 between the square's two.
func checkQueuePads[T tensor.Value](t *testing.T, items [4]T) {
	var o T
	for _, rank := range []int{2, 4, 5, 6, 40, tensor.MaxRank - 1} {
		shape := func(rows, columns int) tensor.Shape {
			return slices.Concat([]int{rows}, slices.Repeat([]int{1}, rank-2), []int{columns})
		}
		got := paddedBatch(t, shaped(shape(2, 1), items[:2]...), shaped[T](shape(2, 0)), shaped(shape(1, 2), items[2:]...))
		want := shaped(append(tensor.Shape{3}, shape(2, 2)...), items[0], o, items[1], o, o, o, o, o, items[2], items[3], o, o)
		if !got.Equal(spec.Result{Outputs: []tensor.Tensor{want}}) {
			t.Errorf("rank %d: got %v %s, want %v", rank, got, got.Message, want)
		}
	}
}

func TestQueuePaddingLimit(t *testing.T) {
	checkPaddingLimit[int8](t, spec.MaxPadding)
	checkPaddingLimit[complex128](t, spec.MaxPadding/8)
	checkPaddingLimit[string](t, spec.MaxPadding/8)
	const huge = math.MaxInt32
	tooManyToCount := paddedBatch(t, shaped[int8](tensor.Shape{huge, huge, 0}), shaped[int8](tensor.Shape{0, huge, huge}))
	wantEnd(t, tooManyToCount, status.ResourceExhausted, "padding")
}

func checkPaddingLimit[T tensor.Value](t *testing.T, limit int) {
	pad := func(items int) spec.Result {
		return paddedBatch(t, shaped[T](tensor.Shape{items / 2, 0}), shaped[T](tensor.Shape{0, 1}))
	}
	if got := pad(limit); got.Code != status.OK || got.Outputs[0].Len() != limit {
		t.Errorf("%v at the limit: %v %s", tensor.DTypeOf[T](), got.Code, got.Message)
	}
	wantEnd(t, pad(limit+2), status.ResourceExhausted, "limit of 33554432 items")
}
