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

	"github.com/sluice/sluice/linearizability/internal/driving/runner"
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

// A run is a round under way. Its goroutines work until they are done or parked.
type run struct {
	Round
	Queue
	session *runner.Session
	clients []*client // the producers first
	tickets atomic.Int64
}

type client struct {
	progress atomic.Int64
	running  atomic.Pointer[context.CancelFunc] // of a call that another client may cancel
	done     atomic.Bool

	passed, failed []int // elements
	err            error
}

// Run soaks q, which is the subject of an open session in a bubble. It says what has gone
// wrong, which is "" if nothing has. The error is the session's.
func (round Round) Run(ctx context.Context, session *runner.Session, q Queue) (wrong string, err error) {
	calls, stop := context.WithCancel(context.Background())
	defer stop()
	r := &run{Round: round, Queue: q, session: session}
	r.tickets.Store(int64(r.Producers * r.Elements))
	for range r.Producers + r.Consumers {
		r.clients = append(r.clients, new(client))
	}
	for i, c := range r.clients {
		session.GoRecovering(func() {
			defer c.done.Store(true)
			if i < r.Producers {
				r.produce(calls, i)
			} else {
				r.consume(calls, c)
			}
		})
	}
	// A queue that polls gets on by the bubble's clock, for as long as it does get on.
	for before := -1; ; {
		if err := session.SettleFor(ctx, session.Options.Patience); err != nil {
			return "", err
		}
		succeeded, parked := progress(r.clients)
		if parked == 0 || succeeded == before {
			return r.audit(), nil
		}
		before = succeeded
	}
}

// An element tells which producer made it, and when.
func (r *run) element(producer, serial int) int { return 1 + producer + serial*r.Producers }

func (r *run) produce(ctx context.Context, producer int) {
	c := r.clients[producer]
	for serial := 0; len(c.passed) < r.Elements && c.err == nil; serial++ {
		v := r.element(producer, serial)
		if r.call(ctx, c, r.PutCancelOneIn, func(ctx context.Context) error { return r.Put(ctx, v) }) {
			c.passed = append(c.passed, v)
		} else {
			c.failed = append(c.failed, v)
		}
	}
}

func (r *run) consume(ctx context.Context, c *client) {
	for c.err == nil && r.tickets.Add(-1) >= 0 {
		var v int
		get := func(ctx context.Context) (err error) { v, err = r.Get(ctx); return err }
		for c.err == nil && !r.call(ctx, c, r.GetCancelOneIn, get) {
		}
		if c.err == nil {
			c.passed = append(c.passed, v)
		}
	}
}

// call reports whether a call succeeds. Now and then it first cancels another's.
func (r *run) call(ctx context.Context, c *client, cancelOneIn int, do func(context.Context) error) bool {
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
		r.session.Alive()
	} else if err != nil && (ctx.Err() == nil || round.Err() != nil) {
		c.err = err
	}
	return err == nil
}

// progress returns how many of the clients' calls have succeeded, and how many clients are not done.
func progress(clients []*client) (succeeded, parked int) {
	for _, c := range clients {
		if succeeded += int(c.progress.Load()); !c.done.Load() {
			parked++
		}
	}
	return succeeded, parked
}

// audit says what has gone wrong, once no goroutine can go on. It is "" if nothing has.
func (r *run) audit() string {
	for _, c := range r.clients {
		if c.done.Load() && c.err != nil {
			return fmt.Sprintf("a call failed, though it was not cancelled and the queue is open: %s", spec.Printable(c.err.Error()))
		}
	}
	producers, consumers := r.clients[:r.Producers], r.clients[r.Producers:]
	put, parkedPuts := progress(producers)
	got, parkedGets := progress(consumers)
	if parkedPuts+parkedGets > 0 {
		return fmt.Sprintf("%d Puts and %d Gets are parked for good, after %d elements went in and %d came out: a wake-up or an element is lost", parkedPuts, parkedGets, put, got)
	}
	const accepted, refused, delivered = 1, 2, 3
	fate := map[int]int{}
	for _, c := range producers {
		for _, v := range c.passed {
			fate[v] = accepted
		}
		for _, v := range c.failed {
			fate[v] = refused
		}
	}
	for _, c := range consumers {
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
