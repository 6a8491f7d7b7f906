package conformance_test

import (
	"context"
	"sync"
)

// The faults of a [Notify].
const (
	// A Get that leaves elements behind does not pass the token on, so two Puts
	// in quick succession wake only one waiter. Race only.
	NotifyTokensMerge Fault = "tokens-merge"
	// A Get that has taken the token and then finds its context ended leaves
	// without passing the token on. Race only.
	NotifyCancelEatsToken Fault = "cancel-eats-token"
)

// Notify is an unbounded FIFO queue made of a locked slice and a channel, whose
// one token tells a waiter to look again.
type Notify struct {
	fault Fault
	token chan struct{}

	mu    sync.Mutex
	items []int
}

// NewNotify returns an empty queue.
func NewNotify(fault Fault) *Notify {
	return &Notify{fault: fault, token: make(chan struct{}, 1)}
}

// Put adds v.
func (q *Notify) Put(_ context.Context, v int) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = append(q.items, v)
	q.notify()
	return nil
}

// Get removes the oldest element, waiting for one.
func (q *Notify) Get(ctx context.Context) (int, error) {
	for {
		if v, ok := q.take(); ok {
			return v, nil
		}
		select {
		case <-q.token:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
		if q.fault == NotifyCancelEatsToken {
			if ctx.Err() != nil {
				return 0, ctx.Err()
			}
		}
	}
}

func (q *Notify) take() (v int, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) == 0 {
		return 0, false
	}
	v, q.items = q.items[0], q.items[1:]
	if len(q.items) > 0 && q.fault != NotifyTokensMerge {
		q.notify()
	}
	return v, true
}

func (q *Notify) notify() {
	select {
	case q.token <- struct{}{}:
	default:
	}
}
