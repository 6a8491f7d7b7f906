package impl_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/impl/tensorqueue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

func queueNamed(name string) tensorqueue.Config {
	return tensorqueue.Config{Name: name, Types: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()}}
}

func lookUp(t *testing.T, r *impl.Resources, container string, config tensorqueue.Config) *tensorqueue.Queue {
	t.Helper()
	q, err := r.Queue(container, config)
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func TestSharingNeedsAgreement(t *testing.T) {
	type config = tensorqueue.Config
	same := func(*config) {}
	seeded := func(c *config) { c.Kind, c.Seed, c.Seed2 = tensorqueue.RandomShuffle, 7, 11 }
	unseeded := func(c *config) { c.Kind = tensorqueue.RandomShuffle }
	padding := func(dims ...int) func(*config) {
		return func(c *config) { c.Kind, c.Shapes[0] = tensorqueue.PaddingFIFO, tensor.Partial(dims...) }
	}
	for _, tt := range []struct {
		name         string
		first, later func(*config)
		mismatch     string // empty if they agree
	}{
		{"the same", same, same, ""},
		{"another spelling of no limit", same, func(c *config) { c.Capacity = -5 }, ""},
		{"the largest capacity", same, func(c *config) { c.Capacity = queue.MaxCapacity }, ""},
		{"the same seeds", seeded, seeded, ""},
		{"seeds left open", seeded, unseeded, ""},
		{"compatible shapes", padding(-1, 2), padding(3, -1), ""},
		{"kind", same, padding(), "kind FIFOQueue, but the request is for PaddingFIFOQueue"},
		{"capacity", same, func(c *config) { c.Capacity = queue.ZeroCapacity }, "capacity 2147483647, but the request is for 0"},
		{"floor", unseeded, func(c *config) { unseeded(c); c.MinAfterDequeue = 1 }, "min_after_dequeue 0, but the request is for 1"},
		{"one seed", seeded, func(c *config) { seeded(c); c.Seed = 0 }, "seeds [7 11], but the request is for [0 11]"},
		{"seeds for an unseeded queue", unseeded, seeded, "seeds [0 0], but the request is for [7 11]"},
		{"types", same, func(c *config) { c.Types[0] = tensor.Bool }, "types [int64], but the request is for [bool]"},
		{"shapes", same, func(c *config) { c.Shapes[0] = tensor.Partial(2) }, "shapes [[]], but the request is for [[2]]"},
		{"no shapes", same, func(c *config) { c.Shapes = nil }, "shapes [[]], but the request is for []"},
		{"incompatible shapes", padding(-1), padding(3, 1), "shapes [[?]], but the request is for [[3,1]]"},
	} {
		r := impl.New(impl.Config{})
		first, later := queueNamed("q"), queueNamed("q")
		tt.first(&first)
		tt.later(&later)
		made := lookUp(t, r, "", first)
		clear(first.Types) // the slices are still the caller's
		clear(first.Shapes)

		found, err := r.Queue("", later)
		if tt.mismatch == "" && found != made {
			t.Errorf("%s: got another queue and %v, want the first", tt.name, err)
		}
		if tt.mismatch != "" && (found != nil || !errors.Is(err, status.InvalidArgument) || !strings.Contains(err.Error(), tt.mismatch)) {
			t.Errorf("%s: got %v, want INVALID_ARGUMENT with %q", tt.name, err, tt.mismatch)
		}
	}
}

func TestRefusedQueueTakesNoName(t *testing.T) {
	r := impl.New(impl.Config{})
	shapeless, tf0 := queueNamed("q"), queueNamed("q")
	shapeless.Kind, shapeless.Shapes = tensorqueue.Priority, nil
	tf0.Dialect = spec.TF0
	for _, tt := range []struct {
		container string
		config    tensorqueue.Config
		cause     string
	}{
		{"", shapeless, "needs a shape"},
		{"", tf0, "dialect tf0"},
		{"", queueNamed("_q"), "starts with _"},
		{"a b", queueNamed("q"), "container"},
		{"a\n", queueNamed(""), "container"},
		{"é", queueNamed("q"), "container"},
	} {
		if _, err := r.Queue(tt.container, tt.config); !errors.Is(err, status.InvalidArgument) || !strings.Contains(err.Error(), tt.cause) {
			t.Errorf("got %v, want INVALID_ARGUMENT with %q", err, tt.cause)
		}
		if err := r.Delete(tt.container, tt.config.Name); !errors.Is(err, status.NotFound) {
			t.Errorf("after the refusal for %q, Delete gives %v, want NOT_FOUND", tt.cause, err)
		}
	}
}

func TestRacingLookupsGiveOneQueue(t *testing.T) {
	r := impl.New(impl.Config{})
	var found [8]*tensorqueue.Queue
	var wg sync.WaitGroup
	for i := range found {
		wg.Go(func() { found[i], _ = r.Queue("A-z_0.9/", queueNamed("q")) })
	}
	wg.Wait()
	for _, q := range found {
		if q == nil || q != found[0] {
			t.Fatalf("got the queues %v, want one", found)
		}
	}
}

func TestPrivateQueueGoesAwayWithItsCreator(t *testing.T) {
	r := impl.New(impl.Config{})
	if a, b := lookUp(t, r, "", queueNamed("")), lookUp(t, r, "", queueNamed("")); a == b {
		t.Error("two unnamed queues are one")
	}
	private, shared := weak.Make(lookUp(t, r, "", queueNamed(""))), weak.Make(lookUp(t, r, "", queueNamed("q")))
	runtime.GC()
	if private.Value() != nil || shared.Value() == nil {
		t.Errorf("private is alive: %t, shared: %t; want false and true", private.Value() != nil, shared.Value() != nil)
	}
	runtime.KeepAlive(r)
}

func TestDeleteAndResetOnlyFreeNames(t *testing.T) {
	for _, reset := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r := impl.New(impl.Config{})
			old := lookUp(t, r, "a", queueNamed("q"))
			neighbour, elsewhere := lookUp(t, r, "a", queueNamed("r")), lookUp(t, r, "b", queueNamed("q"))
			parked := make(chan error)
			go func() {
				_, err := old.Dequeue(t.Context())
				parked <- err
			}()
			synctest.Wait()

			if reset {
				r.Reset("a")
			} else if err := r.Delete("a", "q"); err != nil {
				t.Error(err)
			}
			if lookUp(t, r, "a", queueNamed("q")) == old {
				t.Error("the name is still bound")
			}
			if freed := lookUp(t, r, "a", queueNamed("r")) != neighbour; freed != reset {
				t.Errorf("another name in the container was freed: %t, want %t", freed, reset)
			}
			if lookUp(t, r, "b", queueNamed("q")) != elsewhere {
				t.Error("a name in another container was freed")
			}
			if err := errors.Join(old.Enqueue(t.Context(), tensor.Scalar[int64](1)), <-parked); err != nil {
				t.Errorf("the old queue does not carry on: %v", err)
			}
		})
	}
}

func TestParkedCountsEachWaitingCallOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := impl.New(impl.Config{})
		ctx, cancel := context.WithCancel(t.Context())
		for i, name := range []string{"shared", "shared", ""} {
			id := spec.ID(i + 1)
			r.Do(ctx, spec.Call{ID: id, Op: spec.FIFOQueue, Attrs: spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, SharedName: name}})
			go r.Do(ctx, spec.Call{ID: 10 + id, Op: spec.QueueDequeue, On: id})
		}
		go r.Do(ctx, spec.Call{ID: 20, Op: spec.QueueEnqueue, On: 3, Inputs: []tensor.Tensor{tensor.Scalar[int64](1)}})
		if synctest.Wait(); r.Parked() != 4 {
			t.Errorf("%d calls are parked at capacity 0, want 4", r.Parked())
		}
		cancel()
		if synctest.Wait(); r.Parked() != 0 {
			t.Errorf("%d calls are parked after their cancellation", r.Parked())
		}
	})
}

func TestSeamChecksQueueCalls(t *testing.T) {
	const fifo, dataset, iterator, unknown = 1, 2, 3, 9
	one := []tensor.Tensor{tensor.Scalar[int64](1)}
	sized := func(capacity, floor int64) spec.Attrs {
		return spec.Attrs{
			ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()},
			Capacity: capacity, MinAfterDequeue: floor,
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, tt := range map[string]struct {
		dialect spec.Dialect
		call    spec.Call
		want    status.Code
	}{
		"unknown handle":             {call: spec.Call{Op: spec.QueueSize, On: unknown}, want: status.NotFound},
		"dataset as a queue":         {call: spec.Call{Op: spec.QueueSize, On: dataset}, want: status.InvalidArgument},
		"queue as a dataset":         {call: spec.Call{Op: spec.MakeIterator, On: fifo}, want: status.InvalidArgument},
		"queue as a checkpoint":      {call: spec.Call{Op: spec.DeserializeIterator, On: iterator, Attrs: spec.Attrs{Checkpoint: fifo}}, want: status.InvalidArgument},
		"inputs to a close":          {call: spec.Call{Op: spec.QueueClose, On: fifo, Inputs: one}, want: status.InvalidArgument},
		"inputs to a constructor":    {call: spec.Call{Op: spec.FIFOQueue, Attrs: sized(1, 0), Inputs: one}, want: status.InvalidArgument},
		"huge n":                     {call: spec.Call{Op: spec.QueueDequeueMany, On: fifo, Attrs: spec.Attrs{N: 1 << 32}}, want: status.InvalidArgument},
		"hugely negative n":          {call: spec.Call{Op: spec.QueueDequeueUpTo, On: fifo, Attrs: spec.Attrs{N: -1 << 32}}, want: status.InvalidArgument},
		"huge n in tf0":              {spec.TF0, spec.Call{Op: spec.QueueDequeueUpTo, On: fifo, Attrs: spec.Attrs{N: 1 << 32}}, status.Unimplemented},
		"huge capacity":              {call: spec.Call{Op: spec.FIFOQueue, Attrs: sized(1<<31, 0)}, want: status.InvalidArgument},
		"huge floor":                 {call: spec.Call{Op: spec.RandomShuffleQueue, Attrs: sized(-1, 1<<32)}, want: status.InvalidArgument},
		"most negative capacity":     {call: spec.Call{Op: spec.RandomShuffleQueue, Attrs: sized(math.MinInt64, 5)}},
		"another op's attribute":     {call: spec.Call{Op: spec.FIFOQueue, Attrs: sized(1, 5)}},
		"close with cancel, at once": {call: spec.Call{Op: spec.QueueClose, On: fifo, Attrs: spec.Attrs{CancelPendingEnqueues: true}}},
	} {
		r := impl.New(impl.Config{Dialect: tt.dialect})
		r.Do(t.Context(), spec.Call{ID: fifo, Op: spec.FIFOQueue, Attrs: sized(1, 0)})
		r.Do(t.Context(), spec.Call{ID: dataset, Op: spec.RangeDataset, Attrs: spec.Attrs{Step: 1}})
		r.Do(t.Context(), spec.Call{ID: iterator, Op: spec.MakeIterator, On: dataset})
		tt.call.ID = 4

		if got := r.Do(ended, tt.call); got.Code != status.Cancelled {
			t.Errorf("%s, already cancelled: got %v, want CANCELLED", name, got)
		}
		closed := r.Do(t.Context(), spec.Call{ID: 5, Op: spec.QueueIsClosed, On: fifo})
		made := r.Do(t.Context(), spec.Call{ID: 6, Op: spec.QueueSize, On: tt.call.ID})
		if !closed.Equal(spec.Result{Outputs: []tensor.Tensor{tensor.Scalar(false)}}) || made.Code != status.NotFound {
			t.Errorf("%s, already cancelled: it had an effect (closed: %v, size of what it made: %v)", name, closed, made)
		}
		if got := r.Do(t.Context(), tt.call); got.Code != tt.want {
			t.Errorf("%s: got %v %q, want %v", name, got, got.Message, tt.want)
		}
	}
}
