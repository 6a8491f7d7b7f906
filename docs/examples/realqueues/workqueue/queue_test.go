package workqueue

import (
	"context"
	"errors"
	"testing"

	"k8s.io/client-go/util/workqueue"

	"github.com/sluice/sluice/linearizability/conformance"
)

// With keys that all differ, and Done at once, it is an ordinary queue.
func TestAsOrdinaryQueue(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		q := workqueue.NewTyped[int]()
		return conformance.Queue{
			Put: func(_ context.Context, v int) error { q.Add(v); return nil },
			Get: func(context.Context) (int, error) {
				v, down := q.Get()
				if down {
					return 0, errors.New("shut down")
				}
				q.Done(v)
				return v, nil
			},
			Close: q.ShutDown, Stop: q.ShutDown, Len: q.Len,
		}
	}, conformance.Promises{Unbounded: true, PutIgnoresContext: true, GetIgnoresContext: true, LatePut: conformance.LatePutDropped}, conformance.Options{})
}
