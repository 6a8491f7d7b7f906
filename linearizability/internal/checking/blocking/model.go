// Package blocking is the oracle for an ordinary Go blocking queue: its
// sequential model, and the checker on porcupine.
//
// Its histories borrow TensorFlow's op names: FIFOQueue makes the queue, and
// QueueEnqueue, QueueDequeue, QueueClose and QueueSize stand for Put, Get, Close
// and Len. The rules are not TensorFlow's but the owner's [Rules].
//
// A call takes effect in one step, after the last idle at which it was parked
// and before its return. An idle is a step too, which the model allows only if
// no open call could go on. The model says nothing of how a waiter is woken, or
// of which one, so that it fits channels, condition variables and semaphores.
package blocking

import (
	"fmt"
	"slices"
)

// Rules are what a queue's owner promises. The fields are described with
// conformance.Promises.
type Rules struct {
	Order           Order
	Fair            bool
	Unbounded       bool
	StrictCancel    bool
	StrictClose     bool
	OnClose         OnClose
	CloseDropsItems bool
}

// An Order says which element a Get gives.
type Order int

// The orders.
const (
	FIFO Order = iota
	SmallestFirst
	Unordered
)

// An OnClose says what Close does to parked producers.
type OnClose int

// The fates of parked producers.
const (
	FailPuts OnClose = iota
	KeepPuts
	AwaitPuts
)

// A state is the queue between two steps. Steps copy it.
type state struct {
	items  []int   // oldest first, or sorted if age does not matter
	parked []*call // parked at the last idle, and not served since
	offer  *call   // a rendezvous is half done: the next step must take this Put's element
	closed bool
	ended  bool // a Get has reported that the queue is closed
}

// equal compares two states that the same steps led to, in different orders.
// The other fields follow from the set of steps.
func (s state) equal(t state) bool {
	return slices.Equal(s.items, t.items) && s.offer == t.offer
}

func (s state) String() string {
	if s.closed {
		return fmt.Sprintf("closed, holding %v", s.items)
	}
	return fmt.Sprintf("open, holding %v", s.items)
}

// A refusal says why the model cannot take a step.
type refusal struct {
	call *call  // the call at fault
	what string // completes a sentence that starts with the call
	rule string
}

// A model is the rules for one queue.
type model struct {
	Rules
	capacity int
	close    *call // the history's Close, or one that is never called
}

func (m *model) rendezvous() bool { return m.capacity == 0 && !m.Unbounded }

func (m *model) hasRoom(s state) bool { return m.Unbounded || len(s.items) < m.capacity }

// dropped reports whether the buffer's contents are anybody's guess.
func (m *model) dropped(s state) bool { return s.closed && m.CloseDropsItems }

// spared reports whether c is a Put that Close must let finish.
func (m *model) spared(c *call) bool {
	return c.op == put && m.OnClose != FailPuts && c.firstParked < m.close.called
}

// step applies a call or an idle.
func (m *model) step(s state, c *call) (state, *refusal) {
	if s.offer != nil && (c.op != get || c.failed || c.earliest > s.offer.returned) {
		return s, &refusal{s.offer, "returned, but no Get took its element", "at capacity 0 a Put waits for a Get"}
	}
	if c.op == idle {
		s.parked = c.open
		return s, m.idle(s, c.called)
	}
	if slices.Contains(s.parked, c) {
		s.parked = slices.DeleteFunc(slices.Clone(s.parked), func(p *call) bool { return p == c })
	}
	switch {
	case c.op == closeQueue:
		return m.shut(s, c)
	case c.op == length:
		return s, m.length(s, c)
	case c.failed:
		return m.fail(s, c)
	case m.StrictCancel && c.cancelled == c.called:
		return s, &refusal{c, "succeeded, though its context had already ended", "the queue promises StrictCancel"}
	}
	if m.Fair {
		for _, p := range s.parked {
			if p.op == c.op && p.firstParked < c.called {
				return s, &refusal{c, fmt.Sprintf("went ahead of call %d, which was parked first", p.id), "the queue promises Fair"}
			}
		}
	}
	if c.op == put {
		return m.put(s, c)
	}
	return m.get(s, c)
}

func (m *model) put(s state, c *call) (state, *refusal) {
	switch {
	case c.called > m.close.returned:
		return s, &refusal{c, "succeeded on a closed queue", "a Put that starts after Close has returned fails"}
	case m.StrictClose && (s.ended || s.closed && m.OnClose != KeepPuts):
		return s, &refusal{c, "got in after the queue was closed", "the queue promises StrictClose"}
	case m.rendezvous():
		s.offer = c
		return s, nil
	case !m.hasRoom(s) && !m.dropped(s):
		return s, &refusal{c, "succeeded on a full queue", fmt.Sprintf("the queue holds at most its capacity, %d", m.capacity)}
	}
	s.items = append(slices.Clip(s.items), c.value)
	if m.Order != FIFO {
		slices.Sort(s.items)
	}
	return s, nil
}

func (m *model) get(s state, c *call) (state, *refusal) {
	if s.offer != nil && s.offer.value == c.value {
		s.offer = nil
		return s, nil
	}
	switch i := slices.Index(s.items, c.value); {
	case i < 0:
		return s, &refusal{c, fmt.Sprintf("gave %d, which is not in the queue", c.value), "each element that is put comes out once, and nothing else does"}
	case i == 0 || m.Order == Unordered || m.dropped(s):
		s.items = slices.Delete(slices.Clone(s.items), i, i+1)
		return s, nil
	case m.Order == FIFO:
		return s, &refusal{c, fmt.Sprintf("gave %d, want %d", c.value, s.items[0]), "the oldest element comes out first"}
	default:
		return s, &refusal{c, fmt.Sprintf("gave %d, want %d", c.value, s.items[0]), "the smallest element comes out first"}
	}
}

// fail applies a Put or Get that returned an error. Any error will do, as long
// as there was a reason for one.
func (m *model) fail(s state, c *call) (state, *refusal) {
	switch {
	case c.cancelled < c.returned:
	case m.close.called > c.returned, c.op == get && !s.closed:
		return s, &refusal{c, "failed, though it was not cancelled and the queue is open", "a call waits until it is served, cancelled or the queue is closed"}
	case m.spared(c):
		return s, &refusal{c, "failed, though it was parked before Close", "the queue promises that Close lets parked Puts finish"}
	case c.op == put:
	case !m.CloseDropsItems && (len(s.items) > 0 || slices.ContainsFunc(s.parked, m.spared)):
		return s, &refusal{c, "failed with elements still to come", "a closed queue gives up its elements before a Get fails"}
	default:
		s.ended = true
	}
	return s, nil
}

func (m *model) shut(s state, c *call) (state, *refusal) {
	if i := slices.IndexFunc(s.parked, m.spared); i >= 0 && m.OnClose == AwaitPuts {
		return s, &refusal{c, fmt.Sprintf("overtook call %d", s.parked[i].id), "the queue promises that Close waits for parked Puts"}
	}
	s.closed = true
	return s, nil
}

func (m *model) length(s state, c *call) *refusal {
	if n := len(s.items); c.value != n && !(m.dropped(s) && 0 <= c.value && c.value < n) {
		return &refusal{c, fmt.Sprintf("gave %d, want %d", c.value, n), "Len counts the elements that were put and not yet got"}
	}
	return nil
}

// idle checks that every call that is parked at the given time has reason to be.
func (m *model) idle(s state, now int) *refusal {
	waits := func(op op) bool {
		return slices.ContainsFunc(s.parked, func(c *call) bool { return c.op == op })
	}
	for _, c := range s.parked {
		var result, rule string
		switch {
		case c.cancelled < now && (c.op == put || c.op == get): // the others take no context
			result, rule = "its context's error", "a call returns once its context ends"
		case c.op == length:
			result, rule = fmt.Sprint(len(s.items)), "Len does not wait"
		case c.op == closeQueue && m.OnClose != AwaitPuts:
			result, rule = "at once", "Close does not wait, unless the queue promises CloseAwaitsPuts"
		case c.op == closeQueue && !waits(put):
			result, rule = "by now", "Close waits only for parked Puts"
		case c.op == get && len(s.items) > 0 && !m.dropped(s):
			result, rule = "an element", "a Get waits only while the queue is empty"
		case c.op == get && s.closed:
			result, rule = "an error", "Close wakes every parked Get"
		case c.op == put && s.closed && (m.OnClose != KeepPuts || c.called > m.close.returned):
			result, rule = "an error", "a Put does not wait on a closed queue"
		case c.op == put && m.hasRoom(s):
			result, rule = "nil", "a Put waits only while the queue is full"
		case c.op == put && m.rendezvous() && waits(get):
			result, rule = "nil", "at capacity 0 a Put and a Get that both wait meet"
		default:
			continue
		}
		return &refusal{c, "is still parked but should have returned " + result, rule}
	}
	return nil
}
