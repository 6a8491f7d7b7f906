package wire

import (
	"fmt"
	"iter"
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
	g, p := new(Graph), new(parser)
	for f := range p.counted(data) {
		switch {
		case f.is(graphNode, protowire.BytesType):
			g.Nodes = append(g.Nodes, p.node(f.bytes))
		case f.is(graphLibrary, protowire.BytesType):
			for f := range p.counted(f.bytes) {
				if f.is(libraryFunction, protowire.BytesType) {
					g.Functions = append(g.Functions, p.function(f.bytes))
				}
			}
		}
	}
	return g, p.err
}

// count counts one part of a graph, and reports whether that is within the limit.
func (p *parser) count() bool {
	if p.parts++; p.parts > MaxGraphParts {
		p.fail("it has more than the limit of %d nodes, inputs, attributes and items of lists", MaxGraphParts)
	}
	return p.err == nil
}

// counted is fields, and counts each as a part.
func (p *parser) counted(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		p.fields(message)(func(f field) bool { return p.count() && yield(f) })
	}
}

func (p *parser) name(written []byte) string {
	if len(written) > maxName {
		p.fail("a name is longer than the limit of %d bytes", maxName)
		return ""
	}
	return string(written)
}

// entry returns the parts of an entry of a map whose keys are strings.
func (p *parser) entry(message []byte) (key string, value []byte) {
	return p.name(p.bytes(message, entryKey)), p.bytes(message, entryValue)
}

func (p *parser) node(message []byte) *Node {
	n := &Node{Attrs: make(map[string]Attr)}
	for f := range p.counted(message) {
		switch {
		case f.is(nodeName, protowire.BytesType):
			n.Name = p.name(f.bytes)
		case f.is(nodeOp, protowire.BytesType):
			n.Op = p.name(f.bytes)
		case f.is(nodeInput, protowire.BytesType):
			n.Inputs = append(n.Inputs, p.name(f.bytes))
		case f.is(nodeAttr, protowire.BytesType):
			key, value := p.entry(f.bytes)
			n.Attrs[key] = p.attr(value)
		}
	}
	return n
}

func (p *parser) attr(message []byte) (a Attr) {
	for f := range p.fields(message) {
		switch a = (Attr{Kind: AttrKind(f.number), Int: int64(f.varint), Bytes: f.bytes}); a.Kind {
		case ListAttr:
			for f := range p.counted(f.bytes) {
				p.item(&a, f)
			}
		case ShapeAttr:
			p.item(&a, f)
		case FunctionAttr:
			a.Bytes = p.bytes(f.bytes, anyName)
		}
	}
	return a
}

// item adds one field of a ListValue.
func (p *parser) item(list *Attr, f field) {
	switch AttrKind(f.number) {
	case ShapeAttr:
		list.Shapes = append(list.Shapes, p.shape(f.bytes))
	case TypeAttr:
		list.Types = p.appendVarints(list.Types, f.bytes)
	case IntAttr:
		list.Ints = p.appendVarints(list.Ints, f.bytes)
	}
}

func (p *parser) appendVarints(numbers []int64, packed []byte) []int64 {
	for len(packed) > 0 {
		v, n := protowire.ConsumeVarint(packed)
		if !p.consumed(n) || !p.count() {
			break
		}
		numbers, packed = append(numbers, int64(v)), packed[n:]
	}
	return numbers
}

func (p *parser) shape(message []byte) tensor.PartialShape {
	var dims []int
	ranked := true
	for f := range p.counted(message) {
		switch {
		case f.is(shapeUnknown, protowire.VarintType):
			ranked = f.varint == 0
		case f.is(shapeDim, protowire.BytesType):
			size := int64(p.last(f.bytes, dimSize, protowire.VarintType).varint)
			dims = append(dims, int(max(min(size, math.MaxInt), -1)))
		}
	}
	if !ranked {
		return tensor.PartialShape{}
	}
	return tensor.Partial(dims...)
}

func (p *parser) function(message []byte) *Function {
	fn, results := new(Function), make(map[string]string)
	for f := range p.counted(message) {
		switch {
		case f.is(functionSignature, protowire.BytesType):
			p.signature(fn, f.bytes)
		case f.is(functionNode, protowire.BytesType):
			fn.Nodes = append(fn.Nodes, p.node(f.bytes))
		case f.is(functionResult, protowire.BytesType):
			output, value := p.entry(f.bytes)
			results[output] = p.name(value)
		case f.is(functionEffect, protowire.BytesType):
			_, value := p.entry(f.bytes)
			fn.Effects = append(fn.Effects, p.name(value))
		}
	}
	for i, output := range fn.Results {
		fn.Results[i] = results[output]
	}
	return fn
}

// signature leaves the names of the outputs in fn.Results, for the caller to look up.
func (p *parser) signature(fn *Function, message []byte) {
	for f := range p.counted(message) {
		switch {
		case f.is(anyName, protowire.BytesType):
			fn.Name = p.name(f.bytes)
		case f.is(signatureStateful, protowire.VarintType):
			fn.Stateful = f.varint != 0
		case f.is(signatureInput, protowire.BytesType):
			fn.Parameters = append(fn.Parameters, p.name(p.bytes(f.bytes, anyName)))
		case f.is(signatureOutput, protowire.BytesType):
			fn.Results = append(fn.Results, p.name(p.bytes(f.bytes, anyName)))
		}
	}
}

// HandleName returns the name of the resource in a TensorProto that holds a handle.
func HandleName(message []byte) (string, error) {
	var p parser
	name := p.name(p.bytes(p.bytes(message, tensorResource), handleName))
	return name, p.err
}
