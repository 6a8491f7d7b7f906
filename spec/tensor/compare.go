package tensor

import (
	"hash/maphash"
	"math"
	"slices"
)

// Equal reports whether t and u have the same dtype, shape and bits, except
// that any NaN equals any NaN.
func (t Tensor) Equal(u Tensor) bool {
	switch {
	case t.dtype != u.dtype || !slices.Equal(t.shape, u.shape):
		return false
	case t.boxed != nil:
		return slices.Equal(t.boxed.strings, u.boxed.strings) &&
			slices.EqualFunc(t.boxed.optionals, u.boxed.optionals, Optional.Equal)
	}
	return t.data == u.data || t.canonical() == u.canonical()
}

var hashSeed = maphash.MakeSeed()

// Hash returns a hash that equal tensors share. It differs from one process to
// the next, so it must not be stored.
func (t Tensor) Hash() uint64 {
	h := uint64(t.dtype)
	mix := func(x uint64) { h = maphash.Comparable(hashSeed, [2]uint64{h, x}) }
	for _, size := range t.shape {
		mix(uint64(size))
	}
	if t.boxed == nil {
		mix(maphash.String(hashSeed, t.canonical()))
		return h
	}
	for _, s := range t.boxed.strings {
		mix(maphash.String(hashSeed, s))
	}
	for _, o := range t.boxed.optionals {
		if !o.present {
			mix(0)
			continue
		}
		mix(uint64(1 + len(o.components)))
		for _, c := range o.components {
			mix(c.Hash())
		}
	}
	return h
}

// canonical returns t's bytes with every NaN spelled as all ones.
func (t Tensor) canonical() string {
	width := t.dtype.Size() // of a float, in bytes
	switch t.dtype {
	case Float16, BFloat16, Float32, Float64:
	case Complex64, Complex128:
		width /= 2
	default:
		return t.data
	}
	var changed []byte
	for i := range len(t.data) / width {
		if math.IsNaN(t.FloatAt(i)) {
			if changed == nil {
				changed = []byte(t.data)
			}
			copy(changed[i*width:][:width], "\xff\xff\xff\xff\xff\xff\xff\xff")
		}
	}
	if changed == nil {
		return t.data
	}
	return string(changed)
}
