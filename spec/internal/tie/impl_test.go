package tie

import (
	"context"
	"fmt"
	"slices"
	"testing/synctest"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// replayOnImpl compares the calls that the last step ends, with all that they
// deliver or hand back, and as much of the next state as callers can find out.
// It must run in a synctest bubble.
//
// If the step ends parked calls, it is replayed again with those calls where
// protocol.pml has Relocking: their contexts have won the select, but the step
// gets the lock first. The outcome must be the same.
func replayOnImpl(t trial) error {
	var parked []int
	for _, e := range t.last().ended {
		if e.id != t.last().action.id {
			parked = append(parked, e.id)
		}
	}
	if err := replayRacing(t, nil); err != nil || len(parked) == 0 {
		return err
	}
	if err := replayRacing(t, parked); err != nil {
		return fmt.Errorf("%w\nwith the calls %v cancelled just too late", err, parked)
	}
	return nil
}

func replayRacing(t trial, tooLate []int) error {
	r := implRun{trial: t, queue: newQueue(t), calls: make([]implCall, t.calls)}
	for _, s := range t.steps[:len(t.steps)-1] {
		r.begin(s)
		r.wait()
	}
	gate := make(chan struct{})
	for _, id := range tooLate {
		r.calls[id].ctx.gate = gate
		r.calls[id].cancel()
	}
	synctest.Wait()
	r.begin(t.last())
	synctest.Wait()
	close(gate)

	got, want := t.last(), t.last()
	got.ended = r.wait()
	got.state = r.takeApart(want.state)

	// A caller cannot see how many a dequeue still needs, or where the elements
	// lie in a shuffle or a heap. Later steps of other trials depend on both.
	want.state = slices.Clone(want.state)
	for i := range want.state {
		want.state[i].numbers = nil
	}
	if t.kind != spec.FIFOQueue {
		want.state[0].elements = slices.Sorted(slices.Values(want.state[0].elements))
		slices.Sort(got.state[0].elements)
	}
	return compare(got, want)
}

func newQueue(t trial) *queue.Queue[int] {
	c := queue.Config{Capacity: int(t.capacity), MinAfterDequeue: int(t.floor), Seed: t.seed, Seed2: t.seed2, Dialect: t.dialect}
	if t.capacity == 0 {
		c.Capacity = queue.ZeroCapacity
	}
	switch t.kind {
	case spec.RandomShuffleQueue:
		return must(queue.NewShuffle[int](c))
	case spec.PriorityQueue:
		return must(queue.NewPriority(c, func(e int) int64 { return t.priorities[e] }))
	}
	return must(queue.NewFIFO[int](c))
}

type implRun struct {
	trial
	queue *queue.Queue[int]
	calls []implCall
}

type implCall struct {
	ctx      gatedContext
	cancel   context.CancelFunc
	ending   token // has a word once the call has returned
	reported bool
}

// A gatedContext holds up Err until its gate, if it has one, is closed. A parked
// call asks for Err after its select and before it locks, so that is where it stops.
type gatedContext struct {
	context.Context
	gate chan struct{}
}

func (c *gatedContext) Err() error {
	if c.gate != nil {
		<-c.gate
	}
	return c.Context.Err()
}

// begin starts the action of s, which is a call or a cancel.
func (r *implRun) begin(s step) {
	c := &r.calls[s.action.id]
	if s.isCall() {
		c.ctx.Context, c.cancel = context.WithCancel(context.Background())
	}
	if s.cancelled || !s.isCall() {
		c.cancel()
	}
	if s.isCall() {
		go func() { c.ending = r.do(&c.ctx, s.action) }()
	}
}

// wait returns the calls that have ended since the last wait, once nothing is running.
func (r *implRun) wait() (ended []token) {
	synctest.Wait()
	for i := range r.calls {
		if c := &r.calls[i]; c.ending.word != "" && !c.reported {
			ended, c.reported = append(ended, c.ending), true
		}
	}
	return ended
}

func (r *implRun) do(ctx context.Context, action token) token {
	var (
		q        = r.queue
		single   = r.singly && isSingle(action)
		numbers  []int64
		elements []int
		err      error
	)
	switch word := action.word; {
	case word == "enqueue" && single:
		if err = q.Enqueue(ctx, action.elements[0]); err != nil {
			elements = action.elements
		}
	case word == "enqueue":
		var n int
		n, err = q.EnqueueMany(ctx, action.elements)
		elements = action.elements[n:]
	case word == "many" && single:
		var e int
		if e, err = q.Dequeue(ctx); err == nil {
			elements = []int{e}
		}
	case word == "many":
		elements, err = q.DequeueMany(ctx, int(action.numbers[0]))
	case word == "upto":
		elements, err = q.DequeueUpTo(ctx, int(action.numbers[0]))
	case ctx.Err() != nil: // the other methods take no context
		err = ctx.Err()
	case word == "close":
		err = q.Close()
	case word == "evict":
		q.CloseAndCancel()
	case word == "size":
		numbers = []int64{int64(q.Size())}
	case word == "isclosed":
		numbers = boolean(q.IsClosed())
	}
	if err != nil {
		t := ending(action.id, status.CodeOf(err), err.Error())
		t.elements = elements
		return t
	}
	return token{id: action.id, word: "OK", numbers: numbers, elements: elements}
}

// takeApart finds out the state by emptying the queue. It cancels the dequeuers
// of want from the back, so that none gets a turn, evicts the enqueuers, and
// drains the buffer. A call that does not end CANCELLED has "?" for its word, and
// an element that Size counts but that does not come is -1.
func (r *implRun) takeApart(want []token) []token {
	state := []token{{word: openOrClosed(r.queue.IsClosed())}}
	size := r.queue.Size()
	for _, parked := range slices.Backward(want[1:]) {
		if len(parked.numbers) > 0 {
			r.calls[parked.id].cancel()
			synctest.Wait()
		}
	}
	r.queue.CloseAndCancel()
	synctest.Wait()
	for _, parked := range want[1:] {
		c := &r.calls[parked.id]
		if c.reported || c.ending.word != "CANCELLED" {
			parked.word = "?"
		}
		state = append(state, token{id: parked.id, word: parked.word, elements: c.ending.elements})
	}

	for range size {
		e, err := r.queue.Dequeue(context.Background())
		if err != nil {
			e = -1
		}
		state[0].elements = append(state[0].elements, e)
	}
	return state
}
