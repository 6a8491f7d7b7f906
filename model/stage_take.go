package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// takeStage gives at most count elements, or all if count is negative. Its
// position is how many it has given.
type takeStage struct {
	plain
	count int64
}

func init() {
	stageOf[spec.TakeDataset] = func(c spec.Call) stage { return takeStage{count: c.Attrs.Count} }
}

func (takeStage) rule() string {
	return "gives at most count elements, or all if count is negative"
}

func (t takeStage) outline(inputs []outline) (outline, error) {
	switch in := inputs[0]; {
	case in.cardinality == infinite:
		return in.withCardinality(t.count), nil
	case in.cardinality == unknown || t.count == -1:
		return in, nil
	default:
		return in.withCardinality(min(in.cardinality, t.count)), nil
	}
}

func (t takeStage) open(s *dataStep, it *Iterator) {
	if t.count != 0 {
		s.openInputs(it)
	}
}

func (t takeStage) read(s *dataStep, it *Iterator) (Value, error) {
	if t.count >= 0 && it.Position >= t.count {
		it.dropInputs()
	}
	e, err := s.readInput(it, 0)
	if err == nil {
		it.Position++
	}
	return e, err
}

func (t takeStage) structure() string { return fmt.Sprint("empty ", t.count == 0) }

func (t takeStage) describe(it *Iterator) string {
	return fmt.Sprintf("take(%d) after %d", t.count, it.Position)
}
