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
	items := strings.Join(t.formatItems(), " ")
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

func (t Tensor) formatItems() []string {
	switch t.dtype {
	case Int8:
		return formatEach(t, sprint[int8])
	case Int16:
		return formatEach(t, sprint[int16])
	case Int32:
		return formatEach(t, sprint[int32])
	case Int64:
		return formatEach(t, sprint[int64])
	case Uint8:
		return formatEach(t, sprint[uint8])
	case Uint16:
		return formatEach(t, sprint[uint16])
	case Uint32:
		return formatEach(t, sprint[uint32])
	case Uint64:
		return formatEach(t, sprint[uint64])
	case Float16:
		return formatEach(t, func(f F16) string { return sprint(float32(f.Float64())) })
	case BFloat16:
		return formatEach(t, func(f BF16) string { return sprint(float32(f.Float64())) })
	case Float32:
		return formatEach(t, sprint[float32])
	case Float64:
		return formatEach(t, sprint[float64])
	case Complex64:
		return formatEach(t, sprint[complex64])
	case Complex128:
		return formatEach(t, sprint[complex128])
	case Bool:
		return formatEach(t, strconv.FormatBool)
	case String:
		return formatEach(t, strconv.Quote)
	case Variant:
		return formatEach(t, Optional.String)
	}
	return nil
}

func sprint[T Value](item T) string { return fmt.Sprint(item) }

func formatEach[T Value](t Tensor, format func(T) string) []string {
	items, _ := Items[T](t) // the caller has matched T to the dtype
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return texts
}
