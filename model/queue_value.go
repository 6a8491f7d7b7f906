package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// This file lets a search compare, hash and print queues. It holds no rule.

// An Element is one immutable tuple of tensors in a queue.
type Element struct {
	components []tensor.Tensor
	priority   int64
	hash       uint64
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

// Equal reports whether q and r are the same state of the same queue.
func (q Queue) Equal(r Queue) bool {
	return q.Closed == r.Closed && q.drawn == r.drawn && q.config.equal(r.config) &&
		slices.EqualFunc(q.Enqueuers, r.Enqueuers, Waiter.equal) &&
		slices.EqualFunc(q.Dequeuers, r.Dequeuers, Waiter.equal) &&
		slices.EqualFunc(q.Buffer, r.Buffer, (*Element).Equal)
}

func (w Waiter) equal(v Waiter) bool {
	return w.ID == v.ID && w.Op == v.Op && w.Need == v.Need &&
		slices.EqualFunc(w.ToGo, v.ToGo, (*Element).Equal) && slices.EqualFunc(w.Held, v.Held, (*Element).Equal)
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
func (q Queue) Hash() uint64 {
	h := q.drawn << 1
	if q.Closed {
		h++
	}
	for _, e := range q.Buffer {
		h = fold(h, e.hash)
	}
	for _, line := range [][]Waiter{q.Enqueuers, q.Dequeuers} {
		for _, w := range line {
			h = fold(fold(h, uint64(w.ID)), uint64(len(w.ToGo)))
			for _, e := range w.Held {
				h = fold(h, e.hash)
			}
		}
	}
	return h
}

// fold adds x to the hash h.
func fold(h, x uint64) uint64 {
	h = (h + x + 1) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}

// String describes q in a line, with long lists cut short:
//
//	open, buffer [7 8], parked: call 3 (QueueEnqueueMany, [9] to go)
func (q Queue) String() string {
	state := "open"
	if q.Closed {
		state = "closed"
	}
	state += ", buffer [" + listSome(q.Buffer, " ") + "]"
	if parked := slices.Concat(q.Enqueuers, q.Dequeuers); len(parked) > 0 {
		return state + ", parked: " + listSome(parked, ", ")
	}
	return state + ", nothing parked"
}

// String describes the call and its progress.
func (w Waiter) String() string {
	progress := ""
	switch {
	case len(w.ToGo) > 0:
		progress = fmt.Sprintf(", [%s] to go", listSome(w.ToGo, " "))
	case len(w.Held) > 0:
		progress = fmt.Sprintf(", holds [%s], needs %d", listSome(w.Held, " "), w.Need)
	case w.Need > 1:
		progress = fmt.Sprintf(", needs %d", w.Need)
	}
	return fmt.Sprintf("call %d (%s%s)", w.ID, w.Op, progress)
}

func listSome[T fmt.Stringer](items []T, separator string) string {
	const most = 12
	var texts []string
	for _, item := range items[:min(len(items), most)] {
		texts = append(texts, item.String())
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(texts, separator)
}
