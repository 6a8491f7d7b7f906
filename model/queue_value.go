package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/model/internal/persistent"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// This file lets a search read, compare and hash queues. It holds no rule.

// An Element is one immutable tuple of tensors in a queue.
type Element struct {
	components []tensor.Tensor
	priority   int64
	hash       uint64
	rank       uint64
}

// Rank returns what [Arrival.Rank] gave e, or 0.
func (e *Element) Rank() uint64 { return e.rank }

// Rank gives each element of a its place in a bag, among those of its priority. Call
// it before a arrives anywhere.
func (a *Arrival) Rank(rank func(i int, e *Element) uint64) {
	for i, e := range a.toGo {
		e.rank = rank(i, e)
	}
}

func (c *queueConfig) element(components []tensor.Tensor) *Element {
	e := &Element{components: components}
	if c.kind == spec.PriorityQueue {
		e.priority, _ = tensor.Item[int64](components[0]) // checked by the caller
	}
	for _, t := range components {
		e.hash = fold(e.hash, t.Hash())
	}
	return e
}

// Components returns a copy of the tuple. In a priority queue it starts with
// the priority.
func (e *Element) Components() []tensor.Tensor { return slices.Clone(e.components) }

// Equal reports whether e and f hold equal tensors.
func (e *Element) Equal(f *Element) bool {
	return e == f || e.hash == f.hash && slices.EqualFunc(e.components, f.components, tensor.Tensor.Equal)
}

// Hash returns a hash that equal elements share, within one process.
func (e *Element) Hash() uint64 { return e.hash }

// String formats the tuple. Of a large tensor it gives only the dtype and shape.
func (e *Element) String() string {
	const most = 64 // items
	texts := make([]string, len(e.components))
	for i, t := range e.components {
		if t.Len() > most {
			texts[i] = fmt.Sprintf("%v%v{...}", t.DType(), t.Shape())
		} else {
			texts[i] = t.String()
		}
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

// Elements is a read-only view of some elements.
type Elements struct {
	list persistent.List[*Element]
	n    int
}

// Len returns the number of elements.
func (e Elements) Len() int { return e.n }

// At returns element i.
func (e Elements) At(i int) *Element { return e.list.At(i) }

// Len returns the number of elements in the buffer.
func (q PersistentQueue) Len() int { return q.buffer.Len() }

// Lines returns how many calls are parked in each line.
func (q PersistentQueue) Lines() (enqueuers, dequeuers int) {
	return q.enqueuers.Len(), q.dequeuers.Len()
}

// Parked reports whether a call is in one of the lines.
func (q PersistentQueue) Parked(id spec.ID) bool {
	return q.enqueuers.index(id) >= 0 || q.dequeuers.index(id) >= 0
}

// Equal reports whether q and r are the same state of the same queue.
func (q PersistentQueue) Equal(r PersistentQueue) bool {
	return q.closed == r.closed && q.drawn == r.drawn && q.buffer.Len() == r.buffer.Len() && q.config.equal(r.config) &&
		q.enqueuers.Equal(r.enqueuers.List) && q.dequeuers.Equal(r.dequeuers.List) && q.buffer.Equal(r.buffer)
}

func (w *waiter) Equal(v *waiter) bool {
	return w.id == v.id && w.op == v.op && w.need == v.need && len(w.toGo) == len(v.toGo) && w.held.Equal(v.held) &&
		(len(w.toGo) == 0 || &w.toGo[0] == &v.toGo[0] || slices.EqualFunc(w.toGo, v.toGo, (*Element).Equal))
}

func (c *queueConfig) equal(d *queueConfig) bool {
	if c == d || c == nil || d == nil {
		return c == d
	}
	return c.dialect == d.dialect && c.kind == d.kind && c.container == d.container && c.name == d.name &&
		c.capacity == d.capacity && c.minAfterDequeue == d.minAfterDequeue && c.seeds == d.seeds &&
		slices.Equal(c.types, d.types) && slices.EqualFunc(c.shapes, d.shapes, tensor.PartialShape.Equal)
}

// Hash returns a hash that equal states share, within one process.
func (q PersistentQueue) Hash() uint64 {
	h := q.drawn << 1
	if q.closed {
		h++
	}
	return fold(fold(fold(h, q.buffer.Hash()), q.enqueuers.Hash()), q.dequeuers.Hash())
}

func (w *waiter) Hash() uint64 {
	return fold(fold(uint64(w.id)<<32, uint64(len(w.toGo))), w.held.Hash())
}

// fold adds x to the hash h.
func fold(h, x uint64) uint64 {
	h = (h + x + 1) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}
