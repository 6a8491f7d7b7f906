package conformance_test

import "slices"

// The faults of the stores behind a [Lines] queue. None shows in a small queue or
// a short script.
const (
	// Sifting down looks only at the left child, which needs a heap of four.
	HeapLeftOnly Fault = "heap-left-only"
	// A ring that grows copies its array as it lies, although it has wrapped.
	RingGrowsWrapped Fault = "ring-grows-wrapped"
	// A ring of 64 or more that shrinks does the same.
	RingShrinksWrapped Fault = "ring-shrinks-wrapped"
	// A block of 128 that is used again keeps the link to its old successor.
	BlockKeepsLink Fault = "block-keeps-link"
	// Positions count in 8 bits and index a ring whose size is no power of two.
	IndexWrapsAt8Bits Fault = "index-wraps-8"
	// The same in 16 bits.
	IndexWrapsAt16Bits Fault = "index-wraps-16"
)

// A store holds a queue's elements. It is not called for more than it has.
type store interface {
	push(int)
	pop() int
}

type sliceStore []int

func (s *sliceStore) push(v int) { *s = append(*s, v) }

func (s *sliceStore) pop() int {
	v := (*s)[0]
	*s = (*s)[1:]
	return v
}

type heapStore struct {
	fault Fault
	items []int
}

func (h *heapStore) push(v int) {
	h.items = append(h.items, v)
	for i := len(h.items) - 1; i > 0 && h.items[i] < h.items[(i-1)/2]; i = (i - 1) / 2 {
		h.items[i], h.items[(i-1)/2] = h.items[(i-1)/2], h.items[i]
	}
}

func (h *heapStore) pop() int {
	v, last := h.items[0], len(h.items)-1
	h.items[0], h.items = h.items[last], h.items[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h.items[child+1] < h.items[child] && h.fault != HeapLeftOnly {
			child++
		}
		if h.items[i] <= h.items[child] {
			break
		}
		h.items[i], h.items[child] = h.items[child], h.items[i]
	}
	return v
}

// A ringStore doubles from 16 when it is full, and halves when it is a quarter full.
type ringStore struct {
	fault   Fault
	ring    []int
	head, n int
}

func (r *ringStore) resize(size int, asItLies bool) {
	items := slices.Concat(r.ring[r.head:], r.ring[:r.head])[:r.n]
	if asItLies && r.head+r.n > len(r.ring) {
		items = slices.Concat(r.ring[:r.head+r.n-len(r.ring)], r.ring[r.head:])
	}
	r.ring, r.head = make([]int, size), 0
	copy(r.ring, items)
}

func (r *ringStore) push(v int) {
	if r.n == len(r.ring) {
		r.resize(max(2*r.n, 16), r.fault == RingGrowsWrapped)
	}
	r.ring[(r.head+r.n)%len(r.ring)] = v
	r.n++
}

func (r *ringStore) pop() int {
	v := r.ring[r.head]
	if r.head, r.n = (r.head+1)%len(r.ring), r.n-1; len(r.ring) >= 64 && r.n == len(r.ring)/4 {
		r.resize(len(r.ring)/2, r.fault == RingShrinksWrapped)
	}
	return v
}

// A blockStore is a list of blocks, with one spare.
type blockStore struct {
	fault             Fault
	head, tail, spare *block
	read, written     int
}

type block struct {
	items [128]int
	next  *block
}

func (b *blockStore) push(v int) {
	if b.tail == nil {
		b.tail = new(block)
		b.head = b.tail
	} else if b.written == len(b.tail.items) {
		if b.tail.next == nil {
			if b.tail.next, b.spare = b.spare, nil; b.tail.next == nil {
				b.tail.next = new(block)
			}
		}
		b.tail, b.written = b.tail.next, 0
	}
	b.tail.items[b.written] = v
	b.written++
}

func (b *blockStore) pop() int {
	if b.read == len(b.head.items) {
		if b.spare, b.head, b.read = b.head, b.head.next, 0; b.fault != BlockKeepsLink {
			b.spare.next = nil
		}
	}
	b.read++
	return b.head.items[b.read-1]
}

// A countingStore is a fixed ring with positions that only count up.
type countingStore struct {
	ring       []int
	head, tail uint32
	mask       uint32
}

func newCountingStore(capacity int, fault Fault) *countingStore {
	mask := map[Fault]uint32{None: 1<<32 - 1, IndexWrapsAt8Bits: 1<<8 - 1, IndexWrapsAt16Bits: 1<<16 - 1}[fault]
	return &countingStore{ring: make([]int, capacity), mask: mask}
}

func (c *countingStore) push(v int) {
	c.ring[c.tail%uint32(len(c.ring))], c.tail = v, (c.tail+1)&c.mask
}

func (c *countingStore) pop() int {
	v := c.ring[c.head%uint32(len(c.ring))]
	c.head = (c.head + 1) & c.mask
	return v
}
