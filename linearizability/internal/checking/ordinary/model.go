package ordinary

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
)

// The ops of a queue.
const (
	Put       = "Put"
	TryPut    = "TryPut"
	PutWithin = "PutWithin"
	Get       = "Get"
	TryGet    = "TryGet"
	GetWithin = "GetWithin"
	GetUpTo   = "GetUpTo"
	Peek      = "Peek"
	Len       = "Len"
	Close     = "Close"
)

var (
	puts = []string{Put, TryPut, PutWithin}
	gets = []string{Get, TryGet, GetWithin, GetUpTo, Peek}
)

func isPut(c *blocking.Call) bool { return c.Op == Put || c.Op == TryPut || c.Op == PutWithin }
func isGet(c *blocking.Call) bool { return c.Op != Peek && slices.Contains(gets, c.Op) }
func isTry(c *blocking.Call) bool { return c.Op == TryPut || c.Op == TryGet || c.Op == Peek }

type (
	call      = blocking.Call
	objection = blocking.Objection
)

// Model returns the model of a queue that makes these promises.
func (p Promises) Model() blocking.Model[state] {
	element := func(d blocking.Dice) int { return d.Fresh() }
	put := blocking.Op[state]{Step: p.put, MayWait: p.putMayWait, GivesUp: blocking.WithContext, Arg: element, Flow: +1}
	get := blocking.Op[state]{Step: p.get, MayWait: p.getMayWait, GivesUp: blocking.WithContext, Flow: -1}
	shut := blocking.Op[state]{Name: Close, Step: p.close, MayWait: p.closeMayWait, NotAfter: Close}
	if p.has(Unbounded) {
		put.MayWait = nil
	}
	if p.has(PutIgnoresContext) {
		put.GivesUp = blocking.Never
	}
	if p.has(GetIgnoresContext) {
		get.GivesUp = blocking.Never
	}
	if p.has(OneProducer) {
		put.NotDuring = puts
	}
	if p.has(OneConsumer) {
		get.NotDuring = gets
	}
	if p.has(LatePutForbidden) {
		put.NotAfter, shut.NotDuring = Close, puts
	}
	as := func(op blocking.Op[state], name string) blocking.Op[state] {
		switch op.Name = name; name {
		case PutWithin, GetWithin:
			op.GivesUp = blocking.AtDeadline
		case TryPut, TryGet:
			op.GivesUp, op.MayWait = blocking.Never, nil
		case Peek:
			op.GivesUp, op.MayWait, op.Flow = blocking.Never, nil, 0
		case GetUpTo:
			op.Arg = func(d blocking.Dice) int { return 1 + d.Intn(min(d.Size, 6)+2) }
		}
		return op
	}
	return blocking.Model[state]{
		Name: "queue",
		Init: func(capacity int) state { return state{capacity: capacity} },
		Ops: []blocking.Op[state]{
			as(put, Put), as(get, Get), as(put, TryPut), as(get, TryGet), as(put, PutWithin), as(get, GetWithin),
			as(get, GetUpTo), as(get, Peek), {Name: Len, Step: p.length}, shut,
		},
	}
}

// A rendezvous is a queue of one element, which a Get takes before its Put returns.
func (p Promises) rendezvous(s state) bool { return s.capacity == 0 && !p.has(Unbounded) }

func (p Promises) hasRoom(s state) bool {
	return p.has(Unbounded|DropOldest) || s.items.Len() < s.capacity
}

// dropped reports whether the queue's contents are anybody's guess.
func (p Promises) dropped(s state) bool { return s.close != nil && p.has(CloseDropsItems) }

// closing returns the Close, if that began before c returned.
func closing(s state, c *call) *call {
	if i := slices.IndexFunc(c.Overlaps, func(o *call) bool { return o.Op == Close }); i >= 0 {
		return c.Overlaps[i]
	}
	return s.close
}

// spares reports whether c is a Put that the given Close must let finish.
func (p Promises) spares(close, c *call) bool {
	return isPut(c) && p.has(CloseKeepsPuts|CloseAwaitsPuts) && c.Parked < close.Began
}

// jumps objects to a call that is served although it is not its turn.
func (p Promises) jumps(c *call) *objection {
	if p.has(StrictCancel) && c.Cancelled == c.Began && c.Op != PutWithin && c.Op != GetWithin {
		return &objection{What: "succeeded, though its context had already ended", Rule: "the queue promises StrictCancel"}
	}
	if p.has(Fair) {
		for _, first := range c.Ahead() {
			if isPut(first) && isPut(c) || isGet(first) && isGet(c) {
				return &objection{What: fmt.Sprintf("went ahead of call %d, which was parked first", first.ID), Rule: "the queue promises Fair"}
			}
		}
	}
	return nil
}

// excused reports whether a Try may fail because of other calls: under WeakTry any
// that run beside it, and otherwise those that are parked ahead of it.
func (p Promises) excused(c *call) bool {
	same := func(o *call) bool { return isPut(o) && isPut(c) || isGet(o) && !isPut(c) }
	return p.has(WeakTry) && len(c.Overlaps) > 0 || slices.ContainsFunc(c.Overlaps, func(o *call) bool { return same(o) && o.Parked < c.Began })
}

func (p Promises) put(s state, c call) (state, *objection) {
	close := closing(s, &c)
	if c.Failed {
		return s, p.putFails(s, &c, close)
	}
	late := close != nil && c.Began > close.Returned
	switch {
	case p.has(LatePutDropped) && s.close != nil && !p.spares(close, &c):
		return s, nil
	case p.has(LatePutAccepted):
	case late:
		return s, &objection{What: "succeeded on a closed queue", Rule: "a Put that starts after Close has returned fails"}
	case p.has(StrictClose) && s.close != nil && !p.has(CloseKeepsPuts):
		return s, &objection{What: "got in after the queue was closed", Rule: "the queue promises StrictClose"}
	}
	if o := p.jumps(&c); o != nil {
		return s, o
	}
	taker := func(o *call) bool { return isGet(o) && slices.Contains(o.Results, c.Arg) }
	switch {
	case p.rendezvous(s) && !slices.ContainsFunc(c.Overlaps, taker):
		return s, &objection{What: "returned, but no Get took its element", Rule: "at capacity 0 a Put waits for a Get"}
	case p.has(DropOldest) && s.items.Len() == s.capacity:
		s = s.without(0)
	case !p.hasRoom(s) && !p.dropped(s) && !(p.rendezvous(s) && s.items.Len() == 0):
		return s, &objection{What: "succeeded on a full queue", Rule: fmt.Sprintf("the queue holds at most its capacity, %d", s.capacity)}
	}
	if p.has(Priority | Unordered) {
		return s.with(s.rank(c.Arg), c.Arg), nil
	}
	return s.with(s.items.Len(), c.Arg), nil
}

// putFails allows any error, as long as there was a reason for one.
func (p Promises) putFails(s state, c, close *call) *objection {
	taker := func(o *call) bool { return isGet(o) && o.Parked < c.Began && c.Pending(o) }
	switch {
	case close != nil && p.spares(close, c):
		return &objection{What: "failed, though it was parked before Close", Rule: "the queue promises that Close lets parked Puts finish"}
	case close != nil && !p.has(LatePutAccepted):
	case !isTry(c):
		return unprovoked
	case !p.excused(c) && (p.hasRoom(s) || p.rendezvous(s) && s.items.Len() == 0 && slices.ContainsFunc(c.Overlaps, taker)):
		return &objection{What: "failed with room left", Rule: "a TryPut fails only while the queue is full"}
	}
	return nil
}

var unprovoked = &objection{What: "failed, though it was not cancelled and the queue is open", Rule: "a call waits until it is served, cancelled or the queue is closed"}

func (p Promises) get(s state, c call) (state, *objection) {
	if c.Failed {
		return s, p.getFails(s, &c)
	}
	if o := p.jumps(&c); o != nil {
		return s, o
	}
	want := 1
	if c.Op == GetUpTo {
		want = max(min(c.Arg, s.items.Len()), 1)
	}
	for i := 0; c.Returned == blocking.NoTime && i < min(want, s.items.Len()); i++ {
		c.Results = append(c.Results, int(s.items.At(i))) // nobody has seen what it took
	}
	if n := len(c.Results); n != want && !(p.dropped(s) && 0 < n && n < want) {
		return s, &objection{What: fmt.Sprintf("gave %d elements, want %d", n, want), Rule: "a Get gives one element, and a GetUpTo all that there are, up to its limit"}
	}
	after := s
	for _, v := range c.Results {
		switch i := after.find(v, p.has(Priority|Unordered)); {
		case i < 0:
			return s, &objection{What: fmt.Sprintf("gave %d, which is not in the queue", v), Rule: "each element that is put comes out once, and nothing else does"}
		case i == 0 || p.has(Unordered) || p.dropped(s):
			after = after.without(i)
		case p.has(Priority):
			return s, &objection{What: fmt.Sprintf("gave %d, want %d", v, after.items.At(0)), Rule: "the smallest element comes out first"}
		default:
			return s, &objection{What: fmt.Sprintf("gave %d, want %d", v, after.items.At(0)), Rule: "the oldest element comes out first"}
		}
	}
	if c.Op == Peek {
		return s, nil
	}
	return after, nil
}

func (p Promises) getFails(s state, c *call) *objection {
	giver := func(o *call) bool { return isPut(o) && o.Parked < c.Began && c.Pending(o) }
	toCome := func(o *call) bool {
		getsIn := isPut(o) && !o.Failed && o.Returned != blocking.NoTime
		return (p.spares(s.close, o) || getsIn && p.has(StrictClose) && !p.has(LatePutDropped)) && c.Pending(o)
	}
	switch {
	case p.dropped(s):
	case isTry(c):
		if !p.excused(c) && (s.items.Len() > 0 || p.rendezvous(s) && c.Op != Peek && closing(s, c) == nil && slices.ContainsFunc(c.Overlaps, giver)) {
			return &objection{What: "failed with elements left", Rule: "a TryGet or a Peek fails only while the queue is empty"}
		}
	case s.close == nil:
		return unprovoked
	case s.items.Len() > 0 || slices.ContainsFunc(s.close.Overlaps, toCome):
		return &objection{What: "failed with elements still to come", Rule: "a closed queue gives up its elements before a Get fails"}
	}
	return nil
}

func (p Promises) close(s state, c call) (state, *objection) {
	if c.Failed {
		return s, &objection{Rule: "Close does not fail"}
	}
	for _, first := range c.Ahead() {
		if p.has(CloseAwaitsPuts) && p.spares(&c, first) {
			return s, &objection{What: fmt.Sprintf("overtook call %d", first.ID), Rule: "the queue promises that Close waits for parked Puts"}
		}
	}
	c.Overlaps = slices.DeleteFunc(slices.Clone(c.Overlaps), func(o *call) bool { return !isPut(o) })
	s.close = &c
	return s, nil
}

func (p Promises) length(s state, c call) (state, *objection) {
	n := s.items.Len()
	if p.rendezvous(s) {
		n = 0
	}
	if !c.Gave(n) && !(p.dropped(s) && len(c.Results) == 1 && 0 <= c.Results[0] && c.Results[0] < n) {
		return s, &objection{What: fmt.Sprintf("gave %v, want [%d]", c.Results, n), Rule: "Len counts the elements that were put and not yet got"}
	}
	return s, nil
}

func shouldReturn(result, rule string) *objection {
	return &objection{What: "is still parked but should have returned " + result, Rule: rule}
}

func (p Promises) putMayWait(s state, c call) *objection {
	switch {
	case s.close != nil && !p.has(LatePutAccepted) && (!p.has(CloseKeepsPuts) || c.Began > s.close.Returned):
		return shouldReturn("an error", "a Put does not wait on a closed queue")
	case p.hasRoom(s):
		return shouldReturn("nil", "a Put waits only while the queue is full")
	case p.rendezvous(s) && slices.ContainsFunc(c.Overlaps, isGet):
		return shouldReturn("nil", "at capacity 0 a Put and a Get that both wait meet")
	}
	return nil
}

func (p Promises) getMayWait(s state, _ call) *objection {
	switch {
	case s.items.Len() > 0 && !p.dropped(s):
		return shouldReturn("an element", "a Get waits only while the queue is empty")
	case s.close != nil:
		return shouldReturn("an error", "Close wakes every parked Get")
	}
	return nil
}

func (p Promises) closeMayWait(_ state, c call) *objection {
	switch {
	case !p.has(CloseAwaitsPuts):
		return shouldReturn("at once", "Close does not wait, unless the queue promises CloseAwaitsPuts")
	case !slices.ContainsFunc(c.Overlaps, isPut):
		return shouldReturn("by now", "Close waits only for parked Puts")
	}
	return nil
}
