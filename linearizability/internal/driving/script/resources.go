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

// CallsOnly reports whether ok is true of every call in s.
func (s Script) CallsOnly(ok func(*spec.Call) bool) bool {
	for step := range s.All {
		if step.Cancel == 0 && !ok(&step.Call) {
			return false
		}
	}
	return true
}

// Seeded reports whether every generator in s has seeds. If s is also stepped,
// it has exactly one right outcome.
func (s Script) Seeded() bool { return s.CallsOnly(func(c *spec.Call) bool { return !c.Unseeded() }) }

// A Dataset is what can be told of one without reading it.
type Dataset struct {
	Endless   bool // it may have no end
	LeastRank int  // of any of its components
}

// DatasetOf describes the dataset that c makes, given the earlier ones.
func DatasetOf(c spec.Call, earlier map[spec.ID]Dataset) (d Dataset) {
	var ranks []int
	for _, id := range Needs(c) {
		d.Endless, ranks = d.Endless || earlier[id].Endless, append(ranks, earlier[id].LeastRank)
	}
	for _, t := range c.Inputs {
		ranks = append(ranks, t.Rank()-1)
	}
	switch c.Op {
	case spec.RandomDataset:
		d.Endless = true
	case spec.RepeatDataset, spec.ShuffleAndRepeatDataset:
		d.Endless = d.Endless || c.Attrs.Count < 0
	case spec.TakeDataset:
		d.Endless = d.Endless && c.Attrs.Count < 0
	case spec.DirectedInterleaveDataset:
		ranks = ranks[min(len(ranks), 1):] // the selector's is no part of it
	}
	if len(ranks) > 0 {
		d.LeastRank = slices.Min(ranks) + map[spec.Op]int{spec.BatchDataset: 1, spec.UnbatchDataset: -1}[c.Op]
	}
	return d
}
