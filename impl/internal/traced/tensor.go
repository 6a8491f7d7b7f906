// Package traced has TensorFlow's functions of integers and bools. As in
// TensorFlow, a dataset's function is traced once, with tensors that stand for
// any element, and then evaluated for each. Programs and graphs both build
// their functions of these operations. Both tracing and evaluating stop as package
// problem says.
package traced

import (
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/tensors"
	"github.com/sluice/sluice/spec/tensor"
)

// Limits on one function.
const (
	MaxCost    = 1 << 14 // operations
	MaxItems   = 1 << 25 // in a tensor that it makes
	MaxHandled = 1 << 27 // items that its operations go through in one call
)

// A Function is the scope of some parameters, which are the components of an element.
// It also has what the function does besides giving its results.
type Function struct {
	Outer     *Function       // in which it was traced, or nil
	Checks    []*Tensor       // assertions, which each call evaluates first
	UnknownOp *problem.Reason // an op that sluice does not evaluate, and that may fail for some element
}

// IsWithin reports whether f is other, or was traced inside it. nil stands for the whole program.
func (f *Function) IsWithin(other *Function) bool {
	for f != other && f != nil {
		f = f.Outer
	}
	return f == other
}

// Cost returns the operations in one call of f that evaluates the results.
func (f *Function) Cost(results ...*Tensor) (cost int64) {
	for _, t := range slices.Concat(f.Checks, results) {
		cost += 1 + t.cost
	}
	return cost
}

// A Frame is one call of a function. It is passed to every operation, so it has only
// the four words that Go keeps in registers.
type Frame struct {
	*Closure
	Element kernel.Element
	Effort  *kernel.Effort
}

// A Closure is a function within the calls of the functions around it.
type Closure struct {
	Function *Function
	Outer    *Frame
}

// Call starts a call: it runs the assertions, and returns the frame for the results.
func (c *Closure) Call(e kernel.Element, effort *kernel.Effort) Frame {
	in := Frame{c, e, effort}
	for _, check := range c.Function.Checks {
		check.Int(in)
	}
	return in
}

func (f Frame) elementOf(function *Function) kernel.Element {
	for f.Function != function {
		f = *f.Outer
	}
	return f.Element
}

// A Tensor is a constant, or is computed from parameters, and then has a value in each frame.
type Tensor struct {
	kernel.Column
	Constant tensor.Tensor // if its dtype is valid

	Value func(Frame) tensor.Tensor
	Int   func(Frame) int64 // a faster Value, which is set only if IsInteger
	cost  int64             // operations in one evaluation
}

// IsConstant reports whether t is the same in every frame.
func (t *Tensor) IsConstant() bool { return t.Constant.DType().Valid() }

// IsInteger reports whether t is known to be a scalar of an integral dtype.
func (t *Tensor) IsInteger() bool { return IsIntegral(t.DType) && t.Shape.Rank() == 0 }

// IsIntegral reports whether d is bool, or a dtype of integers that all fit an int64.
func IsIntegral(d tensor.DType) bool {
	switch d {
	case tensor.Bool, tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Uint8, tensor.Uint16, tensor.Uint32:
		return true
	}
	return false
}

// wrap cuts n to the bits of an integral dtype.
func wrap(d tensor.DType, n int64) int64 {
	if d == tensor.Int64 {
		return n
	}
	spare := 64 - 8*d.Size()
	if d == tensor.Uint8 || d == tensor.Uint16 || d == tensor.Uint32 {
		return int64(uint64(n) << spare >> spare)
	}
	return n << spare >> spare
}

// Constant returns the tensor that is always t.
func Constant(t tensor.Tensor) *Tensor {
	c := &Tensor{Column: kernel.Column{DType: t.DType(), Shape: tensor.Partial(t.Shape()...)}, Constant: t}
	c.Value = func(Frame) tensor.Tensor { return t }
	if c.IsInteger() {
		n := t.IntAt(0)
		c.Int = func(Frame) int64 { return n }
	}
	return c
}

// Integer returns the constant scalar n of an integral dtype.
func Integer(dtype tensor.DType, n int64) *Tensor {
	return Constant(tensors.Integers(dtype, nil, func(int) int64 { return n }))
}

// Parameter returns component i of the element that f is called with.
func (f *Function) Parameter(i int, column kernel.Column) *Tensor {
	p := &Tensor{Column: column}
	p.Value = func(in Frame) tensor.Tensor { return in.elementOf(f).Component(i) }
	if p.IsInteger() {
		p.Int = func(in Frame) int64 { return in.elementOf(f).Int(i) }
	}
	return p
}

// Ops makes the operations of one place in a program or a graph. A method gives
// up on arguments that sluice does not evaluate, and fails on those that
// TensorFlow refuses. An operation of constants is a constant.
type Ops struct {
	*problem.Budget
	At problem.Place
}

// derive completes t, which has its Value or its Int and is computed from the operands.
func (o Ops) derive(t *Tensor, operands ...*Tensor) *Tensor {
	if t.Value == nil {
		t.Value = func(in Frame) tensor.Tensor {
			return tensors.Integers(t.DType, nil, func(int) int64 { return t.Int(in) })
		}
	} else if t.IsInteger() {
		t.Int = func(in Frame) int64 { return t.Value(in).IntAt(0) }
	}
	o.Allocate(o.At, 1, 8*problem.BytesPerValue)
	t.cost = 1
	for _, operand := range operands {
		if t.cost += operand.cost; t.cost > MaxCost {
			problem.Fail(o.At, "the expression has more than the limit of %d operations", MaxCost)
		}
	}
	if slices.ContainsFunc(operands, func(t *Tensor) bool { return !t.IsConstant() }) {
		return t
	}
	var effort kernel.Effort
	v := t.Value(Frame{Effort: &effort})
	if effort.Doubt != nil {
		problem.GiveUp(o.At, "%s", effort.Doubt.Why)
	}
	o.Step(o.At, effort.Items/64)
	o.AllocateTensor(o.At, v.Shape())
	return Constant(v)
}

// compute returns the tensor that f makes of the values of the operands.
func (o Ops) compute(column kernel.Column, f func(values []tensor.Tensor) tensor.Tensor, operands ...*Tensor) *Tensor {
	return o.derive(&Tensor{Column: column, Value: func(in Frame) tensor.Tensor {
		values := make([]tensor.Tensor, len(operands))
		for i, operand := range operands {
			values[i] = operand.Value(in)
		}
		return o.handled(in, f(values))
	}}, operands...)
}

// handled counts the items of t towards the limit for one call, and returns t.
func (o Ops) handled(in Frame, t tensor.Tensor) tensor.Tensor {
	if in.Effort.Items += int64(t.Len()); in.Effort.Items > MaxHandled {
		problem.Fail(o.At, "one call of the function goes through more than the limit of %d items", MaxHandled)
	}
	return t
}

// checked takes the results of a function of package tensor, and fails on its error.
func (o Ops) checked(t tensor.Tensor, err error) tensor.Tensor {
	if err != nil {
		problem.Fail(o.At, "%v", err)
	}
	return t
}

func (o Ops) tooManyItems() {
	problem.Fail(o.At, "the tensor would have more than the limit of %d items", MaxItems)
}

func scalarOf(dtype tensor.DType) kernel.Column {
	return kernel.Column{DType: dtype, Shape: tensor.Partial()}
}
