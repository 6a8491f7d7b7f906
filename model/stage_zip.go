package model

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/model/internal/chance"
	"github.com/sluice/sluice/spec"
)

// zipStage gives the components of one element of each input, side by side.
type zipStage struct{}

func init() {
	stageOf[spec.ZipDataset] = func(spec.Call) stage { return zipStage{} }
}

func (zipStage) takesOthers() {}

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

func (zipStage) open(s *dataStep, it *iterator) { s.openInputs(it) }

// read reads every input, whatever the others give. The first input that ends
// or fails decides the result, and an end anywhere drops them all.
func (zipStage) read(s *dataStep, it *iterator) (element, error) {
	parts := make([]element, len(it.inputs))
	var first error
	for i := range parts {
		var err error
		parts[i], err = s.readInput(it, i)
		first = cmp.Or(first, err)
	}
	if slices.Contains(it.inputs, nil) {
		it.dropInputs()
	}
	if first != nil {
		return element{}, first
	}
	return chance.Join(parts), nil
}

func (zipStage) restore(s *dataStep, it, stored *iterator) error { return s.restoreInputs(it, stored) }
func (zipStage) structure() string                               { return "" }
func (zipStage) describe(*iterator) string                       { return "zip" }
