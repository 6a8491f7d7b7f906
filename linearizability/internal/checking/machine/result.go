package machine

import (
	"slices"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// endedAs reports whether r is the result of e. A few small elements can be padded to a
// huge batch, so the model builds one only if r has its shape, and agrees in the rows with no padding.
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
	padded := false
	for i, t := range r.Outputs {
		if t.DType() != e.Batch[0].Components[i].DType() || !slices.Equal(t.Shape(), shapes[i]) {
			return false
		}
		for row, element := range e.Batch {
			switch got, want := t.Row(row), element.Components[i]; {
			case got.Len() != want.Len():
				padded = true
			case got.Len() > 0 && !got.Equal(want):
				return false
			}
		}
	}
	return !padded || r.Equal(e.Result())
}
