package script

import (
	"slices"

	"github.com/sluice/sluice/spec"
)

// Needs returns the calls that make the resources which c uses.
func Needs(c spec.Call) []spec.ID {
	return slices.DeleteFunc([]spec.ID{c.On, c.Attrs.Checkpoint}, func(id spec.ID) bool { return id == 0 })
}

// Seeded reports whether every generator in s has seeds. If s is also stepped,
// it has exactly one right outcome.
func (s Script) Seeded() bool {
	return !slices.ContainsFunc(s.Steps(), func(step Step) bool {
		c := step.Call
		random := c.Op == spec.RandomShuffleQueue || c.Op == spec.RandomDataset || c.Op == spec.ShuffleDataset
		return random && c.Attrs.Seed == 0 && c.Attrs.Seed2 == 0
	})
}
