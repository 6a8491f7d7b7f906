package blocking

import (
	"fmt"
	"math"
	"slices"
	"time"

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
const never = math.MaxInt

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

// A Violation says where a history breaks the rules.
type Violation struct {
	Event   int // index in the history's events
	Summary string
	State   string // the queue just before
	Rule    string
}

// Check judges a history of one queue with at most one Close, up to the last
// point at which the queue is idle or no call is open. It returns nil if that is
// legal, and also if there was no verdict within the timeout, when decided is false.
func Check(h *history.History, rules Rules, timeout time.Duration) (v *Violation, decided bool) {
	m, steps := read(settled(h.Events), rules)
	operations := make([]porcupine.Operation, len(steps))
	for i, c := range steps {
		operations[i] = porcupine.Operation{Input: c, Call: int64(c.earliest), Return: int64(c.returned)}
	}
	verdict, info := porcupine.CheckOperationsVerbose(porcupine.Model{
		Init: func() any { return state{} },
		Step: func(s, c, _ any) (bool, any) {
			next, refused := m.step(s.(state), c.(*call))
			return refused == nil, next
		},
		Equal: func(s, t any) bool { return s.(state).equal(t.(state)) },
	}, operations, timeout)
	if verdict != porcupine.Illegal {
		return nil, verdict == porcupine.Ok
	}

	// Of the orders that porcupine could not extend, explain the one that gets
	// furthest into the history.
	v = m.explain(steps, nil)
	for _, order := range slices.SortedFunc(slices.Values(info.PartialLinearizations()[0]), slices.Compare) {
		if w := m.explain(steps, order); v == nil || w != nil && w.Event >= v.Event {
			v = w
		}
	}
	return v, true
}

// explain takes the steps in the given order, and says why the first of the
// rest to return cannot come next. It returns nil if it can.
func (m *model) explain(steps []*call, order []int) *Violation {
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
	return &Violation{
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
func read(events []history.Event, rules Rules) (*model, []*call) {
	m := &model{Rules: rules, close: &call{called: never, returned: never}}
	var steps, open []*call
	rest := func(now int) {
		for _, c := range open {
			c.firstParked, c.earliest = min(c.firstParked, now), now+1
		}
		steps = append(steps, &call{op: idle, called: now, earliest: now, returned: now, open: slices.Clone(open)})
	}
	for now, e := range events {
		i := slices.IndexFunc(open, func(c *call) bool { return c.id == e.ID })
		switch {
		case e.Kind == history.Idle:
			rest(now)
		case e.Kind == history.Call && e.Call.Op == spec.FIFOQueue:
			m.capacity = int(e.Call.Attrs.Capacity)
		case e.Kind == history.Call:
			c := &call{id: e.ID, op: op(e.Call.Op), value: number(e.Call.Inputs),
				called: now, earliest: now, cancelled: never, returned: never, firstParked: never}
			if e.Cancelled {
				c.cancelled = now
			}
			if c.op == closeQueue {
				m.close = c
			}
			open = append(open, c)
		case i < 0: // the constructor's return, or a cancel that came too late
		case e.Kind == history.Cancel:
			open[i].cancelled = min(open[i].cancelled, now)
		case e.Kind == history.Return:
			c := open[i]
			c.returned, c.failed = now, e.Result.Code != status.OK
			if c.op != put {
				c.value = number(e.Result.Outputs)
			}
			if reason := min(c.cancelled, m.close.called); c.failed && reason < now {
				c.earliest = max(c.earliest, reason) // it keeps its place in line until then
			}
			steps, open = append(steps, c), slices.Delete(open, i, i+1)
		}
	}
	if len(open) == 0 {
		rest(len(events)) // refuses a rendezvous that is left half done
	}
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
