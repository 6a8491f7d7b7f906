package script

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// A Log turns the run of a script into a well-formed history. The zero value is
// ready, and it is safe for concurrent use.
type Log struct {
	mu      sync.Mutex
	history history.History
	stopped bool

	open    map[spec.ID]history.Event // the call events that have no return yet
	codes   map[spec.ID]status.Code   // of the calls that have returned
	doomed  map[spec.ID]bool          // calls that were cancelled before they began
	columns map[int]bool              // the clients that have an open call
}

// Begin starts the history afresh.
func (l *Log) Begin(header history.Header) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.history, l.stopped = history.History{Header: header}, false
	l.open, l.codes = map[spec.ID]history.Event{}, map[spec.ID]status.Code{}
	l.doomed, l.columns = map[spec.ID]bool{}, map[int]bool{}
}

// Take records that a step is about to be taken, and returns its event. If ok is
// false the step must be dropped. The cancel of a call that has not begun is
// put off: Take sets Cancelled on that call's step when it comes.
func (l *Log) Take(step *Step) (e history.Event, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return e, false
	}
	if id := step.Cancel; id != 0 {
		_, open := l.open[id]
		if _, returned := l.codes[id]; !open && !returned {
			l.doomed[id] = true
			return e, false
		}
		return l.add(history.Event{Kind: history.Cancel, ID: id}), true
	}

	call := step.Call
	for _, id := range Needs(call) {
		if code, returned := l.codes[id]; !returned || code != status.OK {
			return e, false
		}
	}
	step.Cancelled = step.Cancelled || l.doomed[call.ID]
	// A parked call keeps its column, so its client moves on to a free one.
	column := max(step.Client, 1)
	for l.columns[column] {
		column++
	}
	e = history.Event{Kind: history.Call, ID: call.ID, Call: &call, Cancelled: step.Cancelled, Client: column}
	l.open[call.ID], l.columns[column] = e, true
	return l.add(e), true
}

// Return records that a call has ended. It reports whether the call was open.
func (l *Log) Return(id spec.ID, r spec.Result) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	call, open := l.open[id]
	if open {
		delete(l.open, id)
		delete(l.columns, call.Client)
		l.codes[id] = r.Code
		l.add(history.Event{Kind: history.Return, ID: id, Result: r})
	}
	return open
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

// Open returns the calls that have not returned, in order of ID.
func (l *Log) Open() []spec.Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	var calls []spec.Call
	for e := range maps.Values(l.open) {
		calls = append(calls, *e.Call)
	}
	slices.SortFunc(calls, func(a, b spec.Call) int { return cmp.Compare(a.ID, b.ID) })
	return calls
}

// History returns the history so far.
func (l *Log) History() *history.History {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &history.History{Header: l.history.Header, Events: slices.Clip(l.history.Events)}
}
