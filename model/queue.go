package model

import (
	"fmt"
	"math"

	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A Queue is the state of one queue of any of the four kinds. Make one with
// [NewQueue]. A step shares with the state before it all that it does not move,
// so its cost hardly depends on the backlog or the lines.
type Queue struct {
	// Buffer is oldest first in a FIFO or padding queue, a binary heap in a
	// priority queue, and in no useful order in a shuffle queue.
	Buffer               persistent.List[*Element]
	Closed               bool
	Enqueuers, Dequeuers line // the parked calls, first come first

	config *queueConfig
	drawn  uint64 // how many samples a shuffle queue has used
}

type line = persistent.Line[*Waiter]

// A Waiter is a call in a line, with its progress. States share it, so never write to one.
type Waiter struct {
	ID   spec.ID
	Op   spec.Op
	ToGo []*Element                // what an enqueue has yet to move in
	Held persistent.List[*Element] // what a dequeue has taken so far
	Need int                       // how many more a dequeue needs
}

// Arrive is the step in which a call on q, not yet cancelled, reaches it. The
// call ends at once or joins a line. Serving the lines is left to the flush.
func (q Queue) Arrive(call *Arrival) (Queue, []Ended) {
	end := Ended{ID: call.ID}
	switch {
	case call.err != nil: // a bad call is refused, even by a closed queue
		end.result = spec.ResultOf(nil, call.err)

	case call.Op == spec.QueueSize:
		end.result.Outputs = []tensor.Tensor{tensor.Scalar(int32(min(q.Buffer.Len(), math.MaxInt32)))}

	case call.Op == spec.QueueIsClosed:
		end.result.Outputs = []tensor.Tensor{tensor.Scalar(q.Closed)}

	case call.Op == spec.QueueClose && call.cancelPending:
		var ended []Ended
		for _, parked := range q.Enqueuers.Slice() {
			ended = append(ended, Ended{ID: parked.ID, result: enqueueCancelled})
		}
		q.Closed, q.Enqueuers = true, line{}
		return q, append(ended, end)

	case call.Op == spec.QueueClose || len(call.ToGo) > 0:
		q.Enqueuers = q.Enqueuers.Join(&call.Waiter)
		return q, nil

	case call.Need > 0:
		q.Dequeuers = q.Dequeuers.Join(&call.Waiter)
		return q, nil

	// What is left is a batch of 0, which ignores the lines and the closed flag.
	case call.Op != spec.QueueEnqueueMany:
		end.batchOf = q.config
	}
	return q, []Ended{end}
}

// Cancel is the step in which a cancellation reaches a call. It does nothing
// unless the call is parked.
//
// What an enqueue has moved in stays in. What a dequeue holds does not go back,
// so TensorFlow loses it: see the vector FIFOQueue/cancelled-dequeue-many.
func (q Queue) Cancel(id spec.ID) (Queue, []Ended) {
	if i := q.Enqueuers.Index(int64(id)); i >= 0 && q.Enqueuers.At(i).Op != spec.QueueClose {
		q.Enqueuers = q.Enqueuers.Leave(i)
		return q, []Ended{{ID: id, result: enqueueCancelled}}
	}
	if i := q.Dequeuers.Index(int64(id)); i >= 0 {
		q.Dequeuers = q.Dequeuers.Leave(i)
		return q, []Ended{{ID: id, result: dequeueCancelled}}
	}
	return q, nil
}

// Flush is the step that serves the enqueue line until its head cannot finish,
// then the dequeue line likewise, and repeats both until nothing moves. A flush
// that no step owes does nothing.
//
// If free is not nil, it decides the order that a generator or a heap otherwise
// would. Give a chooser to every flush of a queue, or to none.
func (q Queue) Flush(free Chooser) (Queue, []Ended) {
	f := flush{Queue: q, buffer: q.Buffer.Edit(), free: free}
	for f.moved = true; f.moved; {
		f.moved = false
		f.serve(&f.Enqueuers)
		f.serve(&f.Dequeuers)
	}
	f.Buffer = f.buffer.List()
	return f.Queue, f.ended
}

// A flush works on its own draft of the buffer.
type flush struct {
	Queue
	buffer  persistent.Draft[*Element]
	free    Chooser        // nil unless the order is free
	samples *philox.Stream // from sample number drawn on, once one is needed
	moved   bool
	ended   []Ended
}

// serve gives the head of the line its turn until one cannot finish.
func (f *flush) serve(l *line) {
	for l.Len() > 0 {
		head := *l.At(0)
		end, done := f.turn(&head)
		if !done {
			if old := l.At(0); head.Need != old.Need || len(head.ToGo) != len(old.ToGo) {
				*l = l.Set(0, new(head)) // it has made progress
			}
			return
		}
		end.ID = head.ID
		f.ended, f.moved = append(f.ended, end), true
		*l = l.Leave(0)
	}
}

func (f *flush) turn(w *Waiter) (end Ended, done bool) {
	if w.Need > 0 {
		return f.dequeue(w)
	}
	end.result, done = f.enqueue(w)
	return end, done
}

// enqueue is the turn of the head of the enqueue line.
func (f *flush) enqueue(w *Waiter) (r spec.Result, done bool) {
	switch {
	case f.Closed:
		return f.config.closed(w.Op), true
	case w.Op == spec.QueueClose:
		f.Closed = true
		return spec.Result{}, true
	}
	for len(w.ToGo) > 0 && f.buffer.Len() < f.config.capacity {
		f.put(w.ToGo[0])
		w.ToGo, f.moved = w.ToGo[1:], true
	}
	return spec.Result{}, len(w.ToGo) == 0
}

// dequeue is the turn of the head of the dequeue line.
func (f *flush) dequeue(w *Waiter) (end Ended, done bool) {
	c := f.config
	if f.Closed && f.buffer.Len() < w.Need {
		if c.kind == spec.PriorityQueue && w.Op == spec.QueueDequeueUpTo {
			// It takes all there is and still fails, losing them: see the
			// vector PriorityQueue/dequeue-up-to-after-close.
			w.Need -= f.buffer.Len()
			f.buffer = persistent.Draft[*Element]{}
		}
		failure := c.insufficient(w.Op, w.Need, f.buffer.Len())
		if c.dialect != spec.TF0 {
			f.putBack(w.Held.Slice()) // which may take the buffer past capacity
		}
		if w.Op != spec.QueueDequeueUpTo || f.buffer.Len() == 0 {
			return Ended{result: failure}, true
		}
		w.Held, w.Need = persistent.List[*Element]{}, f.buffer.Len()
	}
	if c.kind == spec.PriorityQueue && f.buffer.Len() < w.Need {
		return Ended{}, false // all at once, so that the batch is sorted
	}
	floor := c.minAfterDequeue
	if f.Closed {
		floor = 0
	}
	held := w.Held.Edit()
	for w.Need > 0 && f.buffer.Len() > floor {
		held.Append(f.take(w))
		w.Held, w.Need, f.moved = held.Peek(), w.Need-1, true
	}
	switch {
	case w.Need > 0:
		return Ended{}, false
	case w.Op == spec.QueueDequeue:
		return Ended{result: spec.Result{Outputs: w.Held.At(0).Components}}, true
	}
	return Ended{Batch: w.Held.Slice(), batchOf: c}, true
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
