package queue

import (
	"math"
	"math/rand/v2"

	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
)

const (
	// MaxCapacity is the largest capacity, and the most elements that one
	// dequeue may ask for.
	MaxCapacity = math.MaxInt32

	// ZeroCapacity, as a [Config.Capacity], gives what TensorFlow makes of a
	// capacity of 0. That is not a rendezvous like an unbuffered channel:
	// nothing ever gets in.
	ZeroCapacity = math.MinInt
)

// A Config describes a queue. The zero value is an unnamed queue that is as
// good as unbounded.
type Config struct {
	// Name appears in error messages.
	Name string

	// Capacity is the size at which enqueues park. Zero, or a negative number
	// other than ZeroCapacity, means MaxCapacity.
	Capacity int

	// MinAfterDequeue is how many elements a shuffle queue holds back until it
	// is closed, so that there is always something to mix with. It must be
	// below the capacity. Other queues must leave it 0.
	MinAfterDequeue int

	// Seed and Seed2 fix the order of a shuffle queue, to that of TensorFlow's
	// kernel with the same seeds. If both are 0, the order is random. Other
	// queues must leave them 0.
	Seed, Seed2 int64

	// Dialect chooses the rules. The default is TensorFlow 2.
	Dialect spec.Dialect
}

// NewFIFO returns a queue that gives out its oldest element first.
func NewFIFO[T any](config Config) (*Queue[T], error) {
	return newQueue(spec.FIFOQueue, config, new(ring[T]))
}

// NewShuffle returns a queue that gives out its elements in random order.
func NewShuffle[T any](config Config) (*Queue[T], error) {
	seed, seed2 := uint64(config.Seed), uint64(config.Seed2)
	if seed == 0 && seed2 == 0 {
		seed, seed2 = rand.Uint64(), rand.Uint64()
	}
	return newQueue(spec.RandomShuffleQueue, config, &bag[T]{stream: philox.NewStream(seed, seed2)})
}

// NewPriority returns a queue that gives out the element with the smallest
// priority first. Equal priorities come out in a repeatable order, which is not
// that of arrival.
//
// The priority function is called once for each element offered, by the
// goroutine that offers it, before the call touches the queue. If it panics,
// the queue is unchanged and stays usable.
//
// Unlike those of the other queues, a batch dequeue takes nothing until the
// whole batch is there, so one that is larger than the capacity parks until it
// is cancelled or the queue is closed.
func NewPriority[T any](config Config, priority func(T) int64) (*Queue[T], error) {
	if priority == nil {
		return nil, invalid("a PriorityQueue needs a priority function")
	}
	q, err := newQueue(spec.PriorityQueue, config, new(heap[T]))
	if err != nil {
		return nil, err
	}
	q.priority = priority
	return q, nil
}

func newQueue[T any](kind spec.Op, config Config, buf buffer[T]) (*Queue[T], error) {
	capacity := config.Capacity
	switch {
	case capacity == ZeroCapacity:
		capacity = 0
	case capacity <= 0:
		capacity = MaxCapacity
	}
	floor, shuffles := config.MinAfterDequeue, kind == spec.RandomShuffleQueue
	switch {
	case config.Dialect != spec.TF2 && config.Dialect != spec.TF0:
		return nil, invalid("unknown dialect %v", config.Dialect)
	case capacity > MaxCapacity:
		return nil, invalid("capacity %d is above the limit of %d", capacity, MaxCapacity)
	case !shuffles && (floor != 0 || config.Seed != 0 || config.Seed2 != 0):
		return nil, invalid("min_after_dequeue and seeds are only for shuffle queues")
	case floor < 0:
		return nil, invalid("min_after_dequeue %d is negative", floor)
	case shuffles && floor >= capacity:
		return nil, invalid("min_after_dequeue %d is not below the capacity, %d", floor, capacity)
	}
	return &Queue[T]{
		kind:     kind,
		name:     config.Name,
		dialect:  config.Dialect,
		capacity: capacity,
		floor:    floor,
		buffer:   buf,
	}, nil
}
