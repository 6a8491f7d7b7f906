package harness

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/schedule"
)

// Enumerate runs s under every schedule that differs in more than the order of steps
// that commute, and gives each trial to yield until that returns false. A trial that
// fails has been confirmed. If yield has not ended the search, the error is nil only
// if that was complete. The harness must have Schedules.
func (h *Harness) Enumerate(ctx context.Context, s script.Script, yield func(Trial) bool) error {
	e := new(schedule.Enumerator)
	opts := h.optionsFor(s)
	for opts.Strategy, opts.StopIfSlow = e, false; e.Next(); {
		t, err := h.run(ctx, s, opts)
		if err == nil && t.Failed() {
			t, err = h.Try(ctx, t.Script)
		}
		if errors.Is(err, runner.ErrLostControl) {
			h.loops = nil
			return fmt.Errorf("%w: %w", ErrUndecided, err)
		} else if err != nil || !yield(t) {
			return err
		}
	}
	if err := e.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrUndecided, err)
	}
	return nil
}

// Repeat tries a script so many times, within a limit of real time unless that is 0, and gives
// each trial to yield until that returns false. It follows the script's own schedule first.
// But a schedule counts decisions, and so loses its aim when the code changes, or the
// points that sluice puts in it. So Repeat goes on to other schedules of the same script.
func (h *Harness) Repeat(ctx context.Context, s script.Script, runs int, limit time.Duration, yield func(Trial) bool) error {
	for start := time.Now(); runs > 0 && (limit == 0 || time.Since(start) < limit); runs-- {
		if t, err := h.Try(ctx, s); err != nil || !yield(t) {
			return err
		}
		s.Scheduled = false
	}
	return nil
}
