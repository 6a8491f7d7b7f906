package conformance_test

import (
	"context"
	"sync"
	"sync/atomic"
)

// The faults of a [TwoLock], each of which takes a race.
const (
	// A Put wakes a consumer without the consumers' lock.
	// Such a bug is described in issue or pull request 21827 of erigon and 9137 of kueue.
	TwoLockUnlockedSignal Fault = "signal-across-locks"
	// A Put counts its element before it has linked it.
	// Such a bug is described in issue or pull request 76 of honest-profiler.
	TwoLockCountsFirst Fault = "count-before-link"
	// Len takes the two locks in the other order than Close.
	// Such a bug is described in issue or pull request 5446 of librdkafka.
	TwoLockOrder Fault = "lock-order"
	// A Get decides whether the queue was full from a count that it read earlier.
	TwoLockStaleCount Fault = "stale-count"
)

// TwoLock is a linked list with a lock for each end and an atomic count.
type TwoLock struct {
	fault    Fault
	capacity int64
	count    atomic.Int64
	closed   bool // written under both locks

	puts, gets end
}

type end struct {
	sync.Mutex
	waiters sync.Cond
	node    *node
}

type node struct {
	element int
	next    atomic.Pointer[node]
}

func NewTwoLock(capacity int, fault Fault) *TwoLock {
	q := &TwoLock{fault: fault, capacity: int64(capacity)}
	q.puts.node = new(node)
	q.gets.node, q.puts.waiters.L, q.gets.waiters.L = q.puts.node, &q.puts, &q.gets
	return q
}

func (e *end) wake() {
	e.Lock()
	defer e.Unlock()
	e.waiters.Broadcast()
}

func (q *TwoLock) Put(ctx context.Context, v int) error {
	defer context.AfterFunc(ctx, q.puts.wake)()
	q.puts.Lock()
	for q.count.Load() == q.capacity && !q.closed {
		if ctx.Err() != nil {
			q.puts.Unlock()
			return ctx.Err()
		}
		q.puts.waiters.Wait()
	}
	if q.closed {
		q.puts.Unlock()
		return ErrClosed
	}
	var count int64
	if q.fault == TwoLockCountsFirst {
		count = q.count.Add(1)
	}
	last := &node{element: v}
	q.puts.node.next.Store(last)
	if q.puts.node = last; q.fault != TwoLockCountsFirst {
		count = q.count.Add(1)
	}
	q.puts.Unlock()
	if count == 1 && q.fault == TwoLockUnlockedSignal {
		q.gets.waiters.Broadcast()
	} else if count == 1 {
		q.gets.wake()
	}
	return nil
}

func (q *TwoLock) Get(ctx context.Context) (int, error) {
	defer context.AfterFunc(ctx, q.gets.wake)()
	q.gets.Lock()
	seen := q.count.Load()
	for ; seen == 0; seen = q.count.Load() {
		if q.closed || ctx.Err() != nil {
			q.gets.Unlock()
			return 0, ErrClosed
		}
		q.gets.waiters.Wait()
	}
	first := q.gets.node.next.Load()
	q.gets.node = first
	if before := q.count.Add(-1) + 1; q.fault != TwoLockStaleCount {
		seen = before
	}
	if q.gets.Unlock(); seen == q.capacity {
		q.puts.wake()
	}
	return first.element, nil
}

func (q *TwoLock) Close() {
	q.puts.Lock()
	defer q.puts.Unlock()
	q.gets.Lock()
	defer q.gets.Unlock()
	q.closed = true
	q.puts.waiters.Broadcast()
	q.gets.waiters.Broadcast()
}

func (q *TwoLock) Len() int {
	first, second := &q.puts, &q.gets
	if q.fault == TwoLockOrder {
		first, second = second, first
	}
	first.Lock()
	defer first.Unlock()
	second.Lock()
	defer second.Unlock()
	return int(q.count.Load())
}
