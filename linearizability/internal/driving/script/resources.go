package script

import (
	"slices"

	"github.com/sluice/sluice/spec"
)

// Needs returns the calls that make the resources which c uses.
func Needs(c spec.Call) []spec.ID {
	ids := append([]spec.ID{c.On, c.Attrs.Checkpoint}, c.Attrs.OtherDatasets...)
	return slices.DeleteFunc(ids, func(id spec.ID) bool { return id == 0 })
}

// Rename replaces each ID in [Needs] of c.
func Rename(c *spec.Call, to func(spec.ID) spec.ID) {
	c.On, c.Attrs.Checkpoint = to(c.On), to(c.Attrs.Checkpoint)
	c.Attrs.OtherDatasets = slices.Clone(c.Attrs.OtherDatasets)
	for i, id := range c.Attrs.OtherDatasets {
		c.Attrs.OtherDatasets[i] = to(id)
	}
}

// Missing returns the first op that s calls and the subject does not have, or "".
func (s Script) Missing(has []spec.Op) spec.Op {
	for step := range s.All {
		if step.Cancel == 0 && !slices.Contains(has, step.Call.Op) {
			return step.Call.Op
		}
	}
	return ""
}

// Seeded reports whether every generator in s has seeds. If s is also stepped,
// it has exactly one right outcome.
func (s Script) Seeded() bool {
	for step := range s.All {
		c := &step.Call
		if TakesSeeds(c.Op) && c.Attrs.Seed == 0 && c.Attrs.Seed2 == 0 {
			return false
		}
	}
	return true
}

// TakesSeeds reports whether op makes a random generator.
func TakesSeeds(op spec.Op) bool { return op.Def().Attr("seed").Field != nil }

// Endless reports whether the dataset that c makes may have no end, given the same of
// each earlier dataset.
func Endless(c spec.Call, earlier map[spec.ID]bool) bool {
	switch c.Op {
	case spec.RandomDataset:
		return true
	case spec.RepeatDataset, spec.ShuffleAndRepeatDataset:
		return c.Attrs.Count < 0 || earlier[c.On]
	case spec.TakeDataset:
		return c.Attrs.Count < 0 && earlier[c.On]
	}
	return slices.ContainsFunc(Needs(c), func(id spec.ID) bool { return earlier[id] })
}

func shuffles(c spec.Call) bool {
	return c.Op == spec.ShuffleDataset || c.Op == spec.ShuffleAndRepeatDataset
}

// LeastRank returns the lowest rank of any component of the dataset that c
// makes, given that of each earlier dataset.
func LeastRank(c spec.Call, earlier map[spec.ID]int) int {
	var ranks []int
	for _, id := range Needs(c) {
		ranks = append(ranks, earlier[id])
	}
	for _, t := range c.Inputs {
		ranks = append(ranks, t.Rank()-1)
	}
	if c.Op == spec.DirectedInterleaveDataset {
		ranks = ranks[min(len(ranks), 1):] // the selector's is no part of it
	}
	if len(ranks) == 0 {
		return 0
	}
	return slices.Min(ranks) + map[spec.Op]int{spec.BatchDataset: 1, spec.UnbatchDataset: -1}[c.Op]
}
