package confirm

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// With all elements alike, the calls that have returned before some line leave nothing behind but
// a number: what they have put in, less what they have taken out. So one enqueue or a few
// dequeues can stand for them. The calls that are open at that line race with those, and
// can then get as far as they really had. Where a cancel leaves the number in doubt, each is tried.

// longestWindow is the most events that a window is asked to go back. A Close or a cancel may take it further.
const longestWindow = 1 << 10

// byCounts looks for a time from which no order gets past the offence.
func byCounts(ev *evidence.Evidence, offence int, atomic bool, b *budget.Budget) (from int, found bool) {
	w := window{Evidence: ev, until: offence, from: offence + 1}
	for _, c := range ev.Part.Calls {
		if c.Seen != nil && c.Seen.Code == status.ResourceExhausted {
			return 0, false // which depends on the sizes of elements
		}
		if c.Called < offence && w.counts(c) {
			w.calls = append(w.calls, c)
		}
	}
	for length := 1; length <= longestWindow && b.Err == nil && w.from > ev.Maker.Returned+1; length *= 2 {
		if offence-length >= w.from {
			continue
		}
		w.startBy(offence - length)
		net, most := w.net()
		for net <= most && w.excerpt(net, b).illegal(machine.Rules{Atomic: atomic}, b) {
			net++
		}
		if net > most {
			return w.from, true
		}
	}
	return 0, false
}

// A window is the events from one time to another, both included.
type window struct {
	*evidence.Evidence
	calls       []*part.Call // that change or show the counts
	from, until int
}

// counts reports whether c can change or show the counts.
func (w *window) counts(c *part.Call) bool {
	switch {
	case c.PreCancelled || c.On == 0:
		return false
	case evidence.IsEnqueue(c):
		return len(w.Of(c)) > 0
	case evidence.IsDequeue(c):
		_, ended := w.Empty.Arrive(w.Empty.Admit(new(c.Spec())))
		return len(ended) == 0
	}
	return true
}

// cancelled returns when c is cancelled, unless that has no effect within the window.
func (w *window) cancelled(c *part.Call) int {
	if c.Cancelled > w.until || c.Returned <= w.until && c.Seen.Code != status.Cancelled {
		return part.Never
	}
	return c.Cancelled
}

// startBy starts the window at the given time or earlier: before any Close, and where no cancel is under way.
func (w *window) startBy(time int) {
	w.from = max(time, w.Maker.Returned+1)
	for before := part.Never; w.from < before; {
		before = w.from
		for _, c := range slices.Backward(w.calls) {
			if c.Op == spec.QueueClose {
				w.from = min(w.from, c.Called)
			} else if c.Returned >= w.from {
				w.from = min(w.from, w.cancelled(c))
			}
		}
	}
}

// net returns bounds on what the calls that have returned before the window have put in, less what they have taken out.
func (w *window) net() (least, most int64) {
	var offered, asked int64 // by the calls that are open
	for _, c := range w.calls {
		n := int64(len(w.Of(c)))
		switch open := c.Returned >= w.from; {
		case c.Called >= w.from:
		case open && evidence.IsEnqueue(c):
			offered += n
		case open && evidence.IsDequeue(c):
			asked += evidence.Asks(c)
		case evidence.IsEnqueue(c) && evidence.Succeeded(c):
			least, most = least+n, most+n
		case evidence.IsEnqueue(c): // its batch went in at least as far as the last element that came out
			in := 0
			for i, item := range w.Of(c) {
				if it := &w.Items[item]; it.Offered == 1 && it.Delivered > 0 {
					in = i + 1
				}
			}
			least, most = least+int64(in), most+n-1
		case evidence.IsDequeue(c) && evidence.Succeeded(c):
			least, most = least-n, most-n
		case evidence.IsDequeue(c) && w.Maker.Op != spec.PriorityQueue: // it may have lost all but one
			least -= evidence.Asks(c) - 1
		}
	}
	// Counts that cannot be are not taken on trust: one of them is left for porcupine to refuse.
	least = min(max(least, -offered), most)
	return least, max(min(most, w.Capacity+asked), least)
}

// excerpt returns the window as a history of its own, after so many elements have been put in or taken out.
func (w *window) excerpt(net int64, b *budget.Budget) *excerpt {
	attrs := w.Maker.Attrs
	x := newExcerpt(w.Evidence, spec.Attrs{Capacity: attrs.Capacity, MinAfterDequeue: attrs.MinAfterDequeue, Seed: 1})
	batch := func(n int64) []tensor.Tensor { return x.batch(make([]int64, n), make([]int64, n)) }
	const before = -1
	for _, c := range w.calls {
		inLine := evidence.IsEnqueue(c) || evidence.IsDequeue(c)
		if c.Returned < w.from || c.Called < w.from && !inLine {
			continue
		}
		call, called, returned, result := c.Spec(), c.Called, part.Never, spec.Result{}
		if c.Called < w.from {
			called = before
		}
		if c.Returned <= w.until {
			returned, result = c.Returned, *c.Seen
		}
		switch n := int64(len(w.Of(c))); {
		case evidence.IsEnqueue(c):
			call.Op, call.Inputs = spec.QueueEnqueueMany, batch(n)
		case c.Op == spec.QueueDequeue:
			call.Op, call.Attrs.N = spec.QueueDequeueMany, 1
			fallthrough
		case evidence.IsDequeue(c):
			if len(result.Outputs) > 0 {
				result.Outputs = batch(n)
			}
		}
		x.at(w.cancelled(c), history.Event{Kind: history.Cancel, ID: x.add(call, called, returned, result)})
	}
	for _, idle := range w.Part.Idles {
		if w.from <= idle.At && idle.At <= w.until {
			x.at(idle.At, history.Event{Kind: history.Idle})
		}
	}
	if net > 0 {
		x.add(spec.Call{Op: spec.QueueEnqueueMany, Inputs: batch(net)}, before, before, spec.Result{})
	}
	for range -net {
		x.add(spec.Call{Op: spec.QueueDequeueMany, Attrs: spec.Attrs{N: 1}}, before, before, spec.Result{Outputs: batch(1)})
	}
	for range net / 16 { // a long backlog is work too
		b.Spend()
	}
	return x
}
