// Package traced has TensorFlow's functions of integers and bools. As in
// TensorFlow, a dataset's function is traced once, with tensors that stand for
// any element, and then evaluated for each. Programs and graphs both build
// their functions of these operations.
package traced

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/spec/tensor"
)

// Limits on one function.
const (
	MaxCost    = 1 << 14 // operations
	MaxItems   = 1 << 25 // in a tensor that it makes
	MaxHandled = 1 << 27 // items that its operations go through in one call
)

// A Function is the scope of some parameters: the components of an element.
type Function struct {
	Outer  *Function // in which it was traced, or nil
	Checks []*Tensor // assertions, which each call evaluates first
}

// Check runs the assertions of f.
func (f *Function) Check(in Frame) error {
	for _, check := range f.Checks {
		if _, err := check.Value(in); err != nil {
			return err
		}
	}
	return nil
}

// Cost returns the operations in one call of f that evaluates the results.
func (f *Function) Cost(results ...*Tensor) (cost int64) {
	for _, t := range slices.Concat(f.Checks, results) {
		cost += 1 + t.cost
	}
	return cost
}

// A Frame is one call of a function, within the calls of the functions around it.
type Frame struct {
	Function *Function
	Element  kernel.Element
	Outer    *Frame
	Effort   *kernel.Effort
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

	value  func(Frame) (tensor.Tensor, error)
	scalar func(Frame) (int64, error) // set only if IsInteger
	cost   int64                      // operations in one evaluation
}

// Value evaluates t.
func (t *Tensor) Value(in Frame) (tensor.Tensor, error) { return t.value(in) }

// Int evaluates t, for which [Tensor.IsInteger] must hold.
func (t *Tensor) Int(in Frame) (int64, error) { return t.scalar(in) }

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
	spare := 64 - 8*d.Size()
	if d == tensor.Uint8 || d == tensor.Uint16 || d == tensor.Uint32 {
		return int64(uint64(n) << spare >> spare)
	}
	return n << spare >> spare
}

// Constant returns the tensor that is always t.
func Constant(t tensor.Tensor) *Tensor {
	c := &Tensor{Column: kernel.Column{DType: t.DType(), Shape: tensor.Partial(t.Shape()...)}, Constant: t}
	c.value = func(Frame) (tensor.Tensor, error) { return t, nil }
	if c.IsInteger() {
		n := kernel.IntAt(t, 0)
		c.scalar = func(Frame) (int64, error) { return n, nil }
	}
	return c
}

// Integer returns the constant scalar n of an integral dtype.
func Integer(dtype tensor.DType, n int64) *Tensor {
	return Constant(Integers(dtype, nil, func(int) int64 { return n }))
}

// Parameter returns component i of the element that f is called with.
func (f *Function) Parameter(i int, column kernel.Column) *Tensor {
	p := &Tensor{Column: column}
	p.value = func(in Frame) (tensor.Tensor, error) { return in.elementOf(f).Component(i), nil }
	if p.IsInteger() {
		p.scalar = func(in Frame) (int64, error) { return in.elementOf(f).Int(i), nil }
	}
	return p
}

// Integers returns the tensor of an integral dtype that has the given items.
func Integers(dtype tensor.DType, shape tensor.Shape, item func(i int) int64) tensor.Tensor {
	n, _ := shape.Len()
	var data strings.Builder
	data.Grow(n * dtype.Size())
	for i := range n {
		var bytes [8]byte
		binary.LittleEndian.PutUint64(bytes[:], uint64(item(i)))
		data.Write(bytes[:dtype.Size()])
	}
	t, _ := tensor.FromBytes(dtype, shape, data.String()) // it has just the bytes that the shape needs
	return t
}

// Ops makes the operations of one place in a program or a graph. A method gives
// up on arguments that sluice does not evaluate, and fails on those that
// TensorFlow refuses. An operation of constants is a constant.
type Ops struct {
	*problem.Budget
	At problem.Place
}

// derive completes t, which has its value or its scalar and is computed from the operands.
func (o Ops) derive(t *Tensor, operands ...*Tensor) *Tensor {
	if t.value == nil {
		t.value = func(in Frame) (tensor.Tensor, error) {
			n, err := t.scalar(in)
			return Integers(t.DType, nil, func(int) int64 { return n }), err
		}
	} else if t.scalar == nil && t.IsInteger() {
		t.scalar = func(in Frame) (int64, error) {
			v, err := t.value(in)
			if err != nil {
				return 0, err
			}
			return kernel.IntAt(v, 0), nil
		}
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
	v, err := t.value(Frame{Effort: &effort})
	problem.Check(err)
	if effort.Doubt != nil {
		problem.GiveUp(o.At, "%s", effort.Doubt.Why)
	}
	o.Step(o.At, effort.Items/64)
	o.AllocateTensor(o.At, v.Shape())
	return Constant(v)
}

// compute returns the tensor that f makes of the values of the operands.
func (o Ops) compute(column kernel.Column, f func(values []tensor.Tensor) (tensor.Tensor, error), operands ...*Tensor) *Tensor {
	return o.derive(&Tensor{Column: column, value: func(in Frame) (t tensor.Tensor, err error) {
		values := make([]tensor.Tensor, len(operands))
		for i, operand := range operands {
			if values[i], err = operand.value(in); err != nil {
				return t, err
			}
		}
		if t, err = f(values); err != nil {
			return t, err
		}
		return t, o.handled(in, t.Len())
	}}, operands...)
}

// handled counts items towards the limit for one call.
func (o Ops) handled(in Frame, items int) error {
	if in.Effort.Items += int64(items); in.Effort.Items > MaxHandled {
		return problem.Mistake(o.At, "one call of the function goes through more than the limit of %d items", MaxHandled)
	}
	return nil
}

func (o Ops) tooManyItems() error {
	return problem.Mistake(o.At, "the tensor would have more than the limit of %d items", MaxItems)
}

func scalarOf(dtype tensor.DType) kernel.Column {
	return kernel.Column{DType: dtype, Shape: tensor.Partial()}
}

// Bit returns 1 for true and 0 for false.
func Bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
