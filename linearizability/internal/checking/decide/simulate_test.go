package decide_test

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A simulation runs the model under a random scheduler, which makes a history
// that is legal by construction.
type simulation struct {
	*rand.Rand
	h *history.History

	kind    spec.Op
	atomic  bool // flush with every step
	free    bool // pick any allowed element
	simple  bool // single enqueues and dequeues only, which all return
	repeats bool // values may be offered twice

	q       model.Queue
	open    []*running
	lastID  spec.ID
	values  int64
	balance int // enqueues less dequeues, when simple
}

type running struct {
	call                               *spec.Call
	arrived, requested, hit, unflushed bool
	result                             *spec.Result
}

func simulate(rng *rand.Rand, simple bool) *simulation {
	s := &simulation{Rand: rng, h: new(history.History), lastID: 1}
	s.kind = pick(rng, spec.FIFOQueue, spec.FIFOQueue, spec.PriorityQueue, spec.RandomShuffleQueue)
	if simple {
		s.kind = pick(rng, spec.FIFOQueue, spec.PriorityQueue)
	}
	s.atomic, s.simple, s.repeats = s.chance(2), simple, s.chance(4)
	s.free = s.kind != spec.FIFOQueue && s.chance(3)
	if s.chance(4) {
		s.h.Dialect = spec.TF0
	}
	maker := &spec.Call{ID: 1, Op: s.kind, Attrs: spec.Attrs{
		ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()},
		SharedName: "q", Capacity: pick[int64](rng, 1, 2, 3, 4, -1), Seed: 7,
	}}
	if s.simple && !s.chance(5) {
		maker.Attrs.Capacity = -1
	} else if s.kind == spec.RandomShuffleQueue && maker.Attrs.Capacity != 1 {
		maker.Attrs.MinAfterDequeue = s.Int64N(2)
	}
	var err error
	if s.q, err = model.NewQueue(*maker, s.h.Dialect); err != nil {
		panic(err)
	}
	s.write(history.Event{Kind: history.Call, ID: 1, Call: maker}, history.Event{Kind: history.Return, ID: 1})

	calls, clients := spec.ID(4+s.IntN(8)), 2+s.IntN(3)
	for range 200 {
		switch choice := s.IntN(20); {
		case choice < 6 && s.lastID <= calls && len(s.open) < clients:
			s.start()
		case choice == 6 && !s.simple && len(s.open) > 0 && s.lastID <= calls && s.chance(2):
			s.idle()
		case choice == 7:
			s.flush()
		case len(s.open) > 0:
			s.move(pick(rng, s.open...))
		}
	}
	return s
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func (s *simulation) chance(oneIn int) bool { return s.IntN(oneIn) == 0 }

func (s *simulation) write(events ...history.Event) { s.h.Events = append(s.h.Events, events...) }

func (s *simulation) start() {
	s.lastID++
	call := &spec.Call{ID: s.lastID, On: 1}
	call.Op = pick(s.Rand, spec.QueueEnqueue, spec.QueueEnqueue, spec.QueueEnqueueMany, spec.QueueEnqueueMany, spec.QueueEnqueueMany,
		spec.QueueDequeue, spec.QueueDequeue, spec.QueueDequeueMany, spec.QueueDequeueMany, spec.QueueDequeueUpTo,
		pick(s.Rand, spec.QueueSize, spec.QueueSize, spec.QueueIsClosed), pick(s.Rand, spec.QueueSize, spec.QueueClose, spec.QueueClose))
	if s.simple {
		if call.Op, s.balance = spec.QueueEnqueue, s.balance+1; s.balance > 1 && s.chance(2) {
			call.Op, s.balance = spec.QueueDequeue, s.balance-2
		}
	}
	n := pick(s.Rand, 0, 1, 2, 2, 2, 3, 3, 4)
	switch call.Op {
	case spec.QueueEnqueue:
		for _, batch := range s.batch(1) {
			call.Inputs = append(call.Inputs, batch.Row(0))
		}
	case spec.QueueEnqueueMany:
		call.Inputs = s.batch(n)
	case spec.QueueDequeueMany, spec.QueueDequeueUpTo:
		call.Attrs.N = int64(n)
	case spec.QueueClose:
		call.Attrs.CancelPendingEnqueues = s.chance(2)
	}
	r := &running{call: call, hit: !s.simple && s.chance(30)}
	s.open = append(s.open, r)
	s.write(history.Event{Kind: history.Call, ID: call.ID, Call: call, Cancelled: r.hit})
}

func (s *simulation) batch(n int) []tensor.Tensor {
	priorities, values := make([]int64, n), make([]int64, n)
	for i := range n {
		if !s.repeats || s.chance(2) {
			s.values++
		}
		priorities[i], values[i] = s.values*7%11, s.values
		if s.lastID%2 == 0 && s.free == s.atomic {
			priorities[i] %= 3
		}
	}
	if s.kind == spec.PriorityQueue {
		return []tensor.Tensor{tensor.Vector(priorities...), tensor.Vector(values...)}
	}
	return []tensor.Tensor{tensor.Vector(values...)}
}

// move lets one thing happen to an open call.
func (s *simulation) move(r *running) {
	switch {
	case !r.requested && !s.simple && s.chance(12):
		r.requested = true
		s.write(history.Event{Kind: history.Cancel, ID: r.call.ID})
	case r.requested && !r.hit && s.chance(2):
		s.hit(r)
	case !r.arrived:
		s.arrive(r)
	case r.result != nil && !r.unflushed:
		s.write(history.Event{Kind: history.Return, ID: r.call.ID, Result: *r.result})
		s.open = slices.DeleteFunc(s.open, func(other *running) bool { return other == r })
	}
}

func (s *simulation) hit(r *running) {
	r.hit = true
	s.step(s.q.Cancel(r.call.ID))
}

func (s *simulation) arrive(r *running) {
	if r.arrived = true; r.hit {
		r.result = &spec.Result{Code: status.Cancelled}
		return
	}
	r.unflushed = r.call.Attrs.CancelPendingEnqueues
	s.step(s.q.Arrive(*r.call))
}

func (s *simulation) step(q model.Queue, ended []model.Ended) {
	if s.end(q, ended); s.atomic || s.chance(3) {
		s.flush()
	}
}

func (s *simulation) flush() {
	var choose model.Chooser
	if s.free {
		choose = func(_ model.Waiter, allowed []*model.Element) int { return s.IntN(len(allowed)) }
	}
	s.end(s.q.FlushChoosing(choose))
	for _, r := range s.open {
		r.unflushed = false
	}
}

func (s *simulation) end(q model.Queue, ended []model.Ended) {
	s.q = q
	for _, e := range ended {
		s.open[slices.IndexFunc(s.open, func(r *running) bool { return r.call.ID == e.ID })].result = &e.Result
	}
}

func (s *simulation) idle() {
	for _, r := range s.open {
		if !r.arrived {
			s.arrive(r)
		}
		if r.requested && !r.hit {
			s.hit(r)
		}
	}
	s.flush()
	s.open = slices.DeleteFunc(s.open, func(r *running) bool {
		if r.result != nil {
			s.write(history.Event{Kind: history.Return, ID: r.call.ID, Result: *r.result})
		}
		return r.result != nil
	})
	s.write(history.Event{Kind: history.Idle})
}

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
		case how == 2 && returns && len(a.Result.Outputs) > 0 && a.Result.Outputs[0].Len() > 1:
			a.Result.Outputs = reversed(a.Result.Outputs)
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

func reversed(batch []tensor.Tensor) (out []tensor.Tensor) {
	for _, t := range batch {
		items, _ := tensor.Items[int64](t)
		slices.Reverse(items)
		out = append(out, tensor.Vector(items...))
	}
	return out
}
