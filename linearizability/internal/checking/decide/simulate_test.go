package decide_test

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/persistent"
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
	tagged  bool // elements have a string as well

	q             model.Queue
	handles       []spec.ID
	open          []*running
	lastID, calls spec.ID
	values        int64
	balance       int // enqueues less dequeues, when simple
}

type running struct {
	call                               *spec.Call
	arrived, requested, hit, unflushed bool
	result                             *spec.Result
}

// simulate returns a run of about the given number of calls on one queue.
func simulate(rng *rand.Rand, calls spec.ID, clients int, simple bool) *simulation {
	s := &simulation{Rand: rng, h: new(history.History), lastID: 1, handles: []spec.ID{1}, calls: calls}
	s.kind = pick(rng, spec.FIFOQueue, spec.PaddingFIFOQueue, spec.PriorityQueue, spec.RandomShuffleQueue, spec.PriorityQueue, spec.RandomShuffleQueue)
	if simple {
		s.kind = pick(rng, spec.FIFOQueue, spec.PriorityQueue)
	}
	s.atomic, s.simple, s.repeats = s.chance(2), simple, s.chance(4)
	s.free, s.tagged = (s.kind == spec.PriorityQueue || s.kind == spec.RandomShuffleQueue) && s.chance(3), s.chance(4)
	if s.chance(4) {
		s.h.Dialect = spec.TF0
	}
	maker := &spec.Call{ID: 1, Op: s.kind, Attrs: spec.Attrs{
		ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()},
		SharedName: "q", Capacity: pick[int64](rng, 1, 2, 3, 4, 7, -1), Seed: 7,
	}}
	if s.kind == spec.PaddingFIFOQueue {
		maker.Attrs.Shapes[0] = tensor.Partial(-1)
	}
	if s.tagged {
		maker.Attrs.ComponentTypes, maker.Attrs.Shapes = append(maker.Attrs.ComponentTypes, tensor.String), append(maker.Attrs.Shapes, tensor.Partial())
	}
	if s.simple && !s.chance(5) {
		maker.Attrs.Capacity = -1
	} else if capacity := maker.Attrs.Capacity; s.kind == spec.RandomShuffleQueue {
		if maker.Attrs.MinAfterDequeue = pick[int64](rng, 0, 0, 1, 1, 3); capacity > 0 {
			maker.Attrs.MinAfterDequeue %= capacity
		}
	}
	var err error
	if s.q, err = model.NewQueue(*maker, s.h.Dialect); err != nil {
		panic(err)
	}
	s.write(history.Event{Kind: history.Call, ID: 1, Call: maker}, history.Event{Kind: history.Return, ID: 1})
	if !simple && s.chance(4) {
		s.lastID, s.handles = 2, append(s.handles, 2)
		s.write(history.Event{Kind: history.Call, ID: 2, Call: &spec.Call{ID: 2, Op: s.kind, Attrs: maker.Attrs}}, history.Event{Kind: history.Return, ID: 2})
	}

	for range 100 + 12*calls {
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
	call := &spec.Call{ID: s.lastID, On: pick(s.Rand, s.handles...)}
	call.Op = pick(s.Rand, spec.QueueEnqueue, spec.QueueEnqueue, spec.QueueEnqueueMany, spec.QueueEnqueueMany, spec.QueueEnqueueMany,
		spec.QueueDequeue, spec.QueueDequeue, spec.QueueDequeueMany, spec.QueueDequeueMany, spec.QueueDequeueUpTo,
		pick(s.Rand, spec.QueueSize, spec.QueueSize, spec.QueueIsClosed), pick(s.Rand, spec.QueueSize, spec.QueueClose, spec.QueueClose))
	if call.Op == spec.QueueClose && s.lastID < s.calls-12 {
		call.Op = spec.QueueSize // little happens on a closed queue
	}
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
	batch := []tensor.Tensor{tensor.Vector(values...)}
	switch s.kind {
	case spec.PriorityQueue:
		batch = slices.Insert(batch, 0, tensor.Vector(priorities...))
	case spec.PaddingFIFOQueue: // some rows end in zeros, which look like padding
		width, rows := s.IntN(3), []int64(nil)
		for _, value := range values {
			rows = append(rows, []int64{value, s.Int64N(2) * value}[:width]...)
		}
		batch[0], _ = tensor.New(tensor.Shape{n, width}, rows)
	}
	if s.tagged {
		batch = append(batch, tensor.Vector(slices.Repeat([]string{pick(s.Rand, "", "a")}, n)...))
	}
	return batch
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
	s.step(s.q.Arrive(s.q.Admit(r.call)))
}

func (s *simulation) step(q model.Queue, ended []model.Ended) {
	if s.end(q, ended); s.atomic || s.chance(3) {
		s.flush()
	}
}

func (s *simulation) flush() {
	var choose model.Chooser
	if s.free {
		choose = s
	}
	s.end(s.q.Flush(choose))
	for _, r := range s.open {
		r.unflushed = false
	}
}

func (*simulation) Less(_, _ *model.Element) bool { return false }

func (s *simulation) Take(_ model.Waiter, _ persistent.List[*model.Element], n int) int {
	return s.IntN(n)
}

func (s *simulation) end(q model.Queue, ended []model.Ended) {
	s.q = q
	for _, e := range ended {
		s.open[slices.IndexFunc(s.open, func(r *running) bool { return r.call.ID == e.ID })].result = new(e.Result())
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
