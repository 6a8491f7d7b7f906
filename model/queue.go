package model

import (
	"fmt"
	"math"

	"github.com/sluice/sluice/model/internal/persistent"
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A PersistentQueue is the state of one queue of any of the four kinds. A step
// shares with the state before it all that it does not move, so its cost hardly
// depends on the backlog or the lines. Make one with [Queue.Persistent].
type PersistentQueue struct {
	config               *queueConfig
	buffer               persistent.List[*Element]
	closed               bool
	enqueuers, dequeuers line
	drawn                uint64 // how many samples a shuffle queue has used
}

// A waiter is a call in a line, with its progress.
type waiter struct {
	id     spec.ID
	op     spec.Op
	toGo   []*Element                // what an enqueue has yet to move in
	held   persistent.List[*Element] // what a dequeue has taken so far
	need   int                       // how many more a dequeue needs
	ticket uint64                    // see line
}

// Arrive is the step in which a call on q, not yet cancelled, reaches it. The
// call ends at once or joins a line. Serving the lines is left to the flush.
func (q PersistentQueue) Arrive(call *Arrival) (PersistentQueue, []Ending) {
	end := Ending{ID: call.id}
	switch {
	case call.err != nil: // a bad call is refused, even by a closed queue
		end.result = spec.ResultOf(nil, call.err)

	case call.op == spec.QueueSize:
		end.result.Outputs = []tensor.Tensor{tensor.Scalar(int32(min(q.buffer.Len(), math.MaxInt32)))}

	case call.op == spec.QueueIsClosed:
		end.result.Outputs = []tensor.Tensor{tensor.Scalar(q.closed)}

	case call.op == spec.QueueClose && call.cancelPending:
		var ended []Ending
		for _, parked := range q.enqueuers.Slice() {
			ended = append(ended, Ending{ID: parked.id, result: enqueueCancelled})
		}
		q.closed, q.enqueuers = true, line{}
		return q, append(ended, end)

	case call.op == spec.QueueClose || len(call.toGo) > 0:
		q.enqueuers.join(&call.waiter)
		return q, nil

	case call.need > 0:
		q.dequeuers.join(&call.waiter)
		return q, nil

	// What is left is a batch of 0, which ignores the lines and the closed flag.
	case call.op != spec.QueueEnqueueMany:
		end.batch = batch{config: q.config}
	}
	return q, []Ending{end}
}

// Cancel is the step in which a cancellation reaches a call. It does nothing
// unless the call is parked.
//
// What an enqueue has moved in stays in. What a dequeue holds does not go back,
// so TensorFlow loses it: see the vector FIFOQueue/cancelled-dequeue-many.
func (q PersistentQueue) Cancel(id spec.ID) (PersistentQueue, []Ending) {
	if i := q.enqueuers.index(id); i >= 0 && q.enqueuers.At(i).op != spec.QueueClose {
		q.enqueuers.leave(i)
		return q, []Ending{{ID: id, result: enqueueCancelled}}
	}
	if i := q.dequeuers.index(id); i >= 0 {
		q.dequeuers.leave(i)
		return q, []Ending{{ID: id, result: dequeueCancelled}}
	}
	return q, nil
}

// Flush is the step that serves the enqueue line until its head cannot finish,
// then the dequeue line likewise, and repeats both until nothing moves. A flush
// that no step owes does nothing.
//
// If free is not nil, it decides the order that a generator or a heap otherwise
// would. Give a picker to every flush of a queue, or to none.
func (q PersistentQueue) Flush(free Picker) (PersistentQueue, []Ending) {
	if free == nil {
		return q.flush(nil)
	}
	return q.flush(func(w waiter, allowed Elements) int { return free(w.id, w.held.Len(), allowed) })
}

func (q PersistentQueue) flush(free bag) (PersistentQueue, []Ending) {
	f := flush{PersistentQueue: q, buffer: q.buffer.Edit(), free: free}
	for f.moved = true; f.moved; {
		f.moved = false
		f.serve(&f.enqueuers)
		f.serve(&f.dequeuers)
	}
	f.PersistentQueue.buffer = f.buffer.List()
	return f.PersistentQueue, f.ended
}

// A flush works on its own draft of the buffer.
type flush struct {
	PersistentQueue
	buffer  persistent.Draft[*Element]
	free    bag            // nil unless the order is free
	samples *philox.Stream // from sample number drawn on, once one is needed
	moved   bool
	ended   []Ending
}

// serve gives the head of the line its turn until one cannot finish.
func (f *flush) serve(l *line) {
	for l.Len() > 0 {
		head := *l.At(0)
		end, done := f.turn(&head)
		if !done {
			l.update(head)
			return
		}
		end.ID = head.id
		f.ended, f.moved = append(f.ended, end), true
		l.leave(0)
	}
}

func (f *flush) turn(w *waiter) (end Ending, done bool) {
	if w.need > 0 {
		return f.dequeue(w)
	}
	end.result, done = f.enqueue(w)
	return end, done
}

// enqueue is the turn of the head of the enqueue line.
func (f *flush) enqueue(w *waiter) (r spec.Result, done bool) {
	switch {
	case f.closed:
		return f.config.closed(w.op), true
	case w.op == spec.QueueClose:
		f.closed = true
		return spec.Result{}, true
	}
	for len(w.toGo) > 0 && f.buffer.Len() < f.config.capacity {
		f.put(w.toGo[0])
		w.toGo, f.moved = w.toGo[1:], true
	}
	return spec.Result{}, len(w.toGo) == 0
}

// dequeue is the turn of the head of the dequeue line.
func (f *flush) dequeue(w *waiter) (end Ending, done bool) {
	c := f.config
	if f.closed && f.buffer.Len() < w.need {
		if c.kind == spec.PriorityQueue && w.op == spec.QueueDequeueUpTo {
			// It takes all there is and still fails, losing them: see the
			// vector PriorityQueue/dequeue-up-to-after-close.
			w.need -= f.buffer.Len()
			f.buffer = persistent.Draft[*Element]{}
		}
		failure := c.insufficient(w.op, w.need, f.buffer.Len())
		if c.dialect != spec.TF0 {
			f.putBack(w.held.Slice()) // which may take the buffer past capacity
		}
		if w.op != spec.QueueDequeueUpTo || f.buffer.Len() == 0 {
			return Ending{result: failure}, true
		}
		w.held, w.need = persistent.List[*Element]{}, f.buffer.Len()
	}
	if c.kind == spec.PriorityQueue && f.buffer.Len() < w.need {
		return Ending{}, false // all at once, so that the batch is sorted
	}
	floor := c.minAfterDequeue
	if f.closed {
		floor = 0
	}
	held := w.held.Edit()
	for w.need > 0 && f.buffer.Len() > floor {
		held.Append(f.take(w))
		w.held, w.need, f.moved = held.Peek(), w.need-1, true
	}
	switch {
	case w.need > 0:
		return Ending{}, false
	case w.op == spec.QueueDequeue:
		return Ending{result: spec.Result{Outputs: w.held.At(0).components}}, true
	}
	return Ending{batch: batch{c, w.held.Slice()}}, true
}

// The error texts, which are TensorFlow's.
var (
	enqueueCancelled = spec.Result{Code: status.Cancelled, Message: "Enqueue operation was cancelled"}
	dequeueCancelled = spec.Result{Code: status.Cancelled, Message: "Dequeue operation was cancelled"}
)

func (c *queueConfig) closed(op spec.Op) spec.Result {
	r := spec.Result{Code: status.Cancelled, Message: fmt.Sprintf("%s '%s' is closed.", c.kindFor(op), c.name)}
	if op == spec.QueueClose {
		r.Message = fmt.Sprintf("%s '%s' is already closed.", c.kindFor(op), c.name)
	}
	if c.dialect == spec.TF0 {
		r.Code = status.Aborted
	}
	return r
}

func (c *queueConfig) insufficient(op spec.Op, need, size int) spec.Result {
	return spec.Result{Code: status.OutOfRange, Message: fmt.Sprintf(
		"%s '%s' is closed and has insufficient elements (requested %d, current size %d)", c.kindFor(op), c.name, need, size)}
}

// kindFor returns the kind as the messages of op give it.
func (c *queueConfig) kindFor(op spec.Op) spec.Op {
	switch {
	case op == spec.QueueClose && c.dialect != spec.TF0:
		return "Queue"
	case c.kind == spec.RandomShuffleQueue && op == spec.QueueDequeueMany && c.dialect == spec.TF0:
		return "RandomSuffleQueue"
	case c.kind == spec.PaddingFIFOQueue && op != spec.QueueDequeueMany && op != spec.QueueDequeueUpTo:
		return spec.FIFOQueue
	}
	return c.kind
}
