package wire

import (
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/spec/tensor"
)

// Limits on a GraphDef.
const (
	MaxGraphBytes = 1 << 30
	MaxGraphParts = 1 << 20 // nodes, inputs, attributes and items of lists, together
	maxName       = 1 << 12 // bytes
)

// UnmarshalGraph parses a GraphDef. The tensors stay as they are written, in data.
func UnmarshalGraph(data []byte) (*Graph, error) {
	if len(data) > MaxGraphBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d GiB", MaxGraphBytes>>30)
	}
	g, p := new(Graph), new(graphParser)
	return g, p.fields(data, func(f field) error {
		switch {
		case f.is(graphNode, protowire.BytesType):
			return p.node(&g.Nodes, f.bytes)
		case f.is(graphLibrary, protowire.BytesType):
			return p.fields(f.bytes, func(f field) error {
				if !f.is(libraryFunction, protowire.BytesType) {
					return nil
				}
				g.Functions = append(g.Functions, new(Function))
				return p.function(g.Functions[len(g.Functions)-1], f.bytes)
			})
		}
		return nil
	})
}

type graphParser struct{ parts int }

func (p *graphParser) count() error {
	if p.parts++; p.parts > MaxGraphParts {
		return fmt.Errorf("it has more than the limit of %d nodes, inputs, attributes and items of lists", MaxGraphParts)
	}
	return nil
}

// fields is eachField, and counts the fields.
func (p *graphParser) fields(message []byte, visit func(field) error) error {
	return eachField(message, func(f field) error {
		if err := p.count(); err != nil {
			return err
		}
		return visit(f)
	})
}

func setName(name *string, f field) error {
	if len(f.bytes) > maxName {
		return fmt.Errorf("a name is longer than the limit of %d bytes", maxName)
	}
	*name = string(f.bytes)
	return nil
}

func addName(names *[]string, f field) error {
	*names = append(*names, "")
	return setName(&(*names)[len(*names)-1], f)
}

// last returns the last field of a message that has the number and holds bytes, or one that is empty.
func last(message []byte, number protowire.Number) (found field, err error) {
	err = eachField(message, func(f field) error {
		if f.is(number, protowire.BytesType) {
			found = f
		}
		return nil
	})
	return found, err
}

// entry returns the parts of an entry of a map whose keys are strings.
func entry(message []byte) (key string, value field, err error) {
	name, err := last(message, entryKey)
	if err == nil {
		err = setName(&key, name)
	}
	value, _ = last(message, entryValue) // its error is the same
	return key, value, err
}

func (p *graphParser) node(nodes *[]*Node, message []byte) error {
	n := &Node{Attrs: make(map[string]Attr)}
	*nodes = append(*nodes, n)
	return p.fields(message, func(f field) error {
		switch {
		case f.is(nodeName, protowire.BytesType):
			return setName(&n.Name, f)
		case f.is(nodeOp, protowire.BytesType):
			return setName(&n.Op, f)
		case f.is(nodeInput, protowire.BytesType):
			return addName(&n.Inputs, f)
		case f.is(nodeAttr, protowire.BytesType):
			key, value, err := entry(f.bytes)
			if err == nil {
				n.Attrs[key], err = p.attr(value.bytes)
			}
			return err
		}
		return nil
	})
}

func (p *graphParser) attr(message []byte) (a Attr, err error) {
	err = eachField(message, func(f field) (err error) {
		switch a = (Attr{Kind: AttrKind(f.number), Int: int64(f.varint), Bytes: f.bytes}); a.Kind {
		case ListAttr:
			return p.fields(f.bytes, func(f field) error { return p.item(&a, f) })
		case ShapeAttr:
			return p.item(&a, f)
		case FunctionAttr:
			f, err = last(f.bytes, anyName)
			a.Bytes = f.bytes
		}
		return err
	})
	return a, err
}

// item adds one field of a ListValue.
func (p *graphParser) item(list *Attr, f field) error {
	numbers := &list.Ints
	switch AttrKind(f.number) {
	case ShapeAttr:
		shape, err := p.shape(f.bytes)
		list.Shapes = append(list.Shapes, shape)
		return err
	case TypeAttr:
		numbers = &list.Types
	case IntAttr:
	default:
		return nil
	}
	for packed := f.bytes; len(packed) > 0; {
		v, n := protowire.ConsumeVarint(packed)
		if n < 0 {
			return malformed(n)
		} else if err := p.count(); err != nil {
			return err
		}
		*numbers, packed = append(*numbers, int64(v)), packed[n:]
	}
	return nil
}

func (p *graphParser) shape(message []byte) (tensor.PartialShape, error) {
	var dims []int
	ranked := true
	err := p.fields(message, func(f field) error {
		if f.is(shapeUnknown, protowire.VarintType) {
			ranked = f.varint == 0
		} else if f.is(shapeDim, protowire.BytesType) {
			dims = append(dims, 0)
			return eachField(f.bytes, func(f field) error {
				if f.is(dimSize, protowire.VarintType) {
					dims[len(dims)-1] = int(max(min(int64(f.varint), math.MaxInt), -1))
				}
				return nil
			})
		}
		return nil
	})
	if !ranked {
		return tensor.PartialShape{}, err
	}
	return tensor.Partial(dims...), err
}

func (p *graphParser) function(fn *Function, message []byte) error {
	var outputs []string
	results := make(map[string]string)
	err := p.fields(message, func(f field) error {
		switch {
		case f.is(functionSignature, protowire.BytesType):
			return p.signature(fn, &outputs, f.bytes)
		case f.is(functionNode, protowire.BytesType):
			return p.node(&fn.Nodes, f.bytes)
		case f.is(functionResult, protowire.BytesType), f.is(functionEffect, protowire.BytesType):
			key, value, err := entry(f.bytes)
			if err != nil {
				return err
			} else if f.number == functionEffect {
				return addName(&fn.Effects, value)
			}
			var result string
			err = setName(&result, value)
			results[key] = result
			return err
		}
		return nil
	})
	for _, output := range outputs {
		fn.Results = append(fn.Results, results[output])
	}
	return err
}

func (p *graphParser) signature(fn *Function, outputs *[]string, message []byte) error {
	return p.fields(message, func(f field) (err error) {
		names := outputs
		switch {
		case f.is(anyName, protowire.BytesType):
			return setName(&fn.Name, f)
		case f.is(signatureStateful, protowire.VarintType):
			fn.Stateful = f.varint != 0
			return nil
		case f.is(signatureInput, protowire.BytesType):
			names = &fn.Parameters
		case !f.is(signatureOutput, protowire.BytesType):
			return nil
		}
		if f, err = last(f.bytes, anyName); err != nil {
			return err
		}
		return addName(names, f)
	})
}

// HandleName returns the name of the resource in a TensorProto that holds a handle.
func HandleName(message []byte) (string, error) {
	handle, err := last(message, tensorResource)
	if err == nil {
		handle, err = last(handle.bytes, handleName)
	}
	var name string
	if err == nil {
		err = setName(&name, handle)
	}
	return name, err
}
