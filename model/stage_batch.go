package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/spec"
)

// batchStage stacks up to size elements along a new first dimension.
type batchStage struct {
	plain
	size          int64
	dropRemainder bool
}

func init() {
	stageOf[spec.BatchDataset] = func(c spec.Call) stage {
		return batchStage{size: c.Attrs.BatchSize, dropRemainder: c.Attrs.DropRemainder}
	}
}

func (batchStage) rule() string {
	return "stacks the next batch_size elements, or fewer at the end unless drop_remainder is set"
}

func (b batchStage) outline(inputs []outline) (outline, error) {
	if b.size <= 0 {
		return outline{}, badArgument("Batch size must be greater than zero.")
	}
	in, rows := inputs[0], -1
	if b.dropRemainder && b.size <= math.MaxInt {
		rows = int(b.size)
	}
	o := in.withDims(func(dims []int) []int { return append([]int{rows}, dims...) })
	if in.counted() {
		if o.cardinality /= b.size; in.cardinality%b.size != 0 && !b.dropRemainder {
			o.cardinality++
		}
	}
	return o, nil
}

func (b batchStage) read(s *dataStep, it *Iterator) (Value, error) {
	rows, err := s.readUpTo(it, b.size)
	if err != nil {
		return Value{}, err // and the rows are lost
	}
	if len(rows) == 0 || b.dropRemainder && int64(len(rows)) < b.size {
		return endOfSequence()
	}
	for k := range rows[0].Components {
		for j := 1; j < len(rows); j++ {
			if first, shape := s.shapeOf(rows[0], k), s.shapeOf(rows[j], k); !slices.Equal(first, shape) {
				return Value{}, badArgument("Cannot batch tensors with different shapes in component %d. "+
					"First element had shape %v and element %d had shape %v.", k, first, j, shape)
			}
		}
	}
	return s.stack(rows)
}

func (b batchStage) describe(*Iterator) string { return fmt.Sprintf("batch(%d)", b.size) }
