package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// This file has what a suite does differently under sluice test.

func init() {
	if settings := testrun.Current(); settings != nil && settings.Packages != nil {
		const own = "github.com/sluice/sluice/linearizability/conformance" // for Channels
		schedule.Narrow(func(pkg string) bool { return pkg == own || slices.Contains(settings.Packages, pkg) })
	}
}

func (s *suite) controllable() bool { return schedule.Enabled() && !s.NoBubble }

// control puts the runs that follow under the scheduler, if that can be, with
// schedules that the seed and the name choose.
func (s *suite) control(name string) {
	if s.controllable() {
		s.Schedules, s.Target = rand.New(s.randomness("schedules of "+name)), s.local
	}
}

// runsUncontrolled reports whether go test could run the subject.
func (s *suite) runsUncontrolled() bool { return s.Spins || !s.needsScheduler }

// uncontrol runs what follows as go test would.
func (s *suite) uncontrol() {
	local := s.local
	if s.Spins {
		local.Bubble, local.Wait, local.Opaque = nil, nil, true
	}
	s.Schedules, s.Target = nil, local
}

// underControl returns a failure of the same script under the scheduler, which repeats.
// If there is none, it returns t, and leaves the suite uncontrolled.
func (s *suite) underControl(ctx context.Context, t harness.Trial) harness.Trial {
	if !s.controllable() || t.Schedule != nil || t.Hung() {
		return t
	}
	s.control("a failure")
	var count tally
	if err := s.Repeat(ctx, t.Script, math.MaxInt, s.shrinkTime()/4, count.add); err == nil && count.failure != nil {
		return *count.failure
	}
	s.uncontrol()
	return t
}

// record tells sluice test what a subtest has done.
func (s *suite) record(count *tally) error {
	summary := testrun.Summary{Schedules: count.Schedules, Plain: max(count.Legal+count.Undecided-count.Schedules, 0), Lost: count.Lost, Left: count.Left}
	switch {
	case s.Opaque:
		summary.Uncontrolled = []string{s.test + " (Opaque)"}
	case s.NoBubble:
		summary.Uncontrolled = []string{s.test + " (NoBubble)"}
	case !schedule.Enabled():
		summary.Uncontrolled = []string{s.test + " (it imports another release of sluice than this command)"}
	default:
		summary.Controlled = []string{s.test}
	}
	return testrun.Record(summary)
}

// logControl says so if the schedule is Go's.
func (s *suite) logControl(t *testing.T) {
	switch {
	case !schedule.Enabled():
		t.Log("the order of goroutines was not controlled, so a narrow race may go unseen: run this test with sluice test in place of go test")
	case s.NoBubble:
		t.Log("the order of goroutines was not controlled, because that needs a bubble")
	}
}

var errNeedsControl = fmt.Errorf("%w: this needs the scheduler: run the test with sluice test in place of go test, and without NoBubble", harness.ErrUndecided)

// unanswered returns the error of a test that cannot do what a flag asks for. It is nil
// under sluice test, which fails the whole run unless some other test can.
func unanswered(why string) error {
	if testrun.Current() != nil {
		return nil
	}
	return fmt.Errorf("%w: %s", harness.ErrUndecided, why)
}

const exhaustive = "exhaustive"

// addExhaustive adds a subtest that runs each script under every schedule.
func (s *suite) addExhaustive(name string, small func() []script.Script) {
	var all []script.Script
	if flags.Exhaustive > 0 {
		all = small()
	}
	if len(all) == 0 {
		return
	}
	s.subtests = append(s.subtests, subtest{name: name, run: func(ctx context.Context, count *tally) error {
		if s.Schedules == nil {
			return fmt.Errorf("-sluice.exhaustive: %w", errNeedsControl)
		}
		var incomplete error // another script may still show a failure
		explored := 0
		for i := int((s.Seed - 1) % uint64(flags.Exhaustive) % uint64(len(all))); i < len(all) && count.failure == nil; i += flags.Exhaustive {
			all[i].Name = fmt.Sprintf("%s (script %d)", name, i+1)
			err := s.Enumerate(ctx, all[i], func(t harness.Trial) bool { return count.add(t) && t.Verdict == linearizability.Legal })
			if err == nil && count.Undecided > 0 {
				err = fmt.Errorf("%w: the checker gave up on a history", harness.ErrUndecided)
			}
			if errors.Is(err, schedule.ErrIncomplete) {
				incomplete = fmt.Errorf("%s: %w", all[i].Name, err)
			} else if explored++; err != nil {
				return fmt.Errorf("%s: %w", all[i].Name, err)
			}
		}
		count.note = fmt.Sprintf("%d of %d scripts were explored", explored, len(all))
		return errors.Join(incomplete, testrun.Record(testrun.Summary{Enumerated: true}))
	}})
}
