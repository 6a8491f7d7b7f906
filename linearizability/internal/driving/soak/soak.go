// Package soak passes elements through a queue at full speed, and accounts for
// each. It keeps no history, so nothing of its own stands between the goroutines,
// and it makes a hundred times the calls of a script in the same time.
package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"

	"github.com/sluice/sluice/spec"
)

// A Round is one queue's soak.
type Round struct {
	Capacity             int
	Producers, Consumers int
	Elements             int // that each producer gets in

	// How often a call's context is ended while that runs, or 0 for never.
	PutCancelOneIn, GetCancelOneIn int

	FIFO bool // each consumer must see each producer's elements in order
}

func (r Round) String() string {
	return fmt.Sprintf("capacity %d, %d producers of %d elements each and %d consumers", r.Capacity, r.Producers, r.Elements, r.Consumers)
}

// A Queue is what a round needs of one.
type Queue struct {
	Put func(context.Context, int) error
	Get func(context.Context) (int, error)
}

// A Run is a round under way. Its goroutines work until they are done or parked.
type Run struct {
	Round
	clients []*client // the producers first
	tickets atomic.Int64
	stop    context.CancelFunc
	alive   func()
}

type client struct {
	progress atomic.Int64
	running  atomic.Pointer[context.CancelFunc] // of a call that another client may cancel
	done     atomic.Bool

	passed, failed []int // elements
	err            error
}

// Start starts the round's goroutines by calling start. They call alive now and
// then, as long as they get on.
func Start(r Round, q Queue, start func(func()), alive func()) *Run {
	ctx, stop := context.WithCancel(context.Background())
	run := &Run{Round: r, stop: stop, alive: alive}
	run.tickets.Store(int64(r.Producers * r.Elements))
	for range r.Producers + r.Consumers {
		run.clients = append(run.clients, new(client))
	}
	for i, c := range run.clients {
		start(func() {
			defer c.done.Store(true)
			if i < r.Producers {
				run.produce(ctx, q, i)
			} else {
				run.consume(ctx, q, c)
			}
		})
	}
	return run
}

// An element tells which producer made it, and when.
func (r *Run) element(producer, serial int) int { return 1 + producer + serial*r.Producers }

func (r *Run) produce(ctx context.Context, q Queue, producer int) {
	c := r.clients[producer]
	for serial := 0; len(c.passed) < r.Elements && c.err == nil; serial++ {
		v := r.element(producer, serial)
		if r.call(ctx, c, r.PutCancelOneIn, func(ctx context.Context) error { return q.Put(ctx, v) }) {
			c.passed = append(c.passed, v)
		} else {
			c.failed = append(c.failed, v)
		}
	}
}

func (r *Run) consume(ctx context.Context, q Queue, c *client) {
	for c.err == nil && r.tickets.Add(-1) >= 0 {
		var v int
		get := func(ctx context.Context) (err error) { v, err = q.Get(ctx); return err }
		for c.err == nil && !r.call(ctx, c, r.GetCancelOneIn, get) {
		}
		if c.err == nil {
			c.passed = append(c.passed, v)
		}
	}
}

// call reports whether a call succeeds. Now and then it first cancels another's.
func (r *Run) call(ctx context.Context, c *client, cancelOneIn int, do func(context.Context) error) bool {
	round := ctx
	if r.PutCancelOneIn+r.GetCancelOneIn > 0 {
		if cancel := r.clients[rand.N(len(r.clients))].running.Load(); cancel != nil {
			(*cancel)()
		}
	}
	if cancelOneIn > 0 && rand.N(cancelOneIn) == 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		c.running.Store(&cancel)
		defer cancel()
		defer c.running.Store(nil)
	} else if rand.N(64) == 0 {
		runtime.Gosched() // so that one processor takes turns too
	}
	err := do(ctx)
	if err == nil && c.progress.Add(1)%64 == 0 {
		r.alive()
	} else if err != nil && (ctx.Err() == nil || round.Err() != nil) {
		c.err = err
	}
	return err == nil
}

// Progress returns how many calls have succeeded, and whether all goroutines are done.
func (r *Run) Progress() (calls int, done bool) {
	done = true
	for _, c := range r.clients {
		calls, done = calls+int(c.progress.Load()), done && c.done.Load()
	}
	return calls, done
}

// Stop cancels the calls that are parked.
func (r *Run) Stop() { r.stop() }

// Audit says what has gone wrong, once no goroutine can go on. It is "" if nothing has.
func (r *Run) Audit() string {
	var put, got, parkedPuts, parkedGets int
	const accepted, refused, delivered = 1, 2, 3
	fate := map[int]int{}
	for i, c := range r.clients {
		n, parked := int(c.progress.Load()), !c.done.Load()
		if i < r.Producers {
			if put += n; parked {
				parkedPuts++
			}
		} else if got += n; parked {
			parkedGets++
		}
		if !parked && c.err != nil {
			return fmt.Sprintf("a call failed, though it was not cancelled and the queue is open: %s", spec.Printable(c.err.Error()))
		}
	}
	if parkedPuts+parkedGets > 0 {
		return fmt.Sprintf("%d Puts and %d Gets are parked for good, after %d elements went in and %d came out: a wake-up or an element is lost", parkedPuts, parkedGets, put, got)
	}
	for _, c := range r.clients[:r.Producers] {
		for _, v := range c.passed {
			fate[v] = accepted
		}
		for _, v := range c.failed {
			fate[v] = refused
		}
	}
	for _, c := range r.clients[r.Producers:] {
		last := make([]int, r.Producers)
		for _, v := range c.passed {
			switch fate[v] {
			case 0:
				return fmt.Sprintf("%d came out, but was never put", v)
			case refused:
				return fmt.Sprintf("%d came out, though its Put had failed", v)
			case delivered:
				return fmt.Sprintf("%d came out twice", v)
			}
			producer := (v - 1) % r.Producers
			if r.FIFO && v < last[producer] {
				return fmt.Sprintf("one consumer got %d before %d, which one producer had put in the other order", last[producer], v)
			}
			fate[v], last[producer] = delivered, v
		}
	}
	return ""
}
