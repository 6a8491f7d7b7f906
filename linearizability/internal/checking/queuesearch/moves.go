package queuesearch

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

// A move is one of three things. The index of a call serves that call, or runs it if it
// is a Close that cancels. That index plus the number of calls cancels it. The third is pass.
type move = int32

// pass is the move that goes past an idle, or ends a flush that could go on.
func (st *state) pass() move { return int32(2 * len(st.calls)) }

// waiting returns the time of the first idle at which a call of the line was open
// that has not ended since, or else now. No call made after that can be the head.
func (st *state) waiting(side int) int {
	if first, ok := st.after(st.list(side)); ok {
		return min(st.calls[first].ArrivesBy, st.now())
	}
	return st.now()
}

// due reports whether a flush must serve a line before it goes on.
func (st *state) due(side int) bool {
	if st.head[side] == none {
		return st.waiting(side) < st.now()
	}
	return !st.blocked(&st.calls[st.head[side]])
}

func (st *state) settled() bool { return !st.due(in) && !st.due(out) }

// blocked reports whether c would do nothing if it were served.
func (st *state) blocked(c *call) bool {
	switch size := int64(st.size); {
	case st.closed || c.role == gracefulClose:
		return false
	case c.role == enqueuer:
		return size >= st.Capacity
	case st.Maker.Op == spec.PriorityQueue:
		return size < int64(c.need)
	default:
		return size <= st.Floor
	}
}

// moves calls offer with each move that may come next, and a time before which it
// cannot have happened. Within each list, offer can end the offers by returning false.
func (st *state) moves(offer func(m move, earliest int) bool) {
	dueIn, dueOut, check := st.due(in), st.due(out), &st.checks[st.at]
	if !dueIn && !dueOut && (st.phase != between || check.call == nil) {
		offer(st.pass(), 0)
	}
	switch st.phase {
	case resting:
		if dueIn {
			st.offerHeads(in, offer)
		} else {
			st.offerHeads(out, offer)
		}
		return
	case servingOut:
		if st.offerHeads(out, offer); !dueOut {
			st.offerHeads(in, offer)
		}
	default: // a flush starts at the enqueue line
		if st.offerHeads(in, offer); !dueIn {
			st.offerHeads(out, offer)
		}
	}
	if st.phase != between {
		return
	}
	for i, ok := st.after(st.list(cancellingCloseList)); ok && st.calls[i].Called < check.time && offer(i, st.calls[i].Called); i, ok = st.after(i) {
	}
	for m, ok := st.after(st.list(cancelList)); ok; m, ok = st.after(m) {
		c := &st.calls[int(m)-len(st.calls)]
		if c.Cancelled > check.time {
			break
		}
		// A Close ignores a cancel once it is in its line. For any other call that
		// is not yet there, the cancel changes nothing and can wait for the return.
		there := c.ArrivesBy < check.time || st.head[c.side()] == int32(c.Index)
		if (there && c.role != gracefulClose || !there && check.call == c) && !offer(m, c.Cancelled) {
			break
		}
	}
}

// offerHeads offers the calls that may be served next in one line.
func (st *state) offerHeads(side int, offer func(move, int) bool) {
	if head := st.head[side]; head != none {
		if !st.blocked(&st.calls[head]) {
			offer(head, st.calls[head].Called)
		}
		return
	}
	until := st.waiting(side)
	if st.atomic && st.phase != between && until == st.now() && !st.mayJoin[side] {
		return // it would have had a flush of its own
	}
	// To serve a call that moves nothing only says who the head is. That matters if the
	// line has calls that cannot be put off, or if others can then queue up unserved.
	idly := until < st.now() || st.atomic
	if !idly && st.firstClose > until && (side == in && int64(st.size) >= st.Capacity || side == out && int64(st.size) <= st.Floor) {
		return
	}
	for i, ok := st.after(st.list(side)); ok && st.calls[i].Called < until; i, ok = st.after(i) {
		c := &st.calls[i]
		if blocked := st.blocked(c); (blocked && idly || !blocked && st.phase != resting) && st.mayLead(c) && !offer(i, c.Called) {
			return
		}
	}
}

// mayLead reports whether all that is known to be ahead of c has ended.
func (st *state) mayLead(c *call) bool {
	for _, ahead := range st.earlier[c.Index] {
		if !st.hasEnded(ahead) {
			return false
		}
	}
	return true
}

// play makes a move and passes the checks that then hold. If it reports false, the
// move contradicts the history, and the state must be undone.
func (st *state) play(m move) bool {
	if m == st.pass() {
		if st.phase != between {
			st.endFlush()
		} else if check := &st.checks[st.at]; check.hopeless || int(st.finished) != check.returned {
			return false
		} else {
			st.note(passed, nil)
			st.at, st.phase = st.at+1, resting
		}
	} else if !st.step(m) {
		return false
	}
	// Only a priority queue's head can stay blocked while the other line moves on.
	mayGoOn := st.phase != between && st.mayJoin != [2]bool{} && st.Maker.Op == spec.PriorityQueue
	if st.settled() && !mayGoOn {
		st.endFlush()
	}
	st.advance()
	return true
}

func (st *state) endFlush() {
	st.phase, st.mayJoin = between, [2]bool{}
	st.note(flushed, nil)
}

func (st *state) step(m move) bool {
	if st.atomic && st.phase == between {
		st.phase, st.mayJoin = servingIn, [2]bool{st.head[in] != none, st.head[out] != none}
	}
	if int(m) >= len(st.calls) {
		return st.cancel(&st.calls[int(m)-len(st.calls)])
	}
	c := &st.calls[m]
	if c.role == cancellingClose {
		return st.closeNow(c)
	}
	if side := c.side(); st.phase != resting {
		if st.phase == servingOut-phase(side) && st.head[1-side] == none {
			st.mayJoin[1-side] = false // the flush has found that line empty
		}
		st.phase = servingIn + phase(side)
	}
	return st.serve(c)
}

func (st *state) cancel(c *call) bool {
	var moved int32
	if st.head[c.side()] == int32(c.Index) {
		moved = st.moved[c.side()]
	}
	st.note(cancelled, c)
	if c.role == dequeuer && !st.buffer.lose(moved) || c.role == enqueuer && !st.spare(c.items[moved:]) {
		return false
	}
	st.end(c)
	return true
}

// spare reports whether the items can go undelivered.
func (st *state) spare(items []int32) bool {
	for _, item := range items {
		if !st.Items[item].Spare() {
			return false
		}
	}
	return true
}

// closeNow is a Close with cancel_pending_enqueues. It ends the calls that must be in
// the enqueue line, and any others that may be there and did end CANCELLED.
func (st *state) closeNow(c *call) bool {
	mayJoin := !st.atomic || st.mayJoin[in]
	for i, ok := st.after(st.list(inList)); ok && st.calls[i].Called < st.now(); i, ok = st.after(i) {
		victim := &st.calls[i]
		if there := victim.ArrivesBy < st.now() || st.head[in] == i; victim.mayEnd(status.Cancelled) && (there || mayJoin) {
			st.note(arrived, victim)
			st.end(victim)
		} else if there {
			return false
		}
	}
	st.note(arrived, c)
	st.end(c)
	st.closed, st.mayJoin[in] = true, false
	return true
}

// serve makes c the head of its line, and lets it move what it can.
func (st *state) serve(c *call) bool {
	st.head[c.side()] = int32(c.Index)
	st.note(arrived, c)
	if c.role == dequeuer {
		return st.dequeue(c)
	}
	switch {
	case st.closed:
		return st.finish(c, st.closedCode)
	case c.role == gracefulClose:
		st.closed = true
		return st.finish(c, status.OK)
	}
	for ; int(st.moved[in]) < len(c.items) && int64(st.size) < st.Capacity; st.moved[in]++ {
		if !st.buffer.put(c.items[st.moved[in]]) {
			return false
		}
		st.size++
	}
	return int(st.moved[in]) < len(c.items) || st.finish(c, status.OK)
}

func (st *state) finish(c *call, code status.Code) bool {
	st.end(c)
	return c.mayEnd(code)
}

// What becomes of the elements that a dequeue takes.
type fate uint8

const (
	delivered fate = iota // they are its items
	lost
	unknown // it may put them back
)

func (st *state) fateOf(c *call) fate {
	switch {
	case c.code == status.OK && len(c.items) == c.need:
		return delivered
	case c.code == status.Cancelled || c.code == status.OutOfRange && st.Part.Dialect == spec.TF0:
		return lost
	}
	return unknown
}

func (st *state) dequeue(c *call) bool {
	need, floor, fate, priority := c.need, st.Floor, st.fateOf(c), st.Maker.Op == spec.PriorityQueue
	if st.closed {
		floor = 0
	}
	if held := st.moved[out]; st.closed && int(st.size) < need-int(held) {
		upTo := c.Op == spec.QueueDequeueUpTo
		switch {
		case fate == delivered || c.code == status.Cancelled:
			return false
		case priority && upTo:
			st.size = 0 // nothing can be put or taken any more, so the buffer need not know
		case st.Part.Dialect == spec.TF0:
			return st.buffer.lose(held) && st.finish(c, status.OutOfRange)
		default:
			st.buffer.putBack(held)
		}
		if !upTo || st.size == 0 {
			return st.finish(c, status.OutOfRange)
		}
		if st.moved[out], need = 0, int(st.size); c.code == status.OK && len(c.items) == need {
			fate = delivered
		}
	}
	if priority && int(st.size) < need {
		return true
	}
	for ; int(st.moved[out]) < need && int64(st.size) > floor; st.moved[out]++ {
		want := int32(none)
		if fate == delivered {
			want = c.items[st.moved[out]]
		}
		if !st.buffer.take(want, fate) {
			return false
		}
		st.size--
	}
	switch {
	case int(st.moved[out]) < need:
		return true
	case fate == delivered:
		return st.finish(c, status.OK)
	}
	// Nobody sees the batch of a call that never returns, or that is past the padding limit.
	unseen := c.code == anyCode || c.code == status.ResourceExhausted && st.Maker.Op == spec.PaddingFIFOQueue
	return unseen && st.buffer.lose(st.moved[out]) && st.finish(c, c.code)
}

// advance passes returns for as long as their calls have ended. It also ends each
// call that changes nothing as soon as its result fits, which takes away no choice.
func (st *state) advance() {
	for st.phase == between {
		check := &st.checks[st.at]
		for i, ok := st.after(st.list(observerList)); ok && st.calls[i].Called < check.time; i, ok = st.after(i) {
			if c := &st.calls[i]; st.fits(c, check) {
				st.note(observed, c)
				st.end(c)
			}
		}
		if st.closed && st.settled() {
			st.refuse(in, st.closedCode)
			if st.size == 0 {
				st.refuse(out, status.OutOfRange)
			}
		}
		// A Close that cancels flushes before it returns, and after that flush nothing is due.
		if c := check.call; c == nil || !st.hasEnded(c.Call) || c.role == cancellingClose && !st.settled() {
			return
		}
		st.note(passed, nil)
		st.at++
	}
}

// refuse ends the calls of one line that a closed queue refuses with the given code.
func (st *state) refuse(side int, code status.Code) {
	for i, ok := st.after(st.list(side)); ok && st.calls[i].Called < st.now(); i, ok = st.after(i) {
		if c := &st.calls[i]; c.mayEnd(code) {
			st.note(arrived, c)
			st.note(flushed, nil)
			st.end(c)
		}
	}
}

// fits reports whether an observer can end now.
func (st *state) fits(c *call, check *check) bool {
	switch {
	case c.code == noCode:
		return false
	case c.cancelledFirst():
		return c.Cancelled < check.time
	case c.On == 0: // the one that made the queue goes first, if it can
		return c.Call == st.Maker || st.hasEnded(st.Maker) || c.ArrivesBy == check.time || check.time == part.Never
	case c.code != status.OK:
		return true
	case c.Op == spec.QueueSize:
		return int(st.size) == c.need
	}
	return c.Op != spec.QueueIsClosed || number(st.closed) == c.need
}
