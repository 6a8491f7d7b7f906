package search

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// hints use what later returns reveal to turn a search away from a wrong step
// as it is made, and not a whole backlog later. They rule out only what cannot
// be part of an order that works.
type hints struct {
	m       *machine.Machine
	ev      *evidence.Evidence // nil if there is none
	earlier [][]*part.Call     // for each call, overlapping ones that must arrive before it
}

func newHints(m *machine.Machine) *hints {
	h := &hints{m: m, ev: m.Evidence}
	if h.ev != nil {
		h.earlier = arrivalOrder(h.ev)
	}
	return h
}

// after returns calls that must arrive before c does.
func (h *hints) after(c *part.Call) []*part.Call {
	if h.earlier == nil {
		return nil
	}
	return h.earlier[c.Index]
}

// mayCancel reports whether the cancellation of c, which is parked or has yet
// to arrive, can take effect in s.
func (h *hints) mayCancel(s *machine.State, c *part.Call, arriving bool) bool {
	if c.Seen != nil && c.Seen.Code != status.Cancelled {
		return false
	}
	if h.ev == nil || !evidence.IsEnqueue(c) {
		return true
	}
	toGo := h.ev.Of(c)
	if w := s.Waiter(c.ID); !arriving && w != nil {
		toGo = toGo[len(toGo)-len(w.ToGo):]
	}
	return !slices.ContainsFunc(toGo, func(i int32) bool { return !h.ev.Items[i].Spare() })
}

// viable reports whether s may still lead to what was delivered.
func (h *hints) viable(s *machine.State) bool {
	if h.ev == nil {
		return true
	}
	if line := s.Queue.Dequeuers; len(line) > 0 && !h.mayHold(h.m.Call(line[0].ID), line[0].Held) {
		return false
	}
	if h.ev.FIFO() {
		const newest = 6 // the older ones were looked at when they were new
		tail := s.Queue.Buffer[max(0, len(s.Queue.Buffer)-newest):]
		for i := 1; i < len(tail); i++ {
			if !h.mayFollow(h.ev.Item(tail[i-1]), h.ev.Item(tail[i])) {
				return false
			}
		}
	}
	return true
}

func (h *hints) mayHold(c *part.Call, held []*model.Element) bool {
	got := h.ev.Of(c)
	switch {
	case c.Seen == nil:
	case c.Seen.Code == status.Cancelled:
		return !slices.ContainsFunc(held, func(e *model.Element) bool { return !h.ev.Item(e).Spare() })
	case len(held) > len(got):
		return c.Seen.Code != status.OK
	case h.ev.FIFO() || c.Op != spec.QueueDequeueUpTo || int64(len(got)) == c.Attrs.N: // it never starts again differently
		return slices.EqualFunc(held, got[:len(held)], func(e *model.Element, i int32) bool { return h.ev.Index(e) == i })
	}
	return true
}

// mayFollow reports whether b can stand right behind a in a FIFO buffer: it
// cannot if that would break up a delivered batch.
func (h *hints) mayFollow(a, b *evidence.Item) bool {
	if !a.Unique() || !b.Unique() {
		return true
	}
	if a.Out != nil && a.Out == b.Out {
		return b.OutAt == a.OutAt+1
	}
	return (a.Out == nil || int(a.OutAt) == len(h.ev.Of(a.Out))-1) && (b.Out == nil || b.OutAt == 0)
}
