package wire

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// A parser reads messages that are not trusted. It keeps the first error. After
// that, every message seems empty to it, and what its methods return is of no use.
type parser struct {
	err             error
	parts           int // of a graph, so far
	maxFill, filled int // bytes of tensors: see Unmarshal
}

func (p *parser) fail(format string, args ...any) { p.stop(fmt.Errorf(format, args...)) }

// stop keeps err, unless it is nil or there has been an error already.
func (p *parser) stop(err error) { p.err = cmp.Or(p.err, err) }

// consumed takes a length that package protowire has returned, and reports whether it is one.
func (p *parser) consumed(n int) bool {
	if n < 0 {
		// In some builds, and on purpose, the library's text has a no-break space.
		p.fail("malformed protobuf: %s", strings.ReplaceAll(protowire.ParseError(n).Error(), "\u00a0", " "))
	}
	return n >= 0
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

// fields yields those of a message, until the first error.
func (p *parser) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := message; len(rest) > 0 && p.err == nil; {
			number, form, tag := protowire.ConsumeTag(rest)
			if !p.consumed(tag) {
				return
			}
			n := protowire.ConsumeFieldValue(number, form, rest[tag:])
			if !p.consumed(n) {
				return
			}
			f := field{number: number, form: form, bytes: rest[tag : tag+n]}
			switch form {
			case protowire.BytesType:
				f.bytes, _ = protowire.ConsumeBytes(f.bytes)
			case protowire.VarintType:
				f.varint, _ = protowire.ConsumeVarint(f.bytes)
			}
			if rest = rest[tag+n:]; !yield(f) {
				return
			}
		}
	}
}

// last returns the last field of a message that has the number and the form, or a zero one.
func (p *parser) last(message []byte, number protowire.Number, form protowire.Type) (found field) {
	for f := range p.fields(message) {
		if f.is(number, form) {
			found = f
		}
	}
	return found
}

// bytes returns the value of a string or a message within a message.
func (p *parser) bytes(message []byte, number protowire.Number) []byte {
	return p.last(message, number, protowire.BytesType).bytes
}
