package runner

import (
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// A history shows a deadline as a cancel, which is recorded before anything else
// once the bubble's clock has reached it. No idle is recorded soon before or after
// one, so a subject has a whole quiet time in which to notice it.
//
// Real time cannot be held to that. There a call gets a deadline only if it needs
// one, which is then short, and recorded as having passed from the start.

type deadline struct {
	id      spec.ID
	at      time.Time
	skipped time.Duration // the scheduler's, when the call's burst began
	passed  bool
	awaited bool // a step cancels the call, by moving the clock
}

const shortTimeout = time.Millisecond

// setDeadline returns the deadline of a call that has been recorded, which may be zero.
func (r *run) setDeadline(step *script.Step) time.Time {
	if step.Timeout == 0 {
		return time.Time{}
	}
	d := &deadline{id: step.Call.ID, at: time.Now().Add(shortTimeout), skipped: r.skippedBefore}
	switch {
	case stacks.InBubble():
		if step.Timeout > 1 {
			d.at = d.at.Add(time.Duration(step.Timeout) * r.Options.QuietTime)
		}
		r.deadlines = append(r.deadlines, d)
	case r.object != nil && r.object.Op(step.Call.Op).GivesUp == blocking.AtDeadline:
		r.log.Expire(d.id)
	default:
		return time.Time{}
	}
	return d.at
}

func (r *run) deadlineOf(id spec.ID) *deadline {
	if i := slices.IndexFunc(r.deadlines, func(d *deadline) bool { return d.id == id }); i >= 0 {
		return r.deadlines[i]
	}
	return nil
}

// endDeadline forgets the deadline of a call that has returned. However the call
// has reported that it passed, the result says CANCELLED.
func (r *run) endDeadline(id spec.ID, result spec.Result) spec.Result {
	if d := r.deadlineOf(id); d != nil && d.passed && (result.Code == status.DeadlineExceeded || result.Code == status.Unknown) {
		result.Code = status.Cancelled
	}
	r.deadlines = slices.DeleteFunc(r.deadlines, func(d *deadline) bool { return d.id == id })
	return result
}

// expire records the deadlines that have passed.
func (r *run) expire() {
	for _, d := range r.deadlines {
		if !d.passed && !d.at.After(time.Now()) {
			d.passed = true
			r.log.Expire(d.id)
		}
	}
}

// moveClock prepares for a burst. If that cancels calls which have deadlines, the
// clock stops just short of the last, and moveClock returns what is left.
func (r *run) moveClock(burst script.Burst) time.Duration {
	var jump time.Duration
	var last time.Time
	r.order.Lock()
	for _, step := range burst {
		if d := r.deadlineOf(step.Cancel); d != nil {
			if d.awaited = true; d.at.After(last) {
				last = d.at
			}
		}
		jump += step.After
	}
	r.order.Unlock()
	if jump > 0 && stacks.InBubble() {
		r.jump(jump)
	}
	if last.IsZero() || !last.After(time.Now()) {
		return 0
	}
	r.advance(time.Until(last) - time.Nanosecond)
	return time.Nanosecond
}

// passDeadlines moves the clock well past each deadline that would come before
// the next idle, and reports whether any call has ever had one.
func (r *run) passDeadlines() bool {
	for seen := map[spec.ID]bool{}; r.timed.Load() > 0; {
		r.order.Lock()
		r.expire()
		i := slices.IndexFunc(r.deadlines, func(d *deadline) bool { return !seen[d.id] && time.Until(d.at) <= r.Options.QuietTime })
		if i < 0 {
			r.order.Unlock()
			return true
		}
		d := *r.deadlines[i]
		r.order.Unlock()
		seen[d.id] = true
		// A timer that the subject has set for the deadline is late by as much time as
		// has passed while the call was preempted.
		r.advance(max(time.Until(d.at)+r.skipped()-d.skipped, 0))
		r.waitForIdle()
	}
	return false
}
