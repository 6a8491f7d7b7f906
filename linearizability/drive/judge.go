package drive

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// record runs s and returns its history, which is partial if there is an error.
func (t *Target) record(ctx context.Context, s script.Script) (*history.History, error) {
	var log script.Log
	err := t.run(ctx, s, &log, 0)
	return log.History(), err
}

// check is [linearizability.Check], except that it does not pass off the end of
// ctx as an undecided history.
func check(ctx context.Context, h *history.History, opts linearizability.Options) (linearizability.Report, error) {
	report, err := linearizability.Check(ctx, h, opts)
	if err == nil && report.Verdict == linearizability.Undecided {
		err = ctx.Err()
	}
	return report, err
}

func illegal(ctx context.Context, h *history.History, opts linearizability.Options) bool {
	report, err := linearizability.Judge(ctx, h, opts)
	return err == nil && report.Verdict == linearizability.Illegal
}

// probeTime is how long confirm watches a target in all.
const probeTime = time.Second

// confirm makes sure that the target is to blame for the illegal history h, and
// not the way in which its idles were found. If they matter to the verdict, it
// takes the same steps slowly: a call that returns after an idle is then an error.
// One such trial is enough for a target.
func (t *Target) confirm(ctx context.Context, h *history.History, opts linearizability.Options) error {
	if t.trusted {
		return nil
	}
	h = script.Prefix(h, func(h *history.History) bool { return illegal(ctx, h, opts) })
	busy := &history.History{Header: h.Header, Events: slices.DeleteFunc(slices.Clone(h.Events), func(e history.Event) bool { return e.Kind == history.Idle })}
	idles := len(h.Events) - len(busy.Events)
	if idles == 0 || illegal(ctx, busy, opts) {
		return ctx.Err()
	}
	err := t.run(ctx, script.FromHistory(h), new(script.Log), probeTime/time.Duration(idles))
	if _, misbehaved := misbehaviour(h, err); err != nil && !misbehaved {
		return err
	}
	t.trusted = true
	return nil
}

// returnsOrParks is the rule that a panic or a hang breaks.
const returnsOrParks = "every call returns or parks"

// misbehaviour returns the report for a run that ended with err, if that was a
// panic or a hang. Its violation has the stack, if one is known.
func misbehaviour(h *history.History, err error) (report linearizability.Report, ok bool) {
	id, stack, ok := blame(err)
	if !ok {
		return report, false
	}
	last := len(h.Events) - 1
	report.Verdict = linearizability.Illegal
	report.Violation = &linearizability.Violation{
		Event: last, Line: h.Line(last), Call: id, Summary: err.Error(),
		Rule: returnsOrParks, Stack: stack,
	}
	return report, true
}

// blame returns the call that panicked or hangs, if err says that one did.
func blame(err error) (id spec.ID, stack string, ok bool) {
	if p, ok := errors.AsType[*runner.PanicError](err); ok {
		return p.Call.ID, p.Stack, p.Call.ID != 0
	}
	if hang, ok := errors.AsType[*runner.HangError](err); ok {
		return hang.Call.ID, hang.Stack, hang.Call.ID != 0
	}
	return 0, "", false
}
