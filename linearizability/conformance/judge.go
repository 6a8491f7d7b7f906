package conformance

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// modelJudge holds a subject to TensorFlow's rules, as package model has them.
type modelJudge struct{ Rules }

func (j modelJudge) options() linearizability.Options {
	return linearizability.Options{Atomic: j.Atomic, AnyOrder: j.AnyOrder, Timeout: checkTimeout}
}

// compare lays a stepped, seeded history beside the model's run of the same
// steps. For any other history there is no one run to compare with.
func (j modelJudge) compare(h *history.History) (d *script.Difference, comparable bool) {
	sc := script.FromHistory(h)
	if !h.Stepped() || !sc.Seeded() {
		return nil, false
	}
	return script.Compare(h, script.Expect(sc), j.Messages), true
}

// inWording reports whether d is a difference in the message alone, to which
// the checker is blind.
func inWording(d *script.Difference) bool {
	return d != nil && d.Got != nil && d.Want != nil && d.Got.Equal(*d.Want)
}

func (j modelJudge) verdict(h *history.History) linearizability.Verdict {
	if d, comparable := j.compare(h); comparable && d == nil {
		return linearizability.Legal
	} else if inWording(d) {
		return linearizability.Illegal
	}
	report, err := linearizability.Judge(context.Background(), h, j.options())
	if err != nil {
		return linearizability.Illegal // such as a result that no op can give; explain says so
	}
	return report.Verdict
}

func (j modelJudge) explain(h *history.History) string {
	var text strings.Builder
	d, _ := j.compare(h)
	if inWording(d) {
		fmt.Fprintf(&text, "%s: call %d has the right code but another message\n\n%s", spec.Printable(h.Name), d.Call.ID, table.Format(table.Rows(h, d.Event, nil)))
	} else if report, err := linearizability.Check(context.Background(), h, j.options()); err != nil {
		text.WriteString(j.soFar(err, h))
	} else {
		linearizability.WriteText(&text, h, report) // a Builder does not fail
	}
	if d != nil && (inWording(d) || !j.AnyOrder) {
		diff := cmp.Diff(j.ending(d.Want), j.ending(d.Got))
		fmt.Fprintf(&text, "  diff:   call %d (-want +got)\n", d.Call.ID)
		for line := range strings.Lines(diff) {
			fmt.Fprintf(&text, "          %s", line)
		}
	}
	return text.String()
}

// An ending is a call's result in a form that diffs well.
type ending struct {
	Status  string
	Outputs []string
	Message string
}

func (j modelJudge) ending(r *spec.Result) ending {
	if r == nil {
		return ending{Status: "parked"}
	}
	e := ending{Status: r.Code.String()}
	for _, output := range r.Outputs {
		e.Outputs = append(e.Outputs, describe.Clip(output.String(), 200))
	}
	if r.Code != status.OK {
		e.Message = r.Message
	}
	return e
}

func (modelJudge) soFar(fault error, h *history.History) string {
	if len(h.Events) == 0 {
		return fmt.Sprintln(fault)
	}
	return fmt.Sprintf("%v\n\nThe history so far:\n%s", fault, table.Format(table.Rows(h, len(h.Events)-1, nil)))
}

func (modelJudge) source() string { return "a failure in package conformance" }
