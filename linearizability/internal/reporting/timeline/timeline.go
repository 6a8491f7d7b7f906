// Package timeline draws a history on porcupine's page.
//
// Each event is a box. A call's box covers the time in which it may arrive, a
// cancellation's the time in which it may take effect, and a return or an idle
// is a moment. Where porcupine can order a part's steps, their boxes are its
// operations, with linearization points and states. All others are annotations.
package timeline

import (
	"context"
	"fmt"
	"html"
	"html/template"
	"io"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec/history"
)

const (
	maxEvents   = 600 // on one page
	eventsAfter = 20  // the fault, in a history that is longer
)

// A Page is what to draw.
type Page struct {
	History     *history.History // well-formed
	Rules       machine.Rules
	Memory      int64  // bytes, for the search
	Fault       int    // the index of the offending event, or -1
	Title, Text string // the report's first line, and the rest
}

// Write writes the page. If ctx ends, it leaves out the orders not yet found.
func (p Page) Write(ctx context.Context, w io.Writer) error {
	h := p.History
	from, to := 0, min(len(h.Events), maxEvents)
	if len(h.Events) > maxEvents && p.Fault >= 0 {
		to = min(len(h.Events), p.Fault+1+eventsAfter)
		from = max(0, to-maxEvents)
	}
	log := part.LogOf(h.Header, h.Events[:to])
	parts := log.Split()
	boxes, labels := layOut(h, log, from, to, p.Fault)

	var notes []string
	if to-from < len(h.Events) {
		notes = append(notes, fmt.Sprintf("Only lines %d to %d of this long history are drawn.", h.Line(from), h.Line(to-1)))
	}
	var ordered []*finishing
	if from == 0 && h.Object == "" {
		ordered = p.order(ctx, parts)
	}
	if h.Object != "" {
		notes = append(notes, "The calls of an ordinary queue or other object are drawn without an order of steps.")
	} else if len(ordered) < len(parts) {
		notes = append(notes, "Grey calls are drawn without an order of steps, which would take too long to find. The verdict does not depend on it.")
	}

	// Porcupine shows times, so make them the lines of a file with no blank ones.
	var offset int
	if to > 0 {
		offset = h.Line(from) - from
	}
	model, info := linearize(ctx, ordered, boxes, offset)
	for _, b := range boxes {
		if !b.ordered {
			info.AddAnnotations([]porcupine.Annotation{{
				ClientId: b.row, Start: int64(b.from + offset), End: int64(b.to + offset),
				Description: b.text, Details: b.details, BackgroundColor: b.colour, // porcupine shows these as text
			}})
		}
	}

	var drawn, extra strings.Builder
	if err := porcupine.Visualize(model, info, &drawn); err != nil {
		return err
	}
	if err := footer.Execute(&extra, footerData{labels, notes, p.Title, p.Text}); err != nil {
		return err
	}
	// Porcupine writes each < in its data as an escape, so only its own tags match.
	_, err := strings.NewReplacer(
		"<title>Porcupine</title>", "<title>"+html.EscapeString(p.Title)+"</title>",
		"</body>", extra.String()+"</body>",
	).WriteString(w, drawn.String())
	return err
}

type footerData struct {
	Labels, Notes []string
	Title, Text   string
}

// footer adds the report and names the rows, which porcupine only numbers. The
// timeline and the report share the window and scroll separately: one starts at
// the fault, and the other at its end, where the broken rule stands.
var footer = template.Must(template.New("footer").Parse(`
<style>
  body { display: flex; flex-direction: column; height: 100vh; margin: 0 8px }
  #canvas { flex: none; max-height: 45vh; overflow: auto; padding-left: 6em }
  #canvas > svg { overflow: visible }
  #summary { margin: 8px 0 0; font-size: 1rem; overflow-wrap: anywhere }
  #help { margin: 8px 0; font-size: 0.8rem }
  #report { margin: 0; overflow: auto; font-size: 0.8rem; white-space: pre-wrap }
  .tooltip { z-index: 1; overflow-wrap: anywhere }
</style>
<h1 id="summary">{{.Title}}</h1>
<p id="help">A call arrives, and a cancellation takes effect, somewhere within its box. An LP is the moment chosen for a step.
Point at a box for the model's state.{{range .Notes}} {{.}}{{end}}</p>
<pre id="report">{{.Text}}</pre>
<script>
  const rowLabels = {{.Labels}}
  document.querySelectorAll('#canvas > svg > g:first-child > text').forEach((text, row) => { text.textContent = rowLabels[row] })
  document.querySelector('rect[style*="` + faultColour + `"]')?.scrollIntoView({inline: 'center', block: 'nearest'})
  document.querySelector('#report').scrollBy(0, document.querySelector('#report').scrollHeight)
</script>
`))
