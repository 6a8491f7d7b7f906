package machine

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/checking/segmented"
)

// States is the state that porcupine sees: all the machine's states that one
// order of steps can reach, sorted by hash.
type States []*State

// Next returns the states that step can lead to from any of these.
func (ss States) Next(m *Machine, step *part.Step) (next States) {
	for _, s := range ss {
		if m.stop() {
			return nil
		}
		next = append(next, m.next(s, step)...)
	}
	return distinct(next)
}

// Equal reports whether both have the same states.
func (ss States) Equal(other States) bool { return slices.EqualFunc(ss, other, (*State).Equal) }

// Hash returns a hash that equal sets share.
func (ss States) Hash() (h uint64) {
	for _, s := range ss {
		h += s.Hash()
	}
	return h
}

func (ss States) bytes() (n int64) {
	for _, s := range ss {
		n += int64(s.bytes())
	}
	return n
}

// A Result is what a search has found out.
type Result struct {
	End   *State // the last state of an order that works, or nil if there is none
	Stuck int    // a time before which some order explains every return and idle
}

// Search has porcupine try every order of the steps. It is the authority that the other engines are
// held to. An error says that its failure proves nothing: the budget is spent, or a step has left out states.
func (m *Machine) Search(steps []part.Step, b *budget.Budget) (Result, error) {
	return m.SearchInSegments(segmented.Size, steps, b)
}

// SearchInSegments is [Machine.Search] with segments of another size.
func (m *Machine) SearchInSegments(size int, steps []part.Step, b *budget.Budget) (r Result, err error) {
	defer func(stop func() bool) { m.stop = stop }(m.stop)
	m.stop = b.Spend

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
	if end, found := s.Run(States{new(State)}); found {
		r.End = end[0]
		return r, nil
	}
	return r, cmp.Or(b.Err, m.incomplete)
}
