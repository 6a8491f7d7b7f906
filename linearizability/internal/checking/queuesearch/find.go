package queuesearch

import (
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
)

// A finder builds one order from the start of the history to its end. It can be
// stopped and taken up again, and proves nothing by failing.
//
// Calls nearly always arrive as soon as they are made, so that is the order it
// tries. A wrong guess can show much later, when an element comes out of the buffer.
// So where the order fails, the finder changes its mind about which calls were late,
// and follows the order again from there. A change can also get past an obstacle by
// chance, so each late call has a price, and a slightly worse order is sometimes kept.
type finder struct {
	*depthFirst
	random    *rand.Rand // seeded, so that a history always takes the same course
	allowance int        // moves for each obstacle

	order []playedMove // the present order; the kept frames have its first moves
	late  []move       // the moves that are ranked later than their own line, in order of call
	reach int32        // the check at which the order is stuck
	score int          // reach, less the price of the order's late moves and detours

	furthest int32 // the most that reach has been
	// These start afresh whenever furthest grows.
	attempts int
	focus    int // the time near which changes are being tried
}

// A playedMove is a move of an order, with the state that it was made in.
type playedMove struct {
	move              move
	at, size, detours int32
}

// price is what a late move or a detour costs, in checks passed.
const price = 2

func newFinder(p *problem) *finder {
	st := newState(p, 0)
	st.advance()
	d := newDepthFirst(st, nil)
	d.stack = make([]frame, 0, len(p.calls)+len(p.Part.Idles))
	return &finder{depthFirst: d, random: rand.New(rand.NewPCG(1, 2))}
}

// run returns the moves of a whole order, unless the budget runs out first. The budget is
// for one obstacle: it is renewed whenever the order gets further than ever.
func (f *finder) run(b *budget.Budget) (moves []move, found bool) {
	for f.budget, f.allowance = b, b.Work; !b.Spend(); f.attempts++ {
		if int64(len(f.dead))*deadBytes > b.Memory {
			clear(f.dead)
		}
		var edits []edit
		if f.attempts > 0 {
			if edits = f.propose(); edits == nil && f.random.IntN(4) > 0 {
				continue
			}
		}
		if f.attempt(edits) == completed {
			return f.path(), true
		}
	}
	return nil, false
}

// attempt follows the order from the first of the edited moves, which have their new
// ranks, and keeps the edits only if it scores well enough.
func (f *finder) attempt(edits []edit) outcome {
	from, late := f.checks[f.reach].time, len(f.late)
	for _, e := range edits {
		own := f.ownRank(e.move)
		from, late = min(from, f.callOf(e.move).Called), late+number(e.to != own)-number(e.from != own)
	}
	f.rewind(from)

	// Half of the attempts stop at their first dead end. The others may look around it
	// for some moves, which finds the way wherever a mistake shows at once.
	slack := 1
	if f.random.IntN(2) == 0 {
		slack = 16 << f.geometric(8)
	}
	bar := f.score - f.geometric(8)/3*price/2 - number(edits == nil)
	better, own, detours, strayed := false, f.at, f.detours(), 0
	outcome := f.search(func() bool {
		if f.at > own {
			own, detours, strayed = f.at, f.detours(), 0
		} else if strayed > 0 || f.detours() > detours {
			strayed++
		}
		if score := int(f.at) - price*(late+int(f.detours())); score > bar {
			bar, better, f.score = score, true, score
			f.adopt()
		}
		return strayed < slack
	})
	for _, e := range slices.Backward(edits) {
		if better {
			f.list(e.move)
		} else {
			f.rank[e.move] = e.from
		}
	}
	return outcome
}

// list puts m in the list of late moves, or takes it out, as its rank says.
func (f *finder) list(m move) {
	place := func(m move) int { return 2*f.callOf(m).Index + number(int(m) >= len(f.calls)) }
	switch at, listed := slices.BinarySearchFunc(f.late, m, func(a, b move) int { return place(a) - place(b) }); {
	case !listed && f.rank[m] != f.ownRank(m):
		f.late = slices.Insert(f.late, at, m)
	case listed && f.rank[m] == f.ownRank(m):
		f.late = slices.Delete(f.late, at, at+1)
	}
}

// depthAt returns how many moves the order makes before the given time.
func (f *finder) depthAt(time int) int {
	return sort.Search(len(f.order), func(i int) bool { return f.checks[f.order[i].at].time >= time })
}

// rewind goes back to the first state of the order in which calls made at the
// given time may have arrived.
func (f *finder) rewind(time int) {
	depth := f.depthAt(time)
	if f.kept = min(f.kept, depth, max(0, len(f.stack)-1)); len(f.stack) > 0 {
		f.undo(&f.stack[f.kept].mark)
		f.stack = f.stack[:f.kept]
	}
	for ; f.kept < depth; f.kept++ {
		s := f.order[f.kept]
		f.stack = append(f.stack, frame{mark: f.mark(), tried: int64(s.move), detours: s.detours})
		f.play(s.move)
		f.budget.Spend()
	}
}

// adopt makes the stack the present order.
func (f *finder) adopt() {
	f.order = f.order[:f.kept]
	for _, frame := range f.stack[f.kept:] {
		f.order = append(f.order, playedMove{frame.move(), frame.at, frame.size, frame.detours})
	}
	f.kept, f.reach = len(f.stack), f.at
	if f.at > f.furthest {
		f.furthest, f.attempts, f.focus = f.at, 0, f.now()
		f.budget.Work = f.allowance
	}
}
