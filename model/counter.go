package model

import (
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// variable makes a counter.
func (s *dataStep) variable(call spec.Call) error {
	input, err := soleInput(call)
	if err != nil {
		return err
	}
	value, err := tensor.Item[int64](input)
	if err != nil {
		return badArgument("a counter must be an int64 scalar: %w", err)
	}
	s.setCounter(call.ID, value)
	return nil
}

// obtainNext moves the counter on to the next string of the call's list, and
// gives that string. TensorFlow crashes on an empty list or a negative position.
func (s *dataStep) obtainNext(call spec.Call, counter int64) ([]tensor.Tensor, error) {
	input, err := soleInput(call)
	if err != nil {
		return nil, err
	}
	list, err := tensor.Items[string](input)
	if err != nil {
		return nil, badArgument("the list must hold strings: %w", err)
	}
	if len(list) == 0 {
		return nil, badArgument("the list is empty")
	}
	// As in C++ on x86-64, the sum wraps and the remainder takes its sign.
	position := (counter + 1) % int64(len(list))
	if position < 0 {
		return nil, badArgument("the counter %d leads to the negative position %d", counter, position)
	}
	s.setCounter(call.On, position)
	return []tensor.Tensor{tensor.Scalar(list[position])}, nil
}

func (s *dataStep) setCounter(id spec.ID, value int64) {
	s.Resources = s.Resources.Set(id, Resource{Kind: spec.Counter, Counter: value})
}
