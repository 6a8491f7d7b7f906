package linearizability_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

const lostWakeUpLines = `{"event":"begin","format":1,"name":"lost-wake-up"}
{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"],"capacity":4}}
{"event":"return","id":1}
{"event":"call","id":2,"op":"QueueDequeue","on":1}
{"event":"idle"}
{"event":"call","id":3,"op":"QueueEnqueue","on":1,"inputs":[{"dtype":"int64","shape":[],"data":[7]}]}
{"event":"return","id":3}
{"event":"idle"}`

func ExampleWriteText() {
	histories, err := history.ReadAll(strings.NewReader(lostWakeUpLines), "example.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	report, err := linearizability.Check(context.Background(), histories[0], linearizability.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := linearizability.WriteText(os.Stdout, histories[0], report); err != nil {
		log.Fatal(err)
	}
	// Output:
	// lost-wake-up, line 8: call 2 is still parked but should have returned 7
	//
	//   line | client 0                                     | client 1
	//    2-3 | #1 FIFOQueue(types=[int64], capacity=4) = OK |
	//      4 | #2 QueueDequeue() ...                        |
	//      5 | -- idle --------------------------------------------------------------
	//    6-7 |                                              | #3 QueueEnqueue(7) = OK
	// >    8 | -- idle --------------------------------------------------------------
	//
	//   got:    still parked
	//   want:   7
	//   state:  open, buffer [], parked: call 2 (QueueDequeue)
	//   rule:   every arrival, cancellation and closing serves both lines until no call can move (lost wake-up)
}

func parseForReport(t *testing.T, lines string) *history.History {
	t.Helper()
	histories, err := history.ReadAll(strings.NewReader(lines), "test.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return histories[0]
}

func loadForReport(t *testing.T, file string) []*history.History {
	t.Helper()
	f, err := os.Open("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	histories, err := history.ReadAll(f, file)
	if err != nil {
		t.Fatal(err)
	}
	return histories
}

func reportText(t *testing.T, h *history.History, r linearizability.Report) string {
	t.Helper()
	var b strings.Builder
	if err := linearizability.WriteText(&b, h, r); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func checkedText(t *testing.T, h *history.History) string {
	t.Helper()
	report, err := linearizability.Check(t.Context(), h, linearizability.Options{})
	if err != nil || report.Verdict != linearizability.Illegal {
		t.Fatalf("%q: Check = %v, %v, want illegal", h.Name, report, err)
	}
	return reportText(t, h, report)
}

// hostileHistory is illegal, and has markup and terminal escapes wherever a
// history can hold text.
func hostileHistory(t *testing.T) *history.History {
	return parseForReport(t, strings.ReplaceAll(`{"event":"begin","format":1,"name":"@"}
{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["string"],"shared_name":"@"},"client":-5}
{"event":"return","id":1}
{"event":"call","id":2,"op":"QueueEnqueue","on":1,"inputs":[{"dtype":"string","shape":[],"data":["@"]}],"client":2147483647}
{"event":"return","id":2}
{"event":"call","id":3,"op":"QueueDequeue","on":1}
{"event":"return","id":3,"code":"INTERNAL","message":"@"}`,
		"@", `<img src=x onerror=alert(1)></script></title></body><!--%s\u001b[2J\r\n\u009b\u202e`))
}

func TestTextWithoutAViolation(t *testing.T) {
	h := new(history.History)
	for want, report := range map[string]linearizability.Report{
		"unnamed history: legal\n":              {Verdict: linearizability.Legal},
		"unnamed history: illegal\n":            {Verdict: linearizability.Illegal},
		"unnamed history: undecided: no time\n": {Reason: "no time"},
	} {
		if got := reportText(t, h, report); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTextRefusesAReportOnAnotherHistory(t *testing.T) {
	report := linearizability.Report{Violation: &linearizability.Violation{Event: 7}}
	if err := linearizability.WriteText(io.Discard, parseForReport(t, lostWakeUpLines), report); err == nil {
		t.Error("there is no error for an event that the history lacks")
	}
}

func TestTextEscapesControlCharacters(t *testing.T) {
	text := checkedText(t, hostileHistory(t))
	raw := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if strings.ContainsFunc(text, raw) || !utf8.ValidString(text) || strings.Count(text, "\n") != 11 {
		t.Errorf("got %q", text)
	}
}

func TestTextShowsWhereLargeTensorsDiffer(t *testing.T) {
	h := parseForReport(t, lostWakeUpLines)
	items := make([]int64, 100_000)
	h.Events[4].Call.Inputs = []tensor.Tensor{tensor.Vector(items...)}
	items[70_000] = 9
	h.Events[6] = history.Event{Kind: history.Return, ID: 2, Result: spec.Result{Outputs: []tensor.Tensor{tensor.Vector(items...)}}}
	text := checkedText(t, h)
	want := "  got:    [...(69996) 0 0 0 0 9 0 0 0 ...(29996)]\n  want:   [...(69996) 0 0 0 0 0 0 0 0 ...(29996)]\n"
	if !strings.Contains(text, want) || len(text) > 2500 {
		t.Errorf("got\n%.3000s", text)
	}
}

func TestTextIsShortAndMarksOneLine(t *testing.T) {
	histories := loadForReport(t, "altered-stepped.jsonl.gz")[:40]
	histories = append(histories, loadForReport(t, "tensorflow-lost-cancel.jsonl.gz")[0], loadForReport(t, "wide-illegal.jsonl.gz")[0])
	for _, h := range histories {
		text := checkedText(t, h)
		var line int
		if _, err := fmt.Sscanf(strings.TrimPrefix(text, h.Name), ", line %d:", &line); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		_, marked, _ := strings.Cut(text, "\n>")
		marked, _, _ = strings.Cut(marked, " |")
		if !strings.HasSuffix(marked, fmt.Sprint(line)) || strings.Count(text, "\n>") != 1 || strings.Count(text, "\n") > 100 {
			t.Errorf("got\n%s", text)
		}
	}
}
