package conformance_test

import (
	"context"
	"slices"
	"sync"

	"github.com/sluice/sluice/spec/status"
)

// The faults of a [Batch] that lie in its lines of waiters.
const (
	// A flush serves each line once, so room made by a dequeue goes unused.
	LostWakeUp Fault = "lost-wake-up"
	// Only the head of a line can be cancelled.
	LostCancel Fault = "lost-cancel"
	// When a cancelled call leaves its line, the next is not looked at.
	NoFlushAfterCancel Fault = "no-flush-after-cancel"
	// A dequeue that can be served at once goes ahead of those that wait.
	BargingWaiter Fault = "barging-waiter"
	// A graceful Close does not wait behind parked enqueues.
	CloseOvertakesEnqueue Fault = "close-overtakes-enqueue"
	// A shuffle keeps min_after_dequeue elements back even when closed.
	FloorOutlivesClose Fault = "floor-outlives-close"
	// The buffer takes one element more than its capacity.
	CapacityOffByOne Fault = "capacity-off-by-one"
	// A cancelled batch dequeue puts back what it holds.
	CancelPutsBack Fault = "cancel-puts-back"
	// A DequeueUpTo on an open queue returns with what it has.
	UpToReturnsEarly Fault = "up-to-returns-early"
	// A call that sees its context end reports that without asking whether it
	// has just been served. Race only.
	CancelSwallowsElement Fault = "cancel-swallows-element"
	// A dequeue lets go of the lock between finding the buffer empty and
	// joining its line. Race only.
	CheckThenPark Fault = "check-then-park"
	// An EnqueueMany that fits takes the lock once for each element. Race only.
	InterleavedBatches Fault = "interleaved-batches"
)

// Batch is a queue of integers with the rules of TensorFlow 2.
type Batch struct {
	fault  Fault
	config batchConfig

	mu       sync.Mutex
	buffer   buffer
	closed   bool
	enqueues []*waiter
	dequeues []*waiter
}

// batchConfig describes a [Batch]. It is FIFO unless it has seeds or a Priority.
type batchConfig struct {
	Capacity, MinAfterDequeue int
	Seed, Seed2               int64
	Priority                  func(int64) int64
}

// A waiter is a call in a line.
type waiter struct {
	items []int64 // an enqueue's elements still to go, or those that a dequeue holds
	need  int     // how many more elements a dequeue wants
	upTo  bool
	close bool
	err   error
	done  chan struct{}
}

// NewBatch returns an empty queue.
func NewBatch(config batchConfig, fault Fault) *Batch {
	if fault == CapacityOffByOne && config.Capacity < 1<<31-1 {
		config.Capacity++
	}
	return &Batch{fault: fault, config: config, buffer: newBuffer(config, fault)}
}

// EnqueueMany adds the items in order, waiting for room.
func (q *Batch) EnqueueMany(ctx context.Context, items []int64) error {
	if len(items) == 0 {
		return nil
	}
	q.mu.Lock()
	if q.fault == InterleavedBatches && len(items) > 1 && len(q.buffer.items)+len(items) <= q.config.Capacity &&
		!q.closed && len(q.enqueues)+len(q.dequeues) == 0 {
		q.buffer.push(items[0])
		items = items[1:]
		q.mu.Unlock()
		q.mu.Lock()
	}
	_, err := q.join(ctx, &q.enqueues, &waiter{items: items})
	return err
}

// DequeueMany removes n elements. With upTo, fewer will do on a closed queue.
func (q *Batch) DequeueMany(ctx context.Context, n int, upTo bool) ([]int64, error) {
	if n == 0 {
		return nil, nil
	}
	w := &waiter{need: n, upTo: upTo, done: make(chan struct{})}
	q.mu.Lock()
	switch {
	case q.fault == BargingWaiter && len(q.dequeues) > 0 && len(q.buffer.items)-q.floor() >= n:
		q.dequeues = slices.Insert(q.dequeues, 0, w)
		q.flush()
		return q.park(ctx, &q.dequeues, w)
	case q.fault == CheckThenPark && len(q.buffer.items) == 0 && !q.closed:
		q.mu.Unlock()
		q.mu.Lock()
		q.dequeues = append(q.dequeues, w)
		return q.park(ctx, &q.dequeues, w)
	}
	return q.join(ctx, &q.dequeues, w)
}

// Close closes the queue: at once with cancelPending, and otherwise in its turn.
func (q *Batch) Close(cancelPending bool) error {
	q.mu.Lock()
	if cancelPending || q.fault == CloseOvertakesEnqueue && !q.closed {
		defer q.mu.Unlock()
		q.closed = true
		q.flush()
		return nil
	}
	_, err := q.join(context.Background(), &q.enqueues, &waiter{close: true})
	return err
}

// Size returns the number of elements in the buffer.
func (q *Batch) Size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.buffer.items)
}

// IsClosed reports whether the queue is closed.
func (q *Batch) IsClosed() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.closed
}

// join puts w at the end of a line and waits for it. It releases the lock.
func (q *Batch) join(ctx context.Context, line *[]*waiter, w *waiter) ([]int64, error) {
	w.done = make(chan struct{})
	*line = append(*line, w)
	q.flush()
	return q.park(ctx, line, w)
}

// park releases the lock and waits until w is served or cancelled.
func (q *Batch) park(ctx context.Context, line *[]*waiter, w *waiter) ([]int64, error) {
	q.mu.Unlock()
	select {
	case <-w.done:
		return w.items, w.err
	case <-ctx.Done():
	}
	q.mu.Lock()
	switch i := slices.Index(*line, w); {
	case i < 0 && q.fault == CancelSwallowsElement:
		w.err = ctx.Err()
	case i < 0, i > 0 && q.fault == LostCancel:
	default:
		*line = slices.Delete(*line, i, i+1)
		if q.fault == CancelPutsBack && line == &q.dequeues {
			q.buffer.putBack(w.items)
		}
		w.err = ctx.Err()
		close(w.done)
		if q.fault != NoFlushAfterCancel {
			q.flush()
		}
	}
	q.mu.Unlock()
	<-w.done
	return w.items, w.err
}

// flush serves the enqueue line, then the dequeue line, until nothing moves.
func (q *Batch) flush() {
	for {
		moved := q.serve(&q.enqueues, q.serveEnqueue)
		moved = q.serve(&q.dequeues, q.serveDequeue) || moved
		if !moved || q.fault == LostWakeUp {
			return
		}
	}
}

// serve ends calls from the head of a line until one cannot finish, and
// reports whether anything changed.
func (q *Batch) serve(line *[]*waiter, finish func(*waiter) bool) bool {
	waiters, size := len(*line), len(q.buffer.items)
	for len(*line) > 0 && finish((*line)[0]) {
		close((*line)[0].done)
		*line = (*line)[1:]
	}
	return len(*line) != waiters || len(q.buffer.items) != size
}

func (q *Batch) serveEnqueue(w *waiter) (finished bool) {
	if q.closed {
		w.err = status.Cancelled
		return true
	}
	q.closed = w.close
	for len(w.items) > 0 && len(q.buffer.items) < q.config.Capacity {
		q.buffer.push(w.items[0])
		w.items = w.items[1:]
	}
	return len(w.items) == 0
}

func (q *Batch) serveDequeue(w *waiter) (finished bool) {
	whole := q.config.Priority != nil // a priority queue gives a batch all at once
	if q.closed && len(q.buffer.items) < w.need {
		q.buffer.putBack(w.items)
		if !w.upTo || len(q.buffer.items) == 0 {
			w.err = status.OutOfRange
			return true
		}
		w.items, w.need = nil, len(q.buffer.items)
		if whole {
			w.err = status.OutOfRange
		}
	}
	if whole && len(q.buffer.items) < w.need {
		return false
	}
	for w.need > 0 && len(q.buffer.items) > q.floor() {
		w.items = append(w.items, q.buffer.take())
		w.need--
	}
	return w.need == 0 || q.fault == UpToReturnsEarly && w.upTo && len(w.items) > 0
}

func (q *Batch) floor() int {
	if q.closed && q.fault != FloorOutlivesClose {
		return 0
	}
	return q.config.MinAfterDequeue
}
