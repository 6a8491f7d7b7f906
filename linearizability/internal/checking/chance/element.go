// Package chance decides whether some random generator could have given the
// elements that a history shows.
//
// The samples of an unseeded dataset are unknown, and trying every one is out
// of the question. But samples decide only which element comes, never whether
// one comes or when a stage opens its input. So the model runs its one
// deterministic definition with a stand-in generator, and a tracer notes how each
// element depends on unknown samples: it is sample 3 of that stream, or the
// second pick among those arrivals, or a batch of such elements. A [State]
// collects what the elements were seen to be, and looks for samples that
// explain all of it at once.
//
// The exception is a stage that looks at an element: at its shape, as Batch and
// Unbatch do, or at its value, as the directed interleave does at its selector.
// There [State.Match] gives up.
package chance

import (
	"slices"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/tensor"
)

// A stream names an unknown sequence of samples. Different streams have nothing
// to do with each other, and one stream gives the same samples to every reader.
type stream struct {
	Dataset spec.ID // the owner of the seed generator
	Count   uint64  // the generator's count when the stream's seeds were drawn
}

// An element is what one read of an iterator gives. Its components are those under
// the stand-in generator, and its trace is nil or a [*trace].
type element = model.Value

// A trace says how an element depends on unknown samples.
type trace struct {
	origin         origin // nil if no unknown sample had a part in it
	shapeUncertain bool   // other samples might give it another shape

	// Two elements share a fingerprint only if they are equal whatever the samples are.
	fingerprint persistent.Fingerprint
}

func traceOf(e element) trace {
	if e.Trace == nil {
		return trace{fingerprint: fingerprintOf(e.Components)}
	}
	return *e.Trace.(*trace)
}

// originOf returns nil if e does not depend on unknown samples.
func originOf(e element) origin {
	if e.Trace == nil {
		return nil
	}
	return e.Trace.(*trace).origin
}

// An origin is a [sample], a [*pick] or a [composite].
type origin interface {
	// explain is [search.explain] for an element of this origin.
	explain(s *search, c choices, seen []tensor.Tensor, then continuation) (stop bool)
}

// A sample is the one at a position in a stream, as an int64 scalar.
type sample struct {
	stream   stream
	position int64
}

// A pick is a draw from a shuffle's list.
type pick struct {
	stream   stream
	position int // how many picks came before
	buffer   int // the most elements that the list holds
	among    arrivals
	rows     []int // the element is not the arrival but this row of it, or row of a row
}

// A composite is made of other elements.
type composite struct {
	parts   []element
	stacked bool // they are the rows of a batch; otherwise their components stand side by side
}

func fingerprintOf(components []tensor.Tensor) (f persistent.Fingerprint) {
	for _, t := range components {
		f = f.Then(persistent.FingerprintOf(t.Hash()))
	}
	return f
}

// A tracer follows one call. It implements [model.Tracer].
type tracer struct {
	anyOrder     bool    // even a seeded generator is unknown
	leftToChance bool    // unknown samples decided the course of the call
	delivered    element // what the call read, if it has components
}

// unknown reports whether the samples of r only stand in for ones that may be any.
func unknown(r model.Sampler, anyOrder bool) bool { return anyOrder || r.Unseeded }

func streamOf(r model.Sampler) stream { return stream{r.Dataset, r.GeneratorCount} }

func (*tracer) Slice(dataset spec.ID, row int64) model.Trace {
	return &trace{fingerprint: persistent.FingerprintOf([2]int64{int64(dataset), row})}
}

func (*tracer) Stack(rows []element) model.Trace { return composite{rows, true}.trace() }
func (*tracer) Join(parts []element) model.Trace { return composite{parts, false}.trace() }

// trace returns the trace of w, which has an origin if any part depends on unknown samples.
func (w composite) trace() *trace {
	whole := &trace{fingerprint: persistent.FingerprintOf(w.stacked)}
	for _, part := range w.parts {
		t := traceOf(part)
		whole.fingerprint = whole.fingerprint.Then(t.fingerprint)
		whole.shapeUncertain = whole.shapeUncertain || t.shapeUncertain
		if t.origin != nil && whole.origin == nil {
			whole.origin = w
		}
	}
	return whole
}

func (t *tracer) Sample(next model.Sampler) model.Trace {
	if !unknown(next, t.anyOrder) {
		return nil
	}
	s := sample{streamOf(next), next.Drawn}
	return &trace{origin: s, fingerprint: persistent.FingerprintOf(s)}
}

// Pick gives any arrival that no other sample of the stream picks. That holds only
// for a list that is full or will get no more, so a short one is left to chance.
func (t *tracer) Pick(next model.Sampler, from model.List, short bool) model.Trace {
	if !unknown(next, t.anyOrder) {
		return nil
	}
	t.leftToChance = t.leftToChance || short
	var among arrivals
	if from.LastPick != nil {
		among = from.LastPick.(*trace).origin.(*pick).among
	}
	// What was appended since the last pick is still in its order.
	for j := int64(among.count) - from.First; j < from.Length; j++ {
		among = among.add(from.At(j))
	}
	const ample = 1 << 30 // more arrivals than fit in memory, and safe to add to
	return &trace{
		origin:         &pick{streamOf(next), int(next.Drawn), int(min(from.Capacity, ample)), among, nil},
		shapeUncertain: among.mixed,
		fingerprint:    persistent.FingerprintOf(sample{streamOf(next), next.Drawn}).Then(among.fingerprint),
	}
}

func (t *tracer) Inspect(e element, shapeOnly bool) {
	if originOf(e) != nil && (!shapeOnly || traceOf(e).shapeUncertain) {
		t.leftToChance = true
	}
}

func (t *tracer) Deliver(e element) { t.delivered = e }

// Row stands for all generators only if the element's shape is certain.
func (t *trace) Row(i int) model.Trace {
	row := &trace{fingerprint: t.fingerprint.Then(persistent.FingerprintOf([1]int{i}))}
	switch origin := t.origin.(type) {
	case composite:
		if origin.stacked {
			return origin.parts[i].Trace
		}
		parts := make([]element, len(origin.parts))
		for k, part := range origin.parts {
			parts[k] = part.Row(i)
		}
		return composite{parts, false}.trace()
	case *pick:
		inner := *origin
		inner.rows = append(slices.Clip(origin.rows), i)
		row.origin = &inner
	}
	return row
}

// arrivals is every element that has entered a shuffle's list, in order. It is
// immutable, and the zero value is empty.
type arrivals struct {
	elements    persistent.Map[int, element]
	count       int
	mixed       bool // their shapes may differ
	fingerprint persistent.Fingerprint
}

// add returns a with e at its end.
func (a arrivals) add(e element) arrivals {
	t := traceOf(e)
	first, ok := a.elements.Get(0)
	a.mixed = a.mixed || t.shapeUncertain || ok && !slices.EqualFunc(first.Components, e.Components, sameShape)
	a.elements = a.elements.Set(a.count, e)
	a.count++
	a.fingerprint = a.fingerprint.Then(t.fingerprint)
	return a
}

func sameShape(t, u tensor.Tensor) bool { return slices.Equal(t.Shape(), u.Shape()) }
