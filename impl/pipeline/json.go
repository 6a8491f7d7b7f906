package pipeline

import (
	"fmt"
	"math"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluice/sluice/spec/tensor"
)

// appendTensor writes t as nested arrays. A float32 gets the fewest digits that
// tell it from other float32s or, if exact is set, from all other float64s.
func appendTensor(b []byte, t tensor.Tensor, exact bool) []byte {
	switch t.DType() {
	case tensor.Bool:
		return appendItems(b, t, strconv.AppendBool)
	case tensor.String:
		return appendItems(b, t, appendString)
	case tensor.Int32:
		return appendItems(b, t, func(b []byte, n int32) []byte { return strconv.AppendInt(b, int64(n), 10) })
	case tensor.Int64:
		return appendItems(b, t, func(b []byte, n int64) []byte { return strconv.AppendInt(b, n, 10) })
	case tensor.Uint32:
		return appendItems(b, t, func(b []byte, n uint32) []byte { return strconv.AppendUint(b, uint64(n), 10) })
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
			return appendFloat(b, float64(f), 32<<bit(exact))
		})
	case tensor.Float64:
		return appendItems(b, t, func(b []byte, f float64) []byte { return appendFloat(b, f, 64) })
	}
	panic("pipeline: no program makes a tensor of " + t.DType().String())
}

func appendItems[T tensor.Value](b []byte, t tensor.Tensor, appendItem func([]byte, T) []byte) []byte {
	items, _ := tensor.Items[T](t)
	var write func(shape tensor.Shape)
	write = func(shape tensor.Shape) {
		if len(shape) == 0 {
			b, items = appendItem(b, items[0]), items[1:]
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
	write(t.Shape())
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
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for _, c := range s {
		switch {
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
