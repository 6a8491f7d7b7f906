package queuesearch

import (
	"math/bits"
	"sort"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
)

// This file has the finder's guesses. They decide how soon it finds an order, and
// nothing else.

// An edit is a change to the rank of a move.
type edit struct {
	move     move
	from, to int32
}

// propose changes a few ranks, and returns the changes. A third of the time it
// takes back a recent guess that a call was late.
func (f *finder) propose() (edits []edit) {
	change := func(m move, to int32) {
		edits, f.rank[m] = append(edits, edit{m, f.rank[m], to}), to
	}
	if len(f.late) > 0 && f.random.IntN(3) == 0 {
		for range 1 + f.geometric(3)/2 {
			m := f.late[max(0, len(f.late)-1-f.random.IntN(2<<f.geometric(4)))]
			if f.callOf(m).Returned > f.timeBack(4<<f.horizon()) {
				change(m, f.ownRank(m))
			}
		}
	}
	if edits != nil && f.random.IntN(2) == 0 {
		return edits
	}
	if f.random.IntN(4) == 0 { // staying in one place saves following the order to another
		f.focus = f.suspectTime()
	}
	for range 1 + f.geometric(4)/2 {
		if m, found := f.moveNear(f.focus); found {
			change(m, f.laterRank(m))
		}
	}
	return edits
}

// geometric returns 0 half of the time, 1 a quarter of the time, and so on up to most.
func (f *finder) geometric(most int) int { return min(bits.TrailingZeros64(f.random.Uint64()), most) }

// spread returns a number below one of the given count of powers of two, from 4 up.
// So any distance is about as likely as twice that distance.
func (f *finder) spread(powers int) int { return f.random.IntN(4 << f.random.IntN(powers)) }

// horizon returns how many powers of two to look back, which grows while nothing helps.
func (f *finder) horizon() int { return 3 + min(bits.Len(uint(f.attempts))/2, 20) }

// timeBack returns the time of a check that is so many before the obstacle.
func (f *finder) timeBack(checks int) int { return f.checks[max(0, int(f.reach)-checks)].time }

// suspectTime returns a time near which a guess may have been wrong: half of the time,
// that at which an element of the call that is stuck went in.
func (f *finder) suspectTime() int {
	stuck := &f.checks[f.reach]
	if c := stuck.call; c != nil && len(c.items) > 0 && f.random.IntN(2) == 0 {
		if it := &f.Items[c.items[f.random.IntN(len(c.items))]]; it.Unique() {
			return min(it.In.Called, stuck.time)
		}
	}
	return f.timeBack(f.spread(f.horizon()))
}

// moveNear returns a move that can be late, and was called or made about the given time.
func (f *finder) moveNear(time int) (m move, found bool) {
	overlaps := func(c *call) bool {
		return c.role != observer && c.Returned > c.Called+1 && c.Called < f.checks[f.reach].time
	}
	if len(f.order) > 0 && f.random.IntN(4) == 0 {
		m := f.order[max(0, min(f.depthAt(time)+f.random.IntN(9)-4, len(f.order)-1))].move
		if m != f.pass() && overlaps(f.callOf(m)) {
			return m, true
		}
	}
	centre := sort.Search(len(f.calls), func(i int) bool { return f.calls[i].Called >= time })
	for range 8 {
		width := 2 << f.random.IntN(4)
		if i := centre - width + f.random.IntN(width+width/2); 0 <= i && i < len(f.calls) && overlaps(&f.calls[i]) {
			return move(i + len(f.calls)*number(f.calls[i].cancellable() && f.random.IntN(2) == 0)), true
		}
	}
	return 0, false
}

// laterRank returns a rank for m within its window. Most late calls are only a little
// late, but one whose thread was put aside arrives just before it returns.
func (f *finder) laterRank(m move) int32 {
	c, from := f.callOf(m), int(f.ownRank(m))
	if c.Returned != part.Never && f.random.IntN(8) == 0 {
		return int32(max(from, c.Returned-f.spread(5)))
	}
	room := max(0, min(c.Returned, f.checks[f.reach].time)-from)
	return int32(from + f.random.IntN(min(room, 4<<f.random.IntN(8))+1))
}
