package conformance

import (
	"errors"
	"regexp"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Suite is one of the three suites with its subject. It lets tests see what
// the suite finds without being failed by it.
type Suite func(*testing.T, *suite) error

func QueueSuite(newQueue func(int) Queue, promises Promises) Suite {
	return func(t *testing.T, s *suite) error { return s.addQueue(t, newQueue, promises) }
}

func BatchSuite(newQueue func(BatchConfig) BatchQueue, rules Rules) Suite {
	return func(t *testing.T, s *suite) error { return s.addBatchQueue(t, newQueue, rules) }
}

func SubjectSuite(newSubject func(spec.Dialect) spec.Subject, rules Rules) Suite {
	return func(_ *testing.T, s *suite) error { return s.addSubject(newSubject, rules) }
}

// An Outcome is what a suite has seen, up to its first failure.
type Outcome struct {
	Legal, Undecided int
	Skipped          []string // subtests
	Err              error

	// Shrink is nil unless the subject is at fault. It returns the shrunk
	// history, and what a report would say of it.
	Shrink func() (*history.History, string)
}

// Passes reports whether the subject does right when it takes the steps of h.
func (build Suite) Passes(t *testing.T, h *history.History) bool {
	s, err := newSuite(Options{}, func(s *suite) error { return build(t, s) })
	return err == nil && s.try(t, synctestBubble(t), script.FromHistory(h), new(tally)) == nil
}

// Run runs the subtests whose names match the pattern.
func (build Suite) Run(t *testing.T, pattern string, options Options) (o Outcome) {
	s, err := newSuite(options, func(s *suite) error { return build(t, s) })
	if err != nil {
		return Outcome{Err: err}
	}
	for _, p := range s.parts {
		if !regexp.MustCompile(pattern).MatchString(p.name) {
			continue
		}
		if p.skip != "" {
			o.Skipped = append(o.Skipped, p.name)
			continue
		}
		var count tally
		o.Err = p.run(t, &count)
		o.Legal, o.Undecided = o.Legal+count.legal, o.Undecided+count.undecided
		if f, ok := errors.AsType[*finding](o.Err); ok {
			o.Shrink = func() (*history.History, string) {
				s.shrink(t, f)
				return f.history, s.describe(f)
			}
		}
		if o.Err != nil {
			break
		}
	}
	return o
}
