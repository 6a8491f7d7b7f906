package chance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// How much of a state its description shows.
const (
	shownResources = 6
	shownStages    = 8
	shownElements  = 10
	shownBytes     = 64 // of one element
)

// String describes the newest iterators and counters, then checkpoints. Datasets show
// only through them.
func (s State) String() string {
	var live, checkpoints []spec.ID
	for id, r := range s.data.Resources.All() {
		switch r.Kind {
		case spec.Iterator, spec.Counter:
			live = append(live, id)
		case spec.Checkpoint:
			checkpoints = append(checkpoints, id)
		}
	}
	slices.Sort(live)
	slices.Sort(checkpoints)
	all := append(checkpoints, live...)
	slices.Reverse(all)
	return cmp.Or(s.Describe(all...), "no iterator or counter")
}

// Describe describes those of the given resources that are iterators, checkpoints
// or counters, in one line of bounded length.
func (s State) Describe(ids ...spec.ID) string {
	var parts []string
	for _, id := range ids[:min(len(ids), shownResources)] {
		switch r, _ := s.data.Resources.Get(id); r.Kind {
		case spec.Counter:
			parts = append(parts, fmt.Sprintf("counter %d = %d", id, r.Counter))
		case spec.Iterator, spec.Checkpoint:
			parts = append(parts, fmt.Sprintf("%s %d: %s", r.Kind, id, s.pipeline(r.Iterator, r.Kind, new(shownStages))))
		}
	}
	if len(ids) > shownResources {
		parts = append(parts, fmt.Sprintf("and %d more", len(ids)-shownResources))
	}
	return strings.Join(parts, "; ")
}

// pipeline describes the open stages in the order that elements pass them, as many
// as there is room for.
func (s State) pipeline(it *model.Iterator, kind spec.Resource, room *int) string {
	if *room--; *room < 0 {
		return "..."
	}
	var inputs []string
	for _, input := range it.Inputs {
		if input != nil && *room >= 0 {
			inputs = append(inputs, s.pipeline(input, kind, room))
		}
	}
	own := it.String() + s.samples(it, kind) + holding(it.Lists)
	switch len(inputs) {
	case 0:
		return own
	case 1:
		return inputs[0] + " -> " + own
	}
	return "(" + strings.Join(inputs, ", ") + ") -> " + own
}

// samples describes the stream that a stage reads, and its dataset's seed generator.
func (s State) samples(it *model.Iterator, kind spec.Resource) string {
	r, shared := it.Samples, it.Saved
	if r == (model.Sampler{}) {
		return ""
	}
	if kind != spec.Checkpoint {
		shared, _ = s.data.Shared.Get(it.Of.ID)
	}
	seeds := fmt.Sprintf("seeds (%d, %d)", r.Seeds[0], r.Seeds[1])
	if unknown(r, s.anyOrder) {
		seeds = "unknown seeds"
	}
	return fmt.Sprintf(" at sample %d of %s, generator count %d", r.Drawn, seeds, shared.GeneratorCount)
}

// holding describes the elements that a stage holds.
func holding(lists []model.List) string {
	var held int64
	var items []string
	known := true
	for _, l := range lists {
		held, known = held+l.Length, known && l.LastPick == nil
		for j := int64(0); j < l.Length && len(items) < shownElements; j++ {
			items = append(items, describeElement(l.At(j)))
		}
	}
	switch {
	case held == 0:
		return ""
	case !known: // unknown samples have decided which are left
		return fmt.Sprintf(", holding %d", held)
	case held > shownElements:
		items = append(items, fmt.Sprintf("and %d more", held-shownElements))
	}
	return ", holding [" + strings.Join(items, " ") + "]"
}

func describeElement(e element) string {
	if originOf(e) != nil {
		return "?"
	}
	if len(e.Components) > shownElements || slices.ContainsFunc(e.Components, func(t tensor.Tensor) bool { return t.Len() > shownBytes }) {
		return "(large)"
	}
	return describe.Clip(describe.Result(spec.Result{Outputs: e.Components}), shownBytes)
}

// Rules returns the rule of each kind of stage in an iterator's pipeline, the last
// stage first. A wrong element does not show which of them was broken.
func (s State) Rules(iterator spec.ID) (rules []string) {
	var visit func(*model.Dataset)
	visit = func(ds *model.Dataset) {
		if rule := ds.Rule(); !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
		for _, input := range ds.Inputs {
			visit(input)
		}
	}
	if r, _ := s.data.Resources.Get(iterator); r.Iterator != nil {
		visit(r.Iterator.Of)
	}
	return rules
}
