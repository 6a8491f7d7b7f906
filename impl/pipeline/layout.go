package pipeline

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

// A layout is how the components of an element are nested in tuples and dicts.
// They lie in the order of a walk that takes a dict's keys sorted.
type layout struct {
	column kernel.Column // of a single tensor, which has no items
	items  []*layout
	keys   []string // of a dict, one for each item
	// standIn is set if an unknown function made this part. The components are
	// then those that it was given.
	standIn *unknown
}

var numberLayout = &layout{column: kernel.Column{DType: tensor.Int64, Shape: tensor.Partial()}}

func (l *layout) isTensor() bool { return l.items == nil }
func (l *layout) isTuple() bool  { return l.items != nil && l.keys == nil }

func (l *layout) columns() []kernel.Column {
	if l.isTensor() {
		return []kernel.Column{l.column}
	}
	var columns []kernel.Column
	for _, item := range l.items {
		columns = append(columns, item.columns()...)
	}
	return columns
}

// with returns l with other columns.
func (l *layout) with(columns []kernel.Column) *layout {
	var rebuild func(*layout) *layout
	rebuild = func(l *layout) *layout {
		c := *l
		if c.items = slices.Clone(l.items); l.isTensor() {
			c.column, columns = columns[0], columns[1:]
		}
		for i, item := range c.items {
			c.items[i] = rebuild(item)
		}
		return &c
	}
	return rebuild(l)
}

// reshaped returns l with each shape of known rank changed.
func (l *layout) reshaped(change func(dims []int) []int) *layout {
	return l.with(kernel.Reshaped(l.columns(), change))
}

// anyStandIn returns the first unknown that made a part of l, or nil.
func (l *layout) anyStandIn() *unknown {
	u := l.standIn
	for _, item := range l.items {
		u = cmp.Or(u, item.anyStandIn())
	}
	return u
}

func (l *layout) standingIn(u *unknown) *layout {
	c := *l
	c.standIn = cmp.Or(l.standIn, u)
	return &c
}

// common returns the layout of a dataset whose elements come from l or other, or
// nil if they are nested or typed differently.
func (l *layout) common(other *layout) *layout {
	if len(l.items) != len(other.items) || !slices.Equal(l.keys, other.keys) || l.column.DType != other.column.DType {
		return nil
	}
	c := &layout{keys: l.keys, standIn: cmp.Or(l.standIn, other.standIn)}
	if l.isTensor() {
		c.column = kernel.Widen(l.columns(), other.columns())[0]
	}
	for i, item := range l.items {
		if c.items = append(c.items, item.common(other.items[i])); c.items[i] == nil {
			return nil
		}
	}
	return c
}

// nest returns the layout of the tuples and dicts in v. It calls part for all
// else, in the order of the components.
func (m *machine) nest(at python.Pos, v value, part func(value) *layout) *layout {
	defer m.descend(at)()
	var l layout
	var items []value
	switch v := m.current(v).(type) {
	case *dict:
		l.keys = slices.Sorted(slices.Values(v.keys))
		for _, key := range l.keys {
			items = append(items, v.values[key])
		}
	case *list:
		if !v.tuple {
			return part(v)
		}
		items = v.items
	default:
		return part(v)
	}
	if len(items) == 0 {
		giveUp(at, "sluice does not take an empty tuple or dict for an element")
	}
	m.allocate(at, int64(len(items)), 4*bytesPerValue)
	for _, item := range items {
		l.items = append(l.items, m.nest(at, item, part))
	}
	return &l
}

// appendJSON writes the components of e from *next on. A tuple is an array, and a dict an object.
func (l *layout) appendJSON(b []byte, e kernel.Element, next *int) []byte {
	if l.isTensor() {
		if *next++; l.column.DType == tensor.Int64 && l.column.Shape.Rank() == 0 {
			return strconv.AppendInt(b, e.Int(*next-1), 10)
		}
		return appendTensor(b, e.Component(*next-1), false)
	}
	brackets := "[]"
	if l.keys != nil {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	for i, item := range l.items {
		if i > 0 {
			b = append(b, ',')
		}
		if l.keys != nil {
			b = append(appendString(b, l.keys[i]), ':')
		}
		b = item.appendJSON(b, e, next)
	}
	return append(b, brackets[1])
}
