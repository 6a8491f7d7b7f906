package dataset

import (
	"errors"
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// MapConfig describes what the function of [Dataset.Map] returns.
type MapConfig struct {
	Types  []tensor.DType        // of each component; nil means those of the input
	Shapes []tensor.PartialShape // of each component; nil means any
}

// goCost is what a call of a Go function counts for. It may be slow, so a long
// read asks its context after every few calls.
const goCost = kernel.WorkPerCheck / 64

// Map returns the components that f makes of each element of d. If f fails, or
// its result does not fit c, that read fails with [status.InvalidArgument], which
// wraps the error, and the element is lost.
//
// f runs within a read, on the reader's goroutine, so it must not use an iterator
// of the same pipeline. To continue after a restore, it must depend only on its
// argument.
func (d *Dataset) Map(c MapConfig, f func(Element) ([]tensor.Tensor, error)) *Dataset {
	if d.Err() != nil {
		return d
	}
	if c.Types == nil {
		c.Types = d.Types()
	}
	if c.Shapes == nil {
		c.Shapes = make([]tensor.PartialShape, len(c.Types))
	}
	if f == nil || len(c.Types) == 0 || len(c.Shapes) != len(c.Types) || slices.ContainsFunc(c.Types, func(t tensor.DType) bool { return !t.Valid() }) {
		return mistaken("Map needs a function, at least one valid type, and a shape for each type or none")
	}
	columns := make([]kernel.Column, len(c.Types))
	for i := range columns {
		columns[i] = kernel.Column{DType: c.Types[i], Shape: c.Shapes[i]}
	}
	return build(&kernel.Map{Columns: columns, Cost: goCost, Apply: func(e kernel.Element, _ *kernel.Effort) (kernel.Element, error) {
		components, err := f(Element{e})
		if err != nil {
			return e, functionError("Map", err)
		}
		if len(components) != len(columns) {
			return e, status.Errorf(status.InvalidArgument, "the function of Map returned %d components, want %d", len(components), len(columns))
		}
		for i, t := range components {
			if want := columns[i]; t.DType() != want.DType || !want.Shape.Matches(t.Shape()) {
				return e, status.Errorf(status.InvalidArgument, "the function of Map returned %v%v for component %d, want %v%v: MapConfig says what it returns",
					t.DType(), t.Shape(), i, want.DType, want.Shape)
			}
		}
		return kernel.Of(slices.Clone(components)), nil
	}}, d)
}

// Filter returns the elements of d for which keep is true. Its errors, and the
// rules for keep, are those of [Dataset.Map].
func (d *Dataset) Filter(keep func(Element) (bool, error)) *Dataset {
	if keep == nil {
		return mistaken("Filter needs a function")
	}
	return build(&kernel.Filter{Cost: goCost, Keep: func(e kernel.Element, _ *kernel.Effort) (bool, error) {
		kept, err := keep(Element{e})
		if err != nil {
			return false, functionError("Filter", err)
		}
		return kept, nil
	}}, d)
}

func mistaken(message string) *Dataset {
	return wrap(kernel.Failed(status.Errorf(status.InvalidArgument, "%s", message)))
}

// functionError wraps err, unless it could then pass for the end of the dataset
// or for a cancelled read, which loses no element.
func functionError(stage string, err error) error {
	if errors.Is(err, status.OutOfRange) || errors.Is(err, status.Cancelled) {
		return status.Errorf(status.InvalidArgument, "the function of %s failed: %v", stage, err)
	}
	return status.Errorf(status.InvalidArgument, "the function of %s failed: %w", stage, err)
}
