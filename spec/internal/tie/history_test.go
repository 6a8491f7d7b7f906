package tie

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// This file puts a trial in the words of package spec. An element is an int64
// scalar, after its priority in a priority queue.

const queueID spec.ID = 1

func callID(id int) spec.ID  { return spec.ID(id) + queueID + 1 }
func tableID(id spec.ID) int { return int(id - queueID - 1) }

func (t trial) constructor() spec.Call {
	return spec.Call{ID: queueID, Op: t.kind, Attrs: spec.Attrs{
		ComponentTypes:  []tensor.DType{tensor.Int64},
		Shapes:          []tensor.PartialShape{tensor.Partial()},
		Capacity:        t.capacity,
		MinAfterDequeue: t.floor,
		Seed:            t.seed,
		Seed2:           t.seed2,
		SharedName:      "q",
	}}
}

func (t trial) call(action token) spec.Call {
	c := spec.Call{ID: callID(action.id), On: queueID}
	single := t.singly && isSingle(action)
	switch word := action.word; {
	case word == "enqueue" && single:
		c.Op, c.Inputs = spec.QueueEnqueue, t.components(action.elements, true)
	case word == "enqueue":
		c.Op, c.Inputs = spec.QueueEnqueueMany, t.components(action.elements, false)
	case word == "many" && single:
		c.Op = spec.QueueDequeue
	case word == "many":
		c.Op, c.Attrs.N = spec.QueueDequeueMany, action.numbers[0]
	case word == "upto":
		c.Op, c.Attrs.N = spec.QueueDequeueUpTo, action.numbers[0]
	case word == "close" || word == "evict":
		c.Op, c.Attrs.CancelPendingEnqueues = spec.QueueClose, word == "evict"
	case word == "size":
		c.Op = spec.QueueSize
	case word == "isclosed":
		c.Op = spec.QueueIsClosed
	}
	return c
}

func (t trial) components(elements []int, single bool) []tensor.Tensor {
	column := func(item func(e int) int64) tensor.Tensor {
		if single {
			return tensor.Scalar(item(elements[0]))
		}
		items := make([]int64, len(elements))
		for i, e := range elements {
			items[i] = item(e)
		}
		return tensor.Vector(items...)
	}
	values := column(func(e int) int64 { return int64(e) })
	if t.kind == spec.PriorityQueue {
		return []tensor.Tensor{column(func(e int) int64 { return t.priorities[e] }), values}
	}
	return []tensor.Tensor{values}
}

// result returns what a call of op that ends as e gives. It has a message only
// for a dequeue that is cancelled or runs short.
func (t trial) result(op spec.Op, e token) spec.Result {
	r := spec.Result{Code: must(status.ParseCode(e.word))}
	dequeues := words[op] == "many" || words[op] == "upto"
	switch {
	case r.Code == status.OutOfRange:
		r.Message = fmt.Sprintf("%s 'q' is closed and has insufficient elements (requested %d, current size %d)",
			t.kind, e.numbers[0], e.numbers[1])
		if t.dialect == spec.TF0 && op == spec.QueueDequeueMany {
			r.Message = strings.Replace(r.Message, "Shuffle", "Suffle", 1)
		}
	case r.Code == status.Cancelled && dequeues:
		r.Message = "Dequeue operation was cancelled"
	case r.Code != status.OK:
	case dequeues:
		r.Outputs = t.components(e.elements, op == spec.QueueDequeue)
	case op == spec.QueueSize:
		r.Outputs = []tensor.Tensor{tensor.Scalar(int32(e.numbers[0]))}
	case op == spec.QueueIsClosed:
		r.Outputs = []tensor.Tensor{tensor.Scalar(e.numbers[0] == 1)}
	}
	return r
}

// history returns the tightest history of t: each call returns as soon as it
// may, and each flush that leaves a call parked is followed by an idle.
func (t trial) history() *history.History {
	constructor := t.constructor()
	events := []history.Event{{Kind: history.Call, ID: queueID, Call: &constructor}, {Kind: history.Return, ID: queueID}}
	var (
		calls   []*spec.Call
		closing []history.Event // a cancelling close returns only after its flush
	)
	for _, s := range t.steps {
		switch id := callID(s.action.id); {
		case s.isCall():
			call := t.call(s.action)
			calls = append(calls, &call)
			events = append(events, history.Event{Kind: history.Call, ID: id, Call: &call, Cancelled: s.cancelled})
		case s.action.word == "cancel":
			events = append(events, history.Event{Kind: history.Cancel, ID: id})
		}
		for _, e := range s.ended {
			call := calls[e.id]
			event := history.Event{Kind: history.Return, ID: call.ID, Result: t.result(call.Op, e)}
			if call.Attrs.CancelPendingEnqueues {
				closing = append(closing, event)
			} else {
				events = append(events, event)
			}
		}
		if t.atomic || s.action.word == "flush" {
			events, closing = append(events, closing...), nil
			if len(s.state) > 1 {
				events = append(events, history.Event{Kind: history.Idle})
			}
		}
	}
	return &history.History{Header: history.Header{Dialect: t.dialect}, Events: events}
}
