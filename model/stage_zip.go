package model

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/spec"
)

// zipStage gives the components of one element of each input, side by side.
type zipStage struct{ plain }

func init() {
	stageOf[spec.ZipDataset] = func(spec.Call) stage { return zipStage{} }
}

func (zipStage) rule() string {
	return "reads every input, and gives their components side by side until one ends"
}

func (zipStage) outline(inputs []outline) (outline, error) {
	o := outline{cardinality: infinite}
	for _, in := range inputs {
		o.types, o.shapes = append(o.types, in.types...), append(o.shapes, in.shapes...)
		switch {
		case o.cardinality == unknown || in.cardinality == infinite:
		case o.cardinality == infinite || in.cardinality == unknown || in.cardinality < o.cardinality:
			o.cardinality = in.cardinality
		}
	}
	if len(o.types) > maxComponents {
		return o, badArgument("a zip may have at most %d components", maxComponents)
	}
	return o, nil
}

const maxComponents = 1 << 16

// read reads every input, whatever the others give. The first input that ends
// or fails decides the result, and an end anywhere drops them all.
func (zipStage) read(s *dataStep, it *Iterator) (Value, error) {
	parts := make([]Value, len(it.Inputs))
	var first error
	for i := range parts {
		var err error
		parts[i], err = s.readInput(it, i)
		first = cmp.Or(first, err)
	}
	if slices.Contains(it.Inputs, nil) {
		it.dropInputs()
	}
	if first != nil {
		return Value{}, first
	}
	joined := Value{Trace: s.tracer.Join(parts)}
	for _, part := range parts {
		joined.Components = append(joined.Components, part.Components...)
	}
	return joined, nil
}

func (zipStage) describe(*Iterator) string { return "zip" }
