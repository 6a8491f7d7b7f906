package pipeline

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"github.com/sluice/sluice/impl/internal/python"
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
		once  bool // it stands for a generator, which one loop uses up
	}
	// A dict has strings for keys, in the order in which they were set.
	dict struct {
		keys   []string
		values map[string]value
		table  bool // it stands for a pandas DataFrame, whose length is that of a column
	}
	// A span is Python's range. It also stands in for data, and for a dataset.
	span struct {
		at                python.Pos
		start, step, size int64
		stop              *int64 // as it was written, if it was
	}
	// A closure is a lambda or a def.
	closure struct {
		*python.Function
		defaults map[string]value
		scope    *scope
		wrapper  *unknown // a decorator that keeps sluice from following it
		compiled bool     // that is tf.function, which a dataset's function sees through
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
		at      python.Pos
		why     string
		name    string  // if it is an undefined name
		dataset bool    // it seems to be one
		layout  *layout // if it is part of an element that an unknown function made
	}
)

func (none) kind() string       { return "None" }
func (boolean) kind() string    { return "True or False" }
func (integer) kind() string    { return "an integer" }
func (float) kind() string      { return "a float" }
func (text) kind() string       { return "a string" }
func (*dict) kind() string      { return "a dict" }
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

func (s *span) item(i int64) int64 { return s.start + i*s.step }

func unknownAt(at python.Pos, format string, args ...any) *unknown {
	return &unknown{at: at, why: fmt.Sprintf(format, args...)}
}

// derived returns the unknown that is computed from u.
func (u *unknown) derived() *unknown { return &unknown{at: u.at, why: u.why, dataset: u.dataset} }

// unknownOf returns v as an unknown if it is one, or is a name outside the program.
func unknownOf(at python.Pos, v value) *unknown {
	switch v := v.(type) {
	case *unknown:
		return v
	case *array:
		return v.why
	case *partialShape:
		return v.why
	case module:
		return unknownAt(at, "sluice does not know %.80s", v)
	case method:
		if of, ok := v.of.(*unknown); ok {
			return of.derived()
		}
		return unknownAt(at, "sluice does not know the attribute %.40q of %s", v.name, v.of.kind())
	}
	return nil
}

// walk calls visit for v and for everything in its lists and dicts.
func (m *machine) walk(at python.Pos, v value, visit func(value)) {
	defer m.descend(at)()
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
		m.walk(at, v, func(v value) { first = cmp.Or(first, unknownOf(at, m.current(v))) })
	}
	return first
}
