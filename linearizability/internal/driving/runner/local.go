package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
	"github.com/sluice/sluice/linearizability/internal/driving/watchdog"
	"github.com/sluice/sluice/spec"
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

	// Parked, if set, counts the calls that wait in the subject's lines, which
	// spares most snapshots.
	Parked func(spec.Subject) int

	// Opaque says that a snapshot can mistake a busy subject for a parked one,
	// as when it selects on a timer.
	Opaque bool

	// Timeout is how long the subject may stay busy after a step. Zero means
	// DefaultTimeout. It does not apply with a Wait but no Bubble.
	Timeout time.Duration
}

// stallTimeout is how long one step may take under the scheduler.
const stallTimeout = 5 * time.Second

var errTestFailed = errors.New("the test failed during this history, as reported above")

// Run runs s on a new subject. Afterwards it releases the calls that are still
// parked, and closes the subject.
func (l Local) Run(ctx context.Context, s script.Script, opts Options) (Record, error) {
	r := &run{Session: l.NewSession(), log: script.NewLog(s)}
	r.Label, r.Options, r.object, r.Session.unblock = s.Name, opts, s.Object, r.unblock
	s.Bursts = slices.Clone(s.Bursts) // they are aimed as they come
	play := r.play
	if opts.Strategy != nil {
		play, r.Timeout = r.playControlled, min(r.Timeout, stallTimeout)
	}
	err := r.Guard(ctx, func(ctx context.Context) error { return play(ctx, s) })
	r.log.Stop()
	record := Record{History: r.log.History(), Exact: l.Wait != nil, ShortWait: r.shortWait.Load(), Schedule: r.schedule.Load()}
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
	s.watchdog.Store(dog)

	done := make(chan error, 1)
	go func() {
		// If a goroutine of the subject's takes the process down, its header says in which run.
		pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels("sluice", s.Label)))
		if s.Bubble == nil {
			done <- f(ctx)
			return
		}
		var played error
		err := errTestFailed // synctest.Test then ends this goroutine
		defer func() {
			if v := recover(); strings.Contains(fmt.Sprint(v), "blocked goroutines remain") {
				err = cmp.Or(played, s.leak())
			} else if v != nil {
				err = fmt.Errorf("the bubble failed: %v", v)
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
