package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
)

// A Generator makes the scripts of one contract.
type Generator interface {
	Stepped(Chooser) script.Script
	Racing(Chooser) script.Script
	Wide(c Chooser, racing bool) script.Script

	// Build opens a script that its caller then extends step by step.
	Build(Chooser) Builder
}

// A Builder serves a caller that decides for itself how long a script is and
// which steps race, as rapid does. The steps obey the same rules as any others,
// but their odds do not depend on the steps before. So one can be deleted from a
// list of choices, and the later ones keep their meaning.
type Builder interface {
	// Add adds a step and returns it. With racing, it joins the burst of the step
	// before if it can. Its Client is 0 if it starts a burst. The zero step is a
	// cancel that has found no call, and is not added.
	Add(c Chooser, racing bool) script.Step

	// Script returns the script so far, and ends the burst under way.
	Script() script.Script
}

// Stepped is the function of that name.
func (cfg Config) Stepped(c Chooser) script.Script { return Stepped(c, cfg) }

// Racing is the function of that name.
func (cfg Config) Racing(c Chooser) script.Script { return Racing(c, cfg) }

// Build needs allowed ops that make up a family.
func (cfg Config) Build(c Chooser) Builder {
	b := &builder{generator: newGenerator(c, cfg, true)}
	b.theme = b.generator.theme()
	b.theme.open()
	b.unsteered = true
	return b
}

type builder struct {
	*generator
	theme theme
}

func (b *builder) Add(c Chooser, racing bool) script.Step {
	b.Chooser = c
	free, client := b.freeClients(), 0
	if racing {
		client = b.Intn(maxClients)
	}
	if racing = racing && len(b.burst) > 0 && len(b.burst) < maxBurstSteps && len(free) > 0; !racing {
		b.endBurst()
	}
	var victims []spec.ID
	for _, call := range slices.Backward(b.parked) {
		victims = append(victims, call.ID)
	}
	for _, step := range b.burst {
		if step.Cancel == 0 {
			victims = append(victims, step.Call.ID)
		}
	}
	var step script.Step
	switch cancel := b.oneIn(4); {
	case !cancel:
		step = b.theme.next()
	case len(victims) > 0:
		step.Cancel = victims[b.Intn(maxClients)%len(victims)]
	default:
		b.Intn(maxClients) // so that the later choices keep their places
		return step
	}
	if b.solitary(step.Call.Op) {
		racing = false
		b.endBurst()
		defer b.endBurst()
	}
	placed := step
	if placed.Client = 1; racing {
		step.Client = free[client%len(free)]
		placed.Client = step.Client
	}
	b.add(placed)
	return step
}

func (b *builder) Script() script.Script {
	b.endBurst()
	return script.Script{Dialect: b.Dialect, Bursts: b.bursts}
}
