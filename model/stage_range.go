package model

import (
	"fmt"
	"math"

	"github.com/sluice/sluice/model/internal/chance"
	"github.com/sluice/sluice/spec"
)

// rangeStage gives start, start+step, ... while short of stop. Its position is
// the next value, and its flag says that this is beyond int64.
type rangeStage struct{ start, stop, step int64 }

func init() {
	stageOf[spec.RangeDataset] = func(c spec.Call) stage { return rangeStage{c.Attrs.Start, c.Attrs.Stop, c.Attrs.Step} }
}

func (r rangeStage) outline([]outline) (outline, error) {
	switch {
	case r.step == 0:
		return outline{}, badArgument("step must be a non-zero integer.")
	case r.stop == math.MaxInt64:
		return numbers(infinite), nil
	case r.reached(r.start):
		return numbers(0), nil
	case r.step > 0:
		return numbers((r.stop-r.start-1)/r.step + 1), nil
	}
	return numbers((r.start-r.stop-1)/-r.step + 1), nil
}

func (r rangeStage) reached(n int64) bool {
	return r.step > 0 && n >= r.stop || r.step < 0 && n <= r.stop
}

func (r rangeStage) open(_ *dataStep, it *iterator) { it.position = r.start }

func (r rangeStage) read(_ *dataStep, it *iterator) (element, error) {
	n := it.position
	if it.flag || r.reached(n) {
		return endOfSequence()
	}
	// TensorFlow wraps around and goes on.
	it.flag = r.step > 0 && n > math.MaxInt64-r.step || r.step < 0 && n < math.MinInt64-r.step
	it.position += r.step
	return chance.Number(n), nil
}

func (rangeStage) restore(_ *dataStep, _, _ *iterator) error { return nil }
func (rangeStage) structure() string                         { return "" }

func (r rangeStage) describe(it *iterator) string {
	if it.flag {
		return "range at its end"
	}
	return fmt.Sprintf("range(%d, %d, %d) at %d", r.start, r.stop, r.step, it.position)
}
