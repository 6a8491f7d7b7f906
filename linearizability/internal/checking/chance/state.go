package chance

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A State is the model's, with what has been seen of unknown samples. One state stands
// for all the generators that fit. It is immutable, and its zero value is empty. The
// states of one history are for one goroutine at a time.
type State struct {
	data     model.Data
	observed observations
	anyOrder bool // as the last call was matched
}

// The reasons for which Match gives up. An implementation that lacks sluice's limits
// is not wrong.
var (
	errWork = errors.New("a dataset call is past the model's limit of 2^20 units of work; " +
		"no flag raises it, so use smaller buffers")
	errSearch = errors.New("the search for unseeded samples is past its limit of 2^24 steps, or one stream of them " +
		"shuffles inputs of different lengths; no flag raises the limit, so use smaller buffers or give seeds")
	errChance = errors.New("unseeded samples decide more than which element comes next, " +
		"and the checker does not try each course; give seeds")
)

// Match reports whether call can end as seen, and returns the state after it. Any
// end fits if seen is nil.
//
// A dataset's generator may give any samples if it is unseeded or anyOrder is set,
// which must be so for all the calls of a history or none. It must still give the same
// samples whenever the rules use the same seeds again: after a restore, and in each
// iterator of a dataset that does not reshuffle.
//
// An error means that Match gave up, which proves nothing. It gives up:
//
//   - on a call that is past one of the model's limits;
//   - where unknown samples decide more than which element comes: in a batch or
//     an unbatch of shuffled elements that differ in shape, and in the selector
//     of a directed interleave;
//   - where ShuffleAndRepeat draws unknown samples before its buffer is full;
//   - where a restore makes the same unknown samples shuffle inputs of
//     different lengths;
//   - when its search for samples grows too long, which takes a shuffle of a
//     shuffle or of equal elements, or a very large buffer.
func (s State) Match(call spec.Call, seen *spec.Result, anyOrder bool) (next State, fits bool, err error) {
	t := &tracer{anyOrder: anyOrder}
	data, outputs, failure := s.data.Trace(call, t)
	next = State{data, s.observed, anyOrder}
	switch result := spec.ResultOf(outputs, failure); {
	case failure == model.ErrTooMuchWork:
		return s, false, errWork
	case t.leftToChance:
		return s, false, errChance
	case seen == nil:
		return next, true, nil
	case failure == model.ErrTooManyStages && seen.Equal(spec.Result{}):
		return s, false, fmt.Errorf("call %d is past a limit of the model's that no flag raises: %s", call.ID, result.Message)
	case failure != nil || originOf(t.delivered) == nil:
		return next, seen.Equal(result), nil
	case seen.Code != status.OK:
		return s, false, nil
	}
	components := seen.Outputs
	if call.Op == spec.IteratorGetNextAsOptional {
		if len(components) != 1 {
			return s, false, nil
		}
		optional, err := tensor.Item[tensor.Optional](components[0])
		if err != nil {
			return s, false, nil
		}
		components = optional.Components()
	}
	v := next.observed.add(&search{steps: maxSteps}, t.delivered, components)
	if v == undecided {
		return s, false, errSearch
	}
	return next, v == possible, nil
}

// Result returns how call ends under the stand-in generator.
func (s State) Result(call spec.Call) spec.Result {
	_, outputs, err := s.data.Trace(call, &tracer{anyOrder: s.anyOrder})
	return spec.ResultOf(outputs, err)
}

// Equal reports whether s and t are the same state of one history. It compares 128-bit
// fingerprints, into which tensors enter by their 64-bit hashes. All are keyed
// afresh in each process, so a history cannot be made to collide on purpose.
func (s State) Equal(t State) bool { return s.fingerprints() == t.fingerprints() }

// Hash returns a hash that equal states share. It must not be stored.
func (s State) Hash() uint64 {
	f := s.fingerprints()
	return f[0][0] ^ f[1][0] ^ f[2][0]
}

// fingerprints leaves out the observations' guess, which affects only how soon an
// answer is found.
func (s State) fingerprints() [3]persistent.Fingerprint {
	return [...]persistent.Fingerprint{
		s.data.Resources.Fingerprint(ofResource), s.data.Shared.Fingerprint(ofShared), s.observed.seen.Fingerprint(fingerprintOf),
	}
}

// ofResource leaves out a resource's kind and a dataset's arguments. In one history
// they follow from the ID, which is the resource's key.
func ofResource(r model.Resource) persistent.Fingerprint {
	return persistent.FingerprintOf(r.Counter).Then(ofIterator(r.Iterator))
}

func ofIterator(it *model.Iterator) persistent.Fingerprint {
	if it == nil {
		return persistent.Fingerprint{}
	}
	f := persistent.FingerprintOf(it.Progress)
	if it.Saved != (model.Shared{}) {
		f = f.Then(ofShared(it.Saved))
	}
	for _, l := range it.Lists {
		f = f.Then(ofList(l))
	}
	for _, input := range it.Inputs {
		f = f.Then(ofIterator(input))
	}
	return f
}

func ofShared(s model.Shared) persistent.Fingerprint {
	f := persistent.FingerprintOf(s.GeneratorCount)
	if s.CacheComplete {
		f = f.Then(ofList(s.Cache))
	}
	return f
}

func ofList(l model.List) persistent.Fingerprint {
	ofElement := func(e element) persistent.Fingerprint { return traceOf(e).fingerprint }
	return persistent.FingerprintOf([3]int64{l.First, l.Length, l.Capacity}).
		Then(l.Ring.Fingerprint(ofElement)).Then(ofElement(element{Trace: l.LastPick}))
}
