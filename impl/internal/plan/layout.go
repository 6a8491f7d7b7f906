package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/spec/tensor"
)

// A Layout is how the components of an element are nested in tuples and dicts.
// They lie in the order of a walk that takes a dict's keys sorted.
type Layout struct {
	Column kernel.Column // of a single tensor, which has no items
	Items  []*Layout
	Keys   []string // of a dict, one for each item
	Order  []string // the same keys, as the program wrote them
	// StandIn is set if an unknown function made this part. The components are
	// then those that it was given.
	StandIn *problem.Reason
}

var numberLayout = &Layout{Column: kernel.Column{DType: tensor.Int64, Shape: tensor.Partial()}}

// IsTensor reports whether l has no tuple or dict.
func (l *Layout) IsTensor() bool { return l.Items == nil }

// IsTuple reports whether l is a tuple.
func (l *Layout) IsTuple() bool { return l.Items != nil && l.Keys == nil }

// Columns describes the components.
func (l *Layout) Columns() []kernel.Column {
	if l.IsTensor() {
		return []kernel.Column{l.Column}
	}
	var columns []kernel.Column
	for _, item := range l.Items {
		columns = append(columns, item.Columns()...)
	}
	return columns
}

// reshaped returns l with each shape of known rank changed.
func (l *Layout) reshaped(change func(dims []int) []int) *Layout {
	c := *l
	if c.Items = nil; l.IsTensor() {
		c.Column = kernel.Reshaped(l.Columns(), change)[0]
	}
	for _, item := range l.Items {
		c.Items = append(c.Items, item.reshaped(change))
	}
	return &c
}

// AnyStandIn returns why some part of l is a stand-in, or nil.
func (l *Layout) AnyStandIn() *problem.Reason {
	u := l.StandIn
	for _, item := range l.Items {
		u = cmp.Or(u, item.AnyStandIn())
	}
	return u
}

// StandingIn returns l as a stand-in for an unknown result.
func (l *Layout) StandingIn(u *problem.Reason) *Layout {
	c := *l
	c.StandIn = cmp.Or(l.StandIn, u)
	return &c
}

// common returns the layout of a dataset whose elements come from l or other, or
// nil if they are nested or typed differently.
func (l *Layout) common(other *Layout) *Layout {
	if len(l.Items) != len(other.Items) || !slices.Equal(l.Keys, other.Keys) || l.Column.DType != other.Column.DType {
		return nil
	}
	c := &Layout{Column: l.Column.Widen(other.Column), Keys: l.Keys, Order: l.Order, StandIn: cmp.Or(l.StandIn, other.StandIn)}
	for i, item := range l.Items {
		if c.Items = append(c.Items, item.common(other.Items[i])); c.Items[i] == nil {
			return nil
		}
	}
	return c
}

// appendJSON writes the components of e from *next on. A tuple is an array, and a dict an object.
func (l *Layout) appendJSON(b []byte, e kernel.Element, next *int) []byte {
	if l.IsTensor() {
		if *next++; l.Column.DType == tensor.Int64 && l.Column.Shape.Rank() == 0 {
			return strconv.AppendInt(b, e.Int(*next-1), 10)
		}
		return AppendTensor(b, e.Component(*next-1), false)
	}
	brackets := "[]"
	if l.Keys != nil {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	for i, item := range l.Items {
		if i > 0 {
			b = append(b, ',')
		}
		if l.Keys != nil {
			b = append(appendString(b, l.Keys[i]), ':')
		}
		b = item.appendJSON(b, e, next)
	}
	return append(b, brackets[1])
}
