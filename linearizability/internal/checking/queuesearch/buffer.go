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
	r := row{st, st.allot(3*st.offers + 1)}
	if st.free {
		return newBag(r)
	}
	return &array{r, st.allot(st.largest + 1)}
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

// A row is the slots of a buffer, which hold labels from slot front on.
type row struct {
	*state
	slots region
}

func (r row) at(i int32) int32 { return r.get(r.slots, r.front+i) }

func (r row) place(i, label int32) {
	if r.free { // where a bag keeps an element makes no difference
		r.store(r.slots, r.front+i, label)
	} else {
		r.set(r.slots, r.front+i, label)
	}
}

func (r row) priority(i int32) int64 { return r.Items[r.at(i)-1].Priority }

// rise puts a label in a hole of a heap, or above it. Like pop, it does as TensorFlow's heap does.
func (r row) rise(hole, label int32) {
	for ; hole > 0 && r.priority((hole-1)/2) > r.Items[label-1].Priority; hole = (hole - 1) / 2 {
		r.place(hole, r.at((hole-1)/2))
	}
	r.place(hole, label)
}

// pop removes the root of a heap of the given length.
func (r row) pop(length int32) int32 {
	n := length - 1
	root, last := r.at(0), r.at(n)
	if r.place(n, wild); n == 0 {
		return root
	}
	var hole int32
	for child := int32(1); child < n; child = 2*hole + 1 {
		if child+1 < n && r.priority(child+1) <= r.priority(child) {
			child++
		}
		r.place(hole, r.at(child))
		hole = child
	}
	r.rise(hole, last)
	return root
}

// An array is a buffer laid out as model/queue_kinds.go does it. Unused slots are wild,
// so a window's first buffer needs no writing. A heap never has a wild element.
type array struct {
	row
	held region
}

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
		label = a.pop(a.size)
	default:
		label = a.at(0)
		a.place(0, wild)
		a.front++
	}
	switch f {
	case delivered:
		return label == a.label(want)
	case lost:
		return label == wild || a.Items[label-1].Spare()
	}
	a.set(a.held, a.moved[out], label)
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

// A bag is the buffer of a queue whose order is free. It keeps only counts: of each
// item that is delivered, of those that never are, and of the wild ones.
//
// Where a take could lose any of several elements that are delivered elsewhere, it
// takes none out of the counts. They are then too high, which only allows more.
type bag struct {
	// The first back slots are, for a priority queue, a heap of the elements that are
	// surely there. For a shuffle queue they list what has been put.
	row

	level   []int32 // of each item: the rank of its priority, or 0 in a shuffle queue
	copies  []bool  // for each level, whether an item there is both delivered and spare
	present region  // by item
	loose   region  // by level: elements that are never delivered
}

func newBag(r row) *bag {
	st := r.state
	g := &bag{row: r, level: make([]int32, len(st.Items)), present: st.allot(len(st.Items))}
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
		g.push(item)
	} else {
		g.place(g.back, item+1)
		g.back++
	}
	return true
}

func (g *bag) take(want int32, f fate) bool {
	sorted := g.sorts() && g.back > 0
	switch {
	case f == delivered:
		if sorted && g.level[g.at(0)-1] < g.level[want] {
			return false
		}
		if g.label(want) == wild {
			g.wild--
			return g.wild >= 0
		}
		if sorted && g.level[g.at(0)-1] == g.level[want] {
			g.popLevel()
		}
		g.add(g.present, want, -1)
		return g.get(g.present, want) >= 0

	case !g.sorts(): // which elements it holds is settled if it loses them
		return f == unknown || g.copies[0] || g.moved[out] < g.get(g.loose, 0)+g.wild

	case !sorted:
		return true
	case g.back < g.size: // it may be one that the heap does not know
		g.popLevel()
		return true
	}
	level := g.popLevel()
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
		if item := g.at(g.back-1) - 1; g.get(g.present, item) > 0 {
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

func (g *bag) push(item int32) {
	g.sum.add(int64(len(g.cells))+int64(g.level[item]), 1)
	g.rise(g.back, item+1)
	g.back++
}

// popLevel removes an element of the least level, and returns that level.
func (g *bag) popLevel() int32 {
	level := g.level[g.pop(g.back)-1]
	g.sum.add(int64(len(g.cells))+int64(level), -1)
	g.back--
	return level
}
