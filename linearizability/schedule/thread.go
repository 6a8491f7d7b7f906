package schedule

import (
	"context"
	"runtime/debug"
	"unsafe"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// A Thread is a controlled goroutine: a client, which [Scheduler.Go] has started, or
// a helper, which another thread has.
type Thread struct {
	goroutine

	// The rest is the scheduler's.
	id         int // from 1, in order of appearance
	helper     int // from 1, and 0 for a client
	task       int // that it works for
	stopped    bool
	since      int      // the step at which it has stopped
	gone       bool     // it has ended
	at         point    // where it has stopped, or else stopped last
	entry      *site    // the first point of its task
	touches    []access // what its next step does
	fewTouches [4]access
	known      bool // touches is up to date
	wants      *lock
	holds      int    // how many locks
	selects    uint32 // that no strategy had a say in
	repetition
	fewVisits [8]visit
	priority  float64 // for a strategy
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
