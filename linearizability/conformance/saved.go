package conformance

import (
	"bytes"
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
	"github.com/sluice/sluice/spec/history"
)

// This file saves failures, and runs them again.

// folder returns where the failures of this suite's test are kept.
func (s *suite) folder() string { return testrun.Folder(s.Dir, s.test) }

// save writes a failure's history, and its script with any switches, to files that outlive
// the test. It returns the lines that say where, and how to repeat it.
func (s *suite) save(t *testing.T, trial harness.Trial) string {
	folder, fuzzing := s.folder(), strings.HasPrefix(t.Name(), "Fuzz") // go test then keeps the input, and prints the command
	if fuzzing && s.Dir == "" {
		folder = ""
	}
	saved := *trial.History
	saved.Source = "a failure in package conformance"
	var name string
	var events, steps bytes.Buffer
	err := errors.Join(history.Write(&events, &saved), trial.Script.Write(&steps))
	if err == nil {
		_, unnamed, _ := bytes.Cut(steps.Bytes(), []byte("\n"))
		name, err = testrun.Save(folder, unnamed, map[string][]byte{".jsonl": events.Bytes(), testrun.SuiteExtension: steps.Bytes()})
	}
	where, schedule := testrun.ShellWords(testrun.InPackage(name+".jsonl")), ""
	if err != nil {
		where = "nowhere: " + err.Error()
	} else if trial.Schedule != nil {
		schedule = name + testrun.SuiteExtension
	}
	if fuzzing {
		return testrun.Field("saved", where)
	}
	return testrun.Field("saved", where) + s.again(t, schedule)
}

var errOtherSubject = errors.New("it is not a script for this subject")

// How long a saved failure is looked for: in runs under the scheduler and without, and in real time.
const savedSchedules, savedRuns, savedTime = 3000, 100, 5 * time.Second

// replay runs a saved schedule.
func (s *suite) replay(ctx context.Context, file string) (tally, error) {
	f, err := os.Open(testrun.InPackage(file))
	if err != nil {
		return tally{}, err
	}
	defer f.Close()
	saved, err := script.Read(f, file)
	if err != nil {
		return tally{}, err
	} else if !s.Admits(saved) {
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
	return count, testrun.Record(testrun.Summary{Replayed: true})
}

// replaySaved tries the failures of earlier runs, and reports whether all now pass.
func (s *suite) replaySaved(t *testing.T) bool {
	for _, file := range testrun.Saved(s.folder(), testrun.SuiteExtension) {
		count, err := s.replay(t.Context(), file)
		if errors.Is(err, errOtherSubject) { // the test has several suites, or the subject has changed
			t.Log(err)
		} else if s.conclude(t, count, err); count.failure != nil {
			return false
		}
	}
	return true
}
