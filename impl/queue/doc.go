// Package queue provides blocking FIFO, shuffle and priority queues of any
// element type, with the batching, closing and cancellation rules of
// TensorFlow's queues.
//
//	q, err := queue.NewFIFO[string](queue.Config{Capacity: 100})
//	err = q.Enqueue(ctx, "a")
//	batch, err := q.DequeueUpTo(ctx, 32)
//
// # Blocking and order
//
// Any number of goroutines may use a queue at once. A call that cannot finish
// parks in one of two lines, one for enqueues and one for dequeues, and each
// line is served first come, first served. A batch moves piece by piece, so it
// may be larger than the capacity, and no other call's elements come between
// its own. A queue starts no goroutine, and a parked call is durably blocked in
// the sense of [testing/synctest].
//
// # Cancellation
//
// A call whose context has already ended fails with no effect. A parked call
// fails when its context ends, unless it finishes first. The error matches
// both [status.Cancelled] and the context's own error.
//
// No element is ever lost. As with [io.Reader], look at the result before the
// error: a batch enqueue that fails says how many elements went in, and a batch
// dequeue that fails returns the elements that it has removed from the queue.
//
// # Closing
//
// A closed queue takes nothing more, and gives out what it has. Every failure
// that closing causes matches [ErrClosed].
//
// # Memory
//
// A queue's memory follows the most elements that it has held, not its
// capacity, and it keeps no element alive once that has left. Apart from that
// growth, a call that succeeds without parking does not allocate, except for the
// slice that a batch dequeue returns; [Queue.AppendMany] avoids that too.
//
// The exact rules are in docs/queues.md.
package queue
