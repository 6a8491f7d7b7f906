package harness

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/schedule"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
)

// Explore runs s under every schedule that differs in more than the order of
// steps that commute, and gives each trial to yield until that returns false. A
// trial that fails has been confirmed. The harness must have Schedules.
func (h *Harness) Explore(ctx context.Context, s script.Script, yield func(Trial) bool) error {
	e := new(schedule.Explorer)
	for e.Next() {
		t, err := h.run(ctx, s, runner.Manner{Strategy: e})
		if err == nil && t.Failed() {
			t, err = h.Try(ctx, t.Script)
		}
		if err = cmp.Or(err, h.Lost); err != nil || !yield(t) {
			return err
		}
	}
	return e.Err()
}
