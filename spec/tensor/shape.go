package tensor

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// MaxRank is the most dimensions that a tensor may have, as in TensorFlow.
const MaxRank = 254

// A Shape lists the sizes of a tensor's dimensions. A scalar has none.
type Shape []int

// Len returns the number of items in a tensor of this shape. It fails if a
// size is negative, the rank is above [MaxRank] or the count overflows an int.
func (s Shape) Len() (int, error) {
	if len(s) > MaxRank {
		return 0, invalid("rank %d is above the limit of %d", len(s), MaxRank)
	}
	for _, size := range s {
		if size < 0 {
			return 0, invalid("a shape has the negative size %d", size)
		}
	}
	if slices.Contains(s, 0) {
		return 0, nil
	}
	n := 1
	for _, size := range s {
		if n > math.MaxInt/size {
			return 0, invalid("shape %s has too many items to count", s.String())
		}
		n *= size
	}
	return n, nil
}

// String formats s as TensorFlow does: [2,3].
func (s Shape) String() string {
	sizes := make([]string, len(s))
	for i, size := range s {
		sizes[i] = strconv.Itoa(size)
		if size == -1 {
			sizes[i] = "?"
		}
	}
	return "[" + strings.Join(sizes, ",") + "]"
}

// A PartialShape is a shape whose rank, or some of whose sizes, may be
// unknown. It is immutable. The zero value has an unknown rank.
type PartialShape struct {
	ranked bool
	dims   Shape
}

// Partial returns the partial shape with the given sizes, where a negative
// one is unknown. Partial() is the shape of a scalar.
func Partial(dims ...int) PartialShape {
	p := PartialShape{ranked: true, dims: make(Shape, len(dims))}
	for i, size := range dims {
		p.dims[i] = max(size, -1)
	}
	return p
}

// Rank returns the number of dimensions, or -1 if that is unknown.
func (p PartialShape) Rank() int {
	if !p.ranked {
		return -1
	}
	return len(p.dims)
}

// Dims returns a copy of the sizes, with -1 for an unknown one. It is nil if
// the rank is unknown.
func (p PartialShape) Dims() []int { return slices.Clone(p.dims) }

// Full reports whether the rank and every size are known.
func (p PartialShape) Full() bool { return p.ranked && !slices.Contains(p.dims, -1) }

// Matches reports whether a tensor of shape s has this partial shape.
func (p PartialShape) Matches(s Shape) bool {
	return p.Compatible(PartialShape{ranked: true, dims: s})
}

// Compatible reports whether some shape matches both p and q.
func (p PartialShape) Compatible(q PartialShape) bool {
	return !p.ranked || !q.ranked ||
		slices.EqualFunc(p.dims, q.dims, func(a, b int) bool { return a == b || a < 0 || b < 0 })
}

// Equal reports whether p and q know the same things and agree on them.
func (p PartialShape) Equal(q PartialShape) bool {
	return p.ranked == q.ranked && slices.Equal(p.dims, q.dims)
}

// String formats p as TensorFlow does: [?,3], or <unknown>.
func (p PartialShape) String() string {
	if !p.ranked {
		return "<unknown>"
	}
	return p.dims.String()
}
