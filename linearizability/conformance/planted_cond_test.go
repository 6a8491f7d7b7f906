package conformance_test

import (
	"context"
	"slices"
	"sync"
)

// The faults of a [Cond].
const (
	// Get makes room and wakes nobody.
	CondGetWakesNobody Fault = "get-wakes-nobody"
	// Close calls Signal where it needs Broadcast.
	CondCloseWakesOne Fault = "close-wakes-one"
	// Nothing wakes a waiter whose context ends.
	CondDeafToCancel Fault = "deaf-to-cancel"
	// A woken Put does not check again that there is room: if in place of for.
	CondIfForWhile Fault = "if-for-while"
	// Get removes an element by moving the last one into its place.
	CondSwapRemove Fault = "swap-remove"
	// The end of a context broadcasts without the lock, so that it can fall
	// between a waiter's check and its Wait. Race only.
	CondUnlockedBroadcast Fault = "unlocked-broadcast"
	// A Put that finds room at once lets go of the lock before using it. Race only.
	CondCheckThenPut Fault = "check-then-put"
	// Get signals only if the queue was full, so two Gets in a row wake one
	// producer. Race only.
	CondSignalsOnlyIfFull Fault = "signals-only-if-full"
)

// Cond is a bounded FIFO queue made of a mutex, [sync.Cond] and
// [context.AfterFunc]. A newcomer may get ahead of a waiter.
type Cond struct {
	fault    Fault
	capacity int

	mu       sync.Mutex
	notFull  *sync.Cond
	notEmpty *sync.Cond
	items    []int
	closed   bool
}

// NewCond returns an empty queue. The capacity must be positive.
func NewCond(capacity int, fault Fault) *Cond {
	q := &Cond{fault: fault, capacity: capacity}
	q.notFull, q.notEmpty = sync.NewCond(&q.mu), sync.NewCond(&q.mu)
	return q
}

// Put adds v, waiting for room.
func (q *Cond) Put(ctx context.Context, v int) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	hadRoom := len(q.items) < q.capacity
	for ctx.Err() == nil && !q.closed && len(q.items) >= q.capacity {
		q.wait(ctx, q.notFull)
		if q.fault == CondIfForWhile {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if q.closed {
		return ErrClosed
	}
	if q.fault == CondCheckThenPut && hadRoom {
		q.mu.Unlock()
		q.mu.Lock()
	}
	q.items = append(q.items, v)
	q.notEmpty.Broadcast()
	return nil
}

// Get removes the oldest element, waiting for one.
func (q *Cond) Get(ctx context.Context) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ctx.Err() == nil && !q.closed && len(q.items) == 0 {
		q.wait(ctx, q.notEmpty)
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if len(q.items) == 0 {
		return 0, ErrClosed
	}
	v := q.items[0]
	if last := len(q.items) - 1; q.fault == CondSwapRemove {
		q.items[0], q.items = q.items[last], q.items[:last]
	} else {
		q.items = slices.Delete(q.items, 0, 1)
	}
	switch q.fault {
	case CondGetWakesNobody:
	case CondSignalsOnlyIfFull:
		if len(q.items) == q.capacity-1 {
			q.notFull.Signal()
		}
	default:
		q.notFull.Broadcast()
	}
	return v, nil
}

// wait waits on c, or for ctx to end.
func (q *Cond) wait(ctx context.Context, c *sync.Cond) {
	wake := func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		c.Broadcast()
	}
	switch q.fault {
	case CondDeafToCancel:
		wake = func() {}
	case CondUnlockedBroadcast:
		wake = c.Broadcast
	}
	defer context.AfterFunc(ctx, wake)()
	c.Wait()
}

// Close fails every Put, and every Get once the buffer is empty.
func (q *Cond) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	if q.fault == CondCloseWakesOne {
		q.notFull.Signal()
		q.notEmpty.Signal()
		return
	}
	q.notFull.Broadcast()
	q.notEmpty.Broadcast()
}

// Len returns the number of elements in the buffer.
func (q *Cond) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.items)
}
