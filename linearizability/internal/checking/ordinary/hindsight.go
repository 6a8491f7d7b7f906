package ordinary

import (
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
)

// A search that guesses the order of two racing Puts learns only a whole backlog
// later whether it was right. But the history already says when each element came
// out, and whether anybody ever saw it.

// withHindsight returns a model that gives the same verdict on these calls, but
// refuses a Put at once if another must go in first.
func (p Promises) withHindsight(calls []*call) blocking.Model[state] {
	m := p.Model()
	if p.has(Priority | Unordered) {
		return m // the order of Puts leaves no trace
	}
	unordered := blocking.NoTime // when the order stops mattering
	taker, seen, put := map[int]*call{}, map[int]bool{}, map[int]bool{}
	for _, c := range calls {
		switch {
		case c.Op == Close && p.has(CloseDropsItems):
			unordered = c.Began
		case isPut(c) && (put[c.Arg] || c.Arg == unseen):
			return m // elements cannot be told apart
		case isPut(c):
			put[c.Arg] = true
		case c.Op != Len:
			for _, v := range c.Results {
				if seen[v] = true; isGet(c) {
					taker[v] = c
				}
			}
		}
	}
	if seen[unseen] {
		return m
	}
	// precedes reports whether element u came out before v could.
	precedes := func(u, v int) bool {
		first, second := taker[u], taker[v]
		switch {
		case first == nil || first.Returned > unordered:
			return false
		case second == nil:
			return !p.has(DropOldest)
		case first == second:
			return slices.Index(first.Results, u) < slices.Index(first.Results, v)
		}
		return first.Returned < second.Began
	}
	step := func(s state, c call) (state, *objection) {
		if c.Failed || s.close != nil && p.has(LatePutDropped) {
			return p.put(s, c)
		}
		for _, o := range c.Overlaps {
			if isPut(o) && !o.Failed && precedes(o.Arg, c.Arg) && c.Pending(o) {
				return s, overtakes
			}
		}
		if !seen[c.Arg] {
			c.Arg = unseen // so that states which differ only in such elements are one
		}
		return p.put(s, c)
	}
	for i, op := range m.Ops {
		if op.Flow > 0 {
			m.Ops[i].Step = step
		}
	}
	return m
}

// unseen stands for every element that never comes out.
const unseen = 0

var overtakes = &objection{What: "cannot have got in before a Put whose element came out first", Rule: "the oldest element comes out first"}
