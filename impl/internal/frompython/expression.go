package frompython

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/python"
)

// evaluate returns the value of an expression, and counts it among the operands of the one around it.
func (m *machine) evaluate(n python.Node, in *scope) value {
	v := m.tied(n, in)
	if u, ok := v.(*unknown); ok && u.active {
		m.handOver(n.At(), u, anything, u)
	}
	if !isInert(v) {
		m.operands = append(m.operands, v)
	}
	return v
}

func (m *machine) tied(n python.Node, in *scope) value {
	defer m.Descend(n.At())()
	defer m.openOperands()()
	_, isCall := n.(*python.Call)
	_, isIndex := n.(*python.Index)
	return m.tie(n.At(), m.compute(n, in), isCall || isIndex)
}

// consume is evaluate for a value that is gone through at once and to its end. A
// generator is then as good as a list.
func (m *machine) consume(n python.Node, in *scope) value {
	if c, ok := n.(*python.Comprehension); ok && c.Makes == python.AGenerator {
		whole := *c
		whole.Makes, n = python.AList, &whole
	}
	return m.evaluate(n, in)
}

func (m *machine) compute(n python.Node, in *scope) value {
	switch n := n.(type) {
	case *python.Name:
		return m.lookUp(n, in)
	case *python.Int:
		return integer{n.Value}
	case *python.Float:
		return float(n.Value)
	case *python.String:
		return m.stringLiteral(n, in)
	case *python.Sequence:
		return m.sequence(n, in)
	case *python.Dict:
		return m.dict(n, in)
	case *python.Comprehension:
		return m.comprehension(n, in)
	case *python.Assign:
		v := m.evaluate(n.Value, in)
		for in.comprehension {
			in = in.outer
		}
		m.assign(n.Targets[0], v, in)
		return v
	case *python.Attribute:
		return m.attribute(n.Pos, m.evaluate(n.Of, in), n.Name)
	case *python.Index:
		return m.current(m.index(n, in))
	case *python.Slice:
		for _, bound := range []python.Node{n.Start, n.Stop, n.Step} {
			if bound != nil {
				m.evaluate(bound, in)
			}
		}
	case *python.Call:
		return m.callExpression(n, in)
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
		other := right()
		return m.binary(n.Pos, n.Op, m.current(left), other)
	case *python.Conditional:
		return m.choose(n.Pos, m.evaluate(n.Test, in), func() value { return m.evaluate(n.Then, in) }, func() value { return m.evaluate(n.Else, in) })
	case *python.Function:
		return m.function(n, in)
	case *python.Class:
		return m.class(n, in)
	case *python.Other:
		for _, part := range n.Parts {
			m.evaluate(part, in)
		}
		return unknownAt(n.Pos, "sluice does not evaluate %s", n.What)
	}
	return unknownAt(n.At(), "sluice does not evaluate this")
}

func (m *machine) function(n *python.Function, in *scope) *closure {
	f := &closure{Function: n, defaults: make(map[string]value), scope: in}
	for f.scope.class {
		f.scope = f.scope.outer
	}
	m.Allocate(n.Pos, 1, 4*bytesPerValue)
	for _, p := range n.Params {
		if p.Default != nil {
			f.defaults[p.Name] = m.evaluate(p.Default, in)
		}
	}
	return f
}

func (m *machine) sequence(n *python.Sequence, in *scope) value {
	l := &list{tuple: n.Tuple}
	var unspread *unknown
	for _, item := range n.Items {
		items, u := m.spread(item, in)
		l.items, unspread = append(l.items, items...), cmp.Or(unspread, u)
	}
	if m.Allocate(n.Pos, int64(len(l.items)), bytesPerValue); unspread != nil {
		return unspread.derived()
	}
	return l
}

func (m *machine) lookUp(n *python.Name, in *scope) value {
	if v := in.find(n.ID); v != nil {
		if v == m.result.value {
			m.rival = candidate{}
		}
		return m.current(v)
	}
	if v, ok := constants[n.ID]; ok {
		return v
	}
	if builtins[n.ID] != nil || predefined[n.ID] || pythonFunctions[n.ID] || prints[n.ID] || reachesEverything[n.ID] {
		return m.module(n.Pos, n.ID)
	}
	u := unknownAt(n.Pos, "the name %.60q is not defined", n.ID)
	u.name, u.foreign = n.ID, true
	return u
}

// spread returns the one value of n, or the items of *n.
func (m *machine) spread(n python.Node, in *scope) ([]value, *unknown) {
	if star, ok := n.(*python.Unary); ok && star.Op == "*" {
		return m.allItems(star.Pos, m.consume(star.Operand, in))
	}
	return []value{m.evaluate(n, in)}, nil
}

func (m *machine) dict(n *python.Dict, in *scope) value {
	pairs := make([]value, len(n.Keys))
	for i := range pairs {
		pairs[i] = tupleOf(m.evaluate(n.Keys[i], in), m.evaluate(n.Values[i], in))
	}
	return m.dictOf(n.Pos, pairs)
}

func (m *machine) comprehension(n *python.Comprehension, in *scope) value {
	if in.class && slices.ContainsFunc(n.Mentions, func(name string) bool { return in.names[name] != nil }) {
		u := unknownAt(n.Pos, "sluice does not know which names of the class this sees")
		m.skip(n.Pos, n.Words, u, in)
		return u
	}
	if n.Makes == python.AGenerator { // it is a function, which runs as its items are taken
		m.loopOver(n.Pos, m.evaluate(n.Clauses[0].Value, in), false)
		body := &closure{Function: &python.Function{Pos: n.Pos, Words: n.Words}, scope: in}
		return unknownAt(n.Pos, "sluice runs a generator only as the argument of list, sum and the like").holding(body)
	}
	l, own := new(list), m.newScope(in)
	own.comprehension = true
	if u := m.comprehend(n, n.Clauses, own, l); u != nil {
		return u.holding(l)
	} else if n.Makes == python.ADict {
		return m.dictOf(n.Pos, l.items)
	}
	return l
}

// dictOf makes a dict of pairs.
func (m *machine) dictOf(at python.Pos, pairs []value) value {
	m.Allocate(at, int64(len(pairs))+4, 2*bytesPerValue)
	d := new(dict)
	for _, v := range pairs {
		pair, ok := v.(*list)
		if !ok || len(pair.items) != 2 || !is[text](pair.items[0]) {
			return unknownAt(at, "sluice evaluates only dicts whose keys are strings")
		}
		d.set(string(pair.items[0].(text)), pair.items[1])
	}
	return d
}

func (m *machine) comprehend(n *python.Comprehension, clauses []python.Clause, in *scope, out *list) *unknown {
	if len(clauses) == 0 {
		m.Allocate(n.Pos, 1, bytesPerValue)
		out.items = append(out.items, m.evaluate(n.Item, in))
		return nil
	}
	defer m.Descend(n.Pos)()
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
		m.loopOver(n.Pos, v, true)
		m.assign(c.Target, u.derived(), in)
		m.repeatedly(u, func() { m.comprehend(n, clauses[1:], in, out) })
	}
	unchanged := m.watch(n.Pos, v, items)
	for _, item := range items {
		m.assign(c.Target, m.current(item), in)
		u = cmp.Or(u, m.comprehend(n, clauses[1:], in, out))
		unchanged()
	}
	return u
}

// allItems is items for a loop that goes to the end.
func (m *machine) allItems(at python.Pos, v value) ([]value, *unknown) {
	m.loopOver(at, v, true)
	return m.items(at, v)
}

// items returns what a loop over v goes through, or why that is not known.
func (m *machine) items(at python.Pos, v value) (items []value, u *unknown) {
	count := func(n int64) {
		m.Step(at, n)
		m.Allocate(at, n, bytesPerValue)
	}
	switch v := m.current(v).(type) {
	case *list:
		count(int64(len(v.items)))
		for _, item := range v.items {
			items = append(items, m.current(item))
		}
		if v.lazy {
			m.spoil(v, unknownAt(at, "the iterator has been read"))
		}
	case *span:
		count(v.Size)
		for i := range v.Size {
			items = append(items, intOf(v.Item(i)))
		}
	case *dict:
		count(int64(len(v.keys)))
		for _, key := range v.keys {
			items = append(items, text(key))
		}
	case *expr:
		if !v.IsConstant() || v.Constant.Rank() == 0 || m.isTracing() && !v.numpy {
			return nil, unknownAt(at, "sluice does not loop over a tensor")
		}
		count(4 * int64(v.Constant.Dim(0)))
		for i := range v.Constant.Dim(0) {
			row := m.constant(v.Constant.Row(i), v.numpy)
			if items = append(items, row); isMutable(row) {
				m.share(at, v, row)
			}
		}
	case dataset, iterator:
		return nil, elementAt(at)
	default:
		u = cmp.Or(unknownOf(at, v), unknownAt(at, "sluice does not loop over %s", v.kind())).holding(v)
		m.iterate(at, v, u)
		return nil, u
	}
	return items, nil
}

func (m *machine) attribute(at python.Pos, of value, name string) value {
	if strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") && !plainAttributes[name] {
		m.unsettle(at, "this uses %.40s", name)
	}
	switch of := of.(type) {
	case module:
		m.Allocate(at, int64(len(of)), 1)
		return m.module(at, string(of)+"."+name)
	case *namespace:
		if v := of.member(name); v != nil {
			m.release(everything)
			return m.current(v)
		}
	case *array:
		if name == "shape" {
			return new(partialShape(*of))
		}
	case *options:
		return m.section(at, of, name)
	case *span:
		if name == "shape" {
			return tupleOf(intOf(of.Size))
		}
	case *expr:
		if name == "dtype" {
			return dtype(of.DType)
		}
		if name == "shape" && of.Shape.Full() {
			shape := &list{tuple: true, lookalike: !of.numpy}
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
