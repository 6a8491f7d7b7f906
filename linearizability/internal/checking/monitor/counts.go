package monitor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// This file finds the faults that show in counts alone, however wide a history is.

// The rules that they break.
const (
	SizeRule   = "Size counts the buffer, which fills up to capacity; what a dequeue holds is outside it, and does not go back on a cancel"
	LostCancel = "a cancellation always takes effect: the call leaves its line and ends (lost cancel)"
	LostWakeUp = "every arrival, cancellation and closing serves both lines until no call can move (lost wake-up)"
)

// lostCancel finds a call that is open at an idle after its cancellation.
func (m monitor) lostCancel() (fault *Fault) {
	for _, c := range m.Part.Calls {
		if c.CancelledBy < c.Returned && c.Cancelled != part.Never && c.Op != spec.QueueClose && (fault == nil || c.CancelledBy < fault.At) {
			fault = &Fault{At: c.CancelledBy, Call: c, Why: "CANCELLED", Rule: LostCancel}
		}
	}
	return fault
}

// A tally counts what has happened before some time.
type tally struct {
	enqueues, dequeues int   // open
	least, most        int64 // bounds on what is in the buffer or held
	offered, entered   int64 // by all enqueues, and by those that have succeeded
	asked              int64 // by the open dequeues
	largest            int64 // n of any dequeue
	closes             int
}

// tallies returns the tally at each of the given times.
func (m monitor) tallies(times []int) map[int]tally {
	if len(times) == 0 {
		return nil
	}
	called := m.Part.Calls
	returned := slices.SortedFunc(slices.Values(called), func(a, b *part.Call) int { return cmp.Compare(a.Returned, b.Returned) })
	all := make(map[int]tally, len(times))
	var t tally
	slices.Sort(times)
	for _, now := range times {
		for ; len(called) > 0 && called[0].Called < now; called = called[1:] {
			switch c, n := called[0], int64(len(m.Of(called[0]))); {
			case evidence.IsEnqueue(c):
				t.enqueues, t.most, t.offered = t.enqueues+1, t.most+n, t.offered+n
			case evidence.IsDequeue(c):
				t.dequeues, t.asked, t.largest = t.dequeues+1, t.asked+evidence.Asks(c), max(t.largest, evidence.Asks(c))
			case c.Op == spec.QueueClose:
				t.closes++
			}
		}
		for ; len(returned) > 0 && returned[0].Returned < now; returned = returned[1:] {
			switch c, n := returned[0], int64(len(m.Of(returned[0]))); {
			case evidence.IsEnqueue(c) && evidence.Succeeded(c):
				t.enqueues, t.least, t.entered = t.enqueues-1, t.least+n, t.entered+n
			case evidence.IsEnqueue(c):
				t.enqueues--
			case evidence.IsDequeue(c) && evidence.Succeeded(c):
				t.dequeues, t.asked, t.least, t.most = t.dequeues-1, t.asked-evidence.Asks(c), t.least-n, t.most-n
			case evidence.IsDequeue(c): // it may have lost all but one, or all of a batch past the padding limit
				lost := evidence.Asks(c) - 1
				if c.Seen.Code == status.ResourceExhausted {
					lost++
				}
				t.dequeues, t.asked, t.least = t.dequeues-1, t.asked-evidence.Asks(c), t.least-lost
			}
		}
		all[now] = t
	}
	return all
}

// lostWakeUp finds an idle at which a dequeue waits although there must be enough
// elements, or an enqueue although there must be room.
func (m monitor) lostWakeUp() *Fault {
	var times []int
	for _, idle := range m.Part.Idles {
		times = append(times, idle.At)
	}
	tallies := m.tallies(times)
	for _, at := range times {
		// The first dequeue waits with fewer than it asks for, held or above the
		// floor. The first enqueue waits with an element in hand and a full buffer.
		switch t := tallies[at]; {
		case t.dequeues > 0 && t.least-m.Floor >= t.largest:
			return m.stillParked(at, evidence.IsDequeue, "elements, since there are enough")
		case t.enqueues > 0 && t.most <= m.Capacity:
			return m.stillParked(at, evidence.IsEnqueue, "OK, since there is room")
		}
	}
	return nil
}

// wrongSize finds a Size that gives more or fewer elements than there can be.
func (m monitor) wrongSize() (fault *Fault) {
	var sizes []*part.Call
	var times []int
	for _, c := range m.Part.Calls {
		if c.Op == spec.QueueSize && evidence.Succeeded(c) && len(c.Seen.Outputs) == 1 {
			sizes, times = append(sizes, c), append(times, c.Called, c.Returned)
		}
	}
	tallies := m.tallies(times)
	for _, c := range sizes {
		start, end := tallies[c.Called], tallies[c.Returned]
		least := max(0, end.least-(end.entered-start.entered)-end.asked)
		most := start.most + end.offered - start.offered
		if end.closes == 0 { // only a put-back goes past the capacity
			most = min(most, m.Capacity)
		}
		size, err := tensor.Item[int32](c.Seen.Outputs[0])
		if err == nil && least <= most && (int64(size) < least || int64(size) > most) && (fault == nil || c.Returned < fault.At) {
			fault = &Fault{At: c.Returned, Call: c, Why: Held(int(least), int(most)), Rule: SizeRule}
		}
	}
	return fault
}

// Held words bounds on the size of the buffer during a call.
func Held(least, most int) string {
	if least == most {
		return fmt.Sprintf("the buffer held %d all the while", least)
	}
	return fmt.Sprintf("the buffer held between %d and %d all the while", least, most)
}

// stillParked blames the oldest call of a kind that is open at the given time.
func (m monitor) stillParked(at int, kind func(*part.Call) bool, want string) *Fault {
	i := slices.IndexFunc(m.Part.Calls, func(c *part.Call) bool { return kind(c) && c.Returned > at })
	return &Fault{At: at, Call: m.Part.Calls[i], Why: want + " (or another call in its line should have)", Rule: LostWakeUp}
}
