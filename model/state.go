package model

import (
	"maps"
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// A State is everything that the calls of one history have made. The zero value
// has no resources, in dialect tf2.
type State struct {
	dialect spec.Dialect
	queues  []Queue
	handles map[spec.ID]int // the constructor calls, each with its index in queues
	data    Data
}

// New returns the state with no resources.
func New(dialect spec.Dialect) State { return State{dialect: dialect} }

// Arrive is the step in which a call reaches its resource. A call that is
// already cancelled ends CANCELLED with no effect, whatever its op. Only a call
// on a queue can be left parked.
func (s State) Arrive(call spec.Call, cancelled bool) (State, []Ended) {
	var result spec.Result
	i, onQueue := s.handles[call.On]
	switch {
	case cancelled:
		result.Code = status.Cancelled
	case call.Op.Makes() == spec.Queue:
		s, result = s.makeQueue(call)
	case onQueue:
		q, ended := s.queues[i].Arrive(call)
		return s.with(i, q), ended
	case call.Op.On() == spec.Queue:
		code := status.NotFound
		if _, made := s.data.resources.Get(call.On); made {
			code = status.InvalidArgument
		}
		result = spec.ResultOf(nil, status.Errorf(code, "call %d made no queue", call.On))
	default:
		s.data, result = s.data.Step(call)
		// Data knows no queue, so it takes one for a handle that does not exist.
		_, known := s.data.resources.Get(call.On)
		if _, isQueue := s.handles[call.Attrs.Checkpoint]; isQueue && known && result.Code == status.NotFound {
			result = spec.ResultOf(nil, refuse("call %d made a queue, not a checkpoint", call.Attrs.Checkpoint))
		}
	}
	return s, []Ended{{call.ID, result}}
}

// makeQueue looks up or creates the queue of a constructor call. A queue
// without a name is always new.
func (s State) makeQueue(call spec.Call) (State, spec.Result) {
	i := slices.IndexFunc(s.queues, func(q Queue) bool {
		return q.config.name != "" && q.config.name == call.Attrs.SharedName && q.config.container == call.Attrs.Container
	})
	if i < 0 {
		q, err := NewQueue(call, s.dialect)
		if err != nil {
			return s, spec.ResultOf(nil, err)
		}
		i, s.queues = len(s.queues), append(slices.Clip(s.queues), q)
	} else if err := s.queues[i].Share(call); err != nil {
		return s, spec.ResultOf(nil, err)
	}
	handles := map[spec.ID]int{call.ID: i}
	maps.Copy(handles, s.handles)
	s.handles = handles
	return s, spec.Result{}
}

// Cancel is [Queue.Cancel] on the queue where the call is parked, if any.
func (s State) Cancel(id spec.ID) (State, []Ended) {
	for i, q := range s.queues {
		if q, ended := q.Cancel(id); ended != nil {
			return s.with(i, q), ended
		}
	}
	return s, nil
}

// Flush is [Queue.Flush] on every queue.
func (s State) Flush() (State, []Ended) {
	var all []Ended
	s.queues = slices.Clone(s.queues)
	for i, q := range s.queues {
		var ended []Ended
		s.queues[i], ended = q.Flush()
		all = append(all, ended...)
	}
	return s, all
}

// Queue returns the queue that call id made or shared, if there is one.
func (s State) Queue(id spec.ID) (q Queue, ok bool) {
	if i, ok := s.handles[id]; ok {
		return s.queues[i], true
	}
	return Queue{}, false
}

func (s State) with(i int, q Queue) State {
	s.queues = slices.Clone(s.queues)
	s.queues[i] = q
	return s
}
