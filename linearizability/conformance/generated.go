package conformance

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
)

// overtime is how many runs a subtest may add, to reach a situation that its
// seed has missed so far.
const overtime = 10 * defaultRuns

// A scripts says which scripts a subtest runs.
type scripts struct {
	workload.Generator
	style      workload.Style       // half of the wide ones race, whatever this says
	situations []workload.Situation // that a run of the default size or more must reach

	// How many there are for each hundred runs: under Go's scheduler, and under sluice's.
	percent, percentControlled int
}

// next returns the next script of a subtest that has seen so much.
func (from scripts) next(c workload.Chooser, count *tally) script.Script {
	style := from.style
	if style.Wide {
		if style.Racing = c.Intn(2) == 1; !count.KeepsUp() {
			style.Racing, count.note = false, "the checker gave up on wide races, so the later scripts were stepped"
		}
	}
	return from.Generate(c, style)
}

// addWide adds a subtest of wide scripts, unless there is no telling when the subject
// is idle: the checker would then give up on a crowd.
func (s *suite) addWide(name string, g workload.Generator, percent int) {
	from := scripts{Generator: g, style: workload.Style{Wide: true}, percent: percent, percentControlled: percent}
	if s.Spins { // only the scheduler can tell when it is idle
		from.percent = 0
	}
	if !s.Opaque {
		s.addGenerated(name, from)
	}
}

// addGenerated adds a subtest whose scripts come from the suite's seed. It runs them under
// the scheduler, if there is one, and then under Go's own. That is the very run that go test
// makes, so sluice test finds all that it would, such as a race between plain reads and writes.
func (s *suite) addGenerated(name string, from scripts) {
	s.subtests = append(s.subtests, subtest{name: name, timed: true, run: func(ctx context.Context, count *tally) error {
		share := s.timeShare()
		if s.Schedules != nil {
			if err := s.runScripts(ctx, name, from, s.quota(from.percentControlled, share*3/4), count); err != nil || count.failure != nil {
				return err
			}
			share, s.needsScheduler = share/4, s.needsScheduler || count.Needed
			if !s.runsUncontrolled() || from.percent == 0 {
				return nil
			}
			s.uncontrol()
		}
		return s.runScripts(ctx, name, from, s.quota(from.percent, share), count)
	}})
}

// timeShare returns a subtest's part of -sluice.time, or 0.
func (s *suite) timeShare() time.Duration {
	timed := slices.DeleteFunc(slices.Clone(s.subtests), func(sub subtest) bool { return !sub.timed })
	if flags.Time == 0 {
		return 0
	}
	return max(flags.Time/time.Duration(len(timed)), time.Millisecond)
}

// A quota says how long a subtest goes on: for a time if that is not 0, or else for a
// number of runs. If -sluice.runs is given too, either ends it.
type quota struct {
	runs  int
	time  time.Duration
	start time.Time
}

// quota starts one of so many runs for each hundred of the suite's, or of the given time.
func (s *suite) quota(percent int, limit time.Duration) quota {
	return quota{(s.Runs*percent + 99) / 100, limit, time.Now()}
}

func (q quota) met(runs int) bool {
	if q.time == 0 {
		return runs >= q.runs
	}
	return runs > 0 && time.Since(q.start) >= q.time || flags.Runs > 0 && runs >= q.runs
}

// runScripts takes a subtest's scripts from the start, until it has its quota of legal
// histories. One that is undecided does not count, so another takes its place.
func (s *suite) runScripts(ctx context.Context, name string, from scripts, q quota, count *tally) error {
	var unreached []workload.Situation
	if s.Runs >= defaultRuns && q.time == 0 {
		unreached = slices.Clone(from.situations)
	}
	before := count.Legal
	choices := rand.New(s.randomness(name)).IntN
	made, succeeded := map[spec.Op]int{}, map[spec.Op]int{}
	for run := 1; !q.met(count.Legal-before) || count.Doubt() != nil || len(unreached) > 0 && count.Legal-before < s.Runs+overtime; run++ {
		sc := from.next(choices, count)
		sc.Name = fmt.Sprintf("%s (seed %d, run %d)", name, s.Seed, run)
		t, err := s.Try(ctx, sc)
		if err != nil {
			return fmt.Errorf("%s: %w", sc.Name, err)
		} else if !count.add(t) {
			return nil
		} else if err := count.Hopeless(max(s.Runs, count.Legal)); err != nil {
			return err
		}
		if s.checkModel != nil { // a user's model can be behind a pass too
			countOutcomes(t.History, made, succeeded)
		}
		if len(unreached) > 0 {
			reached := workload.Situations(script.Expect(sc))
			unreached = slices.DeleteFunc(unreached, func(u workload.Situation) bool { return slices.Contains(reached, u) })
		}
	}
	if len(unreached) > 0 {
		return fmt.Errorf("%d scripts never reached %q: that is a fault in sluice's generators, not in the subject", count.Legal-before, unreached)
	}
	return neverProceeds(made, succeeded)
}
