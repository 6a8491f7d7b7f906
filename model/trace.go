package model

import (
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// A Tracer follows how the elements of datasets come from random samples. It has no
// say in what the rules do. With one, a checker can tell from a single run what any
// other generator could have given.
type Tracer interface {
	// Each of these is told how a rule makes a value, and returns the value's trace.
	Slice(dataset spec.ID, row int64) Trace // a row of a dataset's own tensors
	Stack(rows []Value) Trace
	Join(parts []Value) Trace
	Sample(next Sampler) Trace // the next sample itself
	// The item that the next sample picks. The list is short if it has room while
	// more is to come.
	Pick(next Sampler, from List, short bool) Trace

	// Inspect says that the course of a rule depends on v, or only on its shape.
	Inspect(v Value, shapeOnly bool)
	// Deliver says that v is what the call has read.
	Deliver(v Value)
}

// A Trace is a [Tracer]'s note on a value. The rules only pass it on.
type Trace interface {
	Row(i int) Trace // of row i of the value
}

// A Value is one element of a dataset.
type Value struct {
	Components []tensor.Tensor
	Trace      Trace // nil without a tracer, and for the numbers of a range
}

func number(n int64) Value { return Value{Components: []tensor.Tensor{tensor.Scalar(n)}} }

// Row returns the value that has row i of each component of v.
func (v Value) Row(i int) Value {
	row := Value{Components: make([]tensor.Tensor, len(v.Components))}
	for k, t := range v.Components {
		row.Components[k] = t.Row(i)
	}
	if v.Trace != nil {
		row.Trace = v.Trace.Row(i)
	}
	return row
}

// shapeOf returns the shape of component k, for a rule whose course depends on it.
func (s *dataStep) shapeOf(v Value, k int) tensor.Shape {
	s.tracer.Inspect(v, true)
	return v.Components[k].Shape()
}

// componentsOf returns the components, for a rule whose course depends on them.
func (s *dataStep) componentsOf(v Value) []tensor.Tensor {
	s.tracer.Inspect(v, false)
	return v.Components
}

// stack joins rows of equal shapes along a new first dimension.
func (s *dataStep) stack(rows []Value) (Value, error) {
	components := make([]tensor.Tensor, len(rows[0].Components))
	column := make([]tensor.Tensor, len(rows))
	for k := range components {
		for j, row := range rows {
			if column[j] = row.Components[k]; !s.spend(footprint(column[j]) / bytesPerWork) {
				return Value{}, ErrTooMuchWork
			}
		}
		var err error
		if components[k], err = tensor.Stack(column); err != nil {
			return Value{}, err
		}
	}
	return Value{components, s.tracer.Stack(rows)}, nil
}

// untraced is the tracer that notes nothing.
type untraced struct{}

func (untraced) Slice(spec.ID, int64) Trace     { return nil }
func (untraced) Stack([]Value) Trace            { return nil }
func (untraced) Join([]Value) Trace             { return nil }
func (untraced) Sample(Sampler) Trace           { return nil }
func (untraced) Pick(Sampler, List, bool) Trace { return nil }
func (untraced) Inspect(Value, bool)            {}
func (untraced) Deliver(Value)                  {}
