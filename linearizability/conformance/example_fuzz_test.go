package conformance_test

import (
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/spec"
)

// fuzzCounters is the body of a fuzz target such as FuzzCounters.
func fuzzCounters(f *testing.F) {
	conformance.FuzzSubject(f, func(dialect spec.Dialect) spec.Subject {
		return impl.New(impl.Config{Dialect: dialect})
	}, conformance.Rules{Ops: []spec.Op{spec.Variable, spec.ReadVariable, spec.ObtainNext}}, conformance.Options{})
}

func ExampleFuzzSubject() {
	goTest("FuzzCounters") // as go test -run does; that test calls fuzzCounters
	// Output: --- PASS: FuzzCounters
}
