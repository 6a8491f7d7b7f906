// Package workers has two things that are no queues, but can be tested as such.
package workers

import (
	"context"
	"sync"
	"time"
)

// A Pool runs jobs on as many goroutines as it needs. One that has had no job for a
// second exits.
type Pool struct {
	jobs    chan func()
	stopped chan struct{}
	workers sync.WaitGroup
}

// NewPool returns a pool with no goroutine yet.
func NewPool() *Pool { return &Pool{jobs: make(chan func()), stopped: make(chan struct{})} }

// Submit starts a job. It must not be called after Stop.
func (p *Pool) Submit(job func()) {
	select {
	case p.jobs <- job:
	default:
		p.workers.Go(func() { p.work(job) })
	}
}

func (p *Pool) work(job func()) {
	for {
		job()
		select {
		case job = <-p.jobs:
		case <-time.After(time.Second):
			return
		case <-p.stopped:
			return
		}
	}
}

// Stop waits for the jobs to end.
func (p *Pool) Stop() {
	close(p.stopped)
	p.workers.Wait()
}

// Batch passes what it receives on to flush: once it has size elements, or when the first
// has waited for the delay. It returns when ctx ends.
func Batch(ctx context.Context, in <-chan int, size int, delay time.Duration, flush func([]int)) {
	var batch []int
	for due := (<-chan time.Time)(nil); ; {
		select {
		case v := <-in:
			if batch = append(batch, v); len(batch) == 1 {
				due = time.After(delay)
			}
			if len(batch) < size {
				continue
			}
		case <-due:
		case <-ctx.Done():
			return
		}
		flush(batch)
		batch, due = nil, nil
	}
}
