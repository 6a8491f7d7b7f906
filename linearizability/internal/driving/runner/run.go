package runner

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
)

// A run is a session that follows a script and keeps a history.
type run struct {
	*Session
	log *script.Log

	// order makes recording a call and opening it one step, so that a cancel
	// which is recorded later finds it.
	order     sync.Mutex
	deadlines []*deadline // that have not passed, or whose calls are still open

	// Under the scheduler.
	lockWaits     func() string
	skippedBefore time.Duration // the burst under way
	schedule      atomic.Pointer[Schedule]
}

func (r *run) play(ctx context.Context, s script.Script) (err error) {
	if err := r.Open(ctx, s.Dialect); err != nil {
		return err
	}
	defer func() {
		r.log.Stop()
		if r.scheduler != nil {
			r.scheduler.Finish()
		}
		if err = cmp.Or(err, r.Close()); r.tooSlow() {
			err = ErrSlow // some wait for an idle was cut short
		}
	}()
	idle, first := true, 0
	for i := range s.Bursts {
		s.Bursts[i] = r.log.Aim(s.Bursts[i])
		if idle, err = r.burst(ctx, s.Bursts[i], first); err != nil {
			return err
		}
		first += len(s.Bursts[i])
	}
	if !idle {
		return r.endCalls(ctx)
	}
	return nil
}

// endCalls serves a run in which there is no telling whether the open calls are
// parked or stuck. Each must end once it is cancelled, or if it cannot be, served.
func (r *run) endCalls(ctx context.Context) error {
	for patience := time.Duration(0); ; patience = 2*patience + pause {
		for _, c := range r.log.Open() {
			r.begin(&script.Step{Cancel: c.ID})()
		}
		before := r.log.OpenCount()
		if patience > r.Timeout/4 || r.object == nil || !r.unblock() {
			break
		}
		if _, err := r.Settle(ctx, false); err != nil {
			return err
		} else if r.log.OpenCount() < before {
			patience = 0
		} else {
			time.Sleep(patience)
		}
	}
	_, err := r.Settle(ctx, true)
	if err == nil {
		r.log.Idle()
	}
	return err
}

// unblock starts a call that may end one that cannot be cancelled, if there is one.
func (r *run) unblock() bool {
	r.order.Lock()
	defer r.order.Unlock()
	step, ok := r.log.Unblock()
	if ok && r.scheduler == nil {
		r.Go(r.call(&step, new(step.Call)))
	} else if ok { // only a thread may make a context, whose timer then starts another
		r.Go(func() {
			r.order.Lock()
			call := r.call(&step, new(step.Call))
			r.order.Unlock()
			call()
		})
	}
	return ok
}

// burst runs a burst whose first step has the given index in its script.
func (r *run) burst(ctx context.Context, burst script.Burst, first int) (idle bool, err error) {
	var over atomic.Bool
	if delay := r.moveClock(burst); r.scheduler != nil {
		r.skippedBefore = r.skipped()
		r.startControlled(burst, first, over.Load)
	} else {
		r.yields.Store(len(burst) > 1)
		r.start(burst, delay, over.Load)
	}
	if idle, err = r.Settle(ctx, false); err == nil && r.passDeadlines() {
		err = r.err(ctx)
	}
	over.Store(true)
	r.yields.Store(false)
	if err == nil && r.scheduler != nil {
		err = r.checkIdle()
	}
	if !idle || err != nil {
		return false, err
	}
	r.log.Idle()
	return true, r.recheckIdle()
}

// start starts the clients of a burst, which set off after the delay.
func (r *run) start(burst script.Burst, delay time.Duration, over func() bool) {
	var absent atomic.Int32
	clients := burst.Clients()
	absent.Store(int32(len(clients)))
	for _, steps := range clients {
		// First steps are recorded ahead, and the clients set off together, so
		// that nothing of the runner's stands between them and the subject.
		first := r.begin(&steps[0])
		r.Go(func() {
			time.Sleep(delay)
			for absent.Add(-1); absent.Load() > 0; {
				runtime.Gosched()
			}
			first()
			for i := 1; i < len(steps); i++ {
				if !over() {
					r.begin(&steps[i])()
				}
			}
		})
	}
}

// begin records the start of a step, and returns the function that takes it.
func (r *run) begin(planned *script.Step) (take func()) {
	r.order.Lock()
	defer r.order.Unlock()
	r.expire()
	step, cancel := *planned, planned.Cancel
	if d := r.deadlineOf(cancel); d != nil && d.awaited {
		return func() {}
	} else if e, ok := r.log.Take(&step); !ok {
		return func() {}
	} else if cancel == 0 {
		return r.call(&step, e.Call)
	}
	return func() { r.Cancel(cancel) }
}

// call opens the call that has been recorded for a step, and returns the function that makes it.
func (r *run) call(step *script.Step, call *spec.Call) func() {
	do := r.Prepare(call, step.Cancelled, r.setDeadline(step))
	return func() {
		result, ok := do()
		if r.timed.Load() > 0 {
			r.order.Lock()
			defer r.order.Unlock()
			r.expire()
			result = r.endDeadline(call.ID, result)
		}
		if ok {
			r.log.Return(call.ID, result)
		}
	}
}
