package table

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// How much of a history a table shows.
const (
	wholeEvents  = 60 // a history up to this long is shown whole
	eventsBefore = 24 // otherwise, these many before the marked event
	eventsAfter  = 4
	extraCalls   = 12 // and, outside that window, these many related calls and as many open ones
)

// Words say how a contract's calls and results read.
type Words struct {
	Op     func(spec.Op) string
	Call   func(spec.Call) string
	Result func(spec.Call, spec.Result) string // with what joins it to the call, such as " = "
}

// TensorFlow has the words for TensorFlow's ops.
var TensorFlow = Words{
	Op:     func(op spec.Op) string { return string(op) },
	Call:   describe.Call,
	Result: func(_ spec.Call, r spec.Result) string { return " = " + describe.Result(r) },
}

// Rows is [Words.Rows] for TensorFlow's ops.
func Rows(h *history.History, marked int, related []spec.ID) []Row {
	return TensorFlow.Rows(h, marked, related)
}

// CallText is [Words.CallText] for TensorFlow's ops.
func CallText(e history.Event, withResource bool) string { return TensorFlow.CallText(e, withResource) }

// Rows returns the rows that explain event marked of a well-formed history.
// Of a long history it shows the events around that one, the related calls, the
// calls that are open at the time, and the makers of the resources they act on.
func (w Words) Rows(h *history.History, marked int, related []spec.ID) []Row {
	shown := choose(h, marked, related)
	calls, clients := make(map[spec.ID]history.Event), Clients(h)
	resources := make(map[spec.ID]bool)
	for _, i := range shown {
		calls[h.Events[i].ID] = history.Event{} // its call may not be shown
	}
	for _, e := range h.Events {
		if _, ok := calls[e.ID]; ok && e.Kind == history.Call {
			calls[e.ID] = e
			if e.Call.On != 0 {
				resources[e.Call.On] = true
			}
		}
	}

	var rows []Row
	leaveOut := func(from, to int) {
		if from < to {
			rows = append(rows, Row{Across: true, Text: fmt.Sprintf("lines not shown: %d", to-from)})
		}
	}
	next, introduced := 0, make(map[spec.ID]bool)
	for _, i := range shown {
		leaveOut(next, i)
		e, follows := h.Events[i], i == next && i > 0
		next = i + 1
		row := Row{Line: strconv.Itoa(h.Line(i)), Client: clients[e.ID], Marked: i == marked}
		switch {
		case e.Kind == history.Idle:
			row.Across, row.Text = true, "idle"
		case e.Kind == history.Cancel:
			row.Text = fmt.Sprintf("cancel #%d", e.ID)
		case e.Kind == history.Call:
			row.Text, introduced[e.ID] = w.CallText(e, len(resources) > 1)+" ...", true
		case follows && h.Events[i-1].Kind == history.Call && h.Events[i-1].ID == e.ID:
			// A call that returns at once shares a row with its return.
			call := &rows[len(rows)-1]
			call.Line, call.Marked = call.Line+"-"+row.Line, call.Marked || row.Marked
			call.Text = w.CallText(calls[e.ID], len(resources) > 1) + w.Result(*calls[e.ID].Call, e.Result)
			continue
		case !introduced[e.ID]:
			row.Text = fmt.Sprintf("#%d ... %s%s", e.ID, w.Call(*calls[e.ID].Call), w.Result(*calls[e.ID].Call, e.Result))
		default:
			row.Text = fmt.Sprintf("#%d ... %s%s", e.ID, w.Op(calls[e.ID].Call.Op), w.Result(*calls[e.ID].Call, e.Result))
		}
		rows = append(rows, row)
	}
	leaveOut(next, len(h.Events))
	return rows
}

// CallText describes a call event, with the resource that it acts on if asked.
func (w Words) CallText(e history.Event, withResource bool) string {
	text := fmt.Sprintf("#%d %s", e.ID, w.Call(*e.Call))
	if withResource && e.Call.On != 0 {
		text += fmt.Sprintf(" on #%d", e.Call.On)
	}
	if e.Cancelled {
		text += " already cancelled"
	}
	return text
}

// choose returns the indexes of the events to show, in order.
func choose(h *history.History, marked int, related []spec.ID) []int {
	from, to := 0, len(h.Events)
	if to > wholeEvents {
		from, to = max(0, marked-eventsBefore), min(to, marked+eventsAfter+1)
	}

	open := make(map[spec.ID]int) // to the index of the call
	for i, e := range h.Events[:marked] {
		switch e.Kind {
		case history.Call:
			open[e.ID] = i
		case history.Return:
			delete(open, e.ID)
		}
	}
	extra := map[spec.ID]bool{h.Events[marked].ID: true}
	for _, id := range related[:min(len(related), extraCalls)] {
		extra[id] = true
	}
	for _, i := range slices.Sorted(maps.Values(open))[:min(len(open), extraCalls)] {
		extra[h.Events[i].ID] = true
	}

	// A maker comes before its users, so going backwards finds whole pipelines.
	var shown []int
	makers := make(map[spec.ID]bool)
	cancels := make(map[spec.ID]int) // a call may be cancelled any number of times
	for i, e := range slices.Backward(h.Events) {
		wanted := e.Kind != history.Idle && (extra[e.ID] || makers[e.ID])
		if wanted && e.Kind == history.Call && len(makers) < extraCalls {
			makers[e.Call.On], makers[e.Call.Attrs.Checkpoint] = true, true
		}
		if wanted && e.Kind == history.Cancel {
			cancels[e.ID]++
			wanted = cancels[e.ID] == 1
		}
		if wanted || from <= i && i < to {
			shown = append(shown, i)
		}
	}
	slices.Reverse(shown)
	return shown
}

// Clients returns the client of each call. If the history names none, each call
// is given the lowest number that no open call has.
func Clients(h *history.History) map[spec.ID]int {
	named := slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Client != 0 })
	clients := make(map[spec.ID]int)
	var free []int // ascending
	used := 0
	for _, e := range h.Events {
		switch {
		case e.Kind == history.Call && named:
			clients[e.ID] = e.Client
		case e.Kind == history.Call && len(free) > 0:
			clients[e.ID], free = free[0], free[1:]
		case e.Kind == history.Call:
			clients[e.ID] = used
			used++
		case e.Kind == history.Return && !named:
			at, _ := slices.BinarySearch(free, clients[e.ID])
			free = slices.Insert(free, at, clients[e.ID])
		}
	}
	return clients
}
