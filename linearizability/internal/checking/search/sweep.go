package search

import (
	"context"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
)

// A Sweep follows every order in the graph, so it can prove that none works. It
// can be stopped and taken up again.
//
// A broad sweep always goes on from the earliest line, and forgets what lies
// behind it: its memory follows the width of a history, not the length. A deep one
// goes on from the latest, which finds an order sooner. It forgets the earliest
// nodes when its memory is full, and then can prove nothing.
type Sweep struct {
	graph
	deep        bool
	levels      []*level // by the step that their nodes are stuck at
	first, last int      // no level outside these has a node to do
	furthest    int
	bytes       int64 // that the levels take
	forgot      bool  // nodes that were still to do
}

// A level holds the distinct nodes that are stuck at one step.
type level struct {
	nodes map[uint64][]*node // by key
	todo  []*node            // those not yet moved on from
	bytes int64
}

// NewSweep returns the search for an order of steps.
func NewSweep(m *machine.Machine, steps []part.Step, deep bool) *Sweep {
	s := &Sweep{graph: newGraph(m, steps), deep: deep, levels: make([]*level, len(steps)+1)}
	s.add(s.start())
	return s
}

// Furthest returns the time of the latest return or idle that any order has reached.
func (s *Sweep) Furthest() int { return s.steps[min(s.furthest, len(s.steps)-1)].From }

// Run returns the last state of an order that works, or nil if there is none.
// It gives up with an error after the given number of steps, or past the given
// bytes.
func (s *Sweep) Run(ctx context.Context, work int, memory int64) (*machine.State, error) {
	*s.budget = *budget.New(ctx, work, memory)
	for s.levels[len(s.steps)] == nil {
		for s.first <= s.last && (s.done(s.first) || s.deep && s.bytes > memory/2 && s.first < s.last) {
			s.forget()
		}
		for s.first <= s.last && s.done(s.last) {
			s.last--
		}
		switch {
		case s.first > s.last && s.forgot || s.bytes > memory:
			return nil, budget.ErrMemory
		case s.first > s.last:
			return nil, nil
		}
		here := s.levels[s.first]
		if s.deep {
			here = s.levels[s.last]
		}
		children := s.children(here.todo[len(here.todo)-1])
		if s.budget.Spend() {
			return nil, s.budget.Err // the node stays to be done again
		}
		here.todo = here.todo[:len(here.todo)-1]
		for _, child := range slices.Backward(children) {
			s.add(child)
		}
	}
	return s.levels[len(s.steps)].todo[0].state, nil
}

func (s *Sweep) done(at int) bool { return s.levels[at] == nil || len(s.levels[at].todo) == 0 }

// forget drops the first level.
func (s *Sweep) forget() {
	if l := s.levels[s.first]; l != nil {
		s.forgot, s.bytes = s.forgot || len(l.todo) > 0, s.bytes-l.bytes
	}
	s.levels[s.first] = nil
	s.first++
}

func (s *Sweep) add(n *node) {
	l := s.levels[n.at]
	if l == nil {
		l = &level{nodes: map[uint64][]*node{}}
		s.levels[n.at] = l
	}
	key := n.key()
	if slices.ContainsFunc(l.nodes[key], func(old *node) bool {
		return slices.Equal(old.pending, n.pending) && old.state.Equal(n.state)
	}) {
		return
	}
	l.nodes[key], l.todo = append(l.nodes[key], n), append(l.todo, n)
	l.bytes, s.bytes = l.bytes+n.bytes(), s.bytes+n.bytes()
	s.last, s.furthest = max(s.last, n.at), max(s.furthest, n.at)
}
