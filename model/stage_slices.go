package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// slicesStage gives row 0, 1, ... of every component. Its position is the next row.
type slicesStage struct {
	plain
	whole Value
}

func init() {
	stageOf[spec.TensorSliceDataset] = func(c spec.Call) stage { return slicesStage{whole: Value{Components: c.Inputs}} }
}

func (t slicesStage) rows() int64 { return int64(t.whole.Components[0].Dim(0)) }

func (slicesStage) rule() string {
	return "gives row 0, 1, ... of every component"
}

func (t slicesStage) outline([]outline) (o outline, err error) {
	if len(t.whole.Components) == 0 {
		return o, badArgument("%s needs at least one component", spec.TensorSliceDataset)
	}
	for _, c := range t.whole.Components {
		if c.Rank() == 0 {
			return o, badArgument("All components must be at least 1-dimensional")
		}
		if int64(c.Dim(0)) != t.rows() {
			return o, badArgument("All components must have the same size in the 0th dimension")
		}
		o.types, o.shapes = append(o.types, c.DType()), append(o.shapes, tensor.Partial(c.Shape()[1:]...))
	}
	return o.withCardinality(t.rows()), nil
}

func (t slicesStage) read(s *dataStep, it *Iterator) (Value, error) {
	if it.Position >= t.rows() {
		return endOfSequence()
	}
	row := Value{t.whole.Row(int(it.Position)).Components, s.tracer.Slice(it.Of.ID, it.Position)}
	it.Position++
	return row, nil
}

func (t slicesStage) structure() string {
	o, _ := t.outline(nil)
	return fmt.Sprint(o.types, o.shapes)
}

func (t slicesStage) describe(it *Iterator) string {
	return fmt.Sprintf("slices at row %d of %d", it.Position, t.rows())
}
