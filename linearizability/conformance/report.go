package conformance

import (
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
	"github.com/sluice/sluice/spec"
)

// conclude passes, skips or fails t with what a subtest has seen. It shrinks and
// saves a failure, for which again is the command that repeats it.
func (s *suite) conclude(t *testing.T, count tally, err error, again string) {
	if count.leak != nil {
		t.Logf("%v, which Options.FailOnLeak would make a failure:\n%s", count.leak.Fault, count.leak.Fault.Stacks())
	}
	if count.failure != nil {
		var shrunk harness.Trial
		if shrunk, err = s.Shrink(t.Context(), *count.failure, s.Timeout); shrunk.Failed() {
			io.WriteString(t.Output(), s.Describe(t.Context(), shrunk)+s.save(shrunk, again)+s.advice(shrunk))
			t.Fail()
		}
	}
	switch {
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
func (s *suite) save(t harness.Trial, again string) string {
	file, err := t.Save(s.Dir, s.source)
	text := fmt.Sprintf("  saved:  %s\n", spec.ShellWords(file))
	if err != nil {
		text = fmt.Sprintf("  saved:  nowhere: %v\n", err)
	}
	if again != "" {
		text += fmt.Sprintf("  again:  %s\n", again)
	}
	return text
}

func (s *suite) advice(t harness.Trial) (text string) {
	illegal := t.Verdict == linearizability.Illegal
	if !t.Script.Stepped() {
		text += "          (this takes a race, so it may not show every time)\n"
	}
	if illegal && s.NoBubble && !s.Opaque {
		text += "          (if calls wait on real timers, the idles here may be premature: set Options.Opaque)\n"
	}
	if !illegal && t.Fault != nil && t.Fault.Kind == runner.Leak {
		text += "          (if it needs to be told to stop, give a Queue a Stop, or make a Subject an io.Closer)\n"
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

// repeatCommand returns the command that runs t again with the same scripts.
func (s *suite) repeatCommand(t *testing.T) string {
	words := []string{"go", "test"}
	if dir, err := os.Getwd(); err == nil {
		words = append(words, "-C", dir)
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	words = append(words, "-run", pattern, fmt.Sprint("-sluice.seed=", s.Seed))
	if s.Runs != defaultRuns {
		words = append(words, fmt.Sprint("-sluice.runs=", s.Runs))
	}
	return spec.ShellWords(words...)
}
