package impl

import (
	"context"
	"math"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/impl/tensorqueue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

var _ spec.Subject = (*Resources)(nil)

// Do runs one call of any op, and makes r a [spec.Subject]. What a call makes
// goes by that call's ID for as long as r lives.
//
// Do reports what TensorFlow would, so a failed call has no outputs. The
// typed packages also hand back partial batches and counts.
func (r *Resources) Do(ctx context.Context, call spec.Call) spec.Result {
	switch {
	case ctx.Err() != nil:
		return spec.Result{Code: status.Cancelled}
	case call.Op.Makes() == spec.Queue:
		return spec.ResultOf(nil, r.makeQueue(call))
	case call.Op.On() == spec.Queue:
		return spec.ResultOf(r.useQueue(ctx, call))
	case call.Op.On() != "" && r.queue(call.On) != nil:
		return spec.ResultOf(nil, invalid("%s needs a %s, but call %d made a queue", call.Op, call.Op.On(), call.On))
	case call.Op == spec.DeserializeIterator && r.data.has(call.On) && r.queue(call.Attrs.Checkpoint) != nil:
		return spec.ResultOf(nil, invalid("%s needs a checkpoint, but call %d made a queue", call.Op, call.Attrs.Checkpoint))
	}
	return r.data.do(ctx, call)
}

// Parked returns the number of calls that wait on the queues made through [Resources.Do].
func (r *Resources) Parked() (calls int) {
	counted := map[any]bool{}
	for _, q := range r.queues.Range {
		if !counted[q] {
			calls, counted[q] = calls+q.(*tensorqueue.Queue).Parked(), true
		}
	}
	return calls
}

// queue returns the queue that the given call made, or nil.
func (r *Resources) queue(id spec.ID) *tensorqueue.Queue {
	made, _ := r.queues.Load(id)
	q, _ := made.(*tensorqueue.Queue)
	return q
}

var queueKinds = map[spec.Op]tensorqueue.Kind{
	spec.FIFOQueue:          tensorqueue.FIFO,
	spec.PaddingFIFOQueue:   tensorqueue.PaddingFIFO,
	spec.RandomShuffleQueue: tensorqueue.RandomShuffle,
	spec.PriorityQueue:      tensorqueue.Priority,
}

func (r *Resources) makeQueue(call spec.Call) error {
	if err := checkNoStrayInputs(call); err != nil {
		return err
	}
	attrs := call.Attrs
	config := tensorqueue.Config{
		Kind:   queueKinds[call.Op],
		Types:  attrs.ComponentTypes,
		Shapes: attrs.Shapes,
		Name:   attrs.SharedName,
	}
	var err error
	if config.Capacity, err = narrow("capacity", max(attrs.Capacity, -1)); err != nil {
		return err
	}
	if config.Capacity == 0 {
		config.Capacity = queue.ZeroCapacity
	}
	if call.Op == spec.RandomShuffleQueue {
		config.Seed, config.Seed2 = attrs.Seed, attrs.Seed2
		if config.MinAfterDequeue, err = narrow("min_after_dequeue", attrs.MinAfterDequeue); err != nil {
			return err
		}
	}
	q, err := r.Queue(attrs.Container, config)
	if err == nil {
		r.queues.Store(call.ID, q)
	}
	return err
}

func (r *Resources) useQueue(ctx context.Context, call spec.Call) ([]tensor.Tensor, error) {
	q := r.queue(call.On)
	switch {
	case q == nil && r.data.has(call.On):
		return nil, invalid("%s needs a queue, but call %d made something else", call.Op, call.On)
	case q == nil:
		return nil, status.Errorf(status.NotFound, "%s needs a queue, but call %d made nothing", call.Op, call.On)
	case call.Op == spec.QueueDequeueUpTo && r.dialect == spec.TF0:
		return q.DequeueUpTo(ctx, 0) // UNIMPLEMENTED, ahead of the checks below
	}
	if err := checkNoStrayInputs(call); err != nil {
		return nil, err
	}

	switch call.Op {
	case spec.QueueEnqueue:
		return nil, q.Enqueue(ctx, call.Inputs...)
	case spec.QueueEnqueueMany:
		_, err := q.EnqueueMany(ctx, call.Inputs...)
		return nil, err
	case spec.QueueDequeue:
		return q.Dequeue(ctx)
	case spec.QueueDequeueMany, spec.QueueDequeueUpTo:
		n, err := narrow("n", call.Attrs.N)
		if err != nil {
			return nil, err
		}
		if call.Op == spec.QueueDequeueUpTo {
			return q.DequeueUpTo(ctx, n)
		}
		return q.DequeueMany(ctx, n)
	case spec.QueueClose:
		if call.Attrs.CancelPendingEnqueues {
			q.CloseAndCancel()
			return nil, nil
		}
		return nil, q.Close()
	case spec.QueueSize:
		return []tensor.Tensor{tensor.Scalar(int32(q.Size()))}, nil
	case spec.QueueIsClosed:
		return []tensor.Tensor{tensor.Scalar(q.IsClosed())}, nil
	}
	return nil, status.Errorf(status.Unimplemented, "unknown queue op %s", call.Op)
}

func checkNoStrayInputs(call spec.Call) error {
	if len(call.Inputs) > 0 && !call.Op.TakesInputs() {
		return invalid("%s takes no inputs, but has %d", call.Op, len(call.Inputs))
	}
	return nil
}

// narrow converts an attribute that TensorFlow holds in 32 bits, so that its
// range is the same whatever the size of an int.
func narrow(name string, value int64) (int, error) {
	switch {
	case value > math.MaxInt32:
		return 0, invalid("%s %d is above the limit of %d", name, value, math.MaxInt32)
	case value < math.MinInt32:
		return 0, invalid("%s %d is negative", name, value)
	}
	return int(value), nil
}
