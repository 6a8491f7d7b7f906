package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/spec/tensor"
)

// Unmarshal parses a TensorProto in any spelling that TensorFlow takes.
//
// A typed field with too few items is filled up, so a few bytes can declare
// a tensor of any size. maxFill is the most bytes that may be made up in that
// way, over all the tensors in data. Everything else costs memory in proportion
// to len(data).
func Unmarshal(data []byte, maxFill int) (tensor.Tensor, error) {
	p := parser{maxFill: maxFill}
	return p.tensor(data, 0)
}

// Footprint returns about how many bytes [Unmarshal] needs for data at most, apart
// from what it fills in. One byte can spell a whole int64 or string.
func Footprint(data []byte) int64 {
	size := int64(len(data))
	switch h, _ := parseHeader(data); { // Unmarshal reports an error
	case h.dtype == tensor.String:
		return size + 32*min(int64(h.count), size)
	case h.dtype == tensor.Variant:
		return 32 * size
	case len(h.content) == 0:
		return 8 * size
	}
	return size
}

type parser struct{ maxFill, filled int }

// tensor parses a tensor that lies inside depth optionals.
func (p *parser) tensor(message []byte, depth int) (tensor.Tensor, error) {
	h, err := parseHeader(message)
	if err != nil {
		return tensor.Tensor{}, err
	}
	switch h.dtype {
	case tensor.String:
		return p.strings(h, message)
	case tensor.Variant:
		return p.optionals(h, message, depth+1)
	}
	return p.numbers(h, message)
}

func (p *parser) numbers(h header, message []byte) (tensor.Tensor, error) {
	if len(h.content) > 0 {
		return tensor.FromBytes(h.dtype, h.shape, string(h.content))
	}
	data, err := typedNumbers(h.dtype, message)
	if err != nil {
		return tensor.Tensor{}, err
	}
	size := h.dtype.Size()
	have := min(len(data)/size, h.count)
	data = data[:have*size]
	if err := p.chargeFill(h, have, size); err != nil {
		return tensor.Tensor{}, err
	}
	last := make([]byte, size)
	copy(last, data[max(have-1, 0)*size:])
	return tensor.FromBytes(h.dtype, h.shape, string(data)+string(bytes.Repeat(last, h.count-have)))
}

func (p *parser) strings(h header, message []byte) (tensor.Tensor, error) {
	texts, err := itemsOf[string](h, message)
	if err != nil {
		return tensor.Tensor{}, err
	}
	var last string
	if len(texts) > 0 {
		last = texts[len(texts)-1]
	}
	// Copies of a string share its bytes here, but not once they are written
	// out again, so they are charged in full.
	const stringHeader = 16
	if err := p.chargeFill(h, len(texts), stringHeader+len(last)); err != nil {
		return tensor.Tensor{}, err
	}
	for len(texts) < h.count {
		texts = append(texts, last)
	}
	return tensor.New(h.shape, texts)
}

// chargeFill accounts for the items, of size bytes each, that a tensor lacks.
func (p *parser) chargeFill(h header, have, size int) error {
	missing := h.count - have
	if missing > (p.maxFill-p.filled)/size {
		return fmt.Errorf("%v%v holds %d of its %d items, and filling in the rest would pass the limit of %d bytes",
			h.dtype, h.shape, have, h.count, p.maxFill)
	}
	p.filled += missing * size
	return nil
}

func (p *parser) optionals(h header, message []byte, depth int) (tensor.Tensor, error) {
	items, err := itemsOf[[]byte](h, message)
	if err != nil {
		return tensor.Tensor{}, err
	}
	// TensorFlow fills up with empty variants, which are not optionals.
	if len(items) < h.count {
		return tensor.Tensor{}, fmt.Errorf("variant%v holds %d of its %d optionals", h.shape, len(items), h.count)
	}
	var optionals []tensor.Optional
	for _, item := range items {
		o, err := p.optional(item, depth)
		if err != nil {
			return tensor.Tensor{}, err
		}
		optionals = append(optionals, o)
	}
	return tensor.New(h.shape, optionals)
}

func (p *parser) optional(message []byte, depth int) (tensor.Optional, error) {
	if depth > tensor.MaxNesting {
		return tensor.Optional{}, errNesting
	}
	name, err := last(message, variantName)
	metadata, _ := last(message, variantMetadata) // its error is the same
	switch {
	case err != nil:
		return tensor.Optional{}, err
	case string(name.bytes) != typeName:
		return tensor.Optional{}, fmt.Errorf("a variant has the type name %.60q, not %q", name.bytes, typeName)
	case len(metadata.bytes) != 1:
		return tensor.Optional{}, fmt.Errorf("an optional has %d bytes of metadata, not 1", len(metadata.bytes))
	case metadata.bytes[0] == 0:
		return tensor.Optional{}, nil // the components of a none are ignored
	}
	var components []tensor.Tensor
	err = eachField(message, func(f field) error {
		if !f.is(variantComponents, protowire.BytesType) {
			return nil
		}
		t, err := p.tensor(f.bytes, depth)
		if err != nil && err != errNesting {
			// TensorFlow silently drops this component and all later ones.
			err = fmt.Errorf("component %d: %w", len(components), err)
		}
		components = append(components, t)
		return err
	})
	return tensor.Some(components...), err
}

// A header is all of a TensorProto but its typed fields.
type header struct {
	dtype   tensor.DType
	shape   tensor.Shape
	count   int // of items, as the shape declares
	content []byte
}

func parseHeader(message []byte) (h header, err error) {
	var dtype uint64
	err = eachField(message, func(f field) error {
		switch {
		case f.is(tensorDType, protowire.VarintType):
			dtype = f.varint
		case f.is(tensorShape, protowire.BytesType):
			return eachField(f.bytes, h.addDim)
		case f.is(tensorContent, protowire.BytesType):
			h.content = f.bytes
		}
		return nil
	})
	if err != nil {
		return h, err
	}
	if h.dtype = tensor.DType(dtype); uint64(h.dtype) != dtype || !h.dtype.Valid() {
		return h, fmt.Errorf("unknown dtype %d", dtype)
	}
	if h.count, err = h.shape.Len(); h.count == 0 {
		h.content = nil // surplus, like any other item of an empty tensor
	}
	return h, err
}

// addDim takes one field of a TensorShapeProto.
func (h *header) addDim(f field) error {
	switch {
	case f.is(shapeUnknown, protowire.VarintType) && f.varint != 0:
		return errors.New("a shape has an unknown rank")
	case !f.is(shapeDim, protowire.BytesType):
		return nil
	case len(h.shape) == tensor.MaxRank:
		return fmt.Errorf("a rank is above the limit of %d", tensor.MaxRank)
	}
	var size uint64
	err := eachField(f.bytes, func(f field) error {
		if f.is(dimSize, protowire.VarintType) {
			size = f.varint
		}
		return nil
	})
	if size > math.MaxInt {
		return fmt.Errorf("a shape has the size %d, outside the limits of 0 and %d", int64(size), math.MaxInt)
	}
	h.shape = append(h.shape, int(size))
	return err
}

// itemsOf returns the encoded strings or optionals of a tensor, at most h.count.
func itemsOf[T string | []byte](h header, message []byte) (items []T, err error) {
	if len(h.content) > 0 {
		return splitContent[T](h.content, h.count)
	}
	typed := spellings[h.dtype].field
	err = eachField(message, func(f field) error {
		if f.is(typed, protowire.BytesType) && len(items) < h.count {
			items = append(items, T(f.bytes))
		}
		return nil
	})
	return items, err
}

// splitContent cuts up tensor_content that holds count lengths and then the items.
// They share one allocation, since a graph may hold millions.
func splitContent[T string | []byte](content []byte, count int) ([]T, error) {
	mismatch := func() error {
		return fmt.Errorf("%d bytes of tensor_content do not hold exactly %d items", len(content), count)
	}
	rest := content
	for range count {
		_, n := protowire.ConsumeVarint(rest)
		if n < 0 {
			return nil, mismatch()
		}
		rest = rest[n:]
	}
	items, lengths, left := make([]T, count), content, T(rest)
	for i := range items {
		length, n := protowire.ConsumeVarint(lengths)
		if length > uint64(len(left)) {
			return nil, mismatch()
		}
		items[i], left, lengths = left[:length], left[length:], lengths[n:]
	}
	if len(left) > 0 {
		return nil, mismatch()
	}
	return items, nil
}

// typedNumbers gathers the typed field of a dtype of fixed size, packed or
// not, as little-endian items.
func typedNumbers(dtype tensor.DType, message []byte) (data []byte, err error) {
	how := spellings[dtype]
	err = eachField(message, func(f field) error {
		if !f.is(how.field, how.form) && !f.is(how.field, protowire.BytesType) {
			return nil
		}
		for numbers := f.bytes; len(numbers) > 0; {
			n := protowire.ConsumeFieldValue(how.field, how.form, numbers)
			if n < 0 {
				return malformed(n)
			}
			data = appendNumber(data, dtype, how.form, numbers[:n])
			numbers = numbers[n:]
		}
		return nil
	})
	return data, err
}

func appendNumber(data []byte, dtype tensor.DType, form protowire.Type, number []byte) []byte {
	if form != protowire.VarintType {
		return append(data, number...)
	}
	v, _ := protowire.ConsumeVarint(number)
	if dtype == tensor.Bool {
		v = min(v, 1)
	}
	return binary.LittleEndian.AppendUint64(data, v)[:len(data)+dtype.Size()]
}

// A field is one field of a protobuf message.
type field struct {
	number protowire.Number
	form   protowire.Type
	bytes  []byte // the value as written, without its length
	varint uint64
}

func (f field) is(number protowire.Number, form protowire.Type) bool {
	return f.number == number && f.form == form
}

// eachField visits the fields of a message until the first error.
func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		number, form, tag := protowire.ConsumeTag(message)
		if tag < 0 {
			return malformed(tag)
		}
		n := protowire.ConsumeFieldValue(number, form, message[tag:])
		if n < 0 {
			return malformed(n)
		}
		f := field{number: number, form: form, bytes: message[tag : tag+n]}
		switch form {
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(f.bytes)
		case protowire.VarintType:
			f.varint, _ = protowire.ConsumeVarint(f.bytes)
		}
		if err := visit(f); err != nil {
			return err
		}
		message = message[tag+n:]
	}
	return nil
}

func malformed(code int) error {
	return fmt.Errorf("malformed protobuf: %w", protowire.ParseError(code))
}
