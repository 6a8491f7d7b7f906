package conformance_test

import (
	"context"
	"testing"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/spec"
)

// newBatchQueue is the glue for package queue.
func newBatchQueue(c conformance.BatchConfig) conformance.BatchQueue {
	config := queue.Config{
		Name: c.Name, Dialect: c.Dialect, Capacity: c.Capacity,
		MinAfterDequeue: c.MinAfterDequeue, Seed: c.Seed, Seed2: c.Seed2,
	}
	if c.Capacity == 0 {
		config.Capacity = queue.ZeroCapacity
	}
	var q *queue.Queue[int64]
	var err error
	switch c.Kind {
	case spec.FIFOQueue:
		q, err = queue.NewFIFO[int64](config)
	case spec.RandomShuffleQueue:
		q, err = queue.NewShuffle[int64](config)
	case spec.PriorityQueue:
		q, err = queue.NewPriority(config, c.Priority)
	}
	if err != nil {
		panic(err) // the suite reports it
	}
	return conformance.BatchQueue{
		Enqueue: q.Enqueue,
		EnqueueMany: func(ctx context.Context, elements []int64) error {
			_, err := q.EnqueueMany(ctx, elements)
			return err
		},
		Dequeue: q.Dequeue, DequeueMany: q.DequeueMany, DequeueUpTo: q.DequeueUpTo,
		Close: func(_ context.Context, cancelPendingEnqueues bool) error {
			if cancelPendingEnqueues {
				q.CloseAndCancel()
				return nil
			}
			return q.Close()
		},
		Size: q.Size, IsClosed: q.IsClosed,
	}
}

// checkBatchQueue is the body of a test such as TestMyQueue.
func checkBatchQueue(t *testing.T) {
	conformance.TestBatchQueue(t, newBatchQueue, conformance.Rules{Atomic: true, Messages: true}, conformance.Options{Runs: 50})
}

func ExampleTestBatchQueue() {
	goTest("TestBatchQueue/stepped") // as go test -run does; that test calls checkBatchQueue
	// Output: --- PASS: TestBatchQueue
}
