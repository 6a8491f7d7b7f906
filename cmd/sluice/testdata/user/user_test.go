//go:build forms

package user

import (
	"bytes"
	"context"
	"log"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/foreign"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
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

// spinning is a correct queue that waits by spinning. It calls enter in each Put, and
// pause in each round of a Get.
func spinning(enter, pause func()) conformance.Queue {
	var mu sync.Mutex
	var items []int
	return conformance.Queue{
		Put: func(_ context.Context, v int) error {
			enter()
			mu.Lock()
			defer mu.Unlock()
			items = append(items, v)
			return nil
		},
		Get: func(ctx context.Context) (v int, err error) {
			for ; v == 0 && ctx.Err() == nil; pause() {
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
	check := func() {
		if got := forms(); got != wantForms {
			panic(got)
		}
	}
	check()
	conformance.TestQueue(t, func(int) conformance.Queue { return spinning(check, func() { runtime.Gosched() }) }, unbounded, conformance.Options{Runs: 3})
}

// TestSpinsOnGoroutines has a spin that blocks and starts a goroutine in each round.
func TestSpinsOnGoroutines(t *testing.T) {
	pause := func() {
		done := make(chan struct{})
		go func() { close(done) }()
		<-done
	}
	conformance.TestQueue(t, func(int) conformance.Queue { return spinning(func() {}, pause) }, unbounded, conformance.Options{Runs: 1})
}

func TestForeignQueue(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		q := foreign.New()
		return conformance.Queue{Put: q.Put, Get: q.Get}
	}, unbounded, conformance.Options{})
}

func TestNoBubble(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue { return channel(func(bool) {}) }, unbounded, conformance.Options{Runs: 2, NoBubble: true})
}

// TestWorkerPanics has a race that ends in a panic, in a goroutine of the subject's own.
func TestWorkerPanics(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		var inside atomic.Int32
		return channel(func(bool) {
			go func() {
				if inside.Add(1) > 1 {
					panic("two workers")
				}
				inside.Add(-1)
			}()
		})
	}, unbounded, conformance.Options{})
}

func TestImpl(t *testing.T) {
	conformance.TestSubject(t, func(d spec.Dialect) spec.Subject { return impl.New(impl.Config{Dialect: d}) }, conformance.Rules{Atomic: true}, conformance.Options{})
}

// channel is a correct queue that calls before in each Put and Get.
func channel(before func(put bool)) conformance.Queue {
	items := make(chan *int, 1000)
	return conformance.Queue{
		Put: func(_ context.Context, v int) error {
			before(true)
			items <- &v
			return nil
		},
		Get: func(ctx context.Context) (int, error) {
			before(false)
			select {
			case v := <-items:
				return *v, nil
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		},
	}
}

func TestLongWork(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		slots := make([]atomic.Int32, 1<<16)
		fill := func() {
			for i := range slots {
				slots[i].Store(1)
			}
		}
		fill()
		var once sync.Once
		q := channel(func(bool) { once.Do(fill) })
		q.Stop = func() { go fill() }
		return q
	}, unbounded, conformance.Options{Runs: 1})
}

type lockedWriter struct{ sync.Mutex }

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.Lock()
	defer w.Unlock()
	return len(p), nil
}

func TestCallbackLocks(t *testing.T) {
	var w lockedWriter
	logger := log.New(&w, "", 0)
	conformance.TestQueue(t, func(int) conformance.Queue {
		return channel(func(put bool) {
			if put {
				logger.Print("under the logger's lock")
			} else {
				w.Write(nil)
			}
		})
	}, unbounded, conformance.Options{Runs: 10})
}

// lossyCounter is a counter whose ObtainNext loads and stores in one expression.
type lossyCounter struct{ n atomic.Int64 }

func (c *lossyCounter) Do(_ context.Context, call spec.Call) (r spec.Result) {
	switch call.Op {
	case spec.ReadVariable:
		r.Outputs = []tensor.Tensor{tensor.Scalar(c.n.Load())}
	case spec.ObtainNext:
		list, _ := tensor.Items[string](call.Inputs[0])
		var next int64
		step := func(n int64) int64 { next = (n + 1) % int64(len(list)); return next }
		c.n.Store(step(c.n.Load()))
		r.Outputs = []tensor.Tensor{tensor.Scalar(list[next])}
	}
	return r
}

func TestLoadInStore(t *testing.T) {
	rules := conformance.Rules{Ops: []spec.Op{spec.Variable, spec.ObtainNext, spec.ReadVariable}}
	conformance.TestSubject(t, func(spec.Dialect) spec.Subject { return new(lossyCounter) }, rules, conformance.Options{})
}

// TestDataRace has one that no history shows.
func TestDataRace(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		var mu sync.RWMutex
		calls := 0
		return channel(func(bool) {
			mu.RLock()
			defer mu.RUnlock()
			calls++
		})
	}, unbounded, conformance.Options{Runs: 10})
}

func FuzzQueue(f *testing.F) {
	seed := make([]byte, 4096)
	random := rand.NewChaCha8([32]byte{})
	for range 10 {
		random.Read(seed)
		f.Add(bytes.Clone(seed))
	}
	f.Fuzz(rapid.MakeFuzz(conformance.QueueProperty(racy, unbounded, conformance.Options{})))
}
