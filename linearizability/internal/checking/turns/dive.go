package turns

import (
	"context"
	"math"
)

// A diver searches depth first from one state of a board, trying moves in order of rank.
type diver struct {
	*board
	rank  []int32 // of each move: the time at which it is thought to have happened
	stack []frame
	kept  int                      // no dive has changed the frames below this
	dead  map[fingerprint]struct{} // states from which every move has been tried
	fuel  *fuel
}

// A frame is a state on the way, with the move that is being tried from it.
type frame struct {
	mark
	detours int32 // how many moves that fitted have been given up, here and in the frames below
	fitted  bool  // a move from here has
	tried   int64 // the move's rank, and in the lower half the move; or -1
}

func (f *frame) move() move { return move(f.tried) }

// deadBytes estimates the memory that one dead state takes.
const deadBytes = 40

// fuel is the work that a search may do, in moves.
type fuel struct {
	ctx  context.Context
	left int64
	used uint
}

// burn counts one move, and reports whether there was fuel for it.
func (f *fuel) burn() bool {
	if f.used++; f.used%1024 == 0 && f.ctx.Err() != nil {
		f.left = 0
	}
	f.left--
	return f.left > 0
}

// fill fills up, unless the fuel has run out.
func (f *fuel) fill(tank int64) {
	if f.left > 0 {
		f.left = tank
	}
}

func newDiver(b *board, f *fuel) *diver {
	d := &diver{board: b, rank: make([]int32, 2*len(b.calls)+1), dead: map[fingerprint]struct{}{}, fuel: f}
	for m := range b.pass() {
		d.rank[m] = d.ownRank(m)
	}
	return d
}

// callOf returns the call of a move other than pass.
func (p *puzzle) callOf(m move) *call { return &p.calls[int(m)%len(p.calls)] }

// ownRank returns the time of the line that a move other than pass stands for.
func (p *puzzle) ownRank(m move) int32 {
	if int(m) >= len(p.calls) {
		return int32(p.callOf(m).Cancelled)
	}
	return int32(p.callOf(m).Called)
}

func (d *diver) key(m move) int64 { return int64(d.rank[m])<<32 | int64(m) }

// nextMove returns the key of the first move after the given key, or -1.
func (d *diver) nextMove(after int64) int64 {
	best := int64(math.MaxInt64)
	d.moves(func(m move, earliest int) bool {
		if key := d.key(m); key > after {
			best = min(best, key)
		}
		return int64(earliest) < best>>32 // no move is ranked before its earliest time
	})
	if best == math.MaxInt64 {
		return -1
	}
	return best
}

// An outcome is why a dive stopped.
type outcome uint8

const (
	stopped   outcome = iota // it was told to, or ran out of fuel
	exhausted                // no order goes on from where it began
	completed                // the stack holds an order of the whole history
)

// dive searches from the board's state, on top of the frames that are on the stack.
// It calls visit in each new state, and stops if that reports false.
func (d *diver) dive(visit func() bool) outcome {
	base := len(d.stack)
	for arrived := true; ; {
		if arrived {
			if d.complete() {
				return completed
			}
			if _, dead := d.dead[d.fingerprint()]; !dead {
				if !visit() {
					return stopped
				}
				d.stack = append(d.stack, frame{mark: d.mark(), tried: -1, detours: d.detours()})
			}
		}
		if len(d.stack) == base {
			return exhausted
		}
		if !d.fuel.burn() {
			return stopped
		}
		top := &d.stack[len(d.stack)-1]
		d.undo(&top.mark)
		d.kept = min(d.kept, len(d.stack)-1)
		if top.tried = d.nextMove(top.tried); top.tried < 0 {
			d.dead[d.fingerprint()] = struct{}{}
			d.stack = d.stack[:len(d.stack)-1]
		}
		if arrived = top.tried >= 0 && d.play(top.move()); arrived {
			top.detours, top.fitted = top.detours+int32(number(top.fitted)), true
		}
	}
}

func (d *diver) detours() int32 {
	if len(d.stack) == 0 {
		return 0
	}
	return d.stack[len(d.stack)-1].detours
}

// path returns the moves on the stack.
func (d *diver) path() []move {
	moves := make([]move, len(d.stack))
	for i := range d.stack {
		moves[i] = d.stack[i].move()
	}
	return moves
}
