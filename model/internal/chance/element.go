// Package chance decides whether some random generator could have given the
// elements that a history shows.
//
// The samples of an unseeded dataset are unknown, and trying every one is out
// of the question. But samples decide only which element comes, never whether
// one comes or when a stage opens its input. So the model runs its one
// deterministic definition with a stand-in generator, and each [Element] notes
// how it depends on unknown samples: it is sample 3 of that stream, or the
// second pick among those arrivals, or a batch of such elements. [Observations]
// collects what the elements were seen to be, and looks for samples that
// explain all of it at once.
//
// The exception is a read that fails for some elements and not for others, such
// as a batch of elements that differ in shape. See [Element.ShapeUncertain].
package chance

import (
	"slices"

	"github.com/sluice/sluice/model/internal/persistent"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// A Stream names an unknown sequence of samples. Different streams have nothing
// to do with each other, and one stream gives the same samples to every reader.
type Stream struct {
	Dataset spec.ID // the owner of the seed generator
	Count   uint64  // the generator's count when the stream's seeds were drawn
}

// An Element is what one read of an iterator gives.
type Element struct {
	// Components is the element's value under the stand-in generator.
	Components []tensor.Tensor
	// ShapeUncertain is set if other samples might give it another shape.
	ShapeUncertain bool

	origin      origin // nil if no unknown sample had a part in it
	fingerprint persistent.Fingerprint
}

// An origin is a [sample], a [*pick] or a [batch].
type origin interface {
	// explain is [search.explain] for an element of this origin.
	explain(s *search, c choices, seen []tensor.Tensor, then continuation) (stop bool)
}

// A sample is the one at a position in a stream, as an int64 scalar.
type sample struct {
	stream   Stream
	position int64
}

// A pick is a draw from a shuffle's list.
type pick struct {
	stream   Stream
	position int // how many picks came before
	buffer   int // the most elements that the list holds
	among    Arrivals
}

// A batch is its elements, stacked.
type batch []Element

// Certain returns an element that does not depend on chance. Two elements must
// not be given the same fingerprint unless their components are equal.
func Certain(components []tensor.Tensor, f persistent.Fingerprint) Element {
	return Element{Components: components, fingerprint: f}
}

// Sample returns the element that is the sample at a position in a stream.
func Sample(standIn Element, stream Stream, position int64) Element {
	s := sample{stream, position}
	return Element{Components: standIn.Components, origin: s, fingerprint: persistent.FingerprintOf(s)}
}

// Batch returns the element that has the given rows. Its components are theirs,
// stacked.
func Batch(components []tensor.Tensor, rows []Element) Element {
	e := Element{Components: components}
	for _, row := range rows {
		e.fingerprint = e.fingerprint.Then(row.fingerprint)
		e.ShapeUncertain = e.ShapeUncertain || row.ShapeUncertain
	}
	if slices.ContainsFunc(rows, Element.Uncertain) {
		e.origin = batch(rows)
	}
	return e
}

// Uncertain reports whether e depends on unknown samples.
func (e Element) Uncertain() bool { return e.origin != nil }

// Fingerprint returns a fingerprint that two elements share only if they are
// equal whatever the samples are.
func (e Element) Fingerprint() persistent.Fingerprint { return e.fingerprint }

// Arrivals is every element that has entered a shuffle's list, in order. It is
// immutable, and the zero value is empty.
type Arrivals struct {
	elements    persistent.Map[int, Element]
	count       int
	mixed       bool // their shapes may differ
	fingerprint persistent.Fingerprint
}

// Add returns a with e at its end.
func (a Arrivals) Add(e Element) Arrivals {
	first, ok := a.elements.Get(0)
	a.mixed = a.mixed || e.ShapeUncertain || ok && !slices.EqualFunc(first.Components, e.Components, sameShape)
	a.elements = a.elements.Set(a.count, e)
	a.count++
	a.fingerprint = a.fingerprint.Then(e.fingerprint)
	return a
}

func sameShape(t, u tensor.Tensor) bool { return slices.Equal(t.Shape(), u.Shape()) }

// Fingerprint returns the fingerprint of the sequence.
func (a Arrivals) Fingerprint() persistent.Fingerprint { return a.fingerprint }

// Pick returns the element that a shuffle gives when it draws the sample at a
// position in a stream: any arrival that no other sample of the stream picks.
// The list must be full, at bufferSize elements, unless no more will arrive.
func (a Arrivals) Pick(standIn Element, stream Stream, position, bufferSize int64) Element {
	const ample = 1 << 30 // more arrivals than fit in memory, and safe to add to
	return Element{
		Components:     standIn.Components,
		ShapeUncertain: a.mixed,
		origin:         &pick{stream, int(position), int(min(bufferSize, ample)), a},
		fingerprint:    persistent.FingerprintOf(sample{stream, position}).Then(a.fingerprint),
	}
}
