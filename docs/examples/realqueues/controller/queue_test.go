// Package controller tests controller-runtime's priority queue. It is a module of
// its own because it takes minutes to build, and is tried at several versions.
package controller

import (
	"context"
	"errors"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/sluice/sluice/linearizability/conformance"
)

func TestPriorityQueue(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		q := priorityqueue.New[int]("")
		stop := sync.OnceFunc(q.ShutDown)
		return conformance.Queue{
			Put: func(_ context.Context, v int) error { q.Add(v); return nil },
			Get: func(context.Context) (int, error) {
				v, _ := q.Get() // which may give an element and report the shutdown too
				if v == 0 {
					return 0, errors.New("shut down")
				}
				q.Done(v)
				return v, nil
			},
			Close: stop, Stop: stop, Len: q.Len,
		}
	}, conformance.Promises{
		Unbounded: true, PutIgnoresContext: true, GetIgnoresContext: true, LatePut: conformance.LatePutDropped, CloseDropsItems: true,
	}, conformance.Options{})
}
