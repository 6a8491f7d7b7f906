package frompython

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/impl/internal/problem"
)

// This file has what keeps the rewrites from removing a map that returns its
// arguments: tf.function, tf.print and assertions.

// A compilation is what a tf.function keeps. TensorFlow traces it once, and so later
// calls do not see what has changed since.
type compilation struct {
	traced   bool
	seen     []value // for each name that it mentions
	seedings int
}

func init() {
	builtins["tf.function"] = decorator(func(c *call, v value) value {
		f, ok := v.(*closure)
		if !ok || slices.ContainsFunc(c.args[1:], func(a argument) bool { return a.keyword != "reduce_retracing" }) {
			return unknownAt(c.at, "sluice does not evaluate this tf.function").holding(v)
		}
		return &closure{f.Function, f.defaults, f.scope, new(compilation)}
	})
	builtins["tf.print"] = func(c *call) value {
		if c.graph.stays = true; c.perhapsNot != nil {
			c.busy(c.at, "it may print")
		}
		return none{}
	}
	for name, op := range map[string]string{
		"equal": "==", "none_equal": "!=", "less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=",
	} {
		assert := func(c *call) value {
			c.bind("x y message summarize name")
			return c.assert(c.binary(c.at, op, c.raw("x"), c.raw("y")))
		}
		builtins["tf.debugging.assert_"+name], builtins["tf.assert_"+name] = assert, assert
	}
	builtins["tf.Assert"] = func(c *call) value {
		c.bind("condition data summarize name")
		return c.assert(c.raw("condition"))
	}
	builtins["tf.debugging.Assert"] = builtins["tf.Assert"]
}

func (c *call) assert(condition value) value {
	if u := c.unknownIn(c.at, condition); u != nil || c.perhapsNot != nil {
		return c.notEvaluated(u)
	}
	// A check of constants is made at once.
	if check := c.tensorOps().Assert(c.convert(c.at, condition, 0).Tensor); check.IsConstant() {
		c.busy(c.at, "it has an assertion")
	} else {
		c.graph.stays, c.Scope.Checks = true, append(c.Scope.Checks, check)
	}
	return none{}
}

// enterCompiled calls a tf.function. sluice follows one only inside a dataset's function.
func (c *call) enterCompiled(f *closure) value {
	if !c.isTracing() {
		u := unknownAt(c.at, "sluice does not run a tf.function")
		c.inFunction(func() { c.opaque(u, anything, f) })
		c.opsMoved = cmp.Or(c.opsMoved, u)
		return u.holding(f)
	}
	var seen []value
	for _, name := range f.Mentions {
		seen = append(seen, f.scope.find(name))
	}
	c.Step(c.at, int64(len(seen)))
	mayHaveChanged := func(v value) bool { return !is[module](v) && !isInert(v) }
	if k := f.compiled; k.traced && (k.seedings != c.seedings || !slices.Equal(k.seen, seen) || slices.ContainsFunc(seen, mayHaveChanged)) {
		problem.GiveUp(c.at, "sluice does not know whether TensorFlow traces this tf.function again")
	}
	*f.compiled = compilation{true, seen, c.seedings}

	// Its ops are numbered in a graph of their own.
	defer set(&c.graph.seeds, c.graph.seeds.ForFunction())()
	defer set(&c.Called, true)()
	c.busy(c.at, "it calls a tf.function")
	return c.returned(c.enter(f))
}

// returned makes new tensors of the result of a tf.function.
func (c *call) returned(v value) value {
	defer c.Descend(c.at)()
	switch v := c.current(v).(type) {
	case *list:
		l := &list{tuple: v.tuple}
		for _, item := range v.items {
			l.items = append(l.items, c.returned(item))
		}
		return l
	case *dict:
		d := new(dict)
		for _, key := range v.keys {
			d.set(key, c.returned(v.values[key]))
		}
		return d
	case *expr, integer, boolean, float, text:
		return c.computed(new(*c.convert(c.at, v, 0).Tensor), false)
	case none, dataset:
		return v
	}
	u := cmp.Or(unknownOf(c.at, c.current(v)), unknownAt(c.at, "a tf.function returns %s", v.kind())).derived()
	u.computed = true
	return u
}
