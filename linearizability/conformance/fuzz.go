package conformance

import (
	"errors"
	"fmt"
	"math/bits"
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
		seed := make([]byte, 256)
		random.Read(seed)
		f.Add(seed)
	}

	config := workload.Config{Dialect: rules.Dialect, AnyOrder: rules.AnyOrder, Ops: rules.Ops, Seeded: true}
	f.Fuzz(func(t *testing.T, input []byte) {
		s.runIn(bubbleOf(t))
		sc := config.Stepped(choicesIn(input))
		sc.Name = "fuzz"
		var count tally
		trial, err := s.Try(t.Context(), sc)
		if err == nil && count.add(trial) && count.Legal == 0 {
			err = fmt.Errorf("%w: %s", count.Doubt(), trial.Reason)
		}
		s.conclude(t, count, err)
	})
}

// choicesIn reads each choice from as few bits of input as it takes, lowest bit
// first, and reads again if they give too much. Past the first kilobyte, or the
// end, come zeros. Stored corpora depend on all of this.
func choicesIn(input []byte) workload.ChooserFunc {
	at := 0
	return func(n int) int {
		for {
			choice := 0
			for i := range bits.Len(uint(n - 1)) {
				if at/8 < min(len(input), 1<<10) {
					choice |= int(input[at/8]>>(at%8)&1) << i
				}
				at++
			}
			if choice < n {
				return choice
			}
		}
	}
}
