package pipeline

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

// A call is a function's place in the text and its evaluated arguments.
type call struct {
	*machine
	at        python.Pos
	name      string
	args      []argument
	discarded bool                // the call is a statement
	named     map[string]argument // after bind; None counts as not given
}

type argument struct {
	at      python.Pos
	keyword string // empty for a positional argument
	value   value
}

func (m *machine) callExpression(n *python.Call, in *scope, discarded bool) value {
	f := m.evaluate(n.Function, in)
	c := &call{machine: m, at: n.Pos, discarded: discarded}
	var unspread *unknown
	for _, arg := range n.Args {
		if stars, ok := arg.Value.(*python.Unary); ok && stars.Op == "**" {
			d, ok := m.evaluate(stars.Operand, in).(*dict)
			if !ok {
				unspread = unknownAt(stars.Pos, "sluice does not know the arguments")
				continue
			}
			for _, key := range d.keys {
				c.args = append(c.args, argument{arg.Pos, key, d.values[key]})
			}
			continue
		}
		items, u := m.spread(arg.Value, in)
		for _, v := range items {
			c.args = append(c.args, argument{arg.Value.At(), arg.Keyword, v})
		}
		if arg.Keyword != "" && len(items) == 1 {
			c.args[len(c.args)-1].at = arg.Pos
		}
		unspread = cmp.Or(unspread, u)
	}
	if unspread != nil {
		if f, ok := f.(method); ok {
			c.args = append(c.args, argument{value: f.of})
		}
		return c.opaque(unspread.derived(), true)
	}
	return c.invoke(f)
}

// apply calls f with positional arguments.
func (m *machine) apply(at python.Pos, f value, args ...value) value {
	c := &call{machine: m, at: at}
	for _, v := range args {
		c.args = append(c.args, argument{at: at, value: v})
	}
	return c.invoke(f)
}

func (c *call) invoke(f value) value {
	switch f := f.(type) {
	case *closure:
		if f.wrapper != nil && !(f.compiled && c.isTracing()) {
			c.args = append(c.args, argument{value: f})
			return c.invoke(f.wrapper)
		}
		if f.compiled { // its ops are numbered in a graph of its own
			c.graph.unsure = cmp.Or(c.graph.unsure, f.wrapper)
		}
		return c.enter(f)
	case *bound:
		defer c.descend(c.at)()
		c.args = slices.Concat(f.without(c.args), c.args)
		return c.invoke(f.function)
	case module:
		return c.builtin(string(f))
	case method:
		c.name = f.name
		return c.method(f.of)
	case *namespace:
		return c.instantiate(f)
	case *array:
		return c.invoke(f.why)
	case *unknown:
		result := f.derived()
		// An unknown function of a dataset most likely returns one.
		result.dataset = !c.discarded && slices.ContainsFunc(c.args, func(a argument) bool { _, ok := a.value.(*node); return ok })
		return c.opaque(result, true)
	}
	fail(c.at, "%s cannot be called", f.kind())
	return nil
}

// opaque stands in for a call of unknown code, and returns its result. That code
// may read the datasets that it is given and, if seeds is set, make random ops.
// It is taken to change a list only if its result is not used.
func (c *call) opaque(result *unknown, seeds bool) value {
	for _, arg := range c.args {
		if c.lose(c.at, arg.value); c.discarded || strings.Contains(c.name, "shuffle") {
			c.spoil(arg.value, result)
		}
		c.reach(c.at, arg.value, func(v value) {
			if f, ok := v.(*closure); ok && setsSeed(f.Mentions) {
				need(c.at, "the global seed", result.derived())
			}
		})
	}
	if seeds {
		c.graph.unsure = cmp.Or(c.graph.unsure, result)
	}
	return result
}

// enter runs a function of the program.
func (c *call) enter(f *closure) value {
	c.name = f.Name
	c.allocate(c.at, int64(len(f.Params))+1, 8)
	in, positional := newScope(f.scope), c.positional()
	keywords := new(dict)
	for _, arg := range c.args {
		if arg.keyword != "" {
			keywords.set(arg.keyword, arg.value)
		}
	}
	for _, p := range f.Params {
		v, named := keywords.values[p.Name]
		switch {
		case p.Stars == "*":
			v, positional = tupleOf(positional...), nil
		case p.Stars == "**":
			v, keywords = keywords, new(dict)
		case len(positional) > 0:
			v, positional = positional[0], positional[1:]
		case named:
			keywords.remove(p.Name)
		case f.defaults[p.Name] != nil:
			v = f.defaults[p.Name]
		default:
			fail(c.at, "%s needs a value for %q. For a dataset of pairs, stand in with `tf.data.Dataset.from_tensor_slices((xs, ys))`", f.Name, p.Name)
		}
		in.names[p.Name] = v
	}
	if len(positional) > 0 || len(keywords.keys) > 0 {
		fail(c.at, "%s is given too many arguments", f.Name)
	}
	j := c.executeAll(f.Body, in)
	if j == nil {
		return none{}
	}
	if j.kind != "return" {
		fail(j.at, "%q cannot stand here", j.kind)
	}
	return j.value
}

func (c *call) positional() (values []value) {
	for _, arg := range c.args {
		if arg.keyword == "" {
			values = append(values, arg.value)
		}
	}
	return values
}

// bind matches the arguments to the space-separated parameters as Python does.
func (c *call) bind(parameters string) {
	names, next := strings.Fields(parameters), 0
	c.named = make(map[string]argument)
	for _, arg := range c.args {
		name := arg.keyword
		switch {
		case name != "" && !slices.Contains(names, name):
			fail(arg.at, "unknown argument %.40q: %s takes %s", name, c.name, strings.Join(names, ", "))
		case name != "":
		case next == len(names):
			fail(arg.at, "too many arguments: %s takes %s", c.name, cmp.Or(strings.Join(names, ", "), "none"))
		default:
			name = names[next]
			next++
		}
		if _, twice := c.named[name]; twice {
			fail(arg.at, "argument %q is given twice", name)
		}
		c.named[name] = arg
	}
}

func (c *call) given(name string) bool {
	v := c.named[name].value
	return v != nil && v != none{}
}

// raw returns an argument that must be given, and may be unknown.
func (c *call) raw(name string) value {
	if !c.given(name) {
		fail(c.at, "%s needs a value for %q", c.name, name)
	}
	return c.named[name].value
}

// get returns an argument that must be given and known.
func (c *call) get(name string) value {
	if u := c.unknownIn(c.named[name].at, c.raw(name)); u != nil {
		need(c.named[name].at, fmt.Sprintf("the argument %q", name), u)
	}
	return c.raw(name)
}

func (c *call) wrong(name, want string) {
	fail(c.named[name].at, "%s: got %s, want %s", name, c.named[name].value.kind(), want)
}

// bigInt returns nil if the argument is not given.
func (c *call) bigInt(name string) *big.Int {
	if !c.given(name) {
		return nil
	}
	n, ok := number(c.get(name)).(integer)
	if _, isTensor := c.get(name).(*expr); !ok && isTensor {
		giveUp(c.named[name].at, "sluice does not take %s from a tensor that is computed", name)
	} else if !ok {
		c.wrong(name, "an integer")
	}
	return n.Int
}

func (c *call) int(name string, fallback int64) int64 {
	n := c.bigInt(name)
	if n == nil {
		return fallback
	}
	if !n.IsInt64() {
		fail(c.named[name].at, "the number does not fit in an int64")
	}
	return n.Int64()
}

// A count is an integer argument of a stage, which in a function may depend on the element.
type count struct {
	fixed   int64
	varying *expr
}

func (n count) is(k int64) bool { return n.varying == nil && n.fixed == k }

func (n count) of(in frame) (int64, error) {
	if n.varying != nil {
		return n.varying.scalar(in)
	}
	return n.fixed, nil
}

func (c *call) count(name string) count {
	if e, ok := c.get(name).(*expr); ok && !e.numpy {
		if e.DType != tensor.Int64 || e.scalar == nil {
			fail(c.named[name].at, "%s: got a tensor of %v%v, but TensorFlow wants an int64 scalar", name, e.DType, e.Shape)
		}
		if !e.isConstant() {
			return count{varying: e}
		}
	}
	return count{fixed: c.int(name, 0)}
}

func (c *call) countOr(name string, fallback int64) count {
	if !c.given(name) {
		return count{fixed: fallback}
	}
	return c.count(name)
}

func (c *call) bool(name string, fallback bool) bool {
	if !c.given(name) {
		return fallback
	}
	b, ok := c.get(name).(boolean)
	if !ok {
		c.wrong(name, "True or False")
	}
	return bool(b)
}

func (c *call) float(name string, fallback float64) float64 {
	if !c.given(name) {
		return fallback
	}
	f, ok := asFloat(c.get(name))
	if _, isList := c.get(name).(*list); isList {
		giveUp(c.named[name].at, "sluice takes only one number for %s", name)
	} else if !ok {
		c.wrong(name, "a number")
	}
	return f
}

func (c *call) dtype(name string, fallback tensor.DType) tensor.DType {
	if !c.given(name) {
		return fallback
	}
	v := c.get(name)
	if spelling, ok := v.(text); ok {
		v = moduleValue("tf." + string(spelling))
	}
	d, ok := v.(dtype)
	if !ok {
		giveUp(c.named[name].at, "%s: got %s, want a dtype such as tf.int64", name, v.kind())
	}
	return tensor.DType(d)
}
