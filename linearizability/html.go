package linearizability

import (
	"context"
	"io"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/reporting/timeline"
	"github.com/sluice/sluice/spec/history"
)

// WriteHTML writes the report on h, which was made with opts, as a page that
// needs nothing but a browser. It has porcupine's timeline of the calls,
// cancellations and idles, with the order of steps that explains the most, and
// below that what [WriteText] writes. To point at a step shows the model's state
// before and after it.
//
// A page shows at most 600 events: the first ones, or those that lead up to the
// violation. It leaves out the order of steps if the events do not begin the
// history, or if porcupine cannot soon find one. Drawing may take as long as the
// timeout. The errors are a malformed history and those of w.
func WriteHTML(ctx context.Context, w io.Writer, h *history.History, report Report, opts Options) error {
	if err := h.Validate(); err != nil {
		return err
	}
	var text strings.Builder
	if err := WriteText(&text, h, report); err != nil {
		return err
	}
	title, rest, _ := strings.Cut(text.String(), "\n")
	page := timeline.Page{History: h, Rules: opts.rules(), Memory: opts.memory(), Title: title, Text: rest, Fault: -1}
	if report.Violation != nil {
		page.Fault = report.Violation.Event
	}
	ctx, cancel := opts.withTimeout(ctx)
	defer cancel()
	return page.Write(ctx, w)
}
