package linearizability

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// The most characters that a report gives to a name, and to any other text.
const (
	maxNameText = 120
	maxLineText = 600
)

// WriteText writes r, the report on h, for people. A report with no violation is
// one line. A violation is a summary, then a table with one column for each
// client and the offending line marked, then got, want, the state and the rule.
//
// Of a long history the table shows the lines around the offending one and the
// calls that bear on it, and large tensors are shortened around their first
// difference. Control characters are escaped. The layout may change.
func WriteText(w io.Writer, h *history.History, r Report) error {
	if h == nil || r.Violation != nil {
		if err := h.Validate(); err != nil {
			return err
		}
	}
	var b strings.Builder
	b.WriteString(headline(h, r) + "\n")
	if v := r.Violation; v != nil {
		if v.Event < 0 || v.Event >= len(h.Events) {
			return fmt.Errorf("the report is about event %d, but the history has %d events", v.Event, len(h.Events))
		}
		b.WriteString("\n" + table.Format(table.Rows(h, v.Event, append([]spec.ID{v.Call}, v.Related...))) + "\n")
		got, want := outcomes(v)
		for _, field := range [][2]string{{"got:", got}, {"want:", want}, {"state:", v.State}, {"rule:", v.Rule}, {"hint:", v.Hint}, {"proof:", v.Proof}} {
			if field[1] != "" {
				fmt.Fprintf(&b, "  %-7s %s\n", field[0], describe.Clip(field[1], maxLineText))
			}
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func headline(h *history.History, r Report) string {
	name := describe.Clip(cmp.Or(h.Name, "unnamed history"), maxNameText)
	switch {
	case r.Violation != nil:
		return fmt.Sprintf("%s, line %d: %s", name, r.Violation.Line, describe.Clip(r.Violation.Summary, maxLineText))
	case r.Reason != "":
		return fmt.Sprintf("%s: %v: %s", name, r.Verdict, describe.Clip(r.Reason, maxLineText))
	}
	return fmt.Sprintf("%s: %v", name, r.Verdict)
}

// outcomes describes v.Got and v.Want. Either is empty if it is not known.
func outcomes(v *Violation) (got, want string) {
	if v.Want != nil || v.Got != nil && v.WantParked {
		got, want = describe.Results(v.Got, v.Want)
	} else if v.Got != nil {
		got = describe.Result(*v.Got)
	}
	return withMessage(got, v.Got), withMessage(want, v.Want)
}

func withMessage(text string, r *spec.Result) string {
	if r == nil || r.Message == "" {
		return text
	}
	return text + ` "` + r.Message + `"`
}
