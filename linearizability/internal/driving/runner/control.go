package runner

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/sluice/sluice/linearizability/internal/driving/schedule"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec/history"
)

// This file has what a run does differently under the scheduler.

// playControlled is play with a scheduler, and completes the record of the run.
func (r *run) playControlled(ctx context.Context, s script.Script) (err error) {
	steps := sync.OnceValue(s.Steps)
	r.scheduler = schedule.Start(schedule.Config{
		Strategy: r.manner.Strategy, Bubble: r.bubble.Load(), Wait: r.Wait, Feed: r.dog.Load().Feed,
		Name:  func(step int) string { return r.name(s, step) },
		Makes: func(step int) bool { return step == 0 || r.object == nil && steps()[step].Call.On == 0 },
	})
	defer r.scheduler.Stop()
	if err = r.play(ctx, s); err == nil {
		r.scheduler.Drain()
	}
	if waits := r.scheduler.LockWaits(); err == nil && waits != "" {
		err = deadlock(waits)
	} else if spinner := r.scheduler.Spinner(); err == nil && spinner != "" && r.active.Load() == 0 {
		err = &Fault{Kind: Stuck, What: "the subject keeps running when all calls have ended", Stacks: func() string { return spinner }}
	}
	r.schedule.Store(&Schedule{Script: r.scheduler.Scheduled(s), Story: r.scheduler.Story, LockWaits: r.lockWaits, Spun: r.spun})
	return err
}

func deadlock(waits string) error {
	return &Fault{Kind: Stuck, What: "the subject deadlocks", Stacks: func() string { return waits }}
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
	for start := range burst {
		client := burst[start].Client
		if slices.ContainsFunc(burst[:start], func(step script.Step) bool { return step.Client == client }) {
			continue
		}
		r.active.Add(1)
		r.scheduler.Go(first, func(t *schedule.Thread) {
			defer r.active.Add(-1)
			for i, step := range burst {
				if step.Client == client && !over() {
					t.Step(first+i, step)
					r.begin(&step)()
				}
			}
		})
	}
}

// checkIdle notes who spins or waits for a lock at an idle.
func (r *run) checkIdle() error {
	r.spun = r.spun || r.scheduler.Spinner() != ""
	waits := r.scheduler.LockWaits()
	if waits != "" && r.scheduler.Deadlocked() {
		return deadlock(waits)
	}
	if r.lockWaits == "" {
		r.lockWaits = waits
	}
	return nil
}
