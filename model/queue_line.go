package model

import (
	"sort"

	"github.com/sluice/sluice/model/internal/persistent"
	"github.com/sluice/sluice/spec"
)

// A line holds parked calls, first come first. This file holds no rule.
//
// Tickets rise along the line, so a call is found by its ticket in logarithmic time.
// That is its ID if it can be. Other tickets are kept if their calls join far back.
type line struct {
	persistent.List[*waiter]
	tickets persistent.Map[spec.ID, uint64]
}

// nearFront is how much of a line is simply looked through.
const nearFront = 16

// join adds w, which has no ticket yet and is left as it is.
func (l *line) join(w *waiter) {
	if n := l.Len(); n > 0 {
		w = new(*w)
		w.ticket = max(l.At(n-1).ticket+1, uint64(max(w.id, 0)))
	}
	if l.Len() >= nearFront && w.ticket != uint64(w.id) {
		l.tickets = l.tickets.Set(w.id, w.ticket)
	}
	d := l.Edit()
	d.Append(w)
	l.List = d.List()
}

// leave removes the call at place i.
func (l *line) leave(i int) {
	d := l.Edit()
	d.Remove(i)
	if l.List = d.List(); l.Len() == 0 {
		*l = line{}
	}
}

// update records the progress of the head, if it has made any.
func (l *line) update(head waiter) {
	if old := l.At(0); head.need != old.need || len(head.toGo) != len(old.toGo) {
		d := l.Edit()
		d.Set(0, new(head))
		l.List = d.List()
	}
}

// index returns the place of a call, or -1.
func (l *line) index(id spec.ID) int {
	for i := range min(l.Len(), nearFront) {
		if l.At(i).id == id {
			return i
		}
	}
	if l.Len() <= nearFront {
		return -1
	}
	kept, _ := l.tickets.Get(id)
	for _, ticket := range []uint64{uint64(id), kept} {
		if i := sort.Search(l.Len()-1, func(i int) bool { return l.At(i).ticket >= ticket }); l.At(i).id == id {
			return i
		}
	}
	return -1
}
