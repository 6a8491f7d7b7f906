package wire

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/spec/tensor"
)

// A Graph is the part of a GraphDef that sluice uses.
type Graph struct {
	Nodes     []*Node
	Functions []*Function
}

// A Node is a NodeDef. An input that starts with "^" only has to run first.
type Node struct {
	Name, Op string
	Inputs   []string
	Attrs    map[string]Attr
}

// A Function is a FunctionDef.
type Function struct {
	Name       string
	Parameters []string
	Nodes      []*Node
	Results    []string // spelt as the inputs of a node are
	Effects    []string // the nodes that run although no result needs them
	Stateful   bool
}

// An Attr is an AttrValue. Its Kind says which of the other fields it has.
type Attr struct {
	Kind   AttrKind
	Int    int64  // an integer, a bool or a dtype
	Bytes  []byte // a string, a TensorProto or the name of a function
	Ints   []int64
	Types  []int64
	Shapes []tensor.PartialShape
}

// An AttrKind is the number of a field of AttrValue.
type AttrKind protowire.Number

// The kinds that sluice uses. A list has fields of the same numbers.
const (
	ListAttr     AttrKind = 1
	StringAttr   AttrKind = 2
	IntAttr      AttrKind = 3
	BoolAttr     AttrKind = 5
	TypeAttr     AttrKind = 6
	ShapeAttr    AttrKind = 7
	TensorAttr   AttrKind = 8
	FunctionAttr AttrKind = 10
)

// The dtypes of a dataset, and of the handle of a seed generator or a cache.
const (
	VariantType  = int64(tensor.Variant)
	ResourceType = 20
)

// Field numbers.
const (
	graphNode     = 1 // GraphDef
	graphLibrary  = 2
	graphVersions = 4

	libraryFunction  = 1 // FunctionDefLibrary
	versionsProducer = 1 // VersionDef

	nodeName  = 1 // NodeDef
	nodeOp    = 2
	nodeInput = 3
	nodeAttr  = 5

	functionSignature = 1 // FunctionDef
	functionNode      = 3
	functionResult    = 4
	functionEffect    = 6

	signatureInput    = 2 // OpDef
	signatureOutput   = 3
	signatureStateful = 17

	anyName = 1 // OpDef, ArgDef and NameAttrList

	entryKey   = 1 // of a map
	entryValue = 2

	handleName     = 3  // ResourceHandleProto
	tensorResource = 14 // TensorProto
)

// producer is the GraphDef version of TensorFlow 2.19.
const producer = 2129

// MarshalNodes returns a GraphDef without functions.
func MarshalNodes(nodes []*Node) (graph []byte) {
	for _, n := range nodes {
		graph = appendBytes(graph, graphNode, n.marshal())
	}
	return appendBytes(graph, graphVersions, appendVarint(nil, versionsProducer, producer))
}

func (n *Node) marshal() []byte {
	b := appendBytes(appendBytes(nil, nodeName, []byte(n.Name)), nodeOp, []byte(n.Op))
	for _, input := range n.Inputs {
		b = appendBytes(b, nodeInput, []byte(input))
	}
	for _, key := range slices.Sorted(maps.Keys(n.Attrs)) {
		b = appendBytes(b, nodeAttr, appendBytes(appendBytes(nil, entryKey, []byte(key)), entryValue, n.Attrs[key].marshal()))
	}
	return b
}

func (a Attr) marshal() []byte {
	field := protowire.Number(a.Kind)
	switch a.Kind {
	case StringAttr, TensorAttr:
		return appendBytes(nil, field, a.Bytes)
	case ListAttr:
		var list []byte
		for _, t := range a.Types {
			list = appendVarint(list, protowire.Number(TypeAttr), uint64(t))
		}
		for _, s := range a.Shapes {
			shape := marshalShape(s.Dims())
			if s.Rank() < 0 {
				shape = appendVarint(nil, shapeUnknown, 1)
			}
			list = appendBytes(list, protowire.Number(ShapeAttr), shape)
		}
		return appendBytes(nil, field, list)
	}
	return appendVarint(nil, field, uint64(a.Int))
}
