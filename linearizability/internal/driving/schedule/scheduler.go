package schedule

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"github.com/petermattis/goid"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
)

// A Thread is a client of a script, or a goroutine that the subject has started.
type Thread struct {
	*goroutine

	// The rest is the scheduler's.
	id       int // from 1, in order of appearance
	helper   int // from 1 for a goroutine that the subject has started, and 0 for a client
	owner    int // the step of the script that it works for
	stopped  bool
	op, site string // the point at which it has stopped; one after an operation keeps the site
	entry    string // the site of the first point of its call
	mayBlock bool   // in the operation that it was last let into
	cases    int    // of a select
	touches  []access
	lock     *lock // that it wants
	reading  bool
	unlocked uintptr // the lock that it released last
	steps    int     // since its step of the script began, or the last idle
	overtime int     // steps that it has taken in a row while tired and pinned
	rest     int     // the last in which it stopped
	priority float64 // for a strategy
}

// An event is a step that was taken.
type event struct {
	thread    *Thread
	site      string // of its operation, if it had one
	owner     int32
	preempted bool // the thread could have gone on, but another did
	switched  bool // it was not the default
	decided   bool // a strategy had a say in it
	unlocks   bool // it ended with the unlock at the site of its thread's next event
	after     bool // it began after the operation at its site
}

// An effect is what an [Explorer] needs to know of an event.
type effect struct {
	thread   *Thread
	touches  []access
	fired    int       // for a select: the case that was ready, from 1, or 0 for none
	woke     []*Thread // others that reached a point because of it
	released *lock
}

// Config says how to control a run.
type Config struct {
	Strategy Strategy
	Bubble   int64
	Wait     func() // synctest.Wait
	Feed     func() // tells a watchdog that the run goes on

	// Name describes a step of the script, for reports. Step -1 is any other work.
	Name func(step int) string
	// Makes reports whether a step makes an object, and so waits for no other.
	Makes func(step int) bool
}

// A Scheduler controls one bubble. Only the goroutine that made it may use it,
// and that must run no code of the subject's.
type Scheduler struct {
	Config
	requests chan request
	arrived  []request
	jobs     chan job // to the goroutines of clients that have ended

	threads        int // how many there have been
	goroutines     []*goroutine
	stopped        []*Thread // the longest stopped first
	ready          []*Thread
	current        *Thread
	guest          *Thread // waits for a lock, and may hold one that has no shadow
	clock          Thread  // lets the next timer fire
	alarm          *time.Timer
	helpers, rests int
	locks          map[any]*lock
	contexts       map[unsafe.Pointer]uintptr // from a Done channel, which so keeps its address, to its call
	timers         []time.Time                // in order
	stale          int                        // steps of tired threads, since the last of any other
	born           int                        // helpers that have begun since a step of the script last did

	owner     int   // the step of the script to which the next decision belongs
	decisions []int // how many each step has had
	switches  map[int][]script.Switch
	trace     []event
	exploring bool
	effects   []effect // of the events, if exploring
}

// Start takes control of the caller's bubble, until [Scheduler.Stop].
func Start(cfg Config) *Scheduler {
	s := &Scheduler{
		Config: cfg, requests: make(chan request, 16), jobs: make(chan job), owner: -1,
		locks: map[any]*lock{}, contexts: map[unsafe.Pointer]uintptr{}, switches: map[int][]script.Switch{},
		trace: make([]event, 0, 384), alarm: time.NewTimer(0),
		clock: Thread{op: opClock, site: "a timer fires", touches: []access{{everything, true}}},
	}
	_, s.exploring = cfg.Strategy.(*Explorer)
	goroutines.Store(goid.Get(), (*goroutine)(nil))
	schedulers.Store(s.Bubble, s)
	running.Add(1)
	return s
}

// Stop ends the control. Threads that are stopped stay so for good.
func (s *Scheduler) Stop() {
	running.Add(-1)
	schedulers.Delete(s.Bubble)
	close(s.jobs)
	goroutines.Delete(goid.Get())
	for _, g := range s.goroutines {
		goroutines.Delete(g.goid)
	}
	if e, ok := s.Strategy.(*Explorer); ok {
		e.analyse(s)
	}
}

// Go starts a client, which must begin with [Thread.Step] if it takes any steps
// of the script. The next decision belongs to step first.
func (s *Scheduler) Go(first int, f func(*Thread)) {
	s.threads++
	j := job{&Thread{id: s.threads, owner: first}, f}
	s.current, s.owner = nil, first
	select {
	case s.jobs <- j:
	default:
		g := &goroutine{requests: s.requests, resume: make(chan reply)}
		s.goroutines = append(s.goroutines, g)
		go g.work(j, s.jobs)
	}
}

// Step returns when it is a client's turn to take the step of the script with that index.
func (t *Thread) Step(index int, step script.Step) {
	if step.Cancel != 0 {
		t.stop(opCancel, "", uintptr(step.Cancel), uintptr(index))
	} else {
		t.stop(opStep, "", uintptr(step.Call.ID), uintptr(index))
	}
}

const (
	// A thread that takes this many steps in one call is tired: it may be
	// spinning, and runs only when no other can.
	tiredAfter = 100
	// A spin may start a goroutine in each round, so after this many in a row they
	// are tired from the start.
	maxBorn = 1000
	// For each second of a stretch, tired threads get this many steps each, and
	// timers this many chances to wake somebody, before the subject counts as idle.
	chancesPerSecond, maxChances = 48, 20_000
	// In a long stretch, one such step passes up to this many points of atomics, so
	// that a spin with a bound of a million rounds ends.
	maxSprint = 256
)

// Enough reports whether a subject that polls has had its chance, after it has
// woken so often in so long a time.
func Enough(wakes int, d time.Duration) bool { return wakes >= 300 && d >= time.Minute }

// Rest runs threads until none can go on or all only spin, while the bubble's
// clock moves on by d. Those that spin get the steps of a stretch of patience.
func (s *Scheduler) Rest(d, patience time.Duration) {
	chancesIn := func(d time.Duration) int { return min(chancesPerSecond*max(int(d/time.Second), 1), maxChances) }
	chances, sprint := chancesIn(d), min(int(patience/time.Second), maxSprint)
	start := time.Now()
	// Timers may fire while threads are stopped, but must not use up a long stretch:
	// what those threads then do needs time to be noticed.
	end, horizon := start.Add(d), start.Add(max(d/2, min(d, time.Minute)))
	s.rests++
	for _, t := range s.stopped {
		t.steps, t.rest = min(t.steps, tiredAfter-chancesPerSecond/2), s.rests
	}
	for wakes := 0; ; wakes++ {
		s.run(horizon, chancesIn(patience), sprint)
		if !time.Now().Before(end) || wakes == chances || Enough(wakes, time.Since(start)) {
			return
		}
		s.alarm.Reset(time.Until(end))
		select {
		case r := <-s.requests:
			s.arrived = append(s.arrived, r)
		case <-s.alarm.C:
		}
		s.alarm.Stop()
		s.record(event{thread: &s.clock})
	}
}

// Drain gives threads that may be spinning all the steps that they can ask for,
// and no time.
func (s *Scheduler) Drain() { s.run(time.Now(), maxChances, maxSprint) }

// run takes steps until there are none, or only those of threads that spin.
func (s *Scheduler) run(horizon time.Time, chances, sprint int) {
	s.stale = 0
	for fewest := 0; ; {
		s.collect()
		ready := s.ready[:0]
		var tired *Thread
		spinners := 0
		for _, t := range s.stopped {
			if t.steps > tiredAfter {
				spinners++
			}
			switch {
			case t.lock != nil && t.lock.blocks(t):
			case t.steps > tiredAfter:
				tired = cmp.Or(tired, t)
			case t == s.current && (t.op != opYield || len(s.stopped) == 1):
				ready = slices.Insert(ready, 0, t)
			default:
				ready = append(ready, t)
			}
		}
		// One that has got on may let another. Only a new low shows that, because
		// those that spin may also block for a moment in each round.
		if s.stale == 0 || spinners < fewest {
			s.stale, fewest = 0, spinners
		}
		if len(ready) > 1 && ready[len(ready)-1] == s.current {
			ready = ready[:len(ready)-1] // it has yielded
		}
		for len(s.timers) > 0 && !s.timers[0].After(time.Now()) {
			s.timers = s.timers[1:]
		}
		if len(ready) > 0 && len(s.timers) > 0 && !s.timers[0].After(horizon) {
			ready = append(ready, &s.clock)
		}
		if t := s.urgent(ready); t != nil {
			ready = append(ready[:0], t)
		} else if s.exploring && len(ready) > 1 && s.pinned(ready[0]) {
			ready = ready[:1] // it has to know its true options
		}
		switch s.ready = ready; {
		case tired != nil && (len(ready) > 0 || tired != s.current || s.stale > chances*spinners) && s.finishing():
			s.step(s.current, false, 0)
		case len(ready) > 0:
			s.stale = 0
			s.step(ready[s.decide(len(ready), ready)], true, 0)
		case tired != nil && tired.helper == 0 && tired.owner >= 0 && tired.steps < maxChances && s.Makes(tired.owner):
			s.step(tired, false, maxSprint)
		case tired == nil || s.stale > chances*spinners:
			return
		default:
			s.stale++
			s.step(tired, false, s.stale%max(sprint, 1)) // of varying length, so that no two keep in step
		}
	}
}

// decide returns one of n options, which are the ready threads or else the cases
// of a select, and records any but the first as a switch.
func (s *Scheduler) decide(n int, ready []*Thread) (choice int) {
	if s.owner < 0 {
		return 0
	}
	for len(s.decisions) <= s.owner {
		s.decisions = append(s.decisions, 0)
	}
	d := Decision{Step: s.owner, At: s.decisions[s.owner], Options: n, ready: ready, index: len(s.trace)}
	s.decisions[s.owner]++
	if choice = s.Strategy.Decide(d); choice != 0 && ready != nil && s.pinned(ready[0]) {
		return 0
	} else if choice != 0 {
		s.switches[d.Step] = append(s.switches[d.Step], script.Switch{At: d.At, To: choice})
	}
	return choice
}

// pinned reports whether t has to go on before any other thread does. Finding
// that out takes as long as several steps, so it is done only before a switch.
func (s *Scheduler) pinned(t *Thread) bool {
	if t != s.current || t.op == opStep || t.op == opCancel {
		return false
	}
	hide()
	defer unhide()
	t.resume <- reply{calledBack: true}
	return (<-t.resume).calledBack
}

// finishing reports whether the current thread is tired, but is pinned and so has
// to go on. One that stays pinned for long is taken to spin there.
func (s *Scheduler) finishing() bool {
	t := s.current
	if t == nil || !t.stopped || t.steps <= tiredAfter || t.awaited() != nil {
		return false
	} else if !s.pinned(t) {
		t.overtime = 0
		return false
	}
	t.overtime++
	return t.overtime <= tiredAfter
}

// urgent returns the only one of the ready threads that may run while a pinned
// thread waits for a lock: the lock's holder, and then that thread. Otherwise it is nil.
func (s *Scheduler) urgent(ready []*Thread) *Thread {
	if t := s.current; s.guest == nil && len(ready) > 0 && t != nil && t.awaited() != nil && s.pinned(t) {
		s.guest = t
	}
	for t, depth := s.guest, 0; t != nil && depth <= len(s.stopped); depth++ {
		if slices.Contains(ready, t) {
			return t
		} else if holds := t.awaited(); holds != nil {
			t = holds[0].thread
		}
	}
	return nil
}

func (s *Scheduler) record(e event) {
	if s.trace = append(s.trace, e); s.exploring {
		s.effects = append(s.effects, effect{thread: e.thread, touches: e.thread.touches})
	}
}

// step lets t go on from its point, and past as many more as sprint says.
func (s *Scheduler) step(t *Thread, decided bool, sprint int) {
	s.Feed()
	if last := len(s.trace) - 1; decided && t != s.current && s.ready[0] == s.current {
		s.trace[last].preempted = s.trace[last].thread == s.current
	}
	e := event{thread: t, owner: int32(t.owner), site: t.site, after: isAfter(t.op), decided: decided && s.owner >= 0, switched: decided && t != s.ready[0]}
	if t == &s.clock {
		s.record(e)
		time.Sleep(time.Until(s.timers[0]))
		return
	}
	if s.current = t; s.owner >= 0 && t.owner >= 0 {
		s.owner = t.owner
	}
	first := 0
	if t.cases > 1 && decided {
		first = s.decide(t.cases, nil)
		e.switched = e.switched || first != 0
	} else if t.cases > 1 {
		first = t.steps % t.cases // a select that spins must not starve a case
	}
	s.record(e)
	if t.steps++; t.lock != nil && !t.lock.acquire(t, t.reading, t.site) {
		return
	}
	if t == s.guest {
		s.guest = nil
	}
	t.stopped, t.mayBlock = false, t.lock == nil && (!isAfter(t.op) || t.op == opUnlocked && t.mayBlock)
	s.stopped = slices.DeleteFunc(s.stopped, func(u *Thread) bool { return u == t })
	hide()
	t.resume <- reply{first: first, sprint: sprint}
	unhide()
}

// collect waits until every goroutine has stopped, blocked or ended, and notes
// those that have stopped, in an order that does not depend on who was quicker.
func (s *Scheduler) collect() {
	for full := true; full; {
		s.Wait()
		full = len(s.requests) == cap(s.requests)
		for len(s.requests) > 0 {
			s.arrived = append(s.arrived, <-s.requests)
		}
	}
	for _, r := range s.arrived {
		observe(r.thread)
	}
	if len(s.arrived) > 1 {
		slices.SortFunc(s.arrived, func(a, b request) int {
			return cmp.Or(cmp.Compare(uint(a.thread.id-1), uint(b.thread.id-1)), cmp.Compare(a.site, b.site), cmp.Compare(a.thread.goid, b.thread.goid))
		})
	}
	for _, r := range s.arrived {
		s.note(r)
	}
	s.arrived = s.arrived[:0]
}

// note takes in that a thread has stopped.
func (s *Scheduler) note(r request) {
	t, cause := r.thread, &effect{thread: r.thread}
	if last := len(s.effects) - 1; last >= 0 && r.op != opStep && r.op != opCancel {
		cause = &s.effects[last]
	}
	if t.id == 0 {
		s.threads, s.helpers, s.goroutines = s.threads+1, s.helpers+1, append(s.goroutines, t.goroutine)
		t.id, t.helper, t.owner = s.threads, s.helpers, s.owner
		if s.born++; s.born > maxBorn {
			t.steps, t.rest = tiredAfter+1, s.rests
		}
	}
	if cause.thread != t {
		cause.woke = append(cause.woke, t)
	} else if r.op == opDone {
		cause.fired = int(r.addr)
	}
	if s.stopped = append(s.stopped, t); t.rest != s.rests {
		t.steps, t.rest = 0, s.rests
	}
	if t.op == opStep {
		t.entry = r.site
	}
	t.stopped, t.op, t.site, t.cases, t.lock = true, r.op, cmp.Or(r.site, t.site), 0, nil

	var l *lock
	var reading bool
	switch r.op {
	case opStep, opCancel:
		t.owner, t.steps, s.stale, s.born = int(r.addr), 0, 0, 0
	case opSelect, opPoll:
		t.cases = len(r.x.([]any)) / 3
	case opYield:
		t.steps += tiredAfter / 10
	case opTimer:
		at, ok := r.x.(time.Time)
		if !ok {
			at = time.Now().Add(r.x.(time.Duration))
		}
		i, _ := slices.BinarySearchFunc(s.timers, at, time.Time.Compare)
		s.timers = slices.Insert(s.timers, i, at)
	case opLock, opRLock, opLocked, opRLocked, opUnlocked, opRUnlock:
		l, reading = s.lockOf(r.x)
		reading = reading || r.op == opRLock || r.op == opRLocked
	}
	if l == nil {
		t.touches = s.accesses(r)
		return
	}
	switch t.touches = nil; r.op {
	case opLock, opRLock:
		t.lock, t.reading, t.touches = l, reading, l.touches
	case opLocked, opRLocked:
		l.holders, l.shared = append(l.holders, hold{t, r.site}), reading
	default:
		l.release(t)
		if last := len(s.trace) - 1; last >= 0 && s.trace[last].thread == t {
			s.trace[last].unlocks = true
		}
		t.unlocked = l.address
		cause.released, t.mayBlock = l, r.addr != 0 // in sync.Cond's Wait
	}
}

// Spinner returns where a thread is that could go on although the subject has
// come to rest, or "" if there is none.
func (s *Scheduler) Spinner() string {
	for _, t := range s.stopped {
		if t.awaited() == nil {
			return s.name(t, t.owner) + " spins in " + t.site
		}
	}
	return ""
}

// Finish leaves what remains of the run to the default order.
func (s *Scheduler) Finish() { s.owner = -1 }

// Scheduled returns sc with the switches of this run.
func (s *Scheduler) Scheduled(sc script.Script) script.Script {
	return sc.WithSwitches(func(step int) []script.Switch { return s.switches[step] })
}
