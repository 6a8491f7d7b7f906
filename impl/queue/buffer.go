package queue

import (
	"math/bits"
	"slices"

	"github.com/sluice/sluice/philox"
)

// A buffer stores a queue's elements and decides which leaves next. It grows as
// needed, and clears the place of an element that leaves. The queue never takes
// more than there is. Only the heap looks at priorities.
type buffer[T any] interface {
	put(item T, priority int64)
	putMany(items []T, priorities []int64)
	take() T
	takeMany(dst []T)
	// putBack returns items, which are in the order that they were taken.
	putBack(items []T)
}

// A ring is the buffer of a FIFO queue.
type ring[T any] struct {
	slots   []T // its length is 0 or a power of two
	head, n int
}

func (r *ring[T]) wrap(i int) int { return i & (len(r.slots) - 1) }

// reserve makes room for n more elements.
func (r *ring[T]) reserve(n int) {
	if r.n+n > len(r.slots) {
		r.grow(r.n + n)
	}
}

func (r *ring[T]) grow(size int) {
	slots, n := make([]T, 1<<bits.Len(uint(size-1))), r.n
	r.takeMany(slots[:n])
	*r = ring[T]{slots: slots, n: n}
}

// write copies items into the slots from place i on, round the end if need be.
func (r *ring[T]) write(i int, items []T) {
	copy(r.slots, items[copy(r.slots[i:], items):])
	r.n += len(items)
}

func (r *ring[T]) put(item T, _ int64) {
	r.reserve(1)
	r.slots[r.wrap(r.head+r.n)] = item
	r.n++
}

func (r *ring[T]) putMany(items []T, _ []int64) {
	r.reserve(len(items))
	r.write(r.wrap(r.head+r.n), items)
}

func (r *ring[T]) putBack(items []T) {
	r.reserve(len(items))
	r.head = r.wrap(r.head - len(items))
	r.write(r.head, items)
}

func (r *ring[T]) take() T {
	var item T
	item, r.slots[r.head] = r.slots[r.head], item
	r.head, r.n = r.wrap(r.head+1), r.n-1
	return item
}

func (r *ring[T]) takeMany(dst []T) {
	first := copy(dst, r.slots[r.head:])
	clear(r.slots[r.head:][:first])
	clear(r.slots[:copy(dst[first:], r.slots)])
	r.head, r.n = r.wrap(r.head+len(dst)), r.n-len(dst)
}

// A bag is the buffer of a shuffle queue.
type bag[T any] struct {
	items   []T
	stream  philox.Stream
	samples [128]uint32 // drawn ahead in bulk, which is several times quicker
	unused  int         // how many at the end of samples are yet to be used
}

func (b *bag[T]) put(item T, _ int64) { b.items = append(b.items, item) }

func (b *bag[T]) putMany(items []T, _ []int64) { b.items = append(b.items, items...) }

func (b *bag[T]) putBack(items []T) {
	b.items = append(b.items, items...)
	slices.Reverse(b.items[len(b.items)-len(items):])
}

func (b *bag[T]) take() T {
	var item [1]T
	b.takeMany(item[:])
	return item[0]
}

// takeMany uses one sample even when there is no choice, and a remainder though
// that is slightly biased, because TensorFlow's order depends on both.
func (b *bag[T]) takeMany(dst []T) {
	items := b.items
	for i := range dst {
		if b.unused == 0 {
			b.stream.Fill(b.samples[:])
			b.unused = len(b.samples)
		}
		chosen, last := b.samples[len(b.samples)-b.unused]%uint32(len(items)), len(items)-1
		b.unused--
		dst[i], items[chosen] = items[chosen], items[last]
		items = items[:last]
	}
	clear(b.items[len(items):])
	b.items = b.items[:len(items)]
}

// A heap is the buffer of a priority queue. It moves its entries exactly as the
// binary heap of GNU's C++ library does, which container/heap does not, because
// that decides the order of equal priorities.
//
// The items themselves stay put, so that sifting moves neither large values nor
// pointers, which the garbage collector would have to watch.
type heap[T any] struct {
	items   []T
	entries []entry // the first n are the heap; the rest list the free slots
	n       int
}

type entry struct {
	priority int64
	slot     int // in items
}

func (h *heap[T]) put(item T, priority int64) {
	if h.n == len(h.entries) {
		h.entries = append(h.entries, entry{slot: h.n})
		h.items = append(h.items, item)
	}
	slot := h.entries[h.n].slot
	h.items[slot] = item
	rise(h.entries, h.n, entry{priority, slot})
	h.n++
}

func (h *heap[T]) putMany(items []T, priorities []int64) {
	for i, item := range items {
		h.put(item, priorities[i])
	}
}

// putBack has nothing to do: a parked dequeue holds none of a heap's elements.
func (h *heap[T]) putBack([]T) {}

func (h *heap[T]) take() T {
	h.n--
	root, last := h.entries[0], h.entries[h.n]
	rise(h.entries, sink(h.entries[:h.n]), last)
	h.entries[h.n] = root

	var item T
	item, h.items[root.slot] = h.items[root.slot], item
	return item
}

func (h *heap[T]) takeMany(dst []T) {
	for i := range dst {
		dst[i] = h.take()
	}
}

// sink moves a hole from the root down to a leaf, always to the child with the
// smaller priority and to the right on a tie, and returns where it ends.
func sink(entries []entry) (hole int) {
	right := 2
	for ; right < len(entries); right = 2*hole + 2 {
		child := right - oneIf(entries[right-1].priority < entries[right].priority)
		entries[hole], hole = entries[child], child
	}
	if left := right - 1; left < len(entries) { // an only child
		entries[hole], hole = entries[left], left
	}
	return hole
}

// rise moves a hole up past greater priorities, and fills it with e.
func rise(entries []entry, hole int, e entry) {
	for hole > 0 {
		parent := (hole - 1) >> 1
		if entries[parent].priority <= e.priority {
			break
		}
		entries[hole], hole = entries[parent], parent
	}
	entries[hole] = e
}

// oneIf compiles to code without a branch, for a condition that the processor
// cannot predict.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
