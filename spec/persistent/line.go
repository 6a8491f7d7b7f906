package persistent

import "sort"

// A Keyed item has a key that no other item of its [Line] has.
type Keyed[T any] interface {
	Item[T]
	Key() int64
}

// A Line is an immutable sequence that items join at the back and leave from any
// place. An item is found by its key in logarithmic time.
//
// Each item gets a ticket, and tickets rise along the line, so a binary search finds
// one. Keys mostly rise too, and then the key is the ticket. Any other ticket is
// remembered, unless its item joins near the front.
type Line[T Keyed[T]] struct {
	list    List[ticketed[T]]
	tickets Map[int64, uint64]
}

type ticketed[T Keyed[T]] struct {
	item   T
	ticket uint64
}

func (t ticketed[T]) Equal(u ticketed[T]) bool { return t.item.Equal(u.item) }
func (t ticketed[T]) Hash() uint64             { return t.item.Hash() }

// nearFront is how much of a line is searched item by item.
const nearFront = 16

// Len returns the number of items.
func (l Line[T]) Len() int { return l.list.Len() }

// At returns item i.
func (l Line[T]) At(i int) T { return l.list.At(i).item }

// Slice returns a copy of the items, or nil if there are none.
func (l Line[T]) Slice() (items []T) {
	for _, t := range l.list.Slice() {
		items = append(items, t.item)
	}
	return items
}

// Equal reports whether l and m hold equal items.
func (l Line[T]) Equal(m Line[T]) bool { return l.list.Equal(m.list) }

// Hash returns a hash that equal lines share.
func (l Line[T]) Hash() uint64 { return l.list.Hash() }

// Join returns l with an item added at the back.
func (l Line[T]) Join(item T) Line[T] {
	key, ticket := item.Key(), uint64(0)
	if n := l.Len(); n > 0 {
		ticket = max(l.list.At(n-1).ticket+1, uint64(max(key, 0)))
	}
	if l.Len() >= nearFront && ticket != uint64(key) {
		l.tickets = l.tickets.Set(key, ticket)
	}
	d := l.list.Edit()
	d.Append(ticketed[T]{item, ticket})
	return Line[T]{d.List(), l.tickets}
}

// Leave returns l without item i.
func (l Line[T]) Leave(i int) Line[T] {
	if l.Len() == 1 {
		return Line[T]{}
	}
	d := l.list.Edit()
	d.Remove(i)
	return Line[T]{d.List(), l.tickets}
}

// Set returns l with item i replaced by one that has the same key.
func (l Line[T]) Set(i int, item T) Line[T] {
	d := l.list.Edit()
	d.Set(i, ticketed[T]{item, d.At(i).ticket})
	return Line[T]{d.List(), l.tickets}
}

// Index returns the place of the item that has a key, or -1.
func (l Line[T]) Index(key int64) int {
	for i := range min(l.Len(), nearFront) {
		if l.At(i).Key() == key {
			return i
		}
	}
	if l.Len() <= nearFront {
		return -1
	}
	remembered, _ := l.tickets.Get(key)
	for _, ticket := range []uint64{uint64(key), remembered} {
		if i := sort.Search(l.Len()-1, func(i int) bool { return l.list.At(i).ticket >= ticket }); l.At(i).Key() == key {
			return i
		}
	}
	return -1
}
