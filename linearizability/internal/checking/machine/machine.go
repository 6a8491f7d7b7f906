// Package machine states the correctness condition as a nondeterministic step
// function over the model. Every search goes through it, so whatever order a
// search finds is one that the model has really run.
package machine

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// Rules selects the condition.
type Rules struct {
	Atomic   bool // every step flushes at once
	AnyOrder bool // shuffles and ties may come out in any order
}

// A Machine steps through one part. It is not for concurrent use.
type Machine struct {
	Rules
	Part     *part.Part
	Evidence *evidence.Evidence // nil for the condition as it is defined, with no shortcut

	// Stop is asked whenever one step branches. Once it says true, steps may
	// leave out states, and the search that said so must not trust them.
	Stop func() bool
	// Incomplete is set once a step has left out states unasked, after which a dead
	// end proves nothing.
	Incomplete bool

	byID   map[spec.ID]*part.Call
	queue  bool
	noTies bool

	batches map[*part.Call][]*model.Element // see shareElements
}

// New returns the machine for p. The evidence, which may be nil, only lets it
// merge states that no later step could tell apart.
func New(p *part.Part, ev *evidence.Evidence, rules Rules) *Machine {
	m := &Machine{Rules: rules, Part: p, Evidence: ev, queue: p.IsQueue(), Stop: func() bool { return false }}
	m.byID = make(map[spec.ID]*part.Call, len(p.Calls))
	for _, c := range p.Calls {
		m.byID[c.ID] = c
	}
	// A take from a bag looks at every element, so for a huge batch the heap is cheaper.
	huge := func(c *part.Call) bool { return c.Attrs.N > 256 }
	m.noTies = ev != nil && ev.Maker.Op == spec.PriorityQueue && !slices.ContainsFunc(p.Calls, huge) && !evidence.Ties(ev.ByPriority())
	return m
}

// Call returns the call with the given ID.
func (m *Machine) Call(id spec.ID) *part.Call { return m.byID[id] }

// Next returns every state that step can lead to from s. Those in which the
// flush has run come before the one in which it is still owed.
func (m *Machine) Next(s *State, step *part.Step) []*State {
	switch c := step.Call; step.Kind {
	case part.Arrive:
		return m.arrive(s, c)

	case part.Cancel:
		next := s.fork()
		next.cancelled = with(s.cancelled, c.ID)
		var ended []model.Ended
		next.Queue, ended = s.Queue.Cancel(c.ID)
		return m.after(s, next, ended, len(ended) > 0)

	case part.Return:
		if s.Parked(c.ID) || slices.Contains(s.closing, c.ID) {
			return nil
		}
		if c.Cancelled != part.Never {
			s = s.fork()
			s.cancelled = without(s.cancelled, c.ID)
		}
		return []*State{s}

	case part.Rest:
		if s.Owed || len(s.Queue.Enqueuers)+len(s.Queue.Dequeuers) != step.Open {
			return nil
		}
		return []*State{s}
	}
	return m.Flush(s)
}

func (m *Machine) arrive(s *State, c *part.Call) []*State {
	next := s.fork()
	var result spec.Result
	switch {
	case c.PreCancelled || s.Cancelled(c.ID):
		result.Code = status.Cancelled
	case !m.queue:
		return m.arriveData(s, c)
	case c.On == 0:
		result = spec.ResultOf(nil, m.makeQueue(next, c.Call))
	default:
		var ended []model.Ended
		next.Queue, ended = s.Queue.Arrive(*c.Call)
		if c.Op == spec.QueueEnqueueMany && len(ended) == 0 {
			m.shareElements(next.Queue, c)
		}
		closing := c.Op == spec.QueueClose && c.Attrs.CancelPendingEnqueues
		if closing {
			next.closing = with(s.closing, c.ID)
		}
		return m.after(s, next, ended, closing || len(ended) == 0)
	}
	return m.after(s, next, []model.Ended{{ID: c.ID, Result: result}}, false)
}

func (m *Machine) makeQueue(s *State, call *spec.Call) (err error) {
	if s.Made {
		return s.Queue.Share(*call)
	}
	if s.Queue, err = model.NewQueue(*call, m.Part.Dialect); err != nil {
		return err
	}
	s.Made = true
	switch call.Op {
	case spec.RandomShuffleQueue:
		s.Free = m.AnyOrder || call.Attrs.Seed == 0 && call.Attrs.Seed2 == 0
	case spec.PriorityQueue:
		s.Free = m.AnyOrder || m.noTies
	}
	return nil
}

func (m *Machine) arriveData(s *State, c *part.Call) []*State {
	all, complete := s.data.Match(*c.Call, c.Seen, m.AnyOrder)
	m.Incomplete = m.Incomplete || !complete
	unseen := s.Unseen
	if c.Seen == nil && len(all) > 0 {
		_, result := s.data.Step(*c.Call)
		unseen = &Outcome{Call: c, Result: result, Before: s, Earlier: unseen}
	}
	states := make([]*State, len(all))
	for i, data := range all {
		states[i] = s.fork()
		states[i].data, states[i].Unseen = data, unseen
	}
	return states
}

// after finishes the step from s to next, which ended some calls and may owe a
// flush. An owed flush runs now or, under the split condition, after a later step.
func (m *Machine) after(s, next *State, ended []model.Ended, owes bool) []*State {
	if !m.accept(s, next, ended) {
		return nil
	}
	if next.Owed = s.Owed || owes; !next.Owed {
		return []*State{next}
	}
	flushed := m.flush(s, next)
	if m.Atomic || len(flushed) == 1 && sameProgress(next.Queue, flushed[0].Queue) {
		return flushed
	}
	return append(flushed, next)
}

// sameProgress reports whether the flush from q to r moved nothing.
func sameProgress(q, r model.Queue) bool {
	same := func(a, b []model.Waiter) bool {
		return len(a) == len(b) && (len(a) == 0 || a[0].Need == b[0].Need && len(a[0].ToGo) == len(b[0].ToGo))
	}
	return same(q.Enqueuers, r.Enqueuers) && same(q.Dequeuers, r.Dequeuers)
}

// accept reports whether the calls that the model ended, on the way from s to
// next, ended as the history says. Asking now, not at their returns, kills a
// wrong branch early.
func (m *Machine) accept(s, next *State, ended []model.Ended) bool {
	for _, e := range ended {
		switch c := m.byID[e.ID]; {
		case c.Seen == nil:
			next.Unseen = &Outcome{Call: c, Result: e.Result, Before: s, Earlier: next.Unseen}
		case !c.Seen.Equal(e.Result):
			m.Incomplete = m.Incomplete || pastPadding(*c.Seen, e.Result)
			return false
		}
	}
	return true
}

// Flush returns the states in which any flush that s owes has run.
func (m *Machine) Flush(s *State) []*State {
	if !s.Owed {
		return []*State{s}
	}
	return m.flush(s, s)
}

// flush runs the flush that s owes, which the step from before brought about.
func (m *Machine) flush(before, s *State) (states []*State) {
	picks := picker{m: m}
	for bytes := 0; ; {
		q, ended, ok := picks.flush(s)
		if !ok {
			return states
		}
		next := s.fork()
		next.Queue, next.Owed, next.closing = q, false, nil
		if m.accept(before, next, ended) {
			next.sortBag()
			states, bytes = append(states, next), bytes+next.Bytes()
		}
		if !picks.advance() {
			return states
		}
		if bytes > maxBranchBytes {
			m.Incomplete = true
			return states
		}
		if m.Stop() {
			return states
		}
	}
}

// maxBranchBytes bounds the states that one flush may give.
const maxBranchBytes = 16 << 20
