package queue

import (
	"context"
	"sync"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// A Queue is a blocking queue of elements of type T. Make one with [NewFIFO],
// [NewShuffle] or [NewPriority].
type Queue[T any] struct {
	kind     spec.Op
	name     string
	dialect  spec.Dialect
	capacity int
	priority func(T) int64 // nil unless this is a priority queue

	// mu guards the rest, and every call that is in a line. Whenever it is
	// free, no call in either line can move.
	mu       sync.Mutex
	buffer   buffer[T]
	size     int // the number of elements in buffer
	floor    int // dequeues leave this many: MinAfterDequeue, or 0 once closed
	closed   bool
	enqueues line[T]
	dequeues line[T]
}

// mustBeMade panics if q is a zero Queue, in which every call would park for ever.
func (q *Queue[T]) mustBeMade() {
	if q == nil || q.kind == "" {
		panic("queue: a Queue must be made by NewFIFO, NewShuffle or NewPriority")
	}
}

// Enqueue adds item, and parks while the queue is full. If it fails, item did
// not go in.
func (q *Queue[T]) Enqueue(ctx context.Context, item T) error {
	q.mustBeMade()
	if err := ctx.Err(); err != nil {
		return enqueueCancelled(err)
	}
	var priority int64
	if q.priority != nil {
		priority = q.priority(item)
	}

	q.mu.Lock()
	if q.enqueues.head == nil && q.size < q.capacity && !q.closed {
		q.buffer.put(item, priority)
		q.size++
		q.flushAndUnlock()
		return nil
	}
	c := &call[T]{op: opEnqueue, want: 1, item: [1]T{item}, priority: [1]int64{priority}}
	c.items, c.priorities = c.item[:], c.priority[:]
	return q.join(ctx, c)
}

// EnqueueMany adds items in order, as room appears, and returns how many went
// in. That is all of them unless it fails; items[:n] stay in the queue even
// then, so retry with items[n:]. An empty batch succeeds at once, even on a
// closed queue.
//
// The queue reads items until the call returns. It neither changes nor keeps
// the slice.
func (q *Queue[T]) EnqueueMany(ctx context.Context, items []T) (n int, err error) {
	q.mustBeMade()
	if err := ctx.Err(); err != nil {
		return 0, enqueueCancelled(err)
	}
	if len(items) == 0 {
		return 0, nil
	}
	c := call[T]{op: opEnqueue, want: len(items), items: items}
	if q.priority != nil {
		room := scratch.Get().(*[]int64)
		defer scratch.Put(room)
		if len(*room) < len(items) {
			*room = make([]int64, len(items))
		}
		c.priorities = *room
		for i, item := range items {
			c.priorities[i] = q.priority(item)
		}
	}
	q.run(ctx, &c)
	return c.moved, c.err
}

// scratch holds slices for the priorities of a batch.
var scratch = sync.Pool{New: func() any { return new([]int64) }}

// Dequeue removes and returns one element, and parks until there is one to
// take. Once the queue is closed and empty, it fails with [status.OutOfRange].
func (q *Queue[T]) Dequeue(ctx context.Context) (T, error) {
	q.mustBeMade()
	if err := ctx.Err(); err != nil {
		var zero T
		return zero, dequeueCancelled(err)
	}

	q.mu.Lock()
	if q.dequeues.head == nil && q.size > q.floor {
		item := q.buffer.take()
		q.size--
		q.flushAndUnlock()
		return item, nil
	}
	c := &call[T]{op: opDequeue, want: 1, single: true}
	c.items = c.item[:0]
	err := q.join(ctx, c)
	return c.item[0], err
}

// DequeueMany removes and returns exactly n elements, in a new slice. While it
// is parked it holds those that it has taken so far. Asking for 0 succeeds at
// once, even on a closed queue.
//
// If the queue is closed before there are n, the call puts back what it holds
// and fails with [status.OutOfRange] and a [ShortError]. If it is cancelled, or
// the dialect is [spec.TF0], nothing goes back: it returns what it holds along
// with the error, where TensorFlow drops those elements.
func (q *Queue[T]) DequeueMany(ctx context.Context, n int) ([]T, error) {
	return q.AppendMany(ctx, nil, n)
}

// DequeueUpTo is like [Queue.DequeueMany], but once the queue is closed it
// settles for fewer than n elements, as long as there is one. It still waits
// for all n while the queue is open.
//
// A priority queue returns its last, short batch along with
// [status.OutOfRange], where TensorFlow drops it (see the vector
// PriorityQueue/dequeue-up-to-after-close). In the dialect [spec.TF0],
// DequeueUpTo fails with [status.Unimplemented].
func (q *Queue[T]) DequeueUpTo(ctx context.Context, n int) ([]T, error) {
	return q.AppendUpTo(ctx, nil, n)
}

// AppendMany is [Queue.DequeueMany], but appends the elements to dst, so that a
// consumer can reuse one slice. Other goroutines write to dst's spare capacity
// until the call returns; the queue does not keep it afterwards.
func (q *Queue[T]) AppendMany(ctx context.Context, dst []T, n int) ([]T, error) {
	return q.dequeueBatch(ctx, opDequeue, dst, n)
}

// AppendUpTo is [Queue.DequeueUpTo], but appends as [Queue.AppendMany] does.
func (q *Queue[T]) AppendUpTo(ctx context.Context, dst []T, n int) ([]T, error) {
	return q.dequeueBatch(ctx, opDequeueUpTo, dst, n)
}

func (q *Queue[T]) dequeueBatch(ctx context.Context, op op, dst []T, n int) ([]T, error) {
	q.mustBeMade()
	switch err := ctx.Err(); {
	case err != nil:
		return dst, dequeueCancelled(err)
	case op == opDequeueUpTo && q.dialect == spec.TF0:
		return dst, status.Errorf(status.Unimplemented, "dialect tf0 has no DequeueUpTo")
	case n < 0:
		return dst, invalid("cannot dequeue a negative number of elements, %d", n)
	case n > MaxCapacity:
		return dst, invalid("cannot dequeue %d elements: the limit is %d", n, MaxCapacity)
	case n == 0:
		return dst, nil
	}
	c := call[T]{op: op, want: n, items: dst}
	q.run(ctx, &c)
	return c.items, c.err
}

// Close closes the queue once every enqueue that came before it has ended, and
// parks until then. Enqueues that come after it fail, and so does a second
// Close.
//
// Close takes no context because a parked Close cannot be cancelled. To release
// it, cancel the enqueues in front of it or call [Queue.CloseAndCancel].
func (q *Queue[T]) Close() error {
	c := call[T]{op: opClose}
	q.run(context.Background(), &c)
	return c.err
}

// CloseAndCancel closes the queue at once, and makes every parked enqueue and
// parked Close fail. The elements already in the queue can still be dequeued.
// It may be called any number of times. This is TensorFlow's close with
// cancel_pending_enqueues.
func (q *Queue[T]) CloseAndCancel() {
	q.mu.Lock()
	q.closed, q.floor = true, 0
	for c := q.enqueues.head; c != nil; c = q.enqueues.head {
		c.err = enqueueCancelled(ErrClosed)
		q.enqueues.finish(c)
	}
	q.flushAndUnlock()
}

// Size returns the number of elements in the queue, not counting those that a
// parked batch dequeue holds. After a close it can exceed the capacity, because
// such a call puts them back.
func (q *Queue[T]) Size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size
}

// Parked returns the number of calls that wait in the two lines.
func (q *Queue[T]) Parked() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.enqueues.length + q.dequeues.length
}

// IsClosed reports whether the queue is closed. A Close that is still parked
// has not closed it.
func (q *Queue[T]) IsClosed() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.closed
}

// Capacity returns the size at which enqueues park.
func (q *Queue[T]) Capacity() int { return q.capacity }
