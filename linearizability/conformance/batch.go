package conformance

import (
	"context"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A BatchQueue is a queue of integers that follows TensorFlow's rules. A nil
// function is an op that the queue lacks.
//
// Errors are judged by [status.CodeOf]: they match [status.OutOfRange] when a
// closed queue has too few elements, and [status.Cancelled] or the context's
// error when an enqueue finds the queue closed or a call is cancelled. Elements
// that come back along with an error are ignored. The suite passes only valid
// arguments, which include batches of 0, and no context that has already ended.
type BatchQueue struct {
	Enqueue     func(ctx context.Context, element int64) error
	EnqueueMany func(ctx context.Context, elements []int64) error
	Dequeue     func(ctx context.Context) (int64, error)
	DequeueMany func(ctx context.Context, n int) ([]int64, error)
	DequeueUpTo func(ctx context.Context, n int) ([]int64, error)
	Close       func(ctx context.Context, cancelPendingEnqueues bool) error
	Size        func() int
	IsClosed    func() bool
}

// A BatchConfig describes the queue that the suite wants.
type BatchConfig struct {
	Kind     spec.Op // FIFOQueue, RandomShuffleQueue or PriorityQueue
	Dialect  spec.Dialect
	Name     string // for error messages
	Capacity int    // from 0, which lets nothing in, to 2^31-1

	// For a RandomShuffleQueue. The seeds (0, 0) ask for random ones.
	MinAfterDequeue int
	Seed, Seed2     int64

	// For a PriorityQueue, Priority gives an element's priority. The smallest
	// comes out first.
	Priority func(element int64) int64
}

// TestBatchQueue tests a queue of integers against TensorFlow's rules, with the
// same subtests as [TestSubject].
//
// It calls newQueue for each history, and once beforehand for each kind of
// queue to see which ops there are. For a kind that you do not have, return the
// zero BatchQueue.
func TestBatchQueue(t *testing.T, newQueue func(BatchConfig) BatchQueue, rules Rules, options Options) {
	t.Helper()
	test(t, options, batchSuite(newQueue, rules))
}

func batchSuite(newQueue func(BatchConfig) BatchQueue, rules Rules) builder {
	return func(s *suite) error {
		if err := rules.validate(); err != nil {
			return err
		}
		s.local.New = func(dialect spec.Dialect) spec.Subject { return &batchSubject{newQueue: newQueue, dialect: dialect} }
		offer := offer{plain: true, ops: map[workload.Family][]spec.Op{}}
		for _, family := range batchFamilies {
			kind := spec.Op(family.String())
			probe := &batchSubject{newQueue: newQueue, dialect: rules.Dialect}
			if err := s.probe(probe, spec.Call{Op: kind, Attrs: spec.Attrs{Capacity: 1, Seed: 1}}); err != nil {
				return err
			}
			offer.ops[family] = slices.DeleteFunc(probe.queue.ops(kind), rules.lacks)
		}
		return s.addTensorFlow(rules, offer)
	}
}

var batchFamilies = []workload.Family{workload.FIFO, workload.Shuffle, workload.Priority}

// ops returns the ops that q has, with its constructor if there are any.
func (q BatchQueue) ops(kind spec.Op) []spec.Op {
	ops := []spec.Op{}
	for op, ok := range map[spec.Op]bool{
		spec.QueueEnqueue: q.Enqueue != nil, spec.QueueEnqueueMany: q.EnqueueMany != nil,
		spec.QueueDequeue: q.Dequeue != nil, spec.QueueDequeueMany: q.DequeueMany != nil,
		spec.QueueDequeueUpTo: q.DequeueUpTo != nil, spec.QueueClose: q.Close != nil,
		spec.QueueSize: q.Size != nil, spec.QueueIsClosed: q.IsClosed != nil,
	} {
		if ok {
			ops = append(ops, op)
		}
	}
	if len(ops) > 0 {
		ops = append(ops, kind)
	}
	return ops
}

// plain reports whether h can be played without tensors: it makes valid calls on
// one queue of int64 scalars, which differ if they have priorities.
func plain(h *history.History) bool {
	var kind spec.Op
	seen := map[int64]bool{}
	for _, e := range h.Events {
		switch {
		case e.Kind == history.Return && e.Result.Code == status.InvalidArgument:
			return false
		case e.Kind != history.Call:
		case e.Call.Op.On() != spec.Queue:
			a := e.Call.Attrs
			if kind != "" || !slices.Equal(a.ComponentTypes, []tensor.DType{tensor.Int64}) ||
				len(a.Shapes) != 1 || a.Shapes[0].Rank() != 0 {
				return false
			}
			kind = e.Call.Op
		case kind == spec.PriorityQueue && len(e.Call.Inputs) > 0:
			for _, v := range integers(e.Call.Inputs[len(e.Call.Inputs)-1]) {
				if seen[v] {
					return false
				}
				seen[v] = true
			}
		}
	}
	return true
}

// batchSubject makes a BatchQueue a [spec.Subject], for plain scripts.
type batchSubject struct {
	newQueue func(BatchConfig) BatchQueue
	dialect  spec.Dialect

	kind       spec.Op
	queue      BatchQueue
	priorities sync.Map // from element to priority
}

func (s *batchSubject) Do(ctx context.Context, call spec.Call) spec.Result {
	if ctx.Err() != nil {
		return spec.Result{Code: status.Cancelled}
	}
	switch q := &s.queue; call.Op {
	case spec.QueueEnqueue:
		return spec.ResultOf(nil, q.Enqueue(ctx, s.elements(call)[0]))
	case spec.QueueEnqueueMany:
		return spec.ResultOf(nil, q.EnqueueMany(ctx, s.elements(call)))
	case spec.QueueDequeue:
		v, err := q.Dequeue(ctx)
		if s.kind == spec.PriorityQueue {
			return spec.ResultOf([]tensor.Tensor{tensor.Scalar(s.priority(v)), tensor.Scalar(v)}, err)
		}
		return spec.ResultOf([]tensor.Tensor{tensor.Scalar(v)}, err)
	case spec.QueueDequeueMany:
		return s.batch(q.DequeueMany(ctx, int(call.Attrs.N)))
	case spec.QueueDequeueUpTo:
		return s.batch(q.DequeueUpTo(ctx, int(call.Attrs.N)))
	case spec.QueueClose:
		if q.Close == nil { // after a history, the runner closes a queue whose calls will not end
			return spec.Result{Code: status.Unimplemented}
		}
		return spec.ResultOf(nil, q.Close(ctx, call.Attrs.CancelPendingEnqueues))
	case spec.QueueSize:
		return spec.Result{Outputs: []tensor.Tensor{tensor.Scalar(int32(q.Size()))}}
	case spec.QueueIsClosed:
		return spec.Result{Outputs: []tensor.Tensor{tensor.Scalar(q.IsClosed())}}
	default:
		s.make(call)
		return spec.Result{}
	}
}

func (s *batchSubject) make(call spec.Call) {
	a := call.Attrs
	config := BatchConfig{Kind: call.Op, Dialect: s.dialect, Name: a.SharedName, Capacity: int(a.Capacity)}
	if a.Capacity < 0 {
		config.Capacity = math.MaxInt32
	}
	switch call.Op {
	case spec.RandomShuffleQueue:
		config.MinAfterDequeue, config.Seed, config.Seed2 = int(a.MinAfterDequeue), a.Seed, a.Seed2
	case spec.PriorityQueue:
		config.Priority = s.priority
	}
	s.kind, s.queue = call.Op, s.newQueue(config)
}

// elements returns what an enqueue offers, and notes the priorities.
func (s *batchSubject) elements(call spec.Call) []int64 {
	elements := integers(call.Inputs[len(call.Inputs)-1])
	if s.kind == spec.PriorityQueue {
		for i, priority := range integers(call.Inputs[0]) {
			s.priorities.Store(elements[i], priority)
		}
	}
	return elements
}

// priority returns an element's priority, or 0 if nobody offered the element.
func (s *batchSubject) priority(element int64) int64 {
	stored, _ := s.priorities.Load(element)
	priority, _ := stored.(int64)
	return priority
}

func (s *batchSubject) batch(elements []int64, err error) spec.Result {
	if s.kind != spec.PriorityQueue {
		return spec.ResultOf([]tensor.Tensor{tensor.Vector(elements...)}, err)
	}
	priorities := make([]int64, len(elements))
	for i, v := range elements {
		priorities[i] = s.priority(v)
	}
	return spec.ResultOf([]tensor.Tensor{tensor.Vector(priorities...), tensor.Vector(elements...)}, err)
}

// integers returns the items of an int64 tensor, and nil for any other.
func integers(t tensor.Tensor) []int64 {
	items, _ := tensor.Items[int64](t)
	return items
}
