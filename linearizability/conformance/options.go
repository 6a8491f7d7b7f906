package conformance

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// Options say how a suite runs. The zero value is the default suite.
type Options struct {
	// Seed picks the generated scripts, and is 1 if left at 0. The flag
	// -sluice.seed overrides it.
	Seed uint64

	// Runs is the number of histories in each subtest of short scripts, and is 500 if
	// left at 0. Wide scripts and the soak grow with it. The flag -sluice.runs overrides it.
	Runs int

	// NoBubble runs the subject in real time, outside [testing/synctest]. Set
	// it for a subject that uses the network or cgo, shares goroutines or
	// channels between histories, or parks a call on a mutex.
	NoBubble bool

	// Opaque implies NoBubble, and is for a subject whose calls wait on real
	// timers. Nothing can tell when such a subject is idle, so the suite checks
	// only results, and that every call ends once it is cancelled.
	Opaque bool

	// Spins is for a subject whose calls wait by spinning. sluice test can tell
	// when that is idle. Under plain go test it implies Opaque.
	Spins bool

	// Timeout is how long the subject may stay busy after a step before it
	// counts as hung, and is 10 seconds if left at 0. Shrinking gets a quarter of it.
	Timeout time.Duration

	// Patience is how long a call may take once the model says that it must return,
	// and is 10 seconds if left at nil. It is time on the bubble's clock, which counts
	// only while nothing can run. At zero, no timer can make up for a lost wake-up.
	Patience *time.Duration

	// A goroutine that is left in the bubble fails the test, unless the subject is a
	// [Queue] or an [Object] that has no Stop. FailOnLeak fails that too, and AllowLeaks
	// fails none.
	FailOnLeak, AllowLeaks bool

	// Dir is the folder in which failures are saved, and from which later runs try them
	// first. By default it is testdata/sluice. A passing suite writes nothing.
	Dir string
}

const defaultRuns = 500

// flags come from sluice test, or else from the test binary's own command line.
var flags testrun.Flags

func init() {
	if settings := testrun.Current(); settings != nil {
		flags = settings.Flags
	}
	flags.Register(flag.CommandLine)
}

// resolve applies the flags and the defaults.
func (o Options) resolve() (Options, error) {
	o.Seed = cmp.Or(flags.Seed, o.Seed, 1)
	o.Runs = cmp.Or(flags.Runs, o.Runs, defaultRuns)
	o.Timeout = cmp.Or(o.Timeout, runner.DefaultTimeout)
	o.Patience = cmp.Or(o.Patience, new(harness.DefaultPatience))
	o.Opaque = o.Opaque || o.Spins && !schedule.Enabled()
	o.NoBubble = o.NoBubble || o.Opaque
	switch {
	case o.Runs < 0 || o.Timeout < 0:
		return o, fmt.Errorf("the number of runs (%d) and the timeout (%v) must not be negative", o.Runs, o.Timeout)
	case *o.Patience < 0 || *o.Patience > 24*time.Hour:
		return o, fmt.Errorf("the patience (%v) must be from 0 to a day", *o.Patience)
	case o.FailOnLeak && o.AllowLeaks:
		return o, errors.New("FailOnLeak and AllowLeaks contradict each other")
	}
	return o, flags.Validate()
}
