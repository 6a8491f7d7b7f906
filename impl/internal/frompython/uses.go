package frompython

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
)

// This file notes the program's own reads of its datasets, which package plan replays.

// An iterator is Python's iter of a dataset.
type iterator struct{ *plan.Iterator }

func (iterator) kind() string { return "an iterator" }

func init() {
	builtins["iter"] = func(c *call) value {
		switch v := c.only().(type) {
		case dataset:
			return c.open(c.at, v)
		case iterator:
			return v
		}
		return c.steps()
	}
	builtins["next"] = func(c *call) value {
		if it, ok := c.only().(iterator); ok {
			return c.advance(it)
		}
		return c.steps()
	}
	builtins["enumerate"] = func(c *call) value {
		if args := c.positional(); len(args) > 0 && is[dataset](args[0]) {
			return c.open(c.at, args[0].(dataset))
		}
		return c.enumerated()
	}
}

// steps stands in for iter or next of anything but a dataset.
func (c *call) steps() value {
	result := unknownAt(c.at, "sluice does not evaluate %s here", c.name)
	for _, arg := range c.args {
		if l, ok := arg.value.(*list); ok && l.lazy {
			c.spoil(l, result)
		}
		c.iterate(c.at, arg.value, result)
	}
	return result
}

// passesElements has the functions and methods whose result still has the elements that they read.
var passesElements = setOf("list tuple enumerate iter next as_numpy_iterator tqdm tqdm.tqdm tqdm.auto.tqdm")

// usesItems reports whether the body of a loop mentions a variable of its target.
func usesItems(s *python.For) bool {
	return slices.ContainsFunc(s.Variables, func(name string) bool {
		return name != "_" && slices.Contains(s.Mentions[slices.Index(s.Mentions, name)+1:], name)
	})
}

func (m *machine) record(at problem.Place, it *plan.Iterator, a plan.Action) {
	if m.perhapsNot != nil || m.isTracing() {
		a = plan.Loses
	}
	if g := m.graph; m.callsBack != nil && !m.isTracing() {
		g.reseeded, g.drawn, m.opsMoved = cmp.Or(g.reseeded, m.callsBack), cmp.Or(g.drawn, m.callsBack), cmp.Or(m.opsMoved, m.callsBack)
	}
	if m.Allocate(at, 1, 8*bytesPerValue); it.Of.Scope == nil {
		m.uses = append(m.uses, plan.Use{At: at, Iterator: it, Action: a, Shown: m.showing})
	}
}

func (m *machine) open(at python.Pos, d dataset) iterator {
	if m.isTracing() {
		problem.GiveUp(at, "sluice does not read a dataset inside a dataset's function")
	}
	it := iterator{&plan.Iterator{Of: d.Node}}
	m.record(at, it.Iterator, plan.Opens)
	return it
}

func elementAt(at python.Pos) *unknown {
	return unknownAt(at, "sluice does not compute with the elements that a program reads")
}

func (c *call) advance(it iterator) value {
	c.record(c.at, it.Iterator, plan.Advances)
	c.release(everything)
	return elementAt(c.at)
}

// loopOver notes a loop over v, if that is a dataset or an iterator. whole says that it goes to the end.
func (m *machine) loopOver(at python.Pos, v value, whole bool) {
	it, isIterator := v.(iterator)
	if d, ok := v.(dataset); ok {
		it = m.open(at, d)
	} else if !isIterator {
		return
	}
	action := plan.Loses
	if whole {
		action = plan.Exhausts
	}
	m.record(at, it.Iterator, action)
	m.release(func(operand value) bool { return operand == v })
}
