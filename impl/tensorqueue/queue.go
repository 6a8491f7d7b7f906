// Package tensorqueue provides TensorFlow's four queues of tensor tuples:
// FIFOQueue, PaddingFIFOQueue, RandomShuffleQueue and PriorityQueue.
//
//	q, err := tensorqueue.New(tensorqueue.Config{
//		Types:  []tensor.DType{tensor.Int64},
//		Shapes: []tensor.PartialShape{tensor.Partial()},
//	})
//	n, err := q.EnqueueMany(ctx, tensor.Vector[int64](1, 2, 3))
//	batch, err := q.DequeueMany(ctx, 2) // one tensor: [1 2]
//
// An element is a tuple with one tensor for each component. A batch is such a
// tuple too, whose tensors have an extra first dimension with one row for each
// element.
//
// These are the queues of package [queue], and all that it says of blocking,
// order, cancellation, closing and errors holds here. This package adds the
// checks of dtypes and shapes, and the cutting and joining of batches. A call
// that fails a check ends with [status.InvalidArgument] and has no effect, even
// on a closed queue.
//
// A queue keeps no slice that it is given, and every slice that it returns is
// the caller's. The tensors themselves are immutable, so it shares them rather
// than copying: a batch's memory stays alive until its last row has gone.
package tensorqueue

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A Queue is a blocking queue of tensor tuples. Make one with [New].
type Queue struct {
	kind    Kind
	dialect spec.Dialect
	types   []tensor.DType // of every component, a priority included
	shapes  []tensor.Shape // likewise, with -1 for an unknown size; or empty
	engine  *queue.Queue[element]
}

// made returns the engine, and panics if q has none.
func (q *Queue) made() *queue.Queue[element] {
	if q == nil || q.engine == nil {
		panic("tensorqueue: a Queue must be made by tensorqueue.New")
	}
	return q.engine
}

// Enqueue adds one element, as [queue.Queue.Enqueue] does.
func (q *Queue) Enqueue(ctx context.Context, tuple ...tensor.Tensor) error {
	if ctx.Err() != nil {
		// This comes before any check. The engine words the failure.
		return q.made().Enqueue(ctx, element{})
	}
	if err := q.check(tuple, 0); err != nil {
		return err
	}
	return q.made().Enqueue(ctx, element{source: newSource(tuple)})
}

// maxEmptyRows is the most rows in a batch that holds no items.
const maxEmptyRows = 1 << 16

// EnqueueMany adds the rows of a batch and returns how many went in, as
// [queue.Queue.EnqueueMany] does.
//
// A batch whose tensors hold no items costs its maker nothing however many rows
// it declares, yet each row takes up a place. Such a batch fails with
// [status.ResourceExhausted] if it has more than 65,536.
func (q *Queue) EnqueueMany(ctx context.Context, batch ...tensor.Tensor) (n int, err error) {
	if ctx.Err() != nil {
		return q.made().EnqueueMany(ctx, nil)
	}
	if err := q.check(batch, 1); err != nil {
		return 0, err
	}
	rows := batch[0].Dim(0)
	if rows > maxEmptyRows && !slices.ContainsFunc(batch, func(t tensor.Tensor) bool { return t.Len() > 0 }) {
		return 0, status.Errorf(status.ResourceExhausted, "a batch of %d empty rows is above the limit of %d", rows, maxEmptyRows)
	}

	source, l := newBatchSource(batch), borrowList()
	defer l.release()
	l.elements = slices.Grow(l.elements, rows)[:rows]
	for row := range l.elements {
		l.elements[row] = element{source, row}
	}
	return q.made().EnqueueMany(ctx, l.elements)
}

// check reports whether tuple fits the queue. The elements' own dimensions
// start at first, which is 1 in a batch and 0 otherwise.
func (q *Queue) check(tuple []tensor.Tensor, first int) error {
	q.made()
	if len(tuple) != len(q.types) {
		return invalid("the number of components is %d, but the queue's is %d", len(tuple), len(q.types))
	}
	for i, t := range tuple {
		switch {
		case t.DType() != q.types[i]:
			return invalid("component %d has dtype %v, but the queue's is %v", i, t.DType(), q.types[i])
		case t.Rank() < first:
			return invalid("component %d of the batch is a scalar, so its shape has no rows", i)
		case first == 1 && t.Dim(0) != tuple[0].Dim(0):
			return invalid("component %d of the batch has shape %v, but component 0 has %d rows", i, t.Shape(), tuple[0].Dim(0))
		case len(q.shapes) > 0 && !fits(t, first, q.shapes[i]):
			return invalid("component %d has elements of shape %v, but the queue's shape is %v", i, t.Shape()[first:], q.shapes[i])
		}
	}
	return nil
}

func fits(t tensor.Tensor, first int, shape tensor.Shape) bool {
	if t.Rank() != first+len(shape) {
		return false
	}
	for d, size := range shape {
		if size >= 0 && size != t.Dim(first+d) {
			return false
		}
	}
	return true
}

// Dequeue removes and returns one element, as [queue.Queue.Dequeue] does. It is
// never padded.
func (q *Queue) Dequeue(ctx context.Context) ([]tensor.Tensor, error) {
	e, err := q.made().Dequeue(ctx)
	if err != nil {
		return nil, err
	}
	return e.tuple(), nil
}

// DequeueMany removes n elements and returns them as a batch, as
// [queue.Queue.DequeueMany] does. If it fails after removing some, it returns
// the batch of those along with the error; otherwise a failure returns nil.
//
// A batch that needs more than [spec.MaxPadding] items of padding is not built.
// Its elements come back in a [PaddingError].
func (q *Queue) DequeueMany(ctx context.Context, n int) (batch []tensor.Tensor, err error) {
	if err := q.checkBatchable(); err != nil && ctx.Err() == nil {
		return nil, err
	}
	l := borrowList()
	defer l.release()
	l.elements, err = q.made().AppendMany(ctx, l.elements, n)
	return q.deliver(l.elements, err)
}

// DequeueUpTo is like [Queue.DequeueMany], but settles for fewer than n elements
// once the queue is closed, as [queue.Queue.DequeueUpTo] does.
func (q *Queue) DequeueUpTo(ctx context.Context, n int) (batch []tensor.Tensor, err error) {
	// In tf0 the engine refuses the call, and that too comes before any check.
	if err := q.checkBatchable(); err != nil && ctx.Err() == nil && q.dialect != spec.TF0 {
		return nil, err
	}
	l := borrowList()
	defer l.release()
	l.elements, err = q.made().AppendUpTo(ctx, l.elements, n)
	return q.deliver(l.elements, err)
}

func (q *Queue) checkBatchable() error {
	q.made()
	if len(q.shapes) == 0 {
		return invalid("a batch dequeue needs a queue with shapes, and this %v has none", q.kind)
	}
	for i, shape := range q.shapes {
		if len(shape) == tensor.MaxRank {
			return invalid("a batch of component %d would be above the rank limit of %d", i, tensor.MaxRank)
		}
	}
	return nil
}

// deliver turns the engine's result for a batch dequeue into the caller's.
func (q *Queue) deliver(elements []element, err error) ([]tensor.Tensor, error) {
	// The engine made failure for this call alone, so it may be amended.
	failure, _ := errors.AsType[*status.Error](err)
	if failure != nil && failure.Code == status.OutOfRange && q.kind == PaddingFIFO {
		// Only here does TensorFlow's padding queue not call itself FIFOQueue.
		failure.Message = "Padding" + failure.Message
	}
	if err != nil && len(elements) == 0 {
		return nil, err
	}

	shapes, ok := q.rowShapes(elements)
	if ok {
		return q.stack(elements, shapes), err
	}
	unbatched := &PaddingError{Elements: make([][]tensor.Tensor, len(elements))}
	for i, e := range elements {
		unbatched.Elements[i] = e.tuple()
	}
	if failure == nil {
		return nil, status.Errorf(status.ResourceExhausted, "%w", unbatched)
	}
	failure.Cause = errors.Join(failure.Cause, unbatched)
	return nil, err
}

// Close closes the queue behind any parked enqueues, as [queue.Queue.Close] does.
func (q *Queue) Close() error { return q.made().Close() }

// CloseAndCancel closes the queue at once, as [queue.Queue.CloseAndCancel] does.
func (q *Queue) CloseAndCancel() { q.made().CloseAndCancel() }

// Size returns the number of elements, as [queue.Queue.Size] does.
func (q *Queue) Size() int { return q.made().Size() }

// Parked returns the number of calls that wait in the two lines.
func (q *Queue) Parked() int { return q.made().Parked() }

// IsClosed reports whether the queue is closed.
func (q *Queue) IsClosed() bool { return q.made().IsClosed() }

// Capacity returns the size at which enqueues park.
func (q *Queue) Capacity() int { return q.made().Capacity() }
