package describe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/spec/tensor"
)

// How much is shown of each thing that can be long.
const (
	shownComponents = 4
	shownItems      = 8
	shownBytes      = 32 // of a string
	shownNesting    = 2  // of optionals, away from the focus
)

// A focus is the place that must be shown: the index of a component and then of
// one of its items, followed by an offset if that is a string, or by another
// focus if it is an optional. It may stop short, and nil means the start.
type focus []int

// split returns the index that f picks among n things, and the focus within
// that thing.
func (f focus) split(n int) (int, focus) {
	if len(f) == 0 {
		return 0, nil
	}
	return min(f[0], n), f[1:]
}

// firstDifference returns where a and b first differ, or nil if they do not.
func firstDifference(a, b []tensor.Tensor) focus {
	common := min(len(a), len(b))
	k := firstWhere(common, func(k int) bool { return !a[k].Equal(b[k]) })
	switch {
	case k == len(a) && k == len(b):
		return nil
	case k == common || a[k].DType() != b[k].DType():
		return focus{k}
	}
	s, t := flatten(a[k]), flatten(b[k])
	common = min(s.Len(), t.Len())
	i := firstWhere(common, func(i int) bool { return !s.Row(i).Equal(t.Row(i)) })
	if i == common {
		return focus{k, i}
	}
	switch s.DType() {
	case tensor.String:
		x, y := item[string](s, i), item[string](t, i)
		return focus{k, i, firstWhere(min(len(x), len(y)), func(j int) bool { return x[j] != y[j] })}
	case tensor.Variant:
		x, y := item[tensor.Optional](s, i), item[tensor.Optional](t, i)
		return slices.Concat(focus{k, i}, firstDifference(x.Components(), y.Components()))
	}
	return focus{k, i}
}

// firstWhere returns the least i below n for which holds is true, or else n.
func firstWhere(n int, holds func(i int) bool) int {
	for i := range n {
		if holds(i) {
			return i
		}
	}
	return n
}

// flatten returns t's items as a vector.
func flatten(t tensor.Tensor) tensor.Tensor {
	switch t.DType() {
	case tensor.String:
		items, _ := tensor.Items[string](t)
		return tensor.Vector(items...)
	case tensor.Variant:
		items, _ := tensor.Items[tensor.Optional](t)
		return tensor.Vector(items...)
	}
	flat, _ := tensor.FromBytes(t.DType(), tensor.Shape{t.Len()}, t.Bytes()) // fails only for the zero Tensor
	return flat
}

// item returns item i of a vector that is known to hold Ts.
func item[T tensor.Value](vector tensor.Tensor, i int) T {
	value, _ := tensor.Item[T](vector.Row(i))
	return value
}

// around returns the bounds of at most size things, out of n, that surround i.
func around(i, size, n int) (from, to int) {
	from = max(0, min(i-size/2, n-size))
	return from, min(n, from+size)
}

// window describes the few of n things that surround the focus, and says how
// many it leaves out on each side.
func window(n, size int, at focus, separator string, describe func(i int, at focus) string) string {
	centre, within := at.split(n)
	from, to := around(centre, size, n)
	var parts []string
	if from > 0 {
		parts = append(parts, fmt.Sprintf("...(%d)", from))
	}
	for i := from; i < to; i++ {
		if i == centre {
			parts = append(parts, describe(i, within))
		} else {
			parts = append(parts, describe(i, nil))
		}
	}
	if to < n {
		parts = append(parts, fmt.Sprintf("...(%d)", n-to))
	}
	return strings.Join(parts, separator)
}

// tensors describes a list of tensors that lies inside depth optionals.
func tensors(list []tensor.Tensor, at focus, depth int) string {
	return window(len(list), shownComponents, at, ", ", func(k int, at focus) string {
		t, flat := list[k], flatten(list[k])
		items := window(t.Len(), shownItems, at, " ", func(i int, at focus) string { return itemText(flat, i, at, depth) })
		switch {
		case t.DType() == tensor.Int64 && t.Rank() == 0:
			return items
		case t.DType() == tensor.Int64 && t.Rank() == 1:
			return "[" + items + "]"
		case t.Rank() == 0:
			return fmt.Sprintf("%v{%s}", t.DType(), items)
		}
		return fmt.Sprintf("%v%v{%s}", t.DType(), t.Shape(), items)
	})
}

func itemText(vector tensor.Tensor, i int, at focus, depth int) string {
	switch vector.DType() {
	case tensor.String:
		s := item[string](vector, i)
		centre, _ := at.split(len(s))
		from, to := around(centre, shownBytes, len(s))
		text := strconv.Quote(s[from:to])
		if from > 0 {
			text = "..." + text
		}
		if to < len(s) {
			text += "..."
		}
		return text
	case tensor.Variant:
		o := item[tensor.Optional](vector, i)
		switch {
		case !o.HasValue():
			return "none"
		case len(at) == 0 && depth >= shownNesting:
			return "some(...)"
		}
		return "some(" + tensors(o.Components(), at, depth+1) + ")"
	}
	// A scalar prints as 7 or as float32{0.5}.
	return strings.Trim(strings.TrimPrefix(vector.Row(i).String(), vector.DType().String()), "{}")
}
