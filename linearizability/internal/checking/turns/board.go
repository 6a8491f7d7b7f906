package turns

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec/status"
)

// A board is one state of a puzzle, which moves change in place. This file keeps
// it, undoes changes and takes its fingerprint; moves.go has the rules.
type board struct {
	*puzzle
	registers
	buffer buffer

	cells []int32
	trail []change
	// The regions of cells. Both lists and ended have a cell for each call.
	ended, next, previous region

	from    int      // the time at which the window starts, or 0
	journal *[]note  // what happens, while a plan is being made
	blame   [2]int32 // the items that the last wrong take got and wanted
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
	back               int32 // and not this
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
	closingList
	observerList
	cancelList
	lists
)

func newBoard(p *puzzle, from int) *board {
	n := len(p.calls)
	b := &board{puzzle: p, from: from, registers: registers{head: [2]int32{none, none}}}
	b.ended, b.next, b.previous = b.allot(n), b.allot(2*n+lists), b.allot(2*n+lists)
	b.buffer = newBuffer(b)
	for list := range lists {
		b.cells[b.next+region(b.list(list))], b.cells[b.previous+region(b.list(list))] = b.list(list), b.list(list)
	}
	link := func(list int, node int32) {
		last := b.get(b.previous, b.list(list))
		b.cells[b.next+region(last)], b.cells[b.previous+region(node)] = node, last
		b.cells[b.next+region(node)], b.cells[b.previous+region(b.list(list))] = b.list(list), node
	}
	var cancelled []*call
	for i := range p.calls {
		c := &p.calls[i]
		link([...]int{enqueuer: inList, closer: inList, dequeuer: outList, closing: closingList, observer: observerList}[c.role], int32(i))
		if c.cancellable() {
			cancelled = append(cancelled, c)
		}
	}
	slices.SortFunc(cancelled, func(c, d *call) int { return c.Cancelled - d.Cancelled })
	for _, c := range cancelled {
		link(cancelList, int32(n+c.Index))
	}
	return b
}

func (c *call) cancellable() bool {
	return c.inLine() && c.Cancelled != part.Never && c.mayEnd(status.Cancelled)
}

// allot returns a new region of n cells, all zero.
func (b *board) allot(n int) region {
	start := len(b.cells)
	b.cells = append(b.cells, make([]int32, n)...)
	return region(start)
}

// list returns the node that closes a list's circle.
func (b *board) list(list int) int32 { return int32(2*len(b.calls) + list) }

// after returns the node that follows node, and whether there is one.
func (b *board) after(node int32) (int32, bool) {
	node = b.get(b.next, node)
	return node, node < b.list(0)
}

func (b *board) unlink(node int32) {
	next, previous := b.get(b.next, node), b.get(b.previous, node)
	b.store(b.next, previous, next)
	b.store(b.previous, next, previous)
}

// end records that c has ended.
func (b *board) end(c *call) {
	i := int32(c.Index)
	b.set(b.ended, i, 1)
	b.finished++
	if b.unlink(i); c.cancellable() {
		b.unlink(int32(len(b.calls)) + i)
	}
	if side := c.side(); b.head[side] == i {
		b.head[side], b.moved[side] = none, 0
	}
}

func (b *board) hasEnded(c *part.Call) bool { return b.get(b.ended, int32(c.Index)) != 0 }

// now returns the time before which all that has been called may have arrived.
func (b *board) now() int { return b.checks[b.at].time }

func (b *board) complete() bool { return int(b.at) == len(b.checks)-1 && b.phase == between }

func (b *board) get(r region, i int32) int32 { return b.cells[int32(r)+i] }

// store writes a cell that follows from others, and so is no part of the fingerprint.
func (b *board) store(r region, i, value int32) {
	i += int32(r)
	b.trail = append(b.trail, change{i, b.cells[i]})
	b.cells[i] = value
}

// set writes a cell.
func (b *board) set(r region, i, value int32) {
	b.sum.add(int64(r)+int64(i), int64(value)-int64(b.get(r, i)))
	b.store(r, i, value)
}

// A mark is a state to come back to.
type mark struct {
	registers
	trail int
}

func (b *board) mark() mark { return mark{b.registers, len(b.trail)} }

func (b *board) undo(m *mark) {
	for i := len(b.trail) - 1; i >= m.trail; i-- {
		b.cells[b.trail[i].cell] = b.trail[i].old
	}
	b.registers, b.trail = m.registers, b.trail[:m.trail]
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

func (b *registers) fingerprint() fingerprint {
	f := b.sum
	flags := int32(b.phase) | int32(number(b.closed)<<2|number(b.mayJoin[in])<<3|number(b.mayJoin[out])<<4)
	for i, value := range [...]int32{b.at, b.size, b.head[in], b.head[out], b.moved[in], b.moved[out], b.front, b.draws, b.wild, flags} {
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
