package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
	"github.com/sluice/sluice/spec"
)

// This file saves failures, and runs them again.

// folder returns where the failures of this suite's test are kept.
func (s *suite) folder() string { return testrun.Folder(s.Dir, s.test) }

// save writes a failure to files that outlive the test, and returns the lines that
// say where, and how to repeat it.
func (s *suite) save(t *testing.T, trial harness.Trial) string {
	fuzzing := strings.HasPrefix(t.Name(), "Fuzz") // go test then keeps the input, and prints the command
	var history, schedule string
	err := errors.ErrUnsupported
	if !fuzzing || s.Dir != "" {
		history, schedule, err = trial.Save(s.folder(), s.source)
	}
	if err != nil {
		var dir string
		if dir, err = os.MkdirTemp("", "sluice-"); err == nil {
			history, schedule, err = trial.Save(dir, s.source)
		}
	}
	history, _ = filepath.Abs(history)
	text := fmt.Sprintf("  saved:  %s\n", spec.ShellWords(history))
	if err != nil {
		text = fmt.Sprintf("  saved:  nowhere: %v\n", err)
	}
	if err != nil || trial.Schedule == nil {
		schedule = ""
	}
	if fuzzing {
		return text
	}
	return text + s.again(t, schedule)
}

var errOtherSubject = errors.New("it is not a script for this subject")

// How long a saved failure is looked for: in runs under the scheduler and without, and in real time.
const savedSchedules, savedRuns, savedTime = 3000, 100, 5 * time.Second

// replay runs a saved schedule.
func (s *suite) replay(ctx context.Context, file string) (tally, error) {
	f, err := os.Open(file)
	if err != nil {
		return tally{}, err
	}
	defer f.Close()
	saved, err := script.Read(f, file)
	if err != nil {
		return tally{}, err
	} else if !s.plays(saved) {
		return tally{}, fmt.Errorf("%s: %w", file, errOtherSubject)
	}
	return s.run(ctx, subtest{name: "saved", run: func(ctx context.Context, count *tally) error {
		count.saved = file
		runs := savedRuns
		if s.Schedules != nil {
			runs = savedSchedules
		}
		err := s.Repeat(ctx, saved, runs, savedTime, count.add)
		if count.failure == nil {
			count.note = fmt.Sprintf("the saved schedule passes, and so do %d more runs of its script", count.Legal-1)
		} else if count.Legal > 0 && s.Schedules != nil {
			count.note = "the saved switches no longer lead to the failure, but other switches in the same script do"
		}
		return err
	}})
}

// replayNamed runs the schedule that -sluice.schedule names. If that is for another
// subject, and sluice test is there to see that some test runs it, the error is errSkipped.
func (s *suite) replayNamed(ctx context.Context) (tally, error) {
	count, err := tally{}, errNeedsControl
	if filepath.Ext(flags.Schedule) == testrun.BubbleExtension {
		err = errOtherSubject
	} else if s.controllable() {
		count, err = s.replay(ctx, flags.Schedule)
	}
	switch {
	case errors.Is(err, errOtherSubject) || err == errNeedsControl:
		return count, cmp.Or(unanswered("-sluice.schedule: "+strings.TrimPrefix(err.Error(), "undecided: ")), fmt.Errorf("%w: %w", errSkipped, err))
	case err != nil:
		return count, fmt.Errorf("-sluice.schedule: %w", err)
	}
	return count, testrun.Record(func(summary *testrun.Summary) { summary.Replayed = true })
}

// replaySaved tries the failures of earlier runs, and reports whether all now pass.
func (s *suite) replaySaved(t *testing.T) bool {
	entries, _ := os.ReadDir(s.folder())
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != harness.ScheduleExtension {
			continue
		}
		count, err := s.replay(t.Context(), filepath.Join(s.folder(), entry.Name()))
		if errors.Is(err, errOtherSubject) { // the test has several suites, or the subject has changed
			t.Log(err)
		} else if s.conclude(t, count, err); count.failure != nil {
			return false
		}
	}
	return true
}
