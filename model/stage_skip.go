package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// skipStage gives what follows count elements, or nothing if count is negative.
// Its position is how many it has discarded.
type skipStage struct {
	plain
	count int64
}

func init() {
	stageOf[spec.SkipDataset] = func(c spec.Call) stage { return skipStage{count: c.Attrs.Count} }
}

func (skipStage) rule() string {
	return "gives what follows the first count elements, or nothing if count is negative"
}

func (k skipStage) outline(inputs []outline) (outline, error) {
	switch in := inputs[0]; {
	case !in.counted():
		return in, nil
	case k.count < 0:
		return in.withCardinality(0), nil
	default:
		return in.withCardinality(max(in.cardinality-k.count, 0)), nil
	}
}

func (k skipStage) open(s *dataStep, it *Iterator) {
	if k.count >= 0 {
		s.openInputs(it)
	}
}

func (k skipStage) read(s *dataStep, it *Iterator) (Value, error) {
	if it.Position < k.count {
		// The position moves only when all are discarded, so after an error the
		// whole count starts again.
		if err := s.discard(it, k.count-it.Position); err != nil {
			return Value{}, err
		}
		it.Position = k.count
	}
	return s.readInput(it, 0)
}

func (k skipStage) structure() string         { return fmt.Sprint("empty ", k.count < 0) }
func (k skipStage) describe(*Iterator) string { return fmt.Sprintf("skip(%d)", k.count) }
