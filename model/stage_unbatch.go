package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// unbatchStage gives the rows of each input element. Its one list holds that
// element, its limit is the number of rows, and its position is the next row.
type unbatchStage struct{ plain }

func init() {
	stageOf[spec.UnbatchDataset] = func(spec.Call) stage { return unbatchStage{} }
}

func (unbatchStage) rule() string {
	return "gives the rows of each input element, first to last"
}

func (unbatchStage) outline(inputs []outline) (outline, error) {
	in, rows := inputs[0], -1
	o := in.withDims(func(dims []int) []int {
		if len(dims) == 0 {
			return dims // every read will fail
		}
		if rows < 0 {
			rows = dims[0]
		}
		return dims[1:]
	})
	switch {
	case !in.counted():
		return o, nil
	case rows > 0:
		return o.withCardinality(in.cardinality * int64(rows)), nil
	}
	return o.withCardinality(unknown), nil
}

func (unbatchStage) read(s *dataStep, it *Iterator) (Value, error) {
	for it.Position == it.Limit {
		it.Lists, it.Position, it.Limit = nil, 0, 0
		batch, err := s.readInput(it, 0)
		if err != nil {
			return Value{}, err
		}
		for k := range batch.Components {
			first, shape := s.shapeOf(batch, 0), s.shapeOf(batch, k)
			if len(shape) == 0 {
				return Value{}, badArgument("Input element must have a non-scalar value in each component.")
			}
			if shape[0] != first[0] {
				return Value{}, badArgument("Input element must have the same batch size in each component. "+
					"Component 0 had size %d but component %d had size, %d.", first[0], k, shape[0])
			}
		}
		it.Lists, it.Limit = []List{newList(1)}, int64(batch.Components[0].Dim(0))
		it.Lists[0].append(batch)
	}
	it.Position++
	return it.Lists[0].At(0).Row(int(it.Position - 1)), nil
}

func (unbatchStage) describe(it *Iterator) string {
	return fmt.Sprintf("unbatch at row %d of %d", it.Position, it.Limit)
}
