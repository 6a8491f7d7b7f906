package workload

import (
	"maps"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// A Situation is a corner in which implementations tend to go wrong. Counting
// them shows whether a run that found nothing looked in the right places.
type Situation string

// The situations that a stepped script reaches whatever the scheduler does.
const (
	EnqueueWoken        Situation = "parked enqueue woken"
	DequeueWoken        Situation = "parked dequeue woken"
	CancelPartFilled    Situation = "cancel of a part-filled batch"
	CancelPartSent      Situation = "cancel of a part-sent batch"
	CancelBehindHead    Situation = "cancel behind a parked head"
	CancelParkedClose   Situation = "cancel of a parked close"
	CancelledEarly      Situation = "call cancelled before arrival"
	CloseBehindEnqueue  Situation = "close behind a parked enqueue"
	CloseCancelsEnqueue Situation = "close that cancels a parked enqueue"
	CloseEndsDequeue    Situation = "close that ends a parked dequeue"
	PutBack             Situation = "put-back"
	PutBackPastCapacity Situation = "put-back past capacity"
	ShortBatch          Situation = "short batch after close"
	HeldByFloor         Situation = "dequeue held back by the floor"
	EndOfSequence       Situation = "end of a sequence"
	Restore             Situation = "restore of a checkpoint"
	LongSum             Situation = "sum of five or more optionals"
	Refused             Situation = "invalid call"
)

// The situations that take a race.
const (
	CancelRacingCompletion Situation = "cancel racing completion"
	CancelTooLate          Situation = "cancel that came too late"
	CloseRacingEnqueue     Situation = "close racing an enqueue"
	RacingConstructors     Situation = "constructors racing for a name"
	RacingReads            Situation = "reads racing on one iterator"
	ReadRacingCheckpoint   Situation = "read racing a save or restore"
	RacingCounter          Situation = "calls racing on one counter"
)

// Deterministic returns the situations that stepped scripts of a family reach
// sooner or later, when all ops are allowed.
func Deterministic(f Family, d spec.Dialect) []Situation {
	switch f {
	case Datasets:
		return []Situation{EndOfSequence, Restore, CancelledEarly}
	case Counters:
		return []Situation{CancelledEarly}
	case Optionals:
		return []Situation{LongSum, Refused}
	}
	all := []Situation{
		EnqueueWoken, DequeueWoken, CancelPartSent, CancelBehindHead, CancelParkedClose,
		CancelledEarly, CloseBehindEnqueue, CloseCancelsEnqueue, CloseEndsDequeue,
	}
	if f != Priority { // whose parked dequeues hold nothing
		all = append(all, CancelPartFilled)
		if d == spec.TF2 {
			all = append(all, PutBack, PutBackPastCapacity, ShortBatch)
		}
	}
	if f == Shuffle {
		all = append(all, HeldByFloor)
	}
	return all
}

// Situations returns the situations that the well-formed history h reached, each
// once and in order. Those that depend on the state of a queue count only up to
// the first race, after which that state is not known for sure.
func Situations(h *history.History) []Situation {
	w := watcher{seen: map[Situation]bool{}, calls: map[spec.ID]*spec.Call{}, cancelled: map[spec.ID]bool{}, state: model.New(h.Dialect)}
	for _, e := range h.Events {
		w.watch(e)
	}
	maps.DeleteFunc(w.seen, func(_ Situation, reached bool) bool { return !reached })
	return slices.Sorted(maps.Keys(w.seen))
}

type watcher struct {
	seen      map[Situation]bool
	calls     map[spec.ID]*spec.Call
	cancelled map[spec.ID]bool
	moving    []history.Event // the calls and cancels that may not have taken effect yet
	raced     bool
	state     model.State // until raced
}

func (w *watcher) note(s Situation, reached bool) { w.seen[s] = w.seen[s] || reached }

func (w *watcher) watch(e history.Event) {
	switch e.Kind {
	case history.Idle:
		w.moving = nil
	case history.Return:
		w.moving = slices.DeleteFunc(w.moving, func(m history.Event) bool { return m.ID == e.ID })
		w.returned(w.calls[e.ID], e.Result)
	case history.Call, history.Cancel:
		step := script.Step{Cancel: e.ID}
		if e.Kind == history.Call {
			w.calls[e.ID], step = e.Call, script.Step{Call: *e.Call, Cancelled: e.Cancelled}
			w.note(CancelledEarly, e.Cancelled)
		} else if w.calls[e.ID] == nil {
			return // it has returned
		}
		w.cancelled[e.ID] = e.Kind == history.Cancel
		for _, m := range w.moving {
			w.raced = true
			w.overlap(e, m)
			w.overlap(m, e)
		}
		w.moving = append(w.moving, e)
		if !w.raced {
			w.step(step, w.calls[e.ID])
		}
	}
}

func (w *watcher) returned(c *spec.Call, r spec.Result) {
	ok := r.Code == status.OK
	w.note(Refused, r.Code == status.InvalidArgument)
	w.note(EndOfSequence, c.Op == spec.IteratorGetNext && r.Code == status.OutOfRange)
	w.note(Restore, c.Op == spec.DeserializeIterator && ok)
	w.note(LongSum, c.Op == spec.AddN && len(c.Inputs) >= 5 && ok)
	w.note(ShortBatch, c.Op == spec.QueueDequeueUpTo && len(r.Outputs) > 0 && r.Outputs[0].Rank() > 0 && int64(r.Outputs[0].Dim(0)) < c.Attrs.N)
	w.note(CancelTooLate, w.raced && w.cancelled[c.ID] && ok && puts(c) != takes(c))
	if c.Op.Makes() != spec.Queue { // a constructor is kept for its capacity
		delete(w.calls, c.ID)
	}
}

func puts(c *spec.Call) bool  { return slices.Contains(enqueues, c.Op) }
func takes(c *spec.Call) bool { return slices.Contains(dequeues, c.Op) }

// overlap notes what it means that two steps were under way at once.
func (w *watcher) overlap(first, second history.Event) {
	a, b := w.calls[first.ID], w.calls[second.ID]
	switch {
	case second.Kind == history.Cancel || a.On != b.On:
	case first.Kind == history.Cancel:
		w.note(CancelRacingCompletion, puts(a) && takes(b) || takes(a) && puts(b))
	default:
		w.note(CloseRacingEnqueue, a.Op == spec.QueueClose && puts(b))
		w.note(RacingConstructors, a.Attrs.SharedName != "" && a.Attrs.SharedName == b.Attrs.SharedName)
		w.note(RacingReads, slices.Contains(reads, a.Op) && slices.Contains(reads, b.Op))
		w.note(ReadRacingCheckpoint, slices.Contains(reads, a.Op) && (b.Op == spec.SerializeIterator || b.Op == spec.DeserializeIterator))
		w.note(RacingCounter, a.Op.On() == spec.Counter)
	}
}

// step takes a step that makes or cancels call c, and notes what it does to c's queue.
func (w *watcher) step(step script.Step, c *spec.Call) {
	if c.Op.On() != spec.Queue && c.Op.Makes() != spec.Queue {
		return
	}
	before, onQueue := w.state.Queue(c.On)
	var ended []model.Ended
	w.state, ended = step.Apply(w.state)
	if !onQueue {
		return
	}
	after, _ := w.state.Queue(c.On)
	attrs := w.calls[c.On].Attrs
	endedWith := func(waiter *model.Waiter, code status.Code) bool {
		return slices.ContainsFunc(ended, func(e model.Ended) bool { return e.ID == waiter.ID && e.Result().Code == code })
	}

	for i, waiter := range before.Enqueuers.Slice() {
		victim, call := waiter.ID == step.Cancel, w.calls[waiter.ID]
		w.note(EnqueueWoken, endedWith(waiter, status.OK))
		w.note(CancelBehindHead, victim && i > 0)
		w.note(CancelParkedClose, victim && waiter.Op == spec.QueueClose)
		w.note(CancelPartSent, victim && call != nil && call.Op == spec.QueueEnqueueMany && len(waiter.ToGo) < call.Inputs[0].Dim(0))
		w.note(CloseCancelsEnqueue, step.Call.Attrs.CancelPendingEnqueues && endedWith(waiter, status.Cancelled))
	}
	for i, waiter := range before.Dequeuers.Slice() {
		victim := waiter.ID == step.Cancel
		w.note(DequeueWoken, endedWith(waiter, status.OK))
		w.note(CancelBehindHead, victim && i > 0)
		w.note(CancelPartFilled, victim && waiter.Held.Len() > 0)
		w.note(CloseEndsDequeue, endedWith(waiter, status.OutOfRange))
		w.note(PutBack, endedWith(waiter, status.OutOfRange) && after.Buffer.Len() > before.Buffer.Len())
	}
	w.note(CloseBehindEnqueue, step.Call.Op == spec.QueueClose && after.Enqueuers.Len() > before.Enqueuers.Len())
	w.note(PutBackPastCapacity, attrs.Capacity >= 0 && int64(after.Buffer.Len()) > attrs.Capacity)
	w.note(HeldByFloor, attrs.MinAfterDequeue > 0 && after.Dequeuers.Len() > 0 && after.Buffer.Len() > 0)
}
