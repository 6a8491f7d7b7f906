package queue_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

const (
	enqueueCancelled = "Enqueue operation was cancelled"
	dequeueCancelled = "Dequeue operation was cancelled"
	insufficient     = " 'q' is closed and has insufficient elements "
)

func TestLinesAreFirstComeFirstServed(t *testing.T) {
	each(t, kinds, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{Capacity: 1})
		first, second := dequeue(t, q).wantParked(), dequeue(t, q).wantParked()
		enqueueMany(t, q, 5, 4, 3).want(status.OK, 5, 4, 3)
		first.want(status.OK, 5)
		second.want(status.OK, 4)

		first, second = enqueue(t, q, 2).wantParked(), enqueue(t, q, 1).wantParked()
		dequeue(t, q).want(status.OK, 3)
		first.want(status.OK, 2)
		second.wantParked()
	})
}

func TestNoDequeuePassesAWaitingBatch(t *testing.T) {
	each(t, []kind{priority}, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{}, 2, 1)
		batch, single := dequeueMany(t, q, 3).wantParked(), dequeue(t, q).wantParked()
		wantSize(t, q, 2)
		batch.cancel()
		batch.want(status.Cancelled)
		single.want(status.OK, 1)
	})
}

func TestBatchLargerThanCapacity(t *testing.T) {
	each(t, []kind{fifo, shuffle}, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{Capacity: 1})
		in := enqueueMany(t, q, 1, 2, 3, 4).wantParked()
		dequeueMany(t, q, 4).want(status.OK, 1, 2, 3, 4)
		in.want(status.OK, 1, 2, 3, 4)
	})
}

func TestEmptyBatchesSucceedAtOnce(t *testing.T) {
	each(t, kinds, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{Capacity: 1}, 1)
		enqueue(t, q, 2).wantParked()
		enqueueMany(t, q).want(status.OK)
		dequeueMany(t, q, 9).wantParked()
		dequeueUpTo(t, q, 0).want(status.OK)
		q.CloseAndCancel()
		enqueueMany(t, q).want(status.OK)
		dequeueMany(t, q, 0).want(status.OK)
	})
}

func TestBatchSizeIsChecked(t *testing.T) {
	each(t, kinds, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{}, 1)
		tooMany := queue.MaxCapacity
		tooMany++ // negative where an int has 32 bits, and refused either way
		for _, n := range []int{-1, tooMany} {
			dequeueMany(t, q, n).want(status.InvalidArgument)
			dequeueUpTo(t, q, n).want(status.InvalidArgument)
		}
		wantSize(t, q, 1)
	})
}

func TestEndedContextHasNoEffect(t *testing.T) {
	each(t, kinds, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{}, 1)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		for _, c := range []struct {
			message string
			call    func() ([]int, error)
		}{
			{enqueueCancelled, func() ([]int, error) { return one(2, q.Enqueue(ctx, 2)) }},
			{enqueueCancelled, func() ([]int, error) { n, err := q.EnqueueMany(ctx, []int{2}); return count(n), err }},
			{dequeueCancelled, func() ([]int, error) { return one(q.Dequeue(ctx)) }},
			{dequeueCancelled, func() ([]int, error) { return q.DequeueMany(ctx, 0) }},
			{dequeueCancelled, func() ([]int, error) { return q.DequeueUpTo(ctx, -1) }},
		} {
			start(t, func(context.Context) ([]int, error) { return c.call() }).
				want(status.Cancelled).because(context.Canceled, c.message)
			wantSize(t, q, 1)
		}
	})
}

func TestCancelledEnqueueSaysHowManyWentIn(t *testing.T) {
	each(t, kinds, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{Capacity: 2})
		in := enqueueMany(t, q, 1, 2, 3)
		in.cancel()
		in.want(status.Cancelled, 1, 2).because(context.Canceled, enqueueCancelled)
		wantSize(t, q, 2)
	})
}

func TestDeadlineHandsBackWhatWasHeld(t *testing.T) {
	each(t, []kind{fifo, shuffle}, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{}, 7)
		out := start(t, func(ctx context.Context) ([]int, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			return q.DequeueMany(ctx, queue.MaxCapacity)
		}).wantParked()
		<-out.done
		out.want(status.Cancelled, 7).because(context.DeadlineExceeded, dequeueCancelled)
		wantSize(t, q, 0)
	})
}

func TestCancelLeavesTheRestOfTheLineInOrder(t *testing.T) {
	each(t, []kind{fifo}, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{})
		var line []*pending
		for range 5 {
			line = append(line, dequeue(t, q))
		}
		for _, i := range []int{2, 4, 0} { // middle, tail, head
			line[i].cancel()
			line[i].want(status.Cancelled)
		}
		last := dequeue(t, q)
		enqueueMany(t, q, 1, 2, 3)
		line[1].want(status.OK, 1)
		line[3].want(status.OK, 2)
		last.want(status.OK, 3)
	})
}

// lateContext ends, after running race, just as a call begins to wait for it.
type lateContext struct {
	context.Context
	race func()
}

func (c lateContext) Done() <-chan struct{} {
	c.race()
	return c.Context.Done()
}

func TestCancelNeverSwallowsADeliveredElement(t *testing.T) {
	q := fifo.make(t, queue.Config{})
	for i := range 100 { // select picks either of two ready cases
		ctx, cancel := context.WithCancel(t.Context())
		got, err := q.Dequeue(lateContext{ctx, func() {
			cancel()
			q.Enqueue(t.Context(), i)
		}})
		if got != i || err != nil {
			t.Fatalf("Dequeue() = %d, %v; want %d", got, err, i)
		}
	}
}

func TestCloseWaitsItsTurn(t *testing.T) {
	each(t, kinds, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{Capacity: 1}, 1)
		before, closing := enqueue(t, q, 2), closeQueue(t, q).wantParked()
		after, again := enqueue(t, q, 3).wantParked(), closeQueue(t, q).wantParked()
		if q.IsClosed() {
			t.Error("a parked Close has closed the queue")
		}
		before.cancel()
		closing.want(status.OK)
		after.want(status.Cancelled).because(queue.ErrClosed, k.tfName+" 'q' is closed.")
		again.want(status.Cancelled).because(queue.ErrClosed, "Queue 'q' is already closed.")
		if !q.IsClosed() {
			t.Error("Close has not closed the queue")
		}
		dequeue(t, q).want(status.OK, 1)
		dequeue(t, q).want(status.OutOfRange).
			because(queue.ErrClosed, k.tfName+insufficient+"(requested 1, current size 0)").wantShort(1, 0)
	})
}

func TestCloseAndCancelEndsTheEnqueueLine(t *testing.T) {
	each(t, kinds, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{Capacity: 1})
		in, closing := enqueueMany(t, q, 1, 2), closeQueue(t, q)
		q.CloseAndCancel()
		q.CloseAndCancel()
		in.want(status.Cancelled, 1).because(queue.ErrClosed, enqueueCancelled)
		closing.want(status.Cancelled).because(queue.ErrClosed, enqueueCancelled)
		dequeue(t, q).want(status.OK, 1)
	})
}

func TestClosePutsBackPastCapacity(t *testing.T) {
	each(t, []kind{fifo}, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{Capacity: 2})
		out := dequeueMany(t, q, 4)
		enqueueMany(t, q, 1, 2, 3)
		closeQueue(t, q)
		out.want(status.OutOfRange).
			because(queue.ErrClosed, "FIFOQueue"+insufficient+"(requested 1, current size 0)").wantShort(4, 3)
		wantSize(t, q, 3)
		dequeueUpTo(t, q, 4).want(status.OK, 1, 2, 3)
		dequeueUpTo(t, q, 4).want(status.OutOfRange).wantShort(4, 0)
	})
}

// The dequeue takes 1 and 2, which lets 3 and then the Close through.
func TestPutBackOrder(t *testing.T) {
	each(t, []kind{fifo, shuffle}, func(t *testing.T, k kind) {
		config, want := queue.Config{Capacity: 2}, []int{1, 2, 3}
		if k.name == shuffle.name {
			// These seeds take 2 before 1, so the buffer becomes [3 1 2]. Their
			// next samples choose places 0, 1 and 0.
			config.Seed, config.Seed2, want = 1, 2, []int{3, 1, 2}
		}
		q := k.make(t, config, 1, 2)
		enqueue(t, q, 3).wantParked()
		closeQueue(t, q).wantParked()
		dequeueUpTo(t, q, 5).want(status.OK, want...)
	})
}

func TestAppendKeepsWhatIsThere(t *testing.T) {
	each(t, []kind{fifo}, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{}, 1, 2)
		dst := append(make([]int, 0, 8), 9)
		many := start(t, func(ctx context.Context) ([]int, error) { return q.AppendMany(ctx, dst, 3) })
		closeQueue(t, q)
		many.want(status.OutOfRange, 9).wantShort(3, 2)
		if !slices.Equal(dst[:3], []int{9, 0, 0}) {
			t.Errorf("after the put-back, dst's array starts %v, want [9 0 0]", dst[:3])
		}
		start(t, func(ctx context.Context) ([]int, error) { return q.AppendUpTo(ctx, dst, 3) }).want(status.OK, 9, 1, 2)
	})
}

func TestLastPriorityBatchComesWithTheError(t *testing.T) {
	each(t, []kind{priority}, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{}, 3, 1, 2)
		closeQueue(t, q)
		dequeueMany(t, q, 5).want(status.OutOfRange).
			because(queue.ErrClosed, "PriorityQueue"+insufficient+"(requested 5, current size 3)").wantShort(5, 3)
		dequeueUpTo(t, q, 5).want(status.OutOfRange, 1, 2, 3).
			because(queue.ErrClosed, "PriorityQueue"+insufficient+"(requested 2, current size 0)").wantShort(5, 3)
		wantSize(t, q, 0)
	})
}

func TestFloorHoldsUntilClose(t *testing.T) {
	each(t, []kind{shuffle}, func(t *testing.T, k kind) {
		for _, closeIt := range []func(*queue.Queue[int]){
			func(q *queue.Queue[int]) { closeQueue(t, q) },
			(*queue.Queue[int]).CloseAndCancel,
		} {
			q := k.make(t, queue.Config{MinAfterDequeue: 2}, 7, 7, 7)
			dequeue(t, q).want(status.OK, 7)
			out := dequeue(t, q).wantParked()
			closeIt(q)
			out.want(status.OK, 7)
		}
	})
}

func TestZeroCapacityIsNoRendezvous(t *testing.T) {
	each(t, []kind{fifo, priority}, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{Capacity: queue.ZeroCapacity})
		in, out := enqueue(t, q, 1), dequeue(t, q)
		in.wantParked()
		out.wantParked()
	})
}

func TestDialectTF0(t *testing.T) {
	each(t, []kind{fifo, shuffle}, func(t *testing.T, k kind) {
		q := k.make(t, queue.Config{Dialect: spec.TF0}, 1)
		dequeueUpTo(t, q, -1).want(status.Unimplemented)
		out := dequeueMany(t, q, 3)
		closeQueue(t, q).want(status.OK)
		out.want(status.OutOfRange, 1).
			because(queue.ErrClosed, strings.Replace(k.tfName, "Shuffle", "Suffle", 1)+insufficient+"(requested 2, current size 0)").wantShort(3, 1)
		wantSize(t, q, 0)
		enqueue(t, q, 2).want(status.Aborted).because(queue.ErrClosed, k.tfName+" 'q' is closed.")
		closeQueue(t, q).want(status.Aborted).because(queue.ErrClosed, k.tfName+" 'q' is already closed.")
		dequeue(t, q).want(status.OutOfRange).because(queue.ErrClosed, k.tfName+insufficient+"(requested 1, current size 0)")
	})
}
