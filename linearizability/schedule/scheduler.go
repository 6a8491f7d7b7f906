package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// Config says how to control a run.
type Config struct {
	Strategy Strategy
	Wait     func() // synctest.Wait

	// Loops, if set, remembers from run to run which loops only spin.
	Loops *Loops

	// Alive, if set, is called now and then, as long as the run is sure to end.
	Alive func()
	// Panicked is called by a thread that panics, which then ends.
	Panicked func(value any, stack []byte)
	// Name describes a task, for reports. Task -1 is any other work.
	Name func(task int) string

	// Seed, unless it is 0, fixes the threads' random numbers, and the order of their maps.
	Seed uint64
	// Print, if set, takes what threads write to the standard output and error.
	Print func([]byte)
}

// A Scheduler controls the threads of one bubble. Only the goroutine that started it
// may call its methods, and that must run none of their code.
type Scheduler struct {
	Config
	controller  protocol.Controller
	bubble      unsafe.Pointer
	running     unsafe.Pointer // the thread which alone may change what follows
	mode        int32
	youngest    unsafe.Pointer // the start of the list of all threads
	idlers      chan struct{}  // on which a thread in synctest.Wait sends; nil unless Test has been called
	idling      atomic.Bool
	limit       int // of steps, unless it is 0
	interleaved int // how many repeats of a loop are points like any others
	arrivals    chan *Thread
	arrived     []*Thread

	threads, helpers int       // how many there have been
	stopped          []*Thread // the longest stopped first
	ready            []*Thread
	room             [2][8]*Thread // for those two
	current          *Thread       // that ran last, unless it has blocked or ended
	chosen           *Thread       // the clock, if a thread has chosen that
	locks            map[uintptr]*lock
	lastLock         *lock
	contexts         map[uintptr]uintptr // the numbers of bound contexts and their Done channels
	bound            []context.Context   // which so keep their addresses
	derived          bool                // a context that is not bound has been used
	clock
	progress

	task      int   // to which the next decision belongs
	decisions []int // how many each task has had
	switches  []Switch
	trace     []event
	asides    []aside
	left      []string
	needed    bool

	enumerating bool
	effects     []effect // of the events, if enumerating
	hidden      string   // why some orders could not be chosen, if that is so
}

// Start takes control of the threads that the scheduler is going to start. It must
// be called in a bubble, and [Enabled] must be true.
func Start(cfg Config) *Scheduler {
	s := &Scheduler{
		Config: cfg, bubble: protocol.Link.Bubble(), arrivals: make(chan *Thread, 16), task: -1,
		trace: make([]event, 0, 128), switches: make([]Switch, 0, 32), asides: make([]aside, 0, 16),
	}
	s.Loops = cmp.Or(s.Loops, new(Loops))
	if s.Alive == nil {
		s.Alive = func() {}
	}
	s.stopped, s.ready = s.room[0][:0], s.room[1][:0]
	s.controller = protocol.Controller{Before: before, After: after, Wrap: wrap, Fatal: fatal, Print: cfg.Print}
	s.ticker.touches, s.interleaved = touchesEverything, interleavedRepeats
	if _, s.enumerating = cfg.Strategy.(*Enumerator); s.enumerating {
		s.effects = make([]effect, 0, 128)
	}
	return s
}

// Stop ends the run. Threads that are stopped stay so for good.
func (s *Scheduler) Stop() {
	if e, ok := s.Strategy.(*Enumerator); ok && s.controls() {
		e.analyse(s)
	} else if ok && e.err == nil {
		e.err = fmt.Errorf("%w: the scheduler did not control a run to its end", ErrIncomplete)
	}
}

// Go starts a client, which must call [Thread.Begin] before each task. The next
// decision belongs to the given task.
func (s *Scheduler) Go(task int, f func(*Thread)) {
	s.threads++
	var born birth
	if s.Seed != 0 {
		born.seed = mix(mix(s.Seed) + 2*uint64(s.threads))
	}
	t := s.newThread(born)
	t.id, t.task = s.threads, task
	s.current, s.task = nil, task
	go t.run(false, func() {
		if task < 0 {
			t.Begin(task, 0)
		}
		f(t)
	})
}

// Finish leaves what remains of the run to the default order.
func (s *Scheduler) Finish() { s.task = -1 }

// Switches returns the decisions so far that were not the default.
func (s *Scheduler) Switches() []Switch { return s.switches }

// Left returns the packages that [Narrow] has left out, but whose code has synchronised.
func (s *Scheduler) Left() []string { return s.left }

// Needed reports whether a thread has spun or waited for a lock while no other could
// run. Without a scheduler, that keeps a bubble from being idle and its clock from moving.
func (s *Scheduler) Needed() bool { return s.needed }

// run takes steps until no thread is runnable.
func (s *Scheduler) run() {
	for {
		s.collect()
		t := s.chosen
		if s.chosen = nil; t == nil {
			t = s.next()
		}
		switch t {
		case nil:
			s.needed = s.needed || len(s.stopped) > 0
			return
		case &s.ticker:
			s.tick()
		default:
			s.resume(t)
		}
	}
}

func (s *Scheduler) setRunning(t *Thread) {
	if !raceEnabled { // under which no thread asks
		atomic.StorePointer(&s.running, unsafe.Pointer(t))
	}
}

func (s *Scheduler) resume(t *Thread) {
	s.setRunning(t)
	protocol.Link.Ready(&t.Goroutine)
}

// handOver is a round of run, made by the thread that has just stopped. It reports
// whether that is to go on itself.
func (s *Scheduler) handOver(from *Thread) bool {
	switch t := s.next(); t {
	case from:
		return true
	case nil, &s.ticker:
		s.chosen = t
		s.setRunning(nil)
	default:
		s.resume(t)
	}
	return false
}

// collect waits until every thread has stopped, blocked or ended, and notes those
// that have stopped, in an order that does not depend on which was quicker.
func (s *Scheduler) collect() {
	for full := true; full; {
		s.Wait()
		s.setRunning(nil)
		full = len(s.arrivals) == cap(s.arrivals)
		for len(s.arrivals) > 0 {
			s.arrived = append(s.arrived, <-s.arrivals)
		}
	}
	for _, t := range s.arrived {
		if t.next.child != nil {
			s.arrived = append(s.arrived, t.next.child)
		}
	}
	slices.SortFunc(s.arrived, compareThreads)
	for _, t := range s.arrived {
		s.note(t, &t.next)
	}
	if s.arrived = s.arrived[:0]; s.current != nil && !s.current.stopped {
		s.current.blocked()
		s.current = nil
	}
}

// compareThreads puts new threads, which have no ID yet, last.
func compareThreads(a, b *Thread) int {
	if a.id != 0 || b.id != 0 {
		return cmp.Compare(uint(a.id-1), uint(b.id-1))
	}
	return cmp.Or(cmp.Compare(a.parent.id, b.parent.id), cmp.Compare(a.serial, b.serial))
}

// note takes in that a thread has stopped.
func (s *Scheduler) note(t *Thread, p *point) {
	if t.id == 0 {
		s.threads, s.helpers = s.threads+1, s.helpers+1
		t.id, t.helper, t.task = s.threads, s.helpers, s.task
		if t.inherit(t.parent); s.idlers != nil {
			t.task = t.id
		}
	}
	if len(t.quiet) > 0 {
		s.noteQuietHolds(t)
	}
	if p.unlocked != 0 {
		s.lockAt(p.unlocked).release(t)
	}
	if p.left != nil && !slices.Contains(s.left, p.left.left) {
		s.left, s.hidden = append(s.left, p.left.left), "package "+p.left.left+" has no points"
	}
	if s.enumerating {
		s.noteCause(t, p)
	}
	if t != s.current {
		s.wakes++
	}
	if t.at.op == opBegin && !p.silent {
		t.entry = p.site
	}
	t.wants = nil
	switch p.op {
	case opEnd:
		s.ended(t)
		if t.gone = true; t == s.current {
			s.current = nil
		}
		return
	case opBegin, opBeginStop:
		t.task = int(p.number)
		s.began(t)
	case opBind:
		s.bind(p)
	default:
		if isLockOp(p.op) {
			s.noteLock(t, p)
		}
	}
	t.since = len(s.trace)
	t.stopped, t.known, t.at, s.stopped = true, false, *p, append(s.stopped, t)
	if !p.silent {
		s.visit(t)
	}
}
