package frompython

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
)

// This file has classes, their objects, decorators and partial functions.

// A making is how a call of a class makes an object.
type making int

const (
	unknownMaking making = iota // a base, a special method or a property has a say
	byInit
	byKeywords // as a dataclass does
)

func init() {
	builtins["functools.partial"] = func(c *call) value {
		if len(c.args) == 0 {
			problem.Fail(c.at, "partial needs a function")
		}
		c.Allocate(c.at, int64(len(c.args)), bytesPerValue)
		return &bound{c.args[0].value, c.args[1:]}
	}
	builtins["dataclasses.dataclass"] = decorator(func(c *call, v value) value {
		class, ok := v.(*namespace)
		if !ok || class.makes != byInit {
			return c.notEvaluated(nil)
		}
		if class.names["__init__"] == nil {
			class.makes = byKeywords
		}
		return class
	})
	for _, name := range []string{"staticmethod", "classmethod", "property"} {
		builtins[name] = func(c *call) value {
			u := unknownAt(c.at, "sluice does not evaluate a %s", name)
			u.active = true
			return u
		}
	}
}

// decorator makes a builtin that, given only keywords, returns itself.
func decorator(f func(*call, value) value) func(*call) value {
	return func(c *call) value {
		if args := c.positional(); len(args) > 0 {
			return f(c, args[0])
		}
		return &bound{module(c.path), c.args}
	}
}

// without returns the arguments of f that the later ones do not name again.
func (f *bound) without(later []argument) []argument {
	return slices.DeleteFunc(slices.Clone(f.args), func(a argument) bool {
		return a.keyword != "" && slices.ContainsFunc(later, func(b argument) bool { return b.keyword == a.keyword })
	})
}

func (m *machine) class(n *python.Class, in *scope) value {
	m.Allocate(n.Pos, int64(len(n.Body))+4, bytesPerValue)
	class := &namespace{scope: m.newScope(in), makes: byInit}
	class.scope.class = true
	var bases []value
	for _, base := range n.Bases {
		bases = append(bases, m.evaluate(base, in))
	}
	m.executeAll(n.Body, class.scope)
	for name, v := range class.names {
		u, _ := v.(*unknown)
		if name == "__del__" {
			m.unsettle(n.Pos, "sluice does not know when Python calls __del__")
		} else if strings.HasPrefix(name, "__") && name != "__init__" && name != "__call__" || u != nil && u.active {
			class.makes = unknownMaking
		}
	}
	if len(bases) > 0 {
		m.handOver(n.Pos, unknownAt(n.Pos, "sluice does not know what the bases do with a new class"), mayCall, bases...)
		class.makes, class.names["__bases__"] = unknownMaking, tupleOf(bases...)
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
	return &bound{f, []argument{{at: f.Pos, value: o}}}
}

func (c *call) instantiate(class *namespace) value {
	c.Allocate(c.at, int64(len(c.args))+4, 2*bytesPerValue)
	object := &namespace{scope: c.newScope(nil), class: class}
	switch init := object.member("__init__"); {
	case class.class != nil && class.member("__call__") != nil:
		return c.invoke(class.member("__call__"))
	case class.makes == byInit && init != nil:
		c.invoke(init)
		return object
	case class.makes != unknownMaking && len(c.positional()) == 0:
		for _, arg := range c.args {
			object.names[arg.keyword] = arg.value
		}
		return object
	}
	u := unknownAt(c.at, "sluice does not make objects of this class").holding(class)
	u.active = true
	return c.opaque(u, anything, class)
}
