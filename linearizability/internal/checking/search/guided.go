package search

import (
	"cmp"
	"context"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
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

	// overtake is how many departures it counts as when one step goes ahead of
	// its turn. Putting a step off counts as one, however many then pass it, and so
	// does letting it in after all.
	overtake int
	luck     *rand.Rand // seeded, so that a history always takes the same course
	furthest int        // the furthest step that any path has been stuck at
	setbacks int        // retreats since then

	// tried holds the nodes from which the present obstacle cannot be passed,
	// each with the most departures that were allowed.
	tried map[uint64]int8
}

const (
	// firstPatience is the work spent on an obstacle before the first retreat.
	// It doubles with every fourth.
	firstPatience = 1 << 11
	mostSetbacks  = 28
)

// unplaced lifts the rank of a step above those of all that have a place.
const unplaced = 1 << 40

// NewGuided returns the search for an order of steps.
func NewGuided(m *machine.Machine, steps []part.Step) *Guided {
	g := &Guided{
		graph: newGraph(m, steps), rank: make([]int64, len(steps)), lateFlush: make([]bool, len(steps)),
		overtake: 1, luck: rand.New(rand.NewPCG(1, 2)),
	}
	for i := range steps {
		g.unplace(i, 0)
	}
	g.path = []*node{g.start()}
	g.bytes = g.path[0].bytes()
	return g
}

// unplace ranks step i by its window alone: at the start of it, or the given
// fraction of the way through.
func (g *Guided) unplace(i int, fraction float64) {
	s := &g.steps[i]
	if s.Kind == part.Cancel {
		fraction = 1 // a call usually returns as soon as it is cancelled
	}
	g.rank[i], g.lateFlush[i] = unplaced+int64(s.From)+int64(fraction*float64(s.To-s.From)), false
}

// Run returns the last state of an order that works. It gives up with an error
// if it gets no further in the given number of steps, and never claims that
// there is no order.
func (g *Guided) Run(ctx context.Context, work int, memory int64) (*machine.State, error) {
	for left := work; left > 0; {
		top := g.path[len(g.path)-1]
		if top.at == len(g.steps) {
			return top.state, nil
		}
		if top.at > g.furthest {
			g.furthest, g.setbacks, g.overtake, left = top.at, 0, 1, work
		}
		if g.setbacks >= mostSetbacks {
			return nil, ErrStuck
		}
		patience := min(left, firstPatience<<(g.setbacks/4))
		*g.budget = budget{ctx: ctx, work: patience, memory: memory / 2}
		from, onward := g.mend()
		left -= patience - g.budget.work
		switch {
		case onward != nil:
			g.adopt(from, onward, memory/2)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		default:
			g.retreat()
		}
	}
	return nil, ErrWork
}

// retreat forgets the end of the path, with the mends that were made there: one
// of them may have been wrong. The next attempt differs from the last by chance.
func (g *Guided) retreat() {
	g.setbacks++
	g.overtake = 1 + g.luck.IntN(2)
	back := 32 << g.luck.IntN(4)
	from, _ := slices.BinarySearchFunc(g.path, g.furthest-back, func(n *node, at int) int { return n.at - at })
	from = max(0, min(from, len(g.path)-back/4))
	g.truncate(from)
	fraction := [...]float64{0, 0, 0.5, 1}[g.luck.IntN(4)]
	for _, i := range g.path[from].pending {
		g.unplace(int(i), fraction)
	}
	for i := g.path[from].at; i <= g.furthest; i++ {
		g.unplace(i, fraction)
	}
}

// mend returns an index in path, and the nodes that lead from there past the
// place where path is stuck, last first. It shares out ever more work among the
// numbers of departures, each of which starts ever further back.
func (g *Guided) mend() (from int, onward []*node) {
	const mostDepartures = 6
	g.tried = nil
	if onward := g.explore(g.path[len(g.path)-1], 0); onward != nil {
		return len(g.path) - 1, onward
	}
	g.tried = map[uint64]int8{}
	var done [mostDepartures + 1]int // how many nodes, from the end of path
	left := g.budget.work
	defer func() { g.budget.work = left }()
	for share := 64; left > 0 && done[mostDepartures] < len(g.path); share *= 2 {
		for departures := 1; departures <= mostDepartures && left > 0; departures++ {
			allowance := min(left, share/departures)
			g.budget.work, g.budget.err = allowance, nil
			for done[departures] < len(g.path) && onward == nil && g.budget.err == nil {
				from = len(g.path) - 1 - done[departures]
				if onward = g.explore(g.path[from], departures); g.budget.err == nil {
					done[departures]++
				}
			}
			if left -= allowance - g.budget.work; onward != nil || g.budget.ctx.Err() != nil {
				return from, onward
			}
		}
	}
	left-- // even a search with nothing to try takes some of the work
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
	g.budget.memory -= n.bytes()
	defer func() { g.budget.memory += n.bytes() }()
	first := true // the first move that works is the one to follow
	for child := range g.children(n) {
		cost := g.overtake
		switch {
		case first:
			cost = 0
		case slices.Contains(n.putOff, child.placed):
			cost = 1
		}
		if cost <= departures {
			if onward := g.explore(child, departures-cost); onward != nil {
				return append(onward, child)
			}
		}
		if departures == 0 || departures < g.overtake && !first && len(n.putOff) == 0 {
			break
		}
		if first && child.placed != justFlush && len(n.pending) > 1 && !slices.Contains(n.putOff, child.placed) {
			waiting := *n
			waiting.putOff = append(slices.Clip(n.putOff), child.placed)
			if onward := g.explore(&waiting, departures-1); onward != nil {
				return onward
			}
		}
		first = false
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
	g.truncate(from)
	for _, i := range onward[0].putOff {
		g.unplace(int(i), 1)
	}
	for _, n := range slices.Backward(onward) {
		if n.putOff = nil; n.placed != justFlush {
			g.rank[n.placed], g.lateFlush[n.placed] = n.depth, n.state.Owed
		}
		g.path, g.bytes = append(g.path, n), g.bytes+n.bytes()
	}
	for len(g.path) > longestPath || g.bytes > memory && len(g.path) > 1 {
		g.bytes -= g.path[0].bytes()
		g.path[0], g.path = nil, g.path[1:]
	}
}

// truncate drops what follows path[from].
func (g *Guided) truncate(from int) {
	for _, n := range g.path[from+1:] {
		g.bytes -= n.bytes()
	}
	g.path = g.path[:from+1]
}
