package linearizability_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// A race is a long workload on one queue of impl, with batches of up to 4, a
// cancellation for one call in ten, and a close near the end.
type race struct {
	kind           spec.Op
	clients, calls int
	capacity       int64
	priorities     int64 // how many different ones there are
	shuffleSeed    int64
	seed           uint64
}

// record runs the workload with really racing goroutines. Whenever all of them
// are parked it records an idle and cancels one, so that the run goes on.
func (w race) record(t *testing.T) (h *history.History) {
	synctest.Test(t, func(t *testing.T) {
		r := linearizability.NewRecorder(impl.New(impl.Config{}), history.Header{Name: string(w.kind)})
		attrs := spec.Attrs{
			ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()},
			Capacity: w.capacity, Seed: w.shuffleSeed,
		}
		if w.kind == spec.PaddingFIFOQueue {
			attrs.Shapes[0] = tensor.Partial(-1)
		}
		if result := r.Do(t.Context(), spec.Call{ID: 1, Op: w.kind, Attrs: attrs}); result.Err() != nil {
			t.Fatal(result.Err())
		}
		var lastID atomic.Int64
		lastID.Store(1)
		cancels := make([]atomic.Pointer[context.CancelFunc], w.clients)
		var running atomic.Int64
		var clients sync.WaitGroup
		running.Store(int64(w.clients))
		for client := range w.clients {
			clients.Go(func() {
				defer running.Add(-1)
				rng := rand.New(rand.NewPCG(w.seed, uint64(client)))
				for id := lastID.Add(1); id <= int64(w.calls); id = lastID.Add(1) {
					ctx, cancel := context.WithCancel(t.Context())
					cancels[client].Store(&cancel)
					if rng.IntN(10) == 0 {
						go func(delay int) {
							for range delay {
								runtime.Gosched()
							}
							cancel()
						}(rng.IntN(4))
					}
					r.Client(client).Do(ctx, w.call(rng, id))
					cancel()
					if rng.IntN(2) == 0 {
						runtime.Gosched()
					}
				}
			})
		}
		for victim := 0; running.Load() > 0; victim++ {
			synctest.Wait()
			r.Idle()
			if cancel := cancels[victim%w.clients].Load(); cancel != nil {
				(*cancel)()
			}
		}
		clients.Wait()
		h = r.History()
	})
	return h
}

func (w race) call(rng *rand.Rand, id int64) spec.Call {
	call := spec.Call{ID: spec.ID(id), On: 1}
	n := 1 + rng.Int64N(4)
	priorities, values := make([]int64, n), make([]int64, n)
	for i := range values {
		priorities[i], values[i] = rng.Int64N(max(1, w.priorities)), 4*id+int64(i)
	}
	switch choice := rng.IntN(21); {
	case id == int64(w.calls)*99/100:
		call.Op, call.Attrs.CancelPendingEnqueues = spec.QueueClose, choice%2 == 0
	case choice < 5:
		call.Op, call.Inputs = spec.QueueEnqueue, []tensor.Tensor{tensor.Scalar(priorities[0]), tensor.Scalar(values[0])}
	case choice < 10:
		call.Op, call.Inputs = spec.QueueEnqueueMany, []tensor.Tensor{tensor.Vector(priorities...), tensor.Vector(values...)}
	case choice < 15:
		call.Op = spec.QueueDequeue
	case choice < 18:
		call.Op, call.Attrs.N = spec.QueueDequeueMany, n
	case choice < 20:
		call.Op, call.Attrs.N = spec.QueueDequeueUpTo, n
	default:
		call.Op = spec.QueueSize
	}
	if call.Inputs != nil && w.kind != spec.PriorityQueue {
		call.Inputs = call.Inputs[1:]
	}
	if call.Inputs != nil && w.kind == spec.PaddingFIFOQueue {
		call.Inputs[0] = widen(call.Inputs[0], 1+rng.IntN(3))
	}
	return call
}

// widen repeats each item of an int64 tensor along a new last dimension.
func widen(t tensor.Tensor, width int) tensor.Tensor {
	items, _ := tensor.Items[int64](t)
	var wide []int64
	for _, item := range items {
		wide = append(wide, slices.Repeat([]int64{item}, width)...)
	}
	t, _ = tensor.New(append(t.Shape(), width), wide)
	return t
}
