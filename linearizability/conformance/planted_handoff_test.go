package conformance_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// The faults of a [HandOff], each of which takes a race.
const (
	// A cancelled Get leaves without looking whether it has been handed an element.
	// Such a bug is described in issue or pull request 210 of poolex.
	HandOffCancelLeaves Fault = "cancel-ignores-hand-off"
	// A Put hands over after it has unlocked, and a cancelled Get looks only once.
	// Such a bug is described in issue or pull request 25 of Emysql.
	HandOffAfterUnlock Fault = "hand-off-after-unlock"
	// A Get looks whether the queue is closed only before it takes the lock.
	// Such a bug is described in issue or pull request 4 of rigado/ble.
	HandOffStaleClosed Fault = "closed-before-lock"
	// Len takes the read lock twice, and a writer can come in between.
	// Such a bug is described in issue or pull request 29813 of milvus.
	HandOffReadsTwice Fault = "read-lock-twice"
)

// HandOff is an unbounded queue in which a Put gives its element straight to the
// first waiter on a list.
type HandOff struct {
	fault  Fault
	closed atomic.Bool

	mu      sync.RWMutex
	items   []int
	waiters []chan int
}

func (q *HandOff) Put(_ context.Context, v int) error {
	q.mu.Lock()
	if q.closed.Load() {
		q.mu.Unlock()
		return ErrClosed
	}
	if len(q.waiters) == 0 {
		q.items = append(q.items, v)
		q.mu.Unlock()
		return nil
	}
	first := q.waiters[0]
	if q.waiters = q.waiters[1:]; q.fault == HandOffAfterUnlock {
		q.mu.Unlock()
	} else {
		defer q.mu.Unlock()
	}
	first <- v
	return nil
}

func (q *HandOff) Get(ctx context.Context) (int, error) {
	closed := q.closed.Load()
	q.mu.Lock()
	if len(q.items) > 0 {
		defer q.mu.Unlock()
		v := q.items[0]
		q.items = q.items[1:]
		return v, nil
	}
	if closed || q.fault != HandOffStaleClosed && q.closed.Load() {
		q.mu.Unlock()
		return 0, ErrClosed
	}
	mine := make(chan int, 1)
	q.waiters = append(q.waiters, mine)
	q.mu.Unlock()

	select {
	case v, ok := <-mine:
		if !ok {
			return 0, ErrClosed
		}
		return v, nil
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiters = slices.DeleteFunc(q.waiters, func(c chan int) bool { return c == mine })
	if len(mine) > 0 && q.fault != HandOffCancelLeaves {
		return <-mine, nil
	}
	return 0, ctx.Err()
}

func (q *HandOff) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed.Store(true)
	for _, waiter := range q.waiters {
		close(waiter)
	}
	q.waiters = nil
}

func (q *HandOff) Len() int {
	q.mu.RLock()
	defer q.mu.RUnlock()
	if q.fault == HandOffReadsTwice {
		q.mu.RLock()
		defer q.mu.RUnlock()
	}
	return len(q.items)
}
