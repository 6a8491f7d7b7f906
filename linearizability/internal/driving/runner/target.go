// Package runner runs scripts on subjects in this process, and records what
// they do.
//
//	record, err := runner.Local{New: newSubject}.Run(ctx, s, runner.Options{})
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

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Target runs each script on a new subject. An error means that the run says
// nothing about the subject, and the record then has the history so far.
type Target interface {
	Run(context.Context, script.Script, Options) (Record, error)
}

// Options say how to run a script, and above all how long to wait before the
// subject is taken to be idle.
type Options struct {
	// Strategy, if set, puts a run in a new bubble under the scheduler. Loops is
	// where that keeps, from run to run, what it has learned of spinning.
	Strategy schedule.Strategy
	Loops    *schedule.Loops

	// Patience is how much of a bubble's clock a call may take once it has to return.
	Patience time.Duration

	// QuietTime is how long no call must return, on a bubble's clock, before the subject
	// is taken to be idle, unless Patience is less. It is also the unit of deadlines.
	QuietTime time.Duration

	// SpinRounds is how many more times a spinning call goes round its loop before an idle.
	SpinRounds int

	// StopIfSlow ends the run with ErrSlow if timers make the QuietTime cost much real time.
	StopIfSlow bool

	// IdleRecheck, outside a bubble, is how long to wait after each idle to see that it was
	// true. If a call returns meanwhile, the run ends with ErrNotIdle.
	IdleRecheck time.Duration
}

// MaxSpinRounds is the most that a spinning call can ask for.
const MaxSpinRounds = 1024

var (
	// ErrSlow says that the script should be run with a shorter QuietTime.
	ErrSlow = errors.New("timers keep the subject busy")
	// ErrLostControl says that a step under the scheduler has not ended.
	ErrLostControl = errors.New("the scheduler lost control, because a goroutine waits for I/O or for something outside its bubble, or runs on without a scheduling point")
	// ErrNotIdle says that the target's idles cannot be believed.
	ErrNotIdle = errors.New("a call returned after the subject seemed idle")
)

// A Record is what a subject did in one run.
type Record struct {
	History *history.History
	Fault   *Fault // what cut the history short or followed it, if anything

	// Exact says that synctest.Wait has told when the subject was idle. ShortWait says that
	// it got less than all its patience or spin rounds, so that an idle may have come too soon.
	Exact, ShortWait bool

	Schedule *Schedule // nil if the run was not controlled
}

// A Schedule is the order in which a controlled run's goroutines took their steps.
type Schedule struct {
	Script    script.Script // with the switches that repeat it
	Story     func() string // the switches, in words
	LockWaits func() string // who waited for a lock at the first idle at which any did, or nil
	Needed    bool          // without the scheduler, the run would have hung
	Left      []string      // packages without points whose code has synchronised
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
	// Leak means that goroutines were left blocked in the bubble. If calls were still
	// parked too, the fault names one.
	Leak
)
