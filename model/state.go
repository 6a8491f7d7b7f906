package model

import (
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/status"
)

// A State is everything that the calls of one history have made. The zero value
// has no resources, in dialect tf2.
type State struct {
	dialect spec.Dialect
	queues  persistent.Map[int, Queue] // numbered in the order of their making
	made    int
	handles persistent.Map[spec.ID, int]   // the constructor calls, each with its queue
	names   persistent.Map[[2]string, int] // by container and shared name
	busy    []int                          // the queues with a parked call, ascending
	data    Data
}

// New returns the state with no resources.
func New(dialect spec.Dialect) State { return State{dialect: dialect} }

// Arrive is the step in which a call reaches its resource. A call that is
// already cancelled ends CANCELLED with no effect, whatever its op. Only a call
// on a queue can be left parked.
func (s State) Arrive(call spec.Call, cancelled bool) (State, []Ended) {
	var result spec.Result
	i, onQueue := s.handles.Get(call.On)
	switch {
	case cancelled:
		result.Code = status.Cancelled
	case call.Op.Makes() == spec.Queue:
		s, result = s.makeQueue(call)
	case onQueue:
		q := s.queue(i)
		q, ended := q.Arrive(q.Admit(&call))
		return s.with(i, q), ended
	case call.Op.On() == spec.Queue:
		code := status.NotFound
		if _, made := s.data.Resources.Get(call.On); made {
			code = status.InvalidArgument
		}
		result = spec.ResultOf(nil, status.Errorf(code, "call %d made no queue", call.On))
	default:
		s.data, result = s.data.Step(call)
		// Data knows no queue, so it takes one for a handle that does not exist.
		_, known := s.data.Resources.Get(call.On)
		if _, isQueue := s.handles.Get(call.Attrs.Checkpoint); isQueue && known && result.Code == status.NotFound {
			result = spec.ResultOf(nil, badArgument("call %d made a queue, not a checkpoint", call.Attrs.Checkpoint))
		}
	}
	return s, []Ended{{ID: call.ID, result: result}}
}

// makeQueue looks up or creates the queue of a constructor call. A queue
// without a name is always new.
func (s State) makeQueue(call spec.Call) (State, spec.Result) {
	name := [2]string{call.Attrs.Container, call.Attrs.SharedName}
	i, exists := s.names.Get(name)
	if !exists {
		q, err := NewQueue(call, s.dialect)
		if err != nil {
			return s, spec.ResultOf(nil, err)
		}
		i, s.made, s.queues = s.made, s.made+1, s.queues.Set(s.made, q)
		if call.Attrs.SharedName != "" {
			s.names = s.names.Set(name, i)
		}
	} else if err := s.queue(i).Share(call); err != nil {
		return s, spec.ResultOf(nil, err)
	}
	s.handles = s.handles.Set(call.ID, i)
	return s, spec.Result{}
}

// Cancel is [Queue.Cancel] on the queue where the call is parked, if any.
func (s State) Cancel(id spec.ID) (State, []Ended) {
	for _, i := range s.busy {
		if q, ended := s.queue(i).Cancel(id); ended != nil {
			return s.with(i, q), ended
		}
	}
	return s, nil
}

// Flush is [Queue.Flush] on every queue.
func (s State) Flush() (State, []Ended) {
	var all []Ended
	for _, i := range s.busy {
		q, ended := s.queue(i).Flush(nil)
		s, all = s.with(i, q), append(all, ended...)
	}
	return s, all
}

// Queue returns the queue that call id made or shared, if there is one.
func (s State) Queue(id spec.ID) (q Queue, ok bool) {
	if i, ok := s.handles.Get(id); ok {
		return s.queue(i), true
	}
	return Queue{}, false
}

func (s State) queue(i int) Queue {
	q, _ := s.queues.Get(i)
	return q
}

func (s State) with(i int, q Queue) State {
	s.queues = s.queues.Set(i, q)
	switch at, was := slices.BinarySearch(s.busy, i); {
	case was && q.Enqueuers.Len()+q.Dequeuers.Len() == 0:
		s.busy = slices.Concat(s.busy[:at], s.busy[at+1:])
	case !was && q.Enqueuers.Len()+q.Dequeuers.Len() > 0:
		s.busy = slices.Concat(s.busy[:at], []int{i}, s.busy[at:])
	}
	return s
}
