package turns

import (
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// This file has the rules of model/queue.go, for lines whose order is not known.
//
// A call need not join its line until a flush would reach it, unless an idle
// shows that it has. Such a call is called waiting here. So a flush may go to any
// open call of a line that no waiting call is ahead of, and may leave a line when
// its head is blocked, or when it has no head and no waiting call.

// A move is the index of a call, for its turn or its closing; that plus the number
// of calls, for its cancel; or pass.
type move = int32

// pass is the move that goes past an idle, or ends a flush that could go on.
func (b *board) pass() move { return int32(2 * len(b.calls)) }

// waiting returns the time of the first idle at which a call of the line was open
// that has not ended since, or else now. No call made after that can be the head.
func (b *board) waiting(side int) int {
	if first, ok := b.after(b.list(side)); ok {
		return min(b.calls[first].ArrivesBy, b.now())
	}
	return b.now()
}

// due reports whether a flush must serve a line before it goes on.
func (b *board) due(side int) bool {
	if b.head[side] == none {
		return b.waiting(side) < b.now()
	}
	return !b.blocked(&b.calls[b.head[side]])
}

func (b *board) settled() bool { return !b.due(in) && !b.due(out) }

// blocked reports whether c would do nothing in its turn.
func (b *board) blocked(c *call) bool {
	switch size := int(b.size); {
	case b.closed || c.role == closer:
		return false
	case c.role == enqueuer:
		return size >= b.capacity
	case b.Maker.Op == spec.PriorityQueue:
		return size < c.need
	default:
		return size <= b.floor
	}
}

// moves calls offer with each move that may come next, and a time before which it
// cannot have happened. Within each list, offer can end the offers by returning false.
func (b *board) moves(offer func(m move, earliest int) bool) {
	dueIn, dueOut, check := b.due(in), b.due(out), &b.checks[b.at]
	if !dueIn && !dueOut && (b.phase != between || check.call == nil) {
		offer(b.pass(), 0)
	}
	switch b.phase {
	case resting:
		if dueIn {
			b.turns(in, offer)
		} else {
			b.turns(out, offer)
		}
		return
	case servingOut:
		if b.turns(out, offer); !dueOut {
			b.turns(in, offer)
		}
	default: // a flush starts at the enqueue line
		if b.turns(in, offer); !dueIn {
			b.turns(out, offer)
		}
	}
	if b.phase != between {
		return
	}
	for i, ok := b.after(b.list(closingList)); ok && b.calls[i].Called < check.time && offer(i, b.calls[i].Called); i, ok = b.after(i) {
	}
	for m, ok := b.after(b.list(cancelList)); ok; m, ok = b.after(m) {
		c := &b.calls[int(m)-len(b.calls)]
		if c.Cancelled > check.time {
			break
		}
		// A Close ignores a cancel once it is in its line. For any other call that
		// is not yet there, the cancel changes nothing and can wait for the return.
		there := c.ArrivesBy < check.time || b.head[c.side()] == int32(c.Index)
		if (there && c.role != closer || !there && check.call == c) && !offer(m, c.Cancelled) {
			break
		}
	}
}

// turns offers the calls that may have the next turn in one line.
func (b *board) turns(side int, offer func(move, int) bool) {
	if head := b.head[side]; head != none {
		if !b.blocked(&b.calls[head]) {
			offer(head, b.calls[head].Called)
		}
		return
	}
	until := b.waiting(side)
	if b.atomic && b.phase != between && until == b.now() && !b.mayJoin[side] {
		return // it would have had a flush of its own
	}
	// A turn in which nothing moves only says who the head is. That matters if the
	// line has calls that cannot be put off, or if others can then queue up unserved.
	idly := until < b.now() || b.atomic
	if !idly && b.firstClose > until && (side == in && int(b.size) >= b.capacity || side == out && int(b.size) <= b.floor) {
		return
	}
	for i, ok := b.after(b.list(side)); ok && b.calls[i].Called < until; i, ok = b.after(i) {
		c := &b.calls[i]
		if blocked := b.blocked(c); (blocked && idly || !blocked && b.phase != resting) && b.mayLead(c) && !offer(i, c.Called) {
			return
		}
	}
}

// mayLead reports whether all that is known to be ahead of c has ended.
func (b *board) mayLead(c *call) bool {
	for _, ahead := range b.earlier[c.Index] {
		if !b.hasEnded(ahead) {
			return false
		}
	}
	return true
}

// play makes a move and passes the checks that then hold. If it reports false, the
// move contradicts the history, and the board must be undone.
func (b *board) play(m move) bool {
	if m == b.pass() {
		if b.phase != between {
			b.endFlush()
		} else if check := &b.checks[b.at]; check.hopeless || int(b.finished) != check.returned {
			return false
		} else {
			b.note(passed, nil)
			b.at, b.phase = b.at+1, resting
		}
	} else if !b.step(m) {
		return false
	}
	// Only a priority queue's head can stay blocked while the other line moves on.
	mayGoOn := b.phase != between && b.mayJoin != [2]bool{} && b.Maker.Op == spec.PriorityQueue
	if b.settled() && !mayGoOn {
		b.endFlush()
	}
	b.advance()
	return true
}

func (b *board) endFlush() {
	b.phase, b.mayJoin = between, [2]bool{}
	b.note(flushed, nil)
}

func (b *board) step(m move) bool {
	if b.atomic && b.phase == between {
		b.phase, b.mayJoin = servingIn, [2]bool{b.head[in] != none, b.head[out] != none}
	}
	if int(m) >= len(b.calls) {
		return b.cancel(&b.calls[int(m)-len(b.calls)])
	}
	c := &b.calls[m]
	if c.role == closing {
		return b.closeNow(c)
	}
	if side := c.side(); b.phase != resting {
		if b.phase == servingOut-phase(side) && b.head[1-side] == none {
			b.mayJoin[1-side] = false // the flush has found that line empty
		}
		b.phase = servingIn + phase(side)
	}
	return b.turn(c)
}

func (b *board) cancel(c *call) bool {
	var moved int32
	if b.head[c.side()] == int32(c.Index) {
		moved = b.moved[c.side()]
	}
	b.note(cancelled, c)
	if c.role == dequeuer && !b.buffer.lose(moved) || c.role == enqueuer && !b.spare(c.items[moved:]) {
		return false
	}
	b.end(c)
	return true
}

// spare reports whether the items can go undelivered.
func (b *board) spare(items []int32) bool {
	for _, item := range items {
		if !b.Items[item].Spare() {
			return false
		}
	}
	return true
}

// closeNow is a Close with cancel_pending_enqueues. It ends the calls that must be in
// the enqueue line, and any others that may be there and did end CANCELLED.
func (b *board) closeNow(c *call) bool {
	mayJoin := !b.atomic || b.mayJoin[in]
	for i, ok := b.after(b.list(inList)); ok && b.calls[i].Called < b.now(); i, ok = b.after(i) {
		victim := &b.calls[i]
		if there := victim.ArrivesBy < b.now() || b.head[in] == i; victim.mayEnd(status.Cancelled) && (there || mayJoin) {
			b.note(arrived, victim)
			b.end(victim)
		} else if there {
			return false
		}
	}
	b.note(arrived, c)
	b.end(c)
	b.closed, b.mayJoin[in] = true, false
	return true
}

// turn makes c the head of its line, and gives it its turn.
func (b *board) turn(c *call) bool {
	b.head[c.side()] = int32(c.Index)
	b.note(arrived, c)
	if c.role == dequeuer {
		return b.dequeue(c)
	}
	switch {
	case b.closed:
		return b.finish(c, b.closedCode)
	case c.role == closer:
		b.closed = true
		return b.finish(c, status.OK)
	}
	for ; int(b.moved[in]) < len(c.items) && int(b.size) < b.capacity; b.moved[in]++ {
		if !b.buffer.put(c.items[b.moved[in]]) {
			return false
		}
		b.size++
	}
	return int(b.moved[in]) < len(c.items) || b.finish(c, status.OK)
}

func (b *board) finish(c *call, code status.Code) bool {
	b.end(c)
	return c.mayEnd(code)
}

// What becomes of the elements that a dequeue takes.
type fate uint8

const (
	delivered fate = iota // they are its items
	lost
	unknown // it may put them back
)

func (b *board) fateOf(c *call) fate {
	switch {
	case c.code == status.OK && len(c.items) == c.need:
		return delivered
	case c.code == status.Cancelled || c.code == status.OutOfRange && b.Part.Dialect == spec.TF0:
		return lost
	}
	return unknown
}

func (b *board) dequeue(c *call) bool {
	need, floor, fate, priority := c.need, b.floor, b.fateOf(c), b.Maker.Op == spec.PriorityQueue
	if b.closed {
		floor = 0
	}
	if held := b.moved[out]; b.closed && int(b.size) < need-int(held) {
		upTo := c.Op == spec.QueueDequeueUpTo
		switch {
		case fate == delivered || c.code == status.Cancelled:
			return false
		case priority && upTo:
			b.size = 0 // nothing can be put or taken any more, so the buffer need not know
		case b.Part.Dialect == spec.TF0:
			return b.buffer.lose(held) && b.finish(c, status.OutOfRange)
		default:
			b.buffer.putBack(held)
		}
		if !upTo || b.size == 0 {
			return b.finish(c, status.OutOfRange)
		}
		if b.moved[out], need = 0, int(b.size); c.code == status.OK && len(c.items) == need {
			fate = delivered
		}
	}
	if priority && int(b.size) < need {
		return true
	}
	for ; int(b.moved[out]) < need && int(b.size) > floor; b.moved[out]++ {
		want := int32(none)
		if fate == delivered {
			want = c.items[b.moved[out]]
		}
		if !b.buffer.take(want, fate) {
			return false
		}
		b.size--
	}
	switch {
	case int(b.moved[out]) < need:
		return true
	case fate == delivered:
		return b.finish(c, status.OK)
	}
	// Nobody sees the batch of a call that never returns, or that is past the padding limit.
	unseen := c.code == anyCode || c.code == status.ResourceExhausted && b.Maker.Op == spec.PaddingFIFOQueue
	return unseen && b.buffer.lose(b.moved[out]) && b.finish(c, c.code)
}

// advance passes returns for as long as their calls have ended. It also ends each
// call that changes nothing as soon as its result fits, which takes away no choice.
func (b *board) advance() {
	for b.phase == between {
		check := &b.checks[b.at]
		for i, ok := b.after(b.list(observerList)); ok && b.calls[i].Called < check.time; i, ok = b.after(i) {
			if c := &b.calls[i]; b.fits(c, check) {
				b.note(observed, c)
				b.end(c)
			}
		}
		if b.closed && b.settled() {
			b.refuse(in, b.closedCode)
			if b.size == 0 {
				b.refuse(out, status.OutOfRange)
			}
		}
		// A closing flushes before it returns, and after that flush nothing is due.
		if c := check.call; c == nil || !b.hasEnded(c.Call) || c.role == closing && !b.settled() {
			return
		}
		b.note(passed, nil)
		b.at++
	}
}

// refuse ends the calls of one line that a closed queue refuses with the given code.
func (b *board) refuse(side int, code status.Code) {
	for i, ok := b.after(b.list(side)); ok && b.calls[i].Called < b.now(); i, ok = b.after(i) {
		if c := &b.calls[i]; c.mayEnd(code) {
			b.note(arrived, c)
			b.note(flushed, nil)
			b.end(c)
		}
	}
}

// fits reports whether an observer can end now.
func (b *board) fits(c *call, check *check) bool {
	switch {
	case c.code == noCode:
		return false
	case c.cancelledFirst():
		return c.Cancelled < check.time
	case c.On == 0: // the one that made the queue goes first, if it can
		return c.Call == b.Maker || b.hasEnded(b.Maker) || c.ArrivesBy == check.time || check.time == part.Never
	case c.code != status.OK:
		return true
	case c.Op == spec.QueueSize:
		return int(b.size) == c.need
	}
	return c.Op != spec.QueueIsClosed || number(b.closed) == c.need
}
