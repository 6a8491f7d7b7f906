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
	s, t := a[k], b[k]
	common = min(s.Len(), t.Len())
	i := firstWhere(common, func(i int) bool { return s.FormatItem(i) != t.FormatItem(i) })
	if i == common {
		return focus{k, i}
	}
	switch s.DType() {
	case tensor.String:
		x, y := s.StringAt(i), t.StringAt(i)
		return focus{k, i, firstWhere(min(len(x), len(y)), func(j int) bool { return x[j] != y[j] })}
	case tensor.Variant:
		return slices.Concat(focus{k, i}, firstDifference(s.OptionalAt(i).Components(), t.OptionalAt(i).Components()))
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
		t := list[k]
		return t.FormatAround(window(t.Len(), shownItems, at, " ", func(i int, at focus) string { return itemText(t, i, at, depth) }))
	})
}

func itemText(t tensor.Tensor, i int, at focus, depth int) string {
	switch t.DType() {
	case tensor.String:
		s := t.StringAt(i)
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
		o := t.OptionalAt(i)
		switch {
		case !o.HasValue():
			return "none"
		case len(at) == 0 && depth >= shownNesting:
			return "some(...)"
		}
		return "some(" + tensors(o.Components(), at, depth+1) + ")"
	}
	return t.FormatItem(i)
}
