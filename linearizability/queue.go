package linearizability

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/linearizability/internal/checking/ordinary"
	"github.com/sluice/sluice/spec/history"
)

// judgeQueue judges the history of an ordinary queue. Any other object's is undecided.
func judgeQueue(ctx context.Context, h *history.History, opts Options) (Report, error) {
	ctx, cancel := opts.withTimeout(ctx)
	defer cancel()
	checker, err := ordinary.CheckerOf(h.Header)
	legal := false
	if err == nil {
		if i := checker.Definition().Misuse(h); i >= 0 {
			return Report{}, &history.Error{Line: h.Line(i), Err: fmt.Errorf("the queue's promises (%s) or its one Close forbid this call to %s", h.Promises, h.Events[i].Call.Op)}
		}
		legal, err = checker.Judge(ctx, h, opts.memory())
	}
	if _, malformed := errors.AsType[*history.Error](err); malformed {
		return Report{}, err
	} else if err != nil {
		return Report{Reason: err.Error()}, nil
	} else if !legal {
		return Report{Verdict: Illegal}, nil
	}
	return Report{Verdict: Legal}, nil
}

func explainQueue(ctx context.Context, h *history.History, opts Options) *Violation {
	checker, _ := ordinary.CheckerOf(h.Header) // it has judged h
	f := checker.Explain(ctx, h, opts.memory())
	return &Violation{Event: f.Event, Line: h.Line(f.Event), Call: f.Call, Summary: f.Summary, State: f.State, Rule: f.Rule, Hint: checker.Hint(ctx, h)}
}
