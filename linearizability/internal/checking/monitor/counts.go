package monitor

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
)

// The rules that a call breaks by staying parked.
const (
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

// lostWakeUp finds, by counting alone, an idle at which a dequeue waits although
// there must be enough elements, or an enqueue although there must be room.
func (m monitor) lostWakeUp() *Fault {
	if len(m.Part.Idles) == 0 {
		return nil
	}
	capacity, floor := m.Maker.Attrs.Capacity, int64(0)
	if capacity < 0 {
		capacity = math.MaxInt32
	}
	if m.Maker.Op == spec.RandomShuffleQueue {
		floor = m.Maker.Attrs.MinAfterDequeue
	}
	called := m.Part.Calls
	returned := slices.SortedFunc(slices.Values(called), func(a, b *part.Call) int { return cmp.Compare(a.Returned, b.Returned) })

	var enqueues, dequeues int // open
	var least, most int64      // bounds on what is in the buffer or held
	var largest int64          // n of any dequeue so far
	for _, idle := range m.Part.Idles {
		for ; len(called) > 0 && called[0].Called < idle.At; called = called[1:] {
			if c := called[0]; evidence.IsEnqueue(c) {
				enqueues, most = enqueues+1, most+int64(len(m.Of(c)))
			} else if evidence.IsDequeue(c) {
				dequeues, largest = dequeues+1, max(largest, asksFor(c))
			}
		}
		for ; len(returned) > 0 && returned[0].Returned < idle.At; returned = returned[1:] {
			c := returned[0]
			n := int64(len(m.Of(c)))
			switch {
			case evidence.IsEnqueue(c) && evidence.Succeeded(c):
				enqueues, least = enqueues-1, least+n
			case evidence.IsEnqueue(c):
				enqueues--
			case evidence.IsDequeue(c) && evidence.Succeeded(c):
				dequeues, least, most = dequeues-1, least-n, most-n
			case evidence.IsDequeue(c):
				dequeues, least = dequeues-1, least-(asksFor(c)-1) // it may have lost all but one
			}
		}
		// The first dequeue waits with fewer than it asks for, held or above the
		// floor. The first enqueue waits with an element in hand and a full buffer.
		if dequeues > 0 && least-floor >= largest {
			return m.stillParked(idle.At, evidence.IsDequeue, "elements, since there are enough")
		}
		if enqueues > 0 && most <= capacity {
			return m.stillParked(idle.At, evidence.IsEnqueue, "OK, since there is room")
		}
	}
	return nil
}

// asksFor returns the most elements that a dequeue can take, and at least 1.
func asksFor(c *part.Call) int64 {
	if c.Op == spec.QueueDequeue {
		return 1
	}
	return max(1, min(c.Attrs.N, math.MaxInt32))
}

// stillParked blames the oldest call of a kind that is open at the given time.
func (m monitor) stillParked(at int, kind func(*part.Call) bool, want string) *Fault {
	i := slices.IndexFunc(m.Part.Calls, func(c *part.Call) bool { return kind(c) && c.Returned > at })
	return &Fault{At: at, Call: m.Part.Calls[i], Why: want + " (or another call in its line should have)", Rule: LostWakeUp}
}
