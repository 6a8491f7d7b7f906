package conformance

import (
	"cmp"
	"flag"
	"fmt"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/schedule"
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
	// counts as hung, and is 10 seconds if left at 0. It also bounds shrinking.
	Timeout time.Duration

	// FailOnLeak fails a [Queue] or an [Object] that leaves a goroutine blocked in the bubble,
	// which is otherwise only logged. For other subjects that is always a failure.
	FailOnLeak bool

	// Dir is the folder in which a failing history is saved. By default that is
	// the system's temporary folder. A passing suite writes nothing.
	Dir string
}

const (
	defaultRuns    = 500
	defaultTimeout = 10 * time.Second
)

var (
	seedFlag = flag.Uint64("sluice.seed", 0, "sluice: seed of the generated scripts (default: as the test says, or 1)")
	runsFlag = flag.Int("sluice.runs", 0, "sluice: histories in each generated subtest (default: as the test says, or 500)")

	scheduleFlag   = flag.String("sluice.schedule", "", "sluice: run only the schedule that a failure has saved in this `file`")
	exhaustiveFlag = flag.Int("sluice.exhaustive", 0, "sluice: also run every `n`th small script under every schedule (1: all of them)")
)

// resolve applies the flags and the defaults.
func (o Options) resolve() (Options, error) {
	o.Seed = cmp.Or(*seedFlag, o.Seed, 1)
	o.Runs = cmp.Or(*runsFlag, o.Runs, defaultRuns)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.Opaque = o.Opaque || o.Spins && !schedule.Enabled()
	o.NoBubble = o.NoBubble || o.Opaque
	if o.Runs < 0 || o.Timeout < 0 {
		return o, fmt.Errorf("the number of runs (%d) and the timeout (%v) must not be negative", o.Runs, o.Timeout)
	}
	return o, nil
}
