package schedule

import (
	"sync/atomic"
	"unsafe"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// This file is what a controlled goroutine runs at each operation.

// Enabled reports whether the program was built with points.
func Enabled() bool { return protocol.Link.Self != nil }

// The ops of the points that are not the runtime's.
const (
	opStart     = protocol.OpCount + iota // of a goroutine
	opEnd                                 // likewise
	opBegin                               // of a task, which uses the context whose number is the object
	opBeginStop                           // of a task that cancels that context
	opBind                                // gives a context that number
)

// A point is where a thread has stopped.
type point struct {
	op      protocol.Op
	after   bool // the operation has been made
	silent  bool // the thread goes on without a decision, if it can
	rw      bool // the lock is a sync.RWMutex
	place        // zero for the ops above
	object  uintptr
	number  int64          // a timer's duration, a task, or the Result of the operation
	pointer unsafe.Pointer // to a lock, or to a binding
	child   *Thread        // that the operation has started

	// What has happened since the last point.
	left     *site // in a package that Narrow has left out
	unlocked uintptr
}

func isLockOp(op protocol.Op) bool    { return op >= protocol.OpLock && op <= protocol.OpRUnlock }
func isChannelOp(op protocol.Op) bool { return op >= protocol.OpSend && op <= protocol.OpSelect }
func isContextOp(op protocol.Op) bool { return op >= protocol.OpContext && op <= protocol.OpCancel }

// before is called before every operation of a controlled goroutine.
func before(g *protocol.Goroutine) bool {
	t := threadOf(g)
	t.Muted = true
	if (t.Op == protocol.OpIdle || t.Op == protocol.OpPoll) && t.scheduler.idlers == nil {
		t.Muted = false
		return false
	} else if t.Op == protocol.OpIdle {
		t.awaitIdle()
		return true
	} else if t.released() {
		t.Muted = false
		return t.Op == protocol.OpGo && t.follow(point{op: t.Op, silent: true})
	}
	at := siteOf(t.Op, &t.Stack)
	p := point{op: t.Op, silent: at.silent, place: place{at, t.origin}, object: t.Object, number: t.Duration}
	if last := len(t.open) - 1; at.indirect && last >= 0 && (isContextOp(t.open[last].op) || t.open[last].op == protocol.OpWait && p.op == protocol.OpWrite) {
		p.silent = true // it is a part of that operation
	}
	if at.left != "" {
		t.left = at
	}

	if p.silent && t.passesQuietly(&p) {
		t.Muted = false
		return false
	}

	// What a silent operation does is of interest only if it can make a thread wait.
	stops, follows := !p.silent, !p.silent
	switch p.op {
	case protocol.OpGo:
		stops, follows = false, !at.internal
	case protocol.OpYield:
		p.silent, stops, follows = false, true, true
	case protocol.OpTimer, protocol.OpTicker, protocol.OpSelect:
		stops, follows = true, true
	case protocol.OpSend, protocol.OpReceive, protocol.OpWait, protocol.OpPoll:
		stops, follows = stops || len(t.quiet) > 0, true
	default:
		if isLockOp(p.op) {
			stops, follows, p.pointer = true, true, t.operand()
			p.rw = t.Duration == 1
		}
	}
	if stops {
		t.stop(&p)
	}
	// A select is made of sends and receives, an RWMutex has a Mutex inside, and a WaitGroup atomics.
	t.Result, t.Muted = 0, follows && (isLockOp(p.op) || p.op == protocol.OpSelect || p.op == protocol.OpWrite)
	return follows && t.follow(p)
}

func (t *Thread) follow(p point) bool {
	t.open = append(t.open, p)
	return true
}

// after is called when an operation has ended, even by a panic.
func after(g *protocol.Goroutine) {
	t := threadOf(g)
	t.Muted = true
	last := len(t.open) - 1
	p := &t.open[last]
	p.after, p.number, p.child, t.child = true, int64(t.Result), t.child, nil
	switch p.op {
	case protocol.OpLock, protocol.OpRLock, protocol.OpYield:
	case protocol.OpUnlock, protocol.OpRUnlock:
		if !p.silent {
			t.stop(p)
		}
	case protocol.OpTimer, protocol.OpTicker:
		t.Disturbed = true // one that is due at once fires when all have stopped
		t.stop(p)
	default:
		// A sync.Cond's Wait has had a point as it took its lock again.
		p.silent = p.silent || p.op == protocol.OpWait && t.locked
		t.stop(p)
	}
	t.locked = p.op == protocol.OpLock || p.op == protocol.OpRLock
	t.open, t.Muted = t.open[:last], false
}

// stop returns when it is the thread's turn.
//
// If no other goroutine can be running, the thread makes the scheduler's next move
// itself, which often lets it go straight on. Under the race detector it never does:
// that would order the steps of all threads, and so hide their races.
func (t *Thread) stop(p *point) {
	s := t.scheduler
	if t.released() {
		return
	}
	p.left, p.unlocked, t.left, t.Unlocked = t.left, t.Unlocked, nil, 0
	if !t.alone() {
		t.next = *p
		hide()
		s.arrivals <- t
		unhide()
		t.wait(p)
	} else {
		if s.note(t, p); p.child != nil {
			s.note(p.child, &p.child.next)
		}
		if !s.handOver(t) {
			t.wait(p)
		}
	}
	// Each step has a stream of its own, so that a cache which draws a number once
	// changes no later step.
	if t.seed != 0 && !p.silent {
		t.seed = mix(t.seed)
		t.Random = t.seed
	}
}

// alone reports whether the thread may use the scheduler's state.
func (t *Thread) alone() bool {
	return !raceEnabled && !t.Disturbed && atomic.LoadPointer(&t.scheduler.running) == unsafe.Pointer(t)
}

func (t *Thread) wait(p *point) {
	if p.op != opEnd && !t.released() {
		protocol.Link.Park(&t.Goroutine)
		t.released()
		t.Disturbed = false
	}
}

// mix returns a number that is not 0, and looks unlike x.
func mix(x uint64) uint64 { return (x^x>>29)*0xd6e8feb86659fd93 + 0x2545f4914f6cdd1d | 1 }

// stopOutside is stop for a point that is no operation of the runtime's.
func (t *Thread) stopOutside(p point) {
	t.Muted = true
	t.stop(&p)
	t.Muted = false
}
