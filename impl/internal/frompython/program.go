// Package frompython evaluates a tf.data program as far as it has to, and gives
// the plan of its datasets. The text is never run as code.
//
// What it cannot work out becomes an unknown value, which is an error only where
// the order depends on it. Code that it does not know is taken to do all that it
// could: see effects.go.
package frompython

import (
	"iter"
	"slices"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/seeds"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Config says in what setting a program runs.
type Config struct {
	Seeds  *seeds.Seeds // advanced as Python's state would be; nil for no global seed
	Graph  bool         // the ops are made in a tf.Graph
	Fit    bool         // Keras will ask for the datasets' lengths
	Assume bool         // a value that is in doubt is used, and not unknown
}

var start = python.Pos{Line: 1, Column: 1}

func parse(text string) ([]python.Node, error) {
	program, err := python.Parse(text)
	if err != nil {
		return nil, status.Errorf(status.InvalidArgument, "%w", err)
	}
	return program, nil
}

// Load evaluates a program. The roots of the plan are the named variables or, if
// there are no names, the last dataset.
func Load(text string, c Config, names []string) (p *plan.Plan, err error) {
	program, err := parse(text)
	if err != nil {
		return nil, err
	}
	m := newMachine(c)
	err = problem.Guard(func() {
		m.run(program)
		p = m.plan(names)
	})
	return p, err
}

func (m *machine) plan(names []string) *plan.Plan {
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
			problem.GiveUp(u.at, "%s, and so the program makes no dataset. Start one with range, from_tensor_slices or another source", u.why)
		} else if m.result.value == nil {
			problem.Fail(start, "the program makes no dataset: start one with range, from_tensor_slices or another source of tf.data.Dataset")
		}
		if u, ok := m.rival.value.(*unknown); ok {
			m.doubt(problem.Assumption(m.rival.at, "it is not", "this value may be the dataset to print, but %s. Name the dataset in the last line", u.why))
		}
		roots = []candidate{m.result}
	}
	p, uses := &plan.Plan{Builder: m.Builder, Uses: m.uses}, 0
	for _, root := range roots {
		n := m.dataset(root.at, root.value)
		if m.config.Fit {
			m.checkCounted(root.at, n)
		}
		p.Roots, uses = append(p.Roots, n), max(uses, root.uses)
	}
	for i := uses; i < len(p.Uses); i++ {
		p.Uses[i].Later = true
	}
	p.Doubts = m.doubts
	return p
}

// Values evaluates a program, and then its last line again and again. That must give
// a tensor. The policy weighs the doubts about each, and the values end after an error.
func Values(text string, c Config, policy *plan.Policy) iter.Seq2[tensor.Tensor, error] {
	return func(yield func(tensor.Tensor, error) bool) {
		program, err := parse(text)
		if err == nil && len(program) == 0 {
			err = problem.Mistake(start, "there is no expression")
		}
		if err != nil {
			yield(tensor.Tensor{}, err)
			return
		}
		m, last := newMachine(c), program[len(program)-1]
		m.nearEnough = true
		if s, ok := last.(*python.Assign); ok && !s.Augmented {
			last = s.Value
		}
		err = problem.Guard(func() { m.run(slices.Clip(program[:len(program)-1])) })
		for spent := m.Budget; err == nil; m.Budget, m.operands = spent, nil {
			var t tensor.Tensor
			err = problem.Guard(func() {
				t = m.tensorValue(last)
				problem.Check(policy.Weigh(m.doubts...))
			})
			if err == nil && !yield(t, nil) {
				return
			}
		}
		yield(tensor.Tensor{}, err)
	}
}

func (m *machine) tensorValue(n python.Node) tensor.Tensor {
	v := m.evaluate(n, m.globals)
	if u := m.unknownIn(n.At(), v); u != nil {
		u.refuseIfDoubted()
		problem.GiveUp(u.at, "%s. It evaluates tf.random.uniform, normal, shuffle, stateless_uniform and stateless_normal", u.why)
	}
	if _, ok := v.(dataset); ok {
		problem.Fail(n.At(), "got a dataset, want a tensor: sluice order reads datasets")
	}
	return m.convert(n.At(), v, 0).Constant
}
