package linearizability_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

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
		s.Events = append(s.Events, history.Event{Kind: history.Return, ID: e.ID, Result: e.Result})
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

// BenchmarkGrowth runs the model and the checker at n = 50,000, and reports how many
// times as long each takes as at n = 5,000. Both sizes have the same memory in use.
func BenchmarkGrowth(b *testing.B) {
	for _, growth := range slices.Sorted(maps.Keys(growths)) {
		for _, kind := range []string{"fifo", "priority", "tied", "seeded", "unseeded"} {
			if growth != "calls" && growth != "backlog" && kind != "fifo" {
				continue // the lines are the same in every kind
			}
			b.Run(growth+"/"+kind, func(b *testing.B) {
				var running, checking [2]time.Duration
				for b.Loop() {
					for i, n := range []int{5_000, 50_000} {
						histories := make([]*history.History, 50_000/n)
						runtime.GC()
						start := time.Now()
						for j := range histories {
							histories[j] = grown(growth, kind, n)
						}
						running[i] += time.Since(start) / time.Duration(len(histories))
						save(b, histories[0].Name, histories[0])
						runtime.GC()
						start = time.Now()
						for _, h := range histories {
							wantVerdict(b, h, linearizability.Options{}, linearizability.Legal)
						}
						checking[i] += time.Since(start) / time.Duration(len(histories))
					}
				}
				b.ReportMetric(checking[1].Seconds()*1e9/float64(b.N), "ns/op")
				b.ReportMetric(checking[1].Seconds()/checking[0].Seconds(), "check-times")
				b.ReportMetric(running[1].Seconds()/running[0].Seconds(), "model-times")
			})
		}
	}
}
