package monitor

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
)

// Both lines are first come, first served. So if a is ahead of b in a FIFO
// queue, a's enqueue arrived no later than b's, and a's dequeue no later than b's.

// outOfTurn finds elements a and b such that a's enqueue arrived before b's was
// called, yet b's dequeue arrived before any call that could have taken a.
func (m monitor) outOfTurn() *Fault {
	type stay struct {
		item             *evidence.Item
		from, takenAfter int
	}
	stays := make([]stay, 0, len(m.Items))
	for i := range m.Items {
		if it := &m.Items[i]; entered(it) {
			stays = append(stays, stay{it, it.In.ArrivesBy, m.takenAfter(it)})
		}
	}
	slices.SortFunc(stays, func(a, b stay) int { return a.from - b.from })

	var longest stay // of those surely ahead, the one that stays longest
	for _, c := range m.Part.Calls {
		if !evidence.IsEnqueue(c) {
			continue
		}
		for ; len(stays) > 0 && stays[0].from < c.Called; stays = stays[1:] {
			if stays[0].takenAfter > longest.takenAfter {
				longest = stays[0]
			}
		}
		for _, i := range m.Of(c) {
			if b := &m.Items[i]; b.Unique() && b.Out != nil && b.Out.ArrivesBy < longest.takenAfter {
				return m.overtaking(longest.item, b)
			}
		}
	}
	return nil
}

// reordered finds neighbours in one batch that the other side has the other way round.
func (m monitor) reordered() *Fault {
	for _, c := range m.Part.Calls {
		batch := m.Of(c)
		for i := 1; i < len(batch); i++ {
			a, b := &m.Items[batch[i-1]], &m.Items[batch[i]]
			switch {
			case !a.Unique() || !b.Unique() || b.Out == nil:
			case evidence.IsEnqueue(c):
				if a.Out == b.Out && b.OutAt < a.OutAt || b.Out.ArrivesBy < m.takenAfter(a) {
					return m.overtaking(a, b)
				}
			case a.In == b.In && b.InAt < a.InAt || b.In.ArrivesBy < a.In.Called:
				return m.overtaking(b, a)
			}
		}
	}
	return nil
}

// overtaking describes b coming out ahead of the older a.
func (m monitor) overtaking(a, b *evidence.Item) *Fault {
	return &Fault{
		At:      b.Out.Returned,
		Call:    b.Out,
		Related: []*part.Call{a.In, b.In, a.Out},
		Why:     fmt.Sprintf("%v went in before %v and had not come out", m.element(a), m.element(b)),
		Rule:    "a FIFO queue delivers the oldest element first",
	}
}
