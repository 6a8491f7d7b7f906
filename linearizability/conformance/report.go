package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/schedule"
	"github.com/sluice/sluice/spec"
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
	if count.failure != nil && s.doubtFailure != nil {
		if err := s.doubtFailure(t.Context(), *count.failure); err != nil {
			t.Fatal(err)
		}
	}
	if count.failure != nil && count.replayed {
		io.WriteString(t.Output(), s.Describe(t.Context(), s.Cut(t.Context(), *count.failure)))
		t.Fail()
	} else if count.failure != nil {
		var shrunk harness.Trial
		if shrunk, err = s.Shrink(t.Context(), *count.failure, s.Timeout); shrunk.Failed() {
			io.WriteString(t.Output(), s.Describe(t.Context(), shrunk)+s.save(t, shrunk)+s.advice(shrunk))
			t.Fail()
		}
	}
	switch {
	case errors.As(err, new(miscount)):
		t.Fatalf("%v\n  again:  %s\n          (this takes a race, so it may not show every time)", err, s.repeatCommand(t, ""))
	case errors.Is(err, errSpins):
		t.Skip(err)
	case err != nil:
		t.Fatal(advise(err))
	case count.failure != nil:
	case count.legal == 0:
		t.Skipf("all %d histories need what the subject lacks", count.skipped)
	default:
		t.Logf("%d histories legal, %d undecided, %d skipped", count.legal, count.undecided, count.skipped)
	}
}

// save writes a failure to a file that outlives the test, and returns the lines
// that say where, and how to repeat it.
func (s *suite) save(t *testing.T, trial harness.Trial) string {
	file, schedule, err := trial.Save(s.Dir, s.source)
	text := fmt.Sprintf("  saved:  %s\n", spec.ShellWords(file))
	if err != nil {
		text, schedule = fmt.Sprintf("  saved:  nowhere: %v\n", err), ""
	}
	if strings.HasPrefix(t.Name(), "Fuzz") {
		return text // go test prints the command
	}
	return text + fmt.Sprintf("  again:  %s\n", s.repeatCommand(t, schedule))
}

func (s *suite) advice(t harness.Trial) (text string) {
	illegal := t.Verdict == linearizability.Illegal
	if !t.Script.Stepped() && t.Schedule == nil {
		text += "          (this takes a race, so it may not show every time: under sluice test it would)\n"
	}
	if illegal && s.NoBubble && !s.Opaque {
		text += "          (if calls wait on real timers, the idles here may be premature: set Options.Opaque)\n"
	}
	if !illegal && t.Fault != nil && t.Fault.Kind == runner.Leak {
		text += "          (if it needs to be told to stop, give a Queue or an Object a Stop, or make a Subject an io.Closer)\n"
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

// repeatCommand returns the command that runs t again, with the saved schedule
// if there is one and otherwise with the same scripts.
func (s *suite) repeatCommand(t *testing.T, scheduleFile string) string {
	command := "go test"
	if schedule.Enabled() {
		command = cmp.Or(os.Getenv("SLUICE_TEST"), "sluice test") // with the flags that shape the build
	}
	var words []string
	if dir, err := os.Getwd(); err == nil {
		words = append(words, "-C", dir)
	}
	words = append(words, "-run", "^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$")
	if scheduleFile != "" {
		return command + " " + spec.ShellWords(append(words, "-sluice.schedule="+scheduleFile)...)
	}
	if words = append(words, fmt.Sprint("-sluice.seed=", s.Seed)); s.Runs != defaultRuns {
		words = append(words, fmt.Sprint("-sluice.runs=", s.Runs))
	}
	return command + " " + spec.ShellWords(words...)
}
