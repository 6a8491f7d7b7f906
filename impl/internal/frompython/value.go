package frompython

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/traced"
)

// A value is what a Python expression gives.
type value interface {
	// kind names the value's type in a message.
	kind() string
}

type (
	none    struct{}
	boolean bool
	integer struct{ *big.Int }
	float   float64
	text    string

	// A list is a Python list or tuple.
	list struct {
		items []value
		tuple bool
		lazy  bool // it stands for an iterator such as a zip, which one loop uses up

		// lookalike says that it only has the items of another type, such as a TensorShape or a dict's keys.
		lookalike bool

		sources []value // what that iterator goes through
	}
	// A dict has strings for keys, in the order in which they were set.
	dict struct {
		keys   []string
		values map[string]value
		table  bool // it stands for a pandas DataFrame, whose length is that of a column
	}
	// A span is Python's range. It also stands in for data, and for a dataset.
	span struct {
		traced.Span
		at   python.Pos
		stop *int64 // as it was written, if it was
	}
	dataset struct{ *plan.Node }
	// A closure is a lambda or a def.
	closure struct {
		*python.Function
		defaults map[string]value
		scope    *scope
		compiled *compilation // if it is a tf.function
	}
	// A bound is a function with some of its arguments: a method of an object, or a functools.partial.
	bound struct {
		function value
		args     []argument
	}
	// A namespace is a class, an object of one, or a SimpleNamespace.
	namespace struct {
		*scope
		class *namespace // of an object
		makes making     // of a class
	}
	// A module is a dotted name outside the program, such as tf.data.Dataset.range.
	module string
	// A method is an attribute that waits for its call.
	method struct {
		of   value
		name string
	}
	// An unknown is a value that sluice cannot work out. That is an error only
	// where the order depends on it.
	unknown struct {
		problem.Reason
		name  string         // if it is an undefined name
		doubt *problem.Doubt // if --assume would give its value

		holds   []value // all that it may be, contain or call
		foreign bool    // it comes from code that may do anything
		active  bool    // any use of it may run the functions that it holds

		dataset  bool         // it seems to be one
		plain    bool         // it is none, being what a model returns for one
		computed bool         // it is the result of one of TensorFlow's ops
		layout   *plan.Layout // if it is part of an element that an unknown function made
	}
)

func (none) kind() string       { return "None" }
func (boolean) kind() string    { return "True or False" }
func (integer) kind() string    { return "an integer" }
func (float) kind() string      { return "a float" }
func (text) kind() string       { return "a string" }
func (*dict) kind() string      { return "a dict" }
func (dataset) kind() string    { return "a dataset" }
func (*span) kind() string      { return "a range" }
func (*closure) kind() string   { return "a function" }
func (*bound) kind() string     { return "a function" }
func (*namespace) kind() string { return "an object" }
func (m module) kind() string   { return string(m) }
func (method) kind() string     { return "a method" }
func (*unknown) kind() string   { return "an unknown value" }

func (l *list) kind() string {
	if l.tuple {
		return "a tuple"
	}
	return "a list"
}

// is reports whether v has the type T.
func is[T value](v value) bool { _, ok := v.(T); return ok }

func intOf(n int64) integer        { return integer{big.NewInt(n)} }
func tupleOf(items ...value) *list { return &list{items: items, tuple: true} }

func (d *dict) set(key string, v value) {
	if d.values == nil {
		d.values = make(map[string]value)
	}
	if _, has := d.values[key]; !has {
		d.keys = append(d.keys, key)
	}
	d.values[key] = v
}

func (d *dict) remove(key string) {
	d.keys = slices.DeleteFunc(d.keys, func(k string) bool { return k == key })
	delete(d.values, key)
}

func positions(n int64) *span { return &span{Span: traced.Span{Step: 1, Size: n}} }

func unknownAt(at problem.Place, format string, args ...any) *unknown {
	return &unknown{Reason: problem.Reason{At: at, Why: fmt.Sprintf(format, args...)}}
}

// derived returns the unknown that is computed from u.
func (u *unknown) derived() *unknown {
	return &unknown{Reason: u.Reason, doubt: u.doubt, holds: u.holds, foreign: u.foreign, active: u.active, dataset: u.dataset}
}

// holding is derived, for a value that may also be or contain the given ones.
func (u *unknown) holding(values ...value) *unknown {
	h := u.derived()
	h.holds = append([]value{u}, values...)
	return h
}

// refuseIfDoubted stops with the doubt about u, if that is all that makes it unknown.
func (u *unknown) refuseIfDoubted() {
	if u.doubt != nil {
		u.doubt.Refuse()
	}
}

// unknownOf returns v as an unknown if it is one, or is a name outside the program.
func unknownOf(at problem.Place, v value) *unknown {
	switch v := v.(type) {
	case *unknown:
		return v
	case *array:
		return v.why
	case *partialShape:
		return v.why
	case module:
		return unknownAt(at, "sluice does not know %.80s", v).holding(v)
	case method:
		if of, ok := v.of.(*unknown); ok {
			return of.derived()
		}
		return unknownAt(at, "sluice does not know the attribute %.40q of %s", v.name, v.of.kind()).holding(v.of)
	}
	return nil
}

// walk calls visit for v and for everything in its lists and dicts.
func (m *machine) walk(at python.Pos, v value, visit func(value)) {
	defer m.Descend(at)()
	visit(v)
	switch v := v.(type) {
	case *list:
		for _, item := range v.items {
			m.walk(at, item, visit)
		}
	case *dict:
		for _, key := range v.keys {
			m.walk(at, v.values[key], visit)
		}
	}
}

// unknownIn returns the first unknown in the values, or nil.
func (m *machine) unknownIn(at python.Pos, values ...value) (first *unknown) {
	for _, v := range values {
		m.walk(at, v, func(v value) {
			if l, ok := v.(*list); ok && l.lazy && first == nil {
				first = unknownAt(at, "it is an iterator, and no list").holding(l)
			}
			first = cmp.Or(first, unknownOf(at, m.current(v)))
		})
	}
	return first
}

// nest returns the layout of the tuples and dicts in v. It calls part for all
// else, in the order of the components.
func (m *machine) nest(at python.Pos, v value, part func(value) *plan.Layout) *plan.Layout {
	defer m.Descend(at)()
	var l plan.Layout
	var items []value
	switch v := m.current(v).(type) {
	case *dict:
		if v.table {
			problem.GiveUp(at, "sluice takes only the columns of a DataFrame, as in dict(df)")
		}
		l.Keys, l.Order = slices.Sorted(slices.Values(v.keys)), slices.Clone(v.keys)
		for _, key := range l.Keys {
			items = append(items, v.values[key])
		}
	case *list:
		if !v.tuple {
			return part(v)
		} else if v.lookalike {
			problem.GiveUp(at, "sluice does not take a TensorShape for an element")
		}
		items = v.items
	default:
		return part(v)
	}
	if len(items) == 0 {
		problem.GiveUp(at, "sluice does not take an empty tuple or dict for an element")
	}
	m.Allocate(at, int64(len(items)), 4*bytesPerValue)
	for _, item := range items {
		l.Items = append(l.Items, m.nest(at, item, part))
	}
	return &l
}
