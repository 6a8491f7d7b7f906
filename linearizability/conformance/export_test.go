package conformance

import (
	"context"
	"errors"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Suite is one of the suites with its subject. It lets tests see what the
// suite finds without being failed by it.
type Suite builder

func QueueSuite(newQueue func(int) Queue, promises Promises) Suite {
	return Suite(queueSuite(newQueue, promises))
}

func ObjectSuite[S any](model blocking.Model[S], newObject func(int) Object) Suite {
	return Suite(objectSuite(model, newObject))
}

func BatchSuite(newQueue func(BatchConfig) BatchQueue, rules Rules) Suite {
	return Suite(batchSuite(newQueue, rules))
}

func SubjectSuite(newSubject func(spec.Dialect) spec.Subject, rules Rules) Suite {
	return Suite(subjectSuite(newSubject, rules))
}

// givesUp is a contract that decides only the shortest histories.
type givesUp struct{ harness.Contract }

func (g givesUp) Judge(ctx context.Context, h *history.History) (linearizability.Report, error) {
	if len(h.Events) > 12 {
		return linearizability.Report{Verdict: linearizability.Undecided, Reason: "it is too long"}, nil
	}
	return g.Contract.Judge(ctx, h)
}

// Undecidable returns the suite with a checker that gives up on most histories.
func (build Suite) Undecidable() Suite {
	return func(s *suite) error {
		err := build(s)
		s.Contract = givesUp{s.Contract}
		return err
	}
}

func (build Suite) Property() func(*rapid.T) { return newProperty(Options{}, builder(build)) }

// PlainBubble is synctest.Test as go test has it: sluice test leaves this package's bubbles alone.
func PlainBubble(t *testing.T, f func(*testing.T)) { synctest.Test(t, f) }

// An Outcome is what a suite has seen, up to its first failure.
type Outcome struct {
	Legal, Undecided int
	Schedules, Lost  int
	Ran, Skipped     []string // subtests
	Err              error

	// Shrink is nil unless the subject is at fault. It returns the shrunk
	// history, and what a report would say of it.
	Shrink func() (*history.History, string)
}

// Passes reports whether the subject does right when it takes the steps of h.
func (build Suite) Passes(t *testing.T, h *history.History) bool {
	s, err := newSuite(bubbleOf(t), Options{}, builder(build))
	if err != nil {
		return false
	}
	trial, err := s.Try(t.Context(), script.FromHistory(h))
	return err == nil && !trial.Failed()
}

// Run runs the subtests whose names match the pattern.
func (build Suite) Run(t *testing.T, pattern string, options Options) (o Outcome) {
	s, err := newSuite(bubbleOf(t), options, builder(build))
	if err != nil {
		return Outcome{Err: err}
	}
	s.test = t.Name()
	for _, sub := range s.subtests {
		if !regexp.MustCompile(pattern).MatchString(sub.name) {
			continue
		}
		if sub.skip != "" {
			o.Skipped = append(o.Skipped, sub.name)
			continue
		}
		count, err := s.run(t.Context(), sub)
		if errors.Is(err, errSkipped) {
			continue
		}
		o.Ran, o.Err = append(o.Ran, sub.name), err
		o.Legal, o.Undecided = o.Legal+count.Legal, o.Undecided+count.Undecided
		o.Schedules, o.Lost = o.Schedules+count.Schedules, o.Lost+count.Lost
		if count.failure != nil && s.checkModel != nil {
			if err := s.checkModel(t.Context(), *count.failure); err != nil {
				return Outcome{Err: err}
			}
		}
		if errors.As(o.Err, new(soakFailure)) {
			o.Shrink = func() (*history.History, string) { return nil, o.Err.Error() }
		} else if count.failure != nil {
			o.Err = errors.New("the subject fails " + count.failure.Script.Name)
			o.Shrink = func() (*history.History, string) {
				shrunk, err := s.Shrink(t.Context(), s.underControl(t.Context(), *count.failure), 5*time.Minute) // so that a busy machine gets as far
				if err != nil {
					t.Fatal(err)
				}
				return shrunk.History, s.Describe(t.Context(), shrunk)
			}
		}
		if o.Err != nil {
			break
		}
	}
	return o
}
