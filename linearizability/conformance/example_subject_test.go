package conformance_test

import (
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/spec"
)

// checkImpl is the body of a test such as TestImpl.
func checkImpl(t *testing.T) {
	conformance.TestSubject(t, func(dialect spec.Dialect) spec.Subject {
		return impl.New(impl.Config{Dialect: dialect})
	}, conformance.Rules{Atomic: true, Messages: true}, conformance.Options{})
}

func ExampleTestSubject() {
	goTest("TestImpl/stepped") // as go test -run does; that test calls checkImpl
	// Output: --- PASS: TestImpl
}
