package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/sluice/sluice/linearizability/internal/machine"
	"github.com/sluice/sluice/linearizability/internal/part"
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
			return len(next) > 0, next.normal()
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

// normal sorts the states and drops repeats, in place.
func (ss States) normal() States {
	slices.SortStableFunc(ss, func(a, b *machine.State) int { return cmp.Compare(a.Hash(), b.Hash()) })
	return slices.CompactFunc(ss, (*machine.State).Equal)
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

// A Porcupine is an exhaustive search that can be stopped and taken up again.
//
// Porcupine keeps a bit for every operation with each state that it visits, so
// its memory grows with the square of a history's length. A long history is
// therefore cut at moments that no step's window spans. Each piece is searched
// for all the states that it can end in, and the next starts from those.
type Porcupine struct {
	m      *machine.Machine
	piece  int
	steps  []part.Step // those still to be ordered
	states States      // all that the earlier ones can lead to
}

// NewPorcupine returns the search for an order of steps, in pieces of at least
// the given length.
func NewPorcupine(m *machine.Machine, steps []part.Step, piece int) *Porcupine {
	return &Porcupine{m: m, piece: piece, steps: steps, states: States{new(machine.State)}}
}

// Run returns the last state of an order that works, or nil if there is none.
// It gives up with an error if any one piece takes more than the given number
// of steps or bytes.
func (p *Porcupine) Run(ctx context.Context, work int, memory int64) (*machine.State, error) {
	for len(p.steps) > 0 && len(p.states) > 0 {
		n := cut(p.steps, p.piece)
		states, err := p.search(p.steps[:n], &budget{ctx: ctx, work: work, memory: memory - p.states.bytes()})
		if err != nil {
			return nil, err
		}
		p.steps, p.states = p.steps[n:], states
	}
	if len(p.states) == 0 {
		return nil, nil
	}
	return p.states[0], nil
}

// cut returns the length of the first piece of steps.
func cut(steps []part.Step, atLeast int) int {
	latest := 0
	for i, s := range steps {
		if i >= atLeast && latest < s.From && s.Kind != part.End {
			return i
		}
		latest = max(latest, s.To)
	}
	return len(steps)
}

// search returns the states that a piece can end in: all of them, or just one
// if the piece is the last.
func (p *Porcupine) search(piece []part.Step, b *budget) (States, error) {
	ops := Operations(piece)
	last := &piece[len(piece)-1]
	if last.Kind != part.End {
		// A final operation that always fails makes porcupine try every order.
		last = new(part.Step)
		ops = append(ops, porcupine.Operation{Input: last, Call: part.Never, Return: part.Never})
	}
	perEntry := int64(len(ops)/8 + 128)

	var ends States
	p.m.Stop = b.spend
	model := Model(p.m)
	step, equal := model.Step, model.Equal
	model.Init = func() any { return p.states }
	model.Step = func(state, input, output any) (bool, any) {
		if input == last && last.Kind != part.End {
			ends = append(ends, state.(States)...)
			return false, nil
		}
		ok, next := step(state, input, output)
		if ok {
			b.memory -= perEntry + next.(States).bytes()
			if input == last {
				ends = next.(States)
			}
		}
		return ok, next
	}
	model.Equal = func(s, t any) bool {
		same := equal(s, t)
		if same { // porcupine has been here before, and keeps nothing
			b.memory += perEntry + s.(States).bytes()
		}
		return same
	}
	// Once the budget is spent every step fails, so porcupine unwinds at once,
	// and its failure means nothing.
	if !porcupine.CheckOperations(model, ops) && b.err != nil {
		return nil, b.err
	}
	return ends.normal(), nil
}
