package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// How much of a history a table shows.
const (
	wholeEvents  = 60 // a history up to this long is shown whole
	eventsBefore = 24 // otherwise, these many before the marked event
	eventsAfter  = 4
	extraCalls   = 12 // and, outside that window, these many related calls and as many open ones
)

// Rows returns the rows that explain event marked of a well-formed history.
// Of a long history it shows the events around that one, the related calls, the
// calls that are open at the time, and the makers of the resources they act on.
func Rows(h *history.History, marked int, related []spec.ID) []Row {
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
			row.Text, introduced[e.ID] = CallText(e, len(resources) > 1)+" ...", true
		case follows && h.Events[i-1].Kind == history.Call && h.Events[i-1].ID == e.ID:
			// A call that returns at once shares a row with its return.
			call := &rows[len(rows)-1]
			call.Line, call.Marked = call.Line+"-"+row.Line, call.Marked || row.Marked
			call.Text = CallText(calls[e.ID], len(resources) > 1) + " = " + ResultText(e)
			continue
		case !introduced[e.ID]:
			row.Text = fmt.Sprintf("#%d ... %s = %s", e.ID, callText(calls[e.ID]), ResultText(e))
		default:
			row.Text = fmt.Sprintf("#%d ... %s = %s", e.ID, calls[e.ID].Call.Op, ResultText(e))
		}
		rows = append(rows, row)
	}
	leaveOut(next, len(h.Events))
	return rows
}

// CallText describes a call event, with the resource that it acts on if asked.
func CallText(e history.Event, withResource bool) string {
	text := fmt.Sprintf("#%d %s", e.ID, callText(e))
	if withResource && e.Call.On != 0 {
		text += fmt.Sprintf(" on #%d", e.Call.On)
	}
	if e.Cancelled {
		text += " already cancelled"
	}
	return text
}

func callText(e history.Event) string {
	if e.OfObject {
		return fmt.Sprintf("%s(%s)", describe.Clip(string(e.Call.Op), 60), integers(e.Call.Inputs))
	}
	return describe.Call(*e.Call)
}

// ResultText describes a return event.
func ResultText(e history.Event) string {
	switch r := e.Result; {
	case !e.OfObject:
		return describe.Result(r)
	case r.Code != status.OK:
		return "error: " + describe.Clip(cmp.Or(r.Message, r.Code.String()), 60)
	default:
		return cmp.Or(integers(r.Outputs), "ok")
	}
}

func integers(scalars []tensor.Tensor) string {
	texts := make([]string, len(scalars))
	for i, t := range scalars {
		texts[i] = t.String()
	}
	return describe.Clip(strings.Join(texts, ", "), 100)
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
	if h.Object != "" {
		extra[h.Events[0].ID] = true // it makes the object
	}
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
