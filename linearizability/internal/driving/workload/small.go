package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// This file lists the scripts that are small enough to be run under every schedule.

// A scene is a small script before it is numbered: some calls, a race, and the calls
// that then show what the race has left.
type scene struct {
	setUp, racers, after []spec.Call
	// fill, if set, gives a call inputs of its own, so that it shows whose elements went where.
	fill func(*spec.Call)
}

// noCancel is the victim of a race in which no call is cancelled.
const noCancel = -1

// bursts gives each racer a client, and has one more client cancel the racer with the index victim.
func (sc scene) bursts(victim int) (bursts []script.Burst) {
	last := spec.ID(0)
	step := func(c spec.Call, client int) script.Step {
		last++
		if c.ID = last; sc.fill != nil {
			sc.fill(&c)
		}
		return script.Step{Client: client, Call: c}
	}
	for _, c := range sc.setUp {
		bursts = append(bursts, script.Burst{step(c, 1)})
	}
	var race script.Burst
	for i, c := range sc.racers {
		race = append(race, step(c, i+1))
	}
	if victim != noCancel {
		race = append(race, script.Step{Client: len(race) + 1, Cancel: race[victim].Call.ID})
	}
	bursts = append(bursts, race)
	for _, c := range sc.after {
		bursts = append(bursts, script.Burst{step(c, 1)})
	}
	return bursts
}

// Small returns every script in which two calls race, with or without a cancel, on an
// object of the smallest size that is empty or full and may have a call parked. It is
// then emptied.
func (o Object) Small() (all []script.Script) {
	size := slices.Min(o.Sizes)
	flowing := func(flow int) []spec.Call {
		if i := slices.IndexFunc(o.Ops, func(op object.Usage) bool { return op.Flow == flow }); i >= 0 {
			return []spec.Call{{Op: o.Ops[i].Name}}
		}
		return nil
	}
	put, take, places := flowing(+1), flowing(-1), min(max(size, 1), smallSize)
	sc := scene{after: slices.Repeat(take, 2), fill: func(c *spec.Call) {
		if c.Op != object.New {
			dice := blocking.Dice{Size: size, Intn: func(int) int { return 0 }, Fresh: func() int { return int(c.ID) }}
			*c = script.NewStep(o.Op(c.Op), c.ID, dice).Call
		}
	}}
	for _, before := range [][]spec.Call{nil, take, slices.Repeat(put, places), slices.Repeat(put, places+1)} {
		sc.setUp = append([]spec.Call{{Op: object.New, Inputs: object.Scalars(size)}}, before...)
		for i, first := range o.Ops {
			for _, second := range o.Ops[i:] {
				sc.racers = []spec.Call{{Op: first.Name}, {Op: second.Name}}
				for _, victim := range []int{noCancel, 0} {
					all = append(all, script.Script{Object: o.Definition, Bursts: sc.bursts(victim)})
				}
			}
		}
	}
	return all
}

// Small returns every script of a family in which three calls and a cancel race,
// for the exhaustive mode. A queue has capacity 2, batches of 2, and starts with
// 0, 1 or 2 elements. Optionals have no state, and so no scripts.
func (cfg Config) Small() (all []script.Script) {
	lacks := func(c spec.Call) bool { return !slices.Contains(cfg.Ops, c.Op) }
	for _, sc := range cfg.scenes() {
		if slices.ContainsFunc(sc.setUp, lacks) {
			continue
		}
		choices := slices.DeleteFunc(slices.Clone(sc.racers), lacks)
		sc.after = slices.DeleteFunc(slices.Clone(sc.after), lacks)
		for a := range choices {
			for b := a; b < len(choices); b++ {
				for c := b; c < len(choices); c++ {
					sc.racers = []spec.Call{choices[a], choices[b], choices[c]}
					// Of two equal calls, it makes no difference which is cancelled.
					for victim, differs := range []bool{true, b != a, c != b} {
						if differs {
							all = append(all, script.Script{Dialect: cfg.Dialect, Bursts: sc.bursts(victim)})
						}
					}
				}
			}
		}
	}
	return all
}

// scenes returns those of the family, each with all the calls that may race in it.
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
