package pipeline

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec/tensor"
)

// arguments holds the values of one call by parameter name. None counts as not
// given. Its methods keep the first error, and then return harmless values.
type arguments struct {
	call       call
	values     map[string]value
	byPosition int
	err        error
}

// bind matches arguments to parameters as Python does.
func bind(c call) *arguments {
	a := &arguments{call: c, values: make(map[string]value)}
	for i, arg := range c.args {
		name := arg.keyword
		switch {
		case name != "":
		case i > a.byPosition:
			a.fail(arg.at, "a positional argument follows a keyword argument")
		case i >= len(c.params):
			a.fail(arg.at, "too many arguments: %s takes %s", c.name, strings.Join(c.params, ", "))
		default:
			name = c.params[i]
			a.byPosition++
		}
		if _, twice := a.values[name]; twice {
			a.fail(arg.at, "argument %q is given twice", name)
		}
		a.values[name] = arg.value
	}
	return a
}

func (a *arguments) fail(at position, format string, args ...any) {
	if a.err == nil {
		a.err = at.errorf(format, args...)
	}
}

func (a *arguments) given(name string) bool { return a.values[name].kind != kindNone }

func (a *arguments) require(name string) {
	if !a.given(name) {
		a.fail(a.call.at, "%s needs a value for %q", a.call.name, name)
	}
}

func (a *arguments) refuse(name string) {
	if a.given(name) {
		a.fail(a.values[name].at, "argument %q is not supported", name)
	}
}

// get returns an argument if it is given and of the right kind.
func (a *arguments) get(name string, want kind) (v value, ok bool) {
	v = a.values[name]
	if a.given(name) && v.kind != want {
		a.fail(v.at, "%s: got %v, want %v", name, v.kind, want)
	}
	return v, v.kind == want
}

// checkName checks the argument that only names the stage in TensorFlow's graph.
func (a *arguments) checkName() { a.get("name", kindString) }

func (a *arguments) bigInt(name string) *big.Int {
	if v, ok := a.get(name, kindInt); ok {
		return v.int
	}
	return nil
}

func (a *arguments) int(name string) int64 {
	a.require(name)
	return a.intOr(name, 0)
}

func (a *arguments) intOr(name string, fallback int64) int64 {
	if v, ok := a.get(name, kindInt); ok {
		return a.int64(v)
	}
	return fallback
}

func (a *arguments) int64(v value) int64 {
	if !v.int.IsInt64() {
		a.fail(v.at, "the number does not fit in an int64")
	}
	return v.int.Int64()
}

func (a *arguments) boolOr(name string, fallback bool) bool {
	if v, ok := a.get(name, kindBool); ok {
		return v.bool
	}
	return fallback
}

// tensors converts a list to one component, and a tuple of lists to several.
func (a *arguments) tensors(name string) []tensor.Tensor {
	a.require(name)
	lists := []value{a.values[name]}
	if lists[0].kind == kindTuple {
		lists = lists[0].items
	}
	var components []tensor.Tensor
	for _, list := range lists {
		if list.kind != kindList {
			a.fail(list.at, "%s: got %v, want %v", name, list.kind, kindList)
			return nil
		}
		components = append(components, a.tensor(list))
	}
	return components
}

// tensor converts nested lists, choosing the dtype as tf.constant does.
func (a *arguments) tensor(list value) tensor.Tensor {
	var shape tensor.Shape
	level := []value{list}
	for len(level) > 0 && level[0].isSequence() {
		size := len(level[0].items)
		var next []value
		for _, v := range level {
			if !v.isSequence() || len(v.items) != size {
				a.fail(v.at, "the lists are not all of the same length")
			}
			next = append(next, v.items...)
		}
		shape, level = append(shape, size), next
	}

	items := kindFloat // of an empty list too
	if len(level) > 0 && !slices.ContainsFunc(level, func(v value) bool { return v.kind == kindFloat }) {
		items = level[0].kind
	}
	for _, v := range level {
		if v.kind == kindNone || v.kind != items && (v.kind != kindInt || items != kindFloat) {
			a.fail(v.at, "the items must be all numbers, all bools or all strings, but here is %v", v.kind)
		}
	}
	if a.err != nil {
		return tensor.Tensor{}
	}

	needs64Bits := func(v value) bool { n := a.int64(v); return n != int64(int32(n)) }
	switch {
	case items == kindBool:
		return convert(shape, level, func(v value) bool { return v.bool })
	case items == kindString:
		return convert(shape, level, func(v value) string { return v.text })
	case items == kindFloat:
		return convert(shape, level, a.float32)
	case slices.ContainsFunc(level, needs64Bits):
		return convert(shape, level, a.int64)
	}
	return convert(shape, level, func(v value) int32 { return int32(v.int.Int64()) })
}

func (a *arguments) float32(v value) float32 {
	if v.kind == kindInt {
		v.float, _ = v.int.Float64()
	}
	f := float32(v.float)
	if math.IsInf(float64(f), 0) {
		a.fail(v.at, "the number does not fit in a float32")
	}
	return f
}

func convert[T tensor.Value](shape tensor.Shape, values []value, item func(value) T) tensor.Tensor {
	items := make([]T, len(values))
	for i, v := range values {
		items[i] = item(v)
	}
	t, _ := tensor.New(shape, items) // the shape was counted from these values
	return t
}
