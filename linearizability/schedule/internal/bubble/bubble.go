// Package bubble runs the body of a synctest.Test under many schedules. The command
// sluice test links it into every test, and has synctest.Test call [Explore] first.
//
// Each of those runs reports to a stand-in for the test's *testing.T. If none fails,
// synctest.Test goes on to run the body once more, just as go test would, and that is
// the run whose logs are shown.
package bubble

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// Testing has what only the patched package testing can do.
type Testing struct {
	// Test is synctest.Test inside its bubble.
	Test func(*testing.T, func(*testing.T)) bool
	// StandIn returns a T like t, whose logs and failure go no further.
	StandIn func(t *testing.T) *testing.T
	// Output returns a stand-in's logs, and whether it has failed.
	Output func(*testing.T) (string, bool)
	// CleanUp calls the functions that t.Cleanup has been given.
	CleanUp func(t *testing.T)
	// Catch offers a panic that ends t to a function. If that takes it, t only fails.
	Catch func(t *testing.T, catch func(any) bool)
	// Hold holds back a failure of t from now on, or with nil no longer. If there has been
	// one when t ends, the test's function is run a second time. Should that pass, doubt is
	// called and t does not fail. Hold reports false in that second run, and after a failure.
	Hold func(t *testing.T, doubt func()) bool
}

// RegisterFlags defines the -sluice flags, unless package conformance has.
func RegisterFlags() {
	if flag.Lookup("sluice.seed") == nil {
		new(testrun.Flags).Register(flag.CommandLine)
	}
}

// flags come from sluice test, or else from the test binary's own command line.
var flags = sync.OnceValue(func() (f testrun.Flags) {
	if settings := testrun.Current(); settings != nil {
		if f = settings.Flags; settings.Packages != nil {
			schedule.Narrow(func(pkg string) bool { return slices.Contains(settings.Packages, pkg) })
		}
	}
	var own flag.FlagSet
	f.Register(&own)
	flag.Visit(func(given *flag.Flag) { own.Set(given.Name, given.Value.String()) })
	f.Seed = cmp.Or(f.Seed, 1)
	return f
})

// A bubble is one call of synctest.Test.
type bubble struct {
	Testing
	testrun.Flags
	t       *testing.T
	f       func(*testing.T)
	ordinal int // among those of its test, from 1

	runner
	exploration
	summary testrun.Summary
}

// Explore runs f under many schedules. It reports whether that is all: otherwise the
// caller is to run f once more, uncontrolled. In either case it then calls the function.
// On a failure Explore does not return.
func Explore(t *testing.T, f func(*testing.T), patched Testing) (done bool, then func()) {
	driver, nothing := drivenBy(), func() {}
	if driver == ownSuite || protocol.Link.Bubble() != nil || !patched.Hold(t, nil) { // a bubble in a bubble is about to be refused
		return false, nothing
	}
	b := &bubble{Testing: patched, Flags: flags(), t: t, f: f}
	if err := b.Validate(); err != nil {
		t.Fatal(err)
	} else if driver != "" {
		b.summary.Uncontrolled = []string{fmt.Sprintf("%s (%s)", t.Name(), driver)}
		b.record()
		return false, nothing
	}
	b.ordinal = ordinalIn(t)
	v := b.explore()
	b.record()
	if v.failure != nil {
		b.fail(v)
	} else if v.doubt != "" {
		b.doubt(v.doubt, v.evidence)
	}
	if v.adopted != nil {
		io.WriteString(t.Output(), v.adopted.logs)
	}
	return v.adopted != nil, func() {
		b.Hold(t, func() {
			b.doubt("it keeps state between runs: the test fails after its bubble, but not if that runs only once", "")
		})
	}
}

// doubt says that there is no verdict. The test goes on, but cannot pass.
func (b *bubble) doubt(why, evidence string) {
	fmt.Fprintf(b.t.Output(), "sluice has no verdict on this bubble: %s\n%s", why, evidence)
	err := testrun.Record(testrun.Summary{Doubts: []testrun.Doubt{{Bubble: b.name(), Why: why}}})
	if err != nil {
		b.t.Error(err)
	} else if testrun.Current() == nil {
		b.t.Fail() // there is no command to end with the third outcome
	}
	b.t.Cleanup(b.t.SkipNow)
}

const ownSuite = "a suite"

// drivenBy names the library that runs the caller's bubble, if there is one. That draws
// inputs as the body runs, and so cannot have it run again.
func drivenBy() (driver string) {
	var pcs [8]uintptr
	n := runtime.Callers(4, pcs[:])
	if known, ok := drivers.Load(pcs); ok {
		return known.(string)
	}
	for frames, more := runtime.CallersFrames(slices.Clone(pcs[:n])), true; more && driver != ownSuite; {
		var f runtime.Frame
		if f, more = frames.Next(); strings.Contains(f.Function, "/sluice/linearizability/conformance.") {
			driver = ownSuite
		} else if strings.HasPrefix(f.Function, "pgregory.net/rapid.") {
			driver = "rapid.SyncTest"
		}
	}
	drivers.Store(pcs, driver)
	return driver
}

var drivers sync.Map // by stack

var ordinals sync.Map // by *testing.T

// ordinalIn counts the bubbles of a test.
func ordinalIn(t *testing.T) int {
	last, counted := ordinals.Load(t)
	if !counted {
		last = 0
		t.Cleanup(func() { ordinals.Delete(t) })
	}
	ordinals.Store(t, last.(int)+1)
	return last.(int) + 1
}

func (b *bubble) name() string {
	if b.ordinal > 1 {
		return fmt.Sprintf("%s (bubble %d)", b.t.Name(), b.ordinal)
	}
	return b.t.Name()
}

// record tells sluice test what has been done.
func (b *bubble) record() {
	s := b.summary
	if s.Sampled+s.Complete > 0 {
		s.Controlled, s.Schedules = []string{b.t.Name()}, b.runs-s.Lost
	}
	s.Enumerated = b.Exhaustive > 0 && b.runs > 0
	if err := testrun.Record(s); err != nil {
		b.t.Fatal(err)
	}
}
