package conformance_test

import "context"

// The faults of a [Chan].
const (
	// Get, once woken by Close, does not look at the buffer again.
	ChanCloseDropsItems Fault = "close-drops-items"
	// Put leaves it to one select to notice that the queue is closed.
	ChanPutAfterClose Fault = "put-after-close"
	// Put does not wait for Close, so a parked producer stays parked.
	ChanCloseStrandsPuts Fault = "close-strands-puts"
	// The channel has room for one element even at capacity 0.
	ChanBufferedRendezvous Fault = "buffered-rendezvous"
	// Get looks at its context again after it has received, and drops the
	// element if it has ended. Race only.
	ChanCancelDropsItem Fault = "cancel-drops-item"
	// Get takes a channel that was not empty a moment ago to be not empty now,
	// and receives with no way out. Race only.
	ChanStaleLen Fault = "stale-len"
)

// Chan is a bounded FIFO queue made of a channel and select. Waiters are
// served in order, and capacity 0 is a rendezvous.
type Chan struct {
	fault  Fault
	items  chan int
	closed chan struct{}
}

// NewChan returns an empty queue.
func NewChan(capacity int, fault Fault) *Chan {
	if fault == ChanBufferedRendezvous {
		capacity = max(capacity, 1)
	}
	return &Chan{fault: fault, items: make(chan int, capacity), closed: make(chan struct{})}
}

// Put adds v, waiting for room.
func (q *Chan) Put(ctx context.Context, v int) error {
	closed := q.closed
	if q.fault != ChanPutAfterClose {
		select {
		case <-closed:
			return ErrClosed
		default:
		}
	}
	if q.fault == ChanCloseStrandsPuts {
		closed = nil
	}
	select {
	case q.items <- v:
		return nil
	case <-closed:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Get removes the oldest element, waiting for one.
func (q *Chan) Get(ctx context.Context) (int, error) {
	if q.fault == ChanCancelDropsItem && ctx.Err() != nil {
		return 0, ctx.Err()
	}
	if q.fault == ChanStaleLen && len(q.items) > 0 {
		return <-q.items, nil
	}
	select {
	case v := <-q.items:
		if q.fault == ChanCancelDropsItem {
			return v, ctx.Err()
		}
		return v, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-q.closed:
	}
	if q.fault == ChanCloseDropsItems {
		return 0, ErrClosed
	}
	select {
	case v := <-q.items:
		return v, nil
	default:
		return 0, ErrClosed
	}
}

// Close fails every Put, and every Get once the buffer is empty.
func (q *Chan) Close() { close(q.closed) }

// Len returns the number of elements in the buffer.
func (q *Chan) Len() int { return len(q.items) }
