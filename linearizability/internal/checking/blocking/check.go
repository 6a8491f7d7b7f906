package blocking

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/checking/part"

	"github.com/anishathalye/porcupine"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// An op is what a step of the model does.
type op string

const (
	put        = op(spec.QueueEnqueue)
	get        = op(spec.QueueDequeue)
	closeQueue = op(spec.QueueClose)
	length     = op(spec.QueueSize)
	idle       = op("idle")
)

// never is the time of what did not happen. Other times are indexes of events.
const never = part.Never

// A call is all that a history says about one call, or about one idle.
type call struct {
	id     spec.ID
	op     op
	value  int // what was put, got or counted
	failed bool

	called, cancelled, returned int
	firstParked                 int // the first idle at which it was open
	earliest                    int // when it can first have taken effect

	open []*call // for an idle: the calls that are parked
}

// Judge judges a history of one queue with at most one Close, up to the last
// point at which the queue is idle or no call is open.
func (r Rules) Judge(_ context.Context, h *history.History) (linearizability.Report, error) {
	m, steps := read(h, r)
	switch porcupine.CheckOperationsTimeout(m.porcupine(), operations(steps), linearizability.DefaultTimeout) {
	case porcupine.Ok:
		return linearizability.Report{Verdict: linearizability.Legal}, nil
	case porcupine.Illegal:
		return linearizability.Report{Verdict: linearizability.Illegal}, nil
	}
	return linearizability.Report{Reason: fmt.Sprint("the search reached its time limit of ", linearizability.DefaultTimeout)}, nil
}

func operations(steps []*call) []porcupine.Operation {
	operations := make([]porcupine.Operation, len(steps))
	for i, c := range steps {
		operations[i] = porcupine.Operation{Input: c, Call: int64(c.earliest), Return: int64(c.returned)}
	}
	return operations
}

func (m *model) porcupine() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return state{} },
		Step: func(s, c, _ any) (bool, any) {
			next, refused := m.step(s.(state), c.(*call))
			return refused == nil, next
		},
		Equal: func(s, t any) bool { return s.(state).equal(t.(state)) },
	}
}

// Explain says why a history is illegal. Of the orders that porcupine could not
// extend, it takes the one that gets furthest into the history.
func (r Rules) Explain(_ context.Context, h *history.History) linearizability.Report {
	m, steps := read(h, r)
	_, info := porcupine.CheckOperationsVerbose(m.porcupine(), operations(steps), 0)
	return linearizability.Report{Verdict: linearizability.Illegal, Violation: m.furthest(steps, info.PartialLinearizations()[0], len(h.Events)-1)}
}

func (m *model) furthest(steps []*call, orders [][]int, last int) (v *linearizability.Violation) {
	for _, order := range slices.SortedFunc(slices.Values(append(orders, nil)), slices.Compare) {
		if w := m.explain(steps, order); v == nil || w != nil && w.Event >= v.Event {
			v = w
		}
	}
	return cmp.Or(v, &linearizability.Violation{Event: last, Summary: "no order of the calls explains this history"})
}

// explain takes the steps in the given order, and says why the first of the
// rest to return cannot come next. It returns nil if it can.
func (m *model) explain(steps []*call, order []int) *linearizability.Violation {
	var s state
	for _, i := range order {
		s, _ = m.step(s, steps[i])
	}
	next := 0
	for slices.Contains(order, next) {
		next++
	}
	_, refused := m.step(s, steps[next])
	if refused == nil {
		return nil
	}
	return &linearizability.Violation{
		Event:   min(steps[next].returned, refused.call.returned),
		Summary: fmt.Sprintf("call %d %s", refused.call.id, refused.what),
		State:   s.String(),
		Rule:    refused.rule,
	}
}

// settled returns the events up to the last point at which nothing is running.
func settled(events []history.Event) []history.Event {
	end, open := 0, 0
	for i, e := range events {
		switch e.Kind {
		case history.Call:
			open++
		case history.Return:
			open--
		}
		if open == 0 || e.Kind == history.Idle {
			end = i + 1
		}
	}
	return events[:end]
}

// read returns the model of the queue, and its steps in the order of their
// returns. A call that never returned was parked at the end, and has no step.
func read(h *history.History, rules Rules) (*model, []*call) {
	m := &model{Rules: rules, close: &call{called: never, returned: never}}
	events := settled(h.Events)
	parts := part.Split(&history.History{Events: events})
	if len(parts) == 0 {
		return m, nil
	}
	m.capacity = int(parts[0].Calls[0].Attrs.Capacity)
	var steps, calls []*call
	for _, p := range parts[0].Calls[1:] {
		c := &call{id: p.ID, op: op(p.Op), value: number(p.Inputs),
			called: p.Called, earliest: p.Called, cancelled: p.Cancelled, returned: p.Returned, firstParked: never}
		if p.PreCancelled {
			c.cancelled = p.Called
		}
		if c.op == closeQueue {
			m.close = c
		}
		if calls = append(calls, c); p.Seen != nil {
			c.failed, c.value = p.Seen.Code != status.OK, cmp.Or(c.value, number(p.Seen.Outputs))
			steps = append(steps, c)
		}
	}
	idles := parts[0].Idles
	if len(steps) == len(calls) {
		idles = append(idles, part.Idle{At: len(events)}) // refuses a rendezvous that is left half done
	}
	for _, at := range idles {
		rest := &call{op: idle, called: at.At, earliest: at.At, returned: at.At}
		for _, c := range calls {
			if c.called < at.At && at.At < c.returned {
				c.firstParked, c.earliest, rest.open = min(c.firstParked, at.At), at.At+1, append(rest.open, c)
			}
		}
		steps = append(steps, rest)
	}
	for _, c := range calls {
		if reason := min(c.cancelled, m.close.called); c.failed && reason < c.returned {
			c.earliest = max(c.earliest, reason) // it keeps its place in line until then
		}
	}
	slices.SortFunc(steps, func(a, b *call) int { return cmp.Compare(a.returned, b.returned) })
	return m, steps
}

// number returns the integer that a call's inputs or outputs hold, or 0.
func number(tensors []tensor.Tensor) int {
	if len(tensors) == 0 {
		return 0
	}
	n, _ := tensor.Item[int64](tensors[0]) // Subject and the scripts make only int64 scalars
	return int(n)
}
