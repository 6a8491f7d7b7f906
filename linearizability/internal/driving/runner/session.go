package runner

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/spec"
)

// A Session is one subject and the calls that are open on it.
type Session struct {
	Local
	subject spec.Subject
	active  atomic.Int64 // goroutines started by Go that have not ended
	fault   atomic.Pointer[PanicError]

	mu   sync.Mutex
	open map[spec.ID]openCall
}

type openCall struct {
	spec.Call
	cancel context.CancelFunc
}

// Start makes a subject. Its error is a [*PanicError]. The caller must
// [Session.Release] the session.
func (l Local) Start(dialect spec.Dialect) (s *Session, err error) {
	defer func() {
		if v := recover(); v != nil {
			s, err = nil, &PanicError{Value: v, Stack: string(debug.Stack())}
		}
	}()
	l.Timeout = cmp.Or(l.Timeout, DefaultTimeout)
	return &Session{Local: l, subject: l.New(dialect), open: map[spec.ID]openCall{}}, nil
}

// Go runs f on a goroutine that Settle waits for.
func (s *Session) Go(f func()) {
	s.active.Add(1)
	go func() {
		defer s.active.Add(-1)
		f()
	}()
}

// Prepare opens a call, so that it can be cancelled from now on, and returns the
// function that makes it. That function reports false if the subject panicked.
func (s *Session) Prepare(call spec.Call, cancelled bool) func() (spec.Result, bool) {
	ctx, cancel := context.WithCancel(context.Background())
	if cancelled {
		cancel()
	}
	s.mu.Lock()
	s.open[call.ID] = openCall{call, cancel}
	s.mu.Unlock()

	return func() (r spec.Result, returned bool) {
		defer func() {
			if !returned {
				s.fault.CompareAndSwap(nil, &PanicError{Call: call, Value: recover(), Stack: string(debug.Stack())})
			}
			s.mu.Lock()
			delete(s.open, call.ID)
			s.mu.Unlock()
			cancel()
		}()
		return s.subject.Do(ctx, call), true
	}
}

// Cancel ends the context of a call, if it is open.
func (s *Session) Cancel(id spec.ID) {
	s.mu.Lock()
	c, open := s.open[id]
	s.mu.Unlock()
	if open {
		c.cancel()
	}
}

func (s *Session) openCalls() []openCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := make([]openCall, 0, len(s.open))
	for _, c := range s.open {
		calls = append(calls, c)
	}
	return calls
}

// pause is how long a call that might be parked gets, when there is no telling.
// It shapes the history, but no verdict rests on it.
const pause = 2 * time.Millisecond

// quickTries is how often Settle yields the processor before it starts to sleep.
const quickTries = 16

// Settle waits until the subject is idle, and reports true.
//
// If there is no telling, because the subject is opaque or some goroutine sleeps
// or waits for I/O, it reports false once the only open calls are ones that may
// be parked. With insist it goes on waiting instead.
//
// The error is a [*PanicError], a [*HangError] or that of ctx.
func (s *Session) Settle(ctx context.Context, insist bool) (idle bool, err error) {
	if s.Wait != nil {
		s.Wait()
		return true, s.err(ctx)
	}
	start := time.Now()
	for try := 0; ; try++ {
		// Most calls need only a turn on a processor.
		if try < quickTries {
			runtime.Gosched()
		} else {
			time.Sleep(min(time.Since(start)/4, 10*time.Millisecond))
		}
		waited := time.Since(start)
		if s.active.Load() == 0 {
			return true, s.err(ctx)
		}
		if err := s.err(ctx); err != nil {
			return false, err
		}
		if try < 3 {
			continue
		}
		doing, culprit := waiting, ""
		if !s.Opaque {
			doing, culprit = snapshot()
		}
		switch {
		case doing == blocked:
			return true, s.err(ctx)
		case doing == waiting && !insist && waited > pause && s.mayBeParked():
			return false, s.err(ctx)
		case waited > s.Timeout && try > 2*quickTries: // one stall of this process is no hang
			return false, s.hang(culprit)
		}
	}
}

func (s *Session) err(ctx context.Context) error {
	if p := s.fault.Load(); p != nil {
		return p
	}
	return ctx.Err()
}

func (s *Session) hang(stack string) error {
	e := &HangError{After: s.Timeout, Stack: stack}
	for _, c := range s.openCalls() {
		if c.ID > e.Call.ID {
			e.Call = c.Call
		}
	}
	return e
}

// mayBeParked reports whether every open call is of a kind that parks.
func (s *Session) mayBeParked() bool {
	for _, c := range s.openCalls() {
		switch c.Op {
		case spec.QueueEnqueue, spec.QueueEnqueueMany, spec.QueueDequeue, spec.QueueDequeueMany, spec.QueueDequeueUpTo, spec.QueueClose:
		default:
			return false
		}
	}
	return true
}

// releaseTimeout bounds the wait for a subject to let go of its calls.
const releaseTimeout = time.Second

// Release ends the open calls, so that no goroutine is left behind. It cancels
// them, and closes the queues of any that stay. A subject that ignores both, or
// has panicked with a lock held, keeps those goroutines.
func (s *Session) Release() {
	s.Timeout = min(s.Timeout, releaseTimeout)
	ctx := context.Background()
	for _, c := range s.openCalls() {
		c.cancel()
	}
	if _, err := s.Settle(ctx, s.Opaque); err != nil {
		return
	}
	for _, c := range s.openCalls() {
		if c.Op.On() == spec.Queue {
			// IDs from the top of the range are in no script.
			closing := spec.Call{ID: 1<<63 - 1 - c.ID, Op: spec.QueueClose, On: c.On, Attrs: spec.Attrs{CancelPendingEnqueues: true}}
			do := s.Prepare(closing, false)
			s.Go(func() { do() })
		}
	}
	s.Settle(ctx, s.Opaque) // the history is over, so nothing that goes wrong now can be reported
}
