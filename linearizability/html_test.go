package linearizability_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec/history"
)

func ExampleWriteHTML() {
	histories, err := history.ReadAll(strings.NewReader(lostWakeUpLines), "example.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	ctx, opts := context.Background(), linearizability.Options{}
	report, err := linearizability.Check(ctx, histories[0], opts)
	if err != nil {
		log.Fatal(err)
	}
	var page strings.Builder // or a file
	if err := linearizability.WriteHTML(ctx, &page, histories[0], report, opts); err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(page.String()) {
		if strings.Contains(line, "<title>") {
			fmt.Print(strings.TrimSpace(line))
		}
	}
	// Output: <title>lost-wake-up, line 8: call 2 is still parked but should have returned 7</title>
}

// A drawnPage is a page, with the data that porcupine's script draws.
type drawnPage struct {
	html       string
	Partitions []struct {
		History               []drawnBox
		PartialLinearizations [][]struct{ StateDescription string }
	}
	Annotations []drawnBox
}

type drawnBox struct {
	ClientID, Start, End  int
	Description, Metadata string
}

func draw(ctx context.Context, t *testing.T, h *history.History) drawnPage {
	t.Helper()
	report, err := linearizability.Check(ctx, h, linearizability.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	if err := linearizability.WriteHTML(ctx, &b, h, report, linearizability.Options{}); err != nil {
		t.Fatal(err)
	}
	page := drawnPage{html: b.String()}
	_, data, _ := strings.Cut(page.html, "const data = ")
	if err := json.NewDecoder(strings.NewReader(data)).Decode(&page); err != nil {
		t.Fatal(err)
	}
	return page
}

func (p drawnPage) boxes() []drawnBox {
	boxes := slices.Clone(p.Annotations)
	for _, part := range p.Partitions {
		boxes = append(boxes, part.History...)
	}
	return boxes
}

func (p drawnPage) has(text string) bool {
	return slices.ContainsFunc(p.boxes(), func(b drawnBox) bool { return strings.HasPrefix(b.Description, text) })
}

func TestPageShowsEveryEventWithoutOverlap(t *testing.T) {
	histories := append(loadForReport(t, "tensorflow-lost-cancel.jsonl.gz")[:2], loadForReport(t, "altered-racing.jsonl.gz")[0])
	for _, h := range append(histories, loadForReport(t, "split-only.jsonl")...) {
		page := draw(t.Context(), t, h)
		for _, e := range h.Events {
			want := map[history.Kind]string{history.Return: fmt.Sprintf("#%d = ", e.ID), history.Cancel: fmt.Sprintf("cancel #%d", e.ID), history.Idle: "idle"}[e.Kind]
			if e.Kind == history.Call {
				want = fmt.Sprintf("#%d %s(", e.ID, e.Call.Op)
			}
			if !page.has(want) {
				t.Errorf("%s: there is no box %q", h.Name, want)
			}
		}
		boxes := page.boxes()
		for i, a := range boxes {
			for _, b := range boxes[:i] {
				if a != b && a.ClientID == b.ClientID && a.Start <= b.End && b.Start <= a.End {
					t.Errorf("%s: %v overlaps %v", h.Name, a, b)
				}
			}
		}
		if len(page.Partitions) == 0 {
			t.Errorf("%s: no order is drawn", h.Name)
		}
	}
}

func TestPageOrdersAllStepsOnlyOfALegalHistory(t *testing.T) {
	for h, unordered := range map[*history.History]int{loadForReport(t, "split-only.jsonl")[0]: 0, parseForReport(t, lostWakeUpLines): 1} {
		part := draw(t.Context(), t, h).Partitions[0]
		if got := len(part.History) - len(part.PartialLinearizations[0]); got != unordered {
			t.Errorf("%s: %d steps are not in the longest order, want %d", h.Name, got, unordered)
		}
	}
}

func TestPageKeepsUsersTextAsText(t *testing.T) {
	page := draw(t.Context(), t, hostileHistory(t))
	for tag, want := range map[string]int{"<img": 0, "<!--": 0, "\x1b": 0, "</script>": 2, "</title>": 1, "</body>": 1} {
		if got := strings.Count(page.html, tag); got != want {
			t.Errorf("the page has %q %d times, want %d", tag, got, want)
		}
	}
	// Porcupine's script treats these as HTML.
	var states, metadata string
	for _, step := range page.Partitions[0].PartialLinearizations[0] {
		states += step.StateDescription
	}
	for _, b := range page.boxes() {
		metadata += b.Metadata
		if b.ClientID < 0 || b.ClientID > 3 {
			t.Errorf("%q is in row %d", b.Description, b.ClientID)
		}
	}
	for _, text := range []string{states, metadata} {
		if strings.Contains(text, "<") || !strings.Contains(text, "&lt;img") {
			t.Errorf("not escaped: %s", text)
		}
	}
}

func TestPageOfALongHistoryIsSmallAndShowsTheFault(t *testing.T) {
	page := draw(t.Context(), t, loadForReport(t, "wide-illegal.jsonl.gz")[0])
	if len(page.html) > 1<<20 || !page.has("line ") || !strings.Contains(page.html, "of this long history") {
		t.Errorf("the page has %d bytes and %d boxes, or lacks the fault or the note", len(page.html), len(page.boxes()))
	}
}

func TestPageDrawsNoOrderThatWasCutShort(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	page := draw(ctx, t, parseForReport(t, lostWakeUpLines))
	if len(page.Partitions) != 0 || !page.has("#3 QueueEnqueue(7)") || !strings.Contains(page.html, "lost-wake-up: undecided") {
		t.Errorf("got the parts %v and the boxes %v", page.Partitions, page.boxes())
	}
}

// If the window itself scrolled to the fault, the report would go with it.
func TestTimelineAndReportScrollSeparately(t *testing.T) {
	page := draw(t.Context(), t, parseForReport(t, lostWakeUpLines))
	for _, want := range []string{`body {[^}]* height: 100vh`, `#canvas {[^}]* overflow: auto`, `#report {[^}]* overflow: auto`, `<h1 id="summary">lost-wake-up, line 8`} {
		if !regexp.MustCompile(want).MatchString(page.html) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestPageOfAnEmptyHistory(t *testing.T) {
	if page := draw(t.Context(), t, new(history.History)); !strings.Contains(page.html, "unnamed history: legal") {
		t.Error("the page lacks the verdict")
	}
}
