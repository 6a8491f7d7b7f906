package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// takeStage gives at most count elements, or all if count is negative. Its
// position is how many it has given.
type takeStage struct{ count int64 }

func init() {
	stageOf[spec.TakeDataset] = func(c spec.Call) stage { return takeStage{c.Attrs.Count} }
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

func (t takeStage) open(s *dataStep, it *iterator) {
	if t.count != 0 {
		s.openInputs(it)
	}
}

func (t takeStage) read(s *dataStep, it *iterator) (element, error) {
	if t.count >= 0 && it.position >= t.count {
		it.dropInputs()
	}
	e, err := s.readInput(it, 0)
	if err == nil {
		it.position++
	}
	return e, err
}

func (takeStage) restore(s *dataStep, it, stored *iterator) error { return s.restoreInputs(it, stored) }
func (t takeStage) structure() string                             { return fmt.Sprint("empty ", t.count == 0) }

func (t takeStage) describe(it *iterator) string {
	return fmt.Sprintf("take(%d) after %d", t.count, it.position)
}
