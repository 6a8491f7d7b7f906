package impl_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// This file draws programs for a typed queue, and runs them while keeping the
// books. The tests are in generated_elements_test.go.

// The situations that a run counts.
const (
	cancelledPartIn   = "an EnqueueMany fails with part of its batch in"
	cancelledPartOut  = "a cancelled dequeue hands back a part-filled batch"
	closedPartOut     = "a dequeue hands back elements because the queue closed"
	closeParked       = "a Close parks behind an enqueue"
	pastCapacity      = "a put-back takes the queue past its capacity"
	cancelCameTooLate = "a call succeeds although its cancel came before it returned"
)

// reachable lists the situations that stepped programs must reach.
func reachable(kind string, dialect spec.Dialect) []string {
	always := []string{cancelledPartIn, closeParked}
	switch {
	case kind == "priority" && dialect == spec.TF0:
		return always // a parked batch holds nothing, and there is no DequeueUpTo
	case kind == "priority":
		return append(always, closedPartOut)
	case dialect == spec.TF0:
		return append(always, cancelledPartOut, closedPartOut)
	}
	return append(always, cancelledPartOut, pastCapacity)
}

// intQueue is *queue.Queue[int], or a faulty wrapper of one.
type intQueue interface {
	Enqueue(context.Context, int) error
	EnqueueMany(context.Context, []int) (int, error)
	Dequeue(context.Context) (int, error)
	DequeueMany(context.Context, int) ([]int, error)
	DequeueUpTo(context.Context, int) ([]int, error)
	Close() error
	CloseAndCancel()
	Size() int
}

// A program is a queue and what its clients do. The clients of a burst race,
// each taking its own moves in order, and the queue goes idle between bursts.
type program struct {
	Kind       string
	Config     queue.Config
	Bursts     [][][]move // by burst, then by client
	EndByClose bool       // and not by cancelling the calls that are left parked
}

// A move is a call of the method that Op names, or a "cancel".
type move struct {
	Op string
	N  int // a batch's size; for a cancel, which open call it hits
}

func programs(kind string, dialect spec.Dialect, clients int) *rapid.Generator[program] {
	moves := rapid.Custom(func(t *rapid.T) move {
		// Closing is rare, because little happens after it.
		ops := append(slices.Repeat([]string{"EnqueueMany", "DequeueMany", "cancel", "Enqueue", "DequeueUpTo", "Dequeue"}, 2), "Close", "CloseAndCancel")
		return move{rapid.SampledFrom(ops).Draw(t, "op"), rapid.SampledFrom([]int{2, 4, 3, 1, 6, 0}).Draw(t, "n")}
	})
	burst := rapid.SliceOfN(rapid.SliceOfN(moves, 1, clients), min(2, clients), clients)
	return rapid.Custom(func(t *rapid.T) program {
		p := program{Kind: kind, Config: queue.Config{Dialect: dialect, Capacity: rapid.IntRange(1, 4).Draw(t, "capacity")}}
		if kind == "shuffle" {
			p.Config.MinAfterDequeue = rapid.IntRange(0, p.Config.Capacity-1).Draw(t, "floor")
			p.Config.Seed = rapid.Int64Min(1).Draw(t, "seed")
		}
		p.Bursts = rapid.SliceOfN(burst, 1, 24/clients).Draw(t, "bursts")
		p.EndByClose = rapid.Bool().Draw(t, "end by close")
		return p
	})
}

func (p program) newQueue() intQueue {
	var q *queue.Queue[int]
	var err error
	switch p.Kind {
	case "fifo":
		q, err = queue.NewFIFO[int](p.Config)
	case "shuffle":
		q, err = queue.NewShuffle[int](p.Config)
	case "priority":
		q, err = queue.NewPriority(p.Config, func(element int) int64 { return int64(element % 3) })
	}
	if err != nil {
		panic(err) // programs draws only valid configurations
	}
	return q
}

// run runs p on q, in a bubble, and reports each element that is not accounted
// for exactly once. It adds the situations that came up to reached.
func (p program) run(q intQueue, reached map[string]int) error {
	a := &audit{program: p, q: q, reached: reached, fates: map[int][]string{}}
	for _, burst := range p.Bursts {
		start := make(chan struct{})
		for _, moves := range burst {
			go func() {
				<-start
				for _, m := range moves {
					a.take(m)
				}
			}()
		}
		close(start)
		a.idle()
	}
	if p.EndByClose {
		q.CloseAndCancel()
		a.idle()
	}
	// A released client may park again in its next move.
	for !p.EndByClose && a.cancelFirst() {
		a.idle()
	}
	if len(a.open) > 0 {
		a.faultf("a %s is still parked after every call should have ended", a.open[0].op)
	}

	q.CloseAndCancel()
	for range q.Size() {
		element, err := q.Dequeue(context.Background())
		if err != nil {
			a.faultf("Size counted an element that Dequeue does not give: %v", err)
			break
		}
		a.note("queued", element)
	}
	for element := 1; element <= a.offered; element++ {
		if fates := a.fates[element]; len(fates) != 1 {
			a.faultf("element %d ended up as %q, want exactly one of delivered, queued and handed back", element, fates)
		}
	}
	return errors.Join(a.faults...)
}

// An audit keeps the books of one run. Elements are numbered from 1.
type audit struct {
	program
	q intQueue

	mu      sync.Mutex // guards the rest, and is never held across a call of q
	offered int
	fates   map[int][]string
	open    []*openCall
	reached map[string]int
	faults  []error
}

type openCall struct {
	op        string
	cancel    context.CancelFunc
	cancelled bool
}

// take makes one move.
func (a *audit) take(m move) {
	if m.Op == "cancel" {
		a.cancel(func(open []*openCall) int { return m.N % len(open) })
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	call := &openCall{op: m.Op, cancel: cancel}
	if m.Op == "Enqueue" || m.Op == "Dequeue" {
		m.N = 1
	}
	var in, out []int
	a.mu.Lock()
	a.open = append(a.open, call)
	for (m.Op == "Enqueue" || m.Op == "EnqueueMany") && len(in) < m.N {
		a.offered++
		in = append(in, a.offered)
	}
	a.mu.Unlock()

	var went int
	var err error
	switch m.Op {
	case "Enqueue":
		if err = a.q.Enqueue(ctx, in[0]); err == nil {
			went = 1
		}
	case "EnqueueMany":
		went, err = a.q.EnqueueMany(ctx, in)
	case "Dequeue":
		var element int
		if element, err = a.q.Dequeue(ctx); err == nil {
			out = []int{element}
		}
	case "DequeueMany":
		out, err = a.q.DequeueMany(ctx, m.N)
	case "DequeueUpTo":
		out, err = a.q.DequeueUpTo(ctx, m.N)
	case "Close":
		err = a.q.Close()
	case "CloseAndCancel":
		a.q.CloseAndCancel()
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = slices.DeleteFunc(a.open, func(c *openCall) bool { return c == call })
	if err == nil {
		a.succeeded(m, call, in[went:], out)
	} else {
		a.failed(m, err, went, in[went:], out)
	}
}

func (a *audit) succeeded(m move, call *openCall, rest, out []int) {
	a.note("delivered", out...)
	if len(rest) > 0 || len(out) > m.N || m.Op == "DequeueMany" && len(out) != m.N {
		a.faultf("%s of %d succeeded, leaving %v and giving %v", m.Op, m.N, rest, out)
	}
	if call.cancelled && m.Op != "Close" {
		a.reached[cancelCameTooLate]++
	}
}

func (a *audit) failed(m move, err error, went int, rest, out []int) {
	a.note("handed back by its enqueue", rest...)
	a.note("handed back by a dequeue", out...)
	if went > 0 {
		a.reached[cancelledPartIn]++
	}
	// A dequeue hands elements back only where TensorFlow would lose them.
	switch {
	case len(out) == 0:
	case errors.Is(err, context.Canceled) && a.Kind != "priority":
		a.reached[cancelledPartOut]++
	case errors.Is(err, status.OutOfRange) && a.Kind != "priority" && a.Config.Dialect == spec.TF0,
		errors.Is(err, status.OutOfRange) && a.Kind == "priority" && m.Op == "DequeueUpTo":
		a.reached[closedPartOut]++
	default:
		a.faultf("%s of %d handed back %v with %q, and should have left them in the queue", m.Op, m.N, out, err)
	}
}

// cancel cancels the open call that choose picks, and reports whether it picked one.
func (a *audit) cancel(choose func(open []*openCall) int) bool {
	a.mu.Lock()
	var call *openCall
	if len(a.open) > 0 {
		if i := choose(a.open); i >= 0 {
			call = a.open[i]
			call.cancelled = true
		}
	}
	a.mu.Unlock()
	if call != nil {
		call.cancel()
	}
	return call != nil
}

// cancelFirst cancels the oldest open call that is not cancelled yet, if there is one.
func (a *audit) cancelFirst() bool {
	return a.cancel(func(open []*openCall) int {
		return slices.IndexFunc(open, func(c *openCall) bool { return !c.cancelled })
	})
}

// idle waits until every open call is parked.
func (a *audit) idle() {
	synctest.Wait()
	if a.q.Size() > a.Config.Capacity {
		a.reached[pastCapacity]++
	}
	for _, call := range a.open {
		if call.op == "Close" {
			a.reached[closeParked]++
		} else if call.cancelled {
			a.faultf("a cancelled %s is still parked", call.op)
		}
	}
}

func (a *audit) note(fate string, elements ...int) {
	for _, element := range elements {
		if element < 1 || element > a.offered {
			a.faultf("element %d was %s but never offered", element, fate)
		}
		a.fates[element] = append(a.fates[element], fate)
	}
}

func (a *audit) faultf(format string, args ...any) {
	a.faults = append(a.faults, fmt.Errorf(format, args...))
}
