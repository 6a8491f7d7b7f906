package schedule

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// A goroutine that waits inside a mutex keeps its bubble from being idle. So the
// scheduler keeps track of every lock, and stops a thread before one that is held.

// A lock is what the scheduler knows of a sync.Mutex or a sync.RWMutex.
type lock struct {
	address uintptr
	mutex   unsafe.Pointer
	rw      bool
	holders []hold
	shared  bool    // the holders are readers
	writer  *Thread // waits for the readers to leave, and keeps new ones out
}

type hold struct {
	thread *Thread
	task   int
	place
}

func (s *Scheduler) lockAt(address uintptr) *lock {
	if l := s.lastLock; l != nil && l.address == address {
		return l
	}
	l := s.locks[address]
	if l == nil {
		if s.locks == nil {
			s.locks = map[uintptr]*lock{}
		}
		l = &lock{address: address}
		s.locks[address] = l
	}
	s.lastLock = l
	return l
}

// A quietHold is a mutex that a thread has locked for the standard library's own ends.
// Most are unlocked again before any other thread runs, and the scheduler need never know.
type quietHold struct {
	mutex unsafe.Pointer
	place
}

// passesQuietly reports whether a silent operation can do without the scheduler.
func (t *Thread) passesQuietly(p *point) bool {
	last := len(t.quiet) - 1
	switch {
	case p.op == protocol.OpUnlock && last >= 0 && uintptr(t.quiet[last].mutex) == p.object:
		t.quiet = t.quiet[:last]
		return true
	case p.op != protocol.OpLock || t.Duration == 1 || !t.alone() || t.Unlocked != 0:
		return false
	}
	if l := t.scheduler.locks[p.object]; l != nil && len(l.holders) > 0 {
		return false
	}
	t.quiet = append(t.quiet, quietHold{t.operand(), p.place})
	return true
}

// operand returns the lock of the operation under way, which is never on a stack.
func (t *Thread) operand() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&t.Object)) }

func (s *Scheduler) noteQuietHolds(t *Thread) {
	for _, h := range t.quiet {
		l := s.lockAt(uintptr(h.mutex))
		l.mutex, l.rw = h.mutex, false
		l.acquire(t, false, h.place)
	}
	t.quiet = t.quiet[:0]
}

// noteLock takes in that t has stopped at an operation on a lock.
func (s *Scheduler) noteLock(t *Thread, p *point) {
	var l *lock
	switch {
	case p.op == protocol.OpLock || p.op == protocol.OpRLock:
		l = s.lockAt(p.object)
		t.wants = l
	case p.after && p.number == 1: // a TryLock has succeeded
		l = s.lockAt(p.object)
		l.acquire(t, p.op == protocol.OpTryRLock, p.place)
	default:
		return
	}
	l.mutex, l.rw = p.pointer, p.rw
}

// BreakLocks unlocks what threads hold, for a run that is over and has failed. A global
// lock would otherwise stay held in all later runs.
func (s *Scheduler) BreakLocks() {
	for _, l := range s.locks {
		for range l.holders {
			// A try comes first, in case a goroutine that is no thread has unlocked it.
			switch mu, rw := (*sync.Mutex)(l.mutex), (*sync.RWMutex)(l.mutex); {
			case !l.rw && !l.shared:
				mu.TryLock()
				mu.Unlock()
			case rw.TryLock() || !l.shared:
				rw.Unlock()
			default:
				rw.RUnlock()
			}
		}
		l.holders = nil
	}
}

// passLock lets t into its operation. It reports false if t has only started to wait.
func (s *Scheduler) passLock(t *Thread) bool {
	switch l := t.wants; t.at.op {
	case protocol.OpLock, protocol.OpRLock:
		reading := t.at.op == protocol.OpRLock
		if l.writer = nil; len(l.holders) > 0 && !reading {
			l.writer = t
			return false
		}
		l.acquire(t, reading, t.at.place)
	case protocol.OpUnlock, protocol.OpRUnlock:
		l = s.lockAt(t.at.object)
		if l.release(t); len(s.effects) > 0 {
			last := &s.effects[len(s.effects)-1]
			last.released = append(last.released, access{l.address, true})
		}
	}
	return true
}

// blocks reports whether t has to wait for l.
func (l *lock) blocks(t *Thread) bool {
	if l.writer != nil && l.writer != t {
		return true
	}
	// A writer may take one step while readers hold the lock: to start waiting.
	return len(l.holders) > 0 && (!l.shared || l.writer == t)
}

func (l *lock) acquire(t *Thread, reading bool, at place) {
	l.holders, l.shared = append(l.holders, hold{t, t.task, at}), reading
	t.holds++
}

// release drops t's hold, or another's: a goroutine may unlock what it did not lock.
func (l *lock) release(t *Thread) {
	if len(l.holders) > 0 {
		i := max(slices.IndexFunc(l.holders, func(h hold) bool { return h.thread == t }), 0)
		l.holders[i].thread.holds--
		l.holders = slices.Delete(l.holders, i, i+1)
	}
}

// awaited returns the holds that t is stopped by.
func (t *Thread) awaited() []hold {
	switch l := t.wants; {
	case !t.stopped || l == nil || !l.blocks(t):
		return nil
	case l.writer != nil && l.writer != t:
		return []hold{{l.writer, l.writer.task, l.writer.at.place}}
	default:
		return l.holders
	}
}

// Deadlocked reports whether threads wait for each other's locks in a ring.
func (s *Scheduler) Deadlocked() bool {
	const onPath, clear = 1, 2
	marks := map[*Thread]int{}
	var inRing func(t *Thread) bool
	inRing = func(t *Thread) bool {
		if marks[t] != 0 {
			return marks[t] == onPath
		}
		marks[t] = onPath
		ring := slices.ContainsFunc(t.awaited(), func(h hold) bool { return inRing(h.thread) })
		marks[t] = clear
		return ring
	}
	return slices.ContainsFunc(s.stopped, inRing)
}

// LockWaits returns nil if no thread waits for a lock. Otherwise the function gives a
// line for each that does now, about the lock's holder.
func (s *Scheduler) LockWaits() func() string {
	type wait struct {
		waiter, holder       *Thread
		waiterTask, holdTask int
		waits, locked, now   place
		holderWaits          bool
	}
	var waits []wait
	for _, t := range s.stopped {
		for _, h := range t.awaited() {
			u := h.thread
			waits = append(waits, wait{t, u, t.task, h.task, t.at.place, h.place, u.at.place, !u.gone && u.task == h.task})
		}
	}
	if waits == nil {
		return nil
	}
	return func() string {
		var text strings.Builder
		for _, w := range waits {
			now := "has not unlocked it"
			if w.holderWaits {
				now = "waits in " + w.now.String()
			}
			fmt.Fprintf(&text, "%s waits in %v, for %s, which locked in %v and %s\n",
				s.name(w.waiter, w.waiterTask), w.waits, s.name(w.holder, w.holdTask), w.locked, now)
		}
		return text.String()
	}
}
