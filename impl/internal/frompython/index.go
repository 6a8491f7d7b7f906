package frompython

import (
	"cmp"
	"unicode/utf8"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

// length returns len(v) for anything but a dataset.
func length(v value) (n int64, ok bool) {
	switch v := v.(type) {
	case *list:
		return int64(len(v.items)), !v.lazy
	case *dict:
		if v.table && len(v.keys) > 0 {
			return length(v.values[v.keys[0]])
		}
		return int64(len(v.keys)), true
	case *array:
		return v.rows.Size, true
	case *span:
		return v.Size, true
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
	return m.item(n.Pos, m.current(of), key)
}

// item is of[key].
func (m *machine) item(at python.Pos, of, key value) value {
	i, isInteger := asInt64(key)
	if s, ok := of.(*partialShape); ok && isInteger && i == 0 {
		return intOf(s.rows.Size)
	}
	if u := cmp.Or(unknownOf(at, of), m.unknownIn(at, key)); u != nil {
		return u.derived()
	}
	picks, keyIsTensor := key.(*expr)
	if e, isTensor := of.(*expr); keyIsTensor && picks.Shape.Rank() == 1 && (isData(of) || isTensor && e.IsConstant() && picks.DType == tensor.Bool && rowsOf(e) != nil) {
		return m.gather(at, of, picks)
	}
	switch of := of.(type) {
	case *dict:
		name, isText := key.(text)
		if !isText {
			break
		} else if d := of.values[string(name)]; d != nil {
			m.release(everything)
			return d
		}
		problem.Fail(at, "the dict has no key %.40q", name)
	case *expr:
		if isInteger && !is[boolean](key) && !of.series || keyIsTensor && !of.numpy {
			return orUnknown(func() value {
				return m.computed(m.opsAt(at).Row(m.convert(at, of, 0).Tensor, m.convert(at, key, 0).Tensor), of.numpy)
			})
		}
	case *list, *span:
		size, counted := length(of)
		if !isInteger || !counted {
			break
		} else if i < -size || i >= size {
			problem.Fail(at, "the index %d is out of range", i)
		} else if i < 0 {
			i += size
		}
		m.release(everything)
		if l, ok := of.(*list); ok {
			return l.items[i]
		}
		return intOf(of.(*span).Item(i))
	}
	return unknownAt(at, "sluice does not index %s with %s", of.kind(), key.kind())
}

func (m *machine) slice(s *python.Slice, of value, in *scope) value {
	if a, ok := of.(*array); ok {
		return a.with(m.slice(s, a.rows, in))
	}
	var u *unknown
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
	from, to, step := bound(s.Start), bound(s.Stop), *cmp.Or(bound(s.Step), new(int64(1)))
	first, last := traced.OpenBounds(step)
	start, stop := *cmp.Or(from, &first), *cmp.Or(to, &last)
	if u = cmp.Or(unknownOf(s.Pos, m.current(of)), u); u != nil {
		return u.derived()
	} else if step == 0 {
		problem.Fail(s.Pos, "a slice's step cannot be 0")
	}
	switch of := of.(type) {
	case *span:
		picked := traced.Cut(of.Size, start, stop, step)
		return &span{at: s.Pos, Span: traced.Span{Start: of.Item(picked.Start), Step: of.Step * step, Size: picked.Size}}
	case *list:
		if of.lazy {
			break
		}
		picked, l := traced.Cut(int64(len(of.items)), start, stop, step), &list{tuple: of.tuple, lookalike: of.lookalike}
		m.Allocate(s.Pos, picked.Size, bytesPerValue)
		for i := range picked.Size {
			l.items = append(l.items, of.items[picked.Item(i)])
		}
		return l
	case *expr:
		return orUnknown(func() value {
			x := m.convert(s.Pos, of, 0).Tensor
			rows := m.computed(m.opsAt(s.Pos).Rows(x, traced.Integer(tensor.Int64, start), traced.Integer(tensor.Int64, stop), step), of.numpy)
			rows.series = of.series
			return rows
		})
	}
	return unknownAt(s.Pos, "sluice does not slice %s", of.kind())
}
