package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
	"github.com/sluice/sluice/linearizability/internal/driving/watchdog"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// DefaultTimeout is how long a subject may stay busy after a step.
const DefaultTimeout = 10 * time.Second

// Local is the [Target] for a subject in this process.
type Local struct {
	// New makes the subject. One that is an io.Closer is closed after its history.
	New func(spec.Dialect) spec.Subject

	// Bubble, if set, runs f in a new synctest bubble, as synctest.Test does.
	Bubble func(f func())

	// Wait returns once the subject is idle. In a bubble, the caller's or a new
	// one, it must be synctest.Wait. Nil means that goroutine snapshots are used.
	Wait func()

	// Opaque says that a snapshot can mistake a busy subject for a parked one,
	// as when it selects on a timer.
	Opaque bool

	// Timeout is how long the subject may stay busy after a step. Zero means
	// DefaultTimeout. It does not apply with a Wait but no Bubble.
	Timeout time.Duration
}

// stallTimeout is how long one step may take under the scheduler.
const stallTimeout = 2 * time.Second

var errTestFailed = errors.New("the test failed during this history, as reported above")

// Run runs s on a new subject. Afterwards it releases the calls that are still
// parked, and closes the subject.
func (l Local) Run(ctx context.Context, s script.Script, p Manner) (Record, error) {
	r := &run{Session: l.NewSession()}
	r.manner = p
	r.log.Begin(history.Header{Name: s.Name, Dialect: s.Dialect})
	play := r.play
	if p.Strategy != nil {
		play, r.Timeout = r.playControlled, min(r.Timeout, stallTimeout)
	}
	err := r.Guard(ctx, func(ctx context.Context) error { return play(ctx, s) })
	r.log.Stop()
	record := Record{History: r.log.History(), Polled: r.polled.Load(), Schedule: r.schedule.Load()}
	if fault, ok := errors.AsType[*Fault](err); ok {
		record.Fault, err = fault, nil
	}
	return record, err
}

// Guard runs f, in a new bubble if there is to be one. It stays outside and
// watches the real clock, because a subject that is stuck would keep f for good.
func (s *Session) Guard(ctx context.Context, f func(context.Context) error) error {
	if s.Wait != nil && s.Bubble == nil {
		return f(ctx) // the real clock may be out of reach
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	dog := watchdog.Start(s.Timeout)
	defer dog.Stop()
	s.dog.Store(dog)

	done := make(chan error, 1)
	go func() {
		if s.Bubble == nil {
			done <- f(ctx)
			return
		}
		var played error
		err := errTestFailed // synctest.Test then ends this goroutine
		defer func() {
			if v := recover(); strings.Contains(fmt.Sprint(v), "blocked goroutines remain") {
				err = cmp.Or(played, s.leak())
			}
			done <- err
		}()
		s.Bubble(func() {
			s.bubble.Store(stacks.Bubble())
			played = f(ctx)
		})
		err = played
	}()
	select {
	case err := <-done:
		return err
	case <-dog.Expired():
		return s.hang()
	}
}

type run struct {
	*Session
	log script.Log

	// order makes recording a call and opening it one step, so that a cancel
	// which is recorded later finds it.
	order sync.Mutex

	// Under the scheduler.
	lockWaits string
	schedule  atomic.Pointer[Schedule]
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
		err = cmp.Or(err, r.Close())
	}()
	idle, first := true, 0
	for _, burst := range s.Bursts {
		if idle, err = r.burst(ctx, burst, first); err != nil {
			return err
		}
		first += len(burst)
	}
	if idle {
		return nil
	}
	// There is no telling whether the open calls are parked or stuck, but each
	// must end once all are cancelled.
	for _, c := range r.log.Open() {
		r.begin(script.Step{Cancel: c.ID})()
	}
	if _, err = r.Settle(ctx, true); err == nil {
		r.log.Idle()
	}
	return err
}

// burst runs a burst whose first step has the given index in its script.
func (r *run) burst(ctx context.Context, burst script.Burst, first int) (idle bool, err error) {
	var over atomic.Bool
	if r.scheduler != nil {
		r.startControlled(burst, first, over.Load)
	} else {
		r.start(burst, over.Load)
	}
	idle, err = r.Settle(ctx, false)
	over.Store(true)
	if err == nil && r.scheduler != nil {
		err = r.checkLocks()
	}
	if !idle || err != nil {
		return false, err
	}
	r.log.Idle()
	return true, r.watch()
}

// start starts the clients of a burst.
func (r *run) start(burst script.Burst, over func() bool) {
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
				if !over() {
					r.begin(step)()
				}
			}
		})
	}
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
