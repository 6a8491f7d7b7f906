package blocking

import (
	"fmt"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// Text prints a report that has a violation.
func (r Rules) Text(h *history.History, report linearizability.Report) string {
	v := report.Violation
	return fmt.Sprintf("%s\n\n%s\n  before: %s\n  rule:   %s\n", v.Summary, table.Format(r.Words().Rows(h, v.Event, nil)), v.State, v.Rule)
}

var names = map[spec.Op]string{
	spec.FIFOQueue: "New", spec.QueueEnqueue: "Put", spec.QueueDequeue: "Get", spec.QueueClose: "Close", spec.QueueSize: "Len",
}

// Words returns those of an ordinary queue.
func (Rules) Words() table.Words {
	return table.Words{
		Op: func(op spec.Op) string { return names[op] },
		Call: func(c spec.Call) string {
			switch c.Op {
			case spec.FIFOQueue:
				return fmt.Sprintf("New(capacity %d)", c.Attrs.Capacity)
			case spec.QueueEnqueue:
				return fmt.Sprintf("Put(%d)", number(c.Inputs))
			}
			return names[c.Op] + "()"
		},
		Result: func(c spec.Call, r spec.Result) string {
			switch {
			case r.Code != status.OK:
				return " = error: " + describe.Clip(r.Message, 60)
			case len(r.Outputs) > 0:
				return fmt.Sprint(" = ", number(r.Outputs))
			case c.Op == spec.QueueEnqueue:
				return " = nil"
			}
			return ""
		},
	}
}
