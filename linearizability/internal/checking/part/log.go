package part

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Log is a well-formed history, indexed by call. It has all that a
// [history.History] has, in well under half the memory.
type Log struct {
	history.Header
	Calls []*Call // in the order in which they were made

	// Settled is the time up to which the history leaves no call running: just after its
	// last idle, or the last point at which none is open.
	Settled int

	now         int             // the time of the next event
	pages       [][]Event       // which a long history fills one by one, so that none is copied
	lateCancels map[int]spec.ID // by time, of calls that had returned
	forms       map[formKey]*Form
	success     spec.Result // that of every call which returns nothing

	open      map[spec.ID]int32
	arrived   int     // calls before this one have their ArrivesBy
	cancelled []*Call // since the last idle
}

// An Event is what a log has of one line.
type Event struct {
	Kind history.Kind
	Call int32 // an index in Calls, or -1 if it concerns no open call
	line int
}

const pageSize = 1 << 12

// Events yields each event with its time.
func (l *Log) Events(yield func(int, Event) bool) {
	for at := 0; at < l.now && yield(at, l.pages[at/pageSize][at%pageSize]); at++ {
	}
}

// Len returns the number of events.
func (l *Log) Len() int { return l.now }

// Line is [history.History.Line].
func (l *Log) Line(at int) int { return cmp.Or(l.pages[at/pageSize][at%pageSize].line, at+2) }

// A formKey stands for a Form that has no other attribute.
type formKey struct {
	op spec.Op
	on spec.ID
	n  int64
}

// NewLog returns a log with no events.
func NewLog(header history.Header) *Log {
	return &Log{Header: header, lateCancels: map[int]spec.ID{}, forms: map[formKey]*Form{}, open: map[spec.ID]int32{}}
}

// LogOf returns the log of a well-formed history, or of a prefix of one.
func LogOf(header history.Header, events []history.Event) *Log {
	l := NewLog(header)
	for i := range events {
		l.Add(&events[i])
	}
	return l
}

// Add adds an event other than a begin. It keeps neither e nor its Call.
func (l *Log) Add(e *history.Event) {
	at := l.now
	i, isOpen := l.open[e.ID]
	switch {
	case e.Kind == history.Idle:
		for _, c := range l.cancelled {
			c.CancelledBy = min(c.CancelledBy, at)
		}
		for _, c := range l.Calls[l.arrived:] {
			c.ArrivesBy = min(c.ArrivesBy, at)
		}
		i, l.arrived, l.cancelled = -1, len(l.Calls), l.cancelled[:0]
	case e.Kind == history.Call:
		i = int32(len(l.Calls))
		l.open[e.ID], l.Calls = i, append(l.Calls, &Call{
			Form: l.formOf(e.Call), ID: e.ID, Inputs: e.Call.Inputs, Client: e.Client, PreCancelled: e.Cancelled,
			Called: at, Cancelled: Never, Returned: Never, ArrivesBy: Never, CancelledBy: Never,
		})
	case !isOpen:
		i, l.lateCancels[at] = -1, e.ID
	case e.Kind == history.Return:
		c := l.Calls[i]
		if c.Seen = &l.success; e.Result.Outputs != nil || e.Result.Code != 0 || e.Result.Message != "" {
			c.Seen = new(e.Result)
		}
		c.Returned, c.ArrivesBy, c.CancelledBy = at, min(c.ArrivesBy, at), min(c.CancelledBy, at)
		delete(l.open, e.ID)
	case l.Calls[i].Cancelled == Never && !l.Calls[i].PreCancelled:
		l.Calls[i].Cancelled, l.cancelled = at, append(l.cancelled, l.Calls[i])
	}
	if len(l.open) == 0 || e.Kind == history.Idle {
		l.Settled = at + 1
	}
	if at%pageSize == 0 {
		l.pages = append(l.pages, make([]Event, 0, min(at, pageSize)))
	}
	l.now, l.pages[at/pageSize] = at+1, append(l.pages[at/pageSize], Event{e.Kind, i, e.Line})
}

func (l *Log) formOf(c *spec.Call) *Form {
	others := c.Attrs
	if others.N = 0; !reflect.ValueOf(&others).Elem().IsZero() {
		return &Form{c.Op, c.On, c.Attrs}
	}
	key := formKey{c.Op, c.On, c.Attrs.N}
	form := l.forms[key]
	if form == nil {
		form = &Form{c.Op, c.On, c.Attrs}
		l.forms[key] = form
	}
	return form
}

// History returns the history whose events were added.
func (l *Log) History() *history.History {
	h := &history.History{Header: l.Header}
	h.Events = slices.Grow(h.Events, l.now)[:l.now]
	for at, e := range l.Events {
		to := &h.Events[at]
		if to.Kind, to.Line, to.ID = e.Kind, e.line, l.lateCancels[at]; e.Call < 0 {
			continue
		}
		c := l.Calls[e.Call]
		to.ID, to.OfObject = c.ID, l.Object != "" && e.Kind != history.Cancel
		switch e.Kind {
		case history.Call:
			to.Call, to.Client, to.Cancelled = new(c.Spec()), c.Client, c.PreCancelled
		case history.Return:
			to.Result = *c.Seen
		}
	}
	return h
}
