package kernel

import (
	"math"
	"slices"

	"github.com/sluice/sluice/spec"
)

// Marshal returns the definition of d: its stages, their data and their seeds.
func (d *Dataset) Marshal() ([]byte, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	defer d.Lock()()
	return d.marshal()
}

func (d *Dataset) marshal() ([]byte, error) {
	w, all := newEncoder("dataset"), d.all()
	w.admit(d)
	w.int(int64(len(all)))
	for _, s := range all {
		sig := s.stage.signature()
		w.bytes([]byte(sig.name()))
		for _, n := range sig.numbers {
			w.int(*n)
		}
		for _, flag := range sig.flags {
			w.bool(*flag)
		}
		if sig.tensors != nil {
			w.int(int64(len(*sig.tensors)))
			for _, t := range *sig.tensors {
				w.tensor(t)
			}
		}
		if w.version == 1 {
			continue
		}
		w.int(int64(len(s.inputs)))
		for _, in := range s.inputs {
			w.int(int64(slices.Index(all, in.plain())))
		}
		if s.shared != nil {
			w.int(int64(slices.IndexFunc(all, func(other *Dataset) bool { return other.shared == s.shared })))
		}
	}
	return w.finish()
}

// Unmarshal builds the dataset that [Dataset.Marshal] described.
func Unmarshal(definition []byte) (*Dataset, error) {
	r, err := newDecoder("dataset", definition)
	if err != nil {
		return nil, err
	}
	var all []*Dataset
	var d *Dataset
	for n := r.count(MaxStages); n > 0; n-- {
		if d = r.dataset(all); r.err != nil || d.Err() != nil {
			break
		}
		all = append(all, d)
	}
	if err := d.Err(); err != nil {
		r.fail("%v", err)
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	return d, nil
}

// dataset reads one stage, whose inputs are among the earlier ones.
func (r *decoder) dataset(earlier []*Dataset) *Dataset {
	s := r.stage()
	if r.err != nil {
		return nil
	}
	sig := s.signature()
	if r.version == 1 { // a chain
		if sig.inputs != min(len(earlier), 1) {
			r.fail("a %s stage is out of place", sig.name())
			return nil
		}
		return New(s, earlier[len(earlier)-sig.inputs:]...)
	}

	var inputs []*Dataset
	for n := r.count(MaxStages); n > 0 && r.err == nil; n-- {
		if i := r.count(int64(len(earlier) - 1)); r.err == nil {
			inputs = append(inputs, earlier[i])
		}
	}
	var shared *Shared
	if sig.seeds != nil || sig.caches {
		if owner := r.count(int64(len(earlier))); r.err == nil && int(owner) < len(earlier) {
			other := earlier[owner]
			if other.shared == nil || other.stage.signature().caches != sig.caches || sig.caches && !sameLayout(other, inputs) {
				r.fail("a %s stage shares the state of one that is unlike it", sig.name())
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

func (r *decoder) stage() Stage {
	name := string(r.bytes())
	blank, ok := blankStages[spec.Op(name+"Dataset")]
	if !ok {
		r.fail("unknown stage %.40q", name)
		return nil
	}
	s := blank()
	sig := s.signature()
	for _, n := range sig.numbers {
		*n = r.int()
	}
	for _, flag := range sig.flags {
		*flag = r.bool()
	}
	if sig.tensors != nil {
		for n := r.count(math.MaxInt64); n > 0 && r.err == nil; n-- {
			*sig.tensors = append(*sig.tensors, r.tensor())
		}
	}
	if sig.seeds != nil && sig.seeds.Seed == 0 && sig.seeds.Seed2 == 0 {
		r.fail("the seeds of a %s stage are not resolved", name)
	}
	return s
}
