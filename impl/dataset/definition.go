package dataset

import "math"

// Marshal returns the definition of d as versioned bytes: its stages, their
// data and their seeds as resolved. The state of the seed generators is no part
// of it, but of a checkpoint.
func (d *Dataset) Marshal() ([]byte, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	w := newEncoder("dataset")
	w.int(int64(d.depth))
	for _, s := range d.stages() {
		w.bytes([]byte(s.kind))
		for _, n := range s.numbers() {
			w.int(*n)
		}
		if s.hasFlag() {
			w.bool(s.flag)
		}
		if s.kind == kindSlices {
			w.int(int64(len(s.rows.tensors)))
			for _, t := range s.rows.tensors {
				w.tensor(t)
			}
		}
	}
	return w.finish()
}

func (s stage) hasFlag() bool { return s.isSeeded() || s.kind == kindBatch }

// Unmarshal builds the dataset that [Dataset.Marshal] described. It gives what
// the original gave when that was new, even if it was made with seeds (0, 0).
//
// The bytes need not be trusted. Errors are those of [Iterator.Restore] for
// damage and for a newer version.
func Unmarshal(definition []byte) (*Dataset, error) {
	r, err := newDecoder("dataset", definition)
	if err != nil {
		return nil, err
	}
	var d *Dataset
	for n := r.count(MaxStages); n > 0; n-- {
		s := r.stage()
		if s.isSource() != (d == nil) {
			r.fail("a %s stage is out of place", s.kind)
		}
		if r.err != nil {
			return nil, r.err
		}
		d = build(d, s)
	}
	if err := d.Err(); err != nil {
		r.fail("%v", err)
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	return d, nil
}

func (r *decoder) stage() stage {
	s := stage{kind: kind(r.bytes())}
	for _, n := range s.numbers() {
		*n = r.int()
	}
	if s.hasFlag() {
		s.flag = r.bool()
	}
	switch {
	case s.isSeeded() && s.seed == 0 && s.seed2 == 0:
		r.fail("the seeds of a %s stage are not resolved", s.kind)
	case s.kind == kindShuffle:
		s.count = 1
	case s.kind == kindSlices:
		s.rows = &tuple{sliced: true}
		for n := r.count(math.MaxInt64); n > 0 && r.err == nil; n-- {
			s.rows.tensors = append(s.rows.tensors, r.tensor())
		}
	case s.numbers() == nil:
		r.fail("unknown stage %.40q", s.kind)
	}
	return s
}
