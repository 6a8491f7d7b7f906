package chance_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/checking/chance"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// matched returns the checker's state after the session's calls.
func (s *session) matched() (state chance.State) {
	for _, x := range s.log {
		state, _, _ = state.Match(x.call, nil, false)
	}
	return state
}

func TestStateEquality(t *testing.T) {
	var s session
	dataset := s.chain(0, upTo(5), withSeed(shuffleStage(3, true), 1))
	a, b := s.on(dataset, spec.MakeIterator), s.on(dataset, spec.MakeIterator)
	checkpoint := s.on(a, spec.SerializeIterator)
	counter, _ := s.do(spec.Call{Op: spec.Variable, Inputs: []tensor.Tensor{tensor.Scalar[int64](0)}})
	after := func(calls ...spec.Call) chance.State {
		state := s.matched()
		for _, call := range calls {
			state, _, _ = state.Match(call, nil, false)
		}
		return state
	}
	readA, readB := spec.Call{Op: spec.IteratorGetNext, On: a}, spec.Call{Op: spec.IteratorGetNext, On: b}
	rewind := spec.Call{Op: spec.DeserializeIterator, On: a, Attrs: spec.Attrs{Checkpoint: checkpoint}}
	obtain := spec.Call{Op: spec.ObtainNext, On: counter, Inputs: []tensor.Tensor{tensor.Vector("a", "b")}}
	save := spec.Call{ID: 90, Op: spec.SerializeIterator, On: a}
	open := spec.Call{ID: 91, Op: spec.MakeIterator, On: dataset}

	// States are equal just if they are in the same group.
	groups := [][]chance.State{
		{after(), after(readA, readA, rewind), after(obtain, obtain)},
		{after(readA), after(readA, rewind, readA)},
		{after(readB)},
		{after(readA, readB), after(readB, readA)},
		{after(obtain)},
		{after(save, readA)},
		{after(readA, save)},
		{after(open)},
		{after(open, rewind)}, // differs only in the generator's count
	}
	for i, group := range groups {
		for j, other := range groups {
			for _, d := range group {
				for _, e := range other {
					if d.Equal(e) != (i == j) || (d.Hash() == e.Hash()) != (i == j) {
						t.Errorf("groups %d and %d: Equal is %t for\n%v\n%v", i, j, d.Equal(e), d, e)
					}
				}
			}
		}
	}
}

func TestStateString(t *testing.T) {
	var s session
	s.read(s.iterate(upTo(5), withSeed(shuffleStage(3, true), 1), repeatStage(2), batchStage(2, false)), 1)
	s.do(spec.Call{Op: spec.Variable, Inputs: []tensor.Tensor{tensor.Scalar[int64](-1)}})
	generator := philox.NewStream(1, 0)
	want := fmt.Sprintf("counter 7 = -1; iterator 5: range(0, 5, 1) at 4 -> shuffle(3) at sample 2 of seeds (%d, %d), "+
		"generator count 2, holding [1 3] -> repeat(2) in epoch 0 -> batch(2)", generator.Uint32(), generator.Uint32())
	if got := s.matched().String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	large := s.iterate(sliceStage(tensor.Vector(strings.Repeat("x", 1000))), repeatStage(-1), shuffleStage(1000, true))
	s.read(large, 1)
	for range 100 {
		s.on(large, spec.SerializeIterator)
	}
	if got := s.matched().String(); len(got) > 2000 {
		t.Errorf("a large state takes %d bytes to describe", len(got))
	}
}

// The time of a step should grow only with the logarithm of the state's size.
func BenchmarkDataStep(b *testing.B) {
	for _, n := range []int64{10, 100_000} {
		b.Run(fmt.Sprintf("checkpoints-and-buffer=%d", n), func(b *testing.B) {
			var s session
			it := s.iterate(upTo(math.MaxInt64), withSeed(shuffleStage(n, true), 1))
			s.read(it, 1)
			for range n {
				s.on(it, spec.SerializeIterator)
			}
			state := s.matched()
			s.state = model.Data{} // or the collector would have two states to scan
			state.Hash()
			for b.Loop() {
				state, _, _ = state.Match(spec.Call{Op: spec.IteratorGetNext, On: it}, nil, false)
				state.Hash()
			}
		})
	}
}

func ExampleState_Match() {
	var state chance.State
	for _, call := range []spec.Call{
		{ID: 1, Op: spec.RangeDataset, Attrs: spec.Attrs{Stop: 3, Step: 1}},
		{ID: 2, Op: spec.ShuffleDataset, On: 1, Attrs: spec.Attrs{BufferSize: 2}}, // unseeded
		{ID: 3, Op: spec.MakeIterator, On: 2},
	} {
		state, _, _ = state.Match(call, &spec.Result{}, false)
	}
	for n := range int64(3) {
		seen := spec.Result{Outputs: []tensor.Tensor{tensor.Scalar(n)}}
		_, fits, _ := state.Match(spec.Call{ID: 4, Op: spec.IteratorGetNext, On: 3}, &seen, false)
		fmt.Println(n, "can come first:", fits)
	}
	// Output:
	// 0 can come first: true
	// 1 can come first: true
	// 2 can come first: false
}
