// Package runner runs scripts on subjects in this process, and records what
// they do.
//
//	var log runner.Log
//	err := runner.Local{New: newSubject}.Run(ctx, s, &log)
//
// The hard part is to know when a subject is idle. An idle that is recorded too
// soon makes a correct subject look wrong, so it is never inferred from time.
// In a synctest bubble the caller supplies synctest.Wait. Outside one, a
// snapshot of all goroutines must show each blocked on a channel or on package
// sync. Where neither can tell, no idle is recorded: the history then says less,
// but all that it says is true.
package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// DefaultTimeout is how long a subject may stay busy after a step.
const DefaultTimeout = 10 * time.Second

// A Log receives the history of a run. Any goroutine may read it meanwhile.
type Log = script.Log

// Local says how to run scripts on a subject in this process.
type Local struct {
	New func(spec.Dialect) spec.Subject

	// Wait returns once the subject is idle. Inside a bubble it must be set, to
	// synctest.Wait. Nil means that goroutine snapshots are used.
	Wait func()

	// Opaque says that a snapshot can mistake a busy subject for a parked one,
	// as when it selects on a timer.
	Opaque bool

	// Timeout is how long the subject may stay busy after a step, if Wait is
	// nil. Zero means DefaultTimeout.
	Timeout time.Duration

	// Linger is how long to watch the subject after each idle, to see whether
	// that was true. If it moves, the run ends with ErrNotIdle.
	Linger time.Duration
}

// ErrNotIdle says that a subject which seemed idle went on by itself.
var ErrNotIdle = errors.New("a call returned after the subject seemed idle, so it waits on a timer or another process: declare it opaque")

// A PanicError says that the subject panicked.
type PanicError struct {
	Call  spec.Call // zero if it was while the subject was being made
	Value any       // nil if it called runtime.Goexit
	Stack string
}

func (e *PanicError) Error() string {
	what := "panicked: " + spec.Printable(fmt.Sprint(e.Value))
	if e.Value == nil {
		what = "ended its goroutine without returning"
	}
	if e.Call.ID == 0 {
		return "making the subject " + what
	}
	return fmt.Sprintf("call %d (%s) %s", e.Call.ID, e.Call.Op, what)
}

// A HangError says that the subject did not come to rest.
type HangError struct {
	Call  spec.Call // the newest of the open calls
	After time.Duration
	Stack string // of a goroutine that was still busy, if one is known
}

func (e *HangError) Error() string {
	return fmt.Sprintf("the subject hangs: call %d (%s) has neither returned nor parked after %v", e.Call.ID, e.Call.Op, e.After)
}

// Run runs s on a new subject and records it in log. Afterwards it releases the
// calls that are still parked. The error is a [*PanicError], a [*HangError],
// [ErrNotIdle] or that of ctx, and log then holds the history so far.
func (l Local) Run(ctx context.Context, s script.Script, log *Log) error {
	log.Begin(history.Header{Name: s.Name, Dialect: s.Dialect})
	session, err := l.Start(s.Dialect)
	if err != nil {
		return err
	}
	defer session.Release()
	defer log.Stop()

	r := &run{Session: session, log: log}
	idle := true
	for _, burst := range s.Bursts {
		if idle, err = r.burst(ctx, burst); err != nil {
			return err
		}
	}
	if idle {
		return nil
	}
	// There is no telling whether the open calls are parked or stuck, but each
	// must end once all are cancelled.
	for _, c := range log.Open() {
		r.begin(script.Step{Cancel: c.ID})()
	}
	if _, err = r.Settle(ctx, true); err == nil {
		log.Idle()
	}
	return err
}

type run struct {
	*Session
	log *Log

	// order makes recording a call and opening it one step, so that a cancel
	// which is recorded later finds it.
	order sync.Mutex
}

func (r *run) burst(ctx context.Context, burst script.Burst) (idle bool, err error) {
	var over atomic.Bool
	var absent atomic.Int32
	clients := burst.Clients()
	absent.Store(int32(len(clients)))
	for _, steps := range clients {
		// First steps are recorded ahead, and the clients set off together, so
		// that nothing of the runner's stands between them and the subject.
		first := r.begin(steps[0])
		r.Go(func() {
			for absent.Add(-1); absent.Load() > 0; {
				runtime.Gosched()
			}
			first()
			for _, step := range steps[1:] {
				if !over.Load() {
					r.begin(step)()
				}
			}
		})
	}
	idle, err = r.Settle(ctx, false)
	over.Store(true)
	if !idle || err != nil {
		return false, err
	}
	r.log.Idle()
	if open := len(r.log.Open()); r.Linger > 0 && open > 0 {
		if time.Sleep(r.Linger); len(r.log.Open()) != open {
			return false, ErrNotIdle
		}
	}
	return true, nil
}

// begin records the start of a step, and returns the function that takes it.
func (r *run) begin(step script.Step) (take func()) {
	r.order.Lock()
	defer r.order.Unlock()
	if _, ok := r.log.Take(&step); !ok {
		return func() {}
	}
	if step.Cancel != 0 {
		return func() { r.Cancel(step.Cancel) }
	}
	do := r.Prepare(step.Call, step.Cancelled)
	return func() {
		if result, ok := do(); ok {
			r.log.Return(step.Call.ID, result)
		}
	}
}
