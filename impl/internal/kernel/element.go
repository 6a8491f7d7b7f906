package kernel

import (
	"cmp"

	"github.com/sluice/sluice/spec/tensor"
)

// An Element is what one read gives: a list of tensors, its components. It is
// immutable. The tensors are made only on request, so that reading a source or
// a shuffle allocates nothing. The zero value is the int64 scalar 0.
type Element struct {
	n     int64  // the value if tuple is nil, the row if it is sliced, or what to add to that of each part
	tuple *tuple // nil for an int64 scalar
}

// A tuple is the components of one element or, if sliced, of one in each row.
type tuple struct {
	tensors []tensor.Tensor
	parts   []Element // in place of tensors: the components of these, side by side
	sliced  bool
	width   int
	bytes   int64 // of memory that an element keeps alive, apart from a source's data
}

// Number returns the element that is an int64 scalar.
func Number(n int64) Element { return Element{n: n} }

// Of returns the element with the given components, and keeps the slice.
func Of(components []tensor.Tensor) Element {
	t := &tuple{tensors: components, width: len(components)}
	for _, c := range components {
		t.bytes += tensorBytes + int64(c.Len())*int64(cmp.Or(c.DType().Size(), boxedBytes))
	}
	return Element{tuple: t}
}

// Join returns the element with the components of all the parts, and keeps the slice.
func Join(parts []Element) Element {
	if len(parts) == 1 {
		return parts[0]
	}
	t := &tuple{parts: parts, bytes: tensorBytes}
	for _, p := range parts {
		t.width, t.bytes = t.width+p.Width(), t.bytes+p.Footprint()
	}
	return Element{tuple: t}
}

// rejoin is Join for parts that have all moved on by the same amount from those
// of e, as those of zipped sources do. It needs no memory.
func (e Element) rejoin(parts []Element) (_ Element, ok bool) {
	if e.tuple == nil || len(e.tuple.parts) != len(parts) {
		return e, false
	}
	e.n = parts[0].n - e.tuple.parts[0].n
	for i, base := range e.tuple.parts {
		if parts[i] != (Element{base.n + e.n, base.tuple}) {
			return e, false
		}
	}
	return e, true
}

// Footprint returns the bytes that it takes to keep e.
func (e Element) Footprint() int64 {
	if e.tuple == nil {
		return elementBytes
	}
	return elementBytes + e.tuple.bytes
}

// Width returns the number of components.
func (e Element) Width() int {
	if e.tuple == nil {
		return 1
	}
	return e.tuple.width
}

// locate returns the part of e, itself without parts, that holds component i,
// and the component's place in it.
func (e Element) locate(i int) (Element, int) {
	for e.tuple != nil && e.tuple.parts != nil {
		parts := e.tuple.parts
		for ; i >= parts[0].Width(); parts = parts[1:] {
			i -= parts[0].Width()
		}
		e = Element{parts[0].n + e.n, parts[0].tuple}
	}
	return e, i
}

// Component returns component i.
func (e Element) Component(i int) tensor.Tensor {
	switch e, i := e.locate(i); {
	case e.tuple == nil:
		return tensor.Scalar(e.n)
	case e.tuple.sliced:
		return e.tuple.tensors[i].Row(int(e.n))
	default:
		return e.tuple.tensors[i]
	}
}

// Int returns the value of component i, which must be an integer or bool scalar.
func (e Element) Int(i int) int64 {
	if e, i = e.locate(i); e.tuple == nil {
		return e.n
	}
	return e.tuple.tensors[i].IntAt(int(e.n))
}

// Tensors returns the components, in a slice that the caller owns.
func (e Element) Tensors() []tensor.Tensor {
	components := make([]tensor.Tensor, e.Width())
	for i := range components {
		components[i] = e.Component(i)
	}
	return components
}

// Int64 returns the value of an element that is a single int64 scalar.
func (e Element) Int64() (value int64, ok bool) {
	if e.tuple == nil {
		return e.n, true
	}
	if e.Width() != 1 {
		return 0, false
	}
	value, err := tensor.Item[int64](e.Component(0))
	return value, err == nil
}
