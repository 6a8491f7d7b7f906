package queuesearch

import (
	"math"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
)

// A depthFirst is a backtracking search from one state, which tries moves in order of rank.
type depthFirst struct {
	*state
	rank   []int32 // of each move: the time at which it is thought to have happened
	stack  []frame
	kept   int                      // no search has changed the frames below this
	dead   map[fingerprint]struct{} // states from which every move has been tried
	budget *budget.Budget           // whose work is moves
}

// A frame is a state on the way, with the move that is being tried from it.
type frame struct {
	mark
	detours int32 // how many moves that fitted have been given up, here and in the frames below
	fitted  bool  // some move from here has fitted the history
	tried   int64 // the move's rank, and in the lower half the move; or -1
}

func (f *frame) move() move { return move(f.tried) }

// deadBytes estimates the memory that one dead state takes.
const deadBytes = 40

func newDepthFirst(st *state, moves *budget.Budget) *depthFirst {
	d := &depthFirst{state: st, rank: make([]int32, 2*len(st.calls)+1), dead: map[fingerprint]struct{}{}, budget: moves}
	for m := range st.pass() {
		d.rank[m] = d.ownRank(m)
	}
	return d
}

// callOf returns the call of a move other than pass.
func (p *problem) callOf(m move) *call { return &p.calls[int(m)%len(p.calls)] }

// ownRank returns the time of the line that a move other than pass stands for.
func (p *problem) ownRank(m move) int32 {
	if int(m) >= len(p.calls) {
		return int32(p.callOf(m).Cancelled)
	}
	return int32(p.callOf(m).Called)
}

func (d *depthFirst) key(m move) int64 { return int64(d.rank[m])<<32 | int64(m) }

// nextMove returns the key of the first move after the given key, or -1.
func (d *depthFirst) nextMove(after int64) int64 {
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

// An outcome is why a depth-first search stopped.
type outcome uint8

const (
	stopped   outcome = iota // it was told to, or ran out of budget
	exhausted                // no order goes on from where it began
	completed                // the stack holds an order of the whole history
)

// search goes on from the present state, on top of the frames that are on the stack.
// It calls visit in each new state, and stops if that reports false.
func (d *depthFirst) search(visit func() bool) outcome {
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
		if d.budget.Spend() {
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

func (d *depthFirst) detours() int32 {
	if len(d.stack) == 0 {
		return 0
	}
	return d.stack[len(d.stack)-1].detours
}

// path returns the moves on the stack.
func (d *depthFirst) path() []move {
	moves := make([]move, len(d.stack))
	for i := range d.stack {
		moves[i] = d.stack[i].move()
	}
	return moves
}
