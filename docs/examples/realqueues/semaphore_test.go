package realqueues

import (
	"context"
	"errors"
	"slices"
	"testing"

	"golang.org/x/sync/semaphore"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/conformance"
)

// A weighted semaphore is first come, first served, so a heavy waiter holds up
// lighter ones. The state is the weight that is free.
func semaphoreModel() blocking.Model[int] {
	weight := func(d blocking.Dice) int { return 1 + d.Intn(min(d.Size, 4)) }
	acquires := func(c *blocking.Call) bool { return c.Op == "Acquire" }
	acquire := func(free int, c blocking.Call) (int, *blocking.Objection) {
		switch {
		case c.Failed:
			excused := c.Arg > free || slices.ContainsFunc(c.Overlaps, acquires)
			return free, blocking.Unless(c.Op == "TryAcquire" && excused, "only TryAcquire fails, and only if it would have to wait")
		case slices.ContainsFunc(c.Ahead(), func(o *blocking.Call) bool { return !o.Failed }): // one that is cancelled may have been served first
			return free, &blocking.Objection{Rule: "waiters are served in order"}
		}
		return free - c.Arg, blocking.Unless(c.Arg <= free, "the weights that are held add up to at most the size")
	}
	mayWait := func(free int, c blocking.Call) *blocking.Objection {
		blocks := func(o *blocking.Call) bool { return o.Arg > free && o.Began < c.Parked }
		return blocking.Unless(c.Arg > free || slices.ContainsFunc(c.Overlaps, blocks), "Acquire waits only for weight, or behind a waiter")
	}
	release := func(free int, c blocking.Call) (int, *blocking.Objection) {
		return free + c.Arg, blocking.Unless(!c.Failed, "Release never fails")
	}
	return blocking.Model[int]{Name: "semaphore", Init: func(size int) int { return size }, Ops: []blocking.Op[int]{
		{Name: "Acquire", Step: acquire, MayWait: mayWait, GivesUp: blocking.WithContext, Arg: weight, Flow: +1},
		{Name: "TryAcquire", Step: acquire, Arg: weight, Flow: +1},
		{Name: "Release", Step: release, HandsBack: []string{"Acquire", "TryAcquire"}, Flow: -1},
	}}
}

func TestSemaphore(t *testing.T) {
	conformance.TestObject(t, semaphoreModel(), func(size int) conformance.Object {
		s := semaphore.NewWeighted(int64(size))
		return conformance.Object{Ops: map[string]conformance.Func{
			"Acquire": func(ctx context.Context, n int) ([]int, error) { return nil, s.Acquire(ctx, int64(n)) },
			"Release": func(_ context.Context, n int) ([]int, error) { s.Release(int64(n)); return nil, nil },
			"TryAcquire": func(_ context.Context, n int) ([]int, error) {
				if !s.TryAcquire(int64(n)) {
					return nil, errors.New("false")
				}
				return nil, nil
			},
		}}
	}, conformance.Options{})
}
