package runner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// hang describes a session that has made no progress for the timeout. The error
// is a [*Fault], unless the subject may well be innocent.
func (s *Session) hang() error {
	if f := s.fault.Load(); f != nil {
		return &Fault{Hang, f.Call, f.What + ", and other calls hang since", f.Stacks}
	}
	all := s.goroutines()
	stacks := format(all)
	f := &Fault{Kind: Hang, Stacks: func() string { return stacks }}
	f.What = fmt.Sprintf("the subject hangs: with no call open, it is still busy after %v", s.Timeout)
	if calls := s.openCalls(); len(calls) > 0 {
		newest := calls[len(calls)-1]
		f.Call = newest.ID
		f.What = fmt.Sprintf("the subject hangs: call %d (%s) has neither returned nor parked after %v", newest.ID, newest.Op, s.Timeout)
	}

	has := func(is func(goroutine) bool) bool { return slices.ContainsFunc(all, is) }
	busy := func(g goroutine) bool { return g.activity() == running }
	switch {
	case s.Bubble == nil:
		inCall := func(g goroutine) bool { return strings.Contains(g.frames, "/runner.(*Session).shield(") }
		if f.Call != 0 && !s.Opaque && has(busy) && !has(func(g goroutine) bool { return inCall(g) && g.activity() > locked }) {
			return fmt.Errorf("every call is blocked, but a goroutine beside them has run for %v, so there is no telling whether the subject is idle: "+
				"stop it, or declare the subject opaque\n\n%s", s.Timeout, format(slices.DeleteFunc(all, func(g goroutine) bool { return !busy(g) })))
		}
	case has(busy):
	case has(func(g goroutine) bool { return !g.durable && g.activity() != locked }):
		f.What += " (a wait for I/O or on a channel from outside the bubble is not parking: if that is by design, set Options.NoBubble)"
	default:
		f.What += " (a goroutine waits for a lock, whose holder is below unless it has returned without unlocking)"
	}
	return f
}

func (s *Session) leak() error {
	return &Fault{Kind: Leak, What: "the subject leaves a goroutine behind when all calls have ended", Stacks: s.stacks}
}

func (s *Session) stacks() string { return format(s.goroutines()) }

// goroutines returns those that may be the subject's.
func (s *Session) goroutines() []goroutine {
	bubble := s.bubble.Load()
	return slices.DeleteFunc(snapshot(), func(g goroutine) bool {
		own := strings.Contains(g.frames, "/runner.(*Session).Guard") || strings.Contains(g.frames, "synctest.testingSynctestTest(")
		return own || g.bubble != bubble || bubble == 0 && g.bystander()
	})
}

// format prints each distinct stack once.
func format(all []goroutine) string {
	var order []string
	counts := map[string]int{}
	for _, g := range all {
		stack := fmt.Sprintf("[%s]:\n%s\n\n", g.state, withoutOwnFrames(g.frames))
		if counts[stack]++; counts[stack] == 1 {
			order = append(order, stack)
		}
	}
	var text strings.Builder
	for _, stack := range order {
		fmt.Fprintf(&text, "%d × goroutine %s", counts[stack], stack)
	}
	return strings.TrimSpace(text.String())
}

var (
	// ownFrame matches the two lines of a frame that is not the subject's.
	ownFrame = regexp.MustCompile(`(?m)^(runtime/debug\.|internal/sync\.|panic\(|.*/sluice/linearizability/(conformance|internal/driving/(runner|schedule))\.).*\n\t.*\n?`)
	// detail matches what differs between goroutines that stand in one place.
	detail = regexp.MustCompile(`(?m)\([^()]*\)$| \+0x\w+$| in goroutine \d+$`)
)

func withoutOwnFrames(stack string) string {
	return strings.TrimSpace(detail.ReplaceAllString(ownFrame.ReplaceAllString(stack, ""), ""))
}
