package conformance

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/linearizability"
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
	source     string // describes the suite in a saved history
	subtests   []subtest
	generators []workload.Generator // of all that the subject has, for rapid

	// If set, these look for a fault in a user's model: one behind a failure, and
	// one behind a subtest that has passed, given how its calls have ended.
	doubtFailure func(context.Context, harness.Trial) error
	doubtPass    func(made, succeeded map[spec.Op]int) error
}

// A builder sets a suite up for a subject.
type builder func(*suite) error

type subtest struct {
	name string
	skip string // if not empty, why it cannot run
	run  func(context.Context, *tally) error
}

// A tally is what a subtest has seen. The subtest ends at its first failure.
type tally struct {
	legal, undecided, skipped int
	failure, leak             *harness.Trial
	replayed                  bool // a failure is from a saved schedule
	note                      string
}

// newSuite sets a suite up, which may run the subject in a bubble.
func newSuite(bubble func(func()), options Options, build builder) (*suite, error) {
	options, err := options.resolve()
	if err != nil {
		return nil, err
	}
	s := &suite{Options: options, source: "a failure in package conformance"}
	s.local, s.Stretch = runner.Local{Timeout: s.Timeout, Opaque: s.Opaque}, time.Second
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
	s, err := newSuite(bubbleOf(t), options, build)
	if err == nil && *scheduleFlag != "" {
		err = s.replayOnly(*scheduleFlag)
	}
	if err != nil {
		t.Fatal("conformance: ", err)
	}
	defer s.logControl(t)
	hung := false
	for _, sub := range s.subtests {
		t.Run(sub.name, func(t *testing.T) {
			if sub.skip != "" {
				t.Skip(sub.skip)
			}
			if hung {
				t.Skip("a call of an earlier subtest still hangs")
			}
			s.runIn(bubbleOf(t))
			s.control(sub.name)
			var count tally
			err := sub.run(t.Context(), &count)
			hung = count.failure != nil && count.failure.Hung()
			s.conclude(t, count, err)
		})
	}
	if !slices.ContainsFunc(s.subtests, func(sub subtest) bool { return sub.skip == "" }) {
		t.Fatal("conformance: everything is skipped, so nothing was tested")
	}
}

func (s *suite) skip(name, why string) {
	s.subtests = append(s.subtests, subtest{name: name, skip: why})
}

// add counts a trial, and reports whether the subtest can go on.
func (count *tally) add(t harness.Trial) bool {
	switch {
	case t.Failed():
		count.failure = &t
	case t.Verdict == linearizability.Legal:
		count.legal++
	default:
		count.undecided++
	}
	if t.Fault != nil && count.failure == nil && count.leak == nil {
		count.leak = &t
	}
	return count.failure == nil
}

// tooManyUndecided is nil as long as a subtest can still pass. An undecided
// history does not count as a run, so another takes its place.
func (s *suite) tooManyUndecided(count *tally) error {
	if count.undecided > max(s.Runs/20, count.legal/20, 3) {
		return fmt.Errorf("the checker gave up on %d histories, which is too many for a pass", count.undecided)
	}
	return nil
}

// overtime is how many runs a subtest may add, to reach a situation that its
// seed has missed so far.
const overtime = 10 * defaultRuns

// A scripts makes up the scripts of one subtest.
type scripts struct {
	generate   func(workload.Chooser) script.Script
	situations []workload.Situation // that a run of the default size or more must reach

	// How many there are for each hundred runs: under Go's scheduler, and under sluice's.
	percent, percentControlled int
}

// addWide adds a subtest of wide scripts, stepped and racing, unless there is no
// telling when the subject is idle: the checker would then give up on a crowd.
//
// A model in which a wrong guess at the order shows only a backlog later makes
// the checker give up on races too. The rest of its scripts are then stepped.
func (s *suite) addWide(name string, g workload.Generator, percent, percentControlled int) {
	wide := func(c workload.Chooser, count *tally) script.Script {
		racing := c.Intn(2) == 1
		if count.undecided >= 2+count.legal/100 {
			racing, count.note = false, "the checker gave up on wide races, so the later scripts were stepped"
		}
		return g.Wide(c, racing)
	}
	if !s.Opaque {
		s.addScripts(name, wide, scripts{percent: percent, percentControlled: percentControlled})
	}
}

// addGenerated adds a subtest whose scripts come from the suite's seed.
func (s *suite) addGenerated(name string, from scripts) {
	s.addScripts(name, func(c workload.Chooser, _ *tally) script.Script { return from.generate(c) }, from)
}

func (s *suite) addScripts(name string, generate func(workload.Chooser, *tally) script.Script, from scripts) {
	s.subtests = append(s.subtests, subtest{name: name, run: func(ctx context.Context, count *tally) error {
		var unreached []workload.Situation
		if s.Runs >= defaultRuns {
			unreached = slices.Clone(from.situations)
		}
		choices := workload.ChooserFunc(rand.New(s.randomness(name)).IntN)
		runs := (s.Runs*from.percent + 99) / 100
		if s.Schedules != nil {
			runs = (s.Runs*from.percentControlled + 99) / 100
		}
		made, succeeded := map[spec.Op]int{}, map[spec.Op]int{}
		for count.legal < runs || len(unreached) > 0 && count.legal < s.Runs+overtime {
			sc := generate(choices, count)
			sc.Name = fmt.Sprintf("%s (seed %d, run %d)", name, s.Seed, count.legal+count.undecided+1)
			t, err := s.Try(ctx, sc)
			if err != nil {
				return fmt.Errorf("%s: %w", sc.Name, err)
			} else if !count.add(t) {
				return nil
			} else if err := s.tooManyUndecided(count); err != nil {
				return err
			}
			if s.doubtPass != nil {
				countOutcomes(t.History, made, succeeded)
			}
			if len(unreached) > 0 {
				reached := workload.Situations(script.Expect(sc))
				unreached = slices.DeleteFunc(unreached, func(u workload.Situation) bool { return slices.Contains(reached, u) })
			}
		}
		if len(unreached) > 0 {
			return fmt.Errorf("%d scripts never reached %q: that is a fault in sluice's generators, not in the subject", count.legal, unreached)
		} else if s.doubtPass != nil {
			return s.doubtPass(made, succeeded)
		}
		return nil
	}})
}

// randomness returns the stream behind one subtest's scripts.
func (s *suite) randomness(name string) *rand.ChaCha8 {
	return rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, s.Seed, " ", name)))
}

// probe makes one queue or object on the given subject, which can then say what it offers.
func (s *suite) probe(subject spec.Subject, constructor spec.Call) error {
	local := s.local
	local.New, constructor.ID = func(spec.Dialect) spec.Subject { return subject }, 1
	record, err := local.Run(context.Background(), script.Script{Bursts: []script.Burst{{{Call: constructor}}}}, runner.Manner{Stretch: s.Stretch})
	if f := record.Fault; f != nil && f.Kind != runner.Leak {
		return fmt.Errorf("making the subject: %w\n%s", f, f.Stacks())
	}
	return err
}
