package conformance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/schedule"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
)

// This file has what a suite does differently under sluice test.

// control puts the runs that follow under the scheduler, if that can be, with
// schedules that the seed and the name choose.
func (s *suite) control(name string) {
	if schedule.Enabled() && !s.NoBubble && s.Lost == nil {
		s.Schedules = rand.New(s.randomness("schedules of " + name))
	}
}

// logControl says so if the schedule is Go's.
func (s *suite) logControl(t *testing.T) {
	switch {
	case !schedule.Enabled():
		t.Log("the order of goroutines was not controlled, so a narrow race may go unseen: run this test with sluice test in place of go test")
	case s.NoBubble:
		t.Log("the order of goroutines was not controlled, because that needs a bubble")
	case s.Lost != nil:
		t.Logf("%v\nThe later histories ran without it. If that code is a dependency, name it in sluice test -deps.", s.Lost)
	}
}

var errNeedsControl = errors.New("this needs the scheduler: run the test with sluice test in place of go test, and without NoBubble")

// replayOnly makes a saved schedule all that the suite runs, in the subtest that saved it.
func (s *suite) replayOnly(file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	saved, err := script.Read(f, file)
	if err != nil {
		return err
	}
	name, _, _ := strings.Cut(saved.Name, " (")
	if s.Admits != nil && !s.Admits(saved) {
		return fmt.Errorf("%s is not a script for this subject", file)
	}
	s.subtests = []subtest{{name: name, run: func(ctx context.Context, count *tally) error {
		if s.Schedules == nil {
			return fmt.Errorf("-sluice.schedule: %w", errNeedsControl)
		}
		t, err := s.Try(ctx, saved)
		if count.replayed = true; err == nil && count.add(t) {
			count.note = "the saved schedule passes"
			if t.Script.Switches() != saved.Switches() {
				count.note = "the run strayed from the saved schedule, as it does if the code has changed or depends on the order of a map, and passes"
			}
		}
		return err
	}}}
	return nil
}

// addExhaustive adds a subtest that runs each script under every schedule.
func (s *suite) addExhaustive(name string, small func() []script.Script) {
	var all []script.Script
	if *exhaustiveFlag > 0 {
		all = small()
	}
	if len(all) == 0 {
		return
	}
	s.subtests = append(s.subtests, subtest{name: name, run: func(ctx context.Context, count *tally) error {
		if s.Schedules == nil {
			return fmt.Errorf("-sluice.exhaustive: %w", errNeedsControl)
		}
		explored := 0
		for i := int(s.Seed-1) % *exhaustiveFlag % len(all); i < len(all) && count.failure == nil; i += *exhaustiveFlag {
			all[i].Name = fmt.Sprintf("%s (script %d)", name, i+1)
			err := s.Explore(ctx, all[i], func(t harness.Trial) bool { return count.add(t) && t.Verdict == linearizability.Legal })
			if err == nil && count.undecided > 0 {
				err = errors.New("the checker gave up on a history")
			}
			if explored++; err != nil {
				return fmt.Errorf("%s: %w", all[i].Name, err)
			}
		}
		count.note = fmt.Sprintf("%d of %d scripts were explored", explored, len(all))
		return nil
	}})
}
