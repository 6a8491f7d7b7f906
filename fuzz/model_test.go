package fuzz_test

import (
	"slices"
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/spec"
)

// In these targets the fuzzer makes the choices of the generator that the
// conformance suite uses, so every input is a stepped script that runs.

// FuzzQueues compares the implementation's four queues with the model's.
func FuzzQueues(f *testing.F) { fuzzAgainstModel(f, spec.TF2, isQueueOp) }

// FuzzQueuesTF0 does the same under the rules of the 2015 kernel.
func FuzzQueuesTF0(f *testing.F) { fuzzAgainstModel(f, spec.TF0, isQueueOp) }

// FuzzDatasets compares datasets, iterators, checkpoints and counters.
func FuzzDatasets(f *testing.F) {
	fuzzAgainstModel(f, spec.TF2, func(op spec.Op) bool { return !isQueueOp(op) && !isOptionalOp(op) })
}

// FuzzOptionals compares the ops on optionals.
func FuzzOptionals(f *testing.F) { fuzzAgainstModel(f, spec.TF2, isOptionalOp) }

func isQueueOp(op spec.Op) bool    { return op.Makes() == spec.Queue || op.On() == spec.Queue }
func isOptionalOp(op spec.Op) bool { return op.Makes() == "" && op.On() == "" }

func fuzzAgainstModel(f *testing.F, dialect spec.Dialect, uses func(spec.Op) bool) {
	ops := slices.DeleteFunc(spec.Ops(), func(op spec.Op) bool { return !uses(op) })
	newSubject := func(d spec.Dialect) spec.Subject { return impl.New(impl.Config{Dialect: d}) }
	rules := conformance.Rules{Dialect: dialect, Ops: ops, Atomic: true, Messages: true}
	conformance.FuzzSubject(f, newSubject, rules, conformance.Options{})
}
