package runner

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// This file has what a run does differently under the scheduler.

// playControlled is play with a scheduler, and completes the record of the run.
func (r *run) playControlled(ctx context.Context, s script.Script) (err error) {
	r.scheduler = schedule.Start(schedule.Config{
		Strategy: r.Options.Strategy, Loops: r.Options.Loops, Seed: 1 + uint64(crc32.ChecksumIEEE([]byte(s.Name))), Wait: r.Wait, Alive: r.watchdog.Load().Feed,
		Panicked: r.panicked, Name: func(step int) string { return r.name(s, step) },
	})
	abandon := r.scheduler.Abandon
	r.abandon.Store(&abandon)
	defer r.scheduler.Stop()
	err = r.play(ctx, s)
	if waits := r.scheduler.LockWaits(); err == nil && waits != nil {
		err = deadlock(waits)
	} else if spinner := r.scheduler.Spinner(); err == nil && spinner != nil && r.active.Load() == 0 {
		r.shortWait.Store(r.Options.SpinRounds < MaxSpinRounds || r.shortWait.Load())
		err = &Fault{Kind: Stuck, What: "the subject keeps running when all calls have ended", Stacks: spinner.String}
	}
	r.schedule.Store(&Schedule{
		Script: s.WithSchedule(r.scheduler.Switches()), Story: r.scheduler.Story, LockWaits: r.lockWaits,
		Needed: r.scheduler.Needed(), Left: r.scheduler.Left(),
	})
	return err
}

// panicked makes a fault of a panic in a goroutine that the subject has started.
func (r *run) panicked(value any, stack []byte) {
	what := "a goroutine of the subject's panicked: " + spec.Printable(fmt.Sprint(value))
	r.fault.CompareAndSwap(nil, &Fault{Kind: Panic, What: what, Stacks: func() string { return stacks.Trim(string(stack)) }})
}

func deadlock(waits func() string) error {
	return &Fault{Kind: Stuck, What: "the subject deadlocks", Stacks: waits}
}

// name describes the step with the given index, by its column in the history.
func (r *run) name(s script.Script, index int) string {
	if index < 0 {
		return "making or closing the subject"
	}
	step := s.Steps()[index]
	if step.Cancel != 0 {
		return fmt.Sprintf("cancel #%d", step.Cancel)
	}
	events := r.log.History().Events
	if i := slices.IndexFunc(events, func(e history.Event) bool { return e.Kind == history.Call && e.ID == step.Call.ID }); i >= 0 {
		step.Client = events[i].Client
	}
	return fmt.Sprintf("client %d in #%d", step.Client, step.Call.ID)
}

// startControlled starts the clients of a burst, whose first step has the given
// index. A step is recorded only when the scheduler lets it begin.
func (r *run) startControlled(burst script.Burst, first int, over func() bool) {
	for _, steps := range burst.Clients() {
		r.active.Add(1)
		r.scheduler.Go(first, func(t *schedule.Thread) {
			defer r.active.Add(-1)
			for i, step := range burst {
				if step.Client != steps[0].Client || over() {
					continue
				} else if step.Cancel != 0 {
					t.BeginCancel(first+i, int(step.Cancel))
				} else {
					t.Begin(first+i, int(step.Call.ID))
				}
				r.begin(&step)()
			}
		})
	}
}

// checkIdle notes who spins or waits for a lock at an idle.
func (r *run) checkIdle() error {
	if r.scheduler.Spinner() != nil && r.Options.SpinRounds < MaxSpinRounds {
		r.shortWait.Store(true)
	}
	waits := r.scheduler.LockWaits()
	if waits != nil && r.scheduler.Deadlocked() {
		return deadlock(waits)
	}
	if r.lockWaits == nil {
		r.lockWaits = waits
	}
	return nil
}
