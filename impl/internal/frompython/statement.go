package frompython

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/problem"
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
	value value
	at    python.Pos
	uses  int // of datasets that come before it
}

// offer makes v the result if it is a dataset. A range counts only while there is no other.
func (m *machine) offer(at python.Pos, v value, in *scope, expression bool) {
	if in != m.globals {
		return
	}
	if u, ok := v.(*unknown); ok && !u.dataset && !expression && slices.ContainsFunc(m.reach(at, u), seemsDataset) {
		u = u.derived()
		u.dataset, v = true, u
	}
	m.lastValue = candidate{v, at, len(m.uses)}
	if u, ok := v.(*unknown); ok && !expression && u.foreign && !u.plain {
		m.rival = m.lastValue
	}
	if seemsDataset(v) || is[*span](v) && (expression || m.result.value == nil || is[*span](m.result.value)) {
		m.result, m.rival = m.lastValue, candidate{}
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
	defer m.Descend(s.At())()
	defer m.openOperands()()
	defer set(&m.showing, false)()
	switch s := s.(type) {
	case *python.Import:
		m.importName(s, in)
	case *python.Magic:
		m.unsettle(s.Pos, "sluice does not run %.40s", s.Name)
	case *python.Assign:
		if s.Augmented {
			m.augment(s.Targets[0], s.Value.(*python.Binary), in)
			break
		}
		v := m.evaluate(s.Value, in)
		for _, target := range s.Targets {
			m.assign(target, v, in)
		}
	case *python.Assert:
		test := m.evaluate(s.Test, in)
		if truth, known := m.truth(test); !known && m.isTracing() {
			problem.GiveUp(s.Pos, "sluice cannot decide the assertion")
		} else if known && !truth && m.perhapsNot == nil {
			problem.Fail(s.Pos, "assertion failed")
		}
	case *python.Delete:
		m.delete(s.Target, in)
	case *python.Jump:
		j := &jump{s.Pos, s.Kind, none{}}
		if s.Value != nil {
			j.value = m.evaluate(s.Value, in)
		}
		if s.Kind == "return" || !m.absorbs {
			return j
		}
	case *python.If:
		return m.branch(s, in)
	case *python.Block:
		m.perhapsRun(s.Pos, s.Words, unknownAt(s.Pos, "sluice does not run %q", s.What), in, s.What == "while", func() *jump { return m.executeAll(s.Body, in) })
	case *python.For:
		return m.loop(s, in)
	case *python.With:
		return m.with(s, in)
	case *python.Other:
		if s.What != `"raise"` || m.perhapsNot == nil {
			problem.GiveUp(s.Pos, "sluice does not evaluate %s", s.What)
		}
		for _, part := range s.Parts {
			m.evaluate(part, in)
		}
	default:
		m.discarded, m.showing = s, s == m.last // as a notebook shows its last value
		v := m.evaluate(s, in)
		if seemsDataset(v) && m.perhapsNot != nil {
			v = m.either(s.At(), m.result.value, v)
		}
		m.offer(s.At(), v, in, true)
	}
	return nil
}

// importName binds a name. A module that is not well known runs code as it is imported.
func (m *machine) importName(s *python.Import, in *scope) {
	root, _, _ := strings.Cut(s.Path, ".")
	v := m.module(s.Pos, s.Path)
	if !quietImports[root] && !displays[root] && !computes[root] || slices.Contains([]string{"np", "pd", "plt", "open"}, root) {
		u := unknownAt(s.Pos, "sluice does not know the module %.60q", cmp.Or(root, s.Path))
		u.foreign, v = true, u
		m.handOver(s.Pos, u, anything)
	}
	if s.Name == "*" {
		m.unsettle(s.Pos, "sluice does not know the names that this imports")
	} else if before := in.find(s.Name); m.perhapsNot != nil && (before == nil || before == v) {
		in.names[s.Name] = v // if this does not run, a use of the name is an error
	} else {
		m.assign(&python.Name{Pos: s.Pos, ID: s.Name}, v, in)
	}
}

func (m *machine) branch(s *python.If, in *scope) *jump {
	test := m.evaluate(s.Test, in)
	truth, known := m.truth(test)
	switch {
	case known && truth:
		return m.executeAll(s.Then, in)
	case known:
		return m.executeAll(s.Else, in)
	}
	u := cmp.Or(unknownOf(s.Pos, test), unknownAt(s.Pos, "sluice does not run a statement that branches on a tensor"))
	m.perhapsRun(s.Pos, s.Words, u, in, false, func() *jump { return cmp.Or(m.executeAll(s.Then, in), m.executeAll(s.Else, in)) })
	return nil
}

// with runs a body between the calls that enter and leave its contexts.
func (m *machine) with(s *python.With, in *scope) *jump {
	var contexts []value
	pass := func(name string, context value) value {
		c := &call{machine: m, at: s.Pos, name: name}
		return c.unknownMethod(context, unknownOf(s.Pos, method{context, name}))
	}
	for _, c := range s.Contexts {
		contexts = append(contexts, m.evaluate(c.Value, in))
		if v := pass("__enter__", contexts[len(contexts)-1]); c.Target != nil {
			m.assign(c.Target, v, in)
		}
	}
	var j *jump
	if u := m.swallowing(s.Pos, contexts); u != nil {
		m.perhapsRun(s.Pos, s.Words, u, in, false, func() *jump { return m.executeAll(s.Body, in) })
	} else {
		j = m.executeAll(s.Body, in)
	}
	for _, context := range contexts {
		pass("__exit__", context)
	}
	return j
}

// swallowing returns why an error may end the body of a with and not the program, or nil.
func (m *machine) swallowing(at python.Pos, contexts []value) *unknown {
	if !slices.ContainsFunc(m.reach(at, contexts...), func(v value) bool {
		path, _ := v.(module)
		return is[*closure](v) || isForeign(v) || strings.HasPrefix(string(path), "contextlib")
	}) {
		return nil
	}
	u, _ := m.doubted(none{}, problem.Assumption(at, "the body runs to its end", "this context may swallow an error")).(*unknown)
	return u
}

func (m *machine) loop(s *python.For, in *scope) *jump {
	m.Step(s.Pos, int64(len(s.Variables)*len(s.Mentions)/64))
	m.showing = usesItems(s)
	over := m.evaluate(s.Over, in)
	items, u := m.items(s.Over.At(), over)
	if u != nil {
		m.loopOver(s.Pos, over, !slices.Contains(s.Mentions, "break") && !slices.Contains(s.Mentions, "return"))
		m.perhapsRun(s.Pos, s.Words, u, in, true, func() *jump {
			m.assign(s.Target, u.derived(), in)
			return m.executeAll(s.Body, in)
		})
		return nil
	}
	defer set(&m.absorbs, false)()
	unchanged := m.watch(s.Pos, over, items)
	for _, item := range items {
		m.assign(s.Target, m.current(item), in)
		if j := m.executeAll(s.Body, in); j != nil && j.kind == "break" {
			break
		} else if j != nil && j.kind == "return" {
			return j
		}
		unchanged()
	}
	return nil
}

// watch returns a function that gives up if what a loop goes through has changed meanwhile.
func (m *machine) watch(at python.Pos, over value, items []value) (unchanged func()) {
	token := new(list)
	if l, ok := over.(*list); ok {
		for _, source := range l.sources {
			m.view(at, source, token)
		}
	}
	if !is[*span](over) && len(items) > 0 {
		m.view(at, over, token)
	}
	return func() {
		if u, changed := m.current(token).(*unknown); changed {
			need(at, "the course of the loop", u)
		}
	}
}
