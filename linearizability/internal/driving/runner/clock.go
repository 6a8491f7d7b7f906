package runner

import (
	"context"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
	"github.com/sluice/sluice/linearizability/internal/driving/watchdog"
	"github.com/sluice/sluice/linearizability/schedule"
)

// This file moves a bubble's clock. That takes no real time, unless the subject
// polls or ticks. The cost is counted in wakes, of a goroutine by a timer: exactly under
// the scheduler, and otherwise by the real time that passes. It decides how fast a run
// is, and no verdict.

const (
	wakeTime = 4 * time.Microsecond // about what one takes

	// With StopIfSlow, a run ends after maxSlowWaits in a row that have manyWakes
	// each, or after one that has tooManyWakes.
	manyWakes, maxSlowWaits, tooManyWakes = 12, 4, 2000
)

// waitForIdle waits until a subject that has a Wait is idle. In a bubble, the clock moves
// on until no call has returned for the quiet time, which lets a subject that polls, backs
// off or delivers by timer get on with its work.
func (s *Session) waitForIdle() {
	d, wakes := min(s.Options.QuietTime, s.Options.Patience), 0
	if s.scheduler != nil {
		r := schedule.Rest{Patience: d, Lead: s.Options.QuietTime / 2, Laps: s.Options.SpinRounds}
		if s.Options.StopIfSlow {
			r.MaxWakes = tooManyWakes
		}
		if wakes = s.scheduler.Rest(r); s.Options.StopIfSlow && wakes >= tooManyWakes {
			s.slowWaits = maxSlowWaits
		}
	} else if s.Wait(); stacks.InBubble() {
		for left := d; left > 0 && !s.tooSlow(); left = d - time.Since(time.Unix(0, s.lastReturn.Load())) {
			wakes += s.sleep(left, s.Options.StopIfSlow)
		}
	}
	if d < s.Options.Patience && stacks.InBubble() {
		s.shortWait.Store(true)
	}
	if wakes >= manyWakes {
		s.slowWaits++
	} else if s.slowWaits < maxSlowWaits {
		s.slowWaits = 0
	}
}

func (s *Session) tooSlow() bool { return s.Options.StopIfSlow && s.slowWaits >= maxSlowWaits }

// sleep moves the clock of an uncontrolled run on by d, and returns the cost. It
// takes a small slice first, and only if that is cheap the rest at once, so that the
// watchdog hears from a subject whose timers take long to run.
func (s *Session) sleep(d time.Duration, stopIfSlow bool) (wakes int) {
	start := watchdog.RealTime()
	for slice, slow := d/1024+1, 0; d > 0; {
		before := watchdog.RealTime()
		time.Sleep(min(slice, d))
		s.watchdog.Load().Feed()
		if d -= slice; watchdog.RealTime()-before < tooManyWakes*wakeTime/16 {
			slice, slow = d, 0
		} else if slow++; stopIfSlow && slow == maxSlowWaits {
			s.slowWaits = maxSlowWaits
			break
		}
	}
	s.Wait()
	return int((watchdog.RealTime() - start) / wakeTime)
}

// advance moves the clock on by exactly d, and returns the cost.
func (s *Session) advance(d time.Duration) (wakes int) {
	if s.scheduler != nil {
		return s.scheduler.Advance(d)
	}
	return s.sleep(d, false)
}

// jump moves the clock on by d, or by as much of it as is cheap.
func (s *Session) jump(d time.Duration) {
	for slice, costly := max(s.Options.QuietTime, time.Millisecond), 0; d > 0 && costly < 2; d, slice = d-slice, 2*slice {
		if s.advance(min(slice, d)) > tooManyWakes/4 {
			costly++
		}
	}
}

// skipped returns how much time has passed while a goroutine was preempted.
func (s *Session) skipped() time.Duration {
	if s.scheduler == nil {
		return 0
	}
	return s.scheduler.Skipped()
}

// Alive tells a [Session.Guard] that the subject is getting on.
func (s *Session) Alive() { s.watchdog.Load().Feed() }

// SettleFor is Settle for an uncontrolled session in a bubble, whose clock moves on by d.
func (s *Session) SettleFor(ctx context.Context, d time.Duration) error {
	s.sleep(d, false)
	return s.err(ctx)
}
