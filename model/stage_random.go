package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// randomStage gives the samples of a stream, without end.
type randomStage struct{ seeds seeds }

func init() {
	stageOf[spec.RandomDataset] = func(c spec.Call) stage {
		return randomStage{seeds{c.Attrs.Seed, c.Attrs.Seed2, c.Attrs.RerandomizeEachIteration}}
	}
}

func (randomStage) outline([]outline) (outline, error) { return numbers(infinite), nil }

func (r randomStage) open(s *dataStep, it *iterator) { it.samples = s.drawSeeds(it.of, r.seeds) }

func (randomStage) read(_ *dataStep, it *iterator) (element, error) { return it.samples.next(), nil }

func (randomStage) restore(_ *dataStep, _, _ *iterator) error { return nil }
func (randomStage) structure() string                         { return "" }
func (randomStage) describe(it *iterator) string {
	return fmt.Sprintf("random at sample %d", it.samples.drawn)
}
