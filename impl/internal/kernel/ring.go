package kernel

import "slices"

// A ring is a list that grows at the back and shrinks at the front. It takes
// memory as elements arrive, never from a declared size. While all its elements
// have one tuple, as scalars and the rows of a source do, each takes 8 bytes.
type ring struct {
	numbers    []int64
	tuples     []*tuple // nil while every element's is common
	common     *tuple
	first, len int
	bytes      int64
	expected   int // the most that it will hold, if that is known
}

func (r *ring) slot(i int) int {
	if i += r.first; i >= len(r.numbers) {
		i -= len(r.numbers)
	}
	return i
}

func (r *ring) at(i int) Element {
	if i = r.slot(i); r.tuples != nil {
		return Element{r.numbers[i], r.tuples[i]}
	}
	return Element{r.numbers[i], r.common}
}

// isFull reports whether the ring holds as much as the limit allows.
func (r *ring) isFull() bool { return r.bytes >= MaxHeldBytes }

func (r *ring) push(e Element) {
	if r.len == len(r.numbers) {
		r.grow()
	}
	if r.len == 0 {
		r.common = e.tuple
	}
	if r.tuples == nil && e.tuple != r.common {
		r.tuples = slices.Repeat([]*tuple{r.common}, len(r.numbers))
	}
	i := r.slot(r.len)
	if r.numbers[i] = e.n; r.tuples != nil {
		r.tuples[i] = e.tuple
	}
	r.len++
	r.bytes += e.Footprint()
}

// grow takes long strides towards a known size, so that the old slots are small
// beside the new.
func (r *ring) grow() {
	size := max(2*r.len, 8)
	if r.expected > r.len {
		size = min(4*size, r.expected)
	}
	if r.numbers = unwound(r.numbers, r.first, size); r.tuples != nil {
		r.tuples = unwound(r.tuples, r.first, size)
	}
	r.first = 0
}

func unwound[T int64 | *tuple](slots []T, first, size int) []T {
	grown := make([]T, size)
	copy(grown[copy(grown, slots[first:]):], slots[:first])
	return grown
}

// take returns element i, and puts the first element in its place.
func (r *ring) take(i int) Element {
	e, slot := r.at(i), r.slot(i)
	if r.numbers[slot] = r.numbers[r.first]; r.tuples != nil {
		r.tuples[slot] = r.tuples[r.first]
		r.tuples[r.first] = nil
	}
	r.first = r.slot(1)
	r.len--
	r.bytes -= e.Footprint()
	return e
}

// exchange is take for each of the places, in a ring whose tuple is common. It
// leaves what it took in numbers. If refill is set, it first pushes the number
// that was there, for which there must be a free slot.
func (r *ring) exchange(places []int32, numbers []int64, refill bool) {
	own := *r
	for i, place := range places {
		if refill {
			own.numbers[own.slot(own.len)] = numbers[i]
		}
		slot := own.slot(int(place))
		numbers[i], own.numbers[slot] = own.numbers[slot], own.numbers[own.first]
		own.first = own.slot(1)
	}
	if r.first = own.first; !refill {
		r.len -= len(places)
		r.bytes -= int64(len(places)) * Element{tuple: r.common}.Footprint()
	}
}

// transfer writes n elements of d, from element first on, or appends the stored ones,
// after which the ring may have at most limit. It returns how many there were.
func (r *ring) transfer(k *codec, d *Dataset, first, n int, limit int64) int {
	n = int(k.count(int64(n), min(limit, maxElements)-int64(r.len)))
	for i := 0; i < n && k.err == nil; i++ {
		if k.reading {
			r.push(k.element(d, Element{}))
		} else {
			k.element(d, r.at(first+i))
		}
	}
	return n
}

// maxElements is the most that fit in the limit on memory.
const maxElements = MaxHeldBytes / elementBytes
