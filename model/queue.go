package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A Queue is the state of one queue of any of the four kinds. Make one with
// [NewQueue]. States share their slices, so never write to one.
type Queue struct {
	// Buffer is oldest first in a FIFO or padding queue, a binary heap in a
	// priority queue, and in no useful order in a shuffle queue.
	Buffer []*Element
	Closed bool
	// The two lines of parked calls, first come first.
	Enqueuers, Dequeuers []Waiter

	config  *queueConfig
	drawn   uint64        // how many samples a shuffle queue has used
	samples philox.Stream // the rest of them
}

// A Waiter is a call in a line, with its progress.
type Waiter struct {
	ID   spec.ID
	Op   spec.Op
	ToGo []*Element // what an enqueue has yet to move in
	Held []*Element // what a dequeue has taken so far
	Need int        // how many more a dequeue needs
}

// Ended is a call that a step has ended.
type Ended struct {
	ID     spec.ID
	Result spec.Result
}

// Arrive is the step in which a call on q, not yet cancelled, reaches it. The
// call ends at once or joins a line. Serving the lines is left to [Queue.Flush].
func (q Queue) Arrive(call spec.Call) (Queue, []Ended) {
	w, err := q.config.admit(call)
	var outputs []tensor.Tensor
	switch {
	case err != nil: // a bad call is refused, even by a closed queue

	case call.Op == spec.QueueSize:
		outputs = append(outputs, tensor.Scalar(int32(min(len(q.Buffer), math.MaxInt32))))

	case call.Op == spec.QueueIsClosed:
		outputs = append(outputs, tensor.Scalar(q.Closed))

	case call.Op == spec.QueueClose && call.Attrs.CancelPendingEnqueues:
		var ended []Ended
		for _, parked := range q.Enqueuers {
			ended = append(ended, Ended{parked.ID, enqueueCancelled})
		}
		q.Closed, q.Enqueuers = true, nil
		return q, append(ended, Ended{ID: call.ID})

	case call.Op == spec.QueueClose || len(w.ToGo) > 0:
		q.Enqueuers = append(slices.Clip(q.Enqueuers), w)
		return q, nil

	case w.Need > 0:
		q.Dequeuers = append(slices.Clip(q.Dequeuers), w)
		return q, nil

	// What is left is a batch of 0, which ignores the lines and the closed flag.
	case call.Op != spec.QueueEnqueueMany:
		outputs, err = q.config.batch(nil)
	}
	return q, []Ended{{call.ID, spec.ResultOf(outputs, err)}}
}

// Cancel is the step in which a cancellation reaches a call. It does nothing
// unless the call is parked.
//
// What an enqueue has moved in stays in. What a dequeue holds does not go back,
// so TensorFlow loses it: see the vector FIFOQueue/cancelled-dequeue-many.
func (q Queue) Cancel(id spec.ID) (Queue, []Ended) {
	is := func(w Waiter) bool { return w.ID == id }
	if i := slices.IndexFunc(q.Enqueuers, is); i >= 0 && q.Enqueuers[i].Op != spec.QueueClose {
		q.Enqueuers = slices.Concat(q.Enqueuers[:i], q.Enqueuers[i+1:])
		return q, []Ended{{id, enqueueCancelled}}
	}
	if i := slices.IndexFunc(q.Dequeuers, is); i >= 0 {
		q.Dequeuers = slices.Concat(q.Dequeuers[:i], q.Dequeuers[i+1:])
		return q, []Ended{{id, dequeueCancelled}}
	}
	return q, nil
}

// Flush is the step that serves the enqueue line until its head cannot finish,
// then the dequeue line likewise, and repeats both until nothing moves. A flush
// that no step owes does nothing.
func (q Queue) Flush() (Queue, []Ended) { return q.FlushChoosing(nil) }

// A Chooser settles a take that TensorFlow would settle by its generator or its
// heap. It is given the call that takes, and the elements that the kind of queue
// allows: all those of a shuffle queue, or those of the smallest priority. It
// returns the index of one of them, and must not keep the slice.
type Chooser func(taker Waiter, allowed []*Element) int

// FlushChoosing is [Queue.Flush] with the order left to choose, if that is not
// nil. The buffer is then only a bag, so do not go back to Flush afterwards.
func (q Queue) FlushChoosing(choose Chooser) (Queue, []Ended) {
	if len(q.Enqueuers)+len(q.Dequeuers) == 0 {
		return q, nil
	}
	f := flush{Queue: q, choose: choose}
	f.Buffer = append(make([]*Element, 0, len(q.Buffer)+4), q.Buffer...)
	f.Enqueuers, f.Dequeuers = slices.Clone(q.Enqueuers), slices.Clone(q.Dequeuers)
	for f.moved = true; f.moved; {
		f.moved = false
		f.Enqueuers = f.serve(f.Enqueuers, f.enqueue)
		f.Dequeuers = f.serve(f.Dequeuers, f.dequeue)
	}
	return f.Queue, f.ended
}

// A flush works on its own copy of the buffer and the lines.
type flush struct {
	Queue
	choose Chooser
	moved  bool
	ended  []Ended
}

// serve gives the head of the line its turn until one cannot finish, and
// returns the calls that are left.
func (f *flush) serve(line []Waiter, turn func(*Waiter) (r spec.Result, done bool)) []Waiter {
	for len(line) > 0 {
		result, done := turn(&line[0])
		if !done {
			break
		}
		f.ended, f.moved = append(f.ended, Ended{line[0].ID, result}), true
		line = line[1:]
	}
	return line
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
	for len(w.ToGo) > 0 && len(f.Buffer) < f.config.capacity {
		f.put(w.ToGo[0])
		w.ToGo, f.moved = w.ToGo[1:], true
	}
	return spec.Result{}, len(w.ToGo) == 0
}

// dequeue is the turn of the head of the dequeue line.
func (f *flush) dequeue(w *Waiter) (r spec.Result, done bool) {
	c := f.config
	if f.Closed && len(f.Buffer) < w.Need {
		if c.kind == spec.PriorityQueue && w.Op == spec.QueueDequeueUpTo {
			// It takes all there is and still fails, losing them: see the
			// vector PriorityQueue/dequeue-up-to-after-close.
			w.Need -= len(f.Buffer)
			f.Buffer = nil
		}
		failure := c.insufficient(w.Op, w.Need, len(f.Buffer))
		if c.dialect != spec.TF0 {
			f.putBack(w.Held) // which may take the buffer past capacity
		}
		if w.Op != spec.QueueDequeueUpTo || len(f.Buffer) == 0 {
			return failure, true
		}
		w.Held, w.Need = nil, len(f.Buffer)
	}
	if c.kind == spec.PriorityQueue && len(f.Buffer) < w.Need {
		return spec.Result{}, false // all at once, so that the batch is sorted
	}
	floor := c.minAfterDequeue
	if f.Closed {
		floor = 0
	}
	w.Held = slices.Clip(w.Held) // earlier states share it
	for w.Need > 0 && len(f.Buffer) > floor {
		w.Held = append(w.Held, f.take(*w))
		w.Need, f.moved = w.Need-1, true
	}
	switch {
	case w.Need > 0:
		return spec.Result{}, false
	case w.Op == spec.QueueDequeue:
		return spec.Result{Outputs: w.Held[0].Components()}, true
	}
	return spec.ResultOf(c.batch(w.Held)), true
}

// The error texts, which are TensorFlow's.
var (
	enqueueCancelled = spec.Result{Code: status.Cancelled, Message: "Enqueue operation was cancelled"}
	dequeueCancelled = spec.Result{Code: status.Cancelled, Message: "Dequeue operation was cancelled"}
)

func (c *queueConfig) closed(op spec.Op) spec.Result {
	r := spec.Result{Code: status.Cancelled, Message: fmt.Sprintf("%s '%s' is closed.", c.kindFor(op), c.name)}
	if op == spec.QueueClose {
		r.Message = fmt.Sprintf("Queue '%s' is already closed.", c.name)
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
	if c.kind == spec.PaddingFIFOQueue && op != spec.QueueDequeueMany && op != spec.QueueDequeueUpTo {
		return spec.FIFOQueue
	}
	return c.kind
}
