package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// Report explains a failed trial. An illegal line counts before a fault, which
// it may well have caused. What has been found gets its report even if ctx has ended.
func (h *Harness) Report(ctx context.Context, t Trial) linearizability.Report {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 2*phaseTime)
	defer stop()
	report := t.differs
	switch last := len(t.History.Events) - 1; {
	case t.Verdict == linearizability.Illegal:
		report = h.Explain(ctx, t.History)
	case report.Violation == nil:
		v := &linearizability.Violation{Event: last, Call: t.Fault.Call, Summary: t.Fault.What, Rule: "every call returns or parks", Stack: t.Fault.Stacks()}
		report = linearizability.Report{Verdict: linearizability.Illegal, Violation: v}
	}
	if v := report.Violation; v.Event >= 0 {
		if v.Line = t.History.Line(v.Event); h.Usage != nil && h.Usage.Hint != nil {
			v.Hint = h.Usage.Hint(ctx, part.LogOf(t.History.Header, t.History.Events))
		}
	}
	return report
}

// Describe says what went wrong in a failed trial, and shows its history.
func (h *Harness) Describe(ctx context.Context, t Trial) string {
	text := h.describe(ctx, t) + labelled("clock", clock(t))
	if t.Schedule == nil {
		return text
	}
	if t.Verdict == linearizability.Illegal && t.Schedule.LockWaits != nil {
		text += labelled("locks", t.Schedule.LockWaits())
	}
	if text += labelled("order", t.Schedule.Story()); t.Unrepeatable {
		text += labelled("note", "this did happen, but not again under the same schedule, so something else has a say in it:\nthe order of a map, random numbers, or state that outlives a history")
	}
	return text
}

// labelled is [testrun.Field] for lines that may have a subject's own text.
func labelled(label, text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = spec.Printable(line)
	}
	return testrun.Field(label, strings.Join(lines, "\n"))
}

// clock says what the table does not show about the passing of time.
func clock(t Trial) (lines string) {
	for _, step := range t.Script.Steps() {
		what := fmt.Sprintf("#%d", step.Call.ID)
		if step.Cancel != 0 {
			what = "a cancel"
		}
		if step.After > 0 {
			lines += fmt.Sprintf("%v pass before %s\n", step.After, what)
		}
		cancelled := slices.ContainsFunc(t.History.Events, func(e history.Event) bool { return e.Kind == history.Cancel && e.ID == step.Call.ID })
		if o := t.Script.Object; cancelled && (step.Timeout > 0 || o != nil && o.Op(step.Call.Op).GivesUp == blocking.AtDeadline) {
			lines += fmt.Sprintf("%s has a deadline, and \"cancel %[1]s\" shows it pass\n", what)
		}
	}
	return lines
}

func (h *Harness) describe(ctx context.Context, t Trial) string {
	var text strings.Builder
	report, explained := h.Report(ctx, t), t.Verdict == linearizability.Illegal || t.Fault == nil
	if explained {
		if err := linearizability.WriteText(&text, t.History, report); err != nil { // it is malformed
			fmt.Fprintf(&text, "%s\n\n%s", report.Violation.Summary, table.Format(table.Rows(t.History, report.Violation.Event, nil)))
		}
		if !t.Hung() && !t.panicked() {
			return text.String()
		}
		text.WriteString("\nBesides, ")
	}
	fmt.Fprintf(&text, "%s\n\n", t.Fault.What)
	if last := len(t.History.Events) - 1; last >= 0 && !explained {
		fmt.Fprintf(&text, "The history so far:\n%s\n", table.Format(table.Rows(t.History, last, nil)))
	}
	if text.WriteString(strings.TrimSpace(t.Fault.Stacks()) + "\n\n"); !explained {
		text.WriteString(labelled("hint", report.Violation.Hint))
	}
	return text.String()
}
