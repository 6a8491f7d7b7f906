package workload

import (
	"math"
	"slices"
	"strconv"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// queues is the theme of one kind of queue. Unless a script is wide it keeps queues
// small, because what goes wrong goes wrong when they are full, empty or closing.
type queues struct {
	*generator
	kind spec.Op
	all  []*queue // the swarm's level is that of the first

	priorities int   // how many there are; few make ties
	drawn      int64 // how many a wide race has had
	serial     int   // of the last element
}

type queue struct {
	attrs   spec.Attrs
	handles []spec.ID
}

func (t *queues) open() {
	t.priorities = pick(t, 3, 1, 20)
	attrs := t.attrs()
	if t.wide {
		attrs.Capacity, t.priorities = pick[int64](t, 4, 7, 64, 300, -1), pick(t, 1000, 3, 20)
	}
	t.size, t.onStep = room(attrs), t.track
	t.make(attrs)
	if !t.Plain && t.oneIn(8) {
		// A neighbour that differs only in where it lives must stay apart.
		if attrs.SharedName != "" && t.oneIn(2) {
			attrs.Container = "other"
		} else {
			attrs.SharedName = "r"
		}
		t.make(attrs)
	}

	put, take := move{flow: +1, waits: attrs.Capacity >= 0}, move{flow: -1, waits: true}
	upTo := take
	if t.Dialect == spec.TF0 {
		upTo = move{} // it is refused at once
	}
	t.offer(spec.QueueEnqueue, put, t.arguments)
	t.offer(spec.QueueDequeue, take, t.arguments)
	t.offer(spec.QueueEnqueueMany, put, t.arguments)
	t.offer(spec.QueueDequeueMany, take, t.arguments)
	t.offer(spec.QueueDequeueUpTo, upTo, t.arguments)
	t.offer(spec.QueueSize, move{often: 2}, t.arguments)
	t.offer(spec.QueueIsClosed, move{}, t.arguments)
	t.offer(spec.QueueClose, move{final: true}, t.arguments)
}

// track keeps the queues' handles and the swarm's level up to date.
func (t *queues) track(c spec.Call, succeeded bool) {
	for _, q := range t.all {
		if succeeded && c.Op == t.kind && c.Attrs.SharedName == q.attrs.SharedName && c.Attrs.Container == q.attrs.Container {
			q.handles = append(q.handles, c.ID)
		}
	}
	if len(t.all) == 0 {
		return
	}
	if c.Op == spec.QueueClose {
		t.cancelOneIn = 2 // few calls are parked from here on, and not for long
	}
	switch state, _ := t.state.Queue(t.all[0].handles[0]); {
	case state.Dequeuers.Len() > 0:
		t.level = -state.Dequeuers.Len()
	case state.Enqueuers.Len() > 0:
		t.level = t.size + state.Enqueuers.Len()
	default:
		t.level = state.Buffer.Len()
	}
}

// make adds a queue. Its constructors may race to be the one that creates it.
func (t *queues) make(attrs spec.Attrs) {
	makers := 1
	if t.racing && !t.Plain && attrs.SharedName != "" && t.oneIn(4) {
		makers = t.between(2, 3)
	}
	q, burst := &queue{attrs: attrs}, script.Burst{}
	for i := range makers {
		step := t.numbered(spec.Call{Op: t.kind, Attrs: attrs})
		step.Client = i + 1
		burst, q.handles = t.join(burst, step), append(q.handles, step.Call.ID)
	}
	t.add(burst...)
	t.all = append(t.all, q)
}

func (t *queues) attrs() spec.Attrs {
	a := spec.Attrs{
		ComponentTypes: []tensor.DType{tensor.Int64},
		Shapes:         []tensor.PartialShape{tensor.Partial()},
		Capacity:       pick[int64](t, 2, 1, 3, 1, 2, 4, 8, -1),
		SharedName:     "q",
	}
	if t.kind == spec.RandomShuffleQueue {
		a.MinAfterDequeue = int64(t.Intn(min(room(a), 4)))
		a.Seed, a.Seed2 = t.seeds(true)
	} else if t.oneIn(30) {
		a.Capacity = 0
	}
	if t.Plain {
		return a
	}
	if t.oneIn(12) {
		a.SharedName = ""
	}
	if t.oneIn(3) || t.kind == spec.PaddingFIFOQueue && t.Intn(4) > 0 {
		a.ComponentTypes, a.Shapes = nil, nil
		for range pick(t, 1, 1, 2, 3) {
			dtype, shape := t.component()
			a.ComponentTypes, a.Shapes = append(a.ComponentTypes, dtype), append(a.Shapes, shape)
		}
	}
	if (t.kind == spec.FIFOQueue || t.kind == spec.RandomShuffleQueue) && t.oneIn(16) {
		a.Shapes = nil
	}
	return a
}

func (t *queues) component() (tensor.DType, tensor.PartialShape) {
	dtype, dims := t.dtype(), t.shape()
	if t.kind == spec.PaddingFIFOQueue {
		if dtype == tensor.Variant {
			dtype = tensor.String // TensorFlow pads with a variant that is no optional
		}
		if len(dims) == 0 && t.Intn(4) > 0 {
			dims = tensor.Shape{1}
		}
		for i := range dims {
			dims[i] = pick(t, -1, -1, dims[i])
		}
	}
	return dtype, tensor.Partial(dims...)
}

// room returns the capacity, or a modest stand-in for an unbounded one.
func room(a spec.Attrs) int {
	if a.Capacity < 0 {
		return 6
	}
	return int(a.Capacity)
}

// arguments fills in a call on a queue. Now and then it puts another call in its place.
func (t *queues) arguments(call *spec.Call) {
	q := t.all[0]
	if t.oneIn(3) {
		q = pick(t, t.all...)
	}
	if !t.Plain && t.oneIn(30) {
		*call = spec.Call{Op: t.kind, Attrs: t.remake(q)}
		return
	} else if t.ended && t.allows(spec.QueueClose) && t.oneIn(8) {
		call.Op = spec.QueueClose // again, which the swarm does not do by itself
	}
	*call = t.usual(call.Op)
	call.On = pick(t, q.handles...)
	state, _ := t.state.Queue(call.On)
	switch call.Op {
	case spec.QueueEnqueue:
		call.Inputs = t.elements(q, nil)
	case spec.QueueEnqueueMany:
		wanted := 0
		if state.Dequeuers.Len() > 0 {
			wanted = state.Dequeuers.At(0).Need
		}
		call.Inputs = t.elements(q, tensor.Shape{t.batch(q, wanted-1)})
	case spec.QueueDequeueMany, spec.QueueDequeueUpTo:
		offered := state.Buffer.Len()
		for _, w := range state.Enqueuers.Slice() {
			offered += len(w.ToGo)
		}
		call.Attrs.N = int64(t.batch(q, offered+1))
	}
	if !t.Plain && t.oneIn(25) {
		t.spoil(call)
	}
}

// batch returns a batch size: a small one, one that is larger than the queue, or the
// given edge, at which a dequeue is left just one element short.
func (t *queues) batch(q *queue, edge int) int {
	size := min(room(q.attrs), 32)
	past := min(size, 4) + 2
	n := pick(t, 2, 1, 3, t.between(0, size+3), past, past+1)
	if t.oneIn(2) && 0 < edge && edge <= size+8 {
		return edge
	}
	return n
}

// elements returns the components of one element, or of a batch if lead holds
// the batch's size.
func (t *queues) elements(q *queue, lead tensor.Shape) []tensor.Tensor {
	var components []tensor.Tensor
	if t.kind == spec.PriorityQueue {
		components = append(components, fill(lead, t.priority))
	}
	for i, dtype := range q.attrs.ComponentTypes {
		shape := slices.Concat(lead, t.elementShape(q, i))
		if dtype != tensor.Int64 && t.oneIn(5) {
			components = append(components, t.awkward(dtype, shape))
		} else {
			components = append(components, t.counting(dtype, shape, t.serial+1))
		}
	}
	t.serial += must(lead.Len())
	return components
}

func (t *queues) elementShape(q *queue, component int) tensor.Shape {
	if q.attrs.Shapes == nil {
		return t.shape()
	}
	dims := q.attrs.Shapes[component].Dims()
	for i := range dims {
		if dims[i] < 0 {
			dims[i] = t.dim()
		}
	}
	return dims
}

func (t *queues) priority() int64 {
	if t.wide && t.racing {
		// These all differ. The order of ties follows from a heap's layout, and so from the
		// order of every earlier race, which the checker would have to guess.
		t.drawn++
		return int64(t.Intn(t.priorities))<<20 + t.drawn
	} else if t.oneIn(16) {
		return pick[int64](t, -1, math.MinInt64, math.MaxInt64) // these defeat comparing by subtraction
	}
	return int64(t.Intn(t.priorities))
}

// spoil puts a mistake into a call, if it has arguments to get wrong.
func (t *queues) spoil(call *spec.Call) {
	if call.Op == spec.QueueDequeueMany || call.Op == spec.QueueDequeueUpTo {
		call.Attrs.N = -1
	}
	if len(call.Inputs) == 0 {
		return
	}
	last := &call.Inputs[len(call.Inputs)-1]
	switch t.Intn(3) {
	case 0:
		*last = t.counting(otherDType(last.DType()), last.Shape(), 0)
	case 1:
		*last = t.counting(last.DType(), append(last.Shape(), 2), 0)
	case 2:
		call.Inputs = append(call.Inputs, *last)
	}
}

// remake returns the attributes of another constructor call: one that shares q, one that
// disagrees with it, or one that is invalid in itself.
func (t *queues) remake(q *queue) spec.Attrs {
	a := q.attrs
	switch {
	case a.SharedName == "" || t.oneIn(5):
		// A name of its own, because TensorFlow may let a refused call keep it.
		a.SharedName = "refused" + strconv.FormatInt(int64(t.lastID), 10)
		if t.kind == spec.RandomShuffleQueue {
			a.MinAfterDequeue = pick(t, -1, a.Capacity)
		} else {
			a.Shapes = slices.Repeat([]tensor.PartialShape{tensor.Partial()}, len(a.ComponentTypes)+1)
		}
	case t.oneIn(4):
		a.Capacity = int64(room(a)) + 1
	case t.oneIn(4):
		a.ComponentTypes = slices.Clone(a.ComponentTypes)
		a.ComponentTypes[0] = otherDType(a.ComponentTypes[0])
	case t.kind == spec.RandomShuffleQueue && t.oneIn(3):
		a.Seed, a.Seed2 = t.seeds(true)
	}
	return a
}

// end closes each queue and takes out what is left, so that an element that
// was lost, doubled or misplaced shows.
func (t *queues) end() {
	for _, q := range t.all {
		on := q.handles[0]
		size := spec.Call{Op: spec.QueueSize, On: on}
		t.do(size)
		if state, _ := t.state.Queue(on); !state.Closed {
			t.do(spec.Call{Op: spec.QueueClose, On: on, Attrs: spec.Attrs{CancelPendingEnqueues: t.oneIn(3)}})
			t.do(size)
		}
		state, _ := t.state.Queue(on)
		left := state.Buffer.Len()
		if left > 2 && q.attrs.Shapes != nil && t.allows(spec.QueueDequeueMany) {
			t.do(spec.Call{Op: spec.QueueDequeueMany, On: on, Attrs: spec.Attrs{N: int64(left - 1)}})
			left = 1
		}
		for range min(left, 4) + 1 {
			t.do(spec.Call{Op: spec.QueueDequeue, On: on})
		}
	}
}
