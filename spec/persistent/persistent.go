// Package persistent has the containers that keep a model state cheap to copy
// and to compare, however much it holds.
//
// A [Map] is never changed: Set returns a new one that shares nearly all its
// memory with the old. A [Table] also keeps a [Fingerprint] of its contents, so
// that two tables compare in constant time. A [List] is a sequence that shares
// its memory in the same way. Zero values are empty.
package persistent

import (
	"hash/maphash"
	"iter"
)

// A Fingerprint is a 128-bit hash that stands for a value in comparisons. It is
// keyed afresh in each process, so no input can be made to collide on purpose.
type Fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// FingerprintOf returns the fingerprint of v, which should hold no pointers.
func FingerprintOf[T comparable](v T) Fingerprint {
	return Fingerprint{maphash.Comparable(seeds[0], v), maphash.Comparable(seeds[1], v)}
}

// Then returns the fingerprint of the sequence f, g.
func (f Fingerprint) Then(g Fingerprint) Fingerprint {
	return FingerprintOf([2]Fingerprint{f, g})
}

// A Map is an immutable map. Get and Set take logarithmic time.
type Map[K comparable, V any] struct {
	root *node[K, V]
}

// A node of a digital search tree: a key lies somewhere along the path that its
// hash spells out, two bits to a level.
type node[K comparable, V any] struct {
	key      K
	value    *V
	children [4]*node[K, V]
}

// Get returns the value of key, or the zero value and false.
func (m Map[K, V]) Get(key K) (V, bool) {
	for n, path := m.root, maphash.Comparable(seeds[0], key); n != nil; n, path = n.children[path%4], path/4 {
		if n.key == key {
			return *n.value, true
		}
	}
	var zero V
	return zero, false
}

// Set returns a map like m in which key has the given value.
func (m Map[K, V]) Set(key K, value V) Map[K, V] {
	link := &m.root
	for path := maphash.Comparable(seeds[0], key); ; path /= 4 {
		n := &node[K, V]{key: key}
		if *link != nil {
			*n = **link
		}
		*link = n
		if n.key == key {
			n.value = &value
			return m
		}
		link = &n.children[path%4]
	}
}

func (n *node[K, V]) walk(yield func(K, V) bool) bool {
	if n == nil {
		return true
	}
	for _, child := range n.children {
		if !child.walk(yield) {
			return false
		}
	}
	return yield(n.key, *n.value)
}

// A Table is an immutable map with a fingerprint, which depends on what the
// table holds and not on the order in which it was put there.
type Table[K comparable, V any] struct {
	entries Map[K, entry[V]]
	sum     Fingerprint
}

type entry[V any] struct {
	value V
	share Fingerprint // of key and value together
}

// Get returns the value of key, or the zero value and false.
func (t Table[K, V]) Get(key K) (V, bool) {
	e, ok := t.entries.Get(key)
	return e.value, ok
}

// Set returns a table like t in which key has the given value, whose
// fingerprint is f.
func (t Table[K, V]) Set(key K, value V, f Fingerprint) Table[K, V] {
	old, _ := t.entries.Get(key)
	share := FingerprintOf(key).Then(f)
	for i := range t.sum {
		t.sum[i] += share[i] - old.share[i]
	}
	t.entries = t.entries.Set(key, entry[V]{value, share})
	return t
}

// Fingerprint returns the fingerprint of t's contents.
func (t Table[K, V]) Fingerprint() Fingerprint { return t.sum }

// All returns the keys and values, in no particular order.
func (t Table[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		t.entries.root.walk(func(key K, e entry[V]) bool { return yield(key, e.value) })
	}
}
