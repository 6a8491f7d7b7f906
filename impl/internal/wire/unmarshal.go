package wire

import (
	"bytes"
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
	if t := p.tensor(data, 0); p.err == nil {
		return t, nil
	}
	return tensor.Tensor{}, p.err
}

// Footprint returns about how many bytes [Unmarshal] needs for data at most, apart
// from what it fills in. One byte can spell a whole int64 or string.
func Footprint(data []byte) int64 {
	size := int64(len(data))
	switch h := new(parser).header(data); { // Unmarshal reports an error
	case h.dtype == tensor.String:
		return size + 32*min(int64(h.count), size)
	case h.dtype == tensor.Variant:
		return 32 * size
	case len(h.content) == 0:
		return 8 * size
	}
	return size
}

// tensor parses a tensor that lies inside depth optionals.
func (p *parser) tensor(message []byte, depth int) (t tensor.Tensor) {
	var err error
	switch h := p.header(message); {
	case p.err != nil:
	case h.dtype == tensor.String:
		t, err = tensor.New(h.shape, p.strings(h, message))
	case h.dtype == tensor.Variant:
		t, err = tensor.New(h.shape, p.optionals(h, message, depth+1))
	case len(h.content) > 0:
		t, err = tensor.FromBytes(h.dtype, h.shape, string(h.content))
	default:
		t, err = tensor.FromBytes(h.dtype, h.shape, p.numbers(h, message))
	}
	p.stop(err)
	return t
}

// numbers returns the items in the typed field of a dtype of fixed size.
func (p *parser) numbers(h header, message []byte) string {
	data, size := p.typedNumbers(h.dtype, message), h.dtype.Size()
	have := min(len(data)/size, h.count)
	data = data[:have*size]
	last := make([]byte, size)
	copy(last, data[max(have-1, 0)*size:])
	return string(data) + string(bytes.Repeat(last, p.fill(h, have, size)))
}

func (p *parser) strings(h header, message []byte) []string {
	texts, last := itemsOf[string](p, h, message), ""
	if len(texts) > 0 {
		last = texts[len(texts)-1]
	}
	// Copies of a string share its bytes here, but not once they are written
	// out again, so they are charged in full.
	const stringHeader = 16
	for range p.fill(h, len(texts), stringHeader+len(last)) {
		texts = append(texts, last)
	}
	return texts
}

// fill accounts for the items, of size bytes each, that a tensor lacks. It returns how
// many to make up, which is none after an error.
func (p *parser) fill(h header, have, size int) int {
	missing := h.count - have
	if missing > (p.maxFill-p.filled)/size {
		p.fail("%v%v holds %d of its %d items, and filling in the rest would pass the limit of %d bytes",
			h.dtype, h.shape, have, h.count, p.maxFill)
	}
	if p.err != nil {
		return 0
	}
	p.filled += missing * size
	return missing
}

func (p *parser) optionals(h header, message []byte, depth int) (optionals []tensor.Optional) {
	items := itemsOf[[]byte](p, h, message)
	// TensorFlow fills up with empty variants, which are not optionals.
	if len(items) < h.count {
		p.fail("variant%v holds %d of its %d optionals", h.shape, len(items), h.count)
	}
	for i := 0; i < len(items) && p.err == nil; i++ {
		optionals = append(optionals, p.optional(items[i], depth))
	}
	return optionals
}

func (p *parser) optional(message []byte, depth int) tensor.Optional {
	if depth > tensor.MaxNesting {
		p.stop(errNesting)
	}
	switch name, metadata := p.bytes(message, variantName), p.bytes(message, variantMetadata); {
	case string(name) != typeName:
		p.fail("a variant has the type name %.60q, not %q", name, typeName)
	case len(metadata) != 1:
		p.fail("an optional has %d bytes of metadata, not 1", len(metadata))
	case metadata[0] == 0:
		return tensor.Optional{} // the components of a none are ignored
	}
	var components []tensor.Tensor
	for f := range p.fields(message) {
		if f.is(variantComponents, protowire.BytesType) {
			t := p.tensor(f.bytes, depth)
			if p.err != nil && p.err != errNesting {
				// TensorFlow silently drops this component and all later ones.
				p.err = fmt.Errorf("component %d: %w", len(components), p.err)
			}
			components = append(components, t)
		}
	}
	return tensor.Some(components...)
}

// A header is all of a TensorProto but its typed fields.
type header struct {
	dtype   tensor.DType
	shape   tensor.Shape
	count   int // of items, as the shape declares
	content []byte
}

func (p *parser) header(message []byte) (h header) {
	var dtype uint64
	for f := range p.fields(message) {
		switch {
		case f.is(tensorDType, protowire.VarintType):
			dtype = f.varint
		case f.is(tensorShape, protowire.BytesType):
			h.shape = p.appendDims(h.shape, f.bytes)
		case f.is(tensorContent, protowire.BytesType):
			h.content = f.bytes
		}
	}
	if h.dtype = tensor.DType(dtype); uint64(h.dtype) != dtype || !h.dtype.Valid() {
		p.fail("unknown dtype %d", dtype)
	}
	var err error
	if h.count, err = h.shape.Len(); h.count == 0 {
		h.content = nil // surplus, like any other item of an empty tensor
	}
	p.stop(err)
	return h
}

// appendDims takes a TensorShapeProto, of which all must be known.
func (p *parser) appendDims(shape tensor.Shape, message []byte) tensor.Shape {
	for f := range p.fields(message) {
		switch {
		case f.is(shapeUnknown, protowire.VarintType) && f.varint != 0:
			p.fail("a shape has an unknown rank")
		case !f.is(shapeDim, protowire.BytesType):
		case len(shape) == tensor.MaxRank:
			p.fail("a rank is above the limit of %d", tensor.MaxRank)
		default:
			size := p.last(f.bytes, dimSize, protowire.VarintType).varint
			if size > math.MaxInt {
				p.fail("a shape has the size %d, outside the limits of 0 and %d", int64(size), math.MaxInt)
			}
			shape = append(shape, int(size))
		}
	}
	return shape
}

// itemsOf returns the encoded strings or optionals of a tensor, at most h.count.
func itemsOf[T string | []byte](p *parser, h header, message []byte) (items []T) {
	if len(h.content) > 0 {
		items, ok := splitContent[T](h.content, h.count)
		if !ok {
			p.fail("%d bytes of tensor_content do not hold exactly %d items", len(h.content), h.count)
		}
		return items
	}
	typed := spellings[h.dtype].field
	for f := range p.fields(message) {
		if f.is(typed, protowire.BytesType) && len(items) < h.count {
			items = append(items, T(f.bytes))
		}
	}
	return items
}

// splitContent cuts up tensor_content that holds count lengths and then the items.
// They share one allocation, since a graph may hold millions.
func splitContent[T string | []byte](content []byte, count int) (_ []T, ok bool) {
	rest := content
	for range count {
		_, n := protowire.ConsumeVarint(rest)
		if n < 0 {
			return nil, false
		}
		rest = rest[n:]
	}
	items, lengths, left := make([]T, count), content, T(rest)
	for i := range items {
		length, n := protowire.ConsumeVarint(lengths)
		if length > uint64(len(left)) {
			return nil, false
		}
		items[i], left, lengths = left[:length], left[length:], lengths[n:]
	}
	return items, len(left) == 0
}

// typedNumbers gathers the typed field of a dtype of fixed size, packed or
// not, as little-endian items.
func (p *parser) typedNumbers(dtype tensor.DType, message []byte) (data []byte) {
	how := spellings[dtype]
	for f := range p.fields(message) {
		if !f.is(how.field, how.form) && !f.is(how.field, protowire.BytesType) {
			continue
		}
		for numbers := f.bytes; len(numbers) > 0; {
			n := protowire.ConsumeFieldValue(how.field, how.form, numbers)
			if !p.consumed(n) {
				break
			}
			data = appendNumber(data, dtype, how.form, numbers[:n])
			numbers = numbers[n:]
		}
	}
	return data
}

func appendNumber(data []byte, dtype tensor.DType, form protowire.Type, number []byte) []byte {
	if form != protowire.VarintType {
		return append(data, number...)
	}
	v, _ := protowire.ConsumeVarint(number)
	if dtype == tensor.Bool {
		v = min(v, 1)
	}
	return dtype.AppendInt(data, int64(v))
}
