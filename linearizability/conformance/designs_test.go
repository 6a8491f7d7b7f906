package conformance_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/linearizability/conformance"
)

// This file holds correct queues that are built in other ways than the channel
// and Cond queues with planted bugs. The suite must accept them all.

var errClosed = errors.New("closed")

// semaphoreQueue counts free slots and elements with two channels, around a
// locked slice. take chooses the index of the element to give.
func semaphoreQueue(take func(items []int) int) func(int) conformance.Queue {
	return func(capacity int) conformance.Queue {
		var mu sync.Mutex
		var items []int
		used, ready := make(chan struct{}, capacity), make(chan struct{}, capacity)
		return conformance.Queue{
			Put: func(ctx context.Context, v int) error {
				select {
				case used <- struct{}{}:
				case <-ctx.Done():
					return ctx.Err()
				}
				mu.Lock()
				items = append(items, v)
				mu.Unlock()
				ready <- struct{}{}
				return nil
			},
			Get: func(ctx context.Context) (int, error) {
				select {
				case <-ready:
				case <-ctx.Done():
					return 0, ctx.Err()
				}
				mu.Lock()
				i := take(items)
				v := items[i]
				items = slices.Delete(items, i, i+1)
				mu.Unlock()
				<-used
				return v, nil
			},
		}
	}
}

func smallest(items []int) int { return slices.Index(items, slices.Min(items)) }
func newest(items []int) int   { return len(items) - 1 }

// pumpQueue is an unbounded queue that a goroutine owns. Closing it ends the
// goroutine, and with it the elements.
func pumpQueue(int) conformance.Queue {
	life, stop := context.WithCancel(context.Background())
	in, out := make(chan int), make(chan int)
	go func() {
		var items []int
		for {
			var to chan int
			var head int
			if len(items) > 0 {
				to, head = out, items[0]
			}
			select {
			case v := <-in:
				items = append(items, v)
			case to <- head:
				items = items[1:]
			case <-life.Done():
				return
			}
		}
	}()
	return conformance.Queue{
		Put: func(ctx context.Context, v int) error {
			if life.Err() != nil {
				return errClosed
			}
			select {
			case in <- v:
				return nil
			case <-life.Done():
				return errClosed
			case <-ctx.Done():
				return ctx.Err()
			}
		},
		Get: func(ctx context.Context) (int, error) {
			select {
			case v := <-out:
				return v, nil
			case <-life.Done():
				return 0, errClosed
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		},
		Close: stop,
		Stop:  stop,
	}
}

var pollingQueue = pollingEvery(func(int) time.Duration { return 200 * time.Millisecond })

// pollingEvery sleeps and tries again, as the client of a remote queue might.
func pollingEvery(delay func(try int) time.Duration) func(int) conformance.Queue {
	return func(capacity int) conformance.Queue {
		items := make(chan int, capacity)
		return conformance.Queue{
			Put: func(ctx context.Context, v int) error {
				for try := 0; ctx.Err() == nil; try++ {
					select {
					case items <- v:
						return nil
					default:
						time.Sleep(delay(try))
					}
				}
				return ctx.Err()
			},
			Get: func(ctx context.Context) (int, error) {
				for try := 0; ctx.Err() == nil; try++ {
					select {
					case v := <-items:
						return v, nil
					default:
						time.Sleep(delay(try))
					}
				}
				return 0, ctx.Err()
			},
		}
	}
}

// gracefulQueue closes its channel once the producers that it has admitted are
// done. With await, Close waits for that.
func gracefulQueue(await bool) func(int) conformance.Queue {
	return func(capacity int) conformance.Queue {
		var mu sync.Mutex
		var closing bool
		var producers sync.WaitGroup
		items := make(chan int, capacity)
		return conformance.Queue{
			Put: func(ctx context.Context, v int) error {
				mu.Lock()
				if closing {
					mu.Unlock()
					return errClosed
				}
				producers.Add(1)
				mu.Unlock()
				defer producers.Done()
				select {
				case items <- v:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			},
			Get: func(ctx context.Context) (int, error) {
				select {
				case v, ok := <-items:
					if !ok {
						return 0, errClosed
					}
					return v, nil
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			},
			Close: func() {
				mu.Lock()
				closing = true
				mu.Unlock()
				done := make(chan struct{})
				go func() {
					producers.Wait()
					close(items)
					close(done)
				}()
				if await {
					<-done
				}
			},
			Len: func() int { return len(items) },
		}
	}
}

func chanQueue(fault Fault) func(int) conformance.Queue {
	return func(capacity int) conformance.Queue {
		q := NewChan(capacity, fault)
		return conformance.Queue{Put: q.Put, Get: q.Get, Close: q.Close, Len: q.Len}
	}
}

func condQueue(fault Fault) func(int) conformance.Queue {
	return func(capacity int) conformance.Queue {
		q := NewCond(capacity, fault)
		return conformance.Queue{Put: q.Put, Get: q.Get, Close: q.Close, Len: q.Len}
	}
}

// All that the channel and Cond queues can promise.
var (
	chanPromises = conformance.Promises{Fair: true, Rendezvous: true}
	condPromises = conformance.Promises{StrictCancel: true, StrictClose: true}
)

func batchQueue(fault Fault) func(conformance.BatchConfig) conformance.BatchQueue {
	return func(c conformance.BatchConfig) conformance.BatchQueue {
		q := NewBatch(batchConfig{
			Capacity: c.Capacity, MinAfterDequeue: c.MinAfterDequeue, Seed: c.Seed, Seed2: c.Seed2, Priority: c.Priority,
		}, fault)
		return conformance.BatchQueue{
			Enqueue:     func(ctx context.Context, v int64) error { return q.EnqueueMany(ctx, []int64{v}) },
			EnqueueMany: q.EnqueueMany,
			Dequeue: func(ctx context.Context) (int64, error) {
				items, err := q.DequeueMany(ctx, 1, false)
				if err != nil {
					return 0, err
				}
				return items[0], nil
			},
			DequeueMany: func(ctx context.Context, n int) ([]int64, error) { return q.DequeueMany(ctx, n, false) },
			DequeueUpTo: func(ctx context.Context, n int) ([]int64, error) { return q.DequeueMany(ctx, n, true) },
			Close:       func(_ context.Context, cancelPending bool) error { return q.Close(cancelPending) },
			Size:        q.Size,
			IsClosed:    q.IsClosed,
		}
	}
}
