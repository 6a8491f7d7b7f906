package script

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// A Log turns the run of a script into a well-formed history. It is safe for concurrent use.
type Log struct {
	Object *object.Definition // the script's

	mu      sync.Mutex
	history history.History
	stopped bool

	calls   history.ByID[callState]
	open    map[int]*spec.Call // the calls that have not returned, by column
	usage   usage
	highest int // column so far
}

// NewLog returns an empty log, with room for a run of s.
func NewLog(s Script) *Log {
	return &Log{
		Object:  s.Object,
		history: history.History{Header: s.Header(), Events: slices.Grow([]history.Event(nil), 2*s.Calls()+2*len(s.Bursts))},
		calls:   history.ByID[callState]{},
		open:    map[int]*spec.Call{},
		usage:   usage{open: map[spec.Op]int{}, called: map[spec.Op]int{}},
	}
}

// A callState is what has become of a call so far.
type callState struct {
	open                *spec.Call // nil before it begins and after it returns
	column              int
	cancelledEarly      bool // it was cancelled before it began
	returned, succeeded bool
}

// nearColumns is how far a client looks for a free column before it takes a new one.
const nearColumns = 32

// Take records that a step is about to be taken, and returns its event. If ok is
// false the step must be dropped. The cancel of a call that has not begun is
// put off: Take sets Cancelled on that call's step when it comes.
func (l *Log) Take(step *Step) (e history.Event, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return e, false
	}
	return l.take(step)
}

func (l *Log) take(step *Step) (e history.Event, ok bool) {
	if id := step.Cancel; id != 0 {
		if f := l.calls.At(id); f.open == nil && !f.returned {
			f.cancelledEarly = true
			return e, false
		} else if l.Object != nil && (f.open == nil || !l.cancellable(f.open.Op)) {
			return e, false
		}
		return l.add(history.Event{Kind: history.Cancel, ID: id}), true
	}

	for _, id := range Needs(step.Call) {
		if !l.calls.At(id).succeeded {
			return e, false
		}
	}
	if l.Object != nil && !l.admit(step) {
		return e, false
	}
	call, f := step.Call, l.calls.At(step.Call.ID)
	step.Cancelled = (step.Cancelled || f.cancelledEarly) && l.cancellable(call.Op)
	// A parked call keeps its column, so its client moves on to a free one.
	column := max(step.Client, 1)
	for l.open[column] != nil {
		if column++; column-step.Client > nearColumns {
			column = max(column, l.highest+1)
		}
	}
	l.highest = max(l.highest, column)
	e = history.Event{Kind: history.Call, OfObject: l.Object != nil, ID: call.ID, Call: &call, Cancelled: step.Cancelled, Client: column}
	f.open, f.column, l.open[column] = &call, column, &call
	return l.add(e), true
}

// Return records that a call has ended. It reports whether the call was open.
func (l *Log) Return(id spec.ID, r spec.Result) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.calls.At(id)
	if f.open == nil {
		return false
	}
	l.add(history.Event{Kind: history.Return, OfObject: l.Object != nil, ID: id, Result: r})
	if l.Object != nil {
		l.usage.returned(f.open, r)
	}
	delete(l.open, f.column)
	f.open, f.returned, f.succeeded = nil, true, r.Code == status.OK
	return true
}

// Expire records that the deadline of a call has passed, if it is still open.
func (l *Log) Expire(id spec.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.calls.At(id).open != nil {
		l.add(history.Event{Kind: history.Cancel, ID: id})
	}
}

// Aim returns a burst that is about to begin, with its cancels of parked calls
// turned into cancels of IDs. One that finds none stays, and will be dropped.
func (l *Log) Aim(b Burst) Burst {
	if !slices.ContainsFunc(b, func(s Step) bool { return s.Cancel < 0 }) {
		return b
	}
	parked := slices.DeleteFunc(l.Open(), func(c *spec.Call) bool { return l.Object != nil && l.Object.Op(c.Op).GivesUp == blocking.Never })
	b = slices.Clone(b)
	for i := range b {
		if n := -b[i].Cancel; n > 0 && len(parked) > 0 {
			b[i].Cancel = parked[(n-1)%spec.ID(len(parked))].ID
		}
	}
	return b
}

// Idle records that the subject is idle, unless no call is open, when that goes
// without saying.
func (l *Log) Idle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) > 0 {
		l.add(history.Event{Kind: history.Idle})
	}
}

// Stop ends the history, so that tidying up after it is not recorded.
func (l *Log) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
}

func (l *Log) add(e history.Event) history.Event {
	if !l.stopped {
		l.history.Events = append(l.history.Events, e)
	}
	return e
}

// OpenCount returns how many calls have not returned.
func (l *Log) OpenCount() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.open)
}

// Open returns the calls that have not returned, in order of ID.
func (l *Log) Open() []*spec.Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.open), func(a, b *spec.Call) int { return cmp.Compare(a.ID, b.ID) })
}

// History returns the history so far.
func (l *Log) History() *history.History {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &history.History{Header: l.history.Header, Events: slices.Clip(l.history.Events)}
}
