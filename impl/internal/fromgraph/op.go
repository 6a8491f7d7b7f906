package fromgraph

import (
	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/impl/internal/wire"
	"github.com/sluice/sluice/spec/tensor"
)

// An op is a node with the values of its inputs.
type op struct {
	*body
	*wire.Node
	at place
	in []value
}

// kernels has the ops that sluice evaluates. Each file adds its own.
var kernels = map[string]func(*op) []value{}

func (o *op) run() []value {
	kernel := kernels[o.Op]
	if kernel == nil {
		problem.GiveUp(o.at, "sluice does not know the op %.80q", o.Op)
	}
	return kernel(o)
}

func (o *op) site() plan.Site { return plan.Site{Builder: o.Builder, At: o.at, Name: o.Op} }

func (o *op) ops() traced.Ops { return o.site().Ops() }

// value returns input i, where a negative i counts from the end.
func (o *op) value(i int) value {
	if i < -len(o.in) || i >= len(o.in) {
		problem.Fail(o.at, "%s has too few inputs", o.Op)
	}
	return o.in[(i+len(o.in))%len(o.in)]
}

// known is value, and gives up on an unknown for its own reason.
func (o *op) known(i int) value {
	v := o.value(i)
	if v.unknown != nil {
		v.unknown.GiveUp()
	}
	return v
}

func (o *op) tensor(i int) *traced.Tensor {
	t := o.known(i).tensor
	if t == nil {
		problem.GiveUp(o.at, "sluice evaluates %s only for tensors of data", o.Op)
	}
	return t
}

// inputs returns those from first up to end, of which there must be at least one.
func inputs[T any](input func(i int) T, first, end int) (all []T) {
	for i := first; i < max(end, first+1); i++ {
		all = append(all, input(i))
	}
	return all
}

// integers returns the items of input i, which must be a short constant.
func (o *op) integers(i int) (items []int64) {
	t := o.tensor(i)
	if !t.IsConstant() || !traced.IsIntegral(t.DType) || t.Constant.Len() > tensor.MaxRank {
		problem.GiveUp(o.at, "sluice evaluates %s only with constant integers for its settings", o.Op)
	}
	for k := range t.Constant.Len() {
		items = append(items, t.Constant.IntAt(k))
	}
	return items
}

// integer is integers for one item.
func (o *op) integer(i int) int64 {
	items := o.integers(i)
	if len(items) != 1 {
		problem.GiveUp(o.at, "sluice evaluates %s only with a single number for its settings", o.Op)
	}
	return items[0]
}

// attr returns the named attribute, which is zero if the node leaves it out.
func (o *op) attr(name string, kind wire.AttrKind) wire.Attr {
	a, has := o.Attrs[name]
	if has && a.Kind != kind {
		problem.Fail(o.at, "the attribute %q is of the wrong kind", name)
	}
	return a
}

func (o *op) flag(name string, fallback bool) bool {
	if a := o.attr(name, wire.BoolAttr); a.Kind != 0 {
		return a.Int != 0
	}
	return fallback
}

// dtype returns an attribute that is a dtype. It is int32, as in TensorFlow, if the node leaves it out.
func (o *op) dtype(name string) tensor.DType {
	if a := o.attr(name, wire.TypeAttr); a.Kind != 0 {
		return o.asDType(a.Int)
	}
	return tensor.Int32
}

func (o *op) asDType(number int64) tensor.DType {
	d := tensor.DType(number)
	if int64(d) != number || !d.Valid() {
		problem.GiveUp(o.at, "sluice does not have the dtype with the number %d", number)
	}
	return d
}

func (o *op) callee(name string) *wire.Function {
	called := o.attr(name, wire.FunctionAttr).Bytes
	o.Step(o.at, int64(len(called))/64)
	f := o.functions[string(called)]
	if f == nil {
		problem.Fail(o.at, "the graph has no function %.80q", called)
	}
	return f
}
