// Package runner runs scripts on subjects in this process, and records what
// they do.
//
//	record, err := runner.Local{New: newSubject}.Run(ctx, s, runner.Manner{})
//
// The hard part is to know when a subject is idle. An idle that is recorded too
// soon makes a correct subject look wrong, so it is never inferred from time.
// In a synctest bubble, synctest.Wait tells. Outside one, a snapshot of all
// goroutines must show each blocked on a channel or on package sync. Where
// neither can tell, no idle is recorded: the history then says less, but all
// that it says is true.
package runner

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/schedule"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Target runs each script on a new subject. An error means that the run says
// nothing about the subject, and the record then has the history so far.
type Target interface {
	Run(context.Context, script.Script, Manner) (Record, error)
}

// A Manner says how to run a script, and above all how long to wait before the
// subject is taken to be idle.
type Manner struct {
	// Strategy, if set, puts a run in a new bubble under the scheduler.
	Strategy schedule.Strategy

	// Stretch is how far a bubble's clock moves on before each idle.
	Stretch time.Duration

	// Watch asks the target to see whether each idle was true: for LongStretch
	// in a bubble, and otherwise for Linger. If a call returns meanwhile, the run
	// ends with ErrSlow in a bubble, and otherwise with ErrNotIdle.
	Watch  bool
	Linger time.Duration

	// Suspect counts idles from 1. At that one, calls that spin get every chance too.
	Suspect int
}

// LongStretch is all the time that a parked call can ask for.
const LongStretch = time.Hour

var (
	// ErrSlow says that the subject needs a longer Stretch.
	ErrSlow = errors.New("a call returned long after the subject seemed idle")
	// ErrLostControl says that the script must be run without the scheduler.
	ErrLostControl = errors.New("the scheduler lost control, because code without points waits for a lock or for I/O, or spins")
	// ErrNotIdle says that the target's idles cannot be believed.
	ErrNotIdle = errors.New("a call returned after the subject seemed idle")
)

// A Record is what a subject did in one run.
type Record struct {
	History *history.History
	Fault   *Fault // what cut the history short or followed it, if anything
	Polled  bool   // a parked call looked at its context while it was watched

	Schedule *Schedule // nil if the run was not controlled
}

// A Schedule is the order in which a controlled run's goroutines took their steps.
type Schedule struct {
	Script    script.Script // with the switches that repeat it
	Story     func() string // the switches, in words
	LockWaits string        // who waited for a lock at the first idle at which any did
	Spun      bool          // a call was parked by spinning
}

// A Fault is misbehaviour that a history cannot show.
type Fault struct {
	Kind FaultKind
	Call spec.ID // 0 if no call is to blame
	What string

	// Stacks returns the stacks of the goroutines concerned.
	Stacks func() string
}

func (f *Fault) Error() string { return f.What }

// A FaultKind is a way to misbehave.
type FaultKind int

const (
	// Panic covers runtime.Goexit too, and an error from closing the subject.
	Panic FaultKind = iota + 1
	// Hang means that the subject is still busy, and may be so for good.
	Hang
	// Stuck is a hang that the scheduler has seen and ended: a deadlock or a spin.
	Stuck
	// Leak means that goroutines were left blocked in the bubble.
	Leak
)
