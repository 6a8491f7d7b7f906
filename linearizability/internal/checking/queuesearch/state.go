package queuesearch

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec/status"
)

// A state is one point in the search of a problem. Moves change it in place. This file
// keeps it, undoes changes and takes its fingerprint; moves.go has the rules.
type state struct {
	*problem
	registers
	buffer buffer

	cells []int32
	trail []change
	// The regions of cells. Both lists and ended have a cell for each call.
	ended, next, previous region

	from    int     // the time at which the window starts, or 0
	journal *[]note // what happens, while a plan is being made
}

// registers are the part of a state that is saved by copying.
type registers struct {
	at       int32 // the first check that has not been passed
	finished int32 // how many calls have ended
	size     int32
	head     [2]int32 // the call at the head of each line, or none
	moved    [2]int32 // how many elements it has moved
	closed   bool
	phase    phase
	mayJoin  [2]bool // atomic condition: the line was blocked before this flush, so more may stand in it

	front, draws, wild int32 // see the buffers; the fingerprint has these
	back               int32 // see the buffers; the fingerprint leaves this out
	sum                fingerprint
}

const none = -1

type phase uint8

const (
	between    phase = iota // no flush is running
	servingIn               // the flush is at the enqueue line
	servingOut              // at the dequeue line
	resting                 // an idle has passed, so each line that has calls must show a blocked head
)

// A region is where one array starts in the cells.
type region int32

type change struct{ cell, old int32 }

// The lists of calls that have not ended, each in order of time. They are circular,
// and the cancels of a call are listed as the number of calls plus its index.
const (
	inList = iota
	outList
	cancellingCloseList
	observerList
	cancelList
	lists
)

func newState(p *problem, from int) *state {
	n := len(p.calls)
	st := &state{problem: p, from: from, registers: registers{head: [2]int32{none, none}}}
	st.ended, st.next, st.previous = st.allot(n), st.allot(2*n+lists), st.allot(2*n+lists)
	st.buffer = newBuffer(st)
	for list := range lists {
		st.cells[st.next+region(st.list(list))], st.cells[st.previous+region(st.list(list))] = st.list(list), st.list(list)
	}
	link := func(list int, node int32) {
		last := st.get(st.previous, st.list(list))
		st.cells[st.next+region(last)], st.cells[st.previous+region(node)] = node, last
		st.cells[st.next+region(node)], st.cells[st.previous+region(st.list(list))] = st.list(list), node
	}
	var cancelled []*call
	for i := range p.calls {
		c := &p.calls[i]
		link([...]int{enqueuer: inList, gracefulClose: inList, dequeuer: outList, cancellingClose: cancellingCloseList, observer: observerList}[c.role], int32(i))
		if c.cancellable() {
			cancelled = append(cancelled, c)
		}
	}
	slices.SortFunc(cancelled, func(c, d *call) int { return c.Cancelled - d.Cancelled })
	for _, c := range cancelled {
		link(cancelList, int32(n+c.Index))
	}
	return st
}

func (c *call) cancellable() bool {
	return c.inLine() && c.Cancelled != part.Never && c.mayEnd(status.Cancelled)
}

// allot returns a new region of n cells, all zero.
func (st *state) allot(n int) region {
	start := len(st.cells)
	st.cells = append(st.cells, make([]int32, n)...)
	return region(start)
}

// list returns the node that closes a list's circle.
func (st *state) list(list int) int32 { return int32(2*len(st.calls) + list) }

// after returns the node that follows node, and whether there is one.
func (st *state) after(node int32) (int32, bool) {
	node = st.get(st.next, node)
	return node, node < st.list(0)
}

func (st *state) unlink(node int32) {
	next, previous := st.get(st.next, node), st.get(st.previous, node)
	st.store(st.next, previous, next)
	st.store(st.previous, next, previous)
}

// end records that c has ended.
func (st *state) end(c *call) {
	i := int32(c.Index)
	st.set(st.ended, i, 1)
	st.finished++
	if st.unlink(i); c.cancellable() {
		st.unlink(int32(len(st.calls)) + i)
	}
	if side := c.side(); st.head[side] == i {
		st.head[side], st.moved[side] = none, 0
	}
}

func (st *state) hasEnded(c *part.Call) bool { return st.get(st.ended, int32(c.Index)) != 0 }

// now returns the time before which all that has been called may have arrived.
func (st *state) now() int { return st.checks[st.at].time }

func (st *state) complete() bool { return int(st.at) == len(st.checks)-1 && st.phase == between }

func (st *state) get(r region, i int32) int32 { return st.cells[int32(r)+i] }

// store writes a cell that follows from others, and so is no part of the fingerprint.
func (st *state) store(r region, i, value int32) {
	i += int32(r)
	st.trail = append(st.trail, change{i, st.cells[i]})
	st.cells[i] = value
}

// set writes a cell.
func (st *state) set(r region, i, value int32) {
	st.sum.add(int64(r)+int64(i), int64(value)-int64(st.get(r, i)))
	st.store(r, i, value)
}

// A mark is a state to come back to.
type mark struct {
	registers
	trail int
}

func (st *state) mark() mark { return mark{st.registers, len(st.trail)} }

func (st *state) undo(m *mark) {
	for i := len(st.trail) - 1; i >= m.trail; i-- {
		st.cells[st.trail[i].cell] = st.trail[i].old
	}
	st.registers, st.trail = m.registers, st.trail[:m.trail]
}

// A fingerprint stands for a state: the sum of its numbers, each times a random
// 128-bit weight. The weights are drawn afresh in each process.
type fingerprint [2]uint64

var salt = [2]uint64{rand.Uint64(), rand.Uint64()}

func (f *fingerprint) add(place, value int64) {
	f[0] += scatter(salt[0]+uint64(place)) * uint64(value)
	f[1] += scatter(salt[1]+uint64(place)) * uint64(value)
}

// scatter is the finalizer of SplitMix64.
func scatter(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (st *registers) fingerprint() fingerprint {
	f := st.sum
	flags := int32(st.phase) | int32(number(st.closed)<<2|number(st.mayJoin[in])<<3|number(st.mayJoin[out])<<4)
	for i, value := range [...]int32{st.at, st.size, st.head[in], st.head[out], st.moved[in], st.moved[out], st.front, st.draws, st.wild, flags} {
		f[0] += registerWeights[i][0] * uint64(value)
		f[1] += registerWeights[i][1] * uint64(value)
	}
	return f
}

var registerWeights = func() (weights [10]fingerprint) {
	for i := range weights {
		weights[i].add(int64(-1-i), 1)
	}
	return weights
}()
