package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
)

// Object is the [Generator] for a blocking object, such as an ordinary queue.
type Object struct{ *object.Definition }

// Stepped implements [Generator].
func (o Object) Stepped(c Chooser) script.Script { return o.script(c, false, false) }

// Racing implements [Generator].
func (o Object) Racing(c Chooser) script.Script { return o.script(c, true, false) }

// Wide implements [Generator].
func (o Object) Wide(c Chooser, racing bool) script.Script { return o.script(c, racing, true) }

// Build implements [Generator].
func (o Object) Build(c Chooser) Builder {
	s := o.open(c, c.Intn(8) == 7)
	s.jumpOneIn, s.timeoutOneIn = 30, 4
	return s
}

func (o Object) script(c Chooser, racing, wide bool) script.Script {
	s := o.open(c, wide)
	s.racing = racing
	s.drawMix(wide)
	s.wander()
	return s.Script()
}

// smallSize is the largest that a short script can fill and empty more than once.
const smallSize = 4

func (o Object) open(c Chooser, wide bool) *swarm {
	s := &swarm{Chooser: c, header: script.Script{Object: o.Definition}, opening: 1}
	sizes := slices.DeleteFunc(slices.Clone(o.Sizes), func(size int) bool { return wide && size < smallSize || !wide && size > smallSize })
	if len(sizes) == 0 {
		sizes = o.Sizes
	}
	if s.size = pick(c, sizes...); !wide {
		s.size = min(s.size, pick(c, sizes...)) // the smallest are full and empty most often
	}
	s.add(script.Step{Call: spec.Call{ID: 1, Op: object.New, Inputs: object.Scalars(s.size)}})
	lastID, used := spec.ID(1), map[int]bool{}
	fresh := func() int { // in no order that a priority queue could lean on
		n := 1 + s.Intn(max(90, 8*len(used)))
		for used[n] {
			n++
		}
		used[n] = true
		return n
	}
	dice := blocking.Dice{Size: s.size, Intn: func(n int) int { return s.Intn(n) }, Fresh: fresh}
	for _, op := range o.Ops {
		s.moves = append(s.moves, move{flow: op.Flow, waits: op.Waits, final: op.Final(), step: func() script.Step {
			lastID++
			return script.NewStep(op, lastID, dice)
		}})
	}
	return s
}

// Small returns the scripts that are small enough to be run under every schedule. In
// each, two calls race, with or without a cancel, on an object of the smallest size
// that is empty or full and may have a call parked. It is then emptied.
func (o Object) Small() (all []script.Script) {
	size := slices.Min(o.Sizes)
	flowing := func(flow int) (ops []object.Usage) {
		if i := slices.IndexFunc(o.Ops, func(op object.Usage) bool { return op.Flow == flow }); i >= 0 {
			return o.Ops[i : i+1]
		}
		return nil
	}
	fill, drain, places := flowing(+1), flowing(-1), min(max(size, 1), smallSize)
	for _, before := range [][]object.Usage{nil, drain, slices.Repeat(fill, places), slices.Repeat(fill, places+1)} {
		for i, first := range o.Ops {
			for _, second := range o.Ops[i:] {
				for _, cancels := range []bool{false, true} {
					all = append(all, o.small(size, before, []object.Usage{first, second}, cancels, slices.Repeat(drain, 2)))
				}
			}
		}
	}
	return all
}

func (o Object) small(size int, before, racers []object.Usage, cancels bool, after []object.Usage) script.Script {
	id := spec.ID(1)
	dice := blocking.Dice{Size: size, Intn: func(int) int { return 0 }, Fresh: func() int { return int(id) }}
	step := func(op object.Usage, client int) script.Step {
		id++
		s := script.NewStep(op, id, dice)
		s.Client = client
		return s
	}
	bursts := []script.Burst{{{Call: spec.Call{ID: 1, Op: object.New, Inputs: object.Scalars(size)}}}}
	for _, op := range before {
		bursts = append(bursts, script.Burst{step(op, 1)})
	}
	race := script.Burst{step(racers[0], 1), step(racers[1], 2)}
	if cancels {
		race = append(race, script.Step{Client: 3, Cancel: race[0].Call.ID})
	}
	bursts = append(bursts, race)
	for _, op := range after {
		bursts = append(bursts, script.Burst{step(op, 1)})
	}
	return script.Script{Object: o.Definition, Bursts: bursts}
}
