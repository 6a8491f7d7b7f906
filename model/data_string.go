package model

import (
	"cmp"
	"fmt"
	"math"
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
	var stages []string
	for ; it != nil && len(stages) < shownStages; it = it.input {
		stages = append(stages, it.describeStage())
	}
	if it != nil {
		stages = append(stages, "...")
	}
	slices.Reverse(stages)
	return strings.Join(stages, " -> ")
}

func (it *iterator) describeStage() string {
	ds := it.of
	switch {
	case ds.op == spec.RandomDataset:
		return fmt.Sprintf("random at sample %d", it.samples.drawn)
	case ds.op == spec.RangeDataset && it.overflow:
		return "range at its end"
	case ds.op == spec.RangeDataset:
		return fmt.Sprintf("range(%d, %d, %d) at %d", ds.start, ds.stop, ds.step, it.position)
	case ds.op == spec.TensorSliceDataset:
		return fmt.Sprintf("slices at row %d of %d", it.position, ds.components[0].Dim(0))
	case ds.op == spec.TakeDataset:
		return fmt.Sprintf("take(%d) after %d", ds.count, it.position)
	case ds.op == spec.SkipDataset:
		return fmt.Sprintf("skip(%d)", ds.count)
	case ds.op == spec.BatchDataset:
		return fmt.Sprintf("batch(%d)", ds.size)
	case ds.endless():
		return "repeat()"
	case ds.op == spec.RepeatDataset:
		return fmt.Sprintf("repeat(%d) in epoch %d", ds.count, it.position)
	}
	size := ds.size
	if size == math.MaxInt64 {
		size = wholeInput
	}
	return fmt.Sprintf("shuffle(%d) at sample %d holding %s", size, it.samples.drawn, it.describeList())
}

func (it *iterator) describeList() string {
	if it.samples.unknown {
		return fmt.Sprint(it.list.length) // which ones is not known
	}
	var items []string
	for j := range min(it.list.length, shownElements) {
		e := it.list.at(j)
		switch {
		case e.Uncertain():
			items = append(items, "?")
		case len(e.Components) > shownElements ||
			slices.ContainsFunc(e.Components, func(t tensor.Tensor) bool { return footprint(t) > shownBytes }):
			items = append(items, "(large)")
		default:
			items = append(items, spec.Result{Outputs: e.Components}.String())
		}
	}
	if it.list.length > shownElements {
		items = append(items, fmt.Sprintf("and %d more", it.list.length-shownElements))
	}
	return "[" + strings.Join(items, " ") + "]"
}
