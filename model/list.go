package model

import (
	"math"

	"github.com/sluice/sluice/model/internal/chance"
	"github.com/sluice/sluice/spec/persistent"
)

// A list is a sequence of elements that a stage holds, kept as a ring. Changing
// a copy leaves the original alone, and a place costs nothing until it is used.
type list struct {
	ring                    persistent.Table[int64, element]
	first, length, capacity int64
	arrivals                chance.Arrivals // see [sampler.choose]
}

const noLimit = math.MaxInt64

func newList(capacity int64) list { return list{capacity: capacity} }

func (l *list) at(j int64) element {
	e, _ := l.ring.Get((l.first + j) % l.capacity)
	return e
}

func (l *list) put(j int64, e element) {
	l.ring = l.ring.Set((l.first+j)%l.capacity, e, e.Fingerprint())
}

func (l *list) append(elements ...element) {
	for _, e := range elements {
		l.put(l.length, e)
		l.length++
	}
}

func (l *list) removeFirst() {
	l.put(0, element{})
	l.first++
	l.length--
}
