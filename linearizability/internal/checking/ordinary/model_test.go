package ordinary_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/ordinary"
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
func parse(capacity int, p ordinary.Promises, text string) *history.History {
	h := &history.History{Header: history.Header{Object: "queue", Promises: p.String()}, Events: []history.Event{
		{Kind: history.Call, OfObject: true, ID: 1, Client: 1, Call: &spec.Call{ID: 1, Op: object.New, Inputs: object.Scalars(capacity)}},
		{Kind: history.Return, OfObject: true, ID: 1},
	}}
	numbers := func(list string) (all []tensor.Tensor) {
		for s := range strings.SplitSeq(list, ",") {
			if n, err := strconv.Atoi(s); err == nil {
				all = append(all, object.Scalars(n)...)
			}
		}
		return all
	}
	ops := map[string]spec.Op{
		"put": ordinary.Put, "get": ordinary.Get, "close": ordinary.Close, "len": ordinary.Len, "peek": ordinary.Peek,
		"offer": ordinary.TryPut, "poll": ordinary.TryGet, "upto": ordinary.GetUpTo, "within": ordinary.GetWithin,
	}
	for word := range strings.FieldsSeq(text) {
		e, rest := history.Event{ID: spec.ID(word[0] - 'a' + 2), OfObject: true}, word[2:]
		switch {
		case word == "idle":
			e = history.Event{Kind: history.Idle}
		case rest == "cancel":
			e.Kind = history.Cancel
		case rest == "err":
			e.Kind, e.Result = history.Return, spec.Result{Code: status.Unknown, Message: "no"}
		case word[1] == '=':
			e.Kind, e.Result.Outputs = history.Return, numbers(rest)
		default:
			rest, e.Cancelled = strings.CutSuffix(rest, "!")
			op := strings.TrimRight(rest, "0123456789")
			e.Kind, e.Client = history.Call, int(e.ID-1)
			e.Call = &spec.Call{ID: e.ID, Op: ops[op], Inputs: numbers(rest[len(op):])}
		}
		h.Events = append(h.Events, e)
	}
	return h
}

// These are the races that no subject can be made to lose on demand.
func TestCheck(t *testing.T) {
	const (
		barge    = "a:get idle b:put7 c:get b=ok c=7 idle"
		lateOpen = "a:put7 b:close b=ok c:get c=err a=ok"
		keptPut  = "a:put7 idle b:close b=ok idle c:get"
	)
	for _, c := range []struct {
		name     string
		capacity int
		promises ordinary.Promises
		history  string
		want     string // the summary, or empty if it is legal
	}{
		{"cancel loses the race", 1, 0, "a:get idle a:cancel b:put7 b=ok a=7 c:len c=0", ""},
		{"cancel wins the race", 1, 0, "a:get idle a:cancel b:put7 b=ok a=err c:get c=7", ""},
		{"cancel swallows the element", 1, 0, "a:get idle a:cancel b:put7 b=ok a=err c:get idle", "call 4 is still parked but should have returned an element"},
		{"a failed put gets in", 1, 0, "a:put7 a:cancel a=err b:get b=7", "call 3 gave 7, which is not in the queue"},
		{"an element comes out twice", 1, 0, "a:put7 a=ok b:get c:get b=7 c=7", "call 4 gave 7, which is not in the queue"},
		{"failure before the cancel", 1, 0, "a:get a=err a:cancel", "call 2 failed, though it was not cancelled and the queue is open"},
		{"lost cancel", 1, 0, "a:get idle a:cancel idle", "call 2 is still parked but should have returned its context's error"},
		{"already cancelled, and parked", 1, 0, "a:get! idle", "call 2 is still parked but should have returned its context's error"},
		{"len that waits", 1, 0, "a:len idle", "call 2 is still parked but should have returned"},

		{"barging", 1, 0, barge, ""},
		{"barging, though fair", 1, ordinary.Fair, barge, "call 4 went ahead of call 2, which was parked first"},
		{"waiters that raced have no order", 1, ordinary.Fair, "a:get b:get idle c:put7 c=ok b=7 idle", ""},
		{"passing a cancelled waiter", 1, ordinary.Fair, "a:get idle b:get idle a:cancel c:put7 c=ok b=7 a=err", ""},
		{"passing a waiter before its cancel", 1, ordinary.Fair, "a:get idle b:get idle c:put7 c=ok b=7 a:cancel a=err", "call 3 went ahead of call 2, which was parked first"},

		{"put overlaps close", 1, 0, lateOpen, ""},
		{"put overlaps a strict close", 1, ordinary.StrictClose, lateOpen, "call 4 failed with elements still to come"},
		{"put follows close", 1, 0, "a:close a=ok b:put7 b=ok", "call 3 succeeded on a closed queue"},
		{"a kept put is got", 0, ordinary.CloseKeepsPuts, keptPut + " c=7 a=ok", ""},
		{"a kept put is overlooked", 0, ordinary.CloseKeepsPuts, keptPut + " c=err idle", "call 4 failed with elements still to come"},
		{"close cannot be cancelled", 0, ordinary.CloseAwaitsPuts, "a:put7 idle b:close idle b:cancel idle", ""},
		{"not even beforehand", 0, ordinary.CloseAwaitsPuts, "a:put7 idle b:close! idle", ""},
		{"close waits for nothing", 1, ordinary.CloseAwaitsPuts, "a:close idle", "call 2 is still parked but should have returned by now"},

		{"rendezvous", 0, 0, "a:put7 b:get a=ok b=7", ""},
		{"rendezvous alone", 0, 0, "a:put7 a=ok", "call 2 returned, but no Get took its element"},
		{"rendezvous with a later get", 0, 0, "a:put7 a=ok b:get b=7", "call 2 returned, but no Get took its element"},

		{"a try fails beside another call", 2, 0, "a:put7 b:offer8 b=err a=ok", "call 3 failed with room left"},
		{"a weak one may", 2, ordinary.WeakTry, "a:put7 b:offer8 b=err a=ok", ""},
		{"but not alone", 2, ordinary.WeakTry, "a:put7 a=ok b:poll b=err", "call 3 failed with elements left"},
		{"a try loses to a parked call", 1, 0, "a:get idle b:put7 b=ok c:poll c=err a=7", ""},
		{"a try overlooks a rendezvous", 0, 0, "a:get idle b:offer7 b=err idle", "call 3 failed with room left"},
		{"peek leaves its element", 1, 0, "a:put7 a=ok b:peek b=7 c:get c=7", ""},
		{"up to n", 3, 0, "a:put7 a=ok b:put8 b=ok c:upto3 c=7,8", ""},
		{"up to n leaves some", 3, 0, "a:put7 a=ok b:put8 b=ok c:upto3 c=7", "call 4 gave 1 elements, want 2"},
		{"a time-out", 1, 0, "a:within idle a:cancel a=err", ""},
		{"a time-out comes early", 1, 0, "a:within a=err", "call 2 failed, though it was not cancelled and the queue is open"},
		{"a get that is deaf by promise", 1, ordinary.GetIgnoresContext, "a:get idle a:cancel idle", ""},
		{"drop the oldest", 1, ordinary.DropOldest, "a:put7 a=ok b:put8 b=ok c:get c=8", ""},
		{"drop the newest", 1, ordinary.DropOldest, "a:put7 a=ok b:put8 b=ok c:get c=7", "call 4 gave 7, which is not in the queue"},
		{"a late put is dropped", 1, ordinary.LatePutDropped, "a:close a=ok b:put7 b=ok c:get c=err", ""},
		{"a dropped put comes out", 1, ordinary.LatePutDropped, "a:close a=ok b:put7 b=ok c:get c=7", "call 4 gave 7, which is not in the queue"},
		{"a late put is accepted", 1, ordinary.LatePutAccepted, "a:close a=ok b:put7 b=ok c:get c=7", ""},

		{"cut off while calls run", 0, 0, "a:put7 b:get b=7", ""},
		{"cut off while a get has the oldest", 2, 0, "a:put7 a=ok b:put8 b=ok c:get d:get d=8", ""},
		{"cut off after a fault", 1, 0, "a:get a=7 b:get c:len c=0", "call 2 gave 7, which is not in the queue"},
	} {
		t.Run(c.name, func(t *testing.T) {
			report, err := linearizability.Check(t.Context(), parse(c.capacity, c.promises, c.history), linearizability.Options{})
			got := ""
			if report.Verdict == linearizability.Illegal {
				got = report.Violation.Summary
			}
			if got != c.want || err != nil || report.Verdict == linearizability.Undecided {
				t.Errorf("got %q (%v, %v), want %q", got, report.Verdict, err, c.want)
			}
		})
	}
}

func TestAResultBesideARunningCallIsNotPassedUnseen(t *testing.T) {
	report, err := linearizability.Check(t.Context(), parse(1, 0, "a:get b:put7 b=ok c:get c=99"), linearizability.Options{})
	if err != nil || report.Verdict != linearizability.Undecided || !strings.Contains(report.Reason, "still running") {
		t.Errorf("got %+v and %v, want undecided", report, err)
	}
}

// A constructor that panics or hangs leaves this, and its report must not give way to an error.
func TestAHistoryMayStopInNew(t *testing.T) {
	h := parse(1, 0, "")
	h.Events = h.Events[:1]
	if report, err := linearizability.Check(t.Context(), h, linearizability.Options{}); err != nil || report.Verdict != linearizability.Legal {
		t.Errorf("got %+v and %v, want legal", report, err)
	}
}

func TestAHistoryMayHaveNoCall(t *testing.T) {
	for _, events := range [][]history.Event{nil, {{Kind: history.Idle}}, {{Kind: history.Idle}, {Kind: history.Idle}}} {
		h := &history.History{Header: history.Header{Object: "queue"}, Events: events}
		if report, err := linearizability.Check(t.Context(), h, linearizability.Options{}); err != nil || report.Verdict != linearizability.Legal {
			t.Errorf("%d idles: got %+v and %v, want legal", len(events), report, err)
		}
	}
}

func TestHints(t *testing.T) {
	for text, want := range map[string]string{
		"a:get idle a:cancel idle":        "this would be legal with GetIgnoresContext",
		"a:close a=ok b:put7 b=ok":        "this would be legal with LatePutDropped, or with LatePutAccepted",
		"a:put7 b:offer8 b=err a=ok":      "this would be legal with WeakTry",
		"a:put7 a=ok b:get c:get b=7 c=7": "these calls would not be made with OneConsumer",
		"a:get a=7":                       "",
	} {
		report, err := linearizability.Check(t.Context(), parse(2, 0, text), linearizability.Options{})
		if err != nil || report.Violation == nil || report.Violation.Hint != want {
			t.Errorf("%s: got %+v and %v, want the hint %q", text, report.Violation, err, want)
		}
	}
}

func TestHistoriesThatDoNotFit(t *testing.T) {
	for want, h := range map[string]*history.History{
		"line 5: the queue's promises (OneConsumer)": parse(1, ordinary.OneConsumer, "a:get b:get idle"),
		"line 6: the queue's promises ()":            parse(1, 0, "a:close a=ok b:close b=ok"),
		"line 4: Put cannot take 0 inputs":           parse(1, 0, "a:put a=ok"),
		"line 6: Put cannot take 0 inputs":           parse(1, 0, "a:len a=0 b:put"),
		"line 2: the first call must be New":         parse(-1, 0, ""),
		"contradict each other":                      parse(1, ordinary.Unbounded|ordinary.DropOldest, ""),
		`unknown promise "Fast"`:                     {Header: history.Header{Object: "queue", Promises: "Fast"}},
	} {
		if _, err := linearizability.Check(t.Context(), h, linearizability.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestTable(t *testing.T) {
	h := parse(1, 0, "a:put7 a=ok b:put8 idle b:cancel b=err c:get! c=7")
	want := `
  line | client 1           | client 2            | client 3
   2-3 | #1 New(1) = ok | |
   4-5 | #2 Put(7) = ok | |
     6 | | #3 Put(8) ... |
>    7 | -- idle ----------------------------------------------------------------
     8 | | cancel #3 |
     9 | | #3 ... Put = error: no |
 10-11 | | | #4 Get() already cancelled = 7
`
	if got := table.Format(table.Rows(h, 5, nil)); strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
		t.Errorf("got\n%swant%s", got, want)
	}
}
