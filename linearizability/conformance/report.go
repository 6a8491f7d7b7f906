package conformance

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// conclude passes, skips or fails t with what a subtest has seen. It shrinks and
// saves a failure.
func (s *suite) conclude(t *testing.T, count tally, err error) {
	if count.leak != nil {
		t.Logf("%v, which Options.FailOnLeak would make a failure:\n%s", count.leak.Fault, count.leak.Fault.Stacks())
	}
	if count.note != "" {
		t.Log(count.note)
	}
	if count.failure != nil && s.checkModel != nil {
		if err := s.checkModel(t.Context(), *count.failure); err != nil {
			t.Fatal(err)
		}
	}
	if count.failure != nil && count.saved != "" {
		trial := s.ShrinkSchedule(t.Context(), *count.failure)
		io.WriteString(t.Output(), s.Describe(t.Context(), trial)+s.again(t, count.saved)+s.advice(trial))
		t.Fail()
	} else if count.failure != nil {
		var shrunk harness.Trial
		if shrunk, err = s.Shrink(t.Context(), s.underControl(t.Context(), *count.failure), s.shrinkTime()); shrunk.Failed() {
			io.WriteString(t.Output(), s.Describe(t.Context(), shrunk)+s.save(t, shrunk)+s.advice(shrunk))
			t.Fail()
		}
	}
	switch {
	case errors.As(err, new(soakFailure)):
		t.Fatalf("%v\n%s          (this takes a race, so it may not show every time)", err, s.again(t, ""))
	case errors.Is(err, errSkipped):
		t.Skip(err)
	case err != nil:
		t.Fatal(advise(err))
	case count.failure == nil:
		t.Logf("%d histories legal, %d undecided, %d skipped", count.Legal, count.Undecided, count.skipped)
	}
}

func (s *suite) shrinkTime() time.Duration { return s.Timeout / 4 }

func (s *suite) advice(t harness.Trial) (text string) {
	illegal := t.Verdict == linearizability.Illegal
	if !t.Script.Stepped() && t.Schedule == nil && s.controllable() {
		text += "          (only Go's own scheduler has shown this race, so it may not show every time: try -race)\n"
	} else if !t.Script.Stepped() && t.Schedule == nil {
		text += "          (this takes a race, so it may not show every time: under sluice test it would)\n"
	}
	if illegal && s.NoBubble && !s.Opaque {
		text += "          (if calls wait on real timers, the idles here may be premature: set Options.Opaque)\n"
	}
	if !illegal && t.Fault != nil && t.Fault.Kind == runner.Leak {
		text += "          (a Queue's or an Object's Stop, or a Subject's Close, must end its goroutines: if they are to stay, set Options.AllowLeaks)\n"
	}
	return text
}

// advise adds to an error the option that answers it, if there is one.
func advise(err error) error {
	if errors.Is(err, runner.ErrNotIdle) {
		return fmt.Errorf("%w: set Options.Opaque", err)
	}
	return err
}

// again returns the line with the command that runs t again: with the saved schedule
// if there is one, and otherwise with the same scripts.
func (s *suite) again(t *testing.T, scheduleFile string) string {
	words := []string{fmt.Sprint("-sluice.seed=", s.Seed)}
	if scheduleFile != "" && s.controllable() {
		words = []string{"-sluice.schedule=" + scheduleFile}
	} else if flags.Time > 0 {
		words = append(words, fmt.Sprint("-sluice.time=", 2*flags.Time))
	} else if s.Runs != defaultRuns {
		words = append(words, fmt.Sprint("-sluice.runs=", s.Runs))
	}
	return testrun.Again(schedule.Enabled(), t.Name(), words...)
}
