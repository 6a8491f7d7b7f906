package model

import (
	"math"

	"github.com/sluice/sluice/spec/persistent"
)

// A List is a sequence of elements that a stage holds, kept as a ring. Changing
// a copy leaves the original alone, and a place costs nothing until it is used.
type List struct {
	Ring                    persistent.Map[int64, Value]
	First, Length, Capacity int64
	LastPick                Trace // of the element that a shuffle last drew from it
}

const noLimit = math.MaxInt64

func newList(capacity int64) List { return List{Capacity: capacity} }

// At returns item j.
func (l *List) At(j int64) Value {
	e, _ := l.Ring.Get((l.First + j) % l.Capacity)
	return e
}

func (l *List) put(j int64, e Value) { l.Ring = l.Ring.Set((l.First+j)%l.Capacity, e) }

func (l *List) append(elements ...Value) {
	for _, e := range elements {
		l.put(l.Length, e)
		l.Length++
	}
}

// removeFirst leaves the element in the ring, until a later one takes its place.
func (l *List) removeFirst() {
	l.First++
	l.Length--
}
