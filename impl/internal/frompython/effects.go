package frompython

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
)

// This file says what code may do if sluice does not evaluate it. The default is
// anything, with all that the code can get at. Only the names in known.go do less.

// An effect is a set of things that code may do.
type effect int

const (
	mayRead   effect = 1 << iota // loop over a dataset, or call one of the program's functions, that it is given
	mayCall                      // call any other function or method that it is given
	mayChange                    // change a list, an array or an object that it is given
	mayDraw                      // make one of TensorFlow's random ops
	maySeed                      // set the global seed

	anything = mayRead | mayCall | mayChange | mayDraw | maySeed
)

// handOver notes that the code has run with the values in hand.
func (m *machine) handOver(at problem.Place, code *unknown, e effect, values ...value) {
	if e == 0 {
		return
	}
	code = unknownAt(at, "%s", code.Why)
	reached, calls := m.reach(at, values...), e&(mayCall|mayChange) != 0
	for _, v := range reached {
		switch v := v.(type) {
		case *closure:
			if e = anything; !m.isTracing() && !slices.Contains(m.kept, value(v)) {
				m.Step(at, int64(len(m.kept)/16))
				m.kept = append(m.kept, v)
			}
		case *unknown:
			if v.foreign && calls {
				e = anything
			}
		case module:
			if calls {
				e |= effectOf(string(v))
			}
		case method:
			if calls && !looksOnly[v.name] {
				e |= mayChange
			}
		}
	}
	if e&mayDraw != 0 && len(m.kept) > 0 && !m.isTracing() { // it may call what it was given earlier
		e, reached = anything, m.reach(at, slices.Concat(values, m.kept)...)
	}

	g := m.graph
	if m.isTracing() {
		m.Scope.UnknownOp, g.busy = cmp.Or(m.Scope.UnknownOp, &code.Reason), cmp.Or(g.busy, &code.Reason)
	}
	if e&mayDraw != 0 {
		if g.drawn = cmp.Or(g.drawn, code); !m.isTracing() {
			m.opsMoved = cmp.Or(m.opsMoved, code)
		}
	}
	if e&maySeed != 0 {
		g.reseeded = cmp.Or(g.reseeded, code)
	}
	for _, v := range reached {
		if e&mayChange != 0 {
			m.markWithViews(m.suspected, v, code)
		}
		switch v := v.(type) {
		case dataset:
			m.record(at, &plan.Iterator{Of: v.Node}, plan.Loses)
		case iterator:
			m.record(at, v.Iterator, plan.Loses)
		case *closure:
			m.runs(code, v.Words)
		}
	}
}

// runs notes what the words of some code show that it may do beyond its reach.
func (m *machine) runs(code *unknown, w python.Words) {
	for _, word := range w.Mentions {
		if word == "set_seed" || word == "set_random_seed" {
			m.graph.maybeSet = cmp.Or(m.graph.maybeSet, code)
		} else if word == "global" || word == "nonlocal" || reachesEverything[word] {
			m.unsettle(code.At, "%s, and that code has %q", code.Why, word)
		}
	}
}

// unsettle notes code that may change any variable, or what TensorFlow's functions do.
func (m *machine) unsettle(at problem.Place, format string, args ...any) {
	m.doubt(problem.Assumption(at, "it does not", format+", which may change anything. --graphdef is exact whatever the program does", args...))
}

// opaque stands in for a call that sluice does not evaluate, and returns its result.
func (c *call) opaque(result *unknown, e effect, receiver ...value) *unknown {
	values := receiver
	for _, arg := range c.args {
		if values = append(values, arg.value); e&mayChange != 0 && strings.Contains(c.name, "shuffle") {
			c.spoil(arg.value, result)
		}
	}
	if c.handOver(c.at, result, e, values...); e == anything {
		foreign := *result
		foreign.foreign, result = true, &foreign
	}
	return result
}

// unevaluated is opaque for a function outside the program, at c.path.
func (c *call) unevaluated(result *unknown) *unknown {
	e := effectOf(c.path)
	root, _, _ := strings.Cut(c.path, ".")
	if c.path == "tf.py_function" || c.path == "tf.numpy_function" {
		c.callsBack = cmp.Or(c.callsBack, result)
	}
	if pythonFunctions[root] || root == "tqdm" { // they give a dataset's elements, and not itself
		c.release(is[dataset])
	}
	switch {
	case e == anything:
	case makesAnew(c.path):
		c.keepOnlyOrigins()
	case !changesData(root):
		c.release(is[dataset]) // it counts as read already
	case c.hasOutput(!slices.Contains(takesTwoArrays, c.name)):
		e |= mayChange
	}
	result = result.holding(module(c.path))
	result.computed = within(makesOp, c.path) || root == "tf" && len(c.args) > 0 && isComputed(c.args[0].value)
	return c.opaque(result, e)
}

func isComputed(v value) bool { u, ok := v.(*unknown); return ok && u.computed }

// keepOnlyOrigins says that the result is made anew, and so shares no data with the arguments.
func (c *call) keepOnlyOrigins() {
	c.release(func(v value) bool {
		switch v.(type) {
		case *list, *dict:
			return !slices.ContainsFunc(c.reach(c.at, v), isForeign)
		case *expr, *span, *array, dataset:
			return true
		}
		return false
	})
}

func isForeign(v value) bool { u, ok := v.(*unknown); return ok && u.foreign }

// hasOutput reports whether the call may name an array for its result, as NumPy
// allows by keyword or, if byPosition is set, after the first argument.
func (c *call) hasOutput(byPosition bool) bool {
	for i, arg := range c.args {
		switch arg.keyword {
		case "out", "inplace", "copy", "overwrite_input":
			return true
		case "":
			if i > 0 && byPosition && slices.ContainsFunc(c.reach(c.at, arg.value), isData) {
				return true
			}
		}
	}
	return false
}

// unknownMethod is opaque for the method c.name of a value.
func (c *call) unknownMethod(of value, result *unknown) *unknown {
	var ofTensorFlow, ofDisplay, ofData bool
	for _, v := range c.reach(c.at, of) {
		switch v := v.(type) {
		case *closure, *namespace:
			return c.opaque(result, anything, of)
		case module:
			root, _, _ := strings.Cut(string(v), ".")
			if effectOf(string(v)) == anything {
				return c.opaque(result, anything, of)
			}
			ofTensorFlow, ofDisplay, ofData = ofTensorFlow || isTensorFlow(root), ofDisplay || displays[root], ofData || changesData(root)
		default:
			if isForeign(v) {
				return c.opaque(result, anything, of)
			}
			ofData = ofData || isMutable(v)
		}
	}
	if c.name == "format" || ofDisplay && !ofData && slices.Contains(logs, c.name) {
		c.keepOnlyOrigins()
		return result
	}
	if looksOnly[c.name] && !c.hasOutput(true) && !slices.ContainsFunc(c.positional()[:min(len(c.positional()), 1)], isData) {
		return c.opaque(result, mayRead, of)
	}
	e := mayRead
	if !ofDisplay || ofTensorFlow || c.name == "sub" {
		e |= mayCall
	}
	if ofTensorFlow && !slices.Contains(setsUp, c.name) {
		e |= mayDraw
	}
	if ofData || !ofTensorFlow && !ofDisplay {
		e |= mayChange
		c.spoil(of, result)
	} else {
		c.keepOnlyOrigins()
	}
	return c.opaque(result, e, of)
}

// iterate notes a loop over a value whose items are not known.
func (m *machine) iterate(at problem.Place, v value, why *unknown) {
	reached := m.reach(at, v)
	if slices.ContainsFunc(reached, isForeign) {
		m.handOver(at, why, anything, v)
	} else if len(reached) > 0 {
		m.handOver(at, why, mayRead|mayCall, v) // as a map does
	}
}

// stores notes that a value is put into another in a way that sluice does not follow.
func (m *machine) stores(at problem.Place, why string, into, v value) {
	u := unknownAt(at, "%s", why)
	m.spoil(into, u)
	if path, ok := into.(module); ok {
		if root, _, _ := strings.Cut(string(path), "."); !displays[root] && root != "pd" {
			m.unsettle(at, "this sets something in %s", path)
		}
	} else if !isMutable(into) {
		m.handOver(at, u, mayChange, into)
	}
	m.handOver(at, u, mayChange, v)
}
