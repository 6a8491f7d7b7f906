// Package persistent has the containers that keep a model state cheap to copy
// and to compare, however much it holds. It is exported only because the model and
// the checker both use it, and may change in any release.
//
// A [Map], a [List] or a [Line] is never changed: a change gives a new one that
// shares nearly all its memory with the old. Zero values are empty.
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
	entry    *entry[V]
	children [4]*node[K, V]
	sum      Fingerprint // of the entries at and under it, or zero until it is needed
}

type entry[V any] struct {
	value       V
	fingerprint Fingerprint // of key and value, or zero until it is needed
}

// Get returns the value of key, or the zero value and false.
func (m Map[K, V]) Get(key K) (V, bool) {
	for n, path := m.root, maphash.Comparable(seeds[0], key); n != nil; n, path = n.children[path%4], path/4 {
		if n.key == key {
			return n.entry.value, true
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
		if old := *link; old != nil {
			n.key, n.entry, n.children = old.key, old.entry, old.children
		}
		*link = n
		if n.key == key {
			n.entry = &entry[V]{value: value}
			return m
		}
		link = &n.children[path%4]
	}
}

// All returns the keys and values, in no particular order.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.root.walk(yield) }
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
	return yield(n.key, n.entry.value)
}

// Fingerprint returns a fingerprint of what m holds, in whatever order that was
// put there. Only what has changed since an earlier version's is worked out anew.
// So all versions of a map must be given the same function, and by one goroutine
// at a time.
func (m Map[K, V]) Fingerprint(of func(V) Fingerprint) Fingerprint { return m.root.fingerprint(of) }

func (n *node[K, V]) fingerprint(of func(V) Fingerprint) Fingerprint {
	if n == nil {
		return Fingerprint{}
	}
	if n.sum == (Fingerprint{}) {
		if n.entry.fingerprint == (Fingerprint{}) {
			n.entry.fingerprint = FingerprintOf(n.key).Then(of(n.entry.value))
		}
		n.sum = n.entry.fingerprint
		for _, child := range n.children {
			f := child.fingerprint(of)
			n.sum = Fingerprint{n.sum[0] + f[0], n.sum[1] + f[1]}
		}
	}
	return n.sum
}
