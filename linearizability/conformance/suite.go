package conformance

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
)

// A suite is a harness for one subject, and the subtests to run on it. Subtests
// return what they find, and only [test] fails a test with it.
type suite struct {
	Options
	harness.Harness
	local      runner.Local
	test       string // the name of the test that runs it
	subtests   []subtest
	generators []workload.Generator // of all that the subject has, for rapid

	needsScheduler bool // the subject spins, or parks on a mutex

	// If the model is a user's, this looks for a fault in it behind a failure.
	checkModel func(context.Context, harness.Trial) error
}

// A builder sets a suite up for a subject.
type builder func(*suite) error

type subtest struct {
	name  string
	skip  string // if not empty, why it cannot run
	timed bool   // it gets a share of -sluice.time
	run   func(context.Context, *tally) error
}

// family is what follows the kind in a subtest's name, such as "FIFOQueue".
func (sub subtest) family() string {
	_, family, _ := strings.Cut(sub.name, "/")
	return family
}

// A tally is what a subtest has seen. The subtest ends at its first failure.
type tally struct {
	harness.Tally
	skipped       int
	failure, leak *harness.Trial
	saved         string // the file that the failure is from, if any
	note          string
}

// newSuite sets a suite up, which may run the subject in a bubble.
func newSuite(bubble func(func()), options Options, build builder) (*suite, error) {
	options, err := options.resolve()
	if err != nil {
		return nil, err
	}
	showLabels()
	s := &suite{Options: options}
	s.local, s.Harness.Patience = runner.Local{Timeout: s.Timeout, Opaque: s.Opaque}, *options.Patience
	s.Excuses = func(f *runner.Fault) bool { return f.Kind == runner.Leak && s.AllowLeaks }
	s.runIn(bubble)
	err = build(s)
	s.runIn(bubble)
	return s, err
}

// runIn says how to make a bubble from now on, which depends on the test under way.
func (s *suite) runIn(bubble func(func())) {
	if !s.NoBubble {
		s.local.Bubble, s.local.Wait = bubble, synctest.Wait
	}
	s.Target = s.local
}

func bubbleOf(t *testing.T) func(func()) {
	return func(f func()) { synctest.Test(t, func(*testing.T) { f() }) }
}

// test builds a suite and runs its subtests.
func test(t *testing.T, options Options, build builder) {
	t.Helper()
	defer explainCrashes(t)()
	s, err := newSuite(bubbleOf(t), options, build)
	if err != nil {
		t.Fatal("conformance: ", err)
	}
	s.test = t.Name()
	defer s.logControl(t)
	if flags.Schedule != "" {
		count, err := s.replayNamed(t.Context())
		s.conclude(t, count, err)
		return
	} else if !s.replaySaved(t) {
		return
	}
	hung, searched, failed := false, false, map[string]bool{}
	for _, sub := range s.subtests {
		t.Run(sub.name, func(t *testing.T) {
			switch {
			case sub.skip != "":
				t.Skip(sub.skip)
			case hung:
				t.Skip("a call of an earlier subtest still hangs")
			case failed[sub.family()]:
				t.Skip("an earlier subtest has failed")
			}
			s.runIn(bubbleOf(t))
			count, err := s.run(t.Context(), sub)
			hung, searched = count.failure != nil && count.failure.Hung(), searched || strings.HasPrefix(sub.name, exhaustive)
			failed[sub.family()] = count.failure != nil || err != nil && !errors.Is(err, errSkipped)
			s.conclude(t, count, err)
		})
	}
	if !slices.ContainsFunc(s.subtests, func(sub subtest) bool { return sub.skip == "" }) {
		t.Fatal("conformance: everything is skipped, so nothing was tested")
	} else if flags.Exhaustive > 0 && !searched && !t.Failed() {
		if err := unanswered("-sluice.exhaustive: no subtest named exhaustive has run"); err != nil {
			t.Fatal(err)
		}
	}
}

// run runs a subtest. Unless that fails, the error is nil only if it has earned a pass.
func (s *suite) run(ctx context.Context, sub subtest) (count tally, err error) {
	s.ResetQuietTime()
	s.control(sub.name)
	err = sub.run(ctx, &count)
	if err == nil && count.failure == nil && count.Legal+count.Undecided == 0 && count.skipped > 0 {
		err = fmt.Errorf("%w: all %d histories need what the subject lacks", errSkipped, count.skipped)
	} else if err == nil && count.failure == nil {
		err = count.Doubt()
	}
	return count, cmp.Or(err, s.record(&count))
}

var errSkipped = errors.New("not run")

func (s *suite) skip(name, why string) {
	s.subtests = append(s.subtests, subtest{name: name, skip: why})
}

// add counts a trial, and reports whether the subtest can go on.
func (count *tally) add(t harness.Trial) bool {
	if count.Count(t); t.Failed() {
		count.failure = &t
	} else if t.Fault != nil && count.leak == nil {
		count.leak = &t
	}
	return count.failure == nil
}

// randomness returns the stream behind one subtest's scripts.
func (s *suite) randomness(name string) *rand.ChaCha8 {
	return rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, s.Seed, " ", name)))
}

// probe makes one queue or object on the given subject, which can then say what it offers.
func (s *suite) probe(subject spec.Subject, constructor spec.Call) error {
	local := s.local
	local.New, constructor.ID = func(spec.Dialect) spec.Subject { return subject }, 1
	record, err := local.Run(context.Background(), script.Script{Bursts: []script.Burst{{{Call: constructor}}}}, runner.Options{Patience: time.Second, QuietTime: time.Second})
	if f := record.Fault; f != nil && f.Kind != runner.Leak {
		return fmt.Errorf("making the subject: %w\n%s", f, f.Stacks())
	}
	return err
}
