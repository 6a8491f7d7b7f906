package linearizability

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/sluice/sluice/linearizability/internal/checking/decide"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/monitor"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/checking/queuesearch"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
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
	// A prefix gets a little more work than the whole took, and not all the time there is.
	config := decide.Config{Rules: opts.rules(), Memory: opts.memory(), Rounds: max(c.answer.Rounds+1, 3), NeedEnd: true}
	for {
		offence, why := firstOffence(ctx, c, config)
		prefix := c.part.Before(offence.From)
		before, err := decide.Part(ctx, prefix, config)
		switch {
		case before.End != nil:
			return modelViolation(h, c.part, offence, before.End, why.Proof, opts)
		case err == nil: // looser rules found the offence, and there is an earlier one
			c = culprit{prefix, before}
		case why.Fault != nil:
			return faultViolation(h, why.Fault)
		default:
			return bareViolation(h, c.part, offence, why)
		}
	}
}

// firstOffence returns the first return or idle that is found to make a prefix
// illegal, with the answer for that prefix. An undecided prefix counts as legal
// here, so what is found is always illegal.
func firstOffence(ctx context.Context, c culprit, config decide.Config) (part.Step, decide.Answer) {
	config.Rules, config.NeedEnd = c.answer.Rules, false
	stuck, why := c.answer.Stuck, c.answer
	if why.Fault != nil {
		stuck = why.Fault.At
	}
	checks := slices.DeleteFunc(c.part.Steps(), func(s part.Step) bool {
		return s.Kind != part.Return && s.Kind != part.Rest || s.From < stuck
	})
	if len(checks) == 0 { // only the flush at the very end fails
		c.answer.Stuck = 0
		return firstOffence(ctx, c, config)
	}
	illegal := func(i int) bool {
		answer, err := decide.Part(ctx, c.part.Before(checks[i].From+1), config)
		if err == nil && !answer.Legal {
			why = answer
		}
		return err == nil && !answer.Legal
	}
	// The offence is most often where the search got stuck, or soon after.
	low, high := 0, len(checks)-1
	for next := 0; stuck > 0 && next < high; next = 2*next + 1 {
		if illegal(next) {
			high = next
		} else {
			low = next + 1
		}
	}
	return checks[low+sort.Search(high-low, func(i int) bool { return illegal(low + i) })], why
}

// bareViolation words an offence that no order is known to lead up to.
func bareViolation(h *history.History, p *part.Part, offence part.Step, why decide.Answer) *Violation {
	v := &Violation{Event: offence.From, Line: h.Line(offence.From), Rule: bareRule(p, offence.Call)}
	v.Summary = "no order of steps leaves all the open calls parked at this idle"
	if c := offence.Call; c != nil {
		v.Call, v.Got = c.ID, c.Seen
		v.Summary = fmt.Sprintf("call %d: %s = %s, which no order of steps explains", c.ID, describe.Call(c.Spec()), describe.Result(*c.Seen))
	} else {
		v.Call = p.Calls[slices.IndexFunc(p.Calls, func(c *part.Call) bool { return c.Returned > offence.From })].ID
	}
	v.Summary += sizes(offence.Call, why.Proof)
	if why.Proof != nil && why.Proof.From > 0 {
		v.Summary += fmt.Sprintf("; lines %d to %d show it, whatever the queue held before them", h.Line(why.Proof.From), v.Line)
	}
	return v
}

// sizes words the sizes that the buffer can have had during a QueueSize, if they are
// known and its result is not among them.
func sizes(c *part.Call, proof *queuesearch.Proof) string {
	if c == nil || proof == nil || c.Op != spec.QueueSize || len(c.Seen.Outputs) != 1 {
		return ""
	}
	least, most, known := proof.Sizes(c)
	if got, err := tensor.Item[int32](c.Seen.Outputs[0]); !known || err != nil || least <= int(got) && int(got) <= most {
		return ""
	}
	return "; " + monitor.Held(least, most)
}

// modelViolation words an offence by what the model does at the end of an order
// that explains all before it.
func modelViolation(h *history.History, p *part.Part, offence part.Step, end *machine.State, proof *queuesearch.Proof, opts Options) *Violation {
	v := &Violation{Event: offence.From, Line: h.Line(offence.From)}
	if offence.Call != nil {
		v.Got = offence.Call.Seen
	}
	call, state := offence.Call, end
	var want *machine.Outcome
	for o := end.Unseen; o != nil; o = o.Earlier {
		if offence.Call == nil || o.Call.ID == offence.Call.ID {
			call, state, want = o.Call, o.Before, o
		}
	}
	if want != nil {
		v.Want = new(want.Result())
	}
	v.Call, v.State, v.WantParked = call.ID, state.String(), v.Want == nil
	if p.IsQueue() && !state.Made() {
		v.State = "no such queue yet"
	} else if !p.IsQueue() { // only what the call is on, if that has a state
		v.State = cmp.Or(state.Data.Describe(call.On, call.Attrs.Checkpoint), v.State)
	}
	for _, w := range slices.Concat(state.Queue.Enqueuers.Slice(), state.Queue.Dequeuers.Slice()) {
		if w.ID != v.Call {
			v.Related = append(v.Related, w.ID)
		}
	}
	v.Rule = rule(p, call, offence.From, state, v.Got, v.Want)
	free := opts.AnyOrder || slices.ContainsFunc(p.Calls, func(c *part.Call) bool { return c.Spec().Unseeded() })
	if free && !p.IsQueue() && call.Op.On() == spec.Iterator && v.Got != nil && v.Got.Code == v.Want.Code {
		// The model's own samples are no more likely than any others.
		v.Summary = fmt.Sprintf("call %d returned %s, which no generator could give here", call.ID, describe.Result(*v.Got))
		v.Want = nil
		return v
	}
	v.Summary = summary(call, v.Got, v.Want, h.Stepped() && !free)
	if !h.Stepped() {
		v.Summary += sizes(offence.Call, proof)
	}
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

// summary words a violation. If only is false, want is just one of the results
// that might have been right.
func summary(call *part.Call, got, want *spec.Result, only bool) string {
	switch gotText, wantText := describe.Results(got, want); {
	case got == nil:
		return fmt.Sprintf("call %d is still parked but should have returned %s", call.ID, wantText)
	case want == nil:
		return fmt.Sprintf("call %d returned %s but should still be parked", call.ID, gotText)
	case only:
		return fmt.Sprintf("call %d: %s = %s, want %s", call.ID, describe.Call(call.Spec()), gotText, wantText)
	default:
		return fmt.Sprintf("call %d: %s = %s, which no order of steps explains; one order gives %s",
			call.ID, describe.Call(call.Spec()), gotText, wantText)
	}
}
