// Package myqueue is an ordinary bounded queue that knows nothing of sluice.
// Its test shows all the glue that sluice needs.
package myqueue

import (
	"context"
	"errors"
	"sync"
)

// ErrClosed is what Push gives after Close, and Pop once nothing is left.
var ErrClosed = errors.New("the queue is closed")

// A Queue is first in, first out, and safe for concurrent use.
type Queue[T any] struct {
	capacity int

	mu                sync.Mutex
	notEmpty, notFull sync.Cond
	items             []T
	closed            bool
}

// New returns an empty queue. The capacity must be positive.
func New[T any](capacity int) *Queue[T] {
	q := &Queue[T]{capacity: capacity}
	q.notEmpty.L, q.notFull.L = &q.mu, &q.mu
	return q
}

// Push adds an item, waiting for room.
func (q *Queue[T]) Push(ctx context.Context, item T) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == q.capacity && !q.closed {
		if err := ctx.Err(); err != nil {
			return err
		}
		q.wait(ctx, &q.notFull)
	}
	if q.closed {
		return ErrClosed
	}
	q.items = append(q.items, item)
	q.notEmpty.Signal()
	return nil
}

// Pop removes the oldest item, waiting for one.
func (q *Queue[T]) Pop(ctx context.Context) (item T, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 {
		if q.closed {
			return item, ErrClosed
		}
		if err := ctx.Err(); err != nil {
			return item, err
		}
		q.wait(ctx, &q.notEmpty)
	}
	item, q.items = q.items[0], q.items[1:]
	q.notFull.Signal() // To see a report, signal only if the queue was full.
	return item, nil
}

// wait waits on c, or for ctx to end.
func (q *Queue[T]) wait(ctx context.Context, c *sync.Cond) {
	stop := context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		c.Broadcast()
	})
	defer stop()
	c.Wait()
}

// Close fails every Push, parked or later.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.notEmpty.Broadcast()
	q.notFull.Broadcast()
}

// Len returns the number of items in the queue.
func (q *Queue[T]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.items)
}
