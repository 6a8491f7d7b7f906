package frompython

import (
	"maps"
	"slices"

	"github.com/sluice/sluice/impl/internal/problem"
)

// aliases follows which values may have changed, and under which other names.
type aliases struct {
	spoilt    map[value]*unknown // lists, arrays and objects that have changed in a way that sluice does not follow
	suspected map[value]*unknown // those that unknown code may have changed
	views     map[value][]value  // the values that change with each

	// operands has, from mark on, what the expression that is being evaluated has
	// taken in. If its result is unknown, that may hold any of them.
	operands []value
	mark     int
}

// isMutable reports whether v can change in place. A range can, since it may stand in for data.
func isMutable(v value) bool {
	switch v := v.(type) {
	case *list:
		return !v.tuple || v.lazy
	case *expr:
		return v.numpy && v.Shape.Rank() > 0
	case *dict, *span, *array, *options, *namespace:
		return true
	}
	return false
}

// isInert reports whether code can neither change v, nor get at anything else through it.
func isInert(v value) bool {
	switch v := v.(type) {
	case nil, none, boolean, integer, float, text, dtype:
		return true
	case *expr:
		return !isMutable(v)
	case *unknown:
		return v == nil || !v.foreign && len(v.holds) == 0
	}
	return false
}

// current returns v, or an unknown if v may have changed.
func (m *machine) current(v value) value {
	if len(m.spoilt)+len(m.suspected) == 0 || !isMutable(v) {
		return v
	}
	if u := m.spoilt[v]; u != nil {
		return u
	}
	if by := m.suspected[v]; by != nil {
		return m.doubted(v, problem.Assumption(by.At, "it does not", "%s, and that code may change %s that it can get at", by.Why, v.kind()))
	}
	return v
}

// spoil notes that v has changed, and its views with it.
func (m *machine) spoil(v value, by *unknown) { m.markWithViews(m.spoilt, v, by) }

func (m *machine) markWithViews(marks map[value]*unknown, v value, by *unknown) {
	for pending := []value{v}; len(pending) > 0; pending = pending[1:] {
		if v := pending[0]; isMutable(v) && marks[v] == nil {
			m.forgotten[by.At] = true
			marks[v], pending = by.holding(v), append(pending, m.views[v]...)
		}
	}
}

// view notes that a change of base shows in v.
func (m *machine) view(at problem.Place, base, v value) {
	if isMutable(base) && base != v {
		m.Allocate(at, 1, bytesPerValue)
		m.views[base] = append(m.views[base], v)
	}
}

// share notes that a change of either shows in the other.
func (m *machine) share(at problem.Place, a, b value) {
	m.view(at, a, b)
	m.view(at, b, a)
}

// changes is called before a list, a dict or an object is changed in a way that
// sluice follows. If the code may not run, it spoils v instead, and returns false.
func (m *machine) changes(at problem.Place, v value) bool {
	if m.perhapsNot != nil {
		m.spoil(v, unknownAt(at, "%s is changed by code that may not run, or may run many times", v.kind()))
		return false
	}
	for _, view := range m.views[v] {
		m.spoil(view, unknownAt(at, "%s is changed while it is being gone through", v.kind()))
	}
	delete(m.views, v)
	return true
}

// release takes values out of the operands: the result has nothing in common with them.
func (m *machine) release(released func(value) bool) {
	m.operands = m.operands[:m.mark+len(slices.DeleteFunc(m.operands[m.mark:], released))]
}

// openOperands starts the operands of an expression, until the function that it returns is called.
func (m *machine) openOperands() (done func()) {
	before := m.mark
	m.mark = len(m.operands)
	return func() { m.operands, m.mark = m.operands[:m.mark], before }
}

func everything(value) bool { return true }

// isData reports whether v is an array, or stands in for one.
func isData(v value) bool { return isMutable(v) && rowsOf(v) != nil }

// tie returns the result of an expression, with what it may have in common with the
// operands. An array is taken to be a view of them if views is set.
func (m *machine) tie(at problem.Place, result value, views bool) value {
	operands := m.operands[m.mark:]
	if u, ok := result.(*unknown); ok && len(operands) > 0 {
		m.Allocate(at, int64(len(operands))+4, 16)
		tied := *u
		tied.holds = append([]value{u}, operands...)
		return &tied
	}
	if views && isData(result) {
		for _, operand := range m.reach(at, operands...) {
			if isData(operand) {
				m.share(at, result, operand)
			}
		}
	}
	return result
}

// reach returns all that code can get at with the values in hand: they themselves,
// what they hold, and the variables that their functions name.
func (m *machine) reach(at problem.Place, values ...value) (reached []value) {
	seen := make(map[value]bool)
	add := func(values ...value) {
		m.Step(at, 1+int64(len(values))/8)
		for _, v := range values {
			if !isInert(v) && !seen[v] {
				seen[v], reached = true, append(reached, v)
			}
		}
	}
	add(values...)
	for i := 0; i < len(reached); i++ {
		switch v := reached[i].(type) {
		case *list:
			add(v.items...)
		case *dict:
			for _, key := range v.keys {
				add(v.values[key])
			}
		case *unknown:
			add(v.holds...)
		case *array:
			add(v.why)
		case method:
			add(v.of)
		case *closure:
			for _, name := range v.Mentions {
				add(v.scope.find(name))
			}
			for _, p := range v.Params {
				add(v.defaults[p.Name])
			}
		case *namespace:
			for _, name := range slices.Sorted(maps.Keys(v.names)) {
				add(v.names[name])
			}
			if v.class != nil {
				add(v.class)
			}
		case *bound:
			add(v.function)
			for _, arg := range v.args {
				add(arg.value)
			}
		}
	}
	return reached
}
