package pipeline

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/impl/internal/python"
)

func (m *machine) evaluate(n python.Node, in *scope) value {
	defer m.descend(n.At())()
	switch n := n.(type) {
	case *python.Name:
		return m.lookUp(n, in)
	case *python.Int:
		return integer{n.Value}
	case *python.Float:
		return float(n.Value)
	case *python.String:
		if n.Format {
			return m.formatString(n, in)
		}
		return text(n.Value)
	case *python.Sequence:
		l := &list{tuple: n.Tuple}
		for _, item := range n.Items {
			items, u := m.spread(item, in)
			if u != nil {
				return u
			}
			l.items = append(l.items, items...)
		}
		m.allocate(n.Pos, int64(len(l.items)), bytesPerValue)
		return l
	case *python.Dict:
		return m.dict(n, in)
	case *python.Comprehension:
		return m.comprehension(n, in)
	case *python.Assign:
		v := m.evaluate(n.Value, in)
		m.assign(n.Targets[0], v, in)
		return v
	case *python.Attribute:
		return m.attribute(n.Pos, m.evaluate(n.Of, in), n.Name)
	case *python.Index:
		return m.current(m.index(n, in))
	case *python.Call:
		return m.callExpression(n, in, false)
	case *python.Unary:
		return m.unary(n.Pos, n.Op, m.evaluate(n.Operand, in))
	case *python.Binary:
		left := m.evaluate(n.Left, in)
		right := func() value { return m.evaluate(n.Right, in) }
		switch n.Op {
		case "and":
			return m.choose(n.Pos, left, right, func() value { return left })
		case "or":
			return m.choose(n.Pos, left, func() value { return left }, right)
		}
		return m.binary(n.Pos, n.Op, left, right())
	case *python.Conditional:
		return m.choose(n.Pos, m.evaluate(n.Test, in), func() value { return m.evaluate(n.Then, in) }, func() value { return m.evaluate(n.Else, in) })
	case *python.Function:
		f := &closure{Function: n, defaults: make(map[string]value), scope: in}
		m.allocate(n.Pos, 1, 4*bytesPerValue)
		for _, p := range n.Params {
			if p.Default != nil {
				f.defaults[p.Name] = m.evaluate(p.Default, in)
			}
		}
		return f
	case *python.Class:
		return m.class(n, in)
	case *python.Decorated:
		return m.decorate(n, in)
	case *python.Other:
		for _, part := range n.Parts {
			m.evaluate(part, in)
		}
		return unknownAt(n.Pos, "sluice does not evaluate %s", n.What)
	}
	return unknownAt(n.At(), "sluice does not evaluate this")
}

func (m *machine) lookUp(n *python.Name, in *scope) value {
	if v := in.find(n.ID); v != nil {
		return m.current(v)
	}
	if v, ok := constants[n.ID]; ok {
		return v
	}
	if _, ok := builtins[n.ID]; ok || slices.Contains(predefined, n.ID) {
		return moduleValue(n.ID)
	}
	u := unknownAt(n.Pos, "the name %.60q is not defined", n.ID)
	u.name = n.ID
	return u
}

// spread returns the one value of n, or the items of *n.
func (m *machine) spread(n python.Node, in *scope) ([]value, *unknown) {
	if star, ok := n.(*python.Unary); ok && star.Op == "*" {
		return m.allItems(star.Pos, m.evaluate(star.Operand, in))
	}
	return []value{m.evaluate(n, in)}, nil
}

func (m *machine) dict(n *python.Dict, in *scope) value {
	m.allocate(n.Pos, int64(len(n.Keys))+4, 2*bytesPerValue)
	d := new(dict)
	for i := range n.Keys {
		key, ok := m.evaluate(n.Keys[i], in).(text)
		if !ok {
			return unknownAt(n.Pos, "sluice evaluates only dicts whose keys are strings")
		}
		d.set(string(key), m.evaluate(n.Values[i], in))
	}
	return d
}

func (m *machine) comprehension(n *python.Comprehension, in *scope) value {
	l := &list{once: n.Makes == python.AGenerator}
	uses, seeds := len(m.uses), m.graph.seeds.counted
	if u := m.comprehend(n, n.Clauses, newScope(in), l); u != nil {
		return u.derived()
	}
	switch {
	case l.once && (len(m.uses) > uses || m.graph.seeds.counted != seeds):
		m.note(noteAt(n.Pos, "sluice runs this generator to its end here. If Python runs it later, TensorFlow's order is another"))
	case n.Makes == python.ADict:
		return m.dictOf(n.Pos, l.items)
	}
	return l
}

// dictOf makes a dict of pairs.
func (m *machine) dictOf(at python.Pos, pairs []value) value {
	m.allocate(at, int64(len(pairs))+4, 2*bytesPerValue)
	d := new(dict)
	for _, v := range pairs {
		pair, ok := v.(*list)
		if !ok || len(pair.items) != 2 || pair.items[0].kind() != text("").kind() {
			return unknownAt(at, "sluice evaluates only dicts whose keys are strings")
		}
		d.set(string(pair.items[0].(text)), pair.items[1])
	}
	return d
}

func (m *machine) comprehend(n *python.Comprehension, clauses []python.Clause, in *scope, out *list) *unknown {
	if len(clauses) == 0 {
		m.allocate(n.Pos, 1, bytesPerValue)
		out.items = append(out.items, m.evaluate(n.Item, in))
		return nil
	}
	defer m.descend(n.Pos)()
	c, v := clauses[0], m.evaluate(clauses[0].Value, in)
	if c.Target == nil {
		if truth, ok := m.truth(v); !ok {
			u := unknownAt(c.Value.At(), "sluice cannot decide the condition")
			m.perhaps(u, func() { m.comprehend(n, clauses[1:], in, out) })
			return u
		} else if !truth {
			return nil
		}
		return m.comprehend(n, clauses[1:], in, out)
	}
	items, u := m.items(c.Value.At(), v)
	if u != nil {
		if n.Makes == python.AGenerator { // whoever takes it may stop early
			m.lose(n.Pos, v)
		} else {
			m.exhaust(n.Pos, v)
		}
		m.assign(c.Target, u.derived(), in)
		m.perhaps(u, func() { m.comprehend(n, clauses[1:], in, out) })
	}
	for _, item := range items {
		m.assign(c.Target, item, in)
		u = cmp.Or(u, m.comprehend(n, clauses[1:], in, out))
	}
	return u
}

// allItems is items for a loop that goes to the end.
func (m *machine) allItems(at python.Pos, v value) ([]value, *unknown) {
	m.exhaust(at, v)
	return m.items(at, v)
}

// items returns what a loop over v goes through, or why that is not known.
func (m *machine) items(at python.Pos, v value) (items []value, u *unknown) {
	count := func(n int64) {
		m.step(at, n)
		m.allocate(at, n, bytesPerValue)
	}
	switch v := v.(type) {
	case *list:
		count(int64(len(v.items)))
		for _, item := range v.items {
			items = append(items, m.current(item))
		}
		if v.once {
			m.spoil(v, unknownAt(at, "the generator is read"))
		}
	case *span:
		count(v.size)
		for i := range v.size {
			items = append(items, intOf(v.item(i)))
		}
	case *dict:
		count(int64(len(v.keys)))
		for _, key := range v.keys {
			items = append(items, text(key))
		}
	case *expr:
		if !v.isConstant() || v.constant.Rank() == 0 {
			return nil, unknownAt(at, "sluice does not loop over a tensor")
		}
		count(4 * int64(v.constant.Dim(0)))
		for i := range v.constant.Dim(0) {
			items = append(items, constant(v.constant.Row(i), v.numpy))
		}
	case *node, *iterator:
		return nil, unknownAt(at, "sluice does not compute with the elements that a program reads")
	default:
		return nil, cmp.Or(unknownOf(at, v), unknownAt(at, "sluice does not loop over %s", v.kind()))
	}
	return items, nil
}

func (m *machine) attribute(at python.Pos, of value, name string) value {
	switch of := of.(type) {
	case module:
		m.allocate(at, int64(len(of)), 1)
		return moduleValue(string(of) + "." + name)
	case *namespace:
		if v := of.member(name); v != nil {
			return m.current(v)
		}
	case *array:
		if name == "shape" {
			return of.shape()
		}
	case *options:
		return of.section(name)
	case *span:
		if name == "shape" {
			return tupleOf(intOf(of.size))
		}
	case *expr:
		if name == "dtype" {
			return dtype(of.DType)
		}
		if name == "shape" && of.Shape.Full() {
			shape := tupleOf()
			for _, n := range of.Shape.Dims() {
				shape.items = append(shape.items, intOf(int64(n)))
			}
			return shape
		}
	case method:
		return method{unknownOf(at, of), name}
	}
	return method{of, name}
}
