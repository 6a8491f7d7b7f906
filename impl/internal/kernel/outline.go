package kernel

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec/tensor"
)

// A Column describes one component of a dataset's elements.
type Column struct {
	DType tensor.DType
	Shape tensor.PartialShape
}

// An outline is what is known of a dataset before it is read.
type outline struct {
	columns []Column
	bare    bool // every element is an int64 scalar that is kept without a tuple

	// The number that TensorFlow works out, which is not always true. It shows,
	// because a cache is complete when it has that many elements.
	cardinality int64

	// Sizes, by which a pipeline that cannot fit in memory is refused before it
	// is read. They are floats so that endless is +Inf and nothing overflows.
	elements float64 // in one iteration, or 0 if that is not known
	items    float64 // bytes that one element adds to a batch
	kept     float64 // bytes that it takes to keep one element
	held     float64 // bytes in all buffers and batches together
}

// The cardinalities that are not numbers.
const (
	Infinite = -1
	Unknown  = -2
)

// What things count for in memory, in bytes. The same figures are used on all
// machines, so that a pipeline is refused on all or on none.
const (
	elementBytes = 16
	tensorBytes  = 96 // without its items
	boxedBytes   = 32 // a string or an optional, whose contents are shared
)

var (
	endless     = math.Inf(1)
	int64Column = []Column{{tensor.Int64, tensor.Partial()}}
)

// outlineOf describes elements that have the given columns and take no memory of their own.
func outlineOf(columns []Column, cardinality int64, elements float64) outline {
	o := outline{columns: columns, cardinality: cardinality, elements: elements, kept: elementBytes}
	for _, c := range columns {
		row := float64(cmp.Or(c.DType.Size(), boxedBytes))
		for _, n := range c.Shape.Dims() {
			row = min(row*float64(max(n, 0)), math.MaxInt64)
		}
		o.items += row
	}
	return o
}

func outlineOfNumbers(cardinality int64, elements float64) outline {
	o := outlineOf(int64Column, cardinality, elements)
	o.bare = true
	return o
}

// Columns describes the components. The size of a batch is known only if the
// remainder is dropped.
func (o outline) Columns() []Column { return o.columns }

// Cardinality returns the number of elements as TensorFlow works it out.
func (o outline) Cardinality() int64 { return o.cardinality }

func (o outline) isCounted() bool { return o.cardinality != Infinite && o.cardinality != Unknown }

// unopened describes a stage that gives nothing and never opens its input.
func (o outline) unopened() outline {
	o.elements, o.held = 0, 0
	return o
}

// times multiplies the elements by a number of epochs, where negative is endless.
func times(elements float64, epochs int64) float64 {
	if epochs < 0 && elements > 0 {
		return endless
	}
	return elements * float64(max(epochs, 0))
}

// Reshaped returns the columns with each shape of known rank changed.
func Reshaped(columns []Column, change func(dims []int) []int) []Column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		if c.Shape.Rank() >= 0 {
			columns[i].Shape = tensor.Partial(change(c.Shape.Dims())...)
		}
	}
	return columns
}

// merge widens o to cover the elements of another dataset of the same dtypes.
func (o *outline) merge(other outline) {
	o.columns = slices.Clone(o.columns)
	for i, c := range other.columns {
		o.columns[i] = o.columns[i].Widen(c)
	}
	o.bare = o.bare && other.bare
	o.items, o.kept = min(o.items, other.items), min(o.kept, other.kept)
}

// Widen returns what c has in common with a column of the same dtype.
func (c Column) Widen(other Column) Column {
	if c.Shape.Rank() < 0 || c.Shape.Rank() != other.Shape.Rank() {
		return Column{DType: c.DType}
	}
	dims := c.Shape.Dims()
	for i, n := range other.Shape.Dims() {
		if dims[i] != n {
			dims[i] = -1
		}
	}
	return Column{c.DType, tensor.Partial(dims...)}
}

func sameTypes(a, b *Dataset) bool {
	return slices.EqualFunc(a.columns, b.columns, func(x, y Column) bool { return x.DType == y.DType })
}

// typeList names the dtypes as TensorFlow's messages do.
func (o outline) typeList() string {
	var names []string
	for _, c := range o.columns {
		names = append(names, c.DType.KernelName())
	}
	return strings.Join(names, ", ")
}
