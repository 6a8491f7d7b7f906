package part

import (
	"slices"

	"github.com/sluice/sluice/spec"
)

// group joins the calls that can affect each other.
func group(calls []*Call) Sets {
	groups := NewSets(len(calls))
	makers, named := map[spec.ID]int{}, map[[2]string]int{}
	for i, c := range calls {
		if c.Op.Makes() != "" {
			makers[c.ID] = i
		}
		if c.On != 0 {
			groups.join(i, makers[c.On])
		}
		for _, id := range c.Attrs.OtherDatasets {
			groups.join(i, makers[id])
		}
		switch {
		case c.Op == spec.DeserializeIterator:
			groups.join(i, makers[c.Attrs.Checkpoint])
		case c.On == 0 && c.Op.Makes() == spec.Queue && c.Attrs.SharedName != "":
			name := [2]string{c.Attrs.Container, c.Attrs.SharedName}
			if first, ok := named[name]; ok {
				groups.join(i, first)
			}
			named[name] = i
		}
	}
	return groups
}

// Sets is a union-find. Each member points at another of its set, and the set goes by the
// one that points at itself.
type Sets []int32

// NewSets returns the numbers below n, each in a set of its own.
func NewSets(n int) Sets {
	s := make(Sets, n)
	for i := range s {
		s[i] = int32(i)
	}
	return s
}

// Find returns the member by which the set goes.
func (s Sets) Find(member int) int32 {
	i := int32(member)
	for s[i] != i {
		s[i], i = s[s[i]], s[i]
	}
	return i
}

// join unites two sets under the smaller name.
func (s Sets) join(i, j int) {
	a, b := s.Find(i), s.Find(j)
	s[max(a, b)] = min(a, b)
}

// Entangled reports whether calls on two iterators overlap, where both
// pipelines pass through one dataset whose state their reads change: a cache, or
// a generator that gives new seeds for each iteration. TensorFlow interleaves
// their draws, and the model does not.
func (p *Part) Entangled() bool {
	type use struct {
		iterator spec.ID
		until    int
	}
	// Pipelines that share any such dataset share one with no other before it.
	earliest := map[spec.ID][]spec.ID{}
	latest := map[spec.ID]use{}
	for _, c := range p.Calls {
		shared := earliest[c.On]
		for _, id := range c.Attrs.OtherDatasets {
			shared = slices.Compact(slices.Sorted(slices.Values(slices.Concat(shared, earliest[id]))))
		}
		if len(shared) == 0 && ChangesWhenRead(c.Op, c.Attrs) {
			shared = []spec.ID{c.ID}
		}
		if len(shared) == 0 {
			continue
		}
		earliest[c.ID] = shared
		iterator := c.On
		switch {
		case c.Op == spec.MakeIterator:
			iterator = c.ID
		case c.Op.On() != spec.Iterator:
			continue
		}
		for _, dataset := range shared {
			// Open calls are all on one iterator, or this would have returned.
			last := latest[dataset]
			if last.until > c.Called && last.iterator != iterator {
				return true
			}
			latest[dataset] = use{iterator, max(last.until, c.Returned)}
		}
	}
	return false
}

// ChangesWhenRead reports whether a dataset has a state that the reads of all its iterators change.
func ChangesWhenRead(op spec.Op, a spec.Attrs) bool {
	switch op {
	case spec.ShuffleDataset, spec.ShuffleAndRepeatDataset:
		return a.ReshuffleEachIteration
	case spec.RandomDataset:
		return a.RerandomizeEachIteration
	}
	return op == spec.CacheDataset
}
