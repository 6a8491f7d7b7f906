package schedule

import (
	"sync/atomic"
	"unsafe"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// A scheduler's mode says what becomes of a thread at a point.
const (
	controlled = iota // it waits for its turn
	released          // it goes on, as it would under go test
	abandoned         // it stays there for good
)

// Abandon lets no thread take another step. Any goroutine may call it.
func (s *Scheduler) Abandon() {
	hide()
	atomic.StoreInt32(&s.mode, abandoned)
	unhide()
}

// Release leaves the rest of a [Scheduler.Test] to Go's own scheduler. Any goroutine may call it.
func (s *Scheduler) Release() {
	hide()
	defer unhide()
	if atomic.CompareAndSwapInt32(&s.mode, controlled, released) {
		s.eachThread(func(t *Thread) { protocol.Link.Ready(&t.Goroutine) })
	}
}

func (s *Scheduler) loadMode() int32 {
	hide()
	mode := atomic.LoadInt32(&s.mode)
	unhide()
	return mode
}

func (s *Scheduler) controls() bool { return s.loadMode() == controlled }

// released reports whether the thread is to go on uncontrolled. If it has been abandoned,
// this does not return.
func (t *Thread) released() bool {
	mode := t.scheduler.loadMode()
	for mode == abandoned {
		protocol.Link.Park(&t.Goroutine)
	}
	return mode == released
}

// enlist adds a thread to the list of all, which is read and written without a lock.
func (s *Scheduler) enlist(t *Thread) {
	hide()
	for !atomic.CompareAndSwapPointer(&s.youngest, unsafe.Pointer(t.older), unsafe.Pointer(t)) {
		t.older = (*Thread)(atomic.LoadPointer(&s.youngest))
	}
	unhide()
}

func (s *Scheduler) eachThread(f func(*Thread)) {
	for t := (*Thread)(atomic.LoadPointer(&s.youngest)); t != nil; t = t.older {
		f(t)
	}
}
