package tensorqueue_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"unsafe"
	"weak"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/impl/tensorqueue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

type (
	tuple  = []tensor.Tensor
	types  = []tensor.DType
	shapes = []tensor.PartialShape
)

// config describes a queue named q with one component.
func config(kind tensorqueue.Kind, dtype tensor.DType, dims ...int) tensorqueue.Config {
	return tensorqueue.Config{Kind: kind, Name: "q", Types: types{dtype}, Shapes: shapes{tensor.Partial(dims...)}}
}

func zeros(shape ...int) tensor.Tensor {
	return must(tensor.New(shape, make([]int8, must(tensor.Shape(shape).Len()))))
}

func wantTuple(t *testing.T, got tuple, want ...tensor.Tensor) {
	t.Helper()
	if !slices.EqualFunc(got, want, tensor.Tensor.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantError(t *testing.T, err error, code status.Code, text string) {
	t.Helper()
	if status.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v (%v), want %v with %q", status.CodeOf(err), err, code, text)
	}
}

// cancelOnceParked returns a context that ends when the bubble is idle.
func cancelOnceParked(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		synctest.Wait()
		cancel()
	}()
	return ctx
}

func TestBadConfigIsRefused(t *testing.T) {
	one := types{tensor.Int8}
	for cause, c := range map[string]tensorqueue.Config{
		"at least one component":         {},
		"PriorityQueue needs at least":   {Kind: tensorqueue.Priority},
		"PriorityQueue needs a shape":    {Kind: tensorqueue.Priority, Types: one},
		"PaddingFIFOQueue needs a shape": {Kind: tensorqueue.PaddingFIFO, Types: one},
		"number of shapes, 2":            {Types: one, Shapes: shapes{tensor.Partial(), tensor.Partial()}},
		"unknown dtype":                  {Types: types{0}},
		"unknown rank":                   {Kind: tensorqueue.PaddingFIFO, Types: one, Shapes: shapes{{}}},
		"unknown dimensions":             config(tensorqueue.FIFO, tensor.Int8, -1),
		"rank 255":                       config(tensorqueue.FIFO, tensor.Int8, make([]int, 255)...),
		"Kind(4)":                        {Kind: 4, Types: one},
		"only for shuffle":               {Types: one, Seed: 1},
	} {
		_, err := tensorqueue.New(c)
		wantError(t, err, status.InvalidArgument, cause)
	}
}

func TestBadInputIsRefusedEvenWhenClosed(t *testing.T) {
	q := must(tensorqueue.New(config(tensorqueue.Priority, tensor.Int8, 2)))
	q.CloseAndCancel()
	ended, cancel := context.WithCancel(t.Context())
	cancel()

	p := tensor.Scalar[int64](1)
	for cause, in := range map[string]tuple{
		"number of components is 1":   {p},
		"component 0 has dtype int32": {tensor.Scalar[int32](1), zeros(2)},
		"component 1 has dtype DType": {p, {}},
		"shape [3]":                   {p, zeros(3)},
		"shape [2,1]":                 {p, zeros(2, 1)},
	} {
		wantError(t, q.Enqueue(t.Context(), in...), status.InvalidArgument, cause)
		wantError(t, q.Enqueue(ended, in...), status.Cancelled, "Enqueue operation")
	}
	for cause, in := range map[string]tuple{
		"number of components is 0": {},
		"is a scalar":               {p, zeros(1, 2)},
		"component 0 has 1 rows":    {tensor.Vector[int64](1), zeros(2, 2)},
		"shape [3]":                 {tensor.Vector[int64](), zeros(0, 3)},
	} {
		_, err := q.EnqueueMany(t.Context(), in...)
		wantError(t, err, status.InvalidArgument, cause)
		_, err = q.EnqueueMany(ended, in...)
		wantError(t, err, status.Cancelled, "Enqueue operation")
	}
}

func TestBatchDequeueNeedsShapesWithRoomForARank(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for cause, c := range map[string]tensorqueue.Config{
		"needs a queue with shapes": {Types: types{tensor.Int8}},
		"rank limit of 254":         config(tensorqueue.FIFO, tensor.Int8, make([]int, tensor.MaxRank)...),
	} {
		q := must(tensorqueue.New(c))
		for _, dequeue := range []func(context.Context, int) (tuple, error){q.DequeueMany, q.DequeueUpTo} {
			_, err := dequeue(t.Context(), 0)
			wantError(t, err, status.InvalidArgument, cause)
			_, err = dequeue(ended, 0)
			wantError(t, err, status.Cancelled, "Dequeue operation")
		}
		c.Dialect = spec.TF0
		_, err := must(tensorqueue.New(c)).DequeueUpTo(t.Context(), 1)
		wantError(t, err, status.Unimplemented, "tf0")
	}
}

func TestRowsAndSingleElementsMix(t *testing.T) {
	none, some := tensor.Optional{}, tensor.Some(zeros(1))
	q := must(tensorqueue.New(tensorqueue.Config{
		Types:  types{tensor.Int16, tensor.String, tensor.Variant},
		Shapes: shapes{tensor.Partial(), tensor.Partial(), tensor.Partial()},
	}))
	must(q.EnqueueMany(t.Context(), tensor.Vector[int16](1, 2, 3), tensor.Vector("a", "b", "c"), tensor.Vector(none, some, none)))
	in := tuple{tensor.Scalar[int16](4), tensor.Scalar("d"), tensor.Scalar(some)}
	if err := q.Enqueue(t.Context(), in...); err != nil {
		t.Fatal(err)
	}
	clear(in) // the slice is still the caller's

	wantTuple(t, must(q.Dequeue(t.Context())), tensor.Scalar[int16](1), tensor.Scalar("a"), tensor.Scalar(none))
	wantTuple(t, must(q.DequeueMany(t.Context(), 3)), tensor.Vector[int16](2, 3, 4), tensor.Vector("b", "c", "d"), tensor.Vector(some, none, some))
	wantTuple(t, must(q.DequeueMany(t.Context(), 0)), tensor.Vector[int16](), tensor.Vector[string](), tensor.Vector[tensor.Optional]())
}

func TestFailuresHandBackWhatMoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := config(tensorqueue.FIFO, tensor.Int64)
		c.Capacity = 2
		q := must(tensorqueue.New(c))
		n, err := q.EnqueueMany(cancelOnceParked(t), tensor.Vector[int64](1, 2, 3))
		if n != 2 || !errors.Is(err, context.Canceled) {
			t.Errorf("EnqueueMany = %d, %v; want 2 and a cancellation", n, err)
		}
		batch, err := q.DequeueMany(cancelOnceParked(t), 3)
		wantTuple(t, batch, tensor.Vector[int64](1, 2))
		wantError(t, err, status.Cancelled, "Dequeue operation was cancelled")
		batch, err = q.DequeueMany(cancelOnceParked(t), math.MaxInt32)
		wantTuple(t, batch)
		wantError(t, err, status.Cancelled, "Dequeue operation was cancelled")
	})
}

func TestLastPriorityBatchComesWithTheError(t *testing.T) {
	q := must(tensorqueue.New(config(tensorqueue.Priority, tensor.String)))
	must(q.EnqueueMany(t.Context(), tensor.Vector[int64](math.MaxInt64, math.MinInt64), tensor.Vector("last", "first")))
	q.Close()
	batch, err := q.DequeueUpTo(t.Context(), 3)
	wantTuple(t, batch, tensor.Vector[int64](math.MinInt64, math.MaxInt64), tensor.Vector("first", "last"))
	if short, ok := errors.AsType[*queue.ShortError](err); !ok || short.Requested != 3 || short.Available != 2 {
		t.Errorf("got %v with the counts %+v, want 3 requested and 2 available", err, short)
	}
}

func TestEmptyRowsAreLimited(t *testing.T) {
	q := must(tensorqueue.New(config(tensorqueue.FIFO, tensor.Int8, 0)))
	for _, rows := range []int{1<<16 + 1, math.MaxInt32} {
		_, err := q.EnqueueMany(t.Context(), zeros(rows, 0))
		wantError(t, err, status.ResourceExhausted, "limit of 65536")
	}
	must(q.EnqueueMany(t.Context(), zeros(1<<16, 0)))
	if q.Size() != 1<<16 {
		t.Errorf("Size() = %d, want 65536", q.Size())
	}
	wantTuple(t, must(q.DequeueMany(t.Context(), 1<<16)), zeros(1<<16, 0))

	q = must(tensorqueue.New(config(tensorqueue.Priority, tensor.Int8, 0)))
	if _, err := q.EnqueueMany(t.Context(), tensor.Vector(make([]int64, 1<<17)...), zeros(1<<17, 0)); err != nil {
		t.Errorf("rows that have a priority are not empty, but got %v", err)
	}
}

func TestBatchMakesNoTensorPerElement(t *testing.T) {
	const rows = 1000
	for _, in := range []tensor.Tensor{zeros(rows, 3), must(tensor.New(tensor.Shape{rows, 3}, make([]string, 3*rows)))} {
		for _, kind := range []tensorqueue.Kind{tensorqueue.FIFO, tensorqueue.PaddingFIFO, tensorqueue.RandomShuffle} {
			q := must(tensorqueue.New(config(kind, in.DType(), 3)))
			allocs := testing.AllocsPerRun(20, func() {
				must(q.EnqueueMany(t.Context(), in))
				must(q.DequeueMany(t.Context(), rows))
			})
			if allocs > 25 {
				t.Errorf("%v of %v: %v allocations for a batch of %d", kind, in.DType(), allocs, rows)
			}
		}
	}
}

func TestDrainedQueueKeepsNoBatchAlive(t *testing.T) {
	q := must(tensorqueue.New(config(tensorqueue.RandomShuffle, tensor.Int8, 100)))
	in := zeros(10, 100)
	memory := weak.Make(unsafe.StringData(in.Bytes()))
	must(q.EnqueueMany(t.Context(), in))
	must(q.Dequeue(t.Context()))
	must(q.DequeueMany(t.Context(), 9))
	runtime.GC()
	if memory.Value() != nil {
		t.Error("the batch is still alive")
	}
	runtime.KeepAlive(q)
}
