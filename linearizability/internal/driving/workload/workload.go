// Package workload makes up scripts that are likely to find bugs.
//
//	s := workload.Racing(chooser, workload.Config{Family: workload.FIFO})
//
// All randomness comes from a [Chooser], so a seeded generator, rapid and a
// fuzzer's bytes feed the same code. Whatever the choices, a script is finite
// and small enough for its history to be decided at once.
//
// The generators run the model as they go. That tells them which calls are
// parked and which resources exist, so that a cancel or a close lands where it
// matters. In a racing script it is only a guess at what will happen.
//
// They never make the inputs on which TensorFlow crashes or from which sluice
// differs on purpose, nor overlapping calls on different iterators that share a
// seed generator.
package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
)

// A Chooser makes a generator's decisions.
type Chooser interface {
	// Intn returns a number in [0, n), for n > 0. Zero is always the simplest
	// choice, so a chooser that shrinks towards it shrinks the script.
	Intn(n int) int
}

// ChooserFunc makes a Chooser of a function.
type ChooserFunc func(n int) int

// Intn calls f.
func (f ChooserFunc) Intn(n int) int { return f(n) }

// Config says what a script may contain. The zero value allows everything.
type Config struct {
	Dialect spec.Dialect
	Ops     []spec.Op // nil means spec.Ops()
	Family  Family    // zero means any of Families(Ops)

	// Plain keeps a queue script to valid calls on one queue, whose elements
	// are one int64 scalar (after the priority, if there is one).
	Plain bool

	// Seeded leaves out the seeds (0, 0), so that a stepped script has exactly
	// one right outcome.
	Seeded bool

	// AnyOrder says that seeds will not tell the checker what a dataset gives.
	// Pipelines then keep to one generator, as unseeded ones always do.
	AnyOrder bool
}

// Stepped returns a script that takes one step at a time. It is empty if the
// allowed ops make up no family.
func Stepped(c Chooser, cfg Config) script.Script {
	return generate(c, cfg, false)
}

// Racing returns a script in which clients race in bursts. It is empty if the
// allowed ops make up no family.
func Racing(c Chooser, cfg Config) script.Script {
	return generate(c, cfg, true)
}

// The size of a script. The checker's work grows with the factorial of the
// calls that overlap, and only linearly with the rest.
const (
	maxSteps      = 28 // of a stepped script, besides its opening and ending
	maxBursts     = 8  // of a racing script
	maxBurstSteps = 6
	maxClients    = 4
)

// A theme makes the steps of one family.
type theme interface {
	// open makes the resources.
	open()
	// next returns another step, which may depend on those so far.
	next() script.Step
	// spent reports whether little is left to learn from further steps.
	spent() bool
	// end brings hidden state to light.
	end()
}

// A generator is a script in the making.
type generator struct {
	Chooser
	Config
	racing bool

	// unsteered keeps the odds of a step from depending on the state, and leaves
	// cancels to the [Builder].
	unsteered bool

	// reshuffles says that iterators share a seed generator or a cache. A burst
	// then keeps to one iterator, because TensorFlow interleaves the steps of several.
	reshuffles bool

	bursts []script.Burst
	burst  script.Burst // the one under way
	lastID spec.ID

	// What the model does with the steps in the order in which they were made.
	state  model.State
	parked []spec.Call // oldest first
	ended  map[spec.ID]spec.Result
}

func newGenerator(c Chooser, cfg Config, racing bool) *generator {
	if cfg.Ops == nil {
		cfg.Ops = spec.Ops()
	}
	return &generator{Chooser: c, Config: cfg, racing: racing, state: model.New(cfg.Dialect), ended: map[spec.ID]spec.Result{}}
}

func generate(c Chooser, cfg Config, racing bool) script.Script {
	g := newGenerator(c, cfg, racing)
	t := g.theme()
	if t == nil {
		return script.Script{Dialect: cfg.Dialect}
	}
	t.open()
	if racing {
		g.race(t)
	} else {
		for n := g.between(4, maxSteps); n > 0 && !t.spent(); n-- {
			g.alone(t.next())
		}
	}
	t.end()
	return script.Script{Dialect: cfg.Dialect, Bursts: g.bursts}
}

// race adds bursts, with lone steps between them that set the scene.
func (g *generator) race(t theme) {
	for n := g.between(2, maxBursts); n > 0 && !t.spent(); n-- {
		for range g.Intn(3) {
			g.alone(t.next())
		}
		for range g.between(2, maxBurstSteps) {
			free := g.freeClients()
			if len(free) == 0 {
				break
			}
			step := t.next()
			step.Client = pick(g, free...)
			g.add(step)
		}
		g.endBurst()
	}
}

// freeClients returns the clients that can take another step in this burst.
func (g *generator) freeClients() []int {
	var free []int
	for client := 1; client <= maxClients; client++ {
		stuck := slices.ContainsFunc(g.burst, func(s script.Step) bool {
			_, ended := g.ended[s.Call.ID]
			return s.Client == client && s.Cancel == 0 && !ended
		})
		// It takes two to race, but one client is enough to get a call in
		// before the call that it has just cancelled wakes up.
		lonely := len(g.burst) == 1 && g.burst[0].Client == client && g.burst[0].Cancel == 0
		if !stuck && !lonely {
			free = append(free, client)
		}
	}
	return free
}

// inFlight now and then returns a call of the burst under way, for a cancel that
// races it. Otherwise it returns 0.
func (g *generator) inFlight() spec.ID {
	if g.unsteered || len(g.burst) == 0 || !g.oneIn(10) {
		return 0
	}
	return pick(g, g.burst...).Call.ID
}

// call returns a step that makes the call under a new ID.
func (g *generator) call(c spec.Call) script.Step {
	g.lastID++
	c.ID = g.lastID
	return script.Step{Call: c}
}

// add puts a step into the burst under way.
func (g *generator) add(step script.Step) {
	g.burst = append(g.burst, step)
	if step.Cancel == 0 {
		g.parked = append(g.parked, step.Call)
	}
	var ended []model.Ended
	g.state, ended = step.Apply(g.state)
	for _, e := range ended {
		g.ended[e.ID] = e.Result()
		g.parked = slices.DeleteFunc(g.parked, func(c spec.Call) bool { return c.ID == e.ID })
	}
}

func (g *generator) endBurst() {
	if g.burst != nil {
		g.bursts, g.burst = append(g.bursts, g.burst), nil
	}
}

// alone adds a step as a burst of its own.
func (g *generator) alone(step script.Step) {
	g.add(step)
	g.endBurst()
}

// do adds a call as a burst of its own, if its op is allowed, and returns its ID.
func (g *generator) do(c spec.Call) spec.ID {
	if !g.allows(c.Op) {
		return 0
	}
	step := g.call(c)
	g.alone(step)
	return step.Call.ID
}

// usable reports whether a call succeeded before the burst under way, so that
// the resource it made is there for every client.
func (g *generator) usable(id spec.ID) bool {
	r, ended := g.ended[id]
	return ended && r.Err() == nil && !slices.ContainsFunc(g.burst, func(s script.Step) bool { return s.Call.ID == id })
}

func (g *generator) allows(op spec.Op) bool {
	return slices.Contains(g.Ops, op)
}

// A weighted is an op and how often to choose it, relative to others.
type weighted struct {
	op     spec.Op
	weight int
}

// op chooses among the allowed options. It returns "" if there are none.
func (g *generator) op(options ...weighted) spec.Op {
	var urn []spec.Op
	for _, o := range options {
		if g.allows(o.op) {
			urn = append(urn, slices.Repeat([]spec.Op{o.op}, o.weight)...)
		}
	}
	if len(urn) == 0 {
		return ""
	}
	return pick(g, urn...)
}

// oneIn is true once in n times, and never for the simplest choice.
func (g *generator) oneIn(n int) bool { return g.Intn(n) == n-1 }

// between returns a number from lo to hi inclusive.
func (g *generator) between(lo, hi int) int { return lo + g.Intn(hi-lo+1) }

// pick returns one of the options, of which the first is the simplest.
func pick[T any](c Chooser, options ...T) T { return options[c.Intn(len(options))] }
