package spec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Resource is a kind of thing that one call makes and later calls act on.
// The empty Resource means none.
type Resource string

// The kinds of resource.
const (
	Queue      Resource = "queue"
	Dataset    Resource = "dataset"
	Iterator   Resource = "iterator"
	Checkpoint Resource = "checkpoint"
	Counter    Resource = "counter"
)

// An OpDef is an op's row in the table of ops. Histories, reports, generated scripts,
// shrinking and TensorFlow's graphs all follow from it. It says what a call looks
// like, and nothing about what the call does. Its fields may change in any release.
type OpDef struct {
	Op        Op
	On, Makes Resource
	Inputs    bool   // it takes tensors
	Attrs     []Attr // a dataset's integers are in the order of its inputs in a graph
	Format    int64  // the version of the history format that brought the op, if not the first

	// Version follows a dataset op's name in TensorFlow's graphs, as in ShuffleDatasetV3.
	Version string
	// Unsupported lists the flags of the op in a graph that sluice knows only as false.
	Unsupported []string

	// Plain is set for a plain stage, to the name of its method in Python. Such a stage
	// takes one dataset and some required integers, and gives some of that dataset's
	// elements, unchanged and each at most once.
	Plain string
}

// An Attr describes one attribute of an op. Where it gives a number for a flag, 1 is true.
type Attr struct {
	Name  string // in TensorFlow and in histories
	Label string // in reports, if that is shorter

	// Field is nil for an attribute that TensorFlow's kernels support only at its default.
	Field Field

	Required   bool
	Default    int64 // of an integer or a flag; a list or a string is empty by default
	GraphInput bool  // a flag that is an input of its node in a graph, as all integers are

	// The range of values, for generating calls and shrinking them.
	Usual   []int64 // valid values to draw from, the simplest first
	Refused []int64 // invalid values to draw from
	Below   string  // the valid values go from 0 to just below this earlier attribute
	Size    bool    // a smaller value makes a simpler call
}

// A Field is a [FieldOf] some type.
type Field interface{ value(*Attrs) any }

// A FieldOf finds an attribute in [Attrs].
type FieldOf[T any] func(*Attrs) *T

func (f FieldOf[T]) value(in *Attrs) any { return *f(in) }

func field[T any](f FieldOf[T]) Field { return f }

// Given returns the attribute's value, or nil if that is its default and may be left out.
func (a Attr) Given(in *Attrs) any {
	if a.Field == nil {
		return nil
	}
	value := reflect.ValueOf(a.Field.value(in))
	filled := (value.Kind() == reflect.Slice || value.Kind() == reflect.String) && value.Len() > 0
	if a.Required || filled || a.Number(in) != a.Default {
		return value.Interface()
	}
	return nil
}

// Number returns the value of an integer or a flag, and 0 for any other attribute.
func (a Attr) Number(in *Attrs) int64 {
	switch f := a.Field.(type) {
	case FieldOf[int64]:
		return *f(in)
	case FieldOf[bool]:
		if *f(in) {
			return 1
		}
	}
	return 0
}

// SetNumber sets an integer or a flag, and leaves any other attribute alone.
func (a Attr) SetNumber(in *Attrs, value int64) {
	switch f := a.Field.(type) {
	case FieldOf[int64]:
		*f(in) = value
	case FieldOf[bool]:
		*f(in) = value != 0
	}
}

// IsFlag reports whether the attribute is true or false.
func (a Attr) IsFlag() bool {
	_, ok := a.Field.(FieldOf[bool])
	return ok
}

// Attr returns the attribute of that name, or the zero Attr.
func (d OpDef) Attr(name string) Attr {
	if i := slices.IndexFunc(d.Attrs, func(a Attr) bool { return a.Name == name }); i >= 0 {
		return d.Attrs[i]
	}
	return Attr{}
}

// GraphName returns the name of a dataset op in TensorFlow's graphs.
func (d OpDef) GraphName() string { return string(d.Op) + d.Version }

// rows finds a row of the table. An unknown op has the zero row.
var rows = func() map[Op]OpDef {
	m := make(map[Op]OpDef)
	for _, d := range table {
		m[d.Op] = d
	}
	return m
}()

// Ops returns every op. It may grow with each release.
func Ops() []Op {
	ops := make([]Op, len(table))
	for i, d := range table {
		ops[i] = d.Op
	}
	return ops
}

// Def returns op's row, whose slices must not be changed. It is zero for an unknown op.
func (op Op) Def() OpDef { return rows[op] }

// ParseOp returns the op with the given name, which may end in V2 or V3.
func ParseOp(name string) (Op, error) {
	bare, found := strings.CutSuffix(name, "V2")
	if !found {
		bare = strings.TrimSuffix(name, "V3")
	}
	op := rows[Op(bare)].Op
	if op == "" {
		return "", unknownOp(name)
	}
	return op, nil
}

// An unknownOp is worded only on demand, since every call of a blocking object has one.
type unknownOp string

func (name unknownOp) Error() string { return fmt.Sprintf("unknown op %.60q", string(name)) }

// On returns the kind of resource that op acts on, if any.
func (op Op) On() Resource { return rows[op].On }

// Makes returns the kind of resource that op makes, if any.
func (op Op) Makes() Resource { return rows[op].Makes }

// TakesInputs reports whether op has input tensors.
func (op Op) TakesInputs() bool { return rows[op].Inputs }

// TakesSeeds reports whether op makes a random generator.
func (op Op) TakesSeeds() bool { return op.Def().Attr(seed.Name).Field != nil }

// TakesOtherDatasets reports whether op has the attribute [Attrs.OtherDatasets].
func (op Op) TakesOtherDatasets() bool { return op.Def().Attr(others.Name).Field != nil }
