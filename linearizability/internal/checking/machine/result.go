package machine

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// endedAs reports whether r is the result of e. It builds no batch, because a few
// small elements can be padded to a huge one.
func endedAs(e *model.Ended, r spec.Result) bool {
	if len(e.Batch) == 0 {
		return r.Equal(e.Result())
	}
	shapes, err := e.BatchShapes()
	if err != nil {
		return r.Equal(spec.ResultOf(nil, err))
	}
	if r.Code != status.OK || len(r.Outputs) != len(shapes) {
		return false
	}
	for i, t := range r.Outputs {
		if t.DType() != e.Batch[0].Components[i].DType() || !slices.Equal(t.Shape(), shapes[i]) {
			return false
		}
		for row, element := range e.Batch {
			if !isPadded(t.Row(row), element.Components[i]) {
				return false
			}
		}
	}
	return true
}

// isPadded reports whether t is small with padding after it in each dimension. No
// dimension of t is shorter than small's.
func isPadded(t, small tensor.Tensor) bool {
	switch {
	case t.Len() == 0:
		return true
	case t.Len() == small.Len():
		return t.Equal(small)
	case small.Len() == 0:
		return isBlank(t)
	}
	for i := range t.Dim(0) {
		if i < small.Dim(0) && !isPadded(t.Row(i), small.Row(i)) || i >= small.Dim(0) && !isBlank(t.Row(i)) {
			return false
		}
	}
	return true
}

// isBlank reports whether all of t's items are those that padding has.
func isBlank(t tensor.Tensor) bool {
	switch t.DType() {
	case tensor.String:
		items, _ := tensor.Items[string](t)
		return !slices.ContainsFunc(items, func(s string) bool { return s != "" })
	case tensor.Variant:
		items, _ := tensor.Items[tensor.Optional](t)
		return !slices.ContainsFunc(items, tensor.Optional.HasValue)
	}
	return strings.TrimLeft(t.Bytes(), "\x00") == ""
}
