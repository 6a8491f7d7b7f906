package search

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/machine"
	"github.com/sluice/sluice/linearizability/internal/part"
)

// A Guided search builds one order from the start of the history to its end.
//
// Calls nearly always arrive in the order that they were made, so that is the
// order it tries, placing each step as late as it can: when a return or an idle
// is waiting for it. Where that order fails, the search looks for one that
// departs from it in as few places, and as recently, as possible, and gets
// further. That one becomes the order to follow.
//
// It can be stopped and taken up again.
type Guided struct {
	graph

	path  []*node // the end of the best order so far
	bytes int64   // that path takes

	// The order to follow: steps by rank, some with their flush put off.
	rank      []int64
	lateFlush []bool

	// tried holds the nodes from which the present obstacle cannot be passed,
	// each with the most departures that were allowed.
	tried map[uint64]int8
}

// unplaced lifts the rank of a step above those of all that have a place.
const unplaced = 1 << 40

// NewGuided returns the search for an order of steps.
func NewGuided(m *machine.Machine, steps []part.Step) *Guided {
	g := &Guided{graph: newGraph(m, steps), rank: make([]int64, len(steps)), lateFlush: make([]bool, len(steps))}
	for i, s := range steps {
		g.rank[i] = unplaced + int64(s.From)
		if s.Kind == part.Cancel { // a call usually returns as soon as it is cancelled
			g.rank[i] = unplaced + int64(s.To)
		}
	}
	return g
}

// Run returns the last state of an order that works. It gives up with an error
// if any one obstacle takes more than the given number of steps, and never
// claims that there is no order.
func (g *Guided) Run(ctx context.Context, work int, memory int64) (*machine.State, error) {
	if g.path == nil {
		g.path = []*node{g.start()}
	}
	for {
		top := g.path[len(g.path)-1]
		if top.at == len(g.steps) {
			return top.state, nil
		}
		*g.budget = budget{ctx: ctx, work: work}
		from, onward := g.mend(memory / 2)
		if onward == nil {
			return nil, g.budget.err
		}
		g.adopt(from, onward, memory/2)
	}
}

// mend returns an index in path, and the nodes that lead from there past the
// place where path is stuck, last first. It shares out ever more work among the
// numbers of departures, each of which starts ever further back.
func (g *Guided) mend(memory int64) (from int, onward []*node) {
	const (
		mostDepartures = 8
		bytesPerTry    = 40
	)
	g.tried = nil
	if onward := g.explore(g.path[len(g.path)-1], 0); onward != nil {
		return len(g.path) - 1, onward
	}
	g.tried = map[uint64]int8{}
	var done [mostDepartures + 1]int // how many nodes, from the end of path
	total := g.budget.work
	for share := 64; g.budget.err == nil; share *= 2 {
		if done[mostDepartures] == len(g.path) || int64(len(g.tried))*bytesPerTry > memory {
			g.budget.err = ErrMemory // more work would not help
			break
		}
		for departures := 1; departures <= mostDepartures && g.budget.err == nil; departures++ {
			allowance := min(total, share/departures)
			for g.budget.work = allowance; done[departures] < len(g.path); done[departures]++ {
				from := len(g.path) - 1 - done[departures]
				if onward := g.explore(g.path[from], departures); onward != nil {
					return from, onward
				}
				if g.budget.err != nil {
					break
				}
			}
			if total -= allowance - g.budget.work; g.budget.err == ErrWork && total > 0 {
				g.budget.err = nil
			}
		}
	}
	return 0, nil
}

// explore returns nodes that lead from n past the end of path, last first, with
// at most the given number of departures from the order to follow.
func (g *Guided) explore(n *node, departures int) []*node {
	if n.at > g.path[len(g.path)-1].at {
		return []*node{}
	}
	var key uint64
	if g.tried != nil {
		key = n.key()
		if most, ok := g.tried[key]; ok && int(most) >= departures {
			return nil
		}
	}
	cost := 0 // the first move that works is the one to follow
	for child := range g.children(n) {
		if onward := g.explore(child, departures-cost); onward != nil {
			return append(onward, child)
		}
		if departures == 0 {
			break
		}
		if cost == 0 && child.placed != justFlush && len(n.pending) > 1 && !slices.Contains(n.putOff, child.placed) {
			// Putting a step off is one departure, however many overtake it.
			waiting := *n
			waiting.putOff = append(slices.Clip(n.putOff), child.placed)
			if onward := g.explore(&waiting, departures-1); onward != nil {
				return onward
			}
		}
		cost = 1
	}
	if g.tried != nil && g.budget.err == nil {
		g.tried[key] = int8(departures)
	}
	return nil
}

// children yields the nodes that one more step leads to, in the order to follow.
func (g *Guided) children(n *node) iter.Seq[*node] {
	order := func(i int32) int64 {
		if slices.Contains(n.putOff, i) && g.steps[i].Call != g.steps[n.at].Call {
			return g.rank[i] + 2*unplaced
		}
		return g.rank[i]
	}
	moves := g.moves(n)
	slices.SortFunc(moves, func(i, j int32) int { return cmp.Compare(order(i), order(j)) })
	return g.play(n, moves, func(i int32) bool { return g.lateFlush[i] })
}

// adopt replaces what follows path[from] and makes it the order to follow. It
// forgets the start of the path, to stay within memory.
func (g *Guided) adopt(from int, onward []*node, memory int64) {
	const longestPath = 1 << 12
	for _, n := range g.path[from+1:] {
		g.bytes -= int64(n.state.Bytes())
	}
	g.path = g.path[:from+1]
	for _, i := range onward[0].putOff {
		g.rank[i] = unplaced + int64(g.steps[i].To)
	}
	for _, n := range slices.Backward(onward) {
		if n.putOff = nil; n.placed != justFlush {
			g.rank[n.placed], g.lateFlush[n.placed] = n.depth, n.state.Owed
		}
		g.path, g.bytes = append(g.path, n), g.bytes+int64(n.state.Bytes())
	}
	for len(g.path) > longestPath || g.bytes > memory && len(g.path) > 1 {
		g.bytes -= int64(g.path[0].state.Bytes())
		g.path[0], g.path = nil, g.path[1:]
	}
}
