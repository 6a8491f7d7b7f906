package conformance_test

import (
	"context"
	"sync"
)

// TokenSignalBlocks takes a crowd: two cancelled waiters that have not yet got the lock
// back, and two signals. The second then blocks, with the lock held.
const TokenSignalBlocks Fault = "signal-blocks-under-lock"

// A tokenCond is a condition variable whose Wait takes a context. Each signal turns one
// waiter in its count into a token in its channel.
type tokenCond struct {
	mu      *sync.Mutex
	waiters int
	tokens  chan struct{}
}

func (c *tokenCond) signal() {
	if c.waiters > 0 {
		c.waiters--
		c.tokens <- struct{}{}
	}
}

func (c *tokenCond) wait(ctx context.Context) error {
	c.waiters++
	c.mu.Unlock()
	select {
	case <-c.tokens:
		c.mu.Lock()
		return nil
	case <-ctx.Done():
	}
	if c.mu.Lock(); c.waiters > 0 {
		c.waiters--
	} else {
		<-c.tokens
	}
	return ctx.Err()
}

// Tokens is a bounded queue on two of those. Only the producers' one has the fault.
type Tokens struct {
	mu          sync.Mutex
	room, ready tokenCond
	items       []int
	capacity    int
}

func NewTokens(capacity int, fault Fault) *Tokens {
	const plenty = 1 << 10
	q := &Tokens{capacity: capacity}
	q.room, q.ready = tokenCond{mu: &q.mu, tokens: make(chan struct{}, plenty)}, tokenCond{mu: &q.mu, tokens: make(chan struct{}, plenty)}
	if fault == TokenSignalBlocks {
		q.room.tokens = make(chan struct{}, 1)
	}
	return q
}

func (q *Tokens) Put(ctx context.Context, v int) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == q.capacity {
		if err := q.room.wait(ctx); err != nil {
			return err
		}
	}
	q.items = append(q.items, v)
	q.ready.signal()
	return nil
}

func (q *Tokens) Get(ctx context.Context) (v int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 {
		if err := q.ready.wait(ctx); err != nil {
			return 0, err
		}
	}
	v, q.items = q.items[0], q.items[1:]
	q.room.signal()
	return v, nil
}
