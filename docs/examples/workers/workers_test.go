package workers

import (
	"context"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability/conformance"
)

// few keeps these examples quick.
var few = conformance.Options{Runs: 40}

func TestPool(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		pool, done := NewPool(), make(chan int, 2048)
		return conformance.Queue{
			Put:  func(_ context.Context, v int) error { pool.Submit(func() { done <- v }); return nil },
			Get:  conformance.Channels(nil, done).Get,
			Stop: pool.Stop,
		}
	}, conformance.Promises{Unbounded: true, Order: conformance.Unordered}, few)
}

func TestBatcher(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		ctx, stop := context.WithCancel(context.Background())
		in, out := make(chan int), make(chan int, 2048)
		go Batch(ctx, in, 3, 50*time.Millisecond, func(batch []int) {
			for _, v := range batch {
				out <- v
			}
		})
		q := conformance.Channels(in, out)
		return conformance.Queue{Put: q.Put, Get: q.Get, Stop: stop}
	}, conformance.Promises{Unbounded: true}, few)
}
