package monitor_test

import (
	"bufio"
	"compress/gzip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/monitor"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

var tables = flag.String("tables", "../../../../spec/internal/tie/testdata", "the `folder` of Coq's tables")

// coqPatterns has the table's word for each rule that a simple history can break.
var coqPatterns = map[string]string{
	"a queue delivers only what was enqueued, and each element once": "nowhere",
	"a FIFO queue delivers the oldest element first":                 "turn",
	"a priority queue delivers the smallest priority first":          "smaller",
}

// Coq proves that a simple history with one of its patterns has no legal order. This
// test shows that the monitor finds just those patterns, in the histories of a table
// that spec/verify makes from spec/coq/MonitorTable.v. A row is:
//
//	turn none none +0,3,0,1 +1,2,2,3 -1,2,4,5
//
// The words are the patterns in a FIFO, a priority and a shuffle queue. Then each
// enqueue (+) and dequeue (-) has its element, that element's priority, and the times
// of its call and its return.
func TestCoqPatterns(t *testing.T) {
	kinds := []spec.Op{spec.FIFOQueue, spec.PriorityQueue, spec.RandomShuffleQueue}
	rows, found := readCoqTable(t), map[string]int{}
	for _, row := range rows {
		fields := strings.Fields(row)
		calls := parseCoqCalls(t, fields[len(kinds):])
		for i, kind := range kinds {
			p := part.LogOf(history.Header{}, coqEvents(kind, calls)).Split()[0]
			got := "none"
			if fault, _ := monitor.Check(evidence.Gather(p), false); fault != nil {
				got = coqPatterns[fault.Rule]
			}
			if got != fields[i] {
				t.Fatalf("monitor: the pattern differs: got %q, want %q, for a %s in the row %s", got, fields[i], kind, row)
			}
			found[got]++
		}
	}
	if len(found) != len(coqPatterns)+1 {
		t.Fatalf("the table has only %v, want every pattern, and histories with none", found)
	}
	t.Logf("replayed in Go: the monitor: %d histories on each of %d queues: %v", len(rows), len(kinds), found)
}

func readCoqTable(t *testing.T) (rows []string) {
	file, err := os.Open(filepath.Join(*tables, "coq-monitor.txt.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		rows = append(rows, lines.Text())
	}
	if err := lines.Err(); err != nil {
		t.Fatal(err)
	}
	return rows
}

type coqCall struct {
	sign              rune
	element, priority int64
	called, returned  int
}

func parseCoqCalls(t *testing.T, fields []string) []coqCall {
	calls := make([]coqCall, len(fields))
	for i, field := range fields {
		c := &calls[i]
		if _, err := fmt.Sscanf(field, "%c%d,%d,%d,%d", &c.sign, &c.element, &c.priority, &c.called, &c.returned); err != nil {
			t.Fatalf("%s: %v", field, err)
		}
	}
	return calls
}

// coqEvents returns the history of calls on a new queue of the given kind.
func coqEvents(kind spec.Op, calls []coqCall) []history.Event {
	const queue spec.ID = 1
	attrs := spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()}, Capacity: -1}
	events := make([]history.Event, 2+2*len(calls))
	events[0] = history.Event{Kind: history.Call, ID: queue, Call: &spec.Call{ID: queue, Op: kind, Attrs: attrs}}
	events[1] = history.Event{Kind: history.Return, ID: queue}
	for i, c := range calls {
		tuple := []tensor.Tensor{tensor.Scalar(c.element)}
		if kind == spec.PriorityQueue {
			tuple = []tensor.Tensor{tensor.Scalar(c.priority), tuple[0]}
		}
		call, result := spec.Call{ID: queue + 1 + spec.ID(i), On: queue}, spec.Result{}
		if c.sign == '+' {
			call.Op, call.Inputs = spec.QueueEnqueue, tuple
		} else {
			call.Op, result.Outputs = spec.QueueDequeue, tuple
		}
		events[2+c.called] = history.Event{Kind: history.Call, ID: call.ID, Call: &call}
		events[2+c.returned] = history.Event{Kind: history.Return, ID: call.ID, Result: result}
	}
	return events
}
