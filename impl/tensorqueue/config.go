package tensorqueue

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A Kind is one of TensorFlow's four queues.
type Kind int

const (
	// FIFO gives out its oldest element first.
	FIFO Kind = iota
	// PaddingFIFO is a FIFO whose shapes may have unknown dimensions. It pads
	// each batch to that batch's largest sizes, with zeros, false, empty
	// strings or none.
	PaddingFIFO
	// RandomShuffle gives out its elements in random order.
	RandomShuffle
	// Priority gives out the element with the smallest priority first. The
	// priority is an extra first component of every tuple, an int64 scalar.
	Priority
)

var kindOps = []spec.Op{
	FIFO:          spec.FIFOQueue,
	PaddingFIFO:   spec.PaddingFIFOQueue,
	RandomShuffle: spec.RandomShuffleQueue,
	Priority:      spec.PriorityQueue,
}

// String returns TensorFlow's name, such as "FIFOQueue".
func (k Kind) String() string {
	if k < 0 || int(k) >= len(kindOps) {
		return fmt.Sprintf("Kind(%d)", int(k))
	}
	return string(kindOps[k])
}

// A Config describes a queue. Only Types is always required.
type Config struct {
	Kind Kind

	// Types has the dtype of each component, leaving out a priority.
	Types []tensor.DType

	// Shapes has the shape of each component in Types. They must be fully
	// known, except for the sizes in a PaddingFIFO queue. A FIFO or
	// RandomShuffle queue may go without; it then takes tensors of any shape,
	// but has no batch dequeues.
	Shapes []tensor.PartialShape

	// The rest are as in [queue.Config].
	Name            string
	Capacity        int
	MinAfterDequeue int
	Seed, Seed2     int64
	Dialect         spec.Dialect
}

// New returns an empty queue. It keeps none of config's slices.
func New(config Config) (*Queue, error) {
	if err := checkComponents(config); err != nil {
		return nil, err
	}
	q := &Queue{
		kind:    config.Kind,
		dialect: config.Dialect,
		types:   slices.Clone(config.Types),
		shapes:  make([]tensor.Shape, len(config.Shapes)),
	}
	for i, shape := range config.Shapes {
		q.shapes[i] = shape.Dims()
	}

	engine := queue.Config{
		Name:            config.Name,
		Capacity:        config.Capacity,
		MinAfterDequeue: config.MinAfterDequeue,
		Seed:            config.Seed,
		Seed2:           config.Seed2,
		Dialect:         config.Dialect,
	}
	var err error
	switch config.Kind {
	case FIFO, PaddingFIFO:
		q.engine, err = queue.NewFIFO[element](engine)
	case RandomShuffle:
		q.engine, err = queue.NewShuffle[element](engine)
	case Priority:
		q.types = slices.Insert(q.types, 0, tensor.Int64)
		q.shapes = slices.Insert(q.shapes, 0, tensor.Shape{})
		q.engine, err = queue.NewPriority(engine, element.priority)
	default:
		err = invalid("unknown kind of queue, %v", config.Kind)
	}
	if err != nil {
		return nil, err
	}
	return q, nil
}

func checkComponents(config Config) error {
	switch types, shapes := len(config.Types), len(config.Shapes); {
	case types == 0:
		return invalid("a %v needs at least one component type", config.Kind)
	case shapes == 0 && (config.Kind == PaddingFIFO || config.Kind == Priority):
		return invalid("a %v needs a shape for each component", config.Kind)
	case shapes != 0 && shapes != types:
		return invalid("the number of shapes, %d, is not the number of component types, %d", shapes, types)
	}
	for i, dtype := range config.Types {
		if !dtype.Valid() {
			return invalid("component %d has the unknown dtype %v", i, dtype)
		}
	}
	for i, shape := range config.Shapes {
		switch {
		case shape.Rank() < 0:
			return invalid("the shape of component %d has an unknown rank", i)
		case shape.Rank() > tensor.MaxRank:
			return invalid("the shape of component %d has rank %d, above the limit of %d", i, shape.Rank(), tensor.MaxRank)
		case !shape.Full() && config.Kind != PaddingFIFO:
			return invalid("the shape of component %d is %v, but only a PaddingFIFOQueue allows unknown dimensions", i, shape)
		}
	}
	return nil
}

func invalid(format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, format, args...)
}
