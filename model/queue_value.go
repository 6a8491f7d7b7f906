package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// This file makes queues values that can be compared, hashed and printed.

// An Element is one tuple of tensors in a queue. Never write to one that has arrived.
type Element struct {
	Components []tensor.Tensor // in a priority queue, the priority comes first
	Note       uint64          // for a [Chooser] to know it by; no rule reads this

	priority int64
	hash     uint64
}

func (c *queueConfig) element(components []tensor.Tensor) *Element {
	e := &Element{Components: components}
	if c.kind == spec.PriorityQueue {
		e.priority, _ = tensor.Item[int64](components[0]) // checked by the caller
	}
	for _, t := range components {
		e.hash = fold(e.hash, t.Hash())
	}
	return e
}

// Equal reports whether e and f hold equal tensors.
func (e *Element) Equal(f *Element) bool {
	return e == f || e.hash == f.hash && slices.EqualFunc(e.Components, f.Components, tensor.Tensor.Equal)
}

// Hash returns a hash that equal elements share, within one process.
func (e *Element) Hash() uint64 { return e.hash }

// String formats the tuple. Of a large tensor it gives only the dtype and shape.
func (e *Element) String() string {
	const most = 64 // items
	texts := make([]string, len(e.Components))
	for i, t := range e.Components {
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
	return q.Closed == r.Closed && q.drawn == r.drawn && q.Buffer.Len() == r.Buffer.Len() && q.config.equal(r.config) &&
		q.Enqueuers.Equal(r.Enqueuers) && q.Dequeuers.Equal(r.Dequeuers) && q.Buffer.Equal(r.Buffer)
}

// Key returns the ID, by which a line finds w.
func (w *Waiter) Key() int64 { return int64(w.ID) }

// Equal reports whether w and v are the same call, with the same progress.
func (w *Waiter) Equal(v *Waiter) bool {
	return w.ID == v.ID && w.Op == v.Op && w.Need == v.Need && len(w.ToGo) == len(v.ToGo) && w.Held.Equal(v.Held) &&
		(len(w.ToGo) == 0 || &w.ToGo[0] == &v.ToGo[0] || slices.EqualFunc(w.ToGo, v.ToGo, (*Element).Equal))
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
	return fold(fold(fold(h, q.Buffer.Hash()), q.Enqueuers.Hash()), q.Dequeuers.Hash())
}

// Hash returns a hash that equal waiters share, within one process.
func (w *Waiter) Hash() uint64 {
	return fold(fold(uint64(w.ID)<<32, uint64(len(w.ToGo))), w.Held.Hash())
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
	state += ", buffer [" + listSome(q.Buffer.Slice(), " ") + "]"
	if parked := slices.Concat(q.Enqueuers.Slice(), q.Dequeuers.Slice()); len(parked) > 0 {
		return state + ", parked: " + listSome(parked, ", ")
	}
	return state + ", nothing parked"
}

// String describes the call and its progress.
func (w *Waiter) String() string {
	progress := ""
	switch {
	case len(w.ToGo) > 0:
		progress = fmt.Sprintf(", [%s] to go", listSome(w.ToGo, " "))
	case w.Held.Len() > 0:
		progress = fmt.Sprintf(", holds [%s], needs %d", listSome(w.Held.Slice(), " "), w.Need)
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
