package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
	"github.com/sluice/sluice/linearizability/internal/driving/watchdog"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec"
)

// A Session is one subject and the calls that are open on it.
type Session struct {
	Local
	Label   string // names the run
	Options Options

	subject   spec.Subject
	object    *object.Definition  // nil for TensorFlow's ops
	unblock   func() bool         // if set, starts a call that may end another, if there is one
	scheduler *schedule.Scheduler // nil unless the run is controlled

	watchdog   atomic.Pointer[watchdog.Dog]
	bubble     atomic.Int64 // its number, if the session has one of its own
	active     atomic.Int64 // goroutines started by Go that have not ended
	lastReturn atomic.Int64 // when a call last did, in Unix nanoseconds
	timed      atomic.Int64 // how many calls have had a deadline
	shortWait  atomic.Bool
	slowWaits  int                    // in a row
	abandon    atomic.Pointer[func()] // the scheduler's
	yields     atomic.Bool            // whether contexts yield the processor now and then
	fault      atomic.Pointer[Fault]

	mu        sync.Mutex
	open      map[spec.ID]openCall
	cancelled map[spec.ID]bool // those of them that have been cancelled since they began
	changes   int              // how often a call has been opened or cancelled
}

type openCall struct {
	*spec.Call
	cancel context.CancelFunc
	timed  bool
}

// NewSession returns a session that has no subject until it is opened.
func (l Local) NewSession() *Session {
	l.Timeout = cmp.Or(l.Timeout, DefaultTimeout)
	return &Session{Local: l, open: map[spec.ID]openCall{}, cancelled: map[spec.ID]bool{}}
}

// Open makes the subject. If that succeeds, the caller must close the session.
func (s *Session) Open(ctx context.Context, dialect spec.Dialect) error {
	return s.runToEnd(ctx, "making the subject", func() { s.subject = s.New(dialect) })
}

// runToEnd runs code of the subject's that is no call, and waits for its end.
func (s *Session) runToEnd(ctx context.Context, doing string, f func()) error {
	done := make(chan struct{})
	s.Go(func() {
		defer close(done)
		s.catchPanic(0, func() string { return doing }, f)
	})
	if s.Wait == nil {
		<-done
		return s.err(ctx)
	}
	s.waitForIdle()
	for d := time.Millisecond; !closed(done) && d < longestSetUp && stacks.InBubble(); d *= 2 {
		if s.advance(d); s.scheduler != nil {
			s.scheduler.Rest(schedule.Rest{Laps: MaxSpinRounds})
		}
		if closed(done) {
			s.waitForIdle()
		}
	}
	if f := s.fault.Load(); f != nil {
		return f
	} else if closed(done) {
		return ctx.Err()
	}
	hang := &Fault{Kind: Hang, What: "the subject hangs: " + doing + " never ends", Stacks: s.stacks}
	if s.scheduler != nil {
		hang.Kind = Stuck
		if waits := s.scheduler.LockWaits(); waits != nil {
			hang.Stacks = func() string { return waits() + "\n" + s.stacks() }
		}
	}
	return hang
}

// longestSetUp is about half of the bubble's time that making or closing a subject may take.
const longestSetUp = 30 * time.Minute

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// catchPanic runs f, and makes a fault of its panic. It does so at once, because if
// the subject panics with a lock held, nobody may get to ask later.
func (s *Session) catchPanic(call spec.ID, who func() string, f func()) (returned bool) {
	defer func() {
		if returned {
			return
		}
		what, stack := "ended its goroutine without returning", string(debug.Stack())
		if v := recover(); v != nil {
			what = "panicked: " + spec.Printable(fmt.Sprint(v))
		}
		s.fault.CompareAndSwap(nil, &Fault{Panic, call, who() + " " + what, func() string { return stacks.Trim(stack) }})
	}()
	f()
	return true
}

// Go runs f on a goroutine that Settle waits for.
func (s *Session) Go(f func()) {
	s.active.Add(1)
	if s.scheduler != nil {
		s.scheduler.Go(-1, func(*schedule.Thread) {
			defer s.active.Add(-1)
			f()
		})
		return
	}
	go func() {
		defer s.active.Add(-1)
		f()
	}()
}

// GoRecovering is Go for work of the subject's that is not one call. A panic in it
// is the session's fault.
func (s *Session) GoRecovering(f func()) {
	s.Go(func() { s.catchPanic(0, func() string { return "a call" }, f) })
}

// Prepare opens a call, so that it can be cancelled from now on, and returns the
// function that makes it. That function reports false if the subject panicked.
// The deadline may be zero.
func (s *Session) Prepare(call *spec.Call, cancelled bool, deadline time.Time) func() (spec.Result, bool) {
	var ctx context.Context
	var cancel context.CancelFunc
	if deadline.IsZero() {
		ctx, cancel = context.WithCancel(context.Background())
	} else {
		ctx, cancel = context.WithDeadline(context.Background(), deadline)
	}
	if cancelled {
		cancel()
	}
	if s.scheduler == nil {
		ctx = &yieldingContext{ctx, &s.yields}
	}
	s.mu.Lock()
	s.open[call.ID] = openCall{call, cancel, !deadline.IsZero()}
	if !deadline.IsZero() {
		s.timed.Add(1)
	}
	s.changes++
	s.mu.Unlock()

	return func() (r spec.Result, returned bool) {
		if s.scheduler != nil {
			schedule.Bind(ctx, int(call.ID))
		}
		defer func() {
			if s.scheduler == nil && s.Wait != nil {
				s.lastReturn.Store(time.Now().UnixNano())
			}
			s.mu.Lock()
			delete(s.open, call.ID)
			delete(s.cancelled, call.ID)
			s.mu.Unlock()
			cancel()
		}()
		who := func() string { return fmt.Sprintf("call %d (%s)", call.ID, call.Op) }
		returned = s.catchPanic(call.ID, who, func() { r = s.subject.Do(ctx, *call) })
		return r, returned
	}
}

// Cancel ends the context of a call, if it is open.
func (s *Session) Cancel(id spec.ID) {
	s.mu.Lock()
	c, open := s.open[id]
	if s.changes++; open {
		s.cancelled[id] = true
	}
	s.mu.Unlock()
	if open {
		c.cancel()
	}
}

// openCalls returns the open calls, in order of ID.
func (s *Session) openCalls() []openCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.open), func(a, b openCall) int { return cmp.Compare(a.ID, b.ID) })
}

func (s *Session) err(ctx context.Context) error {
	if f := s.fault.Load(); f != nil {
		return f
	} else if s.tooSlow() {
		return ErrSlow
	}
	return ctx.Err()
}

// Close ends the open calls, so that no goroutine is left behind, and closes the
// subject. It cancels the calls, and makes others to end any that stay. A subject
// that ignores both, or has panicked with a lock held, keeps those goroutines.
func (s *Session) Close() error {
	// The history is over, so what its calls do now is not reported.
	sound := s.fault.Load() == nil
	ctx, stop := context.WithTimeout(context.Background(), min(s.Timeout/2, time.Second))
	defer stop()
	settle := func() {
		if s.Wait == nil {
			s.Settle(ctx, s.Opaque)
		} else {
			s.waitForIdle()
		}
	}
	if calls := s.openCalls(); len(calls) > 0 {
		cancel := func() {
			for _, c := range calls {
				s.Cancel(c.ID)
			}
		}
		if s.scheduler != nil {
			s.Go(cancel) // so that the goroutines which that starts are controlled
		} else {
			cancel()
		}
		settle()
	}
	if calls := s.openCalls(); s.object != nil {
		for n := 2 * len(calls); n > 0 && s.fault.Load() == nil && s.unblock(); n-- {
			settle()
		}
	} else if len(calls) > 0 {
		for _, c := range calls {
			if c.Op.On() == spec.Queue {
				// IDs from the top of the range are in no script.
				do := s.Prepare(&spec.Call{ID: 1<<63 - 1 - c.ID, Op: spec.QueueClose, On: c.On, Attrs: spec.Attrs{CancelPendingEnqueues: true}}, false, time.Time{})
				s.Go(func() { do() })
			}
		}
		settle()
	}

	closer, ok := s.subject.(io.Closer)
	if !ok || !sound {
		return nil
	}
	s.fault.Store(nil)
	var failed error
	if err := s.runToEnd(context.Background(), "closing the subject", func() { failed = closer.Close() }); err != nil {
		return err
	} else if failed != nil {
		return &Fault{Kind: Panic, What: "closing the subject: " + spec.Printable(failed.Error()), Stacks: func() string { return "" }}
	}
	return nil
}
