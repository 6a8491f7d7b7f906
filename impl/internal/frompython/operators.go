package frompython

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

// truth returns bool(v), if that is known now.
func (m *machine) truth(v value) (truth, ok bool) {
	switch v := number(m.current(v)).(type) {
	case none:
		return false, true
	case integer:
		return v.Sign() != 0, true
	case float:
		return v != 0, true
	case *expr, *array, *partialShape, *unknown, module, method:
		return false, false
	case *dict:
		return len(v.keys) > 0, !v.table
	}
	n, counted := length(v)
	return !counted || n > 0, true
}

// number returns a bool or a constant integer scalar as an integer, and any other value as it is.
func number(v value) value {
	switch v := v.(type) {
	case boolean:
		return intOf(kernel.Bit(bool(v)))
	case *expr:
		if v.IsConstant() && v.IsInteger() {
			return intOf(v.Constant.IntAt(0))
		}
	}
	return v
}

func asInt64(v value) (int64, bool) {
	if n, ok := number(v).(integer); ok && n.IsInt64() {
		return n.Int64(), true
	}
	return 0, false
}

func asFloat(v value) (float64, bool) {
	switch v := number(v).(type) {
	case integer:
		f, _ := v.Float64()
		return f, true
	case float:
		return float64(v), true
	}
	return 0, false
}

// choose evaluates "yes if test else no".
func (m *machine) choose(at python.Pos, test value, yes, no func() value) value {
	if truth, ok := m.truth(test); ok && truth {
		return yes()
	} else if ok {
		return no()
	}
	// Either side may run, and may read a dataset or use up a seed.
	u := cmp.Or(unknownOf(at, test), unknownAt(at, "sluice cannot decide the condition"))
	var sides [2]value
	m.perhaps(u, func() { sides = [2]value{yes(), no()} })
	if e, ok := test.(*expr); ok && m.isTracing() {
		return m.conditional(at, e, sides[0], sides[1])
	}
	u = u.holding(sides[:]...)
	u.dataset = slices.ContainsFunc(sides[:], seemsDataset)
	return u
}

func (m *machine) unary(at python.Pos, op string, v value) value {
	if u := unknownOf(at, v); u != nil {
		return u.derived()
	}
	if op != "not" && v == (none{}) {
		problem.Fail(at, "%q does not take None", op)
	}
	if truth, ok := m.truth(v); ok && op == "not" {
		return boolean(!truth)
	}
	switch e, isTensor := v.(*expr); {
	case op == "*" || op == "**":
		return unknownAt(at, "sluice does not unpack here")
	case is[*list](v) || op == "+" && isTensor && !e.numpy:
		return unknownAt(at, "sluice does not evaluate %q for %s", op, v.kind())
	case isTensor && e.DType == tensor.Bool && (op == "~" || op == "not"):
		return m.binary(at, "^", e, boolean(true))
	case op == "not":
		return unknownAt(at, "sluice cannot decide the condition")
	case op == "~":
		return m.binary(at, "-", intOf(-1), v)
	case op == "-":
		return m.binary(at, "*", intOf(-1), v)
	}
	return m.binary(at, "*", intOf(1), v)
}

// comparisons has the results for less, equal and greater.
var comparisons = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "==": {false, true, false},
	">": {false, false, true}, ">=": {false, true, true}, "!=": {true, false, true},
}

func (m *machine) binary(at python.Pos, op string, a, b value) value {
	if op == "in" || op == "not in" {
		found := m.contains(at, b, a)
		if op == "not in" {
			return m.unary(at, "not", found)
		}
		return found
	}
	result := m.arithmetic(at, op, a, b)
	if u, ok := result.(*unknown); ok && m.isTracing() && op != "is" && op != "is not" && (isElement(a) || isElement(b)) {
		u = u.derived()
		u.computed = true
		return u
	}
	if _, isNumber := asFloat(b); isNumber && slices.Contains([]string{"+", "-", "*", "/"}, op) && !isListOfRows(a) {
		return withRowsOf(a, result)
	}
	return result
}

// isElement reports whether v is a tensor of the function that is being traced.
func isElement(v value) bool {
	e, isTensor := v.(*expr)
	u, isUnknown := v.(*unknown)
	return isTensor && !e.IsConstant() || isUnknown && (u.computed || u.layout != nil)
}

func (m *machine) contains(at python.Pos, all, v value) value {
	if whole, ok := all.(text); ok {
		if part, ok := v.(text); ok {
			m.Step(at, int64(len(whole))/256)
			return boolean(strings.Contains(string(whole), string(part)))
		}
	}
	if e, ok := all.(*expr); ok && e.series {
		return unknownAt(at, "sluice does not know the labels of a column")
	}
	items, u := m.items(at, all)
	if u != nil {
		m.loopOver(at, all, false)
		return u.derived()
	}
	for _, item := range items {
		if equal, ok := m.truth(m.arithmetic(at, "==", v, item)); !ok {
			return cmp.Or(unknownOf(at, v), unknownAt(at, "sluice cannot decide the condition")).derived()
		} else if equal {
			return boolean(true)
		}
	}
	return boolean(false)
}

func (m *machine) arithmetic(at python.Pos, op string, a, b value) value {
	if u := cmp.Or(unknownOf(at, a), unknownOf(at, b)); u != nil {
		return u.derived()
	}
	bools, anyNone := is[boolean](a) && is[boolean](b), is[none](a) || is[none](b)
	if (bools || anyNone) && slices.Contains([]string{"is", "is not", "==", "!="}, op) {
		return boolean((a == b) == (op == "is" || op == "=="))
	}
	x, xTensor := a.(*expr)
	y, yTensor := b.(*expr)
	if m.setting.Graph && (xTensor && !x.numpy || yTensor && !y.numpy) && (op == "==" || op == "!=") {
		m.doubt(problem.Remark(at, "in a tf.Graph, %s asks whether two tensors are the same object: tf.equal and tf.not_equal compare values", op))
		return boolean((a == b) == (op == "=="))
	}
	// Where the result is a float, a NumPy integer acts as one of Python's does.
	asNumbers := (is[float](a) || is[float](b) || op == "/") && (!xTensor || x.numpy && x.IsInteger()) && (!yTensor || y.numpy && y.IsInteger())
	if op == "*" && (xTensor && isNumPyScalar(x) && is[*list](b) || yTensor && isNumPyScalar(y) && is[*list](a)) {
		return unknownAt(at, "sluice does not repeat a list by one of NumPy's numbers")
	}
	if (xTensor || yTensor) && !asNumbers {
		return m.tensorBinary(at, op, a, b)
	}
	if i, ok := number(a).(integer); ok {
		if j, ok := number(b).(integer); ok {
			return m.integerBinary(at, op, i.Int, j.Int, bools)
		}
	}
	f, fOK := asFloat(a)
	if g, ok := asFloat(b); ok && fOK {
		if _, compares := comparisons[op]; compares && f == g && math.Abs(f) >= 1<<53 {
			return unknownAt(at, "sluice does not compare numbers that a float cannot tell apart")
		}
		return floatBinary(at, op, f, g)
	}
	if anyNone {
		problem.Fail(at, "%q does not take None", op)
	}
	return m.sequenceBinary(at, op, a, b)
}

func isNumPyScalar(e *expr) bool { return e.numpy && e.Shape.Rank() == 0 }

var bigOperations = map[string]func(z, x, y *big.Int) *big.Int{
	"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "&": (*big.Int).And, "|": (*big.Int).Or, "^": (*big.Int).Xor,
}

func (m *machine) integerBinary(at python.Pos, op string, x, y *big.Int, bools bool) value {
	if results, ok := comparisons[op]; ok {
		return boolean(results[x.Cmp(y)+1])
	}
	tooLong := func() { problem.Fail(at, "the number is longer than the limit of %d bits", python.MaxBits) }
	z := new(big.Int)
	switch op {
	case "+", "-", "*", "&", "|", "^":
		bigOperations[op](z, x, y)
	case "/", "//", "%":
		if y.Sign() == 0 {
			problem.Fail(at, "division by zero")
		}
		if op == "/" {
			f, _ := new(big.Rat).SetFrac(x, y).Float64()
			return float(f)
		}
		_, rest := z.QuoRem(x, y, new(big.Int))
		if rest.Sign() == -y.Sign() { // Python rounds down
			z.Sub(z, big.NewInt(1))
			rest.Add(rest, y)
		}
		if op == "%" {
			z = rest
		}
	case "**":
		if y.Sign() < 0 {
			return unknownAt(at, "sluice does not evaluate a negative exponent")
		}
		if !y.IsInt64() || y.Int64() > python.MaxBits/int64(max(x.BitLen()-1, 1)) {
			tooLong()
		}
		z.Exp(x, y, nil)
	case "<<", ">>":
		if !y.IsUint64() || y.Uint64() > python.MaxBits {
			tooLong()
		}
		if z.Rsh(x, uint(y.Uint64())); op == "<<" {
			z.Lsh(x, uint(y.Uint64()))
		}
	default:
		return unknownAt(at, "sluice does not evaluate %q for integers", op)
	}
	if z.BitLen() > python.MaxBits {
		tooLong()
	}
	if bools && strings.Contains("&|^", op) {
		return boolean(z.Sign() != 0)
	}
	m.Step(at, int64(z.BitLen()/256))
	m.Allocate(at, int64(z.BitLen()/64), 8)
	return integer{z}
}

// floatBinary has the operations whose results are the same on every machine.
func floatBinary(at python.Pos, op string, x, y float64) value {
	if results, ok := comparisons[op]; ok && !math.IsNaN(x) && !math.IsNaN(y) {
		return boolean(results[cmp.Compare(x, y)+1])
	}
	switch {
	case op == "+":
		return float(x + y)
	case op == "-":
		return float(x - y)
	case op == "*":
		return float(x * y)
	case op == "/" && y == 0:
		problem.Fail(at, "division by zero")
	case op == "/":
		return float(x / y)
	}
	return unknownAt(at, "sluice does not evaluate %q for floats", op)
}

func (m *machine) sequenceBinary(at python.Pos, op string, a, b value) value {
	switch a := a.(type) {
	case text:
		t, isText := b.(text)
		if results, ok := comparisons[op]; ok && isText {
			m.Step(at, int64(len(a))/256)
			return boolean(results[cmp.Compare(a, t)+1])
		}
		if op == "+" && isText {
			m.Allocate(at, int64(len(a)+len(t)), 1)
			return a + t
		}
	case *list:
		if a.lazy {
			break
		}
		if l, ok := b.(*list); ok && op == "+" && l.tuple == a.tuple && !l.lazy {
			m.Allocate(at, int64(len(a.items)+len(l.items)), bytesPerValue)
			return &list{items: slices.Concat(a.items, l.items), tuple: a.tuple, lookalike: a.lookalike || l.lookalike}
		}
		if n, ok := asInt64(b); ok && op == "*" {
			m.Allocate(at, max(n, 0), int64(max(len(a.items), 1))*bytesPerValue)
			return &list{items: slices.Repeat(a.items, int(max(n, 0))), tuple: a.tuple}
		}
	}
	return unknownAt(at, "sluice does not evaluate %q for %s and %s", op, a.kind(), b.kind())
}
