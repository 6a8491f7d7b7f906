package linearizability

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/ordinary"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec/history"
)

// checkerOf returns the judge of a blocking object's history. That is the one in
// opts, or else the ordinary queue's that the header names.
func checkerOf(log *part.Log, opts Options) (object.Checker, error) {
	if opts.Object != nil {
		return opts.Object, nil
	}
	checker, err := ordinary.CheckerOf(log.Header)
	if err != nil {
		return nil, err
	}
	if c := checker.Definition().Misuse(log); c != nil {
		return nil, &history.Error{Line: log.Line(c.Called), Err: fmt.Errorf("the queue's promises (%s) or its one Close forbid this call to %s", log.Promises, c.Op)}
	}
	return checker, nil
}

// judgeObject judges the history of a blocking object. It is undecided if there is
// no model for it.
func judgeObject(ctx context.Context, log *part.Log, opts Options) (Report, error) {
	ctx, cancel := opts.withTimeout(ctx)
	defer cancel()
	checker, err := checkerOf(log, opts)
	legal := false
	if err == nil {
		legal, err = checker.Judge(ctx, log, opts.memory())
	}
	switch _, malformed := errors.AsType[*history.Error](err); {
	case malformed || errors.Is(err, object.ErrModel):
		return Report{}, err
	case err != nil:
		return Report{Reason: err.Error()}, nil
	case !legal:
		return Report{Verdict: Illegal}, nil
	}
	return Report{Verdict: Legal}, nil
}

func explainObject(ctx context.Context, log *part.Log, opts Options) *Violation {
	checker, _ := checkerOf(log, opts) // it has judged the log
	f := checker.Explain(ctx, log, opts.memory())
	v := &Violation{Event: f.Event, Line: log.Line(f.Event), Call: f.Call, Summary: f.Summary, State: f.State, Rule: f.Rule}
	if opts.Object == nil { // whoever has the checker can ask it
		v.Hint = checker.Definition().Hint(ctx, log)
	}
	return v
}
