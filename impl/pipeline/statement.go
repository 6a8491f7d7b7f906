package pipeline

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/impl/internal/python"
)

// A jump is a return, break or continue on its way out.
type jump struct {
	at    python.Pos
	kind  string
	value value
}

// A candidate is a value that the program may be meant to print.
type candidate struct {
	value     value
	at        python.Pos
	statement int
}

// offer makes v the result if it is a dataset. A range counts only while there is no other.
func (m *machine) offer(at python.Pos, v value, in *scope, expression bool) {
	if in == m.globals {
		m.lastValue = candidate{v, at, m.statement}
	}
	_, onlyRange := m.result.value.(*span)
	switch v := v.(type) {
	case *node:
	case *unknown:
		if !v.dataset {
			return
		}
	case *span:
		if !expression && m.result.value != nil && !onlyRange {
			return
		}
	default:
		return
	}
	if in == m.globals {
		m.result = candidate{v, at, m.statement}
	}
}

func (m *machine) executeAll(statements []python.Node, in *scope) *jump {
	for _, s := range statements {
		if j := m.execute(s, in); j != nil {
			return j
		}
	}
	return nil
}

func (m *machine) execute(s python.Node, in *scope) *jump {
	defer m.descend(s.At())()
	switch s := s.(type) {
	case *python.Import:
		in.names[s.Name] = moduleValue(s.Path)
	case *python.Assign:
		v := m.evaluate(s.Value, in)
		for _, target := range s.Targets {
			if s.Augmented { // Python changes a list or an array in place
				m.spoil(m.evaluate(target, in), unknownAt(s.Pos, "it is changed under another name"))
			}
			m.assign(target, v, in)
		}
	case *python.Assert:
		m.evaluate(s.Test, in)
	case *python.Delete:
		m.delete(s.Target, in)
	case *python.Jump:
		j := &jump{s.Pos, s.Kind, none{}}
		if s.Value != nil {
			j.value = m.evaluate(s.Value, in)
		}
		return j
	case *python.If:
		test := m.evaluate(s.Test, in)
		switch truth, known := m.truth(test); {
		case !known:
			m.skip(s, s.Mentions, cmp.Or(unknownOf(s.Pos, test), unknownAt(s.Pos, "sluice does not run a statement that branches on a tensor")), in)
		case truth:
			return m.executeAll(s.Then, in)
		default:
			return m.executeAll(s.Else, in)
		}
	case *python.Block:
		m.skip(s, s.Mentions, unknownAt(s.Pos, "sluice does not run %q", s.What), in)
	case *python.For:
		return m.loop(s, in)
	case *python.With:
		for _, c := range s.Contexts {
			if v := m.evaluate(c.Value, in); c.Target != nil {
				m.assign(c.Target, v, in)
			}
		}
		return m.executeAll(s.Body, in)
	case *python.Other:
		giveUp(s.Pos, "sluice does not evaluate %s", s.What)
	case *python.Call:
		m.offer(s.Pos, m.callExpression(s, in, true), in, true)
	default:
		m.offer(s.At(), m.evaluate(s, in), in, true)
	}
	return nil
}

func (m *machine) assign(target python.Node, v value, in *scope) {
	switch t := target.(type) {
	case *python.Name:
		if u, ok := v.(*unknown); ok && u.layout == nil {
			if _, was := in.names[t.ID].(*node); was && !u.dataset {
				u = u.derived()
				u.dataset, v = true, u
			}
		}
		if in.names[t.ID] = v; in == m.globals {
			m.assigned[t.ID] = candidate{v, t.Pos, m.statement}
		}
		m.offer(t.Pos, v, in, false)
	case *python.Sequence:
		items, u := m.allItems(t.Pos, v)
		if slices.ContainsFunc(t.Items, func(n python.Node) bool { _, starred := n.(*python.Unary); return starred }) {
			u = unknownAt(t.Pos, "sluice does not unpack with a star")
		}
		if u == nil && len(items) != len(t.Items) {
			fail(t.Pos, "%d values cannot be unpacked into %d", len(items), len(t.Items))
		}
		for i, item := range t.Items {
			if u != nil {
				m.assign(item, u.derived(), in)
			} else {
				m.assign(item, items[i], in)
			}
		}
	case *python.Attribute:
		switch of := m.evaluate(t.Of, in).(type) {
		case *options:
			of.set(t.Pos, t.Name, v)
		case *namespace:
			of.names[t.Name] = v
		}
	case *python.Index:
		of, key := m.evaluate(t.Of, in), m.evaluate(t.Key, in)
		d, isDict := of.(*dict)
		if name, ok := key.(text); ok && isDict {
			m.allocate(t.Pos, 1, bytesPerValue)
			d.set(string(name), v)
		} else {
			m.spoil(of, unknownAt(t.Pos, "an item is set"))
		}
	case *python.Unary:
		m.assign(t.Operand, v, in)
	default:
		giveUp(target.At(), "sluice cannot assign to this")
	}
}

func (m *machine) delete(target python.Node, in *scope) {
	switch t := target.(type) {
	case *python.Sequence:
		for _, item := range t.Items {
			m.delete(item, in)
		}
	case *python.Index:
		of := m.evaluate(t.Of, in)
		d, isDict := of.(*dict)
		if name, ok := m.evaluate(t.Key, in).(text); ok && isDict {
			m.step(t.Pos, int64(len(d.keys))/16)
			d.remove(string(name))
		} else {
			m.spoil(of, unknownAt(t.Pos, "an item is deleted"))
		}
	}
}

func (m *machine) loop(s *python.For, in *scope) *jump {
	over := m.evaluate(s.Over, in)
	items, u := m.items(s.Over.At(), over)
	if u != nil {
		if slices.Contains(s.Mentions, "break") || slices.Contains(s.Mentions, "return") {
			m.lose(s.Pos, over)
		} else {
			m.exhaust(s.Pos, over)
		}
		m.skip(s, s.Mentions, u, in)
		return nil
	}
	for _, item := range items {
		m.assign(s.Target, item, in)
		if j := m.executeAll(s.Body, in); j != nil && j.kind == "break" {
			break
		} else if j != nil && j.kind == "return" {
			return j
		}
	}
	return nil
}

// withCallees adds to the words of some code those of the functions that it may call.
func (m *machine) withCallees(at python.Pos, mentions []string, in *scope) []string {
	var named list
	for _, name := range mentions {
		if v := in.find(name); v != nil {
			named.items = append(named.items, v)
		}
	}
	all := slices.Clone(mentions)
	m.reach(at, &named, func(v value) {
		if f, ok := v.(*closure); ok {
			m.allocate(at, int64(len(f.Mentions)), 16)
			all = append(all, f.Mentions...)
		}
	})
	return all
}

func setsSeed(mentions []string) bool {
	return slices.Contains(mentions, "set_seed") || slices.Contains(mentions, "set_random_seed")
}

// skip stands in for a statement whose body cannot be run, for the reason u. All
// that the body may set or change is unknown afterwards.
func (m *machine) skip(s python.Node, mentions []string, u *unknown, in *scope) {
	at, changed := s.At(), u.derived()
	_, isFor := s.(*python.For)
	_, isIf := s.(*python.If)
	leaves := slices.Contains(mentions, "return") || isIf && (slices.Contains(mentions, "break") || slices.Contains(mentions, "continue"))
	if m.isTracing() {
		giveUp(u.at, "%s", u.why)
	}
	words := m.withCallees(at, mentions, in)
	if leaves || setsSeed(words) {
		need(at, "the course of the program", u)
	}
	if slices.Contains(words, "random") || slices.Contains(words, "shuffle") {
		m.graph.unsure = cmp.Or(m.graph.unsure, unknownAt(at, "sluice does not run the body of this statement"))
	}
	changed.dataset = slices.Contains(mentions, "Dataset")
	m.step(at, int64(len(mentions)))
	for _, name := range mentions {
		switch v := m.lookUp(&python.Name{Pos: at, ID: name}, in).(type) {
		case *node, *iterator:
			m.lose(at, v)
			changed.dataset = changed.dataset || !isFor
		case *closure, *bound:
			m.lose(at, v)
		case *list, *dict, *options, *namespace:
			m.lose(at, v)
			m.spoil(v, changed)
		case *span, *expr, *array:
			if slices.Contains(words, "shuffle") {
				m.spoil(v, changed)
			}
		}
	}
	var forget func(statements ...python.Node)
	forget = func(statements ...python.Node) {
		for _, s := range statements {
			switch s := s.(type) {
			case *python.Assign:
				for _, target := range s.Targets {
					m.assign(target, changed, in)
				}
			case *python.If:
				forget(slices.Concat(s.Then, s.Else)...)
			case *python.Block:
				forget(s.Body...)
			case *python.With:
				forget(s.Body...)
			case *python.For:
				m.assign(s.Target, changed, in)
				forget(s.Body...)
			}
		}
	}
	forget(s)
}
