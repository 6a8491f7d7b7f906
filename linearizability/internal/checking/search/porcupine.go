// Package search has porcupine try every order of a part's steps on the machine. It knows
// nothing about queues or datasets, and is the authority that the other engines are held to.
package search

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/checking/segmented"
)

// States is the state that porcupine sees: all the machine's states that one
// order of steps can reach, sorted by hash.
type States []*machine.State

// Next returns the states that step can lead to from any of these.
func (ss States) Next(m *machine.Machine, step *part.Step) (next States) {
	for _, s := range ss {
		if m.Stop() {
			return nil
		}
		next = append(next, m.Next(s, step)...)
	}
	return machine.Distinct(next)
}

// Equal reports whether both have the same states.
func (ss States) Equal(other States) bool { return slices.EqualFunc(ss, other, (*machine.State).Equal) }

// Hash returns a hash that equal sets share.
func (ss States) Hash() (h uint64) {
	for _, s := range ss {
		h += s.Hash()
	}
	return h
}

func (ss States) bytes() (n int64) {
	for _, s := range ss {
		n += int64(s.Bytes())
	}
	return n
}

// A Result is what a search has found out.
type Result struct {
	End   *machine.State // the last state of an order that works, or nil if there is none
	Stuck int            // a time before which some order explains every return and idle
}

// Porcupine looks for an order of the steps. An error says that its failure proves nothing:
// the budget is spent, or the machine has left out states.
func Porcupine(m *machine.Machine, steps []part.Step, b *budget.Budget) (Result, error) {
	return InSegments(segmented.Size, m, steps, b)
}

// InSegments is [Porcupine] with segments of another size.
func InSegments(size int, m *machine.Machine, steps []part.Step, b *budget.Budget) (r Result, err error) {
	defer func(stop func() bool) { m.Stop = stop }(m.Stop)
	m.Stop = b.Spend

	byEnd := make([]*part.Step, len(steps))
	for i := range steps {
		byEnd[i] = &steps[i]
	}
	slices.SortStableFunc(byEnd, func(a, b *part.Step) int { return cmp.Compare(a.To, b.To) })
	perEntry := int64(min(len(steps), 2*size)/8 + 128) // porcupine keeps a bit for each step
	s := segmented.Search[States]{
		Steps: len(steps), Needed: len(steps), Budget: b, Size: size, Hash: States.Hash, Bytes: States.bytes,
		Window: func(i int) (from, to int) { return byEnd[i].From, byEnd[i].To },
		Next: func(ss States, i int) (States, bool) {
			next := ss.Next(m, byEnd[i])
			if len(next) == 0 {
				return nil, false
			}
			if kind := byEnd[i].Kind; kind == part.Return || kind == part.Rest {
				r.Stuck = max(r.Stuck, byEnd[i].From+1)
			}
			b.Memory -= perEntry + next.bytes()
			return next, true
		},
		Equal: func(ss, other States) bool {
			same := ss.Equal(other)
			if same { // porcupine has been here before, and keeps nothing
				b.Memory += perEntry + ss.bytes()
			}
			return same
		},
	}
	if end, found := s.Run(States{new(machine.State)}); found {
		r.End = end[0]
		return r, nil
	}
	return r, cmp.Or(b.Err, m.Incomplete)
}
