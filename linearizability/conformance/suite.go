package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A suite is a subject, its judge, and the parts that become subtests. Parts
// return what they find, and only [test] fails a test with it.
type suite struct {
	Options
	newSubject func(spec.Dialect) spec.Subject
	judge      judge
	mayLeak    bool // goroutines may outlive a history
	flaky      bool // a stepped script may have several outcomes
	parts      []part

	// admits, if set, keeps shrinking to the scripts that the subject is meant for.
	admits func(script.Script) bool
}

// A part is one subtest.
type part struct {
	name string
	skip string // if not empty, why the part cannot run

	// run returns a *finding if the subject is at fault.
	run func(t *testing.T, count *tally) error
}

// A tally counts histories.
type tally struct{ legal, undecided, skipped int }

// A judge holds histories to one set of rules.
type judge interface {
	verdict(*history.History) linearizability.Verdict
	// explain says what is wrong with an illegal history.
	explain(*history.History) string
	// soFar states the fault that cut a history short, and prints the history.
	soFar(error, *history.History) string
	// source describes the suite in a saved history.
	source() string
}

// checkTimeout is how long a judge may take. Generated histories need far less.
const checkTimeout = 10 * time.Second

// A finding is a script on which the subject went wrong.
type finding struct {
	script  script.Script
	history *history.History
	fault   error // a panic, a hang or a leak; nil if the history is illegal
}

func (f *finding) Error() string { return "the subject fails " + f.script.Name }

func newSuite(options Options, build func(*suite) error) (*suite, error) {
	options, err := options.resolve()
	if err != nil {
		return nil, err
	}
	s := &suite{Options: options}
	return s, build(s)
}

// test builds a suite and runs its parts as subtests.
func test(t *testing.T, options Options, build func(*suite) error) {
	t.Helper()
	s, err := newSuite(options, build)
	if err != nil {
		t.Fatal("conformance: ", err)
	}
	hung := false
	for _, p := range s.parts {
		t.Run(p.name, func(t *testing.T) {
			if p.skip != "" {
				t.Skip(p.skip)
			}
			if hung {
				t.Skip("a call of an earlier subtest still hangs")
			}
			var count tally
			err := p.run(t, &count)
			if f, ok := errors.AsType[*finding](err); ok {
				hung = isHang(f.fault)
				s.shrink(t, f)
				s.report(t, f, s.repeatCommand(t))
			} else if err != nil {
				t.Fatal(err)
			} else if count.legal == 0 {
				t.Skipf("all %d histories need what the subject lacks", count.skipped)
			} else {
				t.Logf("%d histories legal, %d undecided, %d skipped", count.legal, count.undecided, count.skipped)
			}
		})
	}
	if !slices.ContainsFunc(s.parts, func(p part) bool { return p.skip == "" }) {
		t.Fatal("conformance: everything is skipped, so nothing was tested")
	}
}

func (s *suite) skip(name, why string) {
	s.parts = append(s.parts, part{name: name, skip: why})
}

// try runs one script and counts its history, or returns what is wrong with it.
func (s *suite) try(t *testing.T, in bubble, sc script.Script, count *tally) error {
	h, fault := s.run(t, in, sc, 0)
	return s.assess(t, &finding{sc, h, fault}, count)
}

// assess counts a run in which nothing is wrong, and returns any other.
func (s *suite) assess(t *testing.T, f *finding, count *tally) error {
	if f.fault == errTestFailed {
		return fmt.Errorf("%s: %w", f.script.Name, f.fault)
	}
	// A leak may come of a lost cancel, which the history shows better.
	if f.fault != nil && f.fault != errLeak {
		return f
	}
	switch verdict := s.judge.verdict(f.history); {
	case verdict == linearizability.Illegal:
		f.fault = nil
		if s.NoBubble && !s.Opaque {
			// A snapshot takes a call that waits on a timer for parked. Look again.
			if _, err := s.run(t, nil, f.script, linger); err == runner.ErrNotIdle {
				return errors.New("a call returned after the subject seemed idle, so it waits on a timer or another process: set Options.Opaque")
			}
		}
		return f
	case f.fault != nil:
		return f
	case verdict == linearizability.Legal:
		count.legal++
	default:
		// It does not count as a run, so another history takes its place.
		if count.undecided++; count.undecided > s.Runs/20 {
			return fmt.Errorf("the checker gave up on %d histories, the last of them %s, which is too many for a pass", count.undecided, f.script.Name)
		}
	}
	return nil
}

// linger is how long a subject outside a bubble is watched after each idle,
// before an illegal history is believed.
const linger = 50 * time.Millisecond

// shrink replaces f with the smallest failure of the same kind that it can find.
func (s *suite) shrink(t *testing.T, f *finding) {
	// Each hang takes a timeout and may keep a processor for good.
	if isHang(f.fault) {
		return
	}
	ctx, stop := context.WithTimeout(t.Context(), s.Timeout)
	defer stop()
	run := func(sc script.Script) (*history.History, error) {
		if s.admits != nil && !s.admits(sc) {
			return &history.History{}, nil
		}
		h, fault := s.run(t, synctestBubble(t), sc, 0)
		if isHang(fault) || fault == errTestFailed {
			stop()
		}
		return h, fault
	}

	if f.fault != nil {
		script.Shrink(f.script, func(sc script.Script) bool {
			if ctx.Err() != nil {
				return false
			}
			h, fault := run(sc)
			same := fault != nil && ctx.Err() == nil && (fault == errLeak) == (f.fault == errLeak)
			if same {
				*f = finding{sc, h, fault}
			}
			return same
		})
		return
	}

	illegal := func(h *history.History) bool { return s.judge.verdict(h) == linearizability.Illegal }
	f.script, f.history = script.Minimize(ctx, f.script, f.history, func(sc script.Script) *history.History {
		for again := 0; ; again++ {
			h, fault := run(sc)
			if fault != nil && fault != errLeak {
				return nil
			}
			if !s.flaky || !sc.Stepped() || again == flakyRuns || illegal(h) {
				return h
			}
		}
	}, illegal)
}

// flakyRuns is how many more chances a flaky stepped script gets to fail.
const flakyRuns = 5
