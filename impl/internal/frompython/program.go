// Package frompython evaluates a tf.data program as far as it has to, and gives
// the plan of its datasets. The text is never run as code.
//
// What it cannot work out becomes an unknown value, which is an error only where
// the order depends on it. Code that it does not know is taken to do all that it
// could: see effects.go.
package frompython

import (
	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

var start = python.Pos{Line: 1, Column: 1}

// Load evaluates a program. The roots of the plan are the named variables or, if
// there are no names, the last dataset. fit says that Keras will ask for their lengths.
func Load(text string, s plan.Setting, fit bool, names []string) (_ *plan.Plan, err error) {
	defer problem.Catch(&err)
	program, m := python.Parse(text), newMachine(s)
	m.run(program)

	var roots []candidate
	for _, name := range names {
		if _, ok := m.globals.names[name]; !ok {
			problem.Fail(start, "the program has no variable %.60q to read", name)
		}
		roots = append(roots, m.assigned[name])
	}
	if len(names) == 0 {
		if u := unknownOf(m.lastValue.at, m.lastValue.value); u != nil && m.result.value == nil {
			u.refuseIfDoubted()
			problem.GiveUp(u.At, "%s, and so the program makes no dataset. Start one with range, from_tensor_slices or another source", u.Why)
		} else if m.result.value == nil {
			problem.Fail(start, "the program makes no dataset: start one with range, from_tensor_slices or another source of tf.data.Dataset")
		}
		if u, ok := m.rival.value.(*unknown); ok {
			m.doubt(problem.Assumption(m.rival.at, "it is not", "this value may be the dataset to print, but %s. Name the dataset in the last line", u.Why))
		}
		roots = []candidate{m.result}
	}
	p, uses := &plan.Plan{Builder: m.Builder}, 0
	for _, root := range roots {
		n := m.dataset(root.at, root.value)
		if fit {
			m.checkCounted(root.at, n)
		}
		p.Roots, uses = append(p.Roots, n), max(uses, root.uses)
	}
	p.Uses, p.LaterUses, p.Doubts = m.uses[:uses], m.uses[uses:], m.doubts
	return p, nil
}

// Values evaluates a program, and then its last line again and again, until yield returns
// false or there is an error. That line must give a tensor. The setting weighs the doubts about each.
func Values(text string, s plan.Setting, yield func(tensor.Tensor) bool) (err error) {
	defer problem.Catch(&err)
	program := python.Parse(text)
	if len(program) == 0 {
		problem.Fail(start, "there is no expression")
	}
	m, last := newMachine(s), program[len(program)-1]
	m.nearEnough = true
	if s, ok := last.(*python.Assign); ok && !s.Augmented {
		last = s.Value
	}
	m.run(program[:len(program)-1])
	for spent := m.Budget; ; m.Budget, m.operands = spent, nil {
		t := m.tensorValue(last)
		if err := s.Weigh(m.doubts...); err != nil || !yield(t) {
			return err
		}
	}
}

func (m *machine) tensorValue(n python.Node) tensor.Tensor {
	v := m.evaluate(n, m.globals)
	if u := m.unknownIn(n.At(), v); u != nil {
		u.refuseIfDoubted()
		problem.GiveUp(u.At, "%s. It evaluates tf.random.uniform, normal, shuffle, stateless_uniform and stateless_normal", u.Why)
	}
	if is[dataset](v) {
		problem.Fail(n.At(), "got a dataset, want a tensor: sluice order reads datasets")
	}
	return m.convert(n.At(), v, 0).Constant
}
