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
func (s *suite) addWide(name string, g workload.Generator, percent int) {
	wide := func(c workload.Chooser, count *tally) script.Script {
		racing := c.Intn(2) == 1
		if count.Undecided >= 2+count.Legal/100 {
			racing, count.note = false, "the checker gave up on wide races, so the later scripts were stepped"
		}
		return g.Wide(c, racing)
	}
	switch {
	case s.Opaque:
	case s.Spins: // which makes it opaque to all but the scheduler
		s.addScripts(name, wide, scripts{percentControlled: percent})
	default:
		s.addScripts(name, wide, scripts{percent: percent, percentControlled: percent})
	}
}

// addGenerated adds a subtest whose scripts come from the suite's seed.
func (s *suite) addGenerated(name string, from scripts) {
	s.addScripts(name, func(c workload.Chooser, _ *tally) script.Script { return from.generate(c) }, from)
}

// addScripts adds a subtest that runs scripts under the scheduler, if there is one, and
// then under Go's own. That is the very run that go test makes, so sluice test finds all
// that it would, such as a race between plain reads and writes.
func (s *suite) addScripts(name string, generate func(workload.Chooser, *tally) script.Script, from scripts) {
	s.subtests = append(s.subtests, subtest{name: name, timed: true, run: func(ctx context.Context, count *tally) error {
		p := pass{suite: s, name: name, generate: generate, situations: from.situations, count: count}
		share := s.timeShare()
		if s.Schedules != nil {
			if err := p.run(ctx, from.percentControlled, share*3/4); err != nil || count.failure != nil {
				return err
			}
			share, s.needsScheduler = share/4, s.needsScheduler || count.Needed
			if !s.runsUncontrolled() || from.percent == 0 {
				return nil
			}
			s.uncontrol()
		}
		return p.run(ctx, from.percent, share)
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

func (q quota) met(runs int) bool {
	if q.time == 0 {
		return runs >= q.runs
	}
	return runs > 0 && time.Since(q.start) >= q.time || flags.Runs > 0 && runs >= q.runs
}

// A pass takes a subtest's scripts from the start.
type pass struct {
	*suite
	name       string
	generate   func(workload.Chooser, *tally) script.Script
	situations []workload.Situation
	count      *tally
}

// run goes on until it has its quota of legal histories. One that is undecided does
// not count, so another takes its place.
func (p pass) run(ctx context.Context, percent int, limit time.Duration) error {
	var unreached []workload.Situation
	if p.Runs >= defaultRuns && limit == 0 {
		unreached = slices.Clone(p.situations)
	}
	count, before := p.count, p.count.Legal
	q := quota{(p.Runs*percent + 99) / 100, limit, time.Now()}
	choices := workload.ChooserFunc(rand.New(p.randomness(p.name)).IntN)
	made, succeeded := map[spec.Op]int{}, map[spec.Op]int{}
	for run := 1; !q.met(count.Legal-before) || count.Doubt() != nil || len(unreached) > 0 && count.Legal-before < p.Runs+overtime; run++ {
		sc := p.generate(choices, count)
		sc.Name = fmt.Sprintf("%s (seed %d, run %d)", p.name, p.Seed, run)
		t, err := p.Try(ctx, sc)
		if err != nil {
			return fmt.Errorf("%s: %w", sc.Name, err)
		} else if !count.add(t) {
			return nil
		} else if err := count.Hopeless(max(p.Runs, count.Legal)); err != nil {
			return err
		}
		if p.doubtPass != nil {
			countOutcomes(t.History, made, succeeded)
		}
		if len(unreached) > 0 {
			reached := workload.Situations(script.Expect(sc))
			unreached = slices.DeleteFunc(unreached, func(u workload.Situation) bool { return slices.Contains(reached, u) })
		}
	}
	if len(unreached) > 0 {
		return fmt.Errorf("%d scripts never reached %q: that is a fault in sluice's generators, not in the subject", count.Legal-before, unreached)
	} else if p.doubtPass != nil {
		return p.doubtPass(made, succeeded)
	}
	return nil
}
