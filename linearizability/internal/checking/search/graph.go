package search

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// A graph holds the orders of a part's steps, less two kinds that are never
// needed. If any order works, one in the graph does.
//
//   - An arrival or a cancel is placed only when a return or an idle cannot go
//     on without more. Passing a return changes nothing, so it can be done first.
//   - A step that changes nothing is placed as soon as it fits.
type graph struct {
	m       *machine.Machine
	steps   []part.Step
	arrival []int32 // for each call, its step of kind Arrive
	budget  *budget.Budget
}

func newGraph(m *machine.Machine, steps []part.Step) graph {
	g := graph{m: m, steps: steps, budget: new(budget.Budget), arrival: make([]int32, len(m.Part.Calls))}
	for i, s := range steps {
		if s.Kind == part.Arrive {
			g.arrival[s.Call.Index] = int32(i)
		}
	}
	m.Stop = g.budget.Spend
	return g
}

// A node is the start of an order, stuck at a return or an idle.
type node struct {
	state   *machine.State
	at      int     // the step it is stuck at, or len(steps) if it is complete
	pending []int32 // the arrivals and cancels that have begun and have no place yet, ascending
}

// bytes estimates the memory that keeping n takes.
func (n *node) bytes() int64 { return int64(n.state.Bytes() + 8*len(n.pending) + 192) }

func (n *node) key() uint64 {
	scatter := func(x uint64) uint64 { x *= 0x9e3779b97f4a7c15; return (x ^ x>>32) * 0xd6e8feb86659fd93 }
	key := n.state.Hash() + scatter(3*uint64(n.at))
	for _, i := range n.pending {
		key += scatter(3*uint64(i) + 1)
	}
	return key
}

func (g *graph) start() *node { return g.advance(&node{state: new(machine.State)}) }

// children returns the nodes that one more move leads to, the likeliest first: a
// pending step, or an owed flush. It stops early if the budget runs out.
func (g *graph) children(n *node) (children []*node) {
	add := func(states []*machine.State, pending []int32) {
		for _, s := range states {
			children = append(children, g.advance(&node{state: s, at: n.at, pending: pending}))
		}
	}
	for at, i := range n.pending {
		step := &g.steps[i]
		// A cancel that takes effect ends its call CANCELLED.
		if seen := step.Call.Seen; step.Kind == part.Cancel && seen != nil && seen.Code != status.Cancelled {
			continue
		}
		if g.budget.Spend() {
			return children
		}
		add(g.m.Next(n.state, step), slices.Concat(n.pending[:at], n.pending[at+1:]))
	}
	if n.state.Owed && !g.budget.Spend() {
		add(g.m.Flush(n.state), n.pending)
	}
	return children
}

// arriving reports whether the arrival of c is pending.
func (g *graph) arriving(n *node, c *part.Call) bool {
	_, found := slices.BinarySearch(n.pending, g.arrival[c.Index])
	return found
}

// observes reports whether the arrival of c changes nothing, and is not cancelled.
func observes(c *part.Call) bool {
	return (c.Op == spec.QueueSize || c.Op == spec.QueueIsClosed) && c.Seen != nil && c.Seen.Code == status.OK
}

// harmless reports whether placing step at n leaves the model's state as it is,
// and takes away no choice.
func (g *graph) harmless(n *node, step *part.Step) bool {
	c := step.Call
	if step.Kind == part.Arrive {
		return observes(c) || c.PreCancelled || n.state.Cancelled(c.ID)
	}
	return !g.arriving(n, c) && (c.Op == spec.QueueClose || !n.state.Parked(c.ID))
}

// advance takes n as far as it goes with no choice to make, and returns it.
func (g *graph) advance(n *node) *node {
	settled := func(i int32) bool {
		step := &g.steps[i]
		if !g.harmless(n, step) {
			return false
		}
		states := g.m.Next(n.state, step)
		if len(states) > 0 {
			n.state = states[len(states)-1]
		}
		return len(states) > 0
	}
	// An arrival comes before its cancel, so one pass finds all that can settle.
	before := n.pending
	n.pending = make([]int32, 0, len(before)+4)
	for _, i := range before {
		if !settled(i) {
			n.pending = append(n.pending, i)
		}
	}
	for ; n.at < len(g.steps); n.at++ {
		step := &g.steps[n.at]
		if step.Kind == part.Arrive || step.Kind == part.Cancel {
			if !settled(int32(n.at)) {
				n.pending = append(n.pending, int32(n.at))
			}
			continue
		}
		if slices.ContainsFunc(n.pending, func(i int32) bool { return g.steps[i].To < step.From }) {
			break
		}
		states := g.m.Next(n.state, step)
		if len(states) == 0 {
			break
		}
		n.state = states[0]
	}
	return n
}
