// Package user is code as a user of sluice test might have it.
package user

import (
	"context"
	"sync"
)

// Queue has the commonest race of its kind: a cancel broadcasts without the lock.
type Queue struct {
	mu    sync.Mutex
	cond  sync.Cond
	items []int
}

func New() *Queue {
	q := new(Queue)
	q.cond.L = &q.mu
	return q
}

func (q *Queue) Put(_ context.Context, v int) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = append(q.items, v)
	q.cond.Broadcast()
	return nil
}

func (q *Queue) Get(ctx context.Context) (int, error) {
	defer context.AfterFunc(ctx, q.cond.Broadcast)()
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		q.cond.Wait()
	}
	v := q.items[0]
	q.items = q.items[1:]
	return v, nil
}
