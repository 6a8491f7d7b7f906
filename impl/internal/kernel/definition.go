package kernel

import (
	"math"
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

const definitionFormat = "dataset"

// Marshal returns the definition of d: its stages, their data and their seeds.
func (d *Dataset) Marshal() ([]byte, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	defer d.Lock()()
	return d.marshal()
}

func (d *Dataset) marshal() ([]byte, error) {
	k, all := newWriter(definitionFormat, false, d), d.all()
	k.int(int64(len(all)))
	for _, s := range all {
		sig := s.stage.signature()
		k.bytes([]byte(sig.name()))
		k.arguments(sig)
		if k.version == 1 {
			continue
		}
		k.int(int64(len(s.inputs)))
		for _, in := range s.inputs {
			k.int(int64(slices.Index(all, in.plain())))
		}
		if s.shared != nil {
			k.int(firstSharer(all, s))
		}
	}
	return k.seal()
}

// arguments writes those of a stage, or reads them into a blank one. A writer must not
// assign to them, because other goroutines may be reading the dataset.
func (k *codec) arguments(sig signature) {
	for _, n := range sig.numbers {
		if stored := k.int(*n); k.reading {
			*n = stored
		}
	}
	for _, flag := range sig.flags {
		if stored := k.bool(*flag); k.reading {
			*flag = stored
		}
	}
	if sig.tensors != nil {
		if stored := list(k, *sig.tensors, math.MaxInt64, func(_ int, t tensor.Tensor) tensor.Tensor { return k.tensor(t) }); k.reading {
			*sig.tensors = stored
		}
	}
}

// Unmarshal builds the dataset that [Dataset.Marshal] described.
func Unmarshal(definition []byte) (*Dataset, error) {
	k, err := newReader(definitionFormat, definition)
	if err != nil {
		return nil, err
	}
	var all []*Dataset
	var d *Dataset
	for n := k.count(0, MaxStages); n > 0; n-- {
		if d = readStage(k, all); k.err != nil || d.Err() != nil {
			break
		}
		all = append(all, d)
	}
	if err := d.Err(); err != nil {
		k.fail("%v", err)
	}
	if err := k.finish(); err != nil {
		return nil, err
	}
	return d, nil
}

// readStage reads one stage, whose inputs are among the earlier ones.
func readStage(k *codec, earlier []*Dataset) *Dataset {
	name := string(k.bytes(nil))
	blank, ok := blankStages[spec.Op(name+"Dataset")]
	if !ok {
		k.fail("unknown stage %.40q", name)
		return nil
	}
	s := blank()
	sig := s.signature()
	k.arguments(sig)
	if sig.seeds != nil && sig.seeds.Seed == 0 && sig.seeds.Seed2 == 0 {
		k.fail("the seeds of a %s stage are not resolved", name)
	}
	if k.version == 1 { // a chain
		if sig.inputs != min(len(earlier), 1) {
			k.fail("a %s stage is out of place", name)
			return nil
		}
		return New(s, earlier[len(earlier)-sig.inputs:]...)
	}

	var inputs []*Dataset
	for n := k.count(0, MaxStages); n > 0 && k.err == nil; n-- {
		if i := k.count(0, int64(len(earlier)-1)); k.err == nil {
			inputs = append(inputs, earlier[i])
		}
	}
	var shared *Shared
	if sig.seeds != nil || sig.caches {
		if owner := k.count(0, int64(len(earlier))); k.err == nil && int(owner) < len(earlier) {
			other := earlier[owner]
			if other.shared == nil || other.stage.signature().caches != sig.caches || sig.caches && !sameLayout(other, inputs) {
				k.fail("a %s stage shares the state of one that is unlike it", name)
			}
			shared = other.shared
		}
	}
	return NewSharing(shared, s, inputs...)
}

// sameLayout reports whether a cache of the inputs could hold the elements of another.
func sameLayout(cache *Dataset, inputs []*Dataset) bool {
	return len(inputs) == 1 && cache.bare == inputs[0].bare &&
		slices.EqualFunc(cache.columns, inputs[0].columns, func(a, b Column) bool { return a.DType == b.DType && a.Shape.Equal(b.Shape) })
}
