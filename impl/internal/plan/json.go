package plan

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluice/sluice/spec/tensor"
)

// AppendTensor writes t as nested arrays. A float32 gets the fewest digits that
// tell it from other float32s or, if exact is set, from all other float64s. A complex
// number is a pair, and an optional is null or an array of its components.
func AppendTensor(b []byte, t tensor.Tensor, exact bool) []byte {
	return appendNested(b, t.Shape(), 0, func(b []byte, i int) []byte {
		switch d := t.DType(); d {
		case tensor.Bool:
			return strconv.AppendBool(b, t.IntAt(i) != 0)
		case tensor.String:
			return appendString(b, t.StringAt(i))
		case tensor.Uint64:
			return strconv.AppendUint(b, uint64(t.IntAt(i)), 10)
		case tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64:
			return appendFloat(b, t.FloatAt(i), d == tensor.Float32 && !exact)
		case tensor.Complex64, tensor.Complex128:
			return appendArray(b, 2, func(b []byte, part int) []byte {
				return appendFloat(b, t.FloatAt(2*i+part), d == tensor.Complex64 && !exact)
			})
		case tensor.Variant:
			if !t.OptionalAt(i).HasValue() {
				return append(b, "null"...)
			}
			components := t.OptionalAt(i).Components()
			return appendArray(b, len(components), func(b []byte, i int) []byte { return AppendTensor(b, components[i], exact) })
		}
		return strconv.AppendInt(b, t.IntAt(i), 10)
	})
}

// appendNested writes the n-th of the blocks of items that have the given shape.
func appendNested(b []byte, shape tensor.Shape, n int, appendItem func(b []byte, i int) []byte) []byte {
	if len(shape) == 0 {
		return appendItem(b, n)
	}
	return appendArray(b, shape[0], func(b []byte, i int) []byte { return appendNested(b, shape[1:], n*shape[0]+i, appendItem) })
}

// appendArray writes n items in brackets.
func appendArray(b []byte, n int, appendItem func(b []byte, i int) []byte) []byte {
	b = append(b, '[')
	for i := range n {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b, i)
	}
	return append(b, ']')
}

// appendFloat spells what JSON has no number for as the history format does.
func appendFloat(b []byte, f float64, single bool) []byte {
	switch {
	case math.IsNaN(f):
		return append(b, `"nan"`...)
	case math.IsInf(f, 1):
		return append(b, `"inf"`...)
	case math.IsInf(f, -1):
		return append(b, `"-inf"`...)
	case single:
		return strconv.AppendFloat(b, f, 'g', -1, 32)
	case f == 0 && math.Signbit(f):
		return append(b, "-0.0"...)
	}
	return strconv.AppendFloat(b, f, 'g', -1, 64)
}

// appendString escapes more than JSON asks for: all that a terminal would not show as text.
// A byte that is no UTF-8 becomes a lone surrogate, as with Python's "surrogateescape".
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for i, c := range s {
		switch {
		case c == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD"):
			b = fmt.Appendf(b, `\udc%02x`, s[i])
		case c == '"' || c == '\\':
			b = append(b, '\\', byte(c))
		case unicode.IsGraphic(c):
			b = utf8.AppendRune(b, c)
		default:
			for _, unit := range utf16.AppendRune(nil, c) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		}
	}
	return append(b, '"')
}
