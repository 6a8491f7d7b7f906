package drive

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/ordinary"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// This file has what differs for a target that is an ordinary queue.

func (t *Target) hasQueue() bool { return t.has(ordinary.Put) || t.has(ordinary.TryPut) }

// harnessForQueue returns the target's harness, holding it to the named promises.
func (t *Target) harnessForQueue(names string, capacities []int) (*harness.Harness, error) {
	p, err := ordinary.Parse(names)
	if err == nil {
		capacities, err = p.Capacities(capacities)
	}
	if err != nil {
		return nil, err
	}
	all := p.Checker().Definition()
	t.harness.HoldTo(p.Checker(), capacities, func(op spec.Op) bool {
		return t.has(op) && all.Op(op).GivesUp != blocking.AtDeadline // which takes a bubble's clock
	})
	if !t.has(object.New) || !slices.ContainsFunc(t.harness.Usage.Ops, func(op object.Usage) bool { return op.Flow < 0 }) {
		return nil, fmt.Errorf("%w: an ordinary queue needs New, and a way to put and a way to get", ErrNothingToRun)
	}
	return &t.harness, nil
}

// replayQueue is Replay for an ordinary queue. skip says why the target cannot take the steps, if it cannot.
func replayQueue(ctx context.Context, t *Target, h *history.History, skip string) (Outcome, error) {
	recorded, err := linearizability.Check(ctx, h, linearizability.Options{})
	if err != nil {
		return Outcome{}, err
	}
	if skip != "" && recorded.Verdict == linearizability.Illegal {
		return Outcome{Verdict: Fail, Reason: recorded.Violation.Summary, History: h, Report: recorded}, nil
	} else if skip != "" {
		return Outcome{Verdict: Skipped, Reason: skip}, nil
	}
	tester, err := t.harnessForQueue(h.Promises, nil)
	if err != nil {
		return Outcome{}, err
	}
	trial, err := tester.Try(ctx, script.FromHistory(h))
	if err != nil {
		return Outcome{}, err
	}
	return outcome(ctx, tester, tester.Cut(ctx, trial))
}
