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

// This file runs the ops of queues.

var queueKinds = map[spec.Op]tensorqueue.Kind{
	spec.FIFOQueue:          tensorqueue.FIFO,
	spec.PaddingFIFOQueue:   tensorqueue.PaddingFIFO,
	spec.RandomShuffleQueue: tensorqueue.RandomShuffle,
	spec.PriorityQueue:      tensorqueue.Priority,
}

func (r *Resources) makeQueue(call spec.Call) (*tensorqueue.Queue, error) {
	attrs := call.Attrs
	config := tensorqueue.Config{
		Kind:   queueKinds[call.Op],
		Types:  attrs.ComponentTypes,
		Shapes: attrs.Shapes,
		Name:   attrs.SharedName,
	}
	var err error
	if config.Capacity, err = narrow("capacity", max(attrs.Capacity, -1)); err != nil {
		return nil, err
	}
	if config.Capacity == 0 {
		config.Capacity = queue.ZeroCapacity
	}
	if call.Op == spec.RandomShuffleQueue {
		config.Seed, config.Seed2 = attrs.Seed, attrs.Seed2
		if config.MinAfterDequeue, err = narrow("min_after_dequeue", attrs.MinAfterDequeue); err != nil {
			return nil, err
		}
	}
	return r.Queue(attrs.Container, config)
}

func useQueue(ctx context.Context, call spec.Call, q *tensorqueue.Queue) ([]tensor.Tensor, error) {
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
