package schedule

import (
	"context"
	"runtime/debug"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// This file is what the controlled goroutines run.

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

// A goroutine is the part of a [Thread] that only its own goroutine changes.
type goroutine struct {
	protocol.Goroutine // first, so that the runtime's pointer is the thread's

	scheduler *Scheduler
	birth
	older    *Thread // that was made before it
	open     []point // the operations under way, of which the later are inside the earlier
	fewOpen  [2]point
	next     point   // at which it has arrived
	left     *site   // for that
	child    *Thread // likewise
	quiet    []quietHold
	fewQuiet [2]quietHold
	children int
	locked   bool // the last operation to end took a lock
}

type birth struct {
	// Threads that appear together are numbered in the order of these two.
	parent *Thread
	serial int

	origin *site
	seed   uint64 // of its random numbers, or 0
}

func threadOf(g *protocol.Goroutine) *Thread { return (*Thread)(unsafe.Pointer(g)) }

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

// wrap makes a thread of the goroutine that is going to run f.
func wrap(g *protocol.Goroutine, f func()) func() {
	parent := threadOf(g)
	parent.Muted = true
	origin := siteOf(protocol.OpGo, &parent.Stack)
	parent.Muted = false
	parent.children++
	s, born := parent.scheduler, birth{parent, parent.children, origin, parent.seed}
	if born.seed != 0 {
		born.seed = mix(^born.seed + 2*uint64(born.serial))
	}
	if last := len(parent.open) - 1; last >= 0 && parent.open[last].op == protocol.OpGo {
		// The parent's next point stands for the first of this thread, so nobody waits for it to get there.
		t := s.newThread(born)
		parent.child, t.next = t, t.start()
		return func() { t.run(true, f) }
	}
	return func() {
		switch self := protocol.Link.Self(); {
		case self != nil: // a context has started the goroutine, and f is what AfterFunc was given
			threadOf(self).origin = origin
			f()
		case protocol.Link.Bubble() != s.bubble:
			f()
		default: // a timer has
			t := s.newThread(born)
			t.run(false, func() {
				t.stopOutside(t.start())
				f()
			})
		}
	}
}

func (s *Scheduler) newThread(born birth) *Thread {
	t := &Thread{goroutine: goroutine{scheduler: s, birth: born}}
	t.Controller, t.Random, t.visits = &s.controller, t.seed, t.fewVisits[:0]
	t.open, t.quiet = t.fewOpen[:0], t.fewQuiet[:0]
	s.enlist(t)
	return t
}

func (t *Thread) start() point { return point{op: opStart, after: true, place: place{site: t.origin}} }

// run is the life of a thread, which may first have to wait for its turn.
func (t *Thread) run(waits bool, f func()) {
	if waits {
		t.wait(&point{})
	}
	protocol.Link.Attach(&t.Goroutine)
	defer func() {
		t.Muted = true
		if v := recover(); v != nil {
			t.scheduler.Panicked(v, debug.Stack())
		}
		t.stop(&point{op: opEnd, silent: true})
		t.Outside = false
		protocol.Link.Attach(nil)
	}()
	f()
}

// fatal ends a thread that would have ended the process.
func fatal(g *protocol.Goroutine, message string) {
	g.Muted = true
	threadOf(g).scheduler.Panicked(Fatal(message), debug.Stack())
	select {}
}

// A Fatal is the text of one of the runtime's fatal errors, which stands for a panic.
type Fatal string

func (f Fatal) Error() string { return "fatal error: " + string(f) }

// Begin returns when it is the thread's turn to begin a task, which uses the context
// with the given number. Tasks count from 0, and contexts from 1.
func (t *Thread) Begin(task, context int) {
	t.stopOutside(point{op: opBegin, number: int64(task), object: uintptr(context)})
}

// BeginCancel is Begin for a task that cancels that context.
func (t *Thread) BeginCancel(task, context int) {
	t.stopOutside(point{op: opBeginStop, number: int64(task), object: uintptr(context)})
}

// Bind gives a number to a context that the calling thread has made. The scheduler
// can then tell which steps its cancel has nothing to do with.
func Bind(ctx context.Context, number int) {
	if self := protocol.Link.Self(); self != nil {
		self.Muted = true
		threadOf(self).stopOutside(point{op: opBind, silent: true, object: uintptr(number), pointer: unsafe.Pointer(&binding{ctx, address(ctx.Done())})})
	}
}

type binding struct {
	context context.Context
	done    uintptr
}

// duration is that of a timer.
func (p *point) duration() time.Duration { return time.Duration(p.number) }
