package pipeline

import (
	"maps"
	"slices"

	"github.com/sluice/sluice/impl/internal/python"
)

// This file has classes, their objects, decorators and partial functions.

// A making is how a call of a class makes an object.
type making int

const (
	unknownMaking making = iota // a base or a decorator has a say
	byInit
	byKeywords // as a dataclass does
)

func init() {
	builtins["functools.partial"] = func(c *call) value {
		if len(c.args) == 0 {
			fail(c.at, "partial needs a function")
		}
		c.allocate(c.at, int64(len(c.args)), bytesPerValue)
		return &bound{c.args[0].value, c.args[1:]}
	}
}

// without returns the arguments of f that the later ones do not name again.
func (f *bound) without(later []argument) []argument {
	return slices.DeleteFunc(slices.Clone(f.args), func(a argument) bool {
		return a.keyword != "" && slices.ContainsFunc(later, func(b argument) bool { return b.keyword == a.keyword })
	})
}

func (m *machine) class(n *python.Class, in *scope) value {
	m.allocate(n.Pos, int64(len(n.Body))+4, bytesPerValue)
	class := &namespace{scope: newScope(in)}
	m.executeAll(n.Body, class.scope)
	for _, v := range class.names {
		if f, ok := v.(*closure); ok && f.scope == class.scope {
			f.scope = in // a method does not see the names of its class
		}
	}
	if !n.Derived {
		class.makes = byInit
	}
	return class
}

// member returns nil if there is none of that name.
func (o *namespace) member(name string) value {
	if v, ok := o.names[name]; ok || o.class == nil {
		return v
	}
	f, isMethod := o.class.names[name].(*closure)
	if !isMethod {
		return o.class.names[name]
	}
	if f.wrapper != nil && !f.compiled { // it may be a property, or take no object
		return f.wrapper
	}
	return &bound{f, []argument{{at: f.Pos, value: o}}}
}

func (c *call) instantiate(class *namespace) value {
	c.allocate(c.at, int64(len(c.args))+4, 2*bytesPerValue)
	object := &namespace{scope: newScope(nil), class: class}
	switch init := object.member("__init__"); {
	case class.class != nil && class.member("__call__") != nil:
		return c.invoke(class.member("__call__"))
	case class.makes == byInit && init != nil:
		c.invoke(init)
		return object
	case class.makes != unknownMaking && len(c.positional()) == 0 && class.names["__post_init__"] == nil:
		for _, arg := range c.args {
			object.names[arg.keyword] = arg.value
		}
		return object
	}
	c.args = append(c.args, argument{value: class})
	c.discarded = false
	return c.opaque(unknownAt(c.at, "sluice does not make objects of this class"), true)
}

func (m *machine) decorate(n *python.Decorated, in *scope) value {
	named := n.Decorator
	if call, ok := named.(*python.Call); ok {
		named = call.Function
	}
	decorator, u := m.evaluate(named, in), unknownAt(n.Pos, "sluice does not evaluate what has this decorator")
	switch v := m.evaluate(n.Value, in).(type) {
	case *closure:
		wrapped := *v
		wrapped.wrapper, wrapped.compiled = u, decorator == module("tf.function") && v.wrapper == nil
		return &wrapped
	case *namespace:
		if decorator == module("dataclasses.dataclass") && v.makes == byInit {
			return &namespace{scope: &scope{names: maps.Clone(v.names)}, makes: byKeywords}
		}
	}
	return u
}
