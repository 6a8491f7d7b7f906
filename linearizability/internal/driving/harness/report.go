package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// Report explains a failed trial. An illegal line counts before a fault, which
// it may well have caused. What has been found gets its report even if ctx has ended.
func (h *Harness) Report(ctx context.Context, t Trial) linearizability.Report {
	report := t.differs
	switch last := len(t.History.Events) - 1; {
	case t.Verdict == linearizability.Illegal:
		report = h.Explain(context.WithoutCancel(ctx), t.History)
	case report.Violation == nil:
		v := &linearizability.Violation{Event: last, Call: t.Fault.Call, Summary: t.Fault.What, Rule: "every call returns or parks", Stack: t.Fault.Stacks()}
		report = linearizability.Report{Verdict: linearizability.Illegal, Violation: v}
	}
	if v := report.Violation; v.Event >= 0 {
		v.Line = t.History.Line(v.Event)
	}
	return report
}

// Describe says what went wrong in a failed trial, and shows its history.
func (h *Harness) Describe(ctx context.Context, t Trial) string {
	text := h.describe(ctx, t)
	if t.Schedule == nil {
		return text
	}
	if t.Verdict == linearizability.Illegal {
		text += labelled("locks:", t.Schedule.LockWaits)
	}
	return text + labelled("order:", t.Schedule.Story())
}

func labelled(label, lines string) (text string) {
	for line := range strings.Lines(lines) {
		text += fmt.Sprintf("  %-7s %s\n", label, spec.Printable(strings.TrimSuffix(line, "\n")))
		label = ""
	}
	return text
}

func (h *Harness) describe(ctx context.Context, t Trial) string {
	var text strings.Builder
	words, explained := h.Words(), t.Verdict == linearizability.Illegal || t.Fault == nil
	if explained {
		text.WriteString(h.Text(t.History, h.Report(ctx, t)))
		if !t.Hung() {
			return text.String()
		}
		text.WriteString("\nAfter that, ")
	}
	what := t.Fault.What
	for _, e := range t.History.Events {
		if e.Kind == history.Call && e.ID == t.Fault.Call {
			what = strings.Replace(what, "("+string(e.Call.Op)+")", "("+words.Op(e.Call.Op)+")", 1)
		}
	}
	fmt.Fprintf(&text, "%s\n\n", what)
	if last := len(t.History.Events) - 1; last >= 0 && !explained {
		fmt.Fprintf(&text, "The history so far:\n%s\n", table.Format(words.Rows(t.History, last, nil)))
	}
	return text.String() + strings.TrimSpace(t.Fault.Stacks()) + "\n\n"
}

// Save writes the history to a new file in dir, or in the system's temporary
// folder if dir is empty, and the schedule of a controlled run to one beside it.
func (t Trial) Save(dir, source string) (historyFile, scheduleFile string, err error) {
	if dir != "" {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return "", "", err
		}
	}
	file, err := os.CreateTemp(dir, "sluice-*.jsonl")
	if err != nil {
		return "", "", err
	}
	saved := *t.History
	saved.Source = source
	if err := errors.Join(history.Write(file, &saved), file.Close()); err != nil || t.Schedule == nil {
		return file.Name(), "", err
	}
	var data bytes.Buffer
	scheduleFile = strings.TrimSuffix(file.Name(), ".jsonl") + ".schedule"
	return file.Name(), scheduleFile, errors.Join(t.Script.Write(&data), os.WriteFile(scheduleFile, data.Bytes(), 0o666))
}
