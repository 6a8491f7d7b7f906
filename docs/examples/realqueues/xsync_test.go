package realqueues

import (
	"context"
	"testing"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/sluice/sluice/linearizability/conformance"
)

func mpmc(capacity int) conformance.Queue {
	q := xsync.NewMPMCQueue[int](capacity)
	return conformance.Queue{TryPut: q.TryEnqueue, TryGet: q.TryDequeue}
}

// It rounds a capacity up to a power of two.
var powersOfTwo = []int{1, 2, 4, 64}

func TestMPMC(t *testing.T) {
	conformance.TestQueue(t, mpmc, conformance.Promises{WeakTry: true, Capacities: powersOfTwo}, conformance.Options{})
}

func TestSPSC(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		q := xsync.NewSPSCQueue[int](capacity)
		return conformance.Queue{TryPut: q.TryEnqueue, TryGet: q.TryDequeue}
	}, conformance.Promises{OneProducer: true, OneConsumer: true}, conformance.Options{})
}

// Each new queue has 4,096 WaitGroups, which take a bubble 40 ms to make.
func TestUMPSC(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		q := xsync.NewUMPSCQueue[int]()
		return conformance.Queue{
			Put: func(_ context.Context, v int) error { q.Enqueue(v); return nil },
			Get: func(context.Context) (int, error) { return q.Dequeue(), nil },
		}
	}, conformance.Promises{Unbounded: true, OneConsumer: true, PutIgnoresContext: true, GetIgnoresContext: true}, conformance.Options{Runs: 20})
}
