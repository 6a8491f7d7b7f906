package decide_test

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// swapResults returns h with the results of two dequeues that delivered exchanged.
func swapResults(rng *rand.Rand, h *history.History) *history.History {
	events := slices.Clone(h.Events)
	var delivered []*spec.Result
	for i := range events {
		if outputs := events[i].Result.Outputs; len(outputs) > 0 && outputs[0].DType() == tensor.Int64 {
			delivered = append(delivered, &events[i].Result)
		}
	}
	if len(delivered) < 2 {
		return alter(rng, h)
	}
	order := rng.Perm(len(delivered))
	a, b := delivered[order[0]], delivered[order[1]]
	*a, *b = *b, *a
	return &history.History{Header: h.Header, Events: events}
}

// addOddCall returns h with one more call, of a kind that a simulation never
// makes: a second constructor, a bad argument, or a result of the wrong type. It
// may start cancelled, be cancelled, or never return.
func addOddCall(rng *rand.Rand, h *history.History) *history.History {
	const id = 100
	call, result := spec.Call{On: 1}, spec.Result{Code: status.InvalidArgument}
	switch maker := *h.Events[0].Call; rng.IntN(8) {
	case 0:
		call.Op, call.Inputs = spec.QueueEnqueue, []tensor.Tensor{tensor.Scalar("x")}
	case 1:
		call.Op, call.Inputs = spec.QueueEnqueueMany, []tensor.Tensor{tensor.Vector[int32](1, 2)}
	case 2:
		call.Op, call.Attrs.N = spec.QueueDequeueMany, -1
	case 3:
		call.Op = spec.QueueDequeue
		result = spec.Result{Outputs: []tensor.Tensor{pick(rng, tensor.Scalar("x"), tensor.Vector[int64](1))}}
	default:
		call, result.Code = maker, pick(rng, status.OK, status.InvalidArgument)
		call.Attrs.Seed = pick[int64](rng, 0, 7)
		call.Attrs.Capacity = pick(rng, 9, maker.Attrs.Capacity, maker.Attrs.Capacity)
		call.Attrs.ComponentTypes = []tensor.DType{pick(rng, tensor.Int32, tensor.Int64, tensor.Int64)}
	}
	call.ID = id
	added := []history.Event{{Kind: history.Call, ID: id, Call: &call, Cancelled: rng.IntN(8) == 0}}
	if rng.IntN(4) == 0 {
		added = append(added, history.Event{Kind: history.Cancel, ID: id})
	}
	if (added[0].Cancelled || len(added) > 1) && rng.IntN(3) > 0 {
		result = spec.Result{Code: status.Cancelled}
	}
	if rng.IntN(5) > 0 {
		added = append(added, history.Event{Kind: history.Return, ID: id, Result: result})
	}
	events, at := slices.Clone(h.Events), 2+rng.IntN(len(h.Events)-1)
	if call.On == 0 && rng.IntN(2) == 0 {
		at = 1 // racing the first constructor
	}
	for _, e := range added {
		events = slices.Insert(events, at, e)
		at = min(len(events), at+1+rng.IntN(5))
	}
	return &history.History{Header: h.Header, Events: events}
}

// alter returns h with one thing changed, which may or may not make it illegal.
func alter(rng *rand.Rand, h *history.History) *history.History {
	for {
		events := slices.Clone(h.Events)
		i, j := 2+rng.IntN(len(events)-2), 2+rng.IntN(len(events)-2)
		a, b := &events[i], &events[j]
		returns := a.Kind == history.Return && b.Kind == history.Return
		switch how := rng.IntN(8); {
		case how == 0 && returns && i != j:
			a.Result = b.Result
		case how == 1 && returns:
			a.Result = spec.Result{Code: pick(rng, status.OK, status.Cancelled, status.OutOfRange)}
		case how == 2 && returns && len(a.Result.Outputs) > 0 && a.Result.Outputs[0].Len() > 1 && !slices.ContainsFunc(a.Result.Outputs, isScalar):
			a.Result.Outputs = reversed(a.Result.Outputs)
		case how == 2 && a.Kind == history.Return && len(a.Result.Outputs) == 1 && a.Result.Outputs[0].DType() == tensor.Int32:
			a.Result.Outputs = []tensor.Tensor{tensor.Scalar(rng.Int32N(6))}
		case how == 3 || how == 4:
			moved := *a
			events = slices.Insert(slices.Delete(events, i, i+1), j, moved)
		case how == 5 && a.Kind != history.Call && rng.IntN(3) == 0:
			events = slices.Delete(events, i, i+1)
		case how == 6 && rng.IntN(2) == 0:
			events = slices.Insert(events, i, history.Event{Kind: history.Idle})
		case how == 7 && rng.IntN(8) == 0:
			events = events[:i+1]
		default:
			continue
		}
		if altered := (&history.History{Header: h.Header, Events: events}); altered.Validate() == nil {
			return altered
		}
	}
}

func isScalar(t tensor.Tensor) bool { return t.Rank() == 0 }

func reversed(batch []tensor.Tensor) (out []tensor.Tensor) {
	for _, t := range batch {
		var rows []tensor.Tensor
		for i := range t.Dim(0) {
			rows = append(rows, t.Row(t.Dim(0)-1-i))
		}
		t, _ = tensor.Stack(rows)
		out = append(out, t)
	}
	return out
}
