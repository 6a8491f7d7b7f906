// Package machine states the correctness condition as a nondeterministic step
// function over the model, and has porcupine search for an order of its steps. An order
// that another engine finds goes through it too, so it is one that the model has really run.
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

	// stop is asked whenever one step branches. Once it says true, steps may
	// leave out states, and the search that said so must not trust them.
	stop func() bool
	// incomplete names the limit at which a step left out states unasked, after
	// which a dead end proves nothing.
	incomplete error

	byID   map[spec.ID]*part.Call // those whose IDs do not count up from the first
	queue  bool
	queues map[*part.Call]*queue // what each constructor makes if it comes first
	once   bool                  // each call arrives once, so its arrival is not kept
}

// A queue is what all the states of one queue share.
type queue struct {
	empty    model.Queue
	free     bool             // the buffer is a bag, from which takes may pick
	arrivals []*model.Arrival // by index of call, once they are needed
}

// New returns the machine for p. The evidence, which may be nil, only lets it
// merge states that no later step could tell apart.
func New(p *part.Part, ev *evidence.Evidence, rules Rules) *Machine {
	m := &Machine{Rules: rules, Part: p, Evidence: ev, queue: p.IsQueue(), stop: func() bool { return false }}
	if m.queue {
		m.byID, m.queues = map[spec.ID]*part.Call{}, map[*part.Call]*queue{}
		for _, c := range p.Calls {
			if m.call(c.ID) != c {
				m.byID[c.ID] = c
			}
		}
	}
	return m
}

// call returns a queue's call by its ID.
func (m *Machine) call(id spec.ID) *part.Call {
	calls := m.Part.Calls
	if i := uint64(id - calls[0].ID); i < uint64(len(calls)) && calls[i].ID == id {
		return calls[i]
	}
	return m.byID[id]
}

// next returns every state that step can lead to from s. An owed flush runs now
// or, under the split condition, after a later step. The states in which it has
// run come first.
func (m *Machine) next(s *State, step *part.Step) []*State {
	if step.Kind == part.End {
		return m.flush(s, s)
	}
	if step.Kind == part.Arrive && !m.queue && !cancelledFirst(s, step.Call) {
		return m.arriveData(s, step.Call)
	}
	next := m.take(s, step)
	switch {
	case next == nil:
		return nil
	case !next.Owed || step.Kind == part.Return:
		return []*State{next}
	}
	flushed := m.flush(s, next)
	if m.Atomic || len(flushed) == 1 && flushed[0].Queue.Equal(next.Queue) {
		return flushed
	}
	return append(flushed, next)
}

// take returns the state after step, without a flush, or nil if the step does not fit.
func (m *Machine) take(s *State, step *part.Step) *State {
	switch c := step.Call; step.Kind {
	case part.Arrive:
		return m.arrive(s, c)

	case part.Cancel:
		next := s.fork()
		next.cancelled = with(s.cancelled, c.ID)
		var ended []model.Ended
		next.Queue, ended = s.Queue.Cancel(c.ID)
		next.Owed = s.Owed || len(ended) > 0
		return m.accept(s, next, ended)

	case part.Return:
		if s.parked(c.ID) || slices.Contains(s.closing, c.ID) {
			return nil
		}
		if c.Cancelled != part.Never {
			s = s.fork()
			s.cancelled = without(s.cancelled, c.ID)
		}

	case part.Rest:
		if s.Owed || s.Queue.Enqueuers.Len()+s.Queue.Dequeuers.Len() != step.Open {
			return nil
		}
	}
	return s
}

func cancelledFirst(s *State, c *part.Call) bool { return c.PreCancelled || s.isCancelled(c.ID) }

func (m *Machine) arrive(s *State, c *part.Call) *State {
	next := s.fork()
	var result spec.Result
	switch {
	case cancelledFirst(s, c):
		result.Code = status.Cancelled
	case c.On == 0:
		result = spec.ResultOf(nil, m.makeQueue(next, c))
	case s.queue == nil: // its constructor failed in the model, so the history is already wrong
		return nil
	default:
		var ended []model.Ended
		next.Queue, ended = s.Queue.Arrive(m.admit(s, c))
		closing := c.Op == spec.QueueClose && c.Attrs.CancelPendingEnqueues
		if closing {
			next.closing = with(s.closing, c.ID)
		}
		next.Owed = s.Owed || closing || len(ended) == 0
		return m.accept(s, next, ended)
	}
	if c.Seen == nil {
		next.Unseen = &Outcome{Call: c, Result: func() spec.Result { return result }, Before: s, Earlier: s.Unseen}
	} else if !c.Seen.Equal(result) {
		return nil
	}
	return next
}

// admit returns the arrival of c. All states share it, and with it c's elements.
func (m *Machine) admit(s *State, c *part.Call) *model.Arrival {
	q := s.queue
	if q.arrivals == nil && !m.once {
		q.arrivals = make([]*model.Arrival, len(m.Part.Calls))
	}
	if !m.once && q.arrivals[c.Index] != nil {
		return q.arrivals[c.Index]
	}
	arrival := s.Queue.Admit(new(c.Spec()))
	if !m.once {
		q.arrivals[c.Index] = arrival
	}
	switch ev := m.Evidence; {
	case !q.free:
	case ev == nil:
		for _, e := range arrival.ToGo {
			e.Note = spareCopy | e.Hash()>>2
		}
	// The counts differ only if the queue is not the evidence's, whose constructor must then fail.
	case len(ev.Of(c)) == len(arrival.ToGo):
		for i, e := range arrival.ToGo {
			e.Note = rankOf(ev, ev.Of(c)[i])
		}
	}
	return arrival
}

func (m *Machine) makeQueue(s *State, c *part.Call) error {
	if s.queue != nil {
		return s.queue.empty.Share(c.Spec())
	}
	if m.queues[c] == nil {
		empty, err := model.NewQueue(c.Spec(), m.Part.Dialect)
		if err != nil {
			return err
		}
		m.queues[c] = &queue{empty: empty, free: evidence.Free(c, m.Evidence, m.AnyOrder)}
	}
	s.queue, s.Queue = m.queues[c], m.queues[c].empty
	return nil
}

func (m *Machine) arriveData(s *State, c *part.Call) []*State {
	data, fits, err := s.Data.Match(c.Spec(), c.Seen, m.AnyOrder)
	if err != nil {
		m.incomplete = err
	}
	if !fits {
		return nil
	}
	next := s.fork()
	if next.Data = data; c.Seen == nil {
		next.Unseen = &Outcome{Call: c, Before: s, Earlier: s.Unseen, Result: func() spec.Result { return s.Data.Result(c.Spec()) }}
	}
	return []*State{next}
}

// accept returns next if the calls that the model ended, on the way there from s,
// ended as the history says. Asking now, not at their returns, kills a wrong
// branch early.
func (m *Machine) accept(s, next *State, ended []model.Ended) *State {
	next.moved += abs(next.Queue.Buffer.Len() - s.Queue.Buffer.Len())
	for i := range ended {
		switch e, c := &ended[i], m.call(ended[i].ID); {
		case c.Seen == nil:
			next.Unseen = &Outcome{Call: c, Result: e.Result, Before: s, Earlier: next.Unseen}
		case !endedAs(e, *c.Seen):
			m.notePastPadding(*c.Seen, e)
			return nil
		}
	}
	return next
}

func abs(n int) int { return max(n, -n) }

// flush runs any flush that s owes, which the step from before brought about.
func (m *Machine) flush(before, s *State) (states []*State) {
	if !s.Owed {
		return []*State{s}
	}
	var picks *picker
	var free model.Chooser
	if s.Free() {
		picks = &picker{m: m}
		free = picks
	}
	for bytes := 0; ; {
		next := s.fork()
		var ended []model.Ended
		next.Queue, ended = s.Queue.Flush(free)
		next.Owed, next.closing = false, nil
		if m.accept(before, next, ended) != nil {
			states, bytes = append(states, next), bytes+next.bytes()
		}
		if picks == nil || !picks.advance() || m.stop() {
			return states
		}
		if bytes > maxBranchBytes {
			m.incomplete = errBranches
			return states
		}
	}
}
