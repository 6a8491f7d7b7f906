// Package evidence reads off a queue's history, without any search, who offered
// each element and who received it. The checker's shortcuts all start from this.
//
// Elements go by their hash, and there is no evidence if two different ones share
// one. Where batches are padded, elements that differ only by padding are one value.
package evidence

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Evidence is what one queue's history shows about its elements.
type Evidence struct {
	Part  *part.Part
	Maker *part.Call // a constructor call that succeeded
	Items []Item     // the distinct values, in order of first mention

	Capacity int64 // which is 2^31-1 if there is no limit
	Floor    int64 // the min_after_dequeue of a shuffle queue, or 0

	byHash map[uint64]int32
	lists  []int32     // the items of every call, end to end
	starts []int32     // where each call's are in lists
	Empty  model.Queue // as Maker makes it

	padded bool
	valid  []tensor.Tensor    // the last single element that the model took
	tuples [2][]tensor.Tensor // room for two elements of batches
	sorted []*Item            // see ByPriority
}

// An Item is a value, with the calls that offered it and that received it.
type Item struct {
	Offered, Delivered int32 // how many times
	InAt, OutAt        int32 // its place in the batches of In and Out
	In, Out            *part.Call
	Priority           int64
}

// Unique reports whether the item is one element, whose In and Out (if it has
// one) are the only ones.
func (it *Item) Unique() bool { return it.Offered == 1 && it.Delivered <= 1 }

// Spare reports whether an element of this value can go undelivered.
func (it *Item) Spare() bool { return it.Offered > it.Delivered }

// Gather returns the evidence of a part, or nil if it is not a queue or its
// elements cannot be followed.
func Gather(p *part.Part) *Evidence {
	first := slices.IndexFunc(p.Calls, func(c *part.Call) bool { return c.On == 0 && Succeeded(c) })
	if first < 0 || !p.IsQueue() {
		return nil
	}
	maker := p.Calls[first]
	empty, err := model.NewQueue(maker.Spec(), p.Dialect)
	if err != nil {
		return nil
	}
	ev := &Evidence{
		Part: p, Maker: maker, Empty: empty,
		byHash: make(map[uint64]int32, len(p.Calls)/2),
		Items:  make([]Item, 0, len(p.Calls)/2), lists: make([]int32, 0, len(p.Calls)),
		starts: make([]int32, 1, len(p.Calls)+1),
	}
	if ev.Capacity = maker.Attrs.Capacity; ev.Capacity < 0 {
		ev.Capacity = math.MaxInt32
	}
	if maker.Op == spec.RandomShuffleQueue {
		ev.Floor = maker.Attrs.MinAfterDequeue
	}
	ev.padded = slices.ContainsFunc(maker.Attrs.Shapes, func(s tensor.PartialShape) bool { return !s.Full() }) &&
		slices.ContainsFunc(p.Calls, func(c *part.Call) bool { return IsDequeue(c) && c.Op != spec.QueueDequeue })
	for _, c := range p.Calls {
		if ev.obscures(c) {
			return nil
		}
		for at := range ev.count(c) {
			if !ev.note(c, int32(at)) {
				return nil
			}
		}
		ev.starts = append(ev.starts, int32(len(ev.lists)))
	}
	return ev
}

// obscures reports whether call c keeps the elements from being followed.
func (ev *Evidence) obscures(c *part.Call) bool {
	shapes := ev.Maker.Attrs.Shapes
	switch {
	case c.On == 0 && ev.Empty.Share(c.Spec()) != nil:
		return Succeeded(c) // and then Maker may not be the one that describes the queue
	case c.On == 0:
		return !slices.EqualFunc(shapes, c.Attrs.Shapes, tensor.PartialShape.Equal) // likewise
	case c.Op != spec.QueueDequeueMany && c.Op != spec.QueueDequeueUpTo || !Succeeded(c):
		return false
	}
	// Rows with no items take no room in a file, so their count is not one to allocate from.
	const mostEmptyRows = 1 << 12
	return slices.ContainsFunc(c.Seen.Outputs, func(t tensor.Tensor) bool { return t.Len() == 0 && t.Rank() > 0 && t.Dim(0) > mostEmptyRows })
}

// tensors returns what call c offered or received, and whether that is a batch.
func tensors(c *part.Call) (_ []tensor.Tensor, batch bool) {
	switch {
	case IsEnqueue(c) && !c.PreCancelled:
		return c.Inputs, c.Op != spec.QueueEnqueue
	case IsDequeue(c) && Succeeded(c):
		return c.Seen.Outputs, c.Op != spec.QueueDequeue
	}
	return nil, false
}

// Elements returns what call c offered or received. The model cuts up both, so
// that they compare. Tensors that the queue could never hold give nothing.
func (ev *Evidence) Elements(c *part.Call) []*model.Element {
	inputs, batch := tensors(c)
	if inputs == nil {
		return nil
	}
	offer := spec.Call{Op: spec.QueueEnqueue, Inputs: inputs}
	if batch {
		offer.Op = spec.QueueEnqueueMany
	}
	return ev.Empty.Admit(&offer).ToGo
}

// count returns the length of [Evidence.Elements]. The model takes or refuses a single
// element by its dtypes and shapes, so it is asked only when those change.
func (ev *Evidence) count(c *part.Call) int {
	tuple, batch := tensors(c)
	if !batch && ev.valid != nil && slices.EqualFunc(tuple, ev.valid, alike) {
		return 1
	}
	n := len(ev.Elements(c))
	if !batch && n == 1 {
		ev.valid = tuple
	}
	return n
}

func alike(t, u tensor.Tensor) bool {
	same := t.DType() == u.DType() && t.Rank() == u.Rank()
	for d := 0; same && d < t.Rank(); d++ {
		same = t.Dim(d) == u.Dim(d)
	}
	return same
}

// tuple returns element at of call c. It is good until the same room is used again.
func (ev *Evidence) tuple(c *part.Call, at int32, room int) []tensor.Tensor {
	all, batch := tensors(c)
	if !batch {
		return all
	}
	ev.tuples[room] = ev.tuples[room][:0]
	for _, t := range all {
		ev.tuples[room] = append(ev.tuples[room], t.Row(int(at)))
	}
	return ev.tuples[room]
}

// note records one element of call c, and reports whether its hash is its own.
func (ev *Evidence) note(c *part.Call, at int32) bool {
	tuple := ev.tuple(c, at, 0)
	var hash uint64
	for i, t := range tuple {
		if ev.padded {
			hash += placed(i, hashUnpadded(t))
		} else {
			hash += placed(i, t.Hash())
		}
	}
	i, known := ev.byHash[hash]
	if !known {
		i = int32(len(ev.Items))
		ev.byHash[hash], ev.Items = i, append(ev.Items, Item{})
	}
	ev.lists = append(ev.lists, i)
	it := &ev.Items[i]
	switch mention, place := it.In, it.InAt; {
	case !known && ev.Maker.Op == spec.PriorityQueue:
		it.Priority, _ = tensor.Item[int64](tuple[0]) // the model has checked it
	case known && !ev.padded:
		if mention == nil {
			mention, place = it.Out, it.OutAt
		}
		if !slices.EqualFunc(tuple, ev.tuple(mention, place, 1), tensor.Tensor.Equal) {
			return false
		}
	}
	if IsEnqueue(c) {
		it.Offered, it.In, it.InAt = it.Offered+1, c, at
	} else {
		it.Delivered, it.Out, it.OutAt = it.Delivered+1, c, at
	}
	return true
}

// Of returns the indexes in Items of what call c offered or received, in order.
func (ev *Evidence) Of(c *part.Call) []int32 {
	return ev.lists[ev.starts[c.Index]:ev.starts[c.Index+1]]
}

// FIFO reports whether the queue delivers the oldest first.
func (ev *Evidence) FIFO() bool {
	return ev.Maker.Op == spec.FIFOQueue || ev.Maker.Op == spec.PaddingFIFOQueue
}

// ByPriority returns the offered items, by priority and then by time of offer.
func (ev *Evidence) ByPriority() []*Item {
	if ev.sorted != nil {
		return ev.sorted
	}
	type key struct {
		priority int64
		called   int
		item     *Item
	}
	keys := make([]key, 0, len(ev.Items))
	for i := range ev.Items {
		if it := &ev.Items[i]; it.Offered > 0 {
			keys = append(keys, key{it.Priority, it.In.Called, it})
		}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.priority, b.priority), a.called-b.called) })
	ev.sorted = make([]*Item, len(keys))
	for i, k := range keys {
		ev.sorted[i] = k.item
	}
	return ev.sorted
}

// Free reports whether the queue that maker makes may be taken for a bag, from
// which a take picks any element that its kind allows. The evidence may be nil.
func Free(maker *part.Call, ev *Evidence, anyOrder bool) bool {
	switch maker.Op {
	case spec.RandomShuffleQueue:
		return anyOrder || maker.Spec().Unseeded()
	case spec.PriorityQueue:
		return anyOrder || ev != nil && ev.Maker.Op == maker.Op && !ev.ties()
	}
	return false
}

// ties reports whether two different elements of one priority can be in the
// queue together. If not, the layout of the heap cannot be observed.
func (ev *Evidence) ties() bool {
	sorted := ev.ByPriority()
	for i := 1; i < len(sorted); i++ {
		a, b := sorted[i-1], sorted[i]
		if a.Priority == b.Priority && !(a.Unique() && b.Unique() && a.Out != nil && a.Out.Returned < b.In.Called) {
			return true
		}
	}
	return false
}

// IsEnqueue reports whether c is an Enqueue or an EnqueueMany.
func IsEnqueue(c *part.Call) bool { return c.Op == spec.QueueEnqueue || c.Op == spec.QueueEnqueueMany }

// IsDequeue reports whether c is one of the three dequeues.
func IsDequeue(c *part.Call) bool {
	return c.Op == spec.QueueDequeue || c.Op == spec.QueueDequeueMany || c.Op == spec.QueueDequeueUpTo
}

// Asks returns the most elements that dequeue c can take, and at least 1.
func Asks(c *part.Call) int64 {
	if c.Op == spec.QueueDequeue {
		return 1
	}
	return max(1, min(c.Attrs.N, math.MaxInt32))
}

// Succeeded reports whether c returned OK.
func Succeeded(c *part.Call) bool { return c.Seen != nil && c.Seen.Code == status.OK }
