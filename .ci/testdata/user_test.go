// Package user_test is a user's module in miniature. .ci/install copies it out of
// the checkout, where only what the published module holds can make it pass.
package user_test

import (
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/spec"
)

func TestSubject(t *testing.T) {
	conformance.TestSubject(t, func(dialect spec.Dialect) spec.Subject {
		return impl.New(impl.Config{Dialect: dialect})
	}, conformance.Rules{}, conformance.Options{Runs: 50})
}
