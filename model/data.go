package model

import (
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Data is the state of every resource that is not a queue: datasets, iterators,
// checkpoints and counters. None of their ops ever parks, so each call is one
// step. The ops on optionals, which have no state, are here too.
//
// The zero value is empty. The fields are there to be read: states share nearly all
// that they hold, so never write through one.
type Data struct {
	Resources persistent.Map[spec.ID, Resource] // by the call that made them
	Shared    persistent.Map[spec.ID, Shared]   // by dataset
}

// A Resource is what one call made. Its kind says which field is in use.
type Resource struct {
	Kind     spec.Resource
	Dataset  *Dataset
	Iterator *Iterator // of an iterator or a checkpoint
	Counter  int64
}

// Step runs one call, and returns the next state and the call's result. It is
// deterministic: the seeds (0, 0) select a Philox stream like any others.
func (d Data) Step(call spec.Call) (Data, spec.Result) {
	next, outputs, err := d.Trace(call, untraced{})
	return next, spec.ResultOf(outputs, err)
}

// Trace is [Data.Step] with a tracer. Give one to every step of a history, or to
// none. A call that ends with [ErrTooMuchWork] has no effect.
func (d Data) Trace(call spec.Call, t Tracer) (Data, []tensor.Tensor, error) {
	s := dataStep{Data: d, tracer: t}
	outputs, err := s.do(call)
	if s.work > maxWork {
		return d, nil, ErrTooMuchWork
	}
	return s.Data, outputs, err
}

// A dataStep is one call in progress. It changes its own copy of the state.
type dataStep struct {
	Data
	tracer Tracer
	work   int // done so far
}

func (s *dataStep) do(call spec.Call) ([]tensor.Tensor, error) {
	var on Resource
	if kind := call.Op.On(); kind != "" {
		var err error
		if on, err = s.find(call.On, kind); err != nil {
			return nil, err
		}
	}
	if !call.Op.TakesInputs() && len(call.Inputs) > 0 {
		return nil, badArgument("%s takes no inputs, but has %d", call.Op, len(call.Inputs))
	}
	for i, input := range call.Inputs {
		if !input.DType().Valid() {
			return nil, badArgument("input %d has no dtype", i)
		}
	}
	if call.Op.Makes() == spec.Dataset {
		return nil, s.makeDataset(call)
	}

	switch call.Op {
	case spec.MakeIterator:
		s.store(call.ID, spec.Iterator, s.open(on.Dataset))
		return nil, nil
	case spec.IteratorGetNext, spec.IteratorGetNextAsOptional:
		return s.getNext(call, on.Iterator.clone())
	case spec.SerializeIterator:
		s.store(call.ID, spec.Checkpoint, s.save(on.Iterator))
		return nil, nil
	case spec.DeserializeIterator:
		return nil, s.deserialize(call, on.Iterator.Of)

	case spec.Variable:
		return nil, s.variable(call)
	case spec.ReadVariable:
		return []tensor.Tensor{tensor.Scalar(on.Counter)}, nil
	case spec.ObtainNext:
		return s.obtainNext(call, on.Counter)

	case spec.OptionalNone:
		return optionalOutput(tensor.Optional{}), nil
	case spec.OptionalFromValue:
		return optionalFromValue(call.Inputs)
	case spec.OptionalHasValue:
		return optionalHasValue(call)
	case spec.OptionalGetValue:
		return optionalGetValue(call)
	case spec.ZerosLike:
		return zerosLike(call)
	case spec.AddN:
		return addN(call)
	}
	return nil, status.Errorf(status.Unimplemented, "%q is not an op on datasets, counters or optionals", call.Op)
}

// find returns the resource that call id made, which must be of the given kind.
func (s *dataStep) find(id spec.ID, kind spec.Resource) (Resource, error) {
	r, ok := s.Resources.Get(id)
	switch {
	case !ok:
		return r, status.Errorf(status.NotFound, "call %d made no %s", id, kind)
	case r.Kind != kind:
		return r, badArgument("the %s that call %d made is no %s", r.Kind, id, kind)
	}
	return r, nil
}

// store keeps an iterator or a checkpoint. Nothing may change it afterwards.
func (s *dataStep) store(id spec.ID, kind spec.Resource, it *Iterator) {
	s.Resources = s.Resources.Set(id, Resource{Kind: kind, Iterator: it})
}

func (s *dataStep) getNext(call spec.Call, it *Iterator) ([]tensor.Tensor, error) {
	e, err := s.read(it)
	s.store(call.On, spec.Iterator, it)
	if err == nil {
		s.tracer.Deliver(e)
	}
	switch {
	case call.Op == spec.IteratorGetNext:
		return e.Components, err
	case err == errEndOfSequence:
		return optionalOutput(tensor.Optional{}), nil
	case err != nil:
		return nil, err
	}
	if it.Of.deep { // some elements fit in an optional, and some do not
		return optionalFromValue(s.componentsOf(e))
	}
	return optionalFromValue(e.Components)
}

// soleInput returns the input of a call that must have just one.
func soleInput(call spec.Call) (tensor.Tensor, error) {
	if len(call.Inputs) != 1 {
		return tensor.Tensor{}, badArgument("%s takes one input, but has %d", call.Op, len(call.Inputs))
	}
	return call.Inputs[0], nil
}

func badArgument(format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, format, args...)
}
