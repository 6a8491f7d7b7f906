package workload

import (
	"math"
	"slices"
	"strconv"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// queues is the theme of one kind of queue. It keeps queues small, because what
// goes wrong goes wrong when they are full, empty or closing.
type queues struct {
	*generator
	kind spec.Op
	all  []*queue

	// These odds are drawn once for each script. One that mostly enqueues or mostly
	// dequeues builds longer lines of parked calls than one with an even mix.
	puts, takes int // the weights of enqueues and dequeues
	cancelOneIn int // while a call is parked
	priorities  int // how many there are; few make ties

	serial     int // of the last element
	afterClose int // steps since the first queue closed
}

type queue struct {
	attrs   spec.Attrs
	handles []spec.ID
}

func (t *queues) open() {
	t.puts, t.takes = pick(t, 2, 1, 3), pick(t, 2, 1, 3)
	t.cancelOneIn = pick(t, 8, 3, 5, 2)
	t.priorities = pick(t, 3, 1, 20)

	attrs := t.attrs()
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
}

// make adds a queue. Its constructors may race to be the one that creates it.
func (t *queues) make(attrs spec.Attrs) {
	makers := 1
	if t.racing && !t.Plain && attrs.SharedName != "" && t.oneIn(4) {
		makers = t.between(2, 3)
	}
	q := &queue{attrs: attrs}
	for i := range makers {
		step := t.call(spec.Call{Op: t.kind, Attrs: attrs})
		step.Client = i + 1
		t.add(step)
		q.handles = append(q.handles, step.Call.ID)
	}
	t.endBurst()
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

func (t *queues) spent() bool { return t.afterClose > 5 }

func (t *queues) next() script.Step {
	q := pick(t, t.all...)
	on := pick(t, slices.DeleteFunc(slices.Clone(q.handles), func(id spec.ID) bool { return !t.usable(id) })...)
	state, _ := t.state.Queue(on)
	if state.Closed {
		t.afterClose++
	}
	if t.unsteered {
		state = model.Queue{}
	} else if id := t.victim(state); id != 0 {
		return script.Step{Cancel: id}
	}
	if !t.Plain && t.oneIn(30) {
		return t.remake(q)
	}

	call := spec.Call{Op: t.nextOp(q, state), On: on}
	switch call.Op {
	case spec.QueueEnqueue:
		call.Inputs = t.elements(q, nil)
	case spec.QueueEnqueueMany:
		n := t.batch(q)
		if state.Dequeuers.Len() > 0 && state.Dequeuers.At(0).Need > 1 && t.oneIn(2) {
			n = state.Dequeuers.At(0).Need - 1 // leaves it holding as much as it can
		}
		call.Inputs = t.elements(q, tensor.Shape{n})
	case spec.QueueDequeueMany, spec.QueueDequeueUpTo:
		n := t.batch(q)
		if closeAt := parkedClose(state); closeAt >= 0 && t.Intn(3) > 0 {
			// One more than there will ever be. The close then comes through
			// while the call holds some and the buffer has others.
			n = state.Buffer.Len() + 1
			for _, w := range state.Enqueuers.Slice()[:closeAt] {
				n += len(w.ToGo)
			}
		}
		call.Attrs.N = int64(n)
	case spec.QueueClose:
		call.Attrs.CancelPendingEnqueues = t.oneIn(3)
	}
	if !t.Plain && t.oneIn(25) {
		t.spoil(&call)
	}
	step := t.call(call)
	step.Cancelled = t.oneIn(30)
	return step
}

// victim returns a call to cancel now, or 0 for none.
func (t *queues) victim(state model.Queue) spec.ID {
	if id := t.inFlight(); id != 0 {
		return id
	}
	// A close is seldom parked for long, and must ignore its cancel.
	closeAt := parkedClose(state)
	if closeAt >= 0 && t.oneIn(5) {
		return state.Enqueuers.At(closeAt).ID
	}
	// A cancel owes a flush, which shows only if the next in line can go on.
	if closeAt == 1 && t.oneIn(4) {
		return state.Enqueuers.At(0).ID
	}
	if t.kind == spec.PriorityQueue && state.Dequeuers.Len() > 1 && state.Dequeuers.At(1).Need <= state.Buffer.Len() && t.oneIn(2) {
		return state.Dequeuers.At(0).ID
	}
	if len(t.parked) == 0 || !t.oneIn(t.cancelOneIn) {
		return 0
	}
	// The head has the most to lose, and the tail is the easiest to overlook.
	return pick(t, t.parked[0], t.parked[len(t.parked)-1], pick(t, t.parked...)).ID
}

// parkedClose returns the place of the first close in the enqueue line, or -1.
func parkedClose(state model.Queue) int {
	return slices.IndexFunc(state.Enqueuers.Slice(), func(w *model.Waiter) bool { return w.Op == spec.QueueClose })
}

func (t *queues) nextOp(q *queue, state model.Queue) spec.Op {
	puts, takes, closes := t.puts, t.takes, 1
	switch putters, takers := state.Enqueuers.Len(), state.Dequeuers.Len(); {
	case t.unsteered:
		closes = 4
	case state.Closed:
		puts, takes, closes = 1, 3, 2
	case takers > 0 && state.Dequeuers.At(0).Held.Len()+state.Buffer.Len() > room(q.attrs):
		closes = 40 // a put-back would overfill the queue
	case takers > 0 && state.Dequeuers.At(0).Held.Len() > 1:
		closes = 10 // the order of a put-back would show
	case parkedClose(state) >= 0:
		puts, takes, closes = 1, 4, 2
	case putters >= 3:
		puts, takes, closes = 1, 6, 8
	case takers >= 3:
		puts, takes, closes = 6, 1, 3
	case putters > 0:
		closes = 7
	}
	upTo := 2 * takes
	if t.Dialect == spec.TF0 {
		upTo = 1 // it is refused at once
	}
	return t.op(
		weighted{spec.QueueEnqueue, 4 * puts},
		weighted{spec.QueueDequeue, 3 * takes},
		weighted{spec.QueueEnqueueMany, 4 * puts},
		weighted{spec.QueueDequeueMany, 3 * takes},
		weighted{spec.QueueDequeueUpTo, upTo},
		weighted{spec.QueueSize, 4},
		weighted{spec.QueueIsClosed, 1},
		weighted{spec.QueueClose, closes},
	)
}

// batch returns a batch size. Only one of capacity+2 or more can hold enough to
// overfill the queue when it is put back.
func (t *queues) batch(q *queue) int {
	if t.oneIn(20) {
		return 0
	}
	past := min(room(q.attrs), 4) + 2
	return pick(t, 2, 1, 3, t.between(1, room(q.attrs)+3), past, past+1)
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
	if t.oneIn(16) {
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

// remake returns another constructor call: one that shares q, one that
// disagrees with it, or one that is invalid in itself.
func (t *queues) remake(q *queue) script.Step {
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
	step := t.call(spec.Call{Op: t.kind, Attrs: a})
	if a.SharedName == q.attrs.SharedName {
		q.handles = append(q.handles, step.Call.ID)
	}
	return step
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
