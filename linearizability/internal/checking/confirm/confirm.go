// Package confirm has porcupine and the bare model check what a shortcut has found illegal.
//
// Porcupine cannot judge a long, wide history, so it is given an excerpt: a short history
// that is legal if the long one is. One kind keeps a few elements and forgets the counts.
// The other keeps the counts in a few lines, and forgets which element is which.
package confirm

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/checking/search"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// An Outcome is what porcupine has made of a history.
type Outcome int

// The outcomes.
const (
	Unconfirmed Outcome = iota // it has found nothing within its limits
	ByElements                 // the calls made at Times cannot have moved their elements so
	ByCounts                   // no order gets from Times[0] to the offence, with all elements alike
	InWhole                    // the history itself has no order
	Refuted                    // it has one
)

// A Result is an outcome, with the events that show it.
type Result struct {
	Outcome Outcome
	Times   []int
}

// work is how many steps of the model each way of confirming may take.
const work = 1 << 16

// Illegal tries to confirm that a queue's part is illegal because of the return or idle at the given time.
func Illegal(ctx context.Context, p *part.Part, offence int, rules machine.Rules, memory int64) Result {
	r, err := ByExcerpt(ctx, p, offence, rules, work, memory)
	if r.Outcome != Unconfirmed {
		return r
	}
	const perStep = 8 // which is enough if no calls race
	m, steps := machine.New(p, nil, rules), p.Steps()
	allowed := perStep * len(steps)
	if err == nil { // no window has been too wide, so a search of the races has a chance
		allowed += work
	}
	switch r, err := search.Porcupine(m, steps, budget.New(ctx, allowed, memory)); {
	case r.End != nil:
		return Result{Outcome: Refuted}
	case err == nil && m.Incomplete == nil:
		return Result{Outcome: InWhole}
	}
	return Result{}
}

// ByExcerpt is [Illegal] with excerpts alone, each kind of which gets so many steps of the model.
// The error says that a window has needed more.
func ByExcerpt(ctx context.Context, p *part.Part, offence int, rules machine.Rules, work int, memory int64) (Result, error) {
	ev := evidence.Gather(p)
	if ev == nil {
		return Result{}, nil
	}
	if times := byElements(ev, offence, budget.New(ctx, work, memory)); times != nil {
		return Result{ByElements, times}, nil
	}
	b := budget.New(ctx, work, memory)
	if from, ok := byCounts(ev, offence, rules.Atomic, b); ok {
		return Result{ByCounts, []int{from}}, nil
	}
	return Result{}, b.Err
}

// An excerpt is a history of one queue of integers, whose events are added in any order.
type excerpt struct {
	dialect spec.Dialect
	kind    spec.Op
	events  []timedEvent
	lastID  spec.ID
}

type timedEvent struct {
	time int
	history.Event
}

// start is a time before all others.
const start = -part.Never

// newExcerpt returns the history in which a queue of the evidence's kind is made.
func newExcerpt(ev *evidence.Evidence, attrs spec.Attrs) *excerpt {
	x := &excerpt{dialect: ev.Part.Dialect, kind: ev.Maker.Op}
	attrs.ComponentTypes, attrs.Shapes = []tensor.DType{tensor.Int64}, []tensor.PartialShape{tensor.Partial()}
	x.add(spec.Call{Op: x.kind, Attrs: attrs}, start, start, spec.Result{})
	return x
}

// add adds a call on the queue. Events of one time stay in the order in which they were added.
func (x *excerpt) add(call spec.Call, called, returned int, result spec.Result) spec.ID {
	x.lastID++
	call.ID, call.On = x.lastID, min(x.lastID-1, 1)
	x.at(called, history.Event{Kind: history.Call, ID: call.ID, Call: &call})
	x.at(returned, history.Event{Kind: history.Return, ID: call.ID, Result: result})
	return call.ID
}

func (x *excerpt) at(time int, e history.Event) {
	if time != part.Never {
		x.events = append(x.events, timedEvent{time, e})
	}
}

// batch returns the components of a batch.
func (x *excerpt) batch(priorities, values []int64) []tensor.Tensor {
	if x.kind == spec.PriorityQueue {
		return []tensor.Tensor{tensor.Vector(priorities...), tensor.Vector(values...)}
	}
	return []tensor.Tensor{tensor.Vector(values...)}
}

// illegal reports whether porcupine has tried every order, and none works.
func (x *excerpt) illegal(rules machine.Rules, b *budget.Budget) bool {
	slices.SortStableFunc(x.events, func(a, b timedEvent) int { return cmp.Compare(a.time, b.time) })
	log := part.NewLog(history.Header{Dialect: x.dialect})
	for i := range x.events {
		log.Add(&x.events[i].Event)
	}
	p, memory := log.Split()[0], b.Memory
	m := machine.New(p, nil, rules)
	r, err := search.Porcupine(m, p.Steps(), b)
	b.Memory = memory
	return r.End == nil && err == nil && m.Incomplete == nil
}
