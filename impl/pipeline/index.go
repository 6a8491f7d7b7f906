package pipeline

import (
	"cmp"
	"math"
	"math/big"
	"unicode/utf8"

	"github.com/sluice/sluice/impl/internal/python"
)

// length returns len(v) for anything but a dataset.
func length(v value) (n int64, ok bool) {
	switch v := v.(type) {
	case *list:
		return int64(len(v.items)), true
	case *dict:
		if v.table && len(v.keys) > 0 {
			return length(v.values[v.keys[0]])
		}
		return int64(len(v.keys)), true
	case *array:
		return v.rows.size, true
	case *span:
		return v.size, true
	case text:
		return int64(utf8.RuneCountInString(string(v))), true
	case *expr:
		if dims := v.Shape.Dims(); len(dims) > 0 && dims[0] >= 0 {
			return int64(dims[0]), true
		}
	}
	return 0, false
}

func (m *machine) index(n *python.Index, in *scope) value {
	of := m.evaluate(n.Of, in)
	if s, ok := n.Key.(*python.Slice); ok {
		return m.slice(s, of, in)
	}
	if keys, ok := n.Key.(*python.Sequence); ok && keys.Tuple {
		return m.indexColumns(keys, of, in)
	}
	key := m.evaluate(n.Key, in)
	if s, ok := of.(*partialShape); ok {
		if i, ok := asInt64(key); ok && i == 0 {
			return intOf(s.rows)
		}
	}
	if positions, ok := key.(*expr); ok && positions.Shape.Rank() == 1 {
		return m.gather(n.Pos, of, positions)
	}
	if u := cmp.Or(unknownOf(n.Pos, of), m.unknownIn(n.Pos, key)); u != nil {
		return u.derived()
	}
	if d, ok := of.(*dict); ok {
		name, isText := key.(text)
		if !isText && d.table {
			return unknownAt(n.Pos, "sluice takes only single columns of a DataFrame")
		}
		if d.values[string(name)] == nil {
			fail(n.Pos, "the dict has no key %.40q", name)
		}
		return d.values[string(name)]
	}
	if i, ok := asInt64(key); ok {
		if e, ok := of.(*expr); ok {
			return m.row(n.Pos, e, i)
		}
		size, counted := length(of)
		if counted && (i < -size || i >= size) {
			fail(n.Pos, "the index %d is out of range", i)
		}
		if i < 0 {
			i += size
		}
		switch of := of.(type) {
		case *list:
			return of.items[i]
		case *span:
			return intOf(of.item(i))
		}
	}
	return unknownAt(n.Pos, "sluice does not index %s with %s", of.kind(), key.kind())
}

// A cut is a slice's start, stop and step. A bound that is left out is nil.
type cut struct {
	start, stop *int64
	step        int64
}

// of returns the positions that c picks out of size items.
func (c cut) of(size int64) *span {
	lowest, highest := int64(0), size
	from, to := lowest, highest
	if c.step < 0 {
		lowest, highest = -1, size-1
		from, to = highest, lowest
	}
	clamp := func(bound *int64, fallback int64) int64 {
		switch {
		case bound == nil:
			return fallback
		case *bound < 0:
			return max(*bound+size, lowest)
		}
		return min(*bound, highest)
	}
	return newSpan(python.Pos{}, clamp(c.start, from), clamp(c.stop, to), c.step)
}

func (m *machine) slice(s *python.Slice, of value, in *scope) value {
	if a, ok := of.(*array); ok {
		return a.with(m.slice(s, a.rows, in))
	}
	u := unknownOf(s.Pos, of)
	bound := func(n python.Node) *int64 {
		if n == nil {
			return nil
		}
		v := m.evaluate(n, in)
		if i, ok := asInt64(v); ok {
			return &i
		} else if v != (none{}) {
			u = cmp.Or(u, unknownOf(s.Pos, v), unknownAt(s.Pos, "sluice does not slice with %s", v.kind()))
		}
		return nil
	}
	c := cut{bound(s.Start), bound(s.Stop), 1}
	if step := bound(s.Step); step != nil {
		c.step = *step
	}
	if u != nil {
		return u.derived()
	} else if c.step == 0 {
		fail(s.Pos, "a slice's step cannot be 0")
	}
	switch of := of.(type) {
	case *span:
		picked := c.of(of.size)
		return &span{at: s.Pos, start: of.item(picked.start), step: of.step * c.step, size: picked.size}
	case *list:
		picked, l := c.of(int64(len(of.items))), &list{tuple: of.tuple}
		m.allocate(s.Pos, picked.size, bytesPerValue)
		for i := range picked.size {
			l.items = append(l.items, of.items[picked.item(i)])
		}
		return l
	case *expr:
		if of.Shape.Rank() > 0 {
			return m.rows(s.Pos, of, c)
		}
	}
	return unknownAt(s.Pos, "sluice does not slice %s", of.kind())
}

func newSpan(at python.Pos, start, stop, step int64) *span {
	if step == 0 {
		fail(at, "step must be a non-zero integer.")
	}
	// The size is the ceiling of (stop-start)/step.
	size := new(big.Int).Sub(big.NewInt(stop), big.NewInt(start))
	size.Add(size, big.NewInt(step-int64(cmp.Compare(step, 0)))).Quo(size, big.NewInt(step))
	if size.Sign() > 0 && !size.IsInt64() {
		return &span{at: at, start: start, step: step, size: math.MaxInt64}
	}
	if size.Sign() < 0 {
		size.SetInt64(0)
	}
	return &span{at: at, start: start, step: step, size: size.Int64()}
}
