package pipeline

import (
	"cmp"
	"maps"
	"slices"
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
		"reversed": ofItems(func(_ *call, items []value) value {
			slices.Reverse(items)
			return &list{items: items, once: true}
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
		c.step(c.at, 1)
		if s, ok := a.(text); ok && b.kind() == a.kind() {
			c.step(c.at, int64(len(s))/256)
			return cmp.Compare(s, b.(text))
		}
		if i, ok := a.(integer); ok && b.kind() == a.kind() {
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

func (c *call) zipLists() value {
	var columns [][]value
	for _, arg := range c.args {
		items, u := c.items(c.at, arg.value)
		if u != nil {
			return c.opaque(u.derived(), false)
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
		return c.opaque(u.derived(), false)
	}
	start := c.int("start", 0)
	numbers, _ := c.items(c.at, &span{start: start, step: 1, size: int64(len(items))})
	return c.rowsOfColumns(numbers, items)
}

// rowsOfColumns returns a tuple for each position that all the columns have.
func (c *call) rowsOfColumns(columns ...[]value) value {
	rows := &list{once: true}
	for i := 0; len(columns) > 0 && !slices.ContainsFunc(columns, func(column []value) bool { return len(column) <= i }); i++ {
		c.allocate(c.at, 1, bytesPerValue)
		row := tupleOf()
		for _, column := range columns {
			row.items = append(row.items, column[i])
		}
		rows.items = append(rows.items, row)
	}
	return rows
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
	case none, boolean, integer, float, text, *list, *dict, *node:
		if !slices.ContainsFunc(types, func(t value) bool { return kindsOf[t] == nil }) {
			return boolean(slices.ContainsFunc(types, func(t value) bool {
				return slices.ContainsFunc(kindsOf[t], func(example value) bool { return example.kind() == v.kind() })
			}))
		}
	}
	return unknownAt(c.at, "sluice does not know whether this is an instance")
}
