package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
)

// Config is the [Generator] for TensorFlow's ops. The zero value allows them all. If
// the allowed ops make up no family, scripts are empty.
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

// Build needs allowed ops that make up a family.
func (cfg Config) Build(c Chooser) Builder {
	g := cfg.generator(c, Style{Racing: true})
	g.theme().open()
	return Builder{&g.swarm, len(g.Script.Bursts)}
}

// Generate implements [Generator]. Only the scripts of queues are ever wide.
func (cfg Config) Generate(c Chooser, style Style) script.Script {
	g := cfg.generator(c, style)
	t := g.theme()
	if t == nil {
		return g.Script
	}
	t.open()
	_, queue := t.(*queues)
	if g.drawMix(style.Wide && queue); !g.wide {
		// A call may move a whole batch, so fewer calls may overlap than on an object.
		g.maxBurst, g.jumpOneIn = maxBurstSteps, 0
		g.noFinalOneIn, g.afterFinal = 10, 6 // many of a queue's rules are about closing
	}
	if !g.wide || !g.racing {
		g.timeoutOneIn = 0 // a deadline that passes within a burst is a race
	}
	if !g.wide && (queue || !style.Racing) {
		g.length -= 4 // the theme's ending makes up for these
	}
	if g.steps = 0; queue {
		g.wander()
	} else { // nothing fills or empties, so there are no levels to wander between
		g.moves[0].weight = max(g.moves[0].weight, g.moves[0].often)
		for g.steps < g.length {
			g.act(false)
		}
	}
	t.end()
	return g.Script
}

// A theme is what one family adds to the swarm.
type theme interface {
	// open makes the resources, and gives the swarm its moves, the most needed first.
	open()
	// end brings hidden state to light.
	end()
}

// A generator is a swarm that runs the model on each step as it is drawn. That tells
// it which calls are parked and which resources exist. In a racing script it is only
// a guess at what will happen.
type generator struct {
	swarm
	Config
	lastID spec.ID

	state model.State
	open  []spec.Call // the calls that are parked, oldest first

	// onStep, if set, is told of each step, and whether it is a call that has succeeded at once.
	onStep func(c spec.Call, succeeded bool)
}

func (cfg Config) generator(c Chooser, style Style) *generator {
	if cfg.Ops == nil {
		cfg.Ops = spec.Ops()
	}
	g := &generator{Config: cfg, state: model.New(cfg.Dialect)}
	g.swarm = swarm{Chooser: c, mix: mix{wide: style.Wide}, racing: style.Racing, Script: script.Script{Dialect: cfg.Dialect}, follow: g.apply}
	return g
}

// apply takes a step in the model. It aims a cancel of the nth parked call at that call.
func (g *generator) apply(step *script.Step) {
	switch n := int(-step.Cancel); {
	case n > 0 && len(g.open) == 0:
		return
	case n > 0:
		step.Cancel = g.open[(n-1)%len(g.open)].ID
	case n == 0:
		g.open = append(g.open, step.Call)
	}
	state, ended := step.Apply(g.state)
	succeeded := false
	for _, e := range ended {
		succeeded = succeeded || e.ID == step.Call.ID && e.Result().Err() == nil
		g.open = slices.DeleteFunc(g.open, func(c spec.Call) bool { return c.ID == e.ID })
	}
	if g.state = state; g.onStep != nil {
		g.onStep(step.Call, succeeded)
	}
}

// offer gives the swarm a move if its op is allowed. complete fills in the call.
func (g *generator) offer(op spec.Op, m move, complete func(*spec.Call)) {
	m.step = func() script.Step {
		call := spec.Call{Op: op}
		complete(&call)
		return g.numbered(call)
	}
	if g.allows(op) {
		g.moves = append(g.moves, m)
	}
}

// numbered returns a step that makes the call under a new ID.
func (g *generator) numbered(c spec.Call) script.Step {
	g.lastID++
	c.ID = g.lastID
	return script.Step{Call: c}
}

// do adds a call as a burst of its own, if its op is allowed, and returns its ID.
func (g *generator) do(c spec.Call) spec.ID {
	if !g.allows(c.Op) {
		return 0
	}
	g.alone(g.numbered(c))
	return g.lastID
}

func (g *generator) allows(op spec.Op) bool { return slices.Contains(g.Ops, op) }

// anyOf chooses among those of the ops that are allowed. It returns "" if none is.
func (g *generator) anyOf(ops ...spec.Op) spec.Op {
	if ops = slices.DeleteFunc(slices.Clone(ops), func(op spec.Op) bool { return !g.allows(op) }); len(ops) > 0 {
		return pick(g, ops...)
	}
	return ""
}

// usual returns a call of op whose attributes are drawn from their ranges in the table of ops.
func (g *generator) usual(op spec.Op) spec.Call {
	c, def := spec.Call{Op: op}, op.Def()
	for _, a := range def.Attrs {
		if a.Usual != nil {
			a.SetNumber(&c.Attrs, pick(g, a.Usual...))
		} else if a.Below != "" {
			a.SetNumber(&c.Attrs, int64(g.Intn(int(def.Attr(a.Below).Number(&c.Attrs)))))
		}
	}
	return c
}

// outOfRange returns c with each of the values that the table of ops says are refused.
func outOfRange(c spec.Call) (all []spec.Call) {
	def := c.Op.Def()
	for _, a := range def.Attrs {
		refused := a.Refused
		if a.Below != "" {
			refused = []int64{def.Attr(a.Below).Number(&c.Attrs)}
		}
		for _, value := range refused {
			wrong := c
			a.SetNumber(&wrong.Attrs, value)
			all = append(all, wrong)
		}
	}
	return all
}

// between returns a number from lo to hi inclusive.
func (g *generator) between(lo, hi int) int { return lo + g.Intn(hi-lo+1) }
