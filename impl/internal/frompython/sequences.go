package frompython

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/impl/internal/traced"
)

// This file has Python's functions of lists.

func init() {
	maps.Copy(builtins, map[string]func(*call) value{
		"zip": (*call).zipLists,
		"sum": ofItems(func(c *call, items []value) value {
			var total value = intOf(0)
			for _, item := range items {
				total = c.binary(c.at, "+", total, item)
			}
			return total
		}),
		"reversed": ofItems(func(c *call, items []value) value {
			slices.Reverse(items)
			return c.lazily(items)
		}),
		"sorted":     ofItems((*call).sorted),
		"isinstance": (*call).isInstance,
	})
}

// ofItems makes a builtin of a function of all the items of its one argument.
func ofItems(f func(*call, []value) value) func(*call) value {
	return known(func(c *call, v value) value {
		items, u := c.allItems(c.at, v)
		if u != nil {
			return u.derived()
		}
		return f(c, items)
	})
}

func (c *call) sorted(items []value) value {
	var u *unknown
	slices.SortStableFunc(items, func(a, b value) int {
		c.Step(c.at, 1)
		if s, ok := a.(text); ok && is[text](b) {
			c.Step(c.at, int64(len(s))/256)
			return cmp.Compare(s, b.(text))
		}
		if i, ok := a.(integer); ok && is[integer](b) {
			return i.Cmp(b.(integer).Int)
		}
		u = unknownAt(c.at, "sluice sorts only strings or integers")
		return 0
	})
	if u != nil {
		return u
	}
	return &list{items: items}
}

// lazily returns an iterator of the items, which come from the arguments.
func (c *call) lazily(items []value) *list {
	l := &list{items: items, lazy: true}
	for _, arg := range c.args {
		if inner, ok := arg.value.(*list); ok {
			l.sources = append(l.sources, inner.sources...)
		}
		l.sources = append(l.sources, arg.value)
	}
	for _, source := range l.sources {
		c.view(c.at, source, l)
	}
	return l
}

func (c *call) zipLists() value {
	var columns [][]value
	for _, arg := range c.args {
		items, u := c.items(c.at, arg.value)
		if u != nil || arg.keyword != "" {
			return c.notEvaluated(u)
		}
		columns = append(columns, items)
	}
	return c.rowsOfColumns(columns...)
}

// enumerated is Python's enumerate, of anything but a dataset.
func (c *call) enumerated() value {
	c.bind("iterable start")
	items, u := c.items(c.at, c.raw("iterable"))
	if u = cmp.Or(u, unknownOf(c.at, c.named["start"].value)); u != nil {
		return c.notEvaluated(u)
	}
	start := c.int("start", 0)
	numbers, _ := c.items(c.at, &span{Span: traced.Span{Start: start, Step: 1, Size: int64(len(items))}})
	return c.rowsOfColumns(numbers, items)
}

// rowsOfColumns returns a tuple for each position that all the columns have.
func (c *call) rowsOfColumns(columns ...[]value) value {
	var rows []value
	for i := 0; len(columns) > 0 && !slices.ContainsFunc(columns, func(column []value) bool { return len(column) <= i }); i++ {
		c.Allocate(c.at, 1, bytesPerValue)
		row := tupleOf()
		for _, column := range columns {
			row.items = append(row.items, column[i])
		}
		rows = append(rows, row)
	}
	return c.lazily(rows)
}

// kindsOf has the kinds of value that each of Python's types covers.
var kindsOf = map[value][]value{
	module("str"): {text("")}, module("bool"): {boolean(true)}, module("int"): {intOf(0), boolean(true)}, module("float"): {float(0)},
	module("list"): {new(list)}, module("tuple"): {tupleOf()}, module("dict"): {new(dict)},
}

func (c *call) isInstance() value {
	c.bind("obj types")
	v, types := c.named["obj"].value, []value{c.raw("types")}
	if several, ok := types[0].(*list); ok {
		types = several.items
	}
	switch v.(type) {
	case none, boolean, integer, float, text, *list, *dict, dataset:
		l, _ := v.(*list)
		d, _ := v.(*dict)
		if (l == nil || !l.lazy && !l.lookalike) && (d == nil || !d.table) && !slices.ContainsFunc(types, func(t value) bool { return kindsOf[t] == nil }) {
			return boolean(slices.ContainsFunc(types, func(t value) bool {
				return slices.ContainsFunc(kindsOf[t], func(example value) bool { return example.kind() == v.kind() })
			}))
		}
	}
	return unknownAt(c.at, "sluice does not know whether this is an instance")
}
