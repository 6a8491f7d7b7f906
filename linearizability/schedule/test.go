package schedule

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// This file runs the body of an ordinary synctest test. That keeps the bubble's own
// rules: the clock moves, and synctest.Wait returns, only when every other goroutine is
// durably blocked, which one that spins or waits for a mutex is not.

// An Ending is how a [Scheduler.Test] has come to a halt, in the words of a report.
type Ending string

const (
	Finished   Ending = "" // the test has returned, and no goroutine can go on
	OutOfSteps Ending = "the test does not end, while other goroutines keep running"

	// Blocked is the runtime's own text, which a test may match on. No timer is set.
	Blocked Ending = "deadlock: all goroutines in bubble are blocked"

	// In these, all other goroutines are durably blocked.
	LockedOut Ending = "deadlock: goroutines wait for a mutex, and while they do, the bubble's clock and synctest.Wait stand still"
	Spinning  Ending = "a goroutine spins for ever, and while it does, the bubble's clock and synctest.Wait stand still"
	Outside   Ending = "goroutines wait for something outside the bubble, far longer than under other schedules"
)

// A Test is the body of a bubble.
type Test struct {
	// Main starts the test's goroutine, and waits for that.
	Main func()
	// Steps is how many may be taken.
	Steps int
	// Laps is how often spinning threads go round when no other can run.
	Laps int

	// Patience is how long goroutines may wait for something outside the bubble, unless it is 0.
	Patience time.Duration

	returned atomic.Bool
}

// In a test, a loop is more often work than a wait, so more of it can be interleaved.
const interleavedInTests = 4096

// Test runs a test until it comes to a halt. Each goroutine is a task of its own.
// Called again after [Scheduler.Release], it goes on with the same test.
func (s *Scheduler) Test(test *Test) Ending {
	if s.idlers == nil {
		s.idlers, s.interleaved = make(chan struct{}), interleavedInTests
		s.controller.Watches = true
		s.Go(0, func(*Thread) {
			defer test.returned.Store(true)
			test.Main()
		})
	}
	var waited time.Duration // for something outside, since the last step
	for steps := 0; ; {
		if s.limit = test.Steps; len(s.trace) != steps {
			steps, waited = len(s.trace), 0
		}
		s.run()
		outside, mode := s.waitsOutside(), s.loadMode()
		switch {
		case mode == abandoned || mode == controlled && len(s.trace) >= test.Steps:
			return OutOfSteps
		case len(s.arrivals) > 0:
			continue
		case outside && test.Patience > 0 && waited > test.Patience:
			return Outside
		case outside:
			nap := min(waited/2+10*time.Microsecond, 10*time.Millisecond)
			protocol.Link.Nap(uint32(nap.Microseconds()))
			s.Alive()
			waited += nap
			if mode == controlled && s.Spinner() != nil {
				s.timePassed()
			}
			continue
		case mode == released:
		case s.Spinner() != nil:
			if s.lap(test.Laps) || !s.controls() {
				continue
			}
			return Spinning
		case len(s.stopped) > 0:
			return LockedOut
		}
		select {
		case <-s.idlers:
		default:
			due := time.Duration(protocol.Link.Due())
			if test.returned.Load() {
				return Finished
			} else if due < 0 {
				return Blocked
			}
			time.Sleep(due)
		}
		s.rested()
	}
}

// waitsOutside waits until all threads are blocked, and reports whether any may be so on
// something outside the bubble. Such a one can wake at any moment.
func (s *Scheduler) waitsOutside() (outside bool) {
	if !s.controls() {
		s.Wait()
	}
	before := atomic.LoadUint32(&s.controller.Excursions)
	if before == 0 {
		return false
	}
	s.hidden = "goroutines wait for something outside the bubble"
	s.eachThread(func(t *Thread) { outside = outside || t.Outside })
	s.Wait()
	return outside || atomic.LoadUint32(&s.controller.Excursions) != before
}

// awaitIdle is synctest.Wait.
func (t *Thread) awaitIdle() {
	s := t.scheduler
	p := point{op: protocol.OpIdle, place: place{siteOf(protocol.OpIdle, &t.Stack), t.origin}}
	t.stop(&p)
	hide()
	second := s.idling.Swap(true)
	unhide()
	if second {
		t.Muted = false
		panic("wait already in progress")
	}
	s.idlers <- struct{}{}
	hide()
	s.idling.Store(false)
	unhide()
	t.follow(p)
}

// StandIn has the calling thread and all others of its scheduler report to the given
// *testing.T, whichever they are called with.
func StandIn(t unsafe.Pointer) { protocol.Link.Self().Test = t }

// Steps returns how many have begun with a decision so far.
func (s *Scheduler) Steps() int { return len(s.trace) }

// Released reports whether [Scheduler.Release] has been called.
func (s *Scheduler) Released() bool { return s.loadMode() == released }

// Remaining returns nil if the test's goroutines have all ended. Otherwise the function
// gives a line for each that has not, unless it waits for a lock.
func (s *Scheduler) Remaining() func() string {
	type remnant struct {
		thread *Thread
		verb   string
		at     place
	}
	var all []remnant
	s.eachThread(func(t *Thread) {
		switch {
		case t.helper == 0 || t.gone || t.awaited() != nil:
		case t.stopped && t.spinning:
			all = append(all, remnant{t, "spins at", t.at.place})
		case t.stopped:
			all = append(all, remnant{t, "is at", t.at.place})
		case len(t.open) > 0:
			all = append(all, remnant{t, "waits in", t.open[len(t.open)-1].place})
		default:
			all = append(all, remnant{t, "is blocked after", t.at.place})
		}
	})
	if all == nil {
		return nil
	}
	return func() string {
		slices.SortFunc(all, func(a, b remnant) int { return a.thread.id - b.thread.id })
		var text strings.Builder
		for i, r := range all {
			if i == maxTurns {
				fmt.Fprintf(&text, "(%d more goroutines)\n", len(all)-i)
				break
			}
			fmt.Fprintf(&text, "%s %s %v\n", s.name(r.thread, 0), r.verb, r.at)
		}
		return text.String()
	}
}
