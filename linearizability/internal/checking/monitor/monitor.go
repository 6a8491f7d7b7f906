// Package monitor judges a queue's history by patterns, in O(n log n) time and
// with no search.
//
// The patterns are faults in any history: an element from nowhere, one that
// overtakes another, a call that is parked for no reason, and a size that the
// counts rule out.
//
// In a simple history, of single enqueues and dequeues of
// distinct elements with nothing else going on, they are the only faults there
// can be. A call that parks there might as well have arrived later, so legal
// means linearizable in the textbook sense, for which these patterns are known
// to be complete.
package monitor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// A Fault is a call whose result cannot be right, or a call that cannot be parked.
type Fault struct {
	At      int // the time of the call's return, or of an idle
	Call    *part.Call
	Related []*part.Call // the other calls that show it; some may be nil
	Why     string       // finishes "call N returned X, but", or "call N is still parked but should have returned"
	Rule    string
}

// Check returns a fault if it finds one. Otherwise it reports whether the
// history is simple, and so legal under either condition.
func Check(ev *evidence.Evidence, anyOrder bool) (fault *Fault, legal bool) {
	m := monitor{Evidence: ev, losers: findLosers(ev)}
	fault = cmp.Or(m.fromNowhere(), m.lostCancel(), m.lostWakeUp())
	switch {
	case fault != nil:
	case ev.FIFO():
		if fault = m.outOfTurn(); fault == nil {
			fault = m.reordered()
		}
		legal = fault == nil && m.simple()
	case ev.Maker.Op == spec.PriorityQueue:
		fault = m.notSmallest(ev.ByPriority())
		legal = fault == nil && evidence.Free(ev.Maker, ev, anyOrder) && m.simple()
	}
	return cmp.Or(fault, m.wrongSize()), legal
}

type monitor struct {
	*evidence.Evidence
	losers losers
}

// simple reports whether the history is one for which the patterns are complete.
func (m monitor) simple() bool {
	calls := m.Part.Calls
	if len(m.Part.Idles) > 0 || m.Capacity < int64(len(m.Items)) {
		return false
	}
	for _, c := range calls {
		if !evidence.Succeeded(c) || c.PreCancelled || c.Cancelled != part.Never {
			return false
		}
		if c == m.Maker && len(c.Seen.Outputs) == 0 {
			continue
		}
		if c.Op != spec.QueueEnqueue && c.Op != spec.QueueDequeue || len(m.Of(c)) != 1 {
			return false
		}
		if !m.Items[m.Of(c)[0]].Unique() || c.Op == spec.QueueEnqueue && len(c.Seen.Outputs) > 0 {
			return false
		}
	}
	return true
}

// fromNowhere finds an element that came out more often, or sooner, than it went in.
func (m monitor) fromNowhere() *Fault {
	const rule = "a queue delivers only what was enqueued, and each element once"
	delivered := make([]int32, len(m.Items))
	first := make([]*part.Call, len(m.Items))
	for _, c := range m.Part.Calls {
		if !evidence.IsDequeue(c) {
			continue
		}
		for at, i := range m.Of(c) {
			it := &m.Items[i]
			why := ""
			switch delivered[i]++; {
			case it.Offered == 0:
				why = "nobody enqueued %v"
			case delivered[i] > it.Offered:
				why = "%v has then come out more often than it went in"
			case it.Unique() && c.Returned < it.In.Called:
				why = "%v had not been enqueued yet"
			}
			if why != "" {
				return &Fault{c.Returned, c, []*part.Call{it.In, first[i]}, fmt.Sprintf(why, m.Elements(c)[at]), rule}
			}
			first[i] = cmp.Or(first[i], c)
		}
	}
	return nil
}

// element returns a unique item's element.
func (m monitor) element(it *evidence.Item) *model.Element { return m.Elements(it.In)[it.InAt] }

// entered reports whether the item is one element that surely got into the buffer.
func entered(it *evidence.Item) bool {
	return it.Unique() && (it.Out != nil || evidence.Succeeded(it.In))
}

// takenAfter returns a time before which no call that took the item had been made.
func (m monitor) takenAfter(it *evidence.Item) int {
	if it.Out != nil {
		return it.Out.Called
	}
	return m.losers.firstAliveAfter(it.In.Called)
}

// losers are the dequeues that may have taken elements that nobody saw. They are
// kept in order of call, and only if they outlive all earlier ones.
type losers []*part.Call

func findLosers(ev *evidence.Evidence) (all losers) {
	for _, c := range ev.Part.Calls {
		if !evidence.IsDequeue(c) || evidence.Succeeded(c) && len(ev.Of(c)) > 0 || c.PreCancelled {
			continue
		}
		if c.Op == spec.QueueDequeue && c.Seen != nil && c.Seen.Code != status.OK {
			continue // it never held anything
		}
		if len(all) == 0 || c.Returned > all[len(all)-1].Returned {
			all = append(all, c)
		}
	}
	return all
}

// firstAliveAfter returns when the first loser that is open after t was called.
func (all losers) firstAliveAfter(t int) int {
	i, _ := slices.BinarySearchFunc(all, t, func(c *part.Call, t int) int { return cmp.Compare(c.Returned, t) })
	if i == len(all) {
		return part.Never
	}
	return all[i].Called
}
