package frompython

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
)

func (m *machine) assign(target python.Node, v value, in *scope) {
	switch t := target.(type) {
	case *python.Name:
		before := in.names[t.ID]
		if in.madeUnder != m.perhapsNot {
			v = m.either(t.Pos, before, v)
		} else if u, ok := v.(*unknown); ok && u.layout == nil && !u.dataset && seemsDataset(before) {
			u = u.derived()
			u.dataset, v = true, u
		}
		if in.names[t.ID] = v; in == m.globals {
			m.assigned[t.ID] = candidate{v, t.Pos, len(m.uses)}
		}
		m.offer(t.Pos, v, in, false)
	case *python.Sequence:
		items, u := m.allItems(t.Pos, v)
		if slices.ContainsFunc(t.Items, func(n python.Node) bool { _, starred := n.(*python.Unary); return starred }) {
			u = unknownAt(t.Pos, "sluice does not unpack with a star").holding(v)
		}
		if u == nil && len(items) != len(t.Items) {
			problem.Fail(t.Pos, "%d values cannot be unpacked into %d", len(items), len(t.Items))
		}
		for i, item := range t.Items {
			if u != nil {
				m.assign(item, u.derived(), in)
			} else {
				m.assign(item, items[i], in)
			}
		}
	case *python.Attribute:
		m.setAttribute(t, m.evaluate(t.Of, in), v)
		m.offer(t.Pos, v, in, false)
	case *python.Index:
		m.setItem(t.Pos, m.evaluate(t.Of, in), m.evaluate(t.Key, in), v)
		m.offer(t.Pos, v, in, false)
	case *python.Unary:
		m.assign(t.Operand, v, in)
	default:
		problem.GiveUp(target.At(), "sluice cannot assign to this")
	}
}

var mangled = regexp.MustCompile(`^_[^_].*__`)

func (m *machine) setAttribute(t *python.Attribute, of, v value) {
	// A special attribute changes how a value behaves, and _C__x is the __x inside class C.
	if strings.HasSuffix(t.Name, "__") && t.Name != "__name__" && t.Name != "__doc__" || mangled.MatchString(t.Name) {
		m.unsettle(t.Pos, "this sets %.40s", t.Name)
	}
	switch of := of.(type) {
	case *options:
		if m.perhapsNot == nil {
			of.set(t.Pos, t.Name, v)
			return
		}
	case *namespace:
		if of.madeUnder != m.perhapsNot {
			v = m.either(t.Pos, of.member(t.Name), v)
		}
		if of.names[t.Name] = v; of.makes == byKeywords { // its objects keep the earlier default
			of.makes = unknownMaking
		}
		return
	}
	m.stores(t.Pos, "an attribute is set", of, v)
}

func (m *machine) setItem(at python.Pos, of, key, v value) {
	d, isDict := of.(*dict)
	if name, ok := key.(text); ok && isDict && m.changes(at, d) {
		if m.Allocate(at, 1, bytesPerValue); d.table {
			v = m.column(at, v)
		}
		d.set(string(name), v)
		return
	}
	m.stores(at, "an item is set", of, v)
}

// augment is target op= operand, which changes a list or an array in place.
func (m *machine) augment(target python.Node, operation *python.Binary, in *scope) {
	at := operation.Pos
	update := func(before value) value {
		operand := m.consume(operation.Right, in)
		if l, ok := before.(*list); ok && !l.tuple && !l.lazy && operation.Op == "+" {
			m.extend(at, l, operand)
			return m.current(l)
		}
		after := m.binary(at, operation.Op, before, operand)
		changed := unknownAt(at, "it is changed under another name")
		if is[*unknown](before) {
			m.handOver(at, changed, mayChange, slices.DeleteFunc(m.reach(at, before, operand), func(v value) bool { return !isMutable(v) })...)
			m.loopOver(at, operand, false)
		}
		if m.spoil(before, changed); isData(before) { // the result lies where the other names are
			m.share(at, before, after)
		}
		if u, ok := after.(*unknown); ok {
			return u.holding(before, operand)
		}
		return after
	}
	switch t := target.(type) {
	case *python.Attribute:
		of := m.evaluate(t.Of, in)
		m.setAttribute(t, of, update(m.attribute(t.Pos, of, t.Name)))
	case *python.Index:
		of, key := m.evaluate(t.Of, in), m.evaluate(t.Key, in)
		m.setItem(t.Pos, of, key, update(m.tie(t.Pos, m.current(m.item(t.Pos, of, key)), true)))
	default:
		m.assign(target, update(m.evaluate(target, in)), in)
	}
}

// extend is l.extend(more).
func (m *machine) extend(at python.Pos, l *list, more value) {
	items, u := m.allItems(at, more)
	switch {
	case u != nil:
		m.spoil(l, u)
	case m.changes(at, l):
		l.items = append(l.items, items...)
	default:
		m.stores(at, "items are added", l, tupleOf(items...))
	}
}

func (m *machine) delete(target python.Node, in *scope) {
	switch t := target.(type) {
	case *python.Name:
		if m.perhapsNot == nil {
			delete(in.names, t.ID)
		} else {
			m.assign(t, in.find(t.ID), in)
		}
	case *python.Sequence:
		for _, item := range t.Items {
			m.delete(item, in)
		}
	case *python.Attribute:
		m.stores(t.Pos, "an attribute is deleted", m.evaluate(t.Of, in), nil)
	case *python.Index:
		of := m.evaluate(t.Of, in)
		d, isDict := of.(*dict)
		if name, ok := m.evaluate(t.Key, in).(text); ok && isDict && m.changes(t.Pos, d) {
			m.Step(t.Pos, int64(len(d.keys))/16)
			d.remove(string(name))
		} else {
			m.stores(t.Pos, "an item is deleted", of, nil)
		}
	}
}
