package model

import "github.com/sluice/sluice/spec"

// randomStage gives the samples of a stream, without end.
type randomStage struct {
	plain
	seeds seeds
}

func init() {
	stageOf[spec.RandomDataset] = func(c spec.Call) stage {
		return randomStage{seeds: seeds{c.Attrs.Seed, c.Attrs.Seed2, c.Attrs.RerandomizeEachIteration}}
	}
}

func (randomStage) rule() string {
	return "gives the Philox samples of the seeds that its generator gave when it was opened"
}

func (randomStage) outline([]outline) (outline, error) { return numbers(infinite), nil }

func (r randomStage) open(s *dataStep, it *Iterator) { it.Samples = s.drawSeeds(it.Of, r.seeds) }

func (randomStage) read(s *dataStep, it *Iterator) (Value, error) {
	trace := s.tracer.Sample(it.Samples)
	return Value{number(it.Samples.next()).Components, trace}, nil
}

func (randomStage) describe(*Iterator) string { return "random" }
