package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// The most characters in a box, and in its tooltip.
const (
	maxText    = 60
	maxDetails = 400
)

// faultColour marks the offending event. The page scrolls to the box that has it.
const faultColour = "#f99"

// A box is one thing on the timeline. Its times are indexes of events.
type box struct {
	event         int // the event that it stands for, or -1
	from, to      int
	lane          lane
	row           int
	text, details string
	colour        string // of an annotation, if not grey
	ordered       bool   // it is one of porcupine's operations
}

// A lane is a row of the picture. Boxes that would overlap go in further lanes
// of the same group.
type lane struct {
	group
	nth int
}

type group struct{ kind, client int }

// The kinds of group, from top to bottom.
const (
	clientRows = iota
	cancelRows
	idleRows
	faultRows
)

func (g group) String() string {
	return [...]string{clientRows: fmt.Sprint("client ", g.client), cancelRows: "cancel", idleRows: "idle", faultRows: "illegal"}[g.kind]
}

// lanes records until when each lane of each group is taken.
type lanes map[group][]int

// take returns a lane that is free between two times. Calls come in time order.
func (ls lanes) take(g group, from, to int) lane {
	nth := slices.IndexFunc(ls[g], func(until int) bool { return until < from })
	if nth < 0 {
		nth, ls[g] = len(ls[g]), append(ls[g], 0)
	}
	ls[g][nth] = to
	return lane{g, nth}
}

// layOut returns the boxes for the events in [from, to), and the rows' labels.
func layOut(h *history.History, log *part.Log, from, to, fault int) (boxes []*box, labels []string) {
	calls := make(map[spec.ID]*part.Call)
	for _, c := range log.Calls {
		if c.Returned >= from {
			calls[c.ID] = c
		}
	}
	clients, taken, laneOf := table.Clients(h), lanes{}, make(map[spec.ID]lane)
	for i := from; i < to; i++ {
		e := h.Events[i]
		c := calls[e.ID]
		if _, ok := laneOf[e.ID]; !ok && (e.Kind == history.Call || e.Kind == history.Return) {
			laneOf[e.ID] = taken.take(group{clientRows, clients[e.ID]}, i, c.Returned)
		}
		b := &box{event: i, from: i, to: i, lane: laneOf[e.ID]}
		switch e.Kind {
		case history.Call:
			b.to = min(c.ArrivesBy, to) - 1
			b.text, b.details = table.CallText(e, false), table.CallText(e, true)
			if end := min(c.Returned, to) - 1; c.ArrivesBy <= end {
				text := fmt.Sprintf("#%d parked", e.ID)
				boxes = append(boxes, &box{
					event: -1, from: c.ArrivesBy, to: end, lane: b.lane, colour: "#fff",
					text: text, details: fmt.Sprintf("#%d was open at an idle, and has not returned yet", e.ID),
				})
			}
		case history.Return:
			b.text = fmt.Sprintf("#%d = %s", e.ID, table.ResultText(e))
			b.details = fmt.Sprintf("%s = %s %s", table.CallText(h.Events[c.Called], true), table.ResultText(e), e.Result.Message)
		case history.Cancel:
			if c != nil && c.Cancelled == i { // any other does nothing
				b.to = min(c.CancelledBy, to) - 1
			}
			b.lane, b.text = taken.take(group{kind: cancelRows}, i, b.to), fmt.Sprintf("cancel #%d", e.ID)
		case history.Idle:
			b.lane, b.text = lane{group: group{kind: idleRows}}, "idle"
		}
		b.details = fmt.Sprintf("line %d: %s", h.Line(i), describe.Clip(cmp.Or(b.details, b.text), maxDetails))
		b.text = describe.Clip(b.text, maxText)
		boxes = append(boxes, b)
		if i == fault {
			boxes = append(boxes, &box{
				event: -1, from: i, to: i, lane: lane{group: group{kind: faultRows}}, colour: faultColour,
				text: fmt.Sprint("line ", h.Line(i)), details: "No order of steps explains " + b.details,
			})
		}
	}
	return boxes, numberRows(boxes)
}

// numberRows gives each box its row, and returns the rows' labels.
func numberRows(boxes []*box) (labels []string) {
	topToBottom := func(a, b lane) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.client, b.client), cmp.Compare(a.nth, b.nth))
	}
	var rows []lane
	for _, b := range boxes {
		rows = append(rows, b.lane)
	}
	slices.SortFunc(rows, topToBottom)
	rows = slices.Compact(rows)
	for _, b := range boxes {
		b.row, _ = slices.BinarySearchFunc(rows, b.lane, topToBottom)
	}
	for _, row := range rows {
		labels = append(labels, row.String())
	}
	return labels
}
