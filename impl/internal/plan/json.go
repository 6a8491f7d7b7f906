package plan

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

// AppendTensor writes t as nested arrays. A float32 gets the fewest digits that
// tell it from other float32s or, if exact is set, from all other float64s. A complex
// number is a pair, and an optional is null or an array of its components.
func AppendTensor(b []byte, t tensor.Tensor, exact bool) []byte {
	switch t.DType() {
	case tensor.Bool:
		return appendItems(b, t, strconv.AppendBool)
	case tensor.String:
		return appendItems(b, t, appendString)
	case tensor.Uint64:
		return appendItems(b, t, func(b []byte, n uint64) []byte { return strconv.AppendUint(b, n, 10) })
	case tensor.Float16:
		return appendItems(b, t, func(b []byte, f tensor.F16) []byte { return appendFloat(b, f.Float64(), 64) })
	case tensor.BFloat16:
		return appendItems(b, t, func(b []byte, f tensor.BF16) []byte { return appendFloat(b, f.Float64(), 64) })
	case tensor.Float32:
		return appendItems(b, t, func(b []byte, f float32) []byte {
			if !exact && f == 0 {
				return strconv.AppendFloat(b, float64(f), 'g', -1, 32)
			}
			return appendFloat(b, float64(f), 32<<traced.Bit(exact))
		})
	case tensor.Float64:
		return appendItems(b, t, func(b []byte, f float64) []byte { return appendFloat(b, f, 64) })
	case tensor.Complex64:
		return appendItems(b, t, func(b []byte, z complex64) []byte { return AppendTensor(b, tensor.Vector(real(z), imag(z)), exact) })
	case tensor.Complex128:
		return appendItems(b, t, func(b []byte, z complex128) []byte { return AppendTensor(b, tensor.Vector(real(z), imag(z)), exact) })
	case tensor.Variant:
		return appendItems(b, t, func(b []byte, o tensor.Optional) []byte {
			if !o.HasValue() {
				return append(b, "null"...)
			}
			components := o.Components()
			return appendNested(b, tensor.Shape{len(components)}, func(b []byte, i int) []byte { return AppendTensor(b, components[i], exact) })
		})
	}
	return appendNested(b, t.Shape(), func(b []byte, i int) []byte { return strconv.AppendInt(b, kernel.IntAt(t, i), 10) })
}

func appendItems[T tensor.Value](b []byte, t tensor.Tensor, appendItem func([]byte, T) []byte) []byte {
	items, _ := tensor.Items[T](t)
	return appendNested(b, t.Shape(), func(b []byte, i int) []byte { return appendItem(b, items[i]) })
}

func appendNested(b []byte, shape tensor.Shape, appendItem func(b []byte, i int) []byte) []byte {
	next := 0
	var write func(shape tensor.Shape)
	write = func(shape tensor.Shape) {
		if len(shape) == 0 {
			b, next = appendItem(b, next), next+1
			return
		}
		b = append(b, '[')
		for i := range shape[0] {
			if i > 0 {
				b = append(b, ',')
			}
			write(shape[1:])
		}
		b = append(b, ']')
	}
	write(shape)
	return b
}

// appendFloat spells what JSON has no number for as the history format does.
func appendFloat(b []byte, f float64, bits int) []byte {
	switch {
	case math.IsNaN(f):
		return append(b, `"nan"`...)
	case math.IsInf(f, 1):
		return append(b, `"inf"`...)
	case math.IsInf(f, -1):
		return append(b, `"-inf"`...)
	case f == 0 && math.Signbit(f):
		return append(b, "-0.0"...)
	}
	return strconv.AppendFloat(b, f, 'g', -1, bits)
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
