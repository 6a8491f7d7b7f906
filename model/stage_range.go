package model

import (
	"fmt"
	"math"

	"github.com/sluice/sluice/spec"
)

// rangeStage gives start, start+step, ... while short of stop. Its position is
// the next value, and its flag says that this is beyond int64.
type rangeStage struct {
	plain
	start, stop, step int64
}

func init() {
	stageOf[spec.RangeDataset] = func(c spec.Call) stage {
		return rangeStage{start: c.Attrs.Start, stop: c.Attrs.Stop, step: c.Attrs.Step}
	}
}

func (rangeStage) rule() string {
	return "gives start, start+step, ... while short of stop"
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

func (r rangeStage) open(_ *dataStep, it *Iterator) { it.Position = r.start }

func (r rangeStage) read(_ *dataStep, it *Iterator) (Value, error) {
	n := it.Position
	if it.Flag || r.reached(n) {
		return endOfSequence()
	}
	// TensorFlow wraps around and goes on.
	it.Flag = r.step > 0 && n > math.MaxInt64-r.step || r.step < 0 && n < math.MinInt64-r.step
	it.Position += r.step
	return number(n), nil
}

func (r rangeStage) describe(it *Iterator) string {
	if it.Flag {
		return "range at its end"
	}
	return fmt.Sprintf("range(%d, %d, %d) at %d", r.start, r.stop, r.step, it.Position)
}
