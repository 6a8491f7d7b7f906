package tensor

import (
	"fmt"
	"strconv"
	"strings"
)

// String formats t in full for people: 7 for an int64 scalar, [7 8] for an
// int64 vector, and float32[2,1]{0.5 -0} for anything else. Strings are quoted,
// so the result has no control characters.
func (t Tensor) String() string {
	texts := make([]string, t.Len())
	for i := range texts {
		texts[i] = t.FormatItem(i)
	}
	return t.FormatAround(strings.Join(texts, " "))
}

// FormatAround is [Tensor.String] with the given text in place of the items.
func (t Tensor) FormatAround(items string) string {
	switch {
	case t.dtype == Int64 && t.Rank() == 0:
		return items
	case t.dtype == Int64 && t.Rank() == 1:
		return "[" + items + "]"
	case t.Rank() == 0:
		return fmt.Sprintf("%v{%s}", t.dtype, items)
	}
	return fmt.Sprintf("%v%v{%s}", t.dtype, t.shape, items)
}

// String formats o as none, or as some(...) around its components.
func (o Optional) String() string {
	if !o.present {
		return "none"
	}
	parts := make([]string, len(o.components))
	for i, c := range o.components {
		parts[i] = c.String()
	}
	return "some(" + strings.Join(parts, ", ") + ")"
}

// FormatItem formats item i. Items of one dtype give the same text only if they are equal.
func (t Tensor) FormatItem(i int) string {
	switch t.dtype {
	case Float16, BFloat16, Float32:
		return fmt.Sprint(float32(t.FloatAt(i)))
	case Float64:
		return fmt.Sprint(t.FloatAt(i))
	case Complex64:
		return fmt.Sprint(complex64(complex(t.FloatAt(2*i), t.FloatAt(2*i+1))))
	case Complex128:
		return fmt.Sprint(complex(t.FloatAt(2*i), t.FloatAt(2*i+1)))
	case Uint64:
		return fmt.Sprint(uint64(t.IntAt(i)))
	case Bool:
		return fmt.Sprint(t.IntAt(i) == 1)
	case String:
		return strconv.Quote(t.StringAt(i))
	case Variant:
		return t.OptionalAt(i).String()
	}
	return fmt.Sprint(t.IntAt(i))
}
