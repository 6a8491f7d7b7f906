package impl_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/spec"
)

// In these tests rapid draws calls, cancels and closes and which of them race,
// and porcupine holds each history against the model.

func checkWithRapid(t *testing.T, checks int, dialect spec.Dialect, has func(spec.Op) bool) {
	ops := slices.DeleteFunc(spec.Ops(), func(op spec.Op) bool { return !has(op) })
	rules := conformance.Rules{Dialect: dialect, Ops: ops, Atomic: true, Messages: true}
	checkSeeded(t, checks, conformance.SubjectProperty(newResources, rules, conformance.Options{}))
}

func TestRapidQueues(t *testing.T) {
	for _, kind := range []spec.Op{spec.FIFOQueue, spec.PaddingFIFOQueue, spec.RandomShuffleQueue, spec.PriorityQueue} {
		for _, dialect := range []spec.Dialect{spec.TF2, spec.TF0} {
			t.Run(fmt.Sprint(kind, "/", dialect), func(t *testing.T) {
				checkWithRapid(t, 150, dialect, func(op spec.Op) bool { return op == kind || op.On() == spec.Queue })
			})
		}
	}
}

func TestRapidDatasets(t *testing.T) {
	checkWithRapid(t, 200, spec.TF2, func(op spec.Op) bool {
		return op.Makes() == spec.Dataset || op.On() == spec.Dataset || op.On() == spec.Iterator
	})
}

func TestRapidCounters(t *testing.T) {
	checkWithRapid(t, 100, spec.TF2, func(op spec.Op) bool { return op.Makes() == spec.Counter || op.On() == spec.Counter })
}

func TestRapidOptionals(t *testing.T) {
	checkWithRapid(t, 100, spec.TF2, func(op spec.Op) bool { return op.Makes() == "" && op.On() == "" })
}
