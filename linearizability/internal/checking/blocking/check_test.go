package blocking_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/checking/blocking"
	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// parse reads a history in shorthand, where calls are named by letters:
//
//	a:put7 b:get c:close d:len   calls; a:get! starts already cancelled
//	a=ok b=7 a=err               returns
//	a:cancel idle
func parse(capacity int, text string) *history.History {
	h := &history.History{Events: []history.Event{
		{Kind: history.Call, ID: 1, Client: 1, Call: &spec.Call{ID: 1, Op: spec.FIFOQueue, Attrs: spec.Attrs{Capacity: int64(capacity)}}},
		{Kind: history.Return, ID: 1},
	}}
	number := func(s string) []tensor.Tensor {
		if n, err := strconv.ParseInt(s, 10, 64); err == nil {
			return []tensor.Tensor{tensor.Scalar(n)}
		}
		return nil
	}
	ops := map[string]spec.Op{"put": spec.QueueEnqueue, "get": spec.QueueDequeue, "clo": spec.QueueClose, "len": spec.QueueSize}
	for word := range strings.FieldsSeq(text) {
		e, rest := history.Event{ID: spec.ID(word[0] - 'a' + 2)}, word[2:]
		switch {
		case word == "idle":
			e = history.Event{Kind: history.Idle}
		case rest == "cancel":
			e.Kind = history.Cancel
		case rest == "err":
			e.Kind, e.Result = history.Return, spec.Result{Code: status.Unknown, Message: "no"}
		case word[1] == '=':
			e.Kind, e.Result.Outputs = history.Return, number(rest)
		default:
			rest, e.Cancelled = strings.CutSuffix(rest, "!")
			e.Kind, e.Client = history.Call, int(e.ID-1)
			e.Call = &spec.Call{ID: e.ID, Op: ops[rest[:3]], On: 1, Inputs: number(rest[3:])}
		}
		h.Events = append(h.Events, e)
	}
	return h
}

// These are the races that no subject can be made to lose on demand.
func TestCheck(t *testing.T) {
	type rules = blocking.Rules
	const (
		barge    = "a:get idle b:put7 c:get b=ok c=7 idle"
		lateOpen = "a:put7 b:close b=ok c:get c=err a=ok"
		keptPut  = "a:put7 idle b:close b=ok idle c:get"
	)
	for _, c := range []struct {
		name     string
		capacity int
		rules    rules
		history  string
		want     string // the summary, or empty if it is legal
	}{
		{"cancel loses the race", 1, rules{}, "a:get idle a:cancel b:put7 b=ok a=7 c:len c=0", ""},
		{"cancel wins the race", 1, rules{}, "a:get idle a:cancel b:put7 b=ok a=err c:get c=7", ""},
		{"cancel swallows the element", 1, rules{}, "a:get idle a:cancel b:put7 b=ok a=err c:get idle", "call 4 is still parked but should have returned an element"},
		{"a failed put gets in", 1, rules{}, "a:put7 a:cancel a=err b:get b=7", "call 3 gave 7, which is not in the queue"},
		{"an element comes out twice", 1, rules{}, "a:put7 a=ok b:get c:get b=7 c=7", "call 4 gave 7, which is not in the queue"},
		{"failure before the cancel", 1, rules{}, "a:get a=err a:cancel", "call 2 failed, though it was not cancelled and the queue is open"},
		{"lost cancel", 1, rules{}, "a:get idle a:cancel idle", "call 2 is still parked but should have returned its context's error"},
		{"already cancelled, and parked", 1, rules{}, "a:get! idle", "call 2 is still parked but should have returned its context's error"},
		{"len that waits", 1, rules{}, "a:len idle", "call 2 is still parked but should have returned 0"},

		{"barging", 1, rules{}, barge, ""},
		{"barging, though fair", 1, rules{Fair: true}, barge, "call 4 went ahead of call 2, which was parked first"},
		{"waiters that raced have no order", 1, rules{Fair: true}, "a:get b:get idle c:put7 c=ok b=7 idle", ""},
		{"passing a cancelled waiter", 1, rules{Fair: true}, "a:get idle b:get idle a:cancel c:put7 c=ok b=7 a=err", ""},
		{"passing a waiter before its cancel", 1, rules{Fair: true}, "a:get idle b:get idle c:put7 c=ok b=7 a:cancel a=err", "call 3 went ahead of call 2, which was parked first"},

		{"put overlaps close", 1, rules{}, lateOpen, ""},
		{"put overlaps a strict close", 1, rules{StrictClose: true}, lateOpen, "call 2 got in after the queue was closed"},
		{"put follows close", 1, rules{}, "a:close a=ok b:put7 b=ok", "call 3 succeeded on a closed queue"},
		{"a kept put is got", 0, rules{OnClose: blocking.KeepPuts}, keptPut + " c=7 a=ok", ""},
		{"a kept put is overlooked", 0, rules{OnClose: blocking.KeepPuts}, keptPut + " c=err idle", "call 4 failed with elements still to come"},
		{"close cannot be cancelled", 0, rules{OnClose: blocking.AwaitPuts}, "a:put7 idle b:close idle b:cancel idle", ""},
		{"not even beforehand", 0, rules{OnClose: blocking.AwaitPuts}, "a:put7 idle b:close! idle", ""},
		{"close waits for nothing", 1, rules{OnClose: blocking.AwaitPuts}, "a:close idle", "call 2 is still parked but should have returned by now"},

		{"rendezvous", 0, rules{}, "a:put7 b:get a=ok b=7", ""},
		{"rendezvous alone", 0, rules{}, "a:put7 a=ok", "call 2 returned, but no Get took its element"},
		{"rendezvous with a later get", 0, rules{}, "a:put7 a=ok b:get b=7", "call 2 returned, but no Get took its element"},

		{"cut off while calls run", 0, rules{}, "a:put7 b:get b=7", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := parse(c.capacity, c.history)
			report, err := c.rules.Judge(t.Context(), h)
			got := ""
			if report.Verdict == linearizability.Illegal {
				got = c.rules.Explain(t.Context(), h).Violation.Summary
			}
			if got != c.want || err != nil || report.Verdict == linearizability.Undecided {
				t.Errorf("got %q (%v, %v), want %q", got, report.Verdict, err, c.want)
			}
		})
	}
}

func TestTable(t *testing.T) {
	h := parse(1, "a:put7 a=ok b:put8 idle b:cancel b=err c:get! c=7")
	want := `
  line | client 1           | client 2            | client 3
   2-3 | #1 New(capacity 1) | |
   4-5 | #2 Put(7) = nil | |
     6 | | #3 Put(8) ... |
>    7 | -- idle --------------------------------------------------------------------
     8 | | cancel #3 |
     9 | | #3 ... Put = error: no |
 10-11 | | | #4 Get() already cancelled = 7
`
	if got := table.Format(blocking.Rules{}.Words().Rows(h, 5, nil)); strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
		t.Errorf("got\n%swant%s", got, want)
	}
}
