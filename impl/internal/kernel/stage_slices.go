package kernel

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// Slices gives row 0, 1, ... of the components, and copies no items.
type Slices struct {
	Components []tensor.Tensor
	rows       tuple
}

func init() { register(func() Stage { return new(Slices) }) }

func (s *Slices) signature() signature {
	var rows []string
	for _, t := range s.Components {
		rows = append(rows, fmt.Sprintf("%v%v", t.DType(), t.Shape()[min(t.Rank(), 1):]))
	}
	return signature{op: spec.TensorSliceDataset, tensors: &s.Components, structure: strings.Join(rows, ",")}
}

func (s *Slices) outline([]*Dataset) (outline, error) {
	if len(s.Components) == 0 {
		return outline{}, invalid("a dataset of slices needs at least one component")
	}
	var columns []Column
	for _, t := range s.Components {
		if t.Rank() == 0 {
			return outline{}, invalid("All components must be at least 1-dimensional")
		}
		if t.Dim(0) != s.Components[0].Dim(0) {
			return outline{}, invalid("All components must have the same size in the 0th dimension")
		}
		columns = append(columns, Column{t.DType(), tensor.Partial(t.Shape()[1:]...)})
	}
	s.rows = tuple{tensors: s.Components, sliced: true, width: len(columns)}
	n := s.Components[0].Dim(0)
	return outlineOf(columns, int64(n), float64(n)), nil
}

func (s *Slices) open(*call, *Dataset) cursor {
	return &slicer{rows: &s.rows, count: int64(s.Components[0].Dim(0))}
}

type slicer struct {
	noInput
	rows       *tuple
	row, count int64
}

func (s *slicer) next(*call) (Element, error) {
	if s.row >= s.count {
		return Element{}, ErrEnd
	}
	s.row++
	return Element{n: s.row - 1, tuple: s.rows}, nil
}

func (s *slicer) run(_ *call, t *tuple, dst []int64) (k int) {
	for ; t == s.rows && k < len(dst) && s.row < s.count; k, s.row = k+1, s.row+1 {
		dst[k] = s.row
	}
	return k
}

func (s *slicer) seek(n int64)               { s.row += min(n, max(s.count-s.row, 0)) }
func (s *slicer) transfer(_ *call, k *codec) { s.row = k.natural(s.row) }
