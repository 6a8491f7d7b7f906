package queue_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/spec/status"
)

// A kind is one of the three queues, of ints that are their own priorities.
type kind struct {
	name, tfName string
	new          func(queue.Config) (*queue.Queue[int], error)
}

var (
	fifo     = kind{"fifo", "FIFOQueue", queue.NewFIFO[int]}
	shuffle  = kind{"shuffle", "RandomShuffleQueue", queue.NewShuffle[int]}
	priority = kind{"priority", "PriorityQueue", func(config queue.Config) (*queue.Queue[int], error) {
		return queue.NewPriority(config, func(item int) int64 { return int64(item) })
	}}
	kinds = []kind{fifo, shuffle, priority}
)

// make returns a queue named q that holds items.
func (k kind) make(t testing.TB, config queue.Config, items ...int) *queue.Queue[int] {
	t.Helper()
	config.Name = "q"
	q, err := k.new(config)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := q.EnqueueMany(t.Context(), items); err != nil {
		t.Fatal(err)
	}
	return q
}

// each runs a test in a bubble for each of the given kinds.
func each(t *testing.T, kinds []kind, test func(*testing.T, kind)) {
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, k) }) })
	}
}

// A pending is a call that runs in a goroutine of its own.
type pending struct {
	t      *testing.T
	cancel context.CancelFunc
	done   chan struct{}
	items  []int // those that it moved
	err    error
}

// start returns once call has ended or parked.
func start(t *testing.T, call func(context.Context) ([]int, error)) *pending {
	ctx, cancel := context.WithCancel(t.Context())
	p := &pending{t: t, cancel: cancel, done: make(chan struct{})}
	go func() {
		p.items, p.err = call(ctx)
		close(p.done)
	}()
	synctest.Wait()
	return p
}

func enqueueMany(t *testing.T, q *queue.Queue[int], items ...int) *pending {
	return start(t, func(ctx context.Context) ([]int, error) {
		n, err := q.EnqueueMany(ctx, items)
		return items[:n], err
	})
}

func enqueue(t *testing.T, q *queue.Queue[int], item int) *pending {
	return start(t, func(ctx context.Context) ([]int, error) { return one(item, q.Enqueue(ctx, item)) })
}

func dequeue(t *testing.T, q *queue.Queue[int]) *pending {
	return start(t, func(ctx context.Context) ([]int, error) { return one(q.Dequeue(ctx)) })
}

func one(item int, err error) ([]int, error) {
	if err != nil {
		return nil, err
	}
	return []int{item}, nil
}

func dequeueMany(t *testing.T, q *queue.Queue[int], n int) *pending {
	return start(t, func(ctx context.Context) ([]int, error) { return q.DequeueMany(ctx, n) })
}

func dequeueUpTo(t *testing.T, q *queue.Queue[int], n int) *pending {
	return start(t, func(ctx context.Context) ([]int, error) { return q.DequeueUpTo(ctx, n) })
}

func closeQueue(t *testing.T, q *queue.Queue[int]) *pending {
	return start(t, func(context.Context) ([]int, error) { return nil, q.Close() })
}

func (p *pending) ended() bool {
	synctest.Wait()
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *pending) wantParked() *pending {
	p.t.Helper()
	if p.ended() {
		p.t.Fatalf("the call ended with %v, %v; want it parked", p.items, p.err)
	}
	return p
}

// want checks that the call has ended with code, after moving items.
func (p *pending) want(code status.Code, items ...int) *pending {
	p.t.Helper()
	if !p.ended() {
		p.t.Fatalf("the call is parked, want %v, %v", items, code)
	}
	if status.CodeOf(p.err) != code || !slices.Equal(p.items, items) {
		p.t.Fatalf("got %v, %v (%v); want %v, %v", p.items, status.CodeOf(p.err), p.err, items, code)
	}
	return p
}

// because checks the text of the failure, and that it matches cause but not the
// other usual one.
func (p *pending) because(cause error, message string) *pending {
	p.t.Helper()
	if p.err.Error() != message {
		p.t.Errorf("got the text %q, want %q", p.err, message)
	}
	for _, target := range []error{queue.ErrClosed, context.Canceled, context.DeadlineExceeded} {
		if got := errors.Is(p.err, target); got != (target == cause) {
			p.t.Errorf("errors.Is(%q, %q) = %t", p.err, target, got)
		}
	}
	return p
}

func (p *pending) wantShort(requested, available int) {
	p.t.Helper()
	want := queue.ShortError{Requested: requested, Available: available}
	if got, ok := errors.AsType[*queue.ShortError](p.err); !ok || *got != want {
		p.t.Errorf("got the counts %+v, want %+v", got, want)
	}
}

func wantSize(t *testing.T, q *queue.Queue[int], want int) {
	t.Helper()
	if got := q.Size(); got != want {
		t.Fatalf("Size() = %d, want %d", got, want)
	}
}

func count(n int) []int {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	return items
}
