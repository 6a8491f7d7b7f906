package realqueues

import (
	"cmp"
	"context"
	"reflect"
	"testing"
	"time"

	"github.com/Workiva/go-datastructures/queue"

	"github.com/sluice/sluice/linearizability/conformance"
)

// Workiva's queues hold values of any type.
func integers[T any](items []T, err error) (all []int, _ error) {
	for _, item := range items {
		all = append(all, int(reflect.ValueOf(item).Int()))
	}
	return all, err
}

func TestWorkivaQueue(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		q := queue.New(int64(capacity))
		return conformance.Queue{
			Put:       func(_ context.Context, v int) error { return q.Put(v) },
			Get:       func(context.Context) (int, error) { v, err := integers(q.Get(1)); return append(v, 0)[0], err },
			GetUpTo:   func(_ context.Context, n int) ([]int, error) { return integers(q.Get(int64(n))) },
			GetWithin: func(d time.Duration) (int, error) { v, err := integers(q.Poll(1, d)); return append(v, 0)[0], err },
			Peek:      func() (int, bool) { item, _ := q.Peek(); v, ok := item.(int); return v, ok },
			Len:       func() int { return int(q.Len()) },
			Close:     func() { q.Dispose() },
		}
	}, conformance.Promises{Unbounded: true, PutIgnoresContext: true, GetIgnoresContext: true, CloseDropsItems: true}, conformance.Options{})
}

type priority int

func (p priority) Compare(other queue.Item) int { return cmp.Compare(p, other.(priority)) }

func TestWorkivaPriorityQueue(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		q := queue.NewPriorityQueue(capacity, false)
		return conformance.Queue{
			Put:     func(_ context.Context, v int) error { return q.Put(priority(v)) },
			Get:     func(context.Context) (int, error) { v, err := integers(q.Get(1)); return append(v, 0)[0], err },
			GetUpTo: func(_ context.Context, n int) ([]int, error) { return integers(q.Get(n)) },
			Peek:    func() (int, bool) { p, ok := q.Peek().(priority); return int(p), ok },
			Len:     q.Len, Close: q.Dispose,
		}
	}, conformance.Promises{Order: conformance.Priority, Unbounded: true, PutIgnoresContext: true, GetIgnoresContext: true, CloseDropsItems: true}, conformance.Options{})
}

func testRingBuffer(t *testing.T, capacities ...int) {
	promises := conformance.Promises{WeakTry: true, Capacities: capacities, PutIgnoresContext: true, GetIgnoresContext: true, CloseDropsItems: true}
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		q := queue.NewRingBuffer(uint64(capacity))
		return conformance.Queue{
			Put:    func(_ context.Context, v int) error { return q.Put(v) },
			TryPut: func(v int) bool { ok, _ := q.Offer(v); return ok },
			Get:    func(context.Context) (int, error) { item, err := q.Get(); v, _ := item.(int); return v, err },
			Close:  q.Dispose,
		}
	}, promises, conformance.Options{Spins: true, Runs: 100})
}

// It rounds a capacity up to a power of two.
func TestWorkivaRingBuffer(t *testing.T) { testRingBuffer(t, 2, 4, 8) }
