package model

import (
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A few lines of history can ask for any amount of work: a skip of 2^62 elements, or
// a shuffle of all of an endless input. TensorFlow would hang or run out of memory.
// The model ends the call with an error instead. No stage's rule knows of this.
const (
	maxStages    = 1000    // in a pipeline, a shared one as often as it is used
	maxWork      = 1 << 20 // units in a call; to open a stage or read a component takes one
	workToHold   = 4       // to keep an element in a list or a batch
	bytesPerWork = 64      // to stack a batch
)

// The errors of calls that pass the model's own limits. Compare with ==, since
// [errors.Is] matches any error with the same code.
var (
	ErrTooManyStages = badArgument("a pipeline may have at most %d stages", maxStages)
	ErrTooMuchWork   = status.Errorf(status.ResourceExhausted,
		"the call needs more than the model's limit of %d units of work (about one for each element that a stage reads)", maxWork)
)

// spend counts work, and reports whether the call is still within the limit.
func (s *dataStep) spend(units int) bool {
	s.work = min(s.work+min(units, maxWork+1), maxWork+1)
	return s.work <= maxWork
}

// footprint returns about how many bytes t takes when it is written out.
func footprint(t tensor.Tensor) int {
	const perItem = 16
	n := len(t.Bytes())
	switch t.DType() {
	case tensor.String:
		for _, item := range itemsOf[string](t) {
			n += perItem + len(item)
		}
	case tensor.Variant:
		for _, item := range itemsOf[tensor.Optional](t) {
			n += perItem
			for _, c := range item.Components() {
				n += perItem + footprint(c)
			}
		}
	}
	return n
}
