package runner

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
	"github.com/sluice/sluice/spec"
)

// pause is how long a call that might be parked gets, when there is no telling.
// It shapes the history, but no verdict rests on it.
const pause = 2 * time.Millisecond

// quickTries is how often Settle yields the processor before it starts to sleep.
const quickTries = 16

// snapshotCost is about what one goroutine adds to a snapshot. A subject that counts
// its parked calls gets that long to do without one.
const snapshotCost = 10 * time.Microsecond

// Settle waits until the subject is idle, and reports true. Only a [Session.Guard]
// keeps it from waiting for ever.
//
// If there is no telling, because the subject is opaque or some goroutine sleeps
// or waits for I/O, it reports false once the only open calls are ones that may
// be parked. With insist it goes on waiting instead.
//
// The error is a [*Fault] or that of ctx.
func (s *Session) Settle(ctx context.Context, insist bool) (idle bool, err error) {
	defer s.watchdog.Load().Feed()
	if s.Wait != nil {
		s.waitForIdle()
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
		if s.active.Load() == 0 {
			return true, s.err(ctx)
		}
		if err := s.err(ctx); err != nil {
			return false, err
		}
		if s.allParked() {
			return true, s.err(ctx)
		}
		if try < 3 || s.Parked != nil && time.Since(start) < time.Duration(s.active.Load())*snapshotCost {
			continue
		}
		timed := s.timed.Load()
		if slices.ContainsFunc(s.openCalls(), func(c openCall) bool { return c.timed }) {
			continue // in real time, a deadline is always near
		}
		doing := waiting
		if !s.Opaque {
			doing = classify(stacks.Snapshot())
		}
		if s.timed.Load() != timed {
			continue // a client has gone on to such a call meanwhile
		}
		if doing == blocked {
			return true, s.err(ctx)
		}
		if doing == waiting && !insist && time.Since(start) > pause && !slices.ContainsFunc(s.openCalls(), s.neverParks) {
			return false, s.err(ctx)
		}
	}
}

// allParked reports whether the subject counts as parked a call of each goroutine
// that is active, with no cancellation still to take effect.
func (s *Session) allParked() bool {
	if s.Parked == nil || s.timed.Load() > 0 {
		return false
	}
	look := func() (changes, cancelled int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.changes, len(s.cancelled)
	}
	before, cancelled := look()
	active := int(s.active.Load())
	if cancelled > 0 || s.Parked(s.subject) != active {
		return false
	}
	after, _ := look()
	return after == before
}

func (s *Session) neverParks(c openCall) bool {
	if s.object != nil {
		return !s.object.Op(c.Op).Waits
	}
	return c.Op.On() != spec.Queue || c.Op == spec.QueueSize || c.Op == spec.QueueIsClosed
}

// recheckIdle sees whether the idle that has just been recorded in real time was true, if
// the session's options ask for that.
func (s *Session) recheckIdle() error {
	if s.Wait != nil || s.Options.IdleRecheck == 0 || s.active.Load() == 0 {
		return nil
	}
	open := len(s.openCalls())
	if time.Sleep(min(s.Options.IdleRecheck, s.Timeout/2)); len(s.openCalls()) != open {
		return fmt.Errorf("%w, so it waits on a timer or another process: declare it opaque", ErrNotIdle)
	}
	s.watchdog.Load().Feed()
	return nil
}
