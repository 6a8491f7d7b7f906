package model

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A queueConfig is what a constructor settles for good.
type queueConfig struct {
	dialect         spec.Dialect
	kind            spec.Op
	container, name string
	types           []tensor.DType        // with the priority, if there is one
	shapes          []tensor.PartialShape // likewise; or none at all
	capacity        int
	minAfterDequeue int
	seeds           [2]int64
}

// NewQueue returns the empty queue that a constructor call describes, or the
// INVALID_ARGUMENT error that the call ends with.
func NewQueue(call spec.Call, dialect spec.Dialect) (Queue, error) {
	c, err := newQueueConfig(call, dialect)
	if err != nil {
		return Queue{}, err
	}
	return Queue{config: c}, nil
}

var containerName = regexp.MustCompile(`^[A-Za-z0-9._/-]*$`)

func newQueueConfig(call spec.Call, dialect spec.Dialect) (*queueConfig, error) {
	a, kind := call.Attrs, call.Op
	if a.Capacity < 0 {
		a.Capacity = math.MaxInt32
	}
	if kind != spec.RandomShuffleQueue {
		a.MinAfterDequeue, a.Seed, a.Seed2 = 0, 0, 0
	}
	needsShapes := kind == spec.PaddingFIFOQueue || kind == spec.PriorityQueue
	switch {
	case kind.Makes() != spec.Queue:
		return nil, badArgument("%s does not make a queue", kind)
	case len(call.Inputs) > 0:
		return nil, badArgument("%s takes no inputs", kind)
	case len(a.ComponentTypes) == 0:
		return nil, badArgument("a queue needs at least one component")
	case slices.ContainsFunc(a.ComponentTypes, func(d tensor.DType) bool { return !d.Valid() }):
		return nil, badArgument("component types %v are not all dtypes", a.ComponentTypes)
	case len(a.Shapes) != len(a.ComponentTypes) && (len(a.Shapes) > 0 || needsShapes):
		return nil, badArgument("a %s with %d component types cannot have %d shapes", kind, len(a.ComponentTypes), len(a.Shapes))
	case a.Capacity > math.MaxInt32:
		return nil, badArgument("capacity %d is above 2^31-1", a.Capacity)
	case kind == spec.RandomShuffleQueue && (a.MinAfterDequeue < 0 || a.MinAfterDequeue >= a.Capacity):
		return nil, badArgument("min_after_dequeue %d must be at least 0 and below the capacity, %d", a.MinAfterDequeue, a.Capacity)
	case strings.HasPrefix(a.SharedName, "_"):
		return nil, badArgument("shared_name %q starts with _", a.SharedName)
	case !containerName.MatchString(a.Container):
		return nil, badArgument("container %q has a character other than letters, digits and ._-/", a.Container)
	}
	for i, shape := range a.Shapes {
		switch {
		case shape.Rank() < 0 || shape.Rank() > tensor.MaxRank:
			return nil, badArgument("the shape of component %d must have a known rank of at most %d", i, tensor.MaxRank)
		case !shape.Full() && kind != spec.PaddingFIFOQueue:
			return nil, badArgument("the shape of component %d, %v, must be fully defined", i, shape)
		}
	}
	c := &queueConfig{
		dialect: dialect, kind: kind, container: a.Container, name: a.SharedName,
		types: a.ComponentTypes, shapes: a.Shapes,
		capacity: int(a.Capacity), minAfterDequeue: int(a.MinAfterDequeue), seeds: [2]int64{a.Seed, a.Seed2},
	}
	if kind == spec.PriorityQueue {
		c.types = slices.Concat([]tensor.DType{tensor.Int64}, c.types)
		c.shapes = slices.Concat([]tensor.PartialShape{tensor.Partial()}, c.shapes)
	}
	return c, nil
}

// Share returns nil if a later constructor call with q's name agrees with q,
// and otherwise the INVALID_ARGUMENT error that the call ends with.
func (q Queue) Share(call spec.Call) error {
	has := q.config
	asks, err := newQueueConfig(call, has.dialect)
	switch {
	case err != nil:
		return err
	case asks.kind != has.kind:
		return mismatch(has.name, "kind", has.kind, asks.kind)
	case asks.capacity != has.capacity:
		return mismatch(has.name, "capacity", has.capacity, asks.capacity)
	case asks.minAfterDequeue != has.minAfterDequeue:
		return mismatch(has.name, "min_after_dequeue", has.minAfterDequeue, asks.minAfterDequeue)
	case asks.seeds != has.seeds && asks.seeds != [2]int64{}:
		return mismatch(has.name, "seeds", has.seeds, asks.seeds)
	case !slices.Equal(asks.types, has.types):
		return mismatch(has.name, "component types", has.types, asks.types)
	case !slices.EqualFunc(asks.shapes, has.shapes, tensor.PartialShape.Compatible): // equal, if full
		return mismatch(has.name, "shapes", has.shapes, asks.shapes)
	}
	return nil
}

func mismatch[T any](name, what string, has, asks T) error {
	return badArgument("shared queue '%s' has %s %v, but the call asks for %v", name, what, has, asks)
}

// An Arrival is a call whose arguments have been checked and cut into elements.
// It serves for every state of the queue that admitted it.
type Arrival struct {
	Waiter        // as it would join a line
	cancelPending bool
	err           error
}

// Admit checks the arguments of a call on q.
func (q Queue) Admit(call *spec.Call) *Arrival {
	c, w, n := q.config, Waiter{ID: call.ID, Op: call.Op}, call.Attrs.N
	var err error
	switch {
	case call.Op.On() != spec.Queue:
		err = badArgument("%s is not an op on a queue", call.Op)
	case call.Op == spec.QueueDequeueUpTo && c.dialect == spec.TF0:
		err = status.Errorf(status.Unimplemented, "dialect tf0 has no DequeueUpTo")
	case call.Op.TakesInputs():
		w.ToGo, err = c.elements(call.Inputs, call.Op == spec.QueueEnqueueMany)
	case len(call.Inputs) > 0:
		err = badArgument("%s takes no inputs", call.Op)
	case call.Op == spec.QueueDequeue:
		w.Need = 1
	case call.Op != spec.QueueDequeueMany && call.Op != spec.QueueDequeueUpTo:
	case n < 0 || n > math.MaxInt32:
		err = badArgument("cannot dequeue %d elements: n must be from 0 to 2^31-1", n)
	case len(c.shapes) == 0:
		err = badArgument("a batch dequeue needs a queue that was made with shapes")
	case slices.ContainsFunc(c.shapes, func(s tensor.PartialShape) bool { return s.Rank() == tensor.MaxRank }):
		err = badArgument("a batch would have a rank above the limit of %d", tensor.MaxRank)
	default:
		w.Need = int(n)
	}
	return &Arrival{w, call.Attrs.CancelPendingEnqueues, err}
}

// elements checks the inputs of an enqueue, and returns its elements.
func (c *queueConfig) elements(inputs []tensor.Tensor, many bool) ([]*Element, error) {
	if len(inputs) != len(c.types) {
		return nil, badArgument("the queue has %d components, but the call has %d", len(c.types), len(inputs))
	}
	for i, t := range inputs {
		shape := t.Shape()
		switch {
		case t.DType() != c.types[i]:
			return nil, badArgument("component %d has dtype %v, but the queue takes %v", i, t.DType(), c.types[i])
		case many && len(shape) == 0:
			return nil, badArgument("component %d of a batch has no first dimension", i)
		case many && shape[0] != inputs[0].Dim(0):
			return nil, badArgument("component %d has a first dimension of %d, but component 0 has %d", i, shape[0], inputs[0].Dim(0))
		case many:
			shape = shape[1:]
		}
		if len(c.shapes) > 0 && !c.shapes[i].Matches(shape) {
			return nil, badArgument("component %d has elements of shape %v, but the queue takes %v", i, shape, c.shapes[i])
		}
	}
	if !many {
		return []*Element{c.element(slices.Clone(inputs))}, nil
	}
	elements := make([]*Element, inputs[0].Dim(0))
	for row := range elements {
		components := make([]tensor.Tensor, len(inputs))
		for i, t := range inputs {
			components[i] = t.Row(row)
		}
		elements[row] = c.element(components)
	}
	return elements, nil
}
