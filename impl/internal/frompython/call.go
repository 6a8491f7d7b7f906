package frompython

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

// A call is a function's place in the text and its evaluated arguments.
type call struct {
	*machine
	at        python.Pos
	name      string
	path      string // of a function outside the program
	args      []argument
	discarded bool                // the call is a statement
	named     map[string]argument // after bind; None counts as not given
	unsure    []*problem.Doubt    // about the result of a random op
}

type argument struct {
	at      python.Pos
	keyword string // empty for a positional argument
	value   value
}

// consumers has the functions that go through their first argument at once and to its end.
var consumers = setOf("list tuple dict set sum sorted min max extend join")

func (m *machine) callExpression(n *python.Call, in *scope) value {
	c := &call{machine: m, at: n.Pos, discarded: m.discarded == n}
	f := m.evaluate(n.Function, in)
	path, _ := f.(module)
	attribute, _ := f.(method)
	defer set(&m.showing, path == "print" || m.showing && (passesElements[string(path)] || passesElements[attribute.name]))()
	consumes := consumers[string(path)] || consumers[attribute.name] && (is[*list](attribute.of) || isInert(attribute.of))
	var unspread *unknown
	for _, arg := range n.Args {
		at := arg.Pos
		if arg.Keyword == "" {
			at = arg.Value.At()
		}
		switch stars, _ := arg.Value.(*python.Unary); {
		case stars != nil && stars.Op == "**":
			d, ok := m.evaluate(stars.Operand, in).(*dict)
			if !ok {
				unspread = unknownAt(stars.Pos, "sluice does not know the arguments")
				continue
			}
			for _, key := range d.keys {
				c.args = append(c.args, argument{at, key, d.values[key]})
			}
		case stars != nil && stars.Op == "*":
			items, u := m.spread(stars, in)
			for _, v := range items {
				c.args = append(c.args, argument{at, "", v})
			}
			unspread = cmp.Or(unspread, u)
		case consumes:
			c.args = append(c.args, argument{at, arg.Keyword, m.consume(arg.Value, in)})
		default:
			c.args = append(c.args, argument{at, arg.Keyword, m.evaluate(arg.Value, in)})
		}
	}
	if unspread != nil && !within(prints, string(path)) {
		return c.opaque(unspread.derived(), anything, m.operands[m.mark:]...)
	}
	m.showing = m.showing || attribute.name == "fit"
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
	for i := range c.args {
		c.args[i].value = c.current(c.args[i].value)
	}
	switch f := c.current(f).(type) {
	case *closure:
		if f.compiled != nil {
			return c.enterCompiled(f)
		}
		return c.enter(f)
	case *bound:
		defer c.Descend(c.at)()
		c.args = slices.Concat(f.without(c.args), c.args)
		return c.invoke(f.function)
	case module:
		return c.builtin(string(f))
	case method:
		c.name = f.name
		return c.method(c.current(f.of))
	case *namespace:
		return c.instantiate(f)
	case *array:
		return c.invoke(f.why)
	case dtype:
		return c.opaque(unknownAt(c.at, "sluice does not make NumPy's scalars"), mayRead)
	case *unknown:
		// An unknown function of a dataset most likely returns one.
		result := f.derived()
		result.dataset = !c.discarded && slices.ContainsFunc(c.args, func(a argument) bool { return is[dataset](a.value) })
		return c.unknownMethod(f, result)
	}
	problem.Fail(c.at, "%s cannot be called", f.kind())
	return nil
}

// enter runs a function of the program.
func (c *call) enter(f *closure) value {
	if c.name = f.Name; slices.Contains(f.Mentions, "yield") {
		return c.opaque(unknownAt(c.at, "sluice does not run a function that yields").holding(f), anything, f)
	}
	c.Step(c.at, int64(len(f.Mentions)/64))
	c.Allocate(c.at, int64(len(f.Params))+1, 8)
	in, positional := c.newScope(f.scope), c.positional()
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
			problem.Fail(c.at, "%s needs a value for %q. For a dataset of pairs, stand in with `tf.data.Dataset.from_tensor_slices((xs, ys))`", f.Name, p.Name)
		}
		in.names[p.Name] = v
	}
	if len(positional) > 0 || len(keywords.keys) > 0 {
		problem.Fail(c.at, "%s is given too many arguments", f.Name)
	}
	defer set(&c.absorbs, false)()
	j := c.executeAll(f.Body, in)
	c.release(everything) // the result knows what it holds
	if j == nil {
		return none{}
	}
	if j.kind != "return" {
		problem.Fail(j.at, "%q cannot stand here", j.kind)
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

// only returns the argument of a call that has exactly one, and otherwise nil.
func (c *call) only() value {
	if len(c.args) != 1 {
		return nil
	}
	return c.args[0].value
}

// bind matches the arguments to the space-separated parameters as Python does.
func (c *call) bind(parameters string) {
	names, next := strings.Fields(parameters), 0
	c.named = make(map[string]argument)
	for _, arg := range c.args {
		name := arg.keyword
		switch {
		case name != "" && !slices.Contains(names, name):
			problem.Fail(arg.at, "unknown argument %.40q: %s takes %s", name, c.name, strings.Join(names, ", "))
		case name != "":
		case next == len(names):
			problem.Fail(arg.at, "too many arguments: %s takes %s", c.name, cmp.Or(strings.Join(names, ", "), "none"))
		default:
			name = names[next]
			next++
		}
		if _, twice := c.named[name]; twice {
			problem.Fail(arg.at, "argument %q is given twice", name)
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
		problem.Fail(c.at, "%s needs a value for %q", c.name, name)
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
	problem.Fail(c.named[name].at, "%s: got %s, want %s", name, c.named[name].value.kind(), want)
}

// bigInt returns nil if the argument is not given.
func (c *call) bigInt(name string) *big.Int {
	if !c.given(name) {
		return nil
	}
	n, ok := number(c.get(name)).(integer)
	if !ok && is[*expr](c.get(name)) {
		problem.GiveUp(c.named[name].at, "sluice does not take %s from a tensor that is computed", name)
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
		problem.Fail(c.named[name].at, "the number does not fit in an int64")
	}
	return n.Int64()
}

// count returns an integer argument of a stage, which in a function may depend on the element.
func (c *call) count(name string) plan.Count {
	if e, ok := c.get(name).(*expr); ok && !e.numpy {
		if e.DType != tensor.Int64 || !e.IsInteger() {
			problem.Fail(c.named[name].at, "%s: got a tensor of %v%v, but TensorFlow wants an int64 scalar", name, e.DType, e.Shape)
		}
		if !e.IsConstant() {
			c.checkInside(c.named[name].at, e.scope, e)
		}
		if e.computed && c.isTracing() || !e.IsConstant() {
			return plan.Count{Computed: e.Tensor}
		}
	}
	return plan.Count{Fixed: c.int(name, 0)}
}

func (c *call) countOr(name string, fallback int64) plan.Count {
	if !c.given(name) {
		return plan.Count{Fixed: fallback}
	}
	return c.count(name)
}

func (c *call) bool(name string, fallback bool) bool {
	if !c.given(name) {
		return fallback
	}
	b, ok := c.get(name).(boolean)
	if is[*expr](c.get(name)) {
		problem.GiveUp(c.named[name].at, "sluice does not take %s from a tensor", name)
	} else if !ok {
		c.wrong(name, "True or False")
	}
	return bool(b)
}

func (c *call) float(name string, fallback float64) float64 {
	if !c.given(name) {
		return fallback
	}
	f, ok := asFloat(c.get(name))
	if is[*list](c.get(name)) || is[*expr](c.get(name)) && !ok {
		problem.GiveUp(c.named[name].at, "sluice takes only one number for %s", name)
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
		problem.GiveUp(c.named[name].at, "%s: got %s, want a dtype such as tf.int64", name, v.kind())
	}
	return tensor.DType(d)
}

// site returns the place at which the call makes a stage.
func (c *call) site() plan.Site {
	c.busy(c.at, "it uses a dataset")
	return plan.Site{Builder: c.Builder, At: c.at, Name: c.name}
}

func (c *call) tensorOps() traced.Ops { return c.opsAt(c.at) }
