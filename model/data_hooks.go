package model

import (
	"fmt"

	"github.com/sluice/sluice/model/internal/chance"
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// This file has what the checker needs of the dataset rules, and keeps it out of
// them: a limit on work, a note of how each element depends on unknown samples,
// and fingerprints to compare states by.

// An element is what one read gives. The rules look only at its Components.
type element = chance.Element

// The work of one call is limited, because a few lines of history can ask for
// any amount: a skip of 2^62 elements, or a shuffle of all of an endless input.
const (
	maxWork      = 1 << 20 // units; to open a stage or read a component takes one
	workToHold   = 4       // to keep an element in a list or a batch
	bytesPerWork = 64      // to stack a batch
)

var errTooMuchWork = status.Errorf(status.ResourceExhausted,
	"the call needs more than the model's limit of %d units of work (about one for each element that a stage reads)", maxWork)

func (s *dataStep) spend(units int)  { s.work = min(s.work+min(units, maxWork+1), maxWork+1) }
func (s *dataStep) overworked() bool { return s.work > maxWork }

// shapeOf returns the shape of component k, for a rule whose course depends on it.
func (s *dataStep) shapeOf(e element, k int) tensor.Shape {
	s.leftToChance = s.leftToChance || e.ShapeUncertain
	return e.Components[k].Shape()
}

// valueOf returns the components, for a rule whose course depends on them.
func (s *dataStep) valueOf(e element) []tensor.Tensor {
	s.leftToChance = s.leftToChance || e.Uncertain()
	return e.Components
}

// stack joins rows of equal shapes along a new first dimension.
func (s *dataStep) stack(rows []element) (element, error) {
	components := make([]tensor.Tensor, len(rows[0].Components))
	column := make([]tensor.Tensor, len(rows))
	for k := range components {
		for j, row := range rows {
			column[j] = row.Components[k]
			if s.spend(footprint(column[j]) / bytesPerWork); s.overworked() {
				return element{}, errTooMuchWork
			}
		}
		var err error
		if components[k], err = tensor.Stack(column); err != nil {
			return element{}, err
		}
	}
	return chance.Batch(components, rows), nil
}

// footprint returns about how many bytes t takes when it is written out.
func footprint(t tensor.Tensor) int {
	const perItem = 16
	n := len(t.Bytes())
	switch t.DType() {
	case tensor.String:
		for _, item := range itemsOf[string](t) {
			n += perItem + len(item)
		}
	case tensor.Variant:
		for _, item := range itemsOf[tensor.Optional](t) {
			n += perItem
			for _, c := range item.Components() {
				n += perItem + footprint(c)
			}
		}
	}
	return n
}

// A sampler reads the stream of one pair of seeds.
type sampler struct {
	stream  philox.Stream
	drawn   int64
	unknown bool          // the stream is only a stand-in
	name    chance.Stream // of the stream that it stands in for
}

// newSampler returns the sampler of the seeds that ds drew at the count g.
func newSampler(stream philox.Stream, ds *dataset, g uint64) sampler {
	return sampler{stream: stream, unknown: ds.anySamples, name: chance.Stream{Dataset: ds.id, Count: g}}
}

// next returns the next sample as an element.
func (r *sampler) next() element {
	e := chance.Number(int64(r.stream.Uint32()))
	if r.unknown {
		e = chance.Sample(e, r.name, r.drawn)
	}
	r.drawn++
	return e
}

// choose returns j, the next sample modulo the length of l, and item j.
func (r *sampler) choose(l *list) (j int64, e element) {
	j = int64(r.stream.Uint32()) % l.length
	e = l.at(j)
	if r.unknown {
		// What was appended since the last choice is still in its order.
		for l.arrivals.Len() < l.first+l.length {
			l.arrivals = l.arrivals.Add(l.at(l.arrivals.Len() - l.first))
		}
		e = l.arrivals.Pick(e, r.name, r.drawn, l.capacity)
	}
	r.drawn++
	return j, e
}

// chooseEarly notes a choice from a list that has room while more is to come,
// which [chance.Arrivals.Pick] cannot express.
func (s *dataStep) chooseEarly(r sampler) { s.leftToChance = s.leftToChance || r.unknown }

func fingerprintOfDataset(ds *dataset, call spec.Call) persistent.Fingerprint {
	f := persistent.FingerprintOf(fmt.Sprint(call.ID, call.Op, call.Attrs, ds.anySamples))
	for _, input := range ds.inputs {
		f = f.Then(input.fingerprint)
	}
	return f.Then(chance.Certain(call.Inputs...).Fingerprint())
}

func (it *iterator) fingerprint() persistent.Fingerprint {
	if it == nil {
		return persistent.Fingerprint{}
	}
	f := it.of.fingerprint.Then(persistent.FingerprintOf(it.progress))
	if it.saved.g != 0 || it.saved.complete {
		f = f.Then(it.saved.fingerprint())
	}
	for _, l := range it.lists {
		f = f.Then(l.fingerprint())
	}
	for _, input := range it.inputs {
		f = f.Then(input.fingerprint())
	}
	return f
}

func (state shared) fingerprint() persistent.Fingerprint {
	f := persistent.FingerprintOf(state.g)
	if state.complete {
		f = f.Then(state.cache.fingerprint())
	}
	return f
}

func (l list) fingerprint() persistent.Fingerprint {
	return persistent.FingerprintOf([2]int64{l.first, l.length}).Then(l.ring.Fingerprint()).Then(l.arrivals.Fingerprint())
}
