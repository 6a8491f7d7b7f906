package model

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/spec/tensor"
)

// An outline is what TensorFlow knows of a dataset without reading it.
type outline struct {
	types  []tensor.DType
	shapes []tensor.PartialShape
	// cardinality is the number of elements as TensorFlow works it out, which is
	// not always the true one. It shows, because a cache is complete at that size.
	cardinality int64
}

// The cardinalities that are not numbers.
const (
	infinite = -1
	unknown  = -2
)

// numbers returns the outline of a dataset of int64 scalars.
func numbers(cardinality int64) outline {
	return outline{[]tensor.DType{tensor.Int64}, []tensor.PartialShape{tensor.Partial()}, cardinality}
}

// counted reports whether the cardinality is a number.
func (o outline) counted() bool { return o.cardinality != infinite && o.cardinality != unknown }

// withCardinality returns o with another cardinality.
func (o outline) withCardinality(n int64) outline {
	o.cardinality = n
	return o
}

// withDims returns o with each shape of known rank changed.
func (o outline) withDims(change func(dims []int) []int) outline {
	o.shapes = slices.Clone(o.shapes)
	for k, shape := range o.shapes {
		if shape.Rank() >= 0 {
			o.shapes[k] = tensor.Partial(change(shape.Dims())...)
		}
	}
	return o
}

// or returns o with only what its shapes have in common with those of other,
// which has the same types.
func (o outline) or(other outline) outline {
	o.shapes = slices.Clone(o.shapes)
	for k, shape := range o.shapes {
		if shape.Rank() < 0 || shape.Rank() != other.shapes[k].Rank() {
			o.shapes[k] = tensor.PartialShape{}
			continue
		}
		dims := slices.Clone(shape.Dims())
		for d, size := range other.shapes[k].Dims() {
			if dims[d] != size {
				dims[d] = -1
			}
		}
		o.shapes[k] = tensor.Partial(dims...)
	}
	return o
}

// typeNames lists the types as TensorFlow's messages do.
func (o outline) typeNames() string {
	names := make([]string, len(o.types))
	for k, dtype := range o.types {
		names[k] = dtype.KernelName()
	}
	return strings.Join(names, ", ")
}
