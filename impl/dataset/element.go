package dataset

import (
	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// An Element is what one read gives: a list of tensors, its components. It is
// immutable. The tensors are made only on request, so that reading a source or
// a shuffle allocates nothing. The zero value is the int64 scalar 0.
type Element struct{ element kernel.Element }

// Tensors returns the components, in a slice that the caller owns.
func (e Element) Tensors() []tensor.Tensor { return e.element.Tensors() }

// Int64 returns the value of an element that is a single int64 scalar, as those
// of [Range] and [Random] are. For any other element ok is false.
func (e Element) Int64() (value int64, ok bool) { return e.element.Int64() }

// String formats the component, or the components in parentheses.
func (e Element) String() string { return spec.Result{Outputs: e.Tensors()}.String() }
