// Package decide gives one part its verdict, by sharing the time among the
// monitor and the searches.
package decide

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/monitor"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/checking/search"
)

const (
	// A part of at most this many calls is short. It goes to porcupine first.
	short = 200
	// firstShare is the work that each search gets in the first round.
	firstShare = 1 << 12
)

// An Answer is a decided verdict.
type Answer struct {
	Legal bool
	End   *machine.State // where an order that works ends, if a search found one
	Fault *monitor.Fault // why the part is illegal, if the monitor found that
}

var (
	errIncomplete = errors.New("a call is past the model's work limit of 2^20 units, or has more possible outcomes than the checker will try")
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
	d := decider{Config: config, part: p, ev: evidence.Gather(p), steps: sync.OnceValue(p.Steps)}
	a, err := d.decide(ctx)
	if err == nil && !a.Legal && p.Entangled {
		return Answer{}, errEntangled
	}
	return a, err
}

type decider struct {
	Config
	part  *part.Part
	ev    *evidence.Evidence
	steps func() []part.Step
}

func (d *decider) decide(ctx context.Context) (Answer, error) {
	if len(d.part.Calls) <= short {
		engines := []engine{d.porcupine(d.Rules.Atomic)}
		if !d.Rules.Atomic && d.part.IsQueue() {
			// An atomic order is a split one too, and much cheaper to find.
			engines = []engine{d.porcupine(true), engines[0]}
		}
		if a, err := d.search(ctx, engines, true); err != ErrHard && err != search.ErrMemory {
			return a, err
		}
	}
	if d.ev != nil {
		if fault, legal := monitor.Check(d.ev, d.Rules.AnyOrder); fault != nil || legal && !d.NeedEnd {
			return Answer{Legal: legal, Fault: fault}, nil
		}
	}
	// Porcupine starts afresh in every round, so it gets the smallest share.
	fallback := d.porcupine(d.Rules.Atomic)
	fallback.divisor = 16
	engines := []engine{d.guided(true), d.sweep(d.Rules.Atomic), fallback}
	switch {
	case !d.part.IsQueue():
	case d.Rules.Atomic:
		engines = append(engines, d.sweep(false)) // which has fewer orders to rule out
	default:
		engines = append(engines, d.guided(false))
	}
	return d.search(ctx, engines, d.Quick)
}

// An engine is one of the searches, on a machine of its own. That machine's
// condition may be stricter or looser than the one asked for, and then only one
// of the engine's two answers counts.
type engine struct {
	divisor    int  // of its share of work
	exhaustive bool // it can prove that there is no order
	get        func() (*machine.Machine, runner)
}

// A runner is the Run method of a search.
type runner func(ctx context.Context, work int, memory int64) (*machine.State, error)

// engine returns an engine that is set up only when its first turn comes.
func (d *decider) engine(atomic bool, divisor int, start func(*machine.Machine) runner) engine {
	rules := machine.Rules{Atomic: atomic, AnyOrder: d.Rules.AnyOrder}
	if !d.part.IsQueue() {
		rules = d.Rules // only a queue has flushes
	}
	return engine{divisor, true, sync.OnceValues(func() (*machine.Machine, runner) {
		m := machine.New(d.part, d.ev, rules)
		return m, start(m)
	})}
}

func (d *decider) porcupine(atomic bool) engine {
	return d.engine(atomic, 1, func(m *machine.Machine) runner {
		return func(ctx context.Context, work int, memory int64) (*machine.State, error) {
			return search.Porcupine(ctx, m, d.steps(), work, memory)
		}
	})
}

// A sweep is likely to get through a short part, and a guided search is the best
// hope for a long one. That one is far quicker when it may assume atomic steps.

func (d *decider) guided(atomic bool) engine {
	divisor := 1
	if len(d.part.Calls) <= short || !atomic {
		divisor = 8
	}
	e := d.engine(atomic, divisor, func(m *machine.Machine) runner { return search.NewGuided(m, d.steps()).Run })
	e.exhaustive = false
	return e
}

func (d *decider) sweep(atomic bool) engine {
	divisor := 1
	if len(d.part.Calls) > short {
		divisor = 4
	}
	return d.engine(atomic, divisor, func(m *machine.Machine) runner { return search.NewSweep(m, d.steps()).Run })
}

// search gives each engine a share of work in turn, and then ever larger shares,
// until one of them answers or all have given up for good.
func (d *decider) search(ctx context.Context, engines []engine, quick bool) (Answer, error) {
	memory := d.Memory / int64(len(engines))
	for share := firstShare; len(engines) > 0; share = min(share, math.MaxInt/4) * 4 {
		if quick && share > firstShare {
			return Answer{}, ErrHard
		}
		var live []engine
		for _, e := range engines {
			m, run := e.get()
			end, err := run(ctx, share/e.divisor, memory)
			stricter, looser := m.Atomic && !d.Rules.Atomic, !m.Atomic && d.Rules.Atomic
			switch {
			case end != nil && !looser:
				return Answer{Legal: true, End: end}, nil
			case ctx.Err() != nil:
				return Answer{}, context.Cause(ctx)
			case err == search.ErrWork:
				live = append(live, e)
			case end != nil || stricter || err != nil: // that proves nothing
			case m.Incomplete:
				return Answer{}, errIncomplete
			default:
				return Answer{}, nil
			}
		}
		if !slices.ContainsFunc(engines, func(e engine) bool { return e.exhaustive }) {
			break // the guided searches have had one more round by themselves
		}
		engines = live
	}
	return Answer{}, search.ErrMemory // the only way for an exhaustive search to give up for good
}
