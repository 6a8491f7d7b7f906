package conformance_test

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/philox"
)

// The faults of a [Batch] that lie in its buffer.
const (
	// A FIFO queue puts a failed batch back behind newer elements.
	PutBackAtWrongEnd Fault = "put-back-at-wrong-end"
	// Equal priorities come out in the order they went in.
	StableTies Fault = "stable-ties"
	// A shuffle draws no Philox sample when it has only one element to give.
	SkippedSample Fault = "skipped-sample"
	// A shuffle closes the gap by shifting, where the last element should fill it.
	ShuffleShifts Fault = "shuffle-shifts"
)

// A buffer holds the elements of a [Batch] and decides which goes next.
type buffer struct {
	fault    Fault
	items    []int64
	priority func(int64) int64 // makes items a binary heap
	samples  *philox.Stream    // makes it a shuffle
}

func newBuffer(config batchConfig, fault Fault) buffer {
	b := buffer{fault: fault, priority: config.Priority}
	if config.Seed != 0 || config.Seed2 != 0 {
		b.samples = new(philox.NewStream(uint64(config.Seed), uint64(config.Seed2)))
	}
	return b
}

func (b *buffer) push(v int64) {
	b.items = append(b.items, v)
	switch {
	case b.priority == nil:
	case b.fault == StableTies:
		slices.SortStableFunc(b.items, func(x, y int64) int { return cmp.Compare(b.priority(x), b.priority(y)) })
	default:
		b.rise(len(b.items)-1, v)
	}
}

func (b *buffer) take() int64 {
	i, last := 0, len(b.items)-1
	if b.samples != nil && (last > 0 || b.fault != SkippedSample) {
		i = int(b.samples.Uint32() % uint32(len(b.items)))
	}
	v := b.items[i]
	switch {
	case b.samples != nil && b.fault != ShuffleShifts:
		b.items[i], b.items = b.items[last], b.items[:last]
	case b.priority != nil && b.fault != StableTies:
		b.dropRoot()
	default:
		b.items = slices.Delete(b.items, i, i+1)
	}
	return v
}

func (b *buffer) putBack(held []int64) {
	switch {
	case b.samples != nil:
		for _, v := range slices.Backward(held) {
			b.push(v)
		}
	case b.fault == PutBackAtWrongEnd:
		b.items = append(b.items, held...)
	default:
		b.items = slices.Insert(b.items, 0, held...)
	}
}

// dropRoot moves the hole at the root down to a leaf and fills it with the last item.
func (b *buffer) dropRoot() {
	n := len(b.items) - 1
	hole := 0
	for child := 1; child < n; child = 2*hole + 1 {
		if child+1 < n && b.priority(b.items[child+1]) <= b.priority(b.items[child]) {
			child++
		}
		b.items[hole], hole = b.items[child], child
	}
	b.rise(hole, b.items[n])
	b.items = b.items[:n]
}

// rise puts v at the hole, or as far above it as its priority calls for.
func (b *buffer) rise(hole int, v int64) {
	for hole > 0 && b.priority(b.items[(hole-1)/2]) > b.priority(v) {
		b.items[hole], hole = b.items[(hole-1)/2], (hole-1)/2
	}
	b.items[hole] = v
}
