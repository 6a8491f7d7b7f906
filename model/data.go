package model

import (
	"github.com/sluice/sluice/model/internal/chance"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Data is the state of every resource that is not a queue: datasets, iterators,
// checkpoints and counters. None of their ops ever parks, so each call is one
// step. The ops on optionals, which have no state, are here too.
//
// Data is immutable, and its zero value is empty. Copying, comparing and
// hashing take constant time, however many resources there are.
type Data struct {
	resources persistent.Table[spec.ID, dataResource]
	shared    persistent.Table[spec.ID, shared] // by dataset
	observed  chance.Observations               // what Match has learnt of unknown samples
}

// A dataResource is what one call made. Its kind says which field is in use.
type dataResource struct {
	kind     spec.Resource
	dataset  *dataset
	iterator *iterator // of an Iterator or a Checkpoint
	counter  int64
}

// Step runs one call, and returns the next state and the call's result. It is
// deterministic: the seeds (0, 0) select a Philox stream like any others.
//
// A call may take 2^20 units of work: one each time a stage of the pipeline is
// read, four for each element put in a list or a batch, and one for each 64
// bytes of a batch. If it needs more, it has no effect and ends with
// [status.ResourceExhausted].
func (d Data) Step(call spec.Call) (Data, spec.Result) {
	s := dataStep{Data: d}
	outputs, err := s.do(call)
	if s.overworked() {
		return d, spec.ResultOf(nil, errTooMuchWork)
	}
	return s.Data, spec.ResultOf(outputs, err)
}

// Match returns the states that call can leave if it ends as seen, or however
// it ends if seen is nil. There are none if it cannot end so.
//
// The generator of a dataset that Match makes may give any samples if the
// dataset is unseeded or anyOrder is set. It must still give the same samples
// whenever the rules use the same seeds again: after a restore, and in each
// iterator of a dataset that does not reshuffle. A state remembers what has
// been seen of those samples, so one state stands for all generators that fit.
//
// If complete is false, Match gave up, and an empty result proves nothing. It
// gives up:
//
//   - on a call that is past the limit of [Data.Step];
//   - where unknown samples decide more than which element comes: in a batch or
//     an unbatch of shuffled elements that differ in shape, and in the selector
//     of a directed interleave;
//   - where ShuffleAndRepeat draws unknown samples before its buffer is full;
//   - where a restore makes the same unknown samples shuffle inputs of
//     different lengths;
//   - when its search for samples grows too long, which takes a shuffle of a
//     shuffle or of equal elements, or a very large buffer.
func (d Data) Match(call spec.Call, seen *spec.Result, anyOrder bool) (next []Data, complete bool) {
	s := dataStep{Data: d, anySamples: anyOrder || call.Attrs.Seed == 0 && call.Attrs.Seed2 == 0}
	outputs, err := s.do(call)
	switch {
	case s.overworked() || s.leftToChance:
		return nil, false
	case seen == nil:
		return []Data{s.Data}, true
	case s.given == nil || err != nil:
		if !seen.Equal(spec.ResultOf(outputs, err)) {
			return nil, true
		}
		return []Data{s.Data}, true
	case seen.Code != status.OK:
		return nil, true
	}
	components := seen.Outputs
	if call.Op == spec.IteratorGetNextAsOptional {
		if len(components) != 1 {
			return nil, true
		}
		optional, err := tensor.Item[tensor.Optional](components[0])
		if err != nil {
			return nil, true
		}
		components = optional.Components()
	}
	var answer chance.Answer
	if s.observed, answer = s.observed.Observe(*s.given, components); answer != chance.Possible {
		return nil, answer == chance.Impossible
	}
	return []Data{s.Data}, true
}

// Equal reports whether d and e are the same state. It compares 128-bit
// fingerprints, into which tensors enter by their 64-bit hashes. All are keyed
// afresh in each process, so a history cannot be made to collide on purpose.
func (d Data) Equal(e Data) bool { return d.fingerprints() == e.fingerprints() }

// Hash returns a hash that equal states share. It must not be stored.
func (d Data) Hash() uint64 {
	f := d.fingerprints()
	return f[0][0] ^ f[1][0] ^ f[2][0]
}

func (d Data) fingerprints() [3]persistent.Fingerprint {
	return [...]persistent.Fingerprint{d.resources.Fingerprint(), d.shared.Fingerprint(), d.observed.Fingerprint()}
}

// A dataStep is one call in progress. It changes its own copy of the state.
type dataStep struct {
	Data
	anySamples   bool     // the generator of a dataset made now is unknown
	work         int      // done so far
	given        *element // what the iterator gave, if the call read one
	leftToChance bool     // unknown samples decided the course of the call
}

func (s *dataStep) do(call spec.Call) ([]tensor.Tensor, error) {
	var on dataResource
	if kind := call.Op.On(); kind != "" {
		var err error
		if on, err = s.find(call.On, kind); err != nil {
			return nil, err
		}
	}
	if !call.Op.TakesInputs() && len(call.Inputs) > 0 {
		return nil, badArgument("%s takes no inputs, but has %d", call.Op, len(call.Inputs))
	}
	for i, input := range call.Inputs {
		if !input.DType().Valid() {
			return nil, badArgument("input %d has no dtype", i)
		}
	}
	if call.Op.Makes() == spec.Dataset {
		return nil, s.makeDataset(call)
	}

	switch call.Op {
	case spec.MakeIterator:
		s.store(call.ID, spec.Iterator, s.open(on.dataset))
		return nil, nil
	case spec.IteratorGetNext, spec.IteratorGetNextAsOptional:
		return s.getNext(call, on.iterator.clone())
	case spec.SerializeIterator:
		s.store(call.ID, spec.Checkpoint, s.save(on.iterator))
		return nil, nil
	case spec.DeserializeIterator:
		return nil, s.deserialize(call, on.iterator.of)

	case spec.Variable:
		return nil, s.variable(call)
	case spec.ReadVariable:
		return []tensor.Tensor{tensor.Scalar(on.counter)}, nil
	case spec.ObtainNext:
		return s.obtainNext(call, on.counter)

	case spec.OptionalNone:
		return optionalOutput(tensor.Optional{}), nil
	case spec.OptionalFromValue:
		return optionalFromValue(call.Inputs)
	case spec.OptionalHasValue:
		return optionalHasValue(call)
	case spec.OptionalGetValue:
		return optionalGetValue(call)
	case spec.ZerosLike:
		return zerosLike(call)
	case spec.AddN:
		return addN(call)
	}
	return nil, status.Errorf(status.Unimplemented, "%q is not an op on datasets, counters or optionals", call.Op)
}

// find returns the resource that call id made, which must be of the given kind.
func (s *dataStep) find(id spec.ID, kind spec.Resource) (dataResource, error) {
	r, ok := s.resources.Get(id)
	switch {
	case !ok:
		return r, status.Errorf(status.NotFound, "call %d made no %s", id, kind)
	case r.kind != kind:
		return r, badArgument("the %s that call %d made is no %s", r.kind, id, kind)
	}
	return r, nil
}

// store keeps an iterator or a checkpoint. Nothing may change it afterwards.
func (s *dataStep) store(id spec.ID, kind spec.Resource, it *iterator) {
	s.resources = s.resources.Set(id, dataResource{kind: kind, iterator: it}, persistent.FingerprintOf(kind).Then(it.fingerprint()))
}

func (s *dataStep) getNext(call spec.Call, it *iterator) ([]tensor.Tensor, error) {
	e, err := s.read(it)
	s.store(call.On, spec.Iterator, it)
	if err == nil {
		s.given = &e
	}
	switch {
	case call.Op == spec.IteratorGetNext:
		return e.Components, err
	case err == errEndOfSequence:
		return optionalOutput(tensor.Optional{}), nil
	case err != nil:
		return nil, err
	}
	s.leftToChance = s.leftToChance || e.Uncertain() && it.of.deep
	return optionalFromValue(e.Components)
}

// soleInput returns the input of a call that must have just one.
func soleInput(call spec.Call) (tensor.Tensor, error) {
	if len(call.Inputs) != 1 {
		return tensor.Tensor{}, badArgument("%s takes one input, but has %d", call.Op, len(call.Inputs))
	}
	return call.Inputs[0], nil
}

func badArgument(format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, format, args...)
}
