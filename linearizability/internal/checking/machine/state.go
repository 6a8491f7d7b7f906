package machine

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/chance"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
)

// A State is the model's state of one part, with what the condition adds to it.
// The zero value is where every part starts. A state that a step has returned
// never changes.
type State struct {
	Queue model.Queue
	Data  chance.State // in a part that is not a queue
	Owed  bool         // a flush is owed, and would move something

	// Unseen lists how the model ended the calls that never returned, latest
	// first. It is for explanations, and takes no part in equality.
	Unseen *Outcome

	queue     *queue    // nil until a constructor has made it
	moved     int       // about how many elements the last step moved
	cancelled []spec.ID // open calls whose cancellation has taken effect
	closing   []spec.ID // Closes with cancel_pending_enqueues, which have to flush before they return
	hash      uint64    // or 0 until it is needed
}

// An Outcome is how the model ended a call.
type Outcome struct {
	Call    *part.Call
	Result  func() spec.Result
	Before  *State // the state before the step that ended it
	Earlier *Outcome
}

func (s *State) fork() *State {
	next := *s
	next.hash, next.moved = 0, 0
	return &next
}

// isCancelled reports whether the cancellation of an open call has taken effect.
func (s *State) isCancelled(id spec.ID) bool { return slices.Contains(s.cancelled, id) }

// parked reports whether the call is in one of the queue's lines.
func (s *State) parked(id spec.ID) bool {
	return s.Queue.Enqueuers.Index(int64(id)) >= 0 || s.Queue.Dequeuers.Index(int64(id)) >= 0
}

// Made reports whether a constructor has made the queue.
func (s *State) Made() bool { return s.queue != nil }

// Free reports whether the buffer is a bag, from which takes may pick.
func (s *State) Free() bool { return s.queue != nil && s.queue.free }

// Equal reports whether no later step could tell s from t.
func (s *State) Equal(t *State) bool {
	return s == t || s.Hash() == t.Hash() && s.Owed == t.Owed &&
		slices.Equal(s.cancelled, t.cancelled) && slices.Equal(s.closing, t.closing) &&
		s.Queue.Equal(t.Queue) && s.Data.Equal(t.Data)
}

// Hash returns a hash that equal states share.
func (s *State) Hash() uint64 {
	if s.hash == 0 {
		if s.Made() {
			s.hash = s.Queue.Hash()
		} else {
			s.hash = s.Data.Hash()
		}
		if s.hash |= 1; s.Owed {
			s.hash += 2
		}
	}
	return s.hash
}

// bytes estimates the memory that keeping s takes, beyond what it shares.
func (s *State) bytes() int {
	if !s.Made() {
		return 2048
	}
	return 640 + min(16*s.Queue.Buffer.Len(), 1024*(1+min(s.moved, 1<<20)))
}

// String describes the model's state.
func (s *State) String() string {
	switch {
	case !s.Made():
		return s.Data.String()
	case s.Owed:
		return s.Queue.String() + "; a flush is owed"
	}
	return s.Queue.String()
}

// with and without keep a set as a sorted slice that states can share.

func with(set []spec.ID, id spec.ID) []spec.ID {
	i, _ := slices.BinarySearch(set, id)
	return slices.Concat(set[:i], []spec.ID{id}, set[i:])
}

func without(set []spec.ID, id spec.ID) []spec.ID {
	return slices.DeleteFunc(slices.Clone(set), func(member spec.ID) bool { return member == id })
}
