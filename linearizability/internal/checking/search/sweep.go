package search

import (
	"context"
	"maps"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// A Sweep follows every order in the graph at once, from the start of the
// history to its end, so it can prove that none works. It keeps only the nodes
// that are stuck at or beyond the present line: its memory follows the width of
// a history, not the length.
//
// It can be stopped and taken up again.
type Sweep struct {
	graph
	ahead map[int]*level // by the step that their nodes are stuck at
	bytes int64          // that they take
}

// A level holds the distinct nodes that are stuck at one step.
type level struct {
	nodes map[uint64][]*node // by key
	todo  []*node            // those not yet moved on from
	bytes int64
}

// NewSweep returns the search for an order of steps.
func NewSweep(m *machine.Machine, steps []part.Step) *Sweep {
	s := &Sweep{graph: newGraph(m, steps), ahead: map[int]*level{}}
	s.add(s.start())
	return s
}

// Run returns the last state of an order that works, or nil if there is none.
// It gives up with an error after the given number of steps, or past the given
// bytes.
func (s *Sweep) Run(ctx context.Context, work int, memory int64) (*machine.State, error) {
	*s.budget = budget{ctx: ctx, work: work, memory: memory - s.bytes}
	for len(s.ahead) > 0 {
		at := slices.Min(slices.Collect(maps.Keys(s.ahead)))
		for here := s.ahead[at]; len(here.todo) > 0; here.todo = here.todo[1:] {
			if complete := s.ahead[len(s.steps)]; complete != nil {
				return complete.todo[0].state, nil
			}
			n := here.todo[0]
			for child := range s.play(n, s.needed(n), func(int32) bool { return false }) {
				s.add(child)
			}
			if s.budget.spend() {
				return nil, s.budget.err // n stays to be done again
			}
		}
		s.bytes -= s.ahead[at].bytes
		s.budget.memory += s.ahead[at].bytes
		delete(s.ahead, at)
	}
	return nil, nil
}

// needed returns the moves from n, less the arrivals that can wait.
//
// Under the split condition a call can slip in between any step and its flush.
// So it need not join its line until the next flush would reach it, which spares
// the search every order of the calls that would only stand in that line. If it
// is cancelled first, it arrives cancelled. Only an idle, or a closing that ends
// the whole enqueue line, needs it there sooner.
func (s *Sweep) needed(n *node) []int32 {
	moves := s.moves(n)
	if s.m.Atomic || s.steps[n.at].Kind != part.Return {
		return moves
	}
	q := n.state.Queue
	if n.state.Owed {
		q, _ = q.Flush() // which elements it picks does not change who is left
	}
	closing := slices.ContainsFunc(moves, func(i int32) bool { return s.steps[i].Call.Attrs.CancelPendingEnqueues })
	return slices.DeleteFunc(moves, func(i int32) bool {
		c := s.steps[i].Call
		if s.steps[i].Kind != part.Arrive || c.PreCancelled || c.Seen != nil && refused(c.Seen.Code) {
			return false
		}
		switch c.Op {
		case spec.QueueDequeue:
			return len(q.Dequeuers) > 0
		case spec.QueueDequeueMany, spec.QueueDequeueUpTo:
			return len(q.Dequeuers) > 0 && c.Attrs.N > 0
		case spec.QueueEnqueue:
			return len(q.Enqueuers) > 0 && !closing
		case spec.QueueEnqueueMany:
			return len(q.Enqueuers) > 0 && !closing && len(c.Inputs) > 0 && c.Inputs[0].Rank() > 0 && c.Inputs[0].Dim(0) > 0
		case spec.QueueClose:
			return len(q.Enqueuers) > 0 && !closing
		}
		return false
	})
}

// refused reports whether a call that ends with code never joins a line.
func refused(code status.Code) bool {
	return code == status.InvalidArgument || code == status.Unimplemented
}

func (s *Sweep) add(n *node) {
	l := s.ahead[n.at]
	if l == nil {
		l = &level{nodes: map[uint64][]*node{}}
		s.ahead[n.at] = l
	}
	key := n.key()
	if slices.ContainsFunc(l.nodes[key], func(old *node) bool {
		return slices.Equal(old.pending, n.pending) && old.state.Equal(n.state)
	}) {
		return
	}
	l.nodes[key], l.todo = append(l.nodes[key], n), append(l.todo, n)
	l.bytes, s.bytes = l.bytes+n.bytes(), s.bytes+n.bytes()
	s.budget.memory -= n.bytes()
}
