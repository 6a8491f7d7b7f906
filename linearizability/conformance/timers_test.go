package conformance_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability/conformance"
)

// This file holds correct queues that depend on the clock. The suite must accept them.

// An outbox is the end of an unbounded queue from which Get takes.
type outbox chan int

func newOutbox() outbox { return make(outbox, 1<<11) }

func (o outbox) get(ctx context.Context) (int, error) {
	select {
	case v := <-o:
		return v, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// delayQueue delivers each element a second after its Put.
func delayQueue(int) conformance.Queue {
	out := newOutbox()
	return conformance.Queue{Get: out.get, Put: func(_ context.Context, v int) error {
		time.AfterFunc(time.Second, func() { out <- v })
		return nil
	}}
}

// batcher passes elements on when it has three, or 50 ms after the first.
func batcher(int) conformance.Queue {
	life, stop := context.WithCancel(context.Background())
	in, out := make(chan int), newOutbox()
	go func() {
		var batch []int
		for due := (<-chan time.Time)(nil); ; {
			select {
			case v := <-in:
				if batch = append(batch, v); len(batch) == 1 {
					due = time.After(50 * time.Millisecond)
				}
				if len(batch) < 3 {
					continue
				}
			case <-due:
			case <-life.Done():
				return
			}
			for _, v := range batch {
				out <- v
			}
			batch, due = nil, nil
		}
	}()
	return conformance.Queue{Get: out.get, Stop: stop, Put: func(_ context.Context, v int) error { in <- v; return nil }}
}

// debouncer passes elements on once no Put has come for 200 ms.
func debouncer(int) conformance.Queue {
	var mu sync.Mutex
	var held []int
	out := newOutbox()
	quiet := time.AfterFunc(time.Hour, func() {
		mu.Lock()
		defer mu.Unlock()
		for _, v := range held {
			out <- v
		}
		held = nil
	})
	return conformance.Queue{Get: out.get, Stop: func() { quiet.Stop() }, Put: func(_ context.Context, v int) error {
		mu.Lock()
		defer mu.Unlock()
		held = append(held, v)
		quiet.Reset(200 * time.Millisecond)
		return nil
	}}
}

// elasticPool starts a worker when none is free. A worker exits after 3 s with no job.
func elasticPool(int) conformance.Queue {
	life, stop := context.WithCancel(context.Background())
	jobs, out := make(chan int), newOutbox()
	work := func(v int) {
		for {
			out <- v
			select {
			case v = <-jobs:
			case <-time.After(3 * time.Second):
				return
			case <-life.Done():
				return
			}
		}
	}
	return conformance.Queue{Get: out.get, Stop: stop, Put: func(_ context.Context, v int) error {
		select {
		case jobs <- v:
		default:
			go work(v)
		}
		return nil
	}}
}

// limitedQueue lets one Put through every 10 ms.
func limitedQueue(int) conformance.Queue {
	var mu sync.Mutex
	var next time.Time
	out := newOutbox()
	return conformance.Queue{Get: out.get, Put: func(ctx context.Context, v int) error {
		mu.Lock()
		wait := max(time.Until(next), 0)
		next = time.Now().Add(wait + 10*time.Millisecond)
		mu.Unlock()
		select {
		case <-time.After(wait):
			out <- v
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
}

// tickedQueue moves what has been put to its outbox at each tick.
func tickedQueue(int) conformance.Queue {
	life, stop := context.WithCancel(context.Background())
	in, out := newOutbox(), newOutbox()
	go func() {
		for ticks := time.Tick(2 * time.Second); ; {
			select {
			case <-ticks:
				for len(in) > 0 {
					out <- <-in
				}
			case <-life.Done():
				return
			}
		}
	}()
	return conformance.Queue{Get: out.get, Stop: stop, Put: func(_ context.Context, v int) error { in <- v; return nil }}
}

// quickPoller looks for an element every 10 ms.
func quickPoller(int) conformance.Queue {
	out := newOutbox()
	return conformance.Queue{
		Put: func(_ context.Context, v int) error { out <- v; return nil },
		Get: func(ctx context.Context) (int, error) {
			for {
				select {
				case v := <-out:
					return v, nil
				default:
				}
				select {
				case <-time.After(10 * time.Millisecond):
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			}
		},
	}
}

func TestSubjectsWithTimersPass(t *testing.T) {
	inOrder := promises{Unbounded: true, PutIgnoresContext: true}
	anyOrder := promises{Unbounded: true, PutIgnoresContext: true, Order: conformance.Unordered}
	for name, suite := range map[string]conformance.Suite{
		"delay queue":  conformance.QueueSuite(delayQueue, anyOrder),
		"batcher":      conformance.QueueSuite(batcher, inOrder),
		"debouncer":    conformance.QueueSuite(debouncer, inOrder),
		"elastic pool": conformance.QueueSuite(elasticPool, anyOrder),
		"limiter":      conformance.QueueSuite(limitedQueue, promises{Unbounded: true}),
		"ticker":       conformance.QueueSuite(tickedQueue, inOrder),
		"poller":       conformance.QueueSuite(quickPoller, inOrder),
	} {
		t.Run(name, func(t *testing.T) {
			legal := 0
			for seed := range *seeds {
				o := suite.Run(t, "", conformance.Options{Seed: seed + 1, Runs: *histories / 4})
				wantPass(t, o)
				legal += o.Legal
			}
			t.Logf("%d histories legal on %d seeds", legal, *seeds)
		})
	}
}
