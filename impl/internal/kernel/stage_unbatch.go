package kernel

import (
	"cmp"

	"github.com/sluice/sluice/spec"
)

// Unbatch gives the rows of each input element.
type Unbatch struct {
	// Declared is the number of rows that TensorFlow takes each element to have, or
	// -1 if it does not know. It is 0 unless that differs from what the input's
	// columns say, as it can after a function.
	Declared int
}

func init() { register(func() Stage { return Unbatch{} }) }

func (Unbatch) signature() signature {
	return signature{op: spec.UnbatchDataset, inputs: 1, version: 2}
}

func (s Unbatch) outline(in []*Dataset) (outline, error) {
	batches, rows := in[0].outline, -1 // by the first column that states them
	columns := Reshaped(batches.columns, func(dims []int) []int {
		if len(dims) > 0 && rows < 0 {
			rows = dims[0]
		}
		return dims[min(len(dims), 1):]
	})
	o := outlineOf(columns, batches.cardinality, 0)
	if o.held = batches.held; rows > 0 {
		o.elements = batches.elements * float64(rows)
	}
	if rows = cmp.Or(s.Declared, rows); o.isCounted() {
		if o.cardinality *= int64(rows); rows <= 0 {
			o.cardinality = Unknown
		}
	}
	return o, nil
}

func (Unbatch) open(c *call, d *Dataset) cursor {
	return &unbatcher{input: opened(c, d, 0), source: d.inputs[0]}
}

type unbatcher struct {
	input
	source     *Dataset
	rows       *tuple
	row, count int64
}

func (s *unbatcher) next(c *call) (Element, error) {
	for s.row == s.count {
		if err := c.poll(); err != nil {
			return Element{}, err
		}
		batch, err := s.read(c)
		if err == nil {
			err = s.split(batch)
		}
		if err != nil {
			return Element{}, err
		}
	}
	s.row++
	return Element{n: s.row - 1, tuple: s.rows}, nil
}

func (s *unbatcher) split(batch Element) error {
	components := batch.Tensors()
	for i, t := range components {
		if t.Rank() == 0 {
			return invalid("Input element must have a non-scalar value in each component.")
		}
		if n := components[0].Dim(0); t.Dim(0) != n {
			return invalid("Input element must have the same batch size in each component. Component 0 had size %d but component %d had size, %d.",
				n, i, t.Dim(0))
		}
	}
	s.row, s.count = 0, int64(components[0].Dim(0))
	s.rows = &tuple{tensors: components, sliced: true, width: len(components), bytes: batch.Footprint() / max(s.count, 1)}
	return nil
}

func (s *unbatcher) transfer(c *call, k *codec) {
	switch left := k.natural(s.count - s.row); {
	case left == 0:
	case !k.reading:
		k.element(s.source, Of(s.rows.tensors))
	default:
		if batch := k.element(s.source, Element{}); k.err != nil || s.split(batch) != nil || left > s.count {
			k.fail("an unbatch holds no batch with %d rows left", left)
		}
		s.row = s.count - left
	}
	s.transferInput(c, k, nil)
}
