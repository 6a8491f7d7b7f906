package table_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

func call(id spec.ID, op spec.Op, on spec.ID) history.Event {
	return history.Event{Kind: history.Call, ID: id, Call: &spec.Call{ID: id, Op: op, On: on}}
}

func end(id spec.ID, result spec.Result) history.Event {
	return history.Event{Kind: history.Return, ID: id, Result: result}
}

func TestOverlappingCallsGetColumnsOfTheirOwn(t *testing.T) {
	h := &history.History{Events: []history.Event{
		call(1, spec.FIFOQueue, 0), end(1, spec.Result{}),
		call(2, spec.QueueDequeue, 1), {Kind: history.Idle},
		call(3, spec.QueueSize, 1), end(3, spec.Result{Outputs: []tensor.Tensor{tensor.Scalar[int32](1)}}),
		{Kind: history.Cancel, ID: 2}, end(2, spec.Result{Code: status.Cancelled}),
	}}
	want := `
  line | client 0                        | client 1
   2-3 | #1 FIFOQueue(capacity=0) = OK   |
     4 | #2 QueueDequeue() ...           |
     5 | -- idle ---------------------------------------------------
>  6-7 |                                 | #3 QueueSize() = int32{1}
     8 | cancel #2                       |
     9 | #2 ... QueueDequeue = CANCELLED |
`[1:]
	if diff := cmp.Diff(want, table.Format(table.Rows(h, 5, nil))); diff != "" {
		t.Errorf("table (-want +got):\n%s", diff)
	}
}

func TestLongHistoryShowsWhatMatters(t *testing.T) {
	h := &history.History{Events: []history.Event{call(1, spec.FIFOQueue, 0), end(1, spec.Result{})}}
	for id := spec.ID(2); id < 5000; id++ {
		h.Events = append(h.Events, call(id, spec.QueueDequeue, 1))
		if id != 200 {
			h.Events = append(h.Events, end(id, spec.Result{}), history.Event{Kind: history.Cancel, ID: 100})
		}
	}
	const marked = 9001
	rows := table.Rows(h, marked, []spec.ID{100})
	text := table.Format(rows)
	for _, want := range []string{"#1 FIFOQueue", "#100 QueueDequeue() = OK", "#200 QueueDequeue() ...", "\n> 9002-9003 | ", " not shown"} {
		if !strings.Contains(text, want) {
			t.Errorf("the table lacks %q", want)
		}
	}
	if t.Failed() || len(rows) > 40 {
		t.Errorf("%d rows:\n%s", len(rows), text)
	}
}
