package impl_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// These tests hold the implementation to the strictest rules, through the same
// entry points that anybody's implementation would use.

func newResources(dialect spec.Dialect) spec.Subject { return impl.New(impl.Config{Dialect: dialect}) }

// The suite draws stepped scripts and compares each with the model,
// messages included, then races clients in a bubble. It fails if a goroutine is
// left over and, at its full size, if stepped scripts miss a situation.
func TestGeneratedScriptsConform(t *testing.T) {
	t.Run("tf2", func(t *testing.T) {
		// Package conformance's own TestImpl runs this one at a larger size.
		rules := conformance.Rules{Atomic: true, Messages: true}
		conformance.TestSubject(t, newResources, rules, conformance.Options{Seed: 2, Runs: 30})
	})
	t.Run("tf0", func(t *testing.T) {
		// The dialect changes only the queues.
		ops := slices.DeleteFunc(spec.Ops(), func(op spec.Op) bool { return op.Makes() != spec.Queue && op.On() != spec.Queue })
		rules := conformance.Rules{Dialect: spec.TF0, Ops: ops, Atomic: true, Messages: true}
		options := conformance.Options{Runs: 100}
		if schedule.Enabled() { // as in CI, which has the time for the full size
			options.Runs = 0
		}
		conformance.TestSubject(t, newResources, rules, options)
	})
}

// Here the clients race in real time, outside any bubble. Run with -v to see
// what they reached.
func TestGeneratedRacesAreLinearizable(t *testing.T) {
	const each, inAll = 220, 2000
	both := []spec.Dialect{spec.TF2, spec.TF0}
	queueRaces := []string{"cancel racing completion", "close racing an enqueue"}
	families := []struct {
		op       spec.Op // stands for all the ops that go with it
		dialects []spec.Dialect
		races    []string
	}{
		{spec.FIFOQueue, both, queueRaces},
		{spec.PaddingFIFOQueue, both, queueRaces},
		{spec.RandomShuffleQueue, both, queueRaces},
		{spec.PriorityQueue, both, queueRaces},
		{spec.MakeIterator, both[:1], []string{"reads racing on one iterator", "read racing a save or restore"}},
		{spec.Variable, both[:1], []string{"calls racing on one counter"}},
	}

	parked := func(s spec.Subject) int { return s.(*impl.Resources).Parked() }
	legal := 0
	for _, family := range families {
		for _, dialect := range family.dialects {
			// A loaded machine must not pass for a hang.
			target := drive.Local(drive.LocalConfig{New: newResources, Parked: parked, Timeout: time.Minute})
			config := drive.StressConfig{Seed: 1, Histories: each, Ops: []spec.Op{family.op}, Dialects: []spec.Dialect{dialect}, Atomic: true}
			if family.op == spec.MakeIterator {
				config.Ops = slices.DeleteFunc(spec.Ops(), func(op spec.Op) bool {
					return op.Makes() != spec.Dataset && op.On() != spec.Dataset && op.On() != spec.Iterator
				})
			}
			sum, err := drive.Stress(t.Context(), target, config)
			if err != nil {
				t.Fatalf("%s, %v: %v", family.op, dialect, err)
			}
			if sum.Failure != nil {
				t.Fatalf("%s, %v: an illegal history\n%s", family.op, dialect, describeFailure(t, sum.Failure))
			}
			legal += sum.Histories - sum.Undecided

			t.Logf("%s, %v: %d histories, %d racing, %d undecided", family.op, dialect, sum.Histories, sum.Racing, sum.Undecided)
			for _, situation := range slices.Sorted(maps.Keys(sum.Situations)) {
				t.Logf("%6d  %s", sum.Situations[situation], situation)
			}
			for _, race := range family.races {
				if sum.Situations[race] == 0 {
					t.Errorf("%s, %v: no history reached %q", family.op, dialect, race)
				}
			}
		}
	}
	if legal < inAll {
		t.Errorf("%d histories were found legal, want at least %d", legal, inAll)
	}
}

// describeFailure returns the report, and the history for sluice check.
func describeFailure(t *testing.T, failure *drive.Failure) string {
	var text strings.Builder
	if err := linearizability.WriteText(&text, failure.History, failure.Report); err != nil {
		t.Error(err)
	}
	if err := history.Write(&text, failure.History); err != nil {
		t.Error(err)
	}
	return text.String()
}
