package linearizability_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// A stepper writes the stepped history of one unbounded queue, as the model runs it.
type stepper struct {
	history.History
	race
	state       model.State
	lastID      spec.ID
	open, value int64
}

func (s *stepper) step(e history.Event, state model.State, ended []model.Ended) {
	state, flushed := state.Flush()
	s.state, s.Events = state, append(s.Events, e)
	for _, e := range append(ended, flushed...) {
		s.open--
		s.Events = append(s.Events, history.Event{Kind: history.Return, ID: e.ID, Result: e.Result()})
	}
	if s.open > 0 {
		s.Events = append(s.Events, history.Event{Kind: history.Idle})
	}
}

func (s *stepper) do(op spec.Op, attrs spec.Attrs, inputs ...tensor.Tensor) spec.ID {
	s.lastID++
	s.open++
	call := spec.Call{ID: s.lastID, Op: op, On: min(s.lastID-1, 1), Attrs: attrs, Inputs: inputs}
	state, ended := s.state.Arrive(call, false)
	s.step(history.Event{Kind: history.Call, ID: call.ID, Call: &call}, state, ended)
	return call.ID
}

func (s *stepper) put(n int) {
	priorities, values := make([]int64, n), make([]int64, n)
	for i := range values {
		s.value++
		priorities[i], values[i] = s.value*7919%max(1, s.priorities), s.value
	}
	if s.kind == spec.PriorityQueue {
		s.do(spec.QueueEnqueueMany, spec.Attrs{}, tensor.Vector(priorities...), tensor.Vector(values...))
	} else {
		s.do(spec.QueueEnqueueMany, spec.Attrs{}, tensor.Vector(values...))
	}
}

func (s *stepper) take(n int) spec.ID { return s.do(spec.QueueDequeueMany, spec.Attrs{N: int64(n)}) }

func repeat(n int, do func()) {
	for range n {
		do()
	}
}

// growths are histories in which one thing grows with n.
var growths = map[string]func(s *stepper, n int){
	"calls": func(s *stepper, n int) {
		repeat(n, func() { s.put(1) })
		s.do(spec.QueueSize, spec.Attrs{})
		s.do(spec.QueueClose, spec.Attrs{})
		repeat(n, func() { s.take(1) })
	},
	"backlog": func(s *stepper, n int) {
		s.put(n)
		repeat(min(n, 2000), func() { s.put(32); s.take(32) })
	},
	"waiters": func(s *stepper, n int) {
		repeat(n, func() { s.take(1) })
		repeat(n, func() { s.put(1) })
	},
	"cancels": func(s *stepper, n int) {
		repeat(n, func() { s.take(1) })
		for id := s.lastID; id > 1; id-- {
			state, ended := s.state.Cancel(id)
			s.step(history.Event{Kind: history.Cancel, ID: id}, state, ended)
		}
	},
	"closing": func(s *stepper, n int) {
		repeat(n, func() { s.take(1) })
		s.do(spec.QueueClose, spec.Attrs{})
	},
	"held": func(s *stepper, n int) {
		s.take(n)
		repeat(n, func() { s.put(1) })
	},
}

func grown(growth, kind string, n int) *history.History {
	s := &stepper{race: raceKinds[kind]}
	s.Name = fmt.Sprint(growth, "-", kind, "-", n)
	s.do(s.kind, spec.Attrs{
		ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()}, Capacity: -1, Seed: s.shuffleSeed,
	})
	growths[growth](s, n)
	return &s.History
}

func TestLongSteppedHistoriesAreLegal(t *testing.T) {
	for growth := range growths {
		for _, kind := range []string{"fifo", "tied", "seeded", "unseeded"} {
			wantVerdict(t, grown(growth, kind, 120), linearizability.Options{}, linearizability.Legal)
		}
	}
}
