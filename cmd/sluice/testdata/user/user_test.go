//go:build forms

package user

import (
	"context"
	"runtime"
	"sync"
	"testing"

	"example.com/foreign"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/spec"
)

var unbounded = conformance.Promises{Unbounded: true}

func racy(int) conformance.Queue {
	q := New()
	return conformance.Queue{Put: q.Put, Get: q.Get}
}

func TestQueue(t *testing.T) { conformance.TestQueue(t, racy, unbounded, conformance.Options{}) }

func TestProperty(t *testing.T) {
	rapid.Check(t, conformance.QueueProperty(racy, unbounded, conformance.Options{}))
}

// spinning is a correct queue that waits by spinning, and calls enter in each Put.
func spinning(enter func() (leave func())) conformance.Queue {
	var mu sync.Mutex
	var items []int
	return conformance.Queue{
		Put: func(_ context.Context, v int) error {
			defer enter()()
			mu.Lock()
			defer mu.Unlock()
			items = append(items, v)
			return nil
		},
		Get: func(ctx context.Context) (v int, err error) {
			for ; v == 0 && ctx.Err() == nil; runtime.Gosched() {
				if mu.Lock(); len(items) > 0 {
					v, items = items[0], items[1:]
				}
				mu.Unlock()
			}
			if v == 0 {
				err = ctx.Err()
			}
			return v, err
		},
	}
}

func TestForms(t *testing.T) {
	check := func() func() {
		if got := forms(); got != wantForms {
			panic(got)
		}
		return func() {}
	}
	check()
	conformance.TestQueue(t, func(int) conformance.Queue { return spinning(check) }, unbounded, conformance.Options{Runs: 3})
}

func TestHiddenLock(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		var guard foreign.Guard
		items := make(chan int, 1000)
		return conformance.Queue{
			Put: func(_ context.Context, v int) error {
				guard.Enter()
				defer guard.Leave()
				items <- v
				return nil
			},
			Get: func(ctx context.Context) (int, error) {
				select {
				case v := <-items:
					return v, nil
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			},
		}
	}, unbounded, conformance.Options{Runs: 10})
}

func TestImpl(t *testing.T) {
	conformance.TestSubject(t, func(d spec.Dialect) spec.Subject { return impl.New(impl.Config{Dialect: d}) }, conformance.Rules{Atomic: true}, conformance.Options{})
}
