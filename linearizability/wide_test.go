package linearizability_test

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// wideHistory simulates 16 clients that make single enqueues and dequeues on a
// FIFO or priority queue with a backlog of about 1,000. Each call takes effect at
// a random moment between its two lines, so the history is legal.
func wideHistory(kind spec.Op, calls int) *history.History {
	const clients, backlog = 16, 1000
	rng := rand.New(rand.NewPCG(1, uint64(calls)))
	h := &history.History{Header: history.Header{Name: "wide", Source: "simulated"}}
	h.Events = append(make([]history.Event, 0, 2*calls+2),
		history.Event{Kind: history.Call, ID: 1, Call: &spec.Call{ID: 1, Op: kind, Attrs: spec.Attrs{
			ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()}, Capacity: -1,
		}}},
		history.Event{Kind: history.Return, ID: 1})

	type element struct {
		key   int64 // the smallest is taken first
		tuple []tensor.Tensor
	}
	var buffer []element
	var open [clients]struct {
		call   *spec.Call
		result *spec.Result
	}
	lastID, promised := spec.ID(1), 0
	for len(h.Events) < 2*calls+2 {
		client := rng.IntN(clients)
		switch c := &open[client]; {
		case c.call == nil && int(lastID) <= calls:
			lastID++
			c.call = &spec.Call{ID: lastID, Op: spec.QueueDequeue, On: 1}
			if promised--; promised < backlog-rng.IntN(50) {
				promised += 2
				c.call.Op, c.call.Inputs = spec.QueueEnqueue, []tensor.Tensor{tensor.Scalar(int64(lastID))}
			}
			if c.call.Inputs != nil && kind == spec.PriorityQueue {
				priority := (int64(lastID)+rng.Int64N(4*backlog))<<24 + int64(lastID)
				c.call.Inputs = slices.Insert(c.call.Inputs, 0, tensor.Scalar(priority))
			}
			h.Events = append(h.Events, history.Event{Kind: history.Call, ID: lastID, Call: c.call, Client: client})
		case c.call == nil:
		case c.result != nil:
			h.Events = append(h.Events, history.Event{Kind: history.Return, ID: c.call.ID, Result: *c.result})
			c.call, c.result = nil, nil
		case c.call.Op == spec.QueueDequeue:
			c.result, buffer = &spec.Result{Outputs: buffer[0].tuple}, buffer[1:]
		default:
			e, at := element{tuple: c.call.Inputs}, len(buffer)
			if kind == spec.PriorityQueue {
				e.key, _ = tensor.Item[int64](e.tuple[0])
				at, _ = slices.BinarySearchFunc(buffer, e, func(a, b element) int { return int(max(-1, min(1, a.key-b.key))) })
			}
			c.result, buffer = new(spec.Result), slices.Insert(buffer, at, e)
		}
	}
	return h
}
