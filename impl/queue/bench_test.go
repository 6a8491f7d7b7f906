package queue_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/sluice/sluice/impl/queue"
)

const benchCapacity = 128

// A pipe is what the benchmarks drive: a queue, or its peer, a channel.
type pipe interface {
	Enqueue(ctx context.Context, item int) error
	Dequeue(ctx context.Context) (int, error)
}

type channel chan int

func (c channel) Enqueue(ctx context.Context, item int) error {
	select {
	case c <- item:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c channel) Dequeue(ctx context.Context) (int, error) {
	select {
	case item := <-c:
		return item, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// eachPipe runs a benchmark on each kind of queue and on a channel. They all use
// b.Context, which is cancellable.
func eachPipe(b *testing.B, run func(b *testing.B, p pipe)) {
	for _, k := range kinds {
		b.Run(k.name, func(b *testing.B) { run(b, k.make(b, queue.Config{Capacity: benchCapacity})) })
	}
	b.Run("channel", func(b *testing.B) { run(b, make(channel, benchCapacity)) })
}

// scramble spreads the items, which are also their own priorities.
func scramble(i int) int { return int(uint32(i) * 2654435761 >> 1) }

// BenchmarkRoundTrip puts one element in and takes it out.
func BenchmarkRoundTrip(b *testing.B) {
	eachPipe(b, func(b *testing.B, p pipe) {
		b.ReportAllocs()
		ctx := b.Context()
		for i := 0; b.Loop(); i++ {
			if err := p.Enqueue(ctx, scramble(i)); err != nil {
				b.Fatal(err)
			}
			if _, err := p.Dequeue(ctx); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkContended times one element's way from any of 4 producers to any of
// 4 consumers.
func BenchmarkContended(b *testing.B) {
	const workers = 4
	eachPipe(b, func(b *testing.B, p pipe) {
		b.ReportAllocs()
		ctx := b.Context()
		var wg sync.WaitGroup
		for w := range workers {
			wg.Go(func() {
				for i := w; i < b.N; i += workers {
					if err := p.Enqueue(ctx, scramble(i)); err != nil {
						b.Error(err)
					}
				}
			})
			wg.Go(func() {
				for i := w; i < b.N; i += workers {
					if _, err := p.Dequeue(ctx); err != nil {
						b.Error(err)
					}
				}
			})
		}
		wg.Wait()
	})
}

// announcing is a context that says when a call is about to wait for it. A
// queue asks for Done only once the call is in its line.
type announcing struct {
	context.Context
	parking chan<- struct{}
}

func (a announcing) Done() <-chan struct{} {
	a.parking <- struct{}{}
	return a.Context.Done()
}

// BenchmarkCancel cancels one of many parked calls, from anywhere in the line,
// and parks another in its place. Waking one of 100,000 goroutines misses every
// cache, so compare with the channel, which also unlinks in constant time.
func BenchmarkCancel(b *testing.B) {
	for _, parked := range []int{100, 100_000} {
		b.Run(fmt.Sprint("parked=", parked), func(b *testing.B) {
			b.Run("fifo", func(b *testing.B) { cancelAmong(b, fifo.make(b, queue.Config{}), parked) })
			b.Run("channel", func(b *testing.B) { cancelAmong(b, make(channel), parked) })
		})
	}
}

func cancelAmong(b *testing.B, p pipe, parked int) {
	parking := make(chan struct{})
	cancels := make([]context.CancelFunc, parked)
	var wg sync.WaitGroup
	b.Cleanup(wg.Wait) // b.Context has ended by then
	for i := range parked {
		wg.Go(func() {
			for b.Context().Err() == nil {
				var ctx context.Context
				ctx, cancels[i] = context.WithCancel(b.Context())
				p.Dequeue(announcing{ctx, parking})
			}
		})
		<-parking
	}
	for i := 0; b.Loop(); i++ {
		cancels[scramble(i)%parked]()
		<-parking
	}
}
