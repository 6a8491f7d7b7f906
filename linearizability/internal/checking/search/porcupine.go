// Package search looks for an order of a part's steps by trying them on the
// machine. It knows nothing about queues or datasets.
//
// [Porcupine] tries every order, and is the authority. A [Sweep] tries every order
// that could matter, in far less memory, and is tested against it.
package search

import (
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
)

// States is the state that porcupine sees: all the machine's states that one
// order of steps can reach, sorted by hash.
type States []*machine.State

// Model returns the machine as a porcupine model. Its states are [States], and
// its inputs are those of [Operations].
func Model(m *machine.Machine) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return States{new(machine.State)} },
		Step: func(state, input, _ any) (bool, any) {
			var next States
			for _, s := range state.(States) {
				if m.Stop() {
					return false, nil
				}
				next = append(next, m.Next(s, input.(*part.Step))...)
			}
			return len(next) > 0, States(machine.Distinct(next))
		},
		Equal: func(a, b any) bool { return slices.EqualFunc(a.(States), b.(States), (*machine.State).Equal) },
		Hash: func(state any) (h uint64) {
			for _, s := range state.(States) {
				h += s.Hash()
			}
			return h
		},
	}
}

func (ss States) bytes() (n int64) {
	for _, s := range ss {
		n += int64(s.Bytes())
	}
	return n
}

// Operations returns one porcupine operation for each step, whose Input is the
// *part.Step.
func Operations(steps []part.Step) []porcupine.Operation {
	ops := make([]porcupine.Operation, len(steps))
	for i := range steps {
		ops[i] = porcupine.Operation{Input: &steps[i], Call: int64(steps[i].From), Return: int64(steps[i].To)}
	}
	return ops
}

// Porcupine returns the last state of an order that works, or nil if there is
// none. It gives up with an error once the budget is spent.
//
// Porcupine keeps a bit for every operation with each state that it visits, so
// its memory grows with the square of a history's length.
func Porcupine(m *machine.Machine, steps []part.Step, b *budget.Budget) (*machine.State, error) {
	perEntry := int64(len(steps)/8 + 128)
	if perEntry*int64(len(steps)) > b.Memory {
		return nil, budget.ErrMemory
	}
	defer func(stop func() bool) { m.Stop = stop }(m.Stop)
	m.Stop = b.Spend

	end := new(machine.State)
	model := Model(m)
	step, equal := model.Step, model.Equal
	model.Step = func(state, input, output any) (bool, any) {
		ok, next := step(state, input, output)
		if ok {
			b.Memory -= perEntry + next.(States).bytes()
			end = next.(States)[0] // porcupine stops at the step that completes an order
		}
		return ok, next
	}
	model.Equal = func(s, t any) bool {
		same := equal(s, t)
		if same { // porcupine has been here before, and keeps nothing
			b.Memory += perEntry + s.(States).bytes()
		}
		return same
	}
	// Once the budget is spent every step fails, so porcupine unwinds at once,
	// and its failure means nothing.
	if !porcupine.CheckOperations(model, Operations(steps)) {
		return nil, b.Err
	}
	return end, nil
}
