package conformance

import (
	"crypto/sha256"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
)

// A generator makes a script from a series of choices.
type generator func(workload.Chooser) script.Script

// randomness returns the stream behind one part's scripts.
func (s *suite) randomness(part string) *rand.ChaCha8 {
	return rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, s.Seed, " ", part)))
}

func (s *suite) scriptName(part string, count *tally) string {
	return fmt.Sprintf("%s (seed %d, run %d)", part, s.Seed, count.legal+count.undecided+1)
}

type randChooser struct{ *rand.Rand }

func (c randChooser) Intn(n int) int { return c.IntN(n) }

func (s *suite) addRacing(name string, generate generator) {
	s.parts = append(s.parts, part{name: name, run: func(t *testing.T, count *tally) error {
		chooser := randChooser{rand.New(s.randomness(name))}
		for count.legal < s.Runs {
			sc := generate(chooser)
			sc.Name = s.scriptName(name, count)
			if err := s.try(t, synctestBubble(t), sc, count); err != nil {
				return err
			}
		}
		return nil
	}})
}

// overtime is how many runs a stepped part may add, to reach a situation that
// its seed has missed so far.
const overtime = 10 * defaultRuns

// addStepped adds a part whose scripts rapid draws. A run of the default size
// or more must reach each of the given situations.
func (s *suite) addStepped(name string, generate generator, situations []workload.Situation) {
	s.parts = append(s.parts, part{name: name, run: func(t *testing.T, count *tally) (err error) {
		var unreached []workload.Situation
		if s.Runs >= defaultRuns {
			unreached = slices.Clone(situations)
		}
		more := func() bool {
			return err == nil && (count.legal < s.Runs || len(unreached) > 0 && count.legal < s.Runs+overtime)
		}
		random, input := s.randomness(name), make([]byte, scriptsPerDraw*bytesPerScript)
		for more() {
			random.Read(input)
			draw(t, input, generate, min(scriptsPerDraw, s.Runs), func(in bubble, sc script.Script) bool {
				sc.Name = s.scriptName(name, count)
				if err = s.try(t, in, sc, count); len(unreached) > 0 {
					reached := workload.Situations(script.Expect(sc))
					unreached = slices.DeleteFunc(unreached, func(u workload.Situation) bool { return slices.Contains(reached, u) })
				}
				return more()
			})
		}
		if err == nil && len(unreached) > 0 {
			return fmt.Errorf("%d scripts never reached %q: that is a fault in sluice's generators, not in the subject", count.legal, unreached)
		}
		return err
	}})
}

const (
	scriptsPerDraw = 50       // rapid logs a line for each draw
	bytesPerScript = 32 << 10 // over twice what rapid needs on average, in the hungriest family
)

// draw has rapid draw n scripts from input, and yields each with the bubble to
// run it in.
//
// rapid.Check would take its seed and its number of runs from global flags that
// belong to the user's own tests, and write fail files into the user's package.
// rapid.MakeFuzz does neither. Shrinking is left to package script, which knows
// what the steps mean.
func draw(t *testing.T, input []byte, generate generator, n int, yield func(bubble, script.Script) bool) {
	defer func() {
		if t.Skipped() { // which is what rapid does when input runs out
			t.Errorf("conformance: %d bytes were too few for %d scripts", len(input), n)
		}
	}()
	many := rapid.Custom(func(t *rapid.T) scripts {
		drawn := make(scripts, n)
		for i := range drawn {
			drawn[i] = generate(rapidChooser{t})
		}
		return drawn
	})
	rapid.MakeFuzz(func(t *rapid.T) {
		for _, sc := range many.Draw(t, "stepped") {
			if !yield(rapidBubble(t), sc) {
				return
			}
		}
	})(t, input)
}

// widen turns a fuzzer's bytes into input for rapid, which spends 8 bytes on each
// bit that it draws, so that every mutation changes a choice. Past their end it
// puts zeros, which are the simplest choices.
func widen(input []byte) []byte {
	input = input[:min(len(input), 1<<10)] // enough for a long script
	wide := make([]byte, 64*len(input)+bytesPerScript)
	for i := range 64 * len(input) {
		wide[i] = -(input[i/64] >> (i / 8 % 8) & 1)
	}
	return wide
}

type scripts []script.Script

// GoString is what rapid logs.
func (s scripts) GoString() string { return fmt.Sprint(len(s), " scripts") }

type rapidChooser struct{ t *rapid.T }

var bit = rapid.Bool()

// Intn draws bit by bit. rapid's integers lean towards 0, which would upset the
// odds that the generators set, and take three times the runs to find a rare bug.
func (c rapidChooser) Intn(n int) int {
	for {
		choice := 0
		for i := range bits.Len(uint(n - 1)) {
			if bit.Draw(c.t, "bit") {
				choice |= 1 << i
			}
		}
		if choice < n {
			return choice
		}
	}
}
