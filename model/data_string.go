package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// String describes d for people, in one line of bounded length: the newest
// iterators and counters, then checkpoints. Datasets show only through them.
func (d Data) String() string {
	type named struct {
		id spec.ID
		dataResource
	}
	var live, checkpoints []named
	for id, r := range d.resources.All() {
		switch r.kind {
		case spec.Iterator, spec.Counter:
			live = append(live, named{id, r})
		case spec.Checkpoint:
			checkpoints = append(checkpoints, named{id, r})
		}
	}
	newestFirst := func(a, b named) int { return cmp.Compare(b.id, a.id) }
	slices.SortFunc(live, newestFirst)
	slices.SortFunc(checkpoints, newestFirst)
	all := append(live, checkpoints...)
	if len(all) == 0 {
		return "no iterator or counter"
	}

	var parts []string
	for _, r := range all[:min(len(all), shownResources)] {
		if r.kind == spec.Counter {
			parts = append(parts, fmt.Sprintf("counter %d = %d", r.id, r.counter))
		} else {
			parts = append(parts, fmt.Sprintf("%s %d: %v", r.kind, r.id, r.iterator))
		}
	}
	if len(all) > shownResources {
		parts = append(parts, fmt.Sprintf("and %d more", len(all)-shownResources))
	}
	return strings.Join(parts, "; ")
}

// String describes the open stages in the order that elements pass them.
func (it *iterator) String() string {
	room := shownStages
	return it.describe(&room)
}

func (it *iterator) describe(room *int) string {
	if *room--; *room < 0 {
		return "..."
	}
	var inputs []string
	for _, input := range it.inputs {
		if input != nil && *room >= 0 {
			inputs = append(inputs, input.describe(room))
		}
	}
	own := it.of.stage.describe(it)
	switch len(inputs) {
	case 0:
		return own
	case 1:
		return inputs[0] + " -> " + own
	}
	return "(" + strings.Join(inputs, ", ") + ") -> " + own
}

// describeLists describes what a shuffle holds.
func (it *iterator) describeLists() string {
	var held int64
	var items []string
	for _, l := range it.lists {
		held += l.length
		for j := int64(0); j < l.length && len(items) < shownElements; j++ {
			items = append(items, describeElement(l.at(j)))
		}
	}
	if it.samples.unknown {
		return fmt.Sprint(held) // which ones is not known
	}
	if held > shownElements {
		items = append(items, fmt.Sprintf("and %d more", held-shownElements))
	}
	return "[" + strings.Join(items, " ") + "]"
}

func describeElement(e element) string {
	switch {
	case e.Uncertain():
		return "?"
	case len(e.Components) > shownElements ||
		slices.ContainsFunc(e.Components, func(t tensor.Tensor) bool { return footprint(t) > shownBytes }):
		return "(large)"
	}
	return spec.Result{Outputs: e.Components}.String()
}
