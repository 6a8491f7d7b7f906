package model_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

func TestDataEquality(t *testing.T) {
	var s session
	dataset := s.chain(0, upTo(5), withSeed(shuffleStage(3, true), 1))
	a, b := s.on(dataset, spec.MakeIterator), s.on(dataset, spec.MakeIterator)
	checkpoint := s.on(a, spec.SerializeIterator)
	counter, _ := s.do(spec.Call{Op: spec.Variable, Inputs: []tensor.Tensor{tensor.Scalar[int64](0)}})
	after := func(calls ...spec.Call) model.Data {
		state := s.state
		for _, call := range calls {
			state, _ = state.Step(call)
		}
		return state
	}
	readA, readB := spec.Call{Op: spec.IteratorGetNext, On: a}, spec.Call{Op: spec.IteratorGetNext, On: b}
	rewind := spec.Call{Op: spec.DeserializeIterator, On: a, Attrs: spec.Attrs{Checkpoint: checkpoint}}
	obtain := spec.Call{Op: spec.ObtainNext, On: counter, Inputs: []tensor.Tensor{tensor.Vector("a", "b")}}
	save := spec.Call{ID: 90, Op: spec.SerializeIterator, On: a}
	open := spec.Call{ID: 91, Op: spec.MakeIterator, On: dataset}

	// States are equal just if they are in the same group.
	groups := [][]model.Data{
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

func TestDataString(t *testing.T) {
	var s session
	s.read(s.iterate(upTo(5), withSeed(shuffleStage(3, true), 1), repeatStage(2), batchStage(2, false)), 1)
	s.do(spec.Call{Op: spec.Variable, Inputs: []tensor.Tensor{tensor.Scalar[int64](-1)}})
	want := "counter 7 = -1; iterator 5: range(0, 5, 1) at 4 -> shuffle(3) at sample 2 holding [1 3] -> repeat(2) in epoch 0 -> batch(2)"
	if got := s.state.String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	large := s.iterate(sliceStage(tensor.Vector(strings.Repeat("x", 1000))), repeatStage(-1), shuffleStage(1000, true))
	s.read(large, 1)
	for range 100 {
		s.on(large, spec.SerializeIterator)
	}
	if got := s.state.String(); len(got) > 2000 {
		t.Errorf("a large state takes %d bytes to describe", len(got))
	}
}
