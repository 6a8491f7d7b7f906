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

// next chooses the thread that takes the next step, and does the bookkeeping for that
// step. It returns nil if none is runnable, and s.ticker if time is to pass.
func (s *Scheduler) next() *Thread {
	if !s.controls() || s.limit > 0 && len(s.trace) >= s.limit {
		return nil
	}
	if t := s.current; t != nil && t.stopped && (t.at.silent || t.unpreemptible()) && s.runnable(t) {
		if !t.at.silent && s.enumerating && slices.ContainsFunc(s.stopped, func(u *Thread) bool { return u != t && s.runnable(u) }) {
			s.hidden = "a loop passes " + t.at.String() + " too often to be interleaved with other goroutines"
		}
		if s.admit(t, false) {
			return t
		}
	}
	for {
		ready := s.options()
		if len(ready) == 0 {
			return nil
		}
		t := ready[s.decide(len(ready), ready)]
		s.record(t, ready[0])
		if t == &s.ticker {
			return t
		}
		if s.current = t; s.task >= 0 && t.task >= 0 {
			s.task = t.task
		}
		if s.admit(t, true) {
			return t
		}
	}
}

func (s *Scheduler) runnable(t *Thread) bool {
	return (t.wants == nil || !t.wants.blocks(t)) && !s.exhausted(t)
}

// options lists the runnable threads, with the default first, and the clock last.
func (s *Scheduler) options() []*Thread {
	ready, readsClock := s.ready[:0], false
	for _, t := range s.stopped {
		if !s.runnable(t) {
			continue
		}
		if !t.known {
			s.accesses(t)
		}
		readsClock = readsClock || t.at.op == protocol.OpNow && !t.at.after
		if ready = append(ready, t); t == s.current && t.at.op != protocol.OpYield {
			copy(ready[1:], ready)
			ready[0] = t
		}
	}
	if last := len(ready) - 1; last > 0 && ready[last] == s.current {
		ready = ready[:last] // it has yielded
	}
	if len(ready) > 0 && s.mayTick(readsClock) {
		ready = append(ready, &s.ticker)
	}
	s.ready = ready
	return ready
}

// decide returns one of n options, which are the ready threads or else the cases
// of a select, and records any but the first as a switch.
func (s *Scheduler) decide(n int, ready []*Thread) (choice int) {
	if s.task < 0 || s.lapping {
		return 0
	}
	if s.task >= len(s.decisions) {
		s.decisions = append(s.decisions, make([]int, s.task+16)...)
	}
	d := Decision{Task: s.task, At: s.decisions[s.task], Options: n, ready: ready, current: s.current, index: len(s.trace), byThread: s.idlers != nil && ready != nil}
	if s.decisions[s.task]++; ready == nil {
		d.index--
	} else if n == 1 && d.byThread && !s.enumerating {
		return 0
	}
	if choice = s.Strategy.Decide(d); choice != 0 {
		to := choice
		if d.byThread {
			to = ready[choice].id
		}
		s.switches = append(s.switches, Switch{Task: d.Task, At: d.At, To: to})
	}
	return choice
}

// admit lets t past its point. It reports false if t has only started to wait for a lock.
func (s *Scheduler) admit(t *Thread, decided bool) bool {
	switch p := &t.at; {
	case p.after:
	case isLockOp(p.op):
		if !s.passLock(t) {
			return false
		}
	case p.op == protocol.OpTimer || p.op == protocol.OpTicker:
		s.startTimer(p.duration(), p.op == protocol.OpTicker)
	case p.op == protocol.OpSelect:
		t.First = s.firstCase(t, decided && !p.silent)
	}
	if !t.at.silent {
		s.stepped(t)
	}
	t.stopped = false
	if last := len(s.stopped) - 1; s.stopped[last] == t {
		s.stopped = s.stopped[:last]
	} else {
		i := slices.Index(s.stopped, t)
		s.stopped = slices.Delete(s.stopped, i, i+1)
	}
	return true
}

// firstCase chooses the case that a select tries first. If no strategy has a say, the
// choice varies, so that a loop starves no case.
func (s *Scheduler) firstCase(t *Thread, decided bool) int {
	n := len(t.Channels)
	if decided && s.task >= 0 && !s.lapping {
		first := s.decide(n, nil)
		last := &s.trace[len(s.trace)-1]
		last.switched = last.switched || first != 0
		return first
	}
	t.selects++
	return int(t.selects * 0x9e3779b9 >> 16 % uint32(max(n, 1)))
}
