package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
)

// hang describes a session that has made no progress for the timeout. The error
// is a [*Fault], unless the subject may well be innocent.
func (s *Session) hang() error {
	if s.Options.Strategy != nil {
		if abandon := s.abandon.Load(); abandon != nil {
			(*abandon)()
		}
		return fmt.Errorf("%w:\n%s", ErrLostControl, stacks.Format(slices.DeleteFunc(s.goroutines(), func(g stacks.Goroutine) bool { return g.Durable })))
	}
	if f := s.fault.Load(); f != nil {
		return &Fault{Hang, f.Call, f.What + ", and other calls hang since", f.Stacks}
	}
	all := s.goroutines()
	text := stacks.Format(all)
	f := &Fault{Kind: Hang, Stacks: func() string { return text }}
	f.What = fmt.Sprintf("the subject hangs: with no call open, it is still busy after %v", s.Timeout)
	if calls := s.openCalls(); len(calls) > 0 {
		newest := calls[len(calls)-1]
		f.Call = newest.ID
		f.What = fmt.Sprintf("the subject hangs: call %d (%s) has neither returned nor parked after %v", newest.ID, newest.Op, s.Timeout)
	}

	has := func(is func(stacks.Goroutine) bool) bool { return slices.ContainsFunc(all, is) }
	busy := func(g stacks.Goroutine) bool { return activityOf(g) == running }
	switch {
	case s.Bubble == nil:
		inCall := func(g stacks.Goroutine) bool { return strings.Contains(g.Frames, "/runner.(*Session).catchPanic(") }
		if f.Call != 0 && !s.Opaque && has(busy) && !has(func(g stacks.Goroutine) bool { return inCall(g) && activityOf(g) > locked }) {
			return fmt.Errorf("every call is blocked, but a goroutine beside them has run for %v, so there is no telling whether the subject is idle: "+
				"stop it, or declare the subject opaque\n\n%s", s.Timeout, stacks.Format(slices.DeleteFunc(all, func(g stacks.Goroutine) bool { return !busy(g) })))
		}
	case has(func(g stacks.Goroutine) bool { return busy(g) && strings.Contains(g.Frames, "runtime.Gosched(") }):
		f.What += " (spinning is not parking: if that is by design, set Options.Spins)"
	case has(busy):
	case has(func(g stacks.Goroutine) bool { return !g.Durable && activityOf(g) != locked }):
		f.What += " (a wait for I/O or on a channel from outside the bubble is not parking: if that is by design, set Options.NoBubble. " +
			"To end the subject's goroutines, use its Stop and not t.Context)"
	default:
		f.What += " (a goroutine waits for a lock, whose holder is below unless it has returned without unlocking)"
	}
	return f
}

func (s *Session) leak() error {
	if calls := s.openCalls(); len(calls) > 0 {
		return &Fault{Kind: Leak, Call: calls[0].ID, What: "the subject leaves a goroutine behind: a call is still parked when the history is over", Stacks: s.stacks}
	}
	return &Fault{Kind: Leak, What: "the subject leaves a goroutine behind when all calls have ended", Stacks: s.stacks}
}

func (s *Session) stacks() string { return stacks.Format(s.goroutines()) }

// goroutines returns those that may be the subject's.
func (s *Session) goroutines() []stacks.Goroutine {
	bubble := s.bubble.Load()
	return slices.DeleteFunc(stacks.Snapshot(), func(g stacks.Goroutine) bool {
		own := strings.Contains(g.Frames, "/runner.(*Session).Guard") || strings.Contains(g.Frames, "synctest.testingSynctestTest(")
		return own || g.Bubble != bubble || bubble == 0 && bystander(g)
	})
}
