// Package confirm has porcupine and the bare model check what a shortcut has found illegal.
//
// Porcupine cannot judge a long, wide history, so it is given an excerpt: a short history
// that is legal if the long one is. One kind keeps a few elements and forgets the counts.
// The other keeps the counts in a few lines, and forgets which element is which.
package confirm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// work is how many steps of the model each way of confirming may take.
const work = 1 << 16

// Illegal tries to confirm that a queue's part is illegal because of the return or idle at the given time.
// It says where porcupine finds no order, as in "on the whole history", or gives "" if porcupine has found
// nothing within its limits. Refuted says that the history does have an order. Line gives the line of a time.
func Illegal(ctx context.Context, ev *evidence.Evidence, offence int, line func(int) int, rules machine.Rules, memory int64) (where string, refuted bool) {
	where, err := ByExcerpt(ctx, ev, offence, line, rules, work, memory)
	if where != "" {
		return where, false
	}
	const perStep = 8 // which is enough if no calls race
	steps := ev.Part.Steps()
	allowed := perStep * len(steps)
	if err == nil { // no window has been too wide, so a search of the races has a chance
		allowed += work
	}
	r, err := machine.New(ev.Part, nil, rules).Search(steps, budget.New(ctx, allowed, memory))
	if r.End == nil && err == nil {
		return "on the whole history", false
	}
	return "", r.End != nil
}

// ByExcerpt is [Illegal] with excerpts alone, each kind of which gets so many steps of the model.
// The error says that a window has needed more.
func ByExcerpt(ctx context.Context, ev *evidence.Evidence, offence int, line func(int) int, rules machine.Rules, work int, memory int64) (where string, err error) {
	var lines []string
	for _, time := range byElements(ev, offence, budget.New(ctx, work, memory)) {
		lines = append(lines, fmt.Sprint(line(time)))
	}
	if lines != nil {
		return "from the elements of the calls on lines " + strings.Join(lines, ", "), nil
	}
	b := budget.New(ctx, work, memory)
	if from, ok := byCounts(ev, offence, rules.Atomic, b); ok {
		return fmt.Sprintf("on lines %d to %d, for every count of elements that the lines before allow", line(from), line(offence)), nil
	}
	return "", b.Err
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
	r, err := machine.New(p, nil, rules).Search(p.Steps(), b)
	b.Memory = memory
	return r.End == nil && err == nil
}
