package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// A scene is the start of some small scripts, the calls that race after it, and
// the calls that then show what the race has left.
type scene struct {
	setUp, racers, after []spec.Call
	// fill gives a call inputs of its own, so that it shows whose elements went where.
	fill func(*spec.Call)
}

// scripts returns one script for each choice of three of the racers, repeats
// included, and of one among those to cancel.
func (sc scene) scripts(dialect spec.Dialect) (all []script.Script) {
	for a := range sc.racers {
		for b := a; b < len(sc.racers); b++ {
			for c := b; c < len(sc.racers); c++ {
				three := []int{a, b, c}
				for victim := range three {
					if victim == 0 || three[victim] != three[victim-1] {
						all = append(all, sc.script(dialect, three, victim))
					}
				}
			}
		}
	}
	return all
}

func (sc scene) script(dialect spec.Dialect, racers []int, victim int) script.Script {
	s, last := script.Script{Dialect: dialect}, spec.ID(0)
	step := func(c spec.Call, client int) script.Step {
		last++
		if c.ID = last; sc.fill != nil {
			sc.fill(&c)
		}
		return script.Step{Client: client, Call: c}
	}
	for _, c := range sc.setUp {
		s.Bursts = append(s.Bursts, script.Burst{step(c, 1)})
	}
	var race script.Burst
	for i, r := range racers {
		race = append(race, step(sc.racers[r], i+1))
	}
	s.Bursts = append(s.Bursts, append(race, script.Step{Client: 4, Cancel: race[victim].Call.ID}))
	for _, c := range sc.after {
		s.Bursts = append(s.Bursts, script.Burst{step(c, 1)})
	}
	return s
}

// Small returns every script of a family in which three calls and a cancel race,
// for the exhaustive mode. A queue has capacity 2, batches of 2, and starts with
// 0, 1 or 2 elements. Optionals have no state, and so no scripts.
func (cfg Config) Small() (all []script.Script) {
	for _, sc := range cfg.scenes() {
		lacks := func(c spec.Call) bool { return !slices.Contains(cfg.Ops, c.Op) }
		if !slices.ContainsFunc(sc.setUp, lacks) {
			sc.racers, sc.after = slices.DeleteFunc(slices.Clone(sc.racers), lacks), slices.DeleteFunc(slices.Clone(sc.after), lacks)
			all = append(all, sc.scripts(cfg.Dialect)...)
		}
	}
	return all
}

func (cfg Config) scenes() []scene {
	switch cfg.Family {
	case Optionals:
		return nil
	case Counters:
		next := func(list ...string) spec.Call {
			return spec.Call{Op: spec.ObtainNext, On: 1, Inputs: []tensor.Tensor{tensor.Vector(list...)}}
		}
		read := spec.Call{Op: spec.ReadVariable, On: 1}
		start := spec.Call{Op: spec.Variable, Inputs: []tensor.Tensor{tensor.Scalar[int64](0)}}
		return []scene{{setUp: []spec.Call{start}, racers: []spec.Call{next("a", "b", "c", "d"), next("x", "y"), read}, after: []spec.Call{read}}}
	case Datasets:
		on := func(op spec.Op) spec.Call { return spec.Call{Op: op, On: 4} }
		restore := spec.Call{Op: spec.DeserializeIterator, On: 4, Attrs: spec.Attrs{Checkpoint: 5}}
		return []scene{{
			setUp: []spec.Call{
				{Op: spec.RangeDataset, Attrs: spec.Attrs{Stop: 2, Step: 1}},
				{Op: spec.ShuffleDataset, On: 1, Attrs: spec.Attrs{BufferSize: 2, Seed: 1, Seed2: 2}},
				{Op: spec.RepeatDataset, On: 2, Attrs: spec.Attrs{Count: 2}},
				{Op: spec.MakeIterator, On: 3}, on(spec.SerializeIterator), on(spec.IteratorGetNext),
			},
			racers: []spec.Call{on(spec.IteratorGetNext), on(spec.IteratorGetNextAsOptional), on(spec.SerializeIterator), restore},
			after:  []spec.Call{on(spec.IteratorGetNext)},
		}}
	}

	kind := spec.Op(cfg.Family.String())
	attrs := spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()}, Capacity: 2}
	if kind == spec.RandomShuffleQueue {
		attrs.MinAfterDequeue, attrs.Seed, attrs.Seed2 = 1, 1, 2
	}
	on := func(op spec.Op, a spec.Attrs) spec.Call { return spec.Call{Op: op, On: 1, Attrs: a} }
	var none spec.Attrs
	enqueue, two := on(spec.QueueEnqueue, none), spec.Attrs{N: 2}
	sc := scene{
		setUp: []spec.Call{{Op: kind, Attrs: attrs}},
		racers: []spec.Call{
			enqueue, on(spec.QueueEnqueueMany, none), on(spec.QueueDequeue, none), on(spec.QueueDequeueMany, two), on(spec.QueueDequeueUpTo, two),
			on(spec.QueueClose, none), on(spec.QueueClose, spec.Attrs{CancelPendingEnqueues: true}), on(spec.QueueSize, none),
		},
		after: []spec.Call{on(spec.QueueSize, none)},
		fill: func(c *spec.Call) {
			id := int64(c.ID)
			switch c.Op {
			case spec.QueueEnqueue:
				c.Inputs = []tensor.Tensor{tensor.Scalar(id % 2), tensor.Scalar(10 * id)}
			case spec.QueueEnqueueMany:
				c.Inputs = []tensor.Tensor{tensor.Vector[int64](1, 0), tensor.Vector(10*id, 10*id+1)}
			}
			if c.Inputs != nil && kind != spec.PriorityQueue {
				c.Inputs = c.Inputs[1:]
			}
		},
	}
	part, full := sc, sc
	part.setUp, full.setUp = []spec.Call{sc.setUp[0], enqueue}, []spec.Call{sc.setUp[0], enqueue, enqueue}
	return []scene{sc, part, full}
}
