package workload

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/spec"
)

// A Family is a group of ops that are tested together. Each script has one.
type Family int

// The families.
const (
	FIFO Family = iota + 1
	PaddingFIFO
	Shuffle
	Priority
	Datasets
	Counters
	Optionals
)

var (
	enqueues = []spec.Op{spec.QueueEnqueue, spec.QueueEnqueueMany}
	dequeues = []spec.Op{spec.QueueDequeue, spec.QueueDequeueMany, spec.QueueDequeueUpTo}
	sources  = []spec.Op{spec.RandomDataset, spec.RangeDataset, spec.TensorSliceDataset}
	reads    = []spec.Op{spec.IteratorGetNext, spec.IteratorGetNextAsOptional}

	optionalOps = []spec.Op{
		spec.OptionalNone, spec.OptionalFromValue, spec.OptionalHasValue,
		spec.OptionalGetValue, spec.ZerosLike, spec.AddN,
	}
)

var families = [...]struct {
	name   string
	weight int         // how often it is chosen: by how much can go wrong
	needs  [][]spec.Op // one op of each list
}{
	FIFO:        {"FIFOQueue", 3, [][]spec.Op{{spec.FIFOQueue}, enqueues, dequeues}},
	PaddingFIFO: {"PaddingFIFOQueue", 2, [][]spec.Op{{spec.PaddingFIFOQueue}, enqueues, dequeues}},
	Shuffle:     {"RandomShuffleQueue", 3, [][]spec.Op{{spec.RandomShuffleQueue}, enqueues, dequeues}},
	Priority:    {"PriorityQueue", 3, [][]spec.Op{{spec.PriorityQueue}, enqueues, dequeues}},
	Datasets:    {"datasets", 4, [][]spec.Op{sources, {spec.MakeIterator}, reads}},
	Counters:    {"counters", 1, [][]spec.Op{{spec.Variable}, {spec.ObtainNext}}},
	Optionals:   {"optionals", 1, [][]spec.Op{optionalOps}},
}

// String returns the name of a queue's op, or "datasets", "counters" or "optionals".
func (f Family) String() string { return families[f].name }

// Uses reports whether op is one of the family's.
func (f Family) Uses(op spec.Op) bool {
	switch cmp.Or(op.On(), op.Makes()) {
	case spec.Queue:
		return f <= Priority && (op.On() != "" || f.String() == string(op))
	case spec.Counter:
		return f == Counters
	case "":
		return f == Optionals
	}
	return f == Datasets
}

// Families returns the families that can be tested with the given ops. Nil
// means all ops.
func Families(ops []spec.Op) []Family {
	lacks := func(choices []spec.Op) bool {
		return ops != nil && !slices.ContainsFunc(choices, func(op spec.Op) bool { return slices.Contains(ops, op) })
	}
	var found []Family
	for f := FIFO; f <= Optionals; f++ {
		if !slices.ContainsFunc(families[f].needs, lacks) {
			found = append(found, f)
		}
	}
	return found
}

// theme chooses a family and returns its theme, or nil if none is allowed.
func (g *generator) theme() theme {
	var urn []Family
	for _, f := range Families(g.Ops) {
		if g.Family == 0 || g.Family == f {
			urn = append(urn, slices.Repeat([]Family{f}, families[f].weight)...)
		}
	}
	if len(urn) == 0 {
		return nil
	}
	switch f := pick(g, urn...); f {
	case Datasets:
		return &datasets{generator: g}
	case Counters:
		return &counters{generator: g}
	case Optionals:
		return optionals{g}
	default:
		return &queues{generator: g, kind: families[f].needs[0][0]}
	}
}
