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
// The exception is a stage that looks at an element: at its shape, as Batch and
// Unbatch do, or at its value, as the directed interleave does at its selector.
// See [Element.ShapeUncertain] and [Element.Uncertain].
package chance

import (
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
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

// An origin is a [sample], a [*pick], a [batch] or a [tuple].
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
	rows     []int // the element is not the arrival but this row of it, or row of a row
}

// A batch is its elements, stacked.
type batch []Element

// A tuple is the components of its elements, side by side.
type tuple []Element

// Certain returns an element that does not depend on chance.
func Certain(components ...tensor.Tensor) Element {
	return Element{Components: components, fingerprint: fingerprintOf(components)}
}

func fingerprintOf(components []tensor.Tensor) (f persistent.Fingerprint) {
	for _, t := range components {
		f = f.Then(persistent.FingerprintOf(t.Hash()))
	}
	return f
}

// Number is [Certain] for an int64 scalar.
func Number(n int64) Element {
	return Element{Components: []tensor.Tensor{tensor.Scalar(n)}, fingerprint: persistent.FingerprintOf(n)}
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

// Join returns the element that has the components of all the parts.
func Join(parts []Element) Element {
	e := Element{fingerprint: persistent.FingerprintOf("join")}
	for _, part := range parts {
		e.Components = append(e.Components, part.Components...)
		e.fingerprint = e.fingerprint.Then(part.fingerprint)
		e.ShapeUncertain = e.ShapeUncertain || part.ShapeUncertain
	}
	if slices.ContainsFunc(parts, Element.Uncertain) {
		e.origin = tuple(parts)
	}
	return e
}

// Row returns the element that has row i of each component of e. It stands for
// all generators only if the shape of e is certain.
func (e Element) Row(i int) Element {
	row := Element{Components: rowOf(e.Components, i), fingerprint: e.fingerprint.Then(persistent.FingerprintOf([1]int{i}))}
	switch origin := e.origin.(type) {
	case batch:
		return origin[i]
	case tuple:
		parts := make([]Element, len(origin))
		for k, part := range origin {
			parts[k] = part.Row(i)
		}
		return Join(parts)
	case *pick:
		inner := *origin
		inner.rows = append(slices.Clip(origin.rows), i)
		row.origin = &inner
	}
	return row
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

// Len returns how many elements have arrived.
func (a Arrivals) Len() int64 { return int64(a.count) }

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
		origin:         &pick{stream, int(position), int(min(bufferSize, ample)), a, nil},
		fingerprint:    persistent.FingerprintOf(sample{stream, position}).Then(a.fingerprint),
	}
}
