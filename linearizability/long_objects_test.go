package linearizability_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// A queueWriter writes the history of an ordinary queue.
type queueWriter struct {
	history.History
	lastID spec.ID
}

func (w *queueWriter) write(e history.Event) { w.Events = append(w.Events, e) }

func (w *queueWriter) call(op spec.Op, inputs ...int) spec.ID {
	w.lastID++
	w.write(history.Event{Kind: history.Call, OfObject: true, ID: w.lastID, Call: &spec.Call{ID: w.lastID, Op: op, Inputs: object.Scalars(inputs...)}})
	return w.lastID
}

func (w *queueWriter) give(id spec.ID, outputs ...int) {
	w.write(history.Event{Kind: history.Return, OfObject: true, ID: id, Result: spec.Result{Outputs: object.Scalars(outputs...)}})
}

func (w *queueWriter) fail(id spec.ID) {
	w.write(history.Event{Kind: history.Return, OfObject: true, ID: id, Result: spec.Result{Code: status.Unknown}})
}

func (w *queueWriter) idle() { w.write(history.Event{Kind: history.Idle}) }

// park makes n Gets one by one, whose IDs count up from 2.
func (w *queueWriter) park(n int) { repeat(n, func() { w.call("Get"); w.idle() }) }

// queueGrowths are legal histories of an ordinary queue in which one thing grows with n.
var queueGrowths = map[string]func(w *queueWriter, n int){
	"calls": func(w *queueWriter, n int) {
		for i := range n / 2 {
			w.give(w.call("Put", i))
			w.give(w.call("Get"), i)
		}
	},
	// Some call is always open, and each second Put overtakes the one before.
	"overlaps": func(w *queueWriter, n int) {
		open := w.call("Len")
		w.call("Put", -1)
		for i := 0; i < n/2; i += 2 {
			late, early := w.call("Put", i+1), w.call("Put", i)
			if i == 0 {
				w.give(open, 0)
				w.give(open + 1)
				open = w.call("Get")
			}
			w.give(early)
			w.give(late)
			first, second := w.call("Get"), w.call("Get")
			w.give(open, i-1)
			w.give(first, i)
			open = second
		}
		w.give(open, (n/2+1)/2*2-1)
	},
	"backlog": func(w *queueWriter, n int) {
		for i := range n {
			w.give(w.call("Put", i))
		}
		for i := range n {
			w.give(w.call("Get"), i)
		}
	},
	"waiters": func(w *queueWriter, n int) {
		w.park(n)
		for i := range n {
			w.give(w.call("Put", i))
			w.give(spec.ID(i+2), i)
			w.idle()
		}
	},
	"crowd": func(w *queueWriter, n int) {
		repeat(n, func() { w.call("Get") })
		w.idle()
		for i := range n {
			w.give(w.call("Put", i))
			w.give(spec.ID(n+1-i), i)
		}
	},
	"cancels": func(w *queueWriter, n int) {
		for w.park(n); n > 0; n-- {
			w.write(history.Event{Kind: history.Cancel, ID: spec.ID(n + 1)})
			w.fail(spec.ID(n + 1))
			w.idle()
		}
	},
	"leaving": func(w *queueWriter, n int) {
		w.park(n)
		for i := range n {
			w.write(history.Event{Kind: history.Cancel, ID: spec.ID(i + 2)})
		}
		for ; n > 0; n-- {
			w.fail(spec.ID(n + 1))
		}
	},
	"closing": func(w *queueWriter, n int) {
		w.park(n)
		w.give(w.call("Close"))
		for i := range n {
			w.fail(spec.ID(i + 2))
		}
	},
}

func grownQueue(growth string, n int) *history.History {
	w := new(queueWriter)
	w.Header = history.Header{Name: fmt.Sprint(growth, "-", n), Object: "queue"}
	if growth == "waiters" {
		w.Promises = "Fair"
	}
	w.give(w.call("New", n))
	queueGrowths[growth](w, n)
	return &w.History
}

// withLastTwoSwapped returns h with its last two elements coming out the other way round.
func withLastTwoSwapped(h *history.History) *history.History {
	a, b := &h.Events[len(h.Events)-1].Result, &h.Events[len(h.Events)-3].Result
	*a, *b = *b, *a
	return h
}

// The limit is on the search's own count of its memory, which is the same on every machine.
func TestLongHistoriesOfAnOrdinaryQueueNeedLittleMemory(t *testing.T) {
	const n = 5000
	opts := linearizability.Options{MemoryLimit: 8 << 20}
	for growth := range queueGrowths {
		wantVerdict(t, grownQueue(growth, n), opts, linearizability.Legal)
	}
	v := wantVerdict(t, withLastTwoSwapped(grownQueue("backlog", n)), opts, linearizability.Illegal).Violation
	if want := "call 10000 gave 4999, want 4998"; v == nil || v.Summary != want {
		t.Errorf("got %+v, want %q", v, want)
	}
	opts.MemoryLimit = 64 << 10
	if r := wantVerdict(t, grownQueue("backlog", n), opts, linearizability.Undecided); !strings.Contains(r.Reason, "--memory") {
		t.Errorf("the reason %q does not name the limit", r.Reason)
	}
}

func TestTheMemoryLimitHoldsWhereThousandsOfCallsOverlap(t *testing.T) {
	const n = 10_000
	h := new(history.History)
	call := func(c spec.Call) { h.Events = append(h.Events, history.Event{Kind: history.Call, ID: c.ID, Call: &c}) }
	call(spec.Call{ID: 1, Op: spec.Variable, Inputs: object.Scalars(0)})
	h.Events = append(h.Events, history.Event{Kind: history.Return, ID: 1})
	for id := range spec.ID(n) {
		call(spec.Call{ID: id + 2, Op: spec.ReadVariable, On: 1})
	}
	for id := range spec.ID(n) {
		h.Events = append(h.Events, history.Event{Kind: history.Return, ID: n + 1 - id, Result: spec.Result{Outputs: object.Scalars(0)}})
	}
	const limit = 32 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	wantVerdict(t, h, linearizability.Options{MemoryLimit: limit}, linearizability.Undecided)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 3*limit {
		t.Errorf("the search allocates %d bytes over its rounds, with a limit of %d", allocated, limit)
	}
}
