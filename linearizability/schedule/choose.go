package schedule

import (
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// This file chooses each step.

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
		s.startTimer(time.Duration(p.number), p.op == protocol.OpTicker)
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
