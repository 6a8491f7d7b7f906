package queuesearch

import (
	"slices"

	"github.com/sluice/sluice/spec"
)

// A buffer holds a state's elements. A method that reports false has found that
// the history rules the step out. The caller of put and take then changes the size.
type buffer interface {
	put(item int32) bool
	// take moves one element to the head of the dequeue line. It must be want,
	// unless that is none.
	take(want int32, f fate) bool
	// putBack and lose settle the elements that the head holds undelivered.
	putBack(held int32)
	lose(held int32) bool
}

func newBuffer(st *state) buffer {
	// A window may start with every element in the buffer, and again to be put.
	slots := st.allot(3*st.offers + 1)
	if st.free {
		return newBag(st, slots)
	}
	return &array{state: st, slots: slots, held: st.allot(st.largest + 1)}
}

// A label is what a buffer knows of an element: its item plus one, or wild.
//
// Items of one priority that are never delivered have one label, so the order in which
// they went in is forgotten.
//
// A window does not know what the buffer holds when it starts, so there all the
// items that were offered before are wild, and one can stand for another.
const wild = 0

func (st *state) label(item int32) int32 {
	if st.Items[item].Delivered == 0 {
		return st.standIn[item] + 1
	} else if st.firstOffer[item] < st.from {
		return wild
	}
	return item + 1
}

// An array is a buffer laid out as model/queue_kinds.go does it. Its elements start
// at slot front. Unused slots are wild, so a window's first buffer needs no writing.
// A heap never has a wild element.
type array struct {
	*state
	slots, held region
}

func (a *array) at(i int32) int32 { return a.get(a.slots, a.front+i) }

func (a *array) place(i, label int32) { a.set(a.slots, a.front+i, label) }

func (a *array) put(item int32) bool {
	label := a.label(item)
	if a.Maker.Op == spec.PriorityQueue {
		a.rise(a.size, label)
		return true
	}
	a.place(a.size, label)
	return !a.FIFO() || a.size == 0 || a.mayFollow(a.at(a.size-1), label)
}

// mayFollow reports whether one element can stand right behind another in a FIFO
// buffer. It cannot if that would break up a delivered batch.
func (a *array) mayFollow(first, second int32) bool {
	if first == wild || second == wild {
		return true
	}
	x, y := &a.Items[first-1], &a.Items[second-1]
	switch {
	case x.Delivered > 0 && !x.Unique() || y.Delivered > 0 && !y.Unique():
		return true
	case x.Out != nil && x.Out == y.Out:
		return y.OutAt == x.OutAt+1
	}
	return (x.Out == nil || int(x.OutAt) == len(a.Of(x.Out))-1) && (y.Out == nil || y.OutAt == 0)
}

func (a *array) take(want int32, f fate) bool {
	var label int32
	switch last := a.size - 1; a.Maker.Op {
	case spec.RandomShuffleQueue:
		i := int32(a.sample(int(a.draws)) % uint32(a.size))
		label = a.at(i)
		a.place(i, a.at(last))
		a.place(last, wild)
		a.draws++
	case spec.PriorityQueue:
		label = a.pop()
	default:
		label = a.at(0)
		a.place(0, wild)
		a.front++
	}
	if f == unknown {
		a.set(a.held, a.moved[out], label)
	} else if f == delivered && label != a.label(want) || f == lost && label != wild && !a.Items[label-1].Spare() {
		a.blame = [2]int32{label - 1, want}
		return false
	}
	return true
}

func (a *array) putBack(held int32) {
	for i := held - 1; i >= 0; i-- {
		if a.FIFO() {
			a.front--
			a.place(0, a.get(a.held, i))
		} else {
			a.place(a.size, a.get(a.held, i))
		}
		a.size++
	}
	a.lose(held)
}

func (a *array) lose(held int32) bool {
	for i := range held {
		a.set(a.held, i, wild)
	}
	return true
}

func (a *array) priority(i int32) int64 { return a.Items[a.at(i)-1].Priority }

func (a *array) rise(hole, label int32) {
	for ; hole > 0 && a.priority((hole-1)/2) > a.Items[label-1].Priority; hole = (hole - 1) / 2 {
		a.place(hole, a.at((hole-1)/2))
	}
	a.place(hole, label)
}

func (a *array) pop() int32 {
	n := a.size - 1
	root, last := a.at(0), a.at(n)
	if a.place(n, wild); n == 0 {
		return root
	}
	var hole int32
	for child := int32(1); child < n; child = 2*hole + 1 {
		if child+1 < n && a.priority(child+1) <= a.priority(child) {
			child++
		}
		a.place(hole, a.at(child))
		hole = child
	}
	a.rise(hole, last)
	return root
}

// A bag is the buffer of a queue whose order is free. It keeps only counts: of each
// item that is delivered, of those that never are, and of the wild ones.
//
// Where a take could lose any of several elements that are delivered elsewhere, it
// takes none out of the counts. They are then too high, which only allows more.
type bag struct {
	*state
	level   []int32 // of each item: the rank of its priority, or 0 in a shuffle queue
	copies  []bool  // for each level, whether an item there is both delivered and spare
	present region  // by item
	loose   region  // by level: elements that are never delivered

	// A priority queue keeps the levels of elements that are surely there, as a heap
	// of length back. A shuffle queue lists in the first back slots what has been put.
	slots region
}

func newBag(st *state, slots region) *bag {
	g := &bag{state: st, slots: slots, level: make([]int32, len(st.Items)), present: st.allot(len(st.Items))}
	priorities := make([]int64, len(st.Items))
	for i := range st.Items {
		priorities[i] = st.Items[i].Priority
	}
	slices.Sort(priorities)
	priorities = slices.Compact(priorities)
	g.copies, g.loose = make([]bool, len(priorities)+1), st.allot(len(priorities)+1)
	for i := range st.Items {
		it := &st.Items[i]
		level, _ := slices.BinarySearch(priorities, it.Priority)
		g.level[i], g.copies[level] = int32(level), g.copies[level] || it.Delivered > 0 && it.Spare()
	}
	return g
}

func (g *bag) sorts() bool { return g.Maker.Op == spec.PriorityQueue }

func (g *bag) add(r region, i, n int32) { g.set(r, i, g.get(r, i)+n) }

func (g *bag) put(item int32) bool {
	switch {
	case g.Items[item].Delivered == 0:
		g.add(g.loose, g.level[item], 1)
	case g.label(item) == wild:
		g.wild++
		return true
	default:
		g.add(g.present, item, 1)
	}
	if g.sorts() {
		g.push(g.level[item])
	} else {
		g.store(g.slots, g.back, item+1)
		g.back++
	}
	return true
}

func (g *bag) take(want int32, f fate) bool {
	sorted := g.sorts() && g.back > 0
	switch {
	case f == delivered:
		g.blame = [2]int32{none, want}
		if sorted && g.get(g.slots, 0) < g.level[want] {
			return false
		}
		if g.label(want) == wild {
			g.wild--
			return g.wild >= 0
		}
		if sorted && g.get(g.slots, 0) == g.level[want] {
			g.pop()
		}
		g.add(g.present, want, -1)
		return g.get(g.present, want) >= 0

	case !g.sorts(): // which elements it holds is settled if it loses them
		return f == unknown || g.copies[0] || g.moved[out] < g.get(g.loose, 0)+g.wild

	case !sorted:
		return true
	case g.back < g.size: // it may be one that the heap does not know
		g.pop()
		return true
	}
	level := g.pop()
	if g.get(g.loose, level) == 0 {
		return g.copies[level]
	}
	g.add(g.loose, level, -1)
	return true
}

func (g *bag) putBack(held int32) { g.size += held }

func (g *bag) lose(held int32) bool {
	if held == 0 || g.sorts() {
		return true
	}
	if g.size == 0 {
		return g.loseAll()
	}
	loose := min(held, g.get(g.loose, 0))
	if g.add(g.loose, 0, -loose); !g.copies[0] {
		g.wild -= held - loose
	}
	return g.wild >= 0
}

// loseAll empties the counts of a shuffle queue.
func (g *bag) loseAll() bool {
	for ; g.back > 0; g.back-- {
		if item := g.get(g.slots, g.back-1) - 1; g.get(g.present, item) > 0 {
			if !g.Items[item].Spare() {
				return false
			}
			g.set(g.present, item, 0)
		}
	}
	g.set(g.loose, 0, 0)
	g.wild = 0
	return true
}

// The fingerprint has how many of each level the heap holds, and not its layout.

func (g *bag) push(level int32) {
	g.sum.add(int64(len(g.cells))+int64(level), 1)
	hole := g.back
	for g.back++; hole > 0 && g.get(g.slots, (hole-1)/2) > level; hole = (hole - 1) / 2 {
		g.store(g.slots, hole, g.get(g.slots, (hole-1)/2))
	}
	g.store(g.slots, hole, level)
}

func (g *bag) pop() int32 {
	g.back--
	root, last := g.get(g.slots, 0), g.get(g.slots, g.back)
	g.sum.add(int64(len(g.cells))+int64(root), -1)
	var hole int32
	for child := int32(1); child < g.back; child = 2*hole + 1 {
		if child+1 < g.back && g.get(g.slots, child+1) < g.get(g.slots, child) {
			child++
		}
		if g.get(g.slots, child) >= last {
			break
		}
		g.store(g.slots, hole, g.get(g.slots, child))
		hole = child
	}
	g.store(g.slots, hole, last)
	return root
}
