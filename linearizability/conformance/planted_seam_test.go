package conformance_test

import (
	"context"
	"slices"
	"sync"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// The faults of a [Seam].
const (
	// A restored iterator starts one element late.
	RestoreOffByOne Fault = "restore-off-by-one"
	// A RandomDataset's iterator throws its first Philox sample away.
	RandomSkipsSample Fault = "random-skips-sample"
	// A shuffle gives the same order in every epoch.
	NeverReshuffles Fault = "never-reshuffles"
	// A shuffle's buffer holds one element too many.
	ShuffleBufferOffByOne Fault = "shuffle-buffer-off-by-one"
	// A short last batch is kept in spite of drop_remainder.
	KeepsRemainder Fault = "keeps-remainder"
	// IteratorGetNextAsOptional fails at the end, where it should give none.
	OptionalEndFails Fault = "optional-end-fails"
	// An iterator hands its element over in a field, which the next reader may
	// overwrite before the first has copied it. Race only.
	SharedElementSlot Fault = "shared-element-slot"

	// ObtainNext gives the string at the counter's old value.
	PostIncrement Fault = "post-increment"
	// ObtainNext stores the counter without reducing it.
	UnreducedCounter Fault = "unreduced-counter"
	// ObtainNext reads the counter and writes it in two steps. Race only.
	LostUpdate Fault = "lost-update"

	// AddN sums from left to right, which rounds differently.
	AddNLeftToRight Fault = "addn-left-to-right"
	// AddN takes none for zero, where it should refuse to add it to a value.
	NoneAddsAsZero Fault = "none-adds-as-zero"
	// OptionalGetValue checks types but not shapes.
	ShapesUnchecked Fault = "shapes-unchecked"
	// ZerosLike of a value is none.
	ZerosLikeIsNone Fault = "zeros-like-is-none"
)

// Seam lays a fault over a correct subject's datasets, counters or optionals.
type Seam struct {
	fault   Fault
	correct spec.Subject

	mu       sync.Mutex
	made     map[spec.ID]spec.Op
	slots    map[spec.ID]spec.Result
	counters map[spec.ID]int64
}

// NewSeam returns the subject that is correct but for the fault.
func NewSeam(correct spec.Subject, fault Fault) *Seam {
	return &Seam{
		fault:    fault,
		correct:  correct,
		made:     map[spec.ID]spec.Op{},
		slots:    map[spec.ID]spec.Result{},
		counters: map[spec.ID]int64{},
	}
}

// Do runs one call.
func (s *Seam) Do(ctx context.Context, call spec.Call) spec.Result {
	at := func(fault Fault, op spec.Op) bool { return s.fault == fault && call.Op == op }
	switch {
	case at(NeverReshuffles, spec.ShuffleDataset):
		call.Attrs.ReshuffleEachIteration = false
	case at(ShuffleBufferOffByOne, spec.ShuffleDataset) && call.Attrs.BufferSize > 0:
		call.Attrs.BufferSize = max(call.Attrs.BufferSize, call.Attrs.BufferSize+1)
	case at(KeepsRemainder, spec.BatchDataset):
		call.Attrs.DropRemainder = false
	case at(ShapesUnchecked, spec.OptionalGetValue):
		call.Attrs.OutputShapes = make([]tensor.PartialShape, len(call.Attrs.OutputShapes))
	case at(NoneAddsAsZero, spec.AddN) && slices.ContainsFunc(call.Inputs, hasValue):
		call.Inputs = slices.DeleteFunc(slices.Clone(call.Inputs), isNone)
	case at(AddNLeftToRight, spec.AddN):
		return s.addLeftToRight(ctx, call)
	}

	result := s.correct.Do(ctx, call)
	if result.Code != status.OK {
		return result
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.made[call.ID] = call.Op
	switch {
	case at(RestoreOffByOne, spec.DeserializeIterator):
		s.correct.Do(ctx, spec.Call{ID: call.ID, Op: spec.IteratorGetNext, On: call.On})
	case at(RandomSkipsSample, spec.MakeIterator) && s.made[call.On] == spec.RandomDataset:
		s.correct.Do(ctx, spec.Call{ID: call.ID, Op: spec.IteratorGetNext, On: call.ID})
	case at(OptionalEndFails, spec.IteratorGetNextAsOptional) && isNone(result.Outputs[0]):
		return spec.Result{Code: status.OutOfRange, Message: "End of sequence"}
	case at(SharedElementSlot, spec.IteratorGetNext):
		s.slots[call.On] = result
		s.relock()
		return s.slots[call.On]
	case at(ZerosLikeIsNone, spec.ZerosLike):
		result.Outputs = []tensor.Tensor{tensor.Scalar(tensor.Optional{})}
	case s.fault == PostIncrement || s.fault == UnreducedCounter || s.fault == LostUpdate:
		return s.count(call, result)
	}
	return result
}

// count keeps counters of its own. The correct subject has validated the call.
func (s *Seam) count(call spec.Call, result spec.Result) spec.Result {
	switch call.Op {
	case spec.Variable:
		s.counters[call.ID], _ = tensor.Item[int64](call.Inputs[0])
	case spec.ReadVariable:
		result.Outputs = []tensor.Tensor{tensor.Scalar(s.counters[call.On])}
	case spec.ObtainNext:
		list, _ := tensor.Items[string](call.Inputs[0])
		n, old := int64(len(list)), s.counters[call.On]
		if s.fault == LostUpdate {
			s.relock()
		}
		i := (old + 1) % n
		s.counters[call.On] = i
		switch s.fault {
		case UnreducedCounter:
			s.counters[call.On] = old + 1
		case PostIncrement:
			i = old % n
		}
		result.Outputs = []tensor.Tensor{tensor.Scalar(list[(i+n)%n])}
	}
	return result
}

func (s *Seam) addLeftToRight(ctx context.Context, call spec.Call) spec.Result {
	for len(call.Inputs) > 2 {
		pair := call
		pair.Inputs = call.Inputs[:2]
		sum := s.correct.Do(ctx, pair)
		if sum.Code != status.OK {
			return sum
		}
		call.Inputs = slices.Concat(sum.Outputs, call.Inputs[2:])
	}
	return s.correct.Do(ctx, call)
}

func (s *Seam) relock() {
	s.mu.Unlock()
	s.mu.Lock()
}

func hasValue(t tensor.Tensor) bool {
	o, err := tensor.Item[tensor.Optional](t)
	return err == nil && o.HasValue()
}

func isNone(t tensor.Tensor) bool {
	o, err := tensor.Item[tensor.Optional](t)
	return err == nil && !o.HasValue()
}
