package bubble

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"time"

	"github.com/sluice/sluice/linearizability/schedule"
)

// This file chooses the schedules of a bubble, and decides what they show.

// A verdict is a pass if it is empty.
type verdict struct {
	failure *outcome
	run     int    // that has failed, from 1
	file    string // from which that is, if any
	note    string // on how far the failure can be trusted

	doubt, evidence string
	adopted         *outcome // a run that stands for the last, which cannot be made
}

// An exploration is how far the search of a bubble has got.
type exploration struct {
	random  *rand.Rand
	survey  schedule.Survey
	passing *outcome // the first run that has passed

	// The budget.
	runs, mostRuns int
	start          time.Time
	mostTime       time.Duration
}

const (
	defaultRuns = 1000
	defaultTime = 2 * time.Second
	// So many samples come before the enumeration. They can also find a data race's wrong
	// result, which it may take for the same schedule as the right one.
	firstSamples = 64
)

func (b *bubble) setBudget() {
	b.mostRuns, b.mostTime, b.start = cmp.Or(b.Runs, math.MaxInt), cmp.Or(b.Time, math.MaxInt64), time.Now()
	if b.Runs == 0 && b.Time == 0 && b.Exhaustive == 0 {
		b.mostRuns, b.mostTime = defaultRuns, defaultTime
		if deadline, ok := b.t.Deadline(); ok { // a package with many bubbles must still end in time
			b.mostTime = min(b.mostTime, time.Until(deadline)/50)
		}
	}
}

// within reports whether less than the given part of the budget is spent.
func (b *bubble) within(part float64) bool {
	return float64(b.runs) < part*float64(b.mostRuns) && float64(time.Since(b.start)) < part*float64(b.mostTime)
}

// try is a run that counts.
func (b *bubble) try(strategy schedule.Strategy, seed uint64) *outcome {
	o := b.run(strategy, seed)
	if b.runs++; o.released && !o.failed() {
		b.summary.Lost++
	}
	return o
}

func (b *bubble) replay(o *outcome) *outcome { return b.run(schedule.Follow(o.switches), o.seed) }

func (b *bubble) sample() *outcome {
	return b.try(b.survey.Sample(b.random), 1+b.random.Uint64N(1<<32))
}

// ends reports whether a run ends the search.
func (b *bubble) ends(o *outcome) bool {
	if b.passing == nil && o.result == passed && !o.released {
		b.passing = o
	}
	return o.failed() || o.stalled
}

func (b *bubble) explore() (v verdict) {
	name := fnv.New64a()
	fmt.Fprint(name, b.name())
	b.random, b.timer = rand.New(rand.NewPCG(b.Seed, name.Sum64())), time.NewTimer(tick)
	b.setBudget()

	o := b.try(schedule.Follow(nil), 1)
	if o.result == skipped || o.result == refused {
		b.runs = 0
		return v
	}
	file := ""
	if !b.ends(o) && !o.released {
		if again := b.replay(o); again.failed() && again.result != raced {
			return keepsState(o, again)
		} else if again.failed() {
			o = again
		}
	}
	for _, saved := range b.loadSaved() {
		if !b.ends(o) {
			o, file = b.try(schedule.Follow(saved.Switches), saved.Seed), saved.file
		}
	}
	complete := false
	if !b.ends(o) {
		file = ""
		o, complete, v.doubt = b.search(o)
	}
	switch {
	case o.failed():
		runs := b.runs
		v = b.judge(o)
		v.file, v.run = file, runs
	case o.stalled:
		v = verdict{doubt: fmt.Sprintf("a goroutine has not reached a point in %v: it may be in a system call, or spin on a plain variable", stallTime), adopted: o}
	case b.passing == nil:
		v = verdict{doubt: "it has a loop that is too long to be controlled"}
	}
	if complete {
		b.summary.Complete = 1
	} else if v.doubt == "" {
		b.summary.Sampled = 1
	}
	return v
}

// search goes on from a run that has passed, and returns the last.
func (b *bubble) search(o *outcome) (_ *outcome, complete bool, doubt string) {
	for b.runs <= firstSamples && b.within(0.1) {
		if o = b.sample(); b.ends(o) {
			return o, false, ""
		}
	}
	// The enumeration gets a small part of the budget, since it ends soon or never.
	e, part := new(schedule.Enumerator), 0.2
	if b.Exhaustive > 0 {
		part = 1
	}
	for b.within(part) && e.Next() {
		if o = b.try(e, 1); b.ends(o) {
			return o, false, ""
		}
	}
	if err := e.Err(); err == nil {
		return o, true, ""
	} else if b.Exhaustive > 0 {
		return o, false, err.Error()
	}
	for b.within(1) && !b.ends(o) {
		o = b.sample()
	}
	return o, false, ""
}

func keepsState(first, later *outcome) verdict {
	return verdict{doubt: "it keeps state between runs: a schedule that has passed fails when it is run again", evidence: later.describe(), adopted: first}
}

const (
	// A failure is confirmed when it has come back so often, each time beside a pass.
	confirmations = 3
	// Each search that follows a failure takes no longer than this, and one run.
	phaseTime = time.Second
)

// judge makes sure that a failure is the schedule's doing, and shrinks it.
func (b *bubble) judge(o *outcome) verdict {
	if o.result == raced {
		return verdict{failure: o, note: "the race detector reports a race only once, so this schedule is not shrunk"}
	} else if o.result == schedule.Outside {
		return verdict{doubt: "under one schedule it does not end, but sluice cannot see what it waits for", evidence: o.describe(), adopted: b.passing}
	} else if o.stalled {
		return verdict{failure: o, note: "a step has stalled, and left the rest to Go's own scheduler, so this may not repeat"}
	}
	for start, tries := time.Now(), 0; b.passing == nil && tries < 4*firstSamples && time.Since(start) < phaseTime; tries++ {
		b.ends(b.sample())
	}
	if b.passing == nil {
		// Perhaps it is the scheduler that the test cannot bear.
		if free := b.run(nil, 0); !free.failed() {
			return verdict{doubt: "it fails under every schedule that was tried, but passes under Go's own scheduler", evidence: o.describe(), adopted: free}
		} else if o.result == schedule.OutOfSteps {
			return verdict{doubt: fmt.Sprintf("no run of it has ended within %v", patience)}
		}
	}
	repeats := 0
	for start, round := time.Now(), 0; round < confirmations && (round == 0 || time.Since(start) < 2*phaseTime); round++ {
		if b.passing != nil {
			if control := b.replay(b.passing); control.failed() {
				return keepsState(b.passing, control)
			}
		}
		if b.replay(o).result == o.result {
			repeats++
		} else {
			repeats = math.MinInt / 2
		}
	}
	if repeats <= 0 && b.passing != nil {
		return verdict{doubt: "a run has failed, but not again under the same schedule: the test keeps state, or has a source of chance that sluice does not control", evidence: o.describe(), adopted: b.passing}
	}
	if o = b.shrink(o); len(o.switches) == 0 && b.passing != nil && b.passing.seed != o.seed && !b.run(schedule.Follow(nil), b.passing.seed).failed() {
		return verdict{failure: o, note: "it depends on the order of a map, on random numbers, or on timers that are due together"}
	}
	return verdict{failure: o}
}

// shrink looks for the same kind of failure with fewer switches: by leaving some out,
// and then among other schedules, since two switches can often be done with one.
func (b *bubble) shrink(best *outcome) *outcome {
	deadline := time.Now().Add(2 * phaseTime)
	over := func() bool { return time.Now().After(deadline) }
	reduce := func(o *outcome) {
		schedule.Shrink(o.switches, func(switches []schedule.Switch) ([]schedule.Switch, bool) {
			again := b.run(schedule.Follow(switches), o.seed)
			same := again.result == o.result && !again.released && len(again.switches) <= len(switches)
			if same && len(again.switches) <= len(best.switches) {
				best = again
			}
			return again.switches, same
		}, over)
	}
	reduce(best)
	for tries, found := 0, 0; tries < defaultRuns && found < 16 && len(best.switches) > 1 && !over(); tries++ {
		if o := b.run(b.survey.Sample(b.random), best.seed); o.result == best.result && !o.released {
			found++
			reduce(o)
		}
	}
	return best
}
