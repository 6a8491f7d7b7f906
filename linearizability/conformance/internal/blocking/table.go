package blocking

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// Table prints h in the words of an ordinary queue, with a column for each
// client and a mark on the event with the given index.
func Table(h *history.History, marked int) string {
	var rows []table.Row
	calls := map[spec.ID]history.Event{}
	for i, e := range h.Events {
		if e.Kind == history.Call {
			calls[e.ID] = e
		}
		call := calls[e.ID]
		row := table.Row{Line: strconv.Itoa(h.Line(i)), Client: call.Client, Marked: i == marked}
		switch {
		case e.Kind == history.Idle:
			row.Across, row.Text = true, "idle"
		case e.Kind == history.Cancel:
			row.Text = fmt.Sprintf("cancel #%d", e.ID)
		case e.Kind == history.Call:
			row.Text = callText(call) + " ..."
		case h.Events[i-1].Kind == history.Call && h.Events[i-1].ID == e.ID:
			// A call that returns at once shares a row with its return.
			row.Line, row.Text = rows[len(rows)-1].Line+"-"+row.Line, callText(call)+resultText(call, e.Result)
			rows = rows[:len(rows)-1]
		default:
			row.Text = fmt.Sprintf("#%d ... %s%s", e.ID, names[call.Call.Op], resultText(call, e.Result))
		}
		rows = append(rows, row)
	}
	return table.Format(rows)
}

var names = map[spec.Op]string{
	spec.FIFOQueue: "New", spec.QueueEnqueue: "Put", spec.QueueDequeue: "Get", spec.QueueClose: "Close", spec.QueueSize: "Len",
}

// Reword puts the ops that a message of the runner names in parentheses, as in
// "call 2 (QueueDequeue)", into the words of an ordinary queue.
func Reword(message string) string {
	for op, name := range names {
		message = strings.Replace(message, "("+string(op)+")", "("+name+")", 1)
	}
	return message
}

func callText(e history.Event) string {
	var argument, remark string
	switch e.Call.Op {
	case spec.FIFOQueue:
		argument = fmt.Sprint("capacity ", e.Call.Attrs.Capacity)
	case spec.QueueEnqueue:
		argument = strconv.Itoa(number(e.Call.Inputs))
	}
	if e.Cancelled {
		remark = " already cancelled"
	}
	return fmt.Sprintf("#%d %s(%s)%s", e.ID, names[e.Call.Op], argument, remark)
}

func resultText(call history.Event, r spec.Result) string {
	switch {
	case r.Code != status.OK:
		return " = error: " + describe.Clip(r.Message, 60)
	case len(r.Outputs) > 0:
		return fmt.Sprint(" = ", number(r.Outputs))
	case call.Call.Op == spec.QueueEnqueue:
		return " = nil"
	}
	return ""
}
