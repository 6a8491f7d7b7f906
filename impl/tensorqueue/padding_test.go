package tensorqueue_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/impl/tensorqueue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// padded returns a padding queue of the given rank that holds elements.
func padded(t *testing.T, dtype tensor.DType, rank int, elements ...tensor.Tensor) *tensorqueue.Queue {
	t.Helper()
	q := must(tensorqueue.New(config(tensorqueue.PaddingFIFO, dtype, slices.Repeat([]int{-1}, rank)...)))
	for _, e := range elements {
		if err := q.Enqueue(t.Context(), e); err != nil {
			t.Fatal(err)
		}
	}
	return q
}

func TestPadsAtAnyRank(t *testing.T) {
	checkPadding(t, func(i int) int32 { return int32(i + 1) })
	checkPadding(t, func(i int) string { return fmt.Sprint(i) })
	checkPadding(t, func(i int) tensor.Optional { return tensor.Some(tensor.Scalar(int32(i))) })
}

// checkPadding compares random batches with ones made by working out the
// coordinates of every item.
func checkPadding[T tensor.Value](t *testing.T, item func(int) T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 210 {
		rank := trial % 7
		q := padded(t, tensor.DTypeOf[T](), rank)
		elements := make([]tensor.Shape, 1+random.IntN(3))
		largest := make(tensor.Shape, rank)
		for e := range elements {
			for d := range rank {
				elements[e] = append(elements[e], (random.IntN(10)+2)/3) // rarely 0
				largest[d] = max(largest[d], elements[e][d])
			}
		}

		var want []T
		for _, shape := range elements {
			items, row := make([]T, must(shape.Len())), make([]T, must(largest.Len()))
			for i := range items {
				place, stride, rest := 0, 1, i
				for d := rank - 1; d >= 0; d-- {
					place, stride, rest = place+rest%shape[d]*stride, stride*largest[d], rest/shape[d]
				}
				items[i] = item(len(want) + i)
				row[place] = items[i]
			}
			want = append(want, row...)
			if trial%2 == 0 {
				must(q.EnqueueMany(t.Context(), must(tensor.New(append(tensor.Shape{1}, shape...), items))))
			} else if err := q.Enqueue(t.Context(), must(tensor.New(shape, items))); err != nil {
				t.Fatal(err)
			}
		}
		got := must(q.DequeueMany(t.Context(), len(elements)))
		wantTuple(t, got, must(tensor.New(append(tensor.Shape{len(elements)}, largest...), want)))
	}
}

func TestPadsEachRowOfAnEnqueuedBatch(t *testing.T) {
	q := padded(t, tensor.Int8, 1, tensor.Vector[int8](1, 2))
	must(q.EnqueueMany(t.Context(), must(tensor.New(tensor.Shape{2, 1}, []int8{3, 4}))))
	wantTuple(t, must(q.DequeueMany(t.Context(), 3)), must(tensor.New(tensor.Shape{3, 2}, []int8{1, 2, 3, 0, 4, 0})))
}

func TestEmptyBatchHasUnknownSizesAsZero(t *testing.T) {
	q := must(tensorqueue.New(config(tensorqueue.PaddingFIFO, tensor.Int8, -1, 2)))
	wantTuple(t, must(q.DequeueMany(t.Context(), 0)), zeros(0, 0, 2))
}

func TestHugeEmptyElementsCostNothing(t *testing.T) {
	const huge = math.MaxInt32
	q := padded(t, tensor.Int8, 3, zeros(huge, 1, 0), zeros(1, huge, 0))
	wantTuple(t, must(q.DequeueMany(t.Context(), 2)), zeros(2, huge, huge, 0))
}

func TestPaddingLimit(t *testing.T) {
	const half = spec.MaxPadding / 2
	atLimit := padded(t, tensor.Int8, 2, zeros(half, 0), zeros(0, 1))
	if got := must(atLimit.DequeueMany(t.Context(), 2))[0].Len(); got != spec.MaxPadding {
		t.Errorf("the batch has %d items, want %d", got, spec.MaxPadding)
	}

	const huge = math.MaxInt32
	for _, elements := range []tuple{
		{zeros(half+1, 0), zeros(0, 1)},
		{zeros(huge, 0), zeros(0, huge)},
		{zeros(huge, huge, 0), zeros(0, huge, huge)}, // too many to count
	} {
		q := padded(t, tensor.Int8, elements[0].Rank(), elements...)
		batch, err := q.DequeueMany(t.Context(), 2)
		wantTuple(t, batch)
		wantError(t, err, status.ResourceExhausted, "limit of 33554432 items of padding")
		wantUnbatched(t, err, elements)
		if q.Size() != 0 {
			t.Errorf("Size() = %d, want 0", q.Size())
		}
	}
}

func TestPaddingLimitIsOverAllComponents(t *testing.T) {
	q := must(tensorqueue.New(tensorqueue.Config{
		Kind:   tensorqueue.PaddingFIFO,
		Types:  types{tensor.Int8, tensor.Int8},
		Shapes: shapes{tensor.Partial(-1, -1), tensor.Partial(-1, -1)},
	}))
	must(q.EnqueueMany(t.Context(), zeros(1, spec.MaxPadding/2, 0), zeros(1, 1, 0)))
	must(q.EnqueueMany(t.Context(), zeros(1, 0, 1), zeros(1, 1, 1)))
	_, err := q.DequeueMany(t.Context(), 2)
	wantError(t, err, status.ResourceExhausted, "padding")
}

func TestCancelledBatchPastThePaddingLimitIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		elements := tuple{zeros(1<<20, 0), zeros(0, 1<<20)}
		_, err := padded(t, tensor.Int8, 2, elements...).DequeueMany(cancelOnceParked(t), 3)
		wantError(t, err, status.Cancelled, "Dequeue operation was cancelled")
		wantUnbatched(t, err, elements)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%v does not match the context's error", err)
		}
	})
}

func wantUnbatched(t *testing.T, err error, want tuple) {
	t.Helper()
	unbatched, ok := errors.AsType[*tensorqueue.PaddingError](err)
	if !ok {
		t.Fatalf("got %v, want a PaddingError", err)
	}
	wantTuple(t, slices.Concat(unbatched.Elements...), want...)
}

func TestPaddingQueueNamesItselfOnlyInBatchDequeues(t *testing.T) {
	const text = " 'q' is closed and has insufficient elements (requested 1, current size 0)"
	q := padded(t, tensor.Int8, 1)
	q.Close()
	if _, err := q.Dequeue(t.Context()); err.Error() != "FIFOQueue"+text {
		t.Errorf("Dequeue: %v", err)
	}
	if _, err := q.DequeueUpTo(t.Context(), 1); err.Error() != "PaddingFIFOQueue"+text {
		t.Errorf("DequeueUpTo: %v", err)
	}
}

func TestWideItemsCountEightTimesAsPadding(t *testing.T) {
	const rows = spec.MaxPadding/8/2 + 1
	for _, elements := range []tuple{
		{must(tensor.New[string](tensor.Shape{rows, 0}, nil)), must(tensor.New[string](tensor.Shape{0, 1}, nil))},
		{must(tensor.New[complex128](tensor.Shape{rows, 0}, nil)), must(tensor.New[complex128](tensor.Shape{0, 1}, nil))},
		{must(tensor.New[tensor.Optional](tensor.Shape{rows, 0}, nil)), must(tensor.New[tensor.Optional](tensor.Shape{0, 1}, nil))},
	} {
		_, err := padded(t, elements[0].DType(), 2, elements...).DequeueMany(t.Context(), 2)
		wantError(t, err, status.ResourceExhausted, "padding")
	}
}
