package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// unbatchStage gives the rows of each input element. Its one list holds that
// element, its limit is the number of rows, and its position is the next row.
type unbatchStage struct{}

func init() {
	stageOf[spec.UnbatchDataset] = func(spec.Call) stage { return unbatchStage{} }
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

func (unbatchStage) open(s *dataStep, it *iterator) { s.openInputs(it) }

func (unbatchStage) read(s *dataStep, it *iterator) (element, error) {
	for it.position == it.limit {
		it.lists, it.position, it.limit = nil, 0, 0
		batch, err := s.readInput(it, 0)
		if err != nil {
			return element{}, err
		}
		for k := range batch.Components {
			first, shape := s.shapeOf(batch, 0), s.shapeOf(batch, k)
			if len(shape) == 0 {
				return element{}, badArgument("Input element must have a non-scalar value in each component.")
			}
			if shape[0] != first[0] {
				return element{}, badArgument("Input element must have the same batch size in each component. "+
					"Component 0 had size %d but component %d had size, %d.", first[0], k, shape[0])
			}
		}
		it.lists, it.limit = []list{newList(1)}, int64(batch.Components[0].Dim(0))
		it.lists[0].append(batch)
	}
	it.position++
	return it.lists[0].at(0).Row(int(it.position - 1)), nil
}

func (unbatchStage) restore(s *dataStep, it, stored *iterator) error {
	return s.restoreInputs(it, stored)
}
func (unbatchStage) structure() string { return "" }

func (unbatchStage) describe(it *iterator) string {
	return fmt.Sprintf("unbatch at row %d of %d", it.position, it.limit)
}
