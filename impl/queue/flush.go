package queue

import (
	"context"
	"slices"

	"github.com/sluice/sluice/spec"
)

// This file is the locking protocol, which spec/promela models.
//
// Each arrival, cancellation and closing runs together with the flush that it
// owes, in one critical section. Whoever flushes does the parked calls' work
// for them, so a goroutine wakes only when its call has finished, and no later
// call can get in ahead of it.
//
// A call that finds its line empty would be the first thing that the flush
// moves, since nothing else can. So Enqueue, Dequeue and run serve it on the
// spot, and it joins the line only if that does not finish it.

// run carries out c, which may be on the caller's stack.
func (q *Queue[T]) run(ctx context.Context, c *call[T]) {
	q.mu.Lock()
	if q.lineOf(c).head == nil && q.serve(c) {
		q.flushAndUnlock()
		return
	}
	parked := *c // only now does the call move to the heap
	q.join(ctx, &parked)
	*c = parked
}

// join puts c at the end of its line, and returns its error once it has
// finished. It is called with the lock held, and releases it.
func (q *Queue[T]) join(ctx context.Context, c *call[T]) error {
	q.lineOf(c).add(c)
	q.flush()
	if c.finished {
		q.mu.Unlock()
		return c.err
	}
	// The channel is made afresh because one that came from a pool could belong
	// to another synctest bubble.
	c.wake = make(chan struct{})
	q.mu.Unlock()

	select {
	case <-c.wake:
	case <-ctx.Done():
		q.cancel(c, ctx.Err())
	}
	return c.err
}

// cancel ends a parked call. If a flush has finished it in the meantime, that
// result stands: its elements have moved.
func (q *Queue[T]) cancel(c *call[T], cause error) {
	q.mu.Lock()
	if !c.finished {
		if c.op == opEnqueue {
			c.err = enqueueCancelled(cause)
		} else {
			c.err = dequeueCancelled(cause)
		}
		q.lineOf(c).finish(c)
	}
	q.flushAndUnlock() // a Close behind c may now be at the head
}

func (q *Queue[T]) lineOf(c *call[T]) *line[T] {
	if c.op == opEnqueue || c.op == opClose {
		return &q.enqueues
	}
	return &q.dequeues
}

func (q *Queue[T]) flushAndUnlock() {
	if q.enqueues.head != nil || q.dequeues.head != nil {
		q.flush()
	}
	q.mu.Unlock()
}

// flush serves the two lines in turn until nothing moves. The order of the
// turns decides which elements a shuffle or priority queue gives.
func (q *Queue[T]) flush() {
	for {
		q.serveLine(&q.enqueues)
		size := q.size
		q.serveLine(&q.dequeues)
		// Dequeues can help the enqueue line only by making room.
		if q.size >= size {
			return
		}
	}
}

// serveLine serves l from its head until a call cannot finish.
func (q *Queue[T]) serveLine(l *line[T]) {
	for l.head != nil && q.serve(l.head) {
		l.finish(l.head)
	}
}

// serve takes c, which has nobody in front of it, as far as it can go now, and
// reports whether it has ended.
func (q *Queue[T]) serve(c *call[T]) bool {
	if c.op == opEnqueue || c.op == opClose {
		return q.serveEnqueue(c)
	}
	return q.serveDequeue(c)
}

func (q *Queue[T]) serveEnqueue(c *call[T]) bool {
	switch {
	case q.closed:
		c.err = q.refusal(c)
		return true
	case c.op == opClose:
		q.closed, q.floor = true, 0
		return true
	}
	if n := min(c.left(), q.capacity-q.size); n > 0 {
		var priorities []int64
		if q.priority != nil {
			priorities = c.priorities[c.moved:]
		}
		q.buffer.putMany(c.items[c.moved:c.moved+n], priorities)
		q.size += n
		c.moved += n
	}
	return c.left() == 0
}

func (q *Queue[T]) serveDequeue(c *call[T]) bool {
	if q.size < c.left() {
		if q.closed {
			q.endShort(c)
			return true
		}
		if q.priority != nil {
			return false // it takes a whole batch or nothing
		}
	}
	if n := min(c.left(), q.size-q.floor); n > 0 {
		q.take(c, n)
	}
	return c.left() == 0
}

// endShort ends a dequeue that needs more than the closed queue has.
func (q *Queue[T]) endShort(c *call[T]) {
	switch {
	case q.dialect == spec.TF0:
		c.err = q.shortage(c)
	case c.op != opDequeueUpTo || c.moved+q.size == 0:
		c.err = q.shortage(c)
		q.putBack(c)
	case q.priority != nil:
		// TensorFlow takes the last elements, and fails all the same.
		q.take(c, q.size)
		c.err = q.shortage(c)
	default:
		// The call starts again, so a shuffle queue draws its elements anew.
		q.putBack(c)
		q.take(c, q.size)
	}
}

// take moves n elements from the buffer to c. The room for them grows with what
// c really holds, never with what it has asked for.
func (q *Queue[T]) take(c *call[T], n int) {
	end := len(c.items)
	c.items = slices.Grow(c.items, n)[:end+n]
	q.buffer.takeMany(c.items[end:])
	q.size -= n
	c.moved += n
}

// putBack returns what c holds to the buffer, whatever the capacity.
func (q *Queue[T]) putBack(c *call[T]) {
	start := len(c.items) - c.moved
	q.buffer.putBack(c.items[start:])
	clear(c.items[start:])
	q.size += c.moved
	c.items, c.moved = c.items[:start], 0
}
