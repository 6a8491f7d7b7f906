package conformance

import (
	"errors"
	"fmt"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
)

// FuzzSubject runs the stepped scripts of [TestSubject] as a fuzz target, with
// the fuzzer making the choices. It adds seeds and calls f.Fuzz. Every input
// gives a script, however short it is. Rules.Ops can narrow it to one family.
//
// To fuzz races too, give [SubjectProperty] to rapid.MakeFuzz.
func FuzzSubject(f *testing.F, newSubject func(spec.Dialect) spec.Subject, rules Rules, options Options) {
	f.Helper()
	s, err := newSuite(nil, options, subjectSuite(newSubject, rules))
	if err == nil && len(s.generators) == 0 {
		err = errors.New("Rules.Ops make up no family of ops, so nothing can be tested")
	}
	if err != nil {
		f.Fatal("conformance: ", err)
	}
	s.test = f.Name()
	random := s.randomness("fuzz")
	for range 20 {
		seed := make([]byte, 1024)
		random.Read(seed)
		f.Add(seed)
	}

	config := workload.Config{Dialect: rules.Dialect, AnyOrder: rules.AnyOrder, Ops: rules.Ops, Seeded: true}
	f.Fuzz(func(t *testing.T, input []byte) {
		s.runIn(bubbleOf(t))
		sc := config.Generate(workload.FromBytes(input), workload.Style{})
		sc.Name = "fuzz"
		var count tally
		trial, err := s.Try(t.Context(), sc)
		if err == nil && count.add(trial) && count.Legal == 0 {
			err = fmt.Errorf("%w: %s", count.Doubt(), trial.Reason)
		}
		s.conclude(t, count, err)
	})
}
