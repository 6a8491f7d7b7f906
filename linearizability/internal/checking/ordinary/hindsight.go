package ordinary

import (
	"iter"
	"math"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
)

// A search that guesses the order of two racing Puts learns only a whole backlog
// later whether it was right. But the history already says when each element came
// out, and whether anybody ever saw it.

// A life is what a history says about one element. Its times are those of calls.
type life struct {
	offered, seen, taken bool
	put                  int32 // when its Put began
	from, to, place      int32 // when its Get began and returned, and where it stands in the results
}

// shortcut returns a way to the same verdict on these calls. It tries a Get only once
// its element has been offered, and refuses a Put at once if another must go in first.
func (p Promises) shortcut(capacity int, calls iter.Seq[call]) object.Shortcut[state] {
	unordered := blocking.NoTime // when the order stops mattering
	lives, closes, repeats := map[int]life{}, false, false
	for c := range calls {
		switch {
		case c.Op == Close:
			if closes = true; p.has(CloseDropsItems) {
				unordered = c.Began
			}
		case isPut(&c) && (lives[c.Arg].offered || c.Arg == unseen):
			repeats = true
		case isPut(&c):
			l := lives[c.Arg]
			l.offered, l.put = true, int32(c.Began)
			lives[c.Arg] = l
		case c.Op != Len:
			for place, v := range c.Results {
				l := lives[v]
				if l.seen = true; isGet(&c) {
					l.taken, l.from, l.to, l.place = true, int32(c.Began), int32(c.Returned), int32(place)
				}
				lives[v] = l
			}
		}
	}
	// Where values repeat at a rendezvous, any Get that overlaps a Put may pass for its taker.
	thin := !repeats || !p.rendezvous(state{capacity: capacity})
	shortcut := object.Shortcut[state]{Model: p.Model(), Thin: thin, OnlyCancelsFail: !closes, NotBefore: func(c call) (time int) {
		for i := 0; !repeats && isGet(&c) && i < len(c.Results); i++ {
			time = max(time, int(lives[c.Results[i]].put))
		}
		return time
	}}
	if p.has(Priority|Unordered) || repeats || lives[unseen].seen {
		return shortcut // the order of Puts leaves no trace, or elements cannot be told apart
	}

	// precedes reports whether one element came out before the other could.
	precedes := func(first, second life) bool {
		switch {
		case !first.taken || int(first.to) > unordered:
			return false
		case !second.taken:
			return !p.has(DropOldest)
		case first.from == second.from:
			return first.place < second.place
		}
		return first.to < second.from
	}
	step := func(s state, c call) (state, *objection) {
		if c.Failed || s.close != nil && p.has(LatePutDropped) {
			return p.put(s, c)
		}
		own := lives[c.Arg]
		for _, o := range c.Overlaps {
			if isPut(o) && !o.Failed && precedes(lives[o.Arg], own) && c.Pending(o) {
				return s, overtakes
			}
		}
		if !own.seen {
			c.Arg = unseen // so that states which differ only in such elements are one
		}
		return p.put(s, c)
	}
	for i, op := range shortcut.Model.Ops {
		if op.Flow > 0 {
			shortcut.Model.Ops[i].Step = step
		}
	}
	return shortcut
}

// unseen stands for every element that never comes out.
const unseen = math.MinInt

var overtakes = &objection{What: "cannot have got in before a Put whose element came out first", Rule: "the oldest element comes out first"}
