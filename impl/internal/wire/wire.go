// Package wire reads and writes TensorFlow's protobuf messages: the TensorProto,
// in which optionals, checkpoints and dataset definitions store their tensors, and
// the GraphDef of a dataset, with its options.
package wire

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/spec/tensor"
)

// typeName is the name under which TensorFlow registers optionals.
const typeName = "tensorflow::data::Optional"

// Field numbers. Those of the typed fields are in spellings.
const (
	tensorDType   = 1 // TensorProto
	tensorShape   = 2
	tensorContent = 4

	shapeDim     = 2 // TensorShapeProto
	shapeUnknown = 3
	dimSize      = 1

	variantName       = 1 // VariantTensorDataProto
	variantMetadata   = 2
	variantComponents = 3
)

// A spelling says how the typed field of one dtype holds an item.
type spelling struct {
	field protowire.Number
	form  protowire.Type // of one number, where it is not packed
}

var spellings = map[tensor.DType]spelling{
	tensor.Float32:    {field: 5, form: protowire.Fixed32Type},
	tensor.Float64:    {field: 6, form: protowire.Fixed64Type},
	tensor.Complex64:  {field: 9, form: protowire.Fixed32Type},
	tensor.Complex128: {field: 12, form: protowire.Fixed64Type},
	tensor.Int8:       {field: 7, form: protowire.VarintType},
	tensor.Int16:      {field: 7, form: protowire.VarintType},
	tensor.Int32:      {field: 7, form: protowire.VarintType},
	tensor.Int64:      {field: 10, form: protowire.VarintType},
	tensor.Uint8:      {field: 7, form: protowire.VarintType},
	tensor.Uint16:     {field: 7, form: protowire.VarintType},
	tensor.Uint32:     {field: 16, form: protowire.VarintType},
	tensor.Uint64:     {field: 17, form: protowire.VarintType},
	tensor.Bool:       {field: 11, form: protowire.VarintType},
	tensor.Float16:    {field: 13, form: protowire.VarintType},
	tensor.BFloat16:   {field: 13, form: protowire.VarintType},
	tensor.String:     {field: 8, form: protowire.BytesType},
	tensor.Variant:    {field: 15, form: protowire.BytesType},
}

var errNesting = fmt.Errorf("optionals are nested deeper than the limit of %d", tensor.MaxNesting)

// Marshal returns the bytes that tf.io.serialize_tensor gives for t.
func Marshal(t tensor.Tensor) ([]byte, error) { return marshalTensor(t, 0) }

// marshalTensor encodes a tensor that lies inside depth optionals. The
// outermost one uses tensor_content, and all others their typed field.
func marshalTensor(t tensor.Tensor, depth int) ([]byte, error) {
	if !t.DType().Valid() {
		return nil, errors.New("a tensor has no dtype")
	}
	items, err := marshalItems(t, depth)
	if err != nil {
		return nil, err
	}
	b := appendVarint(nil, tensorDType, uint64(t.DType()))
	b = appendBytes(b, tensorShape, marshalShape(t.Shape()))

	how := spellings[t.DType()]
	switch {
	case t.Len() == 0:
		return b, nil
	case depth == 0:
		var content []byte
		for _, item := range items {
			content = protowire.AppendVarint(content, uint64(len(item)))
		}
		for _, item := range items {
			content = append(content, item...)
		}
		return appendBytes(b, tensorContent, append(content, t.Bytes()...)), nil
	case how.form == protowire.BytesType:
		for _, item := range items {
			b = appendBytes(b, how.field, item)
		}
		return b, nil
	case how.form == protowire.VarintType:
		var packed []byte
		for i := range t.Len() {
			packed = protowire.AppendVarint(packed, uint64(t.IntAt(i)))
		}
		return appendBytes(b, how.field, packed), nil
	}
	return appendBytes(b, how.field, []byte(t.Bytes())), nil
}

// marshalItems encodes each string or optional of t. Other dtypes give nil.
func marshalItems(t tensor.Tensor, depth int) ([][]byte, error) {
	var items [][]byte
	switch t.DType() {
	case tensor.String:
		for i := range t.Len() {
			items = append(items, []byte(t.StringAt(i)))
		}
	case tensor.Variant:
		for i := range t.Len() {
			item, err := marshalOptional(t.OptionalAt(i), depth+1)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	return items, nil
}

func marshalOptional(o tensor.Optional, depth int) ([]byte, error) {
	if depth > tensor.MaxNesting {
		return nil, errNesting
	}
	b := appendBytes(nil, variantName, []byte(typeName))
	b = appendBytes(b, variantMetadata, []byte{byte(protowire.EncodeBool(o.HasValue()))})
	for _, component := range o.Components() {
		encoded, err := marshalTensor(component, depth)
		if err != nil {
			return nil, err
		}
		b = appendBytes(b, variantComponents, encoded)
	}
	return b, nil
}

func marshalShape(shape tensor.Shape) []byte {
	var b []byte
	for _, size := range shape {
		var dim []byte
		if size != 0 {
			dim = appendVarint(nil, dimSize, uint64(size))
		}
		b = appendBytes(b, shapeDim, dim)
	}
	return b
}

func appendVarint(b []byte, field protowire.Number, v uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), v)
}

func appendBytes(b []byte, field protowire.Number, v []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), v)
}
