package conformance_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/linearizability/conformance"
)

// The faults of a [Lines] queue.
const (
	// Close wakes its waiters in one batch of at most 24.
	LinesCloseWakesBatch Fault = "close-wakes-a-batch"
	// A waiter leaves its line if it is cancelled, but not if its deadline passes.
	LinesDeadlineStays Fault = "deadline-stays-in-line"
	// A Put that finds the queue unused for a minute takes it to be empty.
	LinesIdleMinute Fault = "idle-minute"
	// A Get whose time-out has passed ignores an element that it was handed meanwhile. Race only.
	LinesTimeoutDropsItem Fault = "timeout-drops-item"
)

// Lines is a fair queue with a line of waiters on each side. It has every op of a
// [conformance.Queue], and can follow most promises.
type Lines struct {
	conformance.Promises
	fault    Fault
	capacity int

	mu         sync.Mutex
	store      store
	peeked     []int // the next element, if Peek has taken it from the store
	n          int
	puts, gets []*inLine
	closed     bool
	used       time.Time
}

// An inLine is a call: a Put of items[0], or a Get of up to limit.
type inLine struct {
	items []int
	limit int
	err   error
	done  chan struct{}
}

func (q *Lines) pop() (v int) {
	if q.n--; q.peeked == nil {
		return q.store.pop()
	}
	v, q.peeked = q.peeked[0], nil
	return v
}

// serve ends the calls that can end.
func (q *Lines) serve() {
	end := func(line *[]*inLine, err error) {
		(*line)[0].err = err
		close((*line)[0].done)
		*line = (*line)[1:]
	}
	for woken := 0; ; {
		switch {
		case len(q.gets) > 0 && q.n > 0:
			for w := q.gets[0]; q.n > 0 && len(w.items) < w.limit; {
				w.items = append(w.items, q.pop())
			}
			end(&q.gets, nil)
		case len(q.puts) > 0 && q.closed && q.LatePut == conformance.LatePutDropped:
			end(&q.puts, nil)
		case len(q.puts) > 0 && q.closed && q.LatePut != conformance.LatePutAccepted:
			end(&q.puts, ErrClosed)
		case len(q.puts) > 0 && (q.n < q.capacity || q.Unbounded || q.DropOldest):
			if q.DropOldest && q.n == q.capacity {
				q.pop()
			}
			q.store.push(q.puts[0].items[0])
			q.n++
			end(&q.puts, nil)
		case len(q.gets) > 0 && q.closed && (woken < 24 || q.fault != LinesCloseWakesBatch):
			end(&q.gets, ErrClosed)
			woken++
		default:
			return
		}
	}
}

var errWouldWait = errors.New("it would wait")

// call joins a line. With a nil ctx it does not wait.
func (q *Lines) call(ctx context.Context, line *[]*inLine, w *inLine) ([]int, error) {
	w.done = make(chan struct{})
	q.mu.Lock()
	if q.fault == LinesIdleMinute && line == &q.puts && time.Since(q.used) > time.Minute && q.n > 0 {
		q.store, q.n = new(sliceStore), 0
	}
	*line, q.used = append(*line, w), time.Now()
	q.serve()
	err := errWouldWait
	if ctx != nil {
		q.mu.Unlock()
		select {
		case <-w.done:
			return w.items, w.err
		case <-ctx.Done():
		}
		err = ctx.Err()
		q.mu.Lock()
	}
	defer q.mu.Unlock()
	i := slices.Index(*line, w)
	if timedOut := err == context.DeadlineExceeded; i < 0 && !(timedOut && q.fault == LinesTimeoutDropsItem) {
		return w.items, w.err
	} else if i >= 0 && !(timedOut && q.fault == LinesDeadlineStays) {
		*line = slices.Delete(*line, i, i+1)
	}
	return nil, err
}

// linesQueue returns a queue with only Put, Get, Close and Len, unless all is set.
func linesQueue(p conformance.Promises, all bool, fault Fault, newStore func(capacity int) store) func(int) conformance.Queue {
	return func(capacity int) conformance.Queue {
		q := &Lines{Promises: p, fault: fault, capacity: capacity, store: newStore(capacity), used: time.Now()}
		put := func(ctx context.Context, v int) error {
			_, err := q.call(ctx, &q.puts, &inLine{items: []int{v}})
			return err
		}
		get := func(ctx context.Context) (int, error) {
			items, err := q.call(ctx, &q.gets, &inLine{limit: 1})
			return append(items, 0)[0], err
		}
		locked := func(f func()) { q.mu.Lock(); defer q.mu.Unlock(); f() }
		heeding := func(ctx context.Context, ignore bool) context.Context {
			if ignore {
				return context.Background()
			}
			return ctx
		}
		queue := conformance.Queue{
			Put:   func(ctx context.Context, v int) error { return put(heeding(ctx, p.PutIgnoresContext), v) },
			Get:   func(ctx context.Context) (int, error) { return get(heeding(ctx, p.GetIgnoresContext)) },
			Close: func() { locked(func() { q.closed = true; q.serve() }) },
			Len:   func() (n int) { locked(func() { n = q.n }); return n },
		}
		if !all {
			return queue
		}
		var noWait context.Context
		queue.TryPut = func(v int) bool { return put(noWait, v) == nil }
		queue.TryGet = func() (int, bool) { v, err := get(noWait); return v, err == nil }
		queue.PutWithin = func(v int, d time.Duration) error {
			ctx, cancel := context.WithTimeout(context.Background(), d)
			defer cancel()
			return put(ctx, v)
		}
		queue.GetWithin = func(d time.Duration) (int, error) {
			ctx, cancel := context.WithTimeout(context.Background(), d)
			defer cancel()
			return get(ctx)
		}
		queue.GetUpTo = func(ctx context.Context, n int) ([]int, error) {
			return q.call(heeding(ctx, p.GetIgnoresContext), &q.gets, &inLine{limit: n})
		}
		queue.Peek = func() (v int, ok bool) {
			locked(func() {
				if ok = q.n > 0; ok {
					v = q.pop()
					q.peeked, q.n = []int{v}, q.n+1
				}
			})
			return v, ok
		}
		return queue
	}
}

func inSlice(int) store { return new(sliceStore) }
