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

// Build implements [Generator].
func (o Object) Build(c Chooser) Builder {
	s := o.open(c, c.Intn(8) == 7)
	s.jumpOneIn, s.timeoutOneIn = 30, 4
	return Builder{s, len(s.Script.Bursts)}
}

// Generate implements [Generator].
func (o Object) Generate(c Chooser, style Style) script.Script {
	s := o.open(c, style.Wide)
	s.racing = style.Racing
	s.drawMix(style.Wide)
	s.wander()
	return s.Script
}

// smallSize is the largest that a short script can fill and empty more than once.
const smallSize = 4

func (o Object) open(c Chooser, wide bool) *swarm {
	s := &swarm{Chooser: c, Script: script.Script{Object: o.Definition}}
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
