// Package decide gives one part its verdict, by sharing the time among the
// monitor and the two searches.
package decide

import (
	"context"
	"errors"
	"math"

	"github.com/sluice/sluice/linearizability/internal/evidence"
	"github.com/sluice/sluice/linearizability/internal/machine"
	"github.com/sluice/sluice/linearizability/internal/monitor"
	"github.com/sluice/sluice/linearizability/internal/part"
	"github.com/sluice/sluice/linearizability/internal/search"
)

const (
	// A part of at most this many calls is short. It goes to porcupine first.
	short = 200
	// piece is the fewest steps that porcupine is given at once.
	piece = 1024
	// firstShare is the work that each search gets in the first round.
	firstShare = 1 << 13
)

// An Answer is a decided verdict.
type Answer struct {
	Legal bool
	End   *machine.State // where an order that works ends, if a search found one
	Fault *monitor.Fault // why the part is illegal, if the monitor found that
}

var (
	errIncomplete = errors.New("a call has more possible outcomes, or takes more work, than the model will go through")
	errEntangled  = errors.New("calls overlap on different iterators that share a reshuffling dataset, " +
		"whose seed draws TensorFlow interleaves, and the model cannot explain the results")
)

// Config says how to decide.
type Config struct {
	Rules   machine.Rules
	Memory  int64 // bytes of search state
	Quick   bool  // give up with ErrHard after one round
	NeedEnd bool  // a legal answer must have an End
}

// ErrHard is the error of a quick attempt that more work might complete.
var ErrHard = search.ErrWork

// Part decides p, or returns the reason why it could not.
func Part(ctx context.Context, p *part.Part, config Config) (Answer, error) {
	if ctx.Err() != nil {
		return Answer{}, context.Cause(ctx)
	}
	d := decider{Config: config, part: p, ev: evidence.Gather(p)}
	a, err := d.decide(ctx)
	if err == nil && !a.Legal && p.Entangled {
		return Answer{}, errEntangled
	}
	return a, err
}

type decider struct {
	Config
	part *part.Part
	ev   *evidence.Evidence
}

func (d *decider) decide(ctx context.Context) (Answer, error) {
	if len(d.part.Calls) <= short {
		if a, err := d.search(ctx, true); err != ErrHard {
			return a, err
		}
	}
	if d.ev != nil {
		if fault, legal := monitor.Check(d.ev, d.Rules.AnyOrder); fault != nil || legal && !d.NeedEnd {
			return Answer{Legal: legal, Fault: fault}, nil
		}
	}
	return d.search(ctx, d.Quick)
}

// An engine is one of the searches, on its own machine.
type engine struct {
	m   *machine.Machine
	run func(ctx context.Context, work int, memory int64) (*machine.State, error)
	// final says that if it finds no order, there is none.
	final bool
}

// engines returns the searches in the order in which to try them.
func (d *decider) engines() []func() engine {
	steps := d.part.Steps()
	porcupine := func(atomic bool) func() engine {
		return func() engine {
			m := machine.New(d.part, d.ev, machine.Rules{Atomic: atomic, AnyOrder: d.Rules.AnyOrder})
			return engine{m, search.NewPorcupine(m, steps, piece).Run, atomic == d.Rules.Atomic}
		}
	}
	guided := func() engine {
		m := machine.New(d.part, d.ev, d.Rules)
		return engine{m: m, run: search.NewGuided(m, steps).Run}
	}
	switch exact := porcupine(d.Rules.Atomic); {
	case len(d.part.Calls) > short:
		return []func() engine{guided, exact}
	case d.Rules.Atomic || !d.part.IsQueue():
		return []func() engine{exact, guided}
	default: // an atomic order is a split one too, and much cheaper to find
		return []func() engine{porcupine(true), exact, guided}
	}
}

// search gives each engine a share of work in turn, and then ever larger shares,
// until one of them answers or all have given up for good.
func (d *decider) search(ctx context.Context, quick bool) (Answer, error) {
	starts := d.engines()
	engines := make([]engine, len(starts))
	retired := make([]bool, len(starts))
	var reason error
	for share, live := firstShare, len(engines); live > 0; share = min(share, math.MaxInt/4) * 4 {
		if quick && share > firstShare {
			return Answer{}, ErrHard
		}
		for i := range engines {
			if retired[i] {
				continue
			}
			if engines[i].run == nil {
				engines[i] = starts[i]()
			}
			e := engines[i]
			end, err := e.run(ctx, share, d.Memory)
			switch {
			case end != nil:
				return Answer{Legal: true, End: end}, nil
			case ctx.Err() != nil:
				return Answer{}, context.Cause(ctx)
			case errors.Is(err, search.ErrWork):
				continue
			case e.final && err == nil && e.m.Incomplete:
				reason = errIncomplete
			case e.final && err == nil:
				return Answer{}, nil
			case e.final:
				reason = err
			}
			engines[i], retired[i], live = engine{}, true, live-1
		}
	}
	return Answer{}, reason
}
