package persistent

import (
	"slices"
	"sync/atomic"
)

// An Item is what a [List] holds. Equal items have the same hash.
type Item[T any] interface {
	Equal(T) bool
	Hash() uint64
}

// A List is an immutable sequence. To read or change one item takes logarithmic
// time, and so does hashing or comparing lists that differ by a few changes.
type List[T Item[T]] struct{ root *chunk[T] }

// A chunk is a node of a B-tree: a leaf with items, or a branch with kids. It
// splits when it is full and goes when it is empty.
type chunk[T Item[T]] struct {
	items []T
	kids  []*chunk[T]
	size  int           // how many items are at or under it
	draft uint64        // the one that made it, and alone may change it
	hash  atomic.Uint64 // or 0 until it is needed
	few   [2]T          // where a new leaf keeps its items, to save an allocation
}

const (
	mostItems = 30
	mostKids  = 16
)

// Len returns the number of items.
func (l List[T]) Len() int {
	if l.root == nil {
		return 0
	}
	return l.root.size
}

// At returns item i.
func (l List[T]) At(i int) T {
	c := l.root
	for c.kids != nil {
		var k int
		k, i = c.find(i)
		c = c.kids[k]
	}
	return c.items[i]
}

// find returns the kid that has item i, and the item's place in that kid. The
// place just past the end is in the last kid.
func (c *chunk[T]) find(i int) (k, at int) {
	last := len(c.kids) - 1
	if before := c.size - c.kids[last].size; i >= before {
		return last, i - before
	}
	for ; i >= c.kids[k].size; k++ {
		i -= c.kids[k].size
	}
	return k, i
}

// Slice returns a copy of the items, or nil if there are none.
func (l List[T]) Slice() []T {
	if l.root == nil {
		return nil
	}
	return l.root.appendTo(make([]T, 0, l.root.size))
}

func (c *chunk[T]) appendTo(all []T) []T {
	for _, kid := range c.kids {
		all = kid.appendTo(all)
	}
	return append(all, c.items...)
}

// Equal reports whether l and m hold equal items.
func (l List[T]) Equal(m List[T]) bool {
	return l.root == m.root || l.Len() == m.Len() && l.root.foundIn(m.root, 0)
}

// foundIn reports whether d has c's items from place i on.
func (c *chunk[T]) foundIn(d *chunk[T], i int) bool {
	for d != c && d.kids != nil {
		k, at := d.find(i)
		if at+c.size > d.kids[k].size {
			break
		}
		d, i = d.kids[k], at
	}
	if d == c {
		return true
	}
	for _, kid := range c.kids {
		if !kid.foundIn(d, i) {
			return false
		}
		i += kid.size
	}
	for j, item := range c.items {
		if !item.Equal(List[T]{d}.At(i + j)) {
			return false
		}
	}
	return true
}

// Hash returns a hash that equal lists share. It is a polynomial in the items'
// hashes, so it does not depend on where the chunks begin and end.
func (l List[T]) Hash() uint64 {
	const base = 0x9e3779b97f4a7c15
	c := l.root
	if c == nil {
		return 0
	}
	h := c.hash.Load()
	if h != 0 {
		return h
	}
	for _, item := range c.items {
		h = h*base + item.Hash()
	}
	for _, kid := range c.kids {
		for power, n := uint64(base), kid.size; n > 0; power, n = power*power, n/2 {
			if n%2 == 1 {
				h *= power
			}
		}
		h += List[T]{kid}.Hash()
	}
	c.hash.Store(h)
	return h
}

// A Draft is a list that is being changed. It copies each chunk at most once,
// and leaves the list that it began as untouched. Do not copy a draft.
type Draft[T Item[T]] struct {
	root *chunk[T]
	id   uint64 // or 0 until the first change
}

var drafts atomic.Uint64

// Edit returns a draft that begins as l.
func (l List[T]) Edit() Draft[T] { return Draft[T]{root: l.root} }

// List returns the list as it stands. Later changes do not show in it.
func (d *Draft[T]) List() List[T] {
	d.id = 0
	return List[T]{d.root}
}

// Peek returns the list as it stands, which a later change would spoil. Until the
// last change is made it must not be hashed.
func (d *Draft[T]) Peek() List[T] { return List[T]{d.root} }

// Len returns the number of items.
func (d *Draft[T]) Len() int { return d.Peek().Len() }

// At returns item i.
func (d *Draft[T]) At(i int) T { return d.Peek().At(i) }

// own returns c if d may change it, and otherwise a copy that d may change.
func (d *Draft[T]) own(c *chunk[T]) *chunk[T] {
	if d.id == 0 {
		d.id = drafts.Add(1)
	}
	switch {
	case c == nil:
		c = &chunk[T]{draft: d.id}
		c.items = c.few[:0]
		return c
	case c.draft == d.id:
		return c
	case c.kids != nil:
		return &chunk[T]{kids: slices.Clone(c.kids), size: c.size, draft: d.id}
	}
	return &chunk[T]{items: append(make([]T, 0, c.size+2), c.items...), size: c.size, draft: d.id}
}

// Set replaces item i.
func (d *Draft[T]) Set(i int, item T) {
	d.root = d.own(d.root)
	c := d.root
	for c.kids != nil {
		var k int
		k, i = c.find(i)
		c.kids[k] = d.own(c.kids[k])
		c = c.kids[k]
	}
	c.items[i] = item
}

// Append adds an item at the end.
func (d *Draft[T]) Append(item T) { d.Insert(d.Len(), item) }

// Insert adds an item, which becomes item i.
func (d *Draft[T]) Insert(i int, item T) {
	d.root = d.own(d.root)
	if rest := d.insert(d.root, i, item); rest != nil {
		d.root = &chunk[T]{kids: []*chunk[T]{d.root, rest}, size: d.root.size + rest.size, draft: d.id}
	}
}

// insert adds an item to c, which d owns. If c splits, it returns the second part.
func (d *Draft[T]) insert(c *chunk[T], i int, item T) (rest *chunk[T]) {
	if c.kids == nil {
		c.items = slices.Insert(c.items, i, item)
	} else {
		k, at := c.find(i)
		c.kids[k] = d.own(c.kids[k])
		if half := d.insert(c.kids[k], at, item); half != nil {
			c.kids = slices.Insert(c.kids, k+1, half)
		}
	}
	items, kids := mostItems/2, mostKids/2 // that stay if c splits
	if i == c.size {
		items, kids = mostItems, mostKids // a list that grows at its end stays shallow
	}
	c.size++
	switch {
	case len(c.items) > mostItems:
		rest = &chunk[T]{items: slices.Clone(c.items[items:]), size: c.size - items, draft: d.id}
		c.items = slices.Clone(c.items[:items])
	case len(c.kids) > mostKids:
		rest = &chunk[T]{kids: slices.Clone(c.kids[kids:]), draft: d.id}
		c.kids = slices.Clone(c.kids[:kids])
		for _, kid := range rest.kids {
			rest.size += kid.size
		}
	default:
		return nil
	}
	c.size -= rest.size
	return rest
}

// Remove takes item i out, and returns it.
func (d *Draft[T]) Remove(i int) T {
	item := d.At(i)
	for d.root = d.remove(d.root, i); d.root != nil && len(d.root.kids) == 1; {
		d.root = d.root.kids[0]
	}
	return item
}

// remove returns c without item i, or nil if that leaves nothing.
func (d *Draft[T]) remove(c *chunk[T], i int) *chunk[T] {
	if c.size == 1 {
		return nil
	}
	if c = d.own(c); c.kids == nil {
		c.items = slices.Delete(c.items, i, i+1)
	} else {
		k, at := c.find(i)
		if c.kids[k] = d.remove(c.kids[k], at); c.kids[k] == nil {
			c.kids = slices.Delete(c.kids, k, k+1)
		}
	}
	c.size--
	return c
}
