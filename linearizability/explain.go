package linearizability

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/sluice/sluice/linearizability/internal/checking/decide"
	"github.com/sluice/sluice/linearizability/internal/checking/monitor"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// explain finds where an illegal part goes wrong. Every prefix of a legal
// history is legal, so there is a first return or idle that cannot be explained.
// An order that explains all before it then shows what the model does instead.
func explain(ctx context.Context, h *history.History, c culprit, opts Options) *Violation {
	// A fault that the monitor found speaks for itself, but in a stepped history
	// the model is as quick to ask, and knows the state and the one right result.
	if c.answer.Fault != nil && !h.Stepped() {
		return faultViolation(h, c.answer.Fault)
	}
	config := decide.Config{Rules: opts.rules(), Memory: opts.memory()}
	checks := slices.DeleteFunc(c.part.Steps(), func(s part.Step) bool { return s.Kind != part.Return && s.Kind != part.Rest })
	// An undecided prefix counts as legal here, so what is found is always illegal.
	offence := checks[sort.Search(len(checks)-1, func(i int) bool {
		answer, err := decide.Part(ctx, c.part.Before(checks[i].From+1), config)
		return err == nil && !answer.Legal
	})]

	v := &Violation{Event: offence.From, Line: h.Line(offence.From)}
	if offence.Call != nil {
		v.Call, v.Got = offence.Call.ID, offence.Call.Seen
	}
	config.NeedEnd = true
	before, _ := decide.Part(ctx, c.part.Before(offence.From), config)
	if before.End == nil && c.answer.Fault != nil {
		return faultViolation(h, c.answer.Fault)
	} else if before.End == nil {
		v.Summary = "no order of steps explains the history up to here, and time ran out before the cause was found"
		v.Rule = "the model must be able to end each call as it ended, and to park each call that is open at an idle"
		return v
	}

	call, state := offence.Call, before.End
	for o := before.End.Unseen; o != nil; o = o.Earlier {
		if offence.Call == nil || o.Call.ID == offence.Call.ID {
			call, state, v.Want = o.Call, o.Before, &o.Result
		}
	}
	v.Call, v.State, v.WantParked = call.ID, state.String(), v.Want == nil
	if c.part.IsQueue() && !state.Made {
		v.State = "no such queue yet"
	}
	for _, w := range slices.Concat(state.Queue.Enqueuers, state.Queue.Dequeuers) {
		if w.ID != v.Call {
			v.Related = append(v.Related, w.ID)
		}
	}
	v.Rule = rule(c.part, call, offence.From, state, v.Got, v.Want)
	free := opts.AnyOrder || unseeded(c.part)
	if free && !c.part.IsQueue() && call.Op.On() == spec.Iterator && v.Got != nil && v.Got.Code == v.Want.Code {
		// The model's own samples are no more likely than any others.
		v.Summary = fmt.Sprintf("call %d returned %s, which no generator could give here", call.ID, describe.Result(*v.Got))
		v.Want, v.State = nil, ""
		return v
	}
	v.Summary = summary(call, v.Got, v.Want, h.Stepped() && !free)
	return v
}

func faultViolation(h *history.History, f *monitor.Fault) *Violation {
	v := &Violation{Event: f.At, Line: h.Line(f.At), Call: f.Call.ID, Rule: f.Rule}
	v.Summary = fmt.Sprintf("call %d is still parked but should have returned %s", v.Call, f.Why)
	if f.At == f.Call.Returned {
		v.Got = f.Call.Seen
		v.Summary = fmt.Sprintf("call %d returned %s, but %s", v.Call, describe.Result(*v.Got), describe.Clip(f.Why, 200))
	}
	for _, c := range f.Related {
		if c != nil && c != f.Call && !slices.Contains(v.Related, c.ID) {
			v.Related = append(v.Related, c.ID)
		}
	}
	return v
}

func unseeded(p *part.Part) bool {
	return slices.ContainsFunc(p.Calls, func(c *part.Call) bool {
		random := c.Op == spec.RandomShuffleQueue || c.Op == spec.RandomDataset || c.Op == spec.ShuffleDataset
		return random && c.Attrs.Seed == 0 && c.Attrs.Seed2 == 0
	})
}

// summary words a violation. If only is false, want is just one of the results
// that might have been right.
func summary(call *part.Call, got, want *spec.Result, only bool) string {
	switch {
	case got == nil:
		return fmt.Sprintf("call %d is still parked but should have returned %s", call.ID, describe.Result(*want))
	case want == nil:
		return fmt.Sprintf("call %d returned %s but should still be parked", call.ID, describe.Result(*got))
	}
	gotText, wantText := describe.Results(*got, *want)
	if only {
		return fmt.Sprintf("call %d: %s = %s, want %s", call.ID, describe.Call(*call.Call), gotText, wantText)
	}
	return fmt.Sprintf("call %d: %s = %s, which no order of steps explains; one order gives %s",
		call.ID, describe.Call(*call.Call), gotText, wantText)
}
