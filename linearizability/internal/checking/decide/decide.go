// Package decide gives one part its verdict, by sharing the time among the
// monitor and the searches.
package decide

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/monitor"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/checking/queuesearch"
	"github.com/sluice/sluice/spec"
)

const (
	// A part of at most this many calls is short. It goes to porcupine first.
	short = 200
	// firstShare is the work that each search gets in the first round, in steps of
	// the model. Each round has four times the share of the last.
	firstShare = 1 << 12
)

// An Answer is a decided verdict.
type Answer struct {
	Legal bool
	End   *machine.State // where an order that works ends, if a search found one

	// Why the part is illegal, as far as the engine that found it out can say.
	Fault *monitor.Fault
	Proof *queuesearch.Proof
	Stuck int           // a time that no order gets past, or 0
	Rules machine.Rules // which it breaks; they may be looser than those asked for

	Evidence *evidence.Evidence // that the engines were given; without any, only porcupine answers

	Rounds      int  // that it took
	ByPorcupine bool // porcupine has tried every order on the model
}

// Config says how to decide.
type Config struct {
	Rules   machine.Rules
	Memory  int64 // bytes of search state
	Rounds  int   // after which to give up with ErrHard, unless it is 0
	NeedEnd bool  // a legal answer must have an End
}

// ErrHard is the error of an attempt that more rounds might complete.
var ErrHard = budget.ErrWork

var errEntangled = errors.New("calls overlap on different iterators that share a reshuffling dataset, " +
	"whose seed draws TensorFlow interleaves, and the model cannot explain the results")

// Part decides p, or returns the reason why it could not.
func Part(ctx context.Context, p *part.Part, config Config) (Answer, error) {
	if ctx.Err() != nil {
		return Answer{}, context.Cause(ctx)
	}
	d := decider{Config: config, part: p, steps: sync.OnceValue(p.Steps)}
	if d.legalAsWritten(ctx) {
		return Answer{Legal: true}, nil
	}
	d.ev = evidence.Gather(p)
	a, err := d.decide(ctx)
	if err == nil && !a.Legal && p.Entangled() {
		return Answer{}, errEntangled
	}
	a.Evidence, err = d.ev, budget.Reason(err, d.Memory)
	if err != nil && err != ErrHard && d.freeIsLegal {
		err = fmt.Errorf("%w; all is legal but for the exact order of a seeded shuffle or of equal priorities, "+
			"which is still in doubt and which --any-order does not judge", err)
	}
	return a, err
}

type decider struct {
	Config
	part  *part.Part
	ev    *evidence.Evidence
	steps func() []part.Step

	freeIsLegal bool // the part is legal with AnyOrder
}

// An engine is one of the searches, which does a share of work at a time. Its error
// is ErrHard to ask for more, errNothing or budget.ErrMemory to drop out, and
// otherwise the reason why the part cannot be decided.
type engine func(ctx context.Context, work int, memory int64) (Answer, error)

var errNothing = errors.New("the search has nothing more to say")

// legalAsWritten reports whether the model follows a long, stepped part of a seeded queue line by line.
// That is cheaper than the evidence and a search. The monitor is cheaper still, so a part that may be simple is left to it.
func (d *decider) legalAsWritten(ctx context.Context) bool {
	calls := d.part.Calls
	beyondSimple := func(c *part.Call) bool { return c.On != 0 && c.Op != spec.QueueEnqueue && c.Op != spec.QueueDequeue }
	if len(calls) <= short || !d.part.IsQueue() || d.NeedEnd || len(d.part.Idles) == 0 && !slices.ContainsFunc(calls, beyondSimple) {
		return false
	}
	for i, c := range calls[:len(calls)-1] {
		if c.ArrivesBy > calls[i+1].Called || c.On == 0 && c.Spec().Unseeded() {
			return false
		}
	}
	plan := make(machine.Plan, len(d.steps()))
	for i := range plan {
		plan[i] = int32(i)
	}
	return machine.New(d.part, nil, machine.Rules{Atomic: true}).Follow(ctx, d.steps(), plan) != nil
}

func (d *decider) decide(ctx context.Context) (Answer, error) {
	general := []engine{d.porcupine(d.Rules, 1)}
	if !d.Rules.Atomic && d.part.IsQueue() {
		// An atomic order is a split one too, and much cheaper to find.
		general = []engine{d.porcupine(machine.Rules{Atomic: true, AnyOrder: d.Rules.AnyOrder}, 1), general[0]}
	}
	if d.ev == nil {
		return d.race(ctx, general, d.Rounds)
	}
	if len(d.part.Calls) <= short {
		if a, err := d.race(ctx, general, 1); err != ErrHard && err != budget.ErrMemory {
			return a, err
		}
	}
	if fault, legal := monitor.Check(d.ev, d.Rules.AnyOrder); fault != nil || legal && !d.NeedEnd {
		return Answer{Legal: legal, Fault: fault, Rules: d.Rules}, nil
	}
	engines := []engine{d.queueSearch(d.Rules)}
	if maker := d.ev.Maker; evidence.Free(maker, d.ev, true) != evidence.Free(maker, d.ev, d.Rules.AnyOrder) {
		engines = append(engines, d.queueSearch(machine.Rules{Atomic: d.Rules.Atomic, AnyOrder: true}))
	}
	// Porcupine goes on, for the few histories whose plan the model does not follow.
	return d.race(ctx, append(engines, d.porcupine(d.Rules, 16)), d.Rounds)
}

// race gives each engine a share of work in turn, and then ever larger shares,
// until one of them answers or all have dropped out.
func (d *decider) race(ctx context.Context, engines []engine, rounds int) (Answer, error) {
	memory := d.Memory / int64(len(engines))
	for round, share := 1, firstShare; len(engines) > 0; round, share = round+1, min(share, math.MaxInt/64)*4 {
		if rounds > 0 && round > rounds {
			return Answer{}, ErrHard
		}
		var live []engine
		for _, run := range engines {
			switch a, err := run(ctx, share, memory); {
			case err == nil:
				a.Rounds = round
				return a, nil
			case ctx.Err() != nil:
				return Answer{}, context.Cause(ctx)
			case err == ErrHard:
				live = append(live, run)
			case err != errNothing && err != budget.ErrMemory:
				return Answer{}, err
			}
		}
		engines = live
	}
	return Answer{}, budget.ErrMemory // the only way for an exhaustive search to drop out
}

// porcupine returns the general engine, under the rules asked for or stricter ones. It
// does the given fraction of its share.
func (d *decider) porcupine(rules machine.Rules, divisor int) engine {
	return func(ctx context.Context, work int, memory int64) (Answer, error) {
		if !d.part.IsQueue() {
			work += 32 * len(d.steps()) // each round starts afresh, so the first should get to the end
		}
		b := budget.New(ctx, work/divisor, memory)
		switch r, err := machine.New(d.part, d.ev, rules).Search(d.steps(), b); {
		case r.End != nil:
			return Answer{Legal: true, End: r.End}, nil
		case rules != d.Rules && b.Err == nil:
			return Answer{}, errNothing
		default:
			return Answer{Rules: rules, Stuck: r.Stuck, ByPorcupine: true}, err
		}
	}
}

// queueSearch returns the search that knows queues, under the rules asked for or looser ones.
func (d *decider) queueSearch(rules machine.Rules) engine {
	const movesPerStep = 8 // a move is about that much cheaper than a step of the model
	start := sync.OnceValue(func() *queuesearch.Search { return queuesearch.New(d.ev, d.steps(), rules) })
	return func(ctx context.Context, work int, memory int64) (Answer, error) {
		plan, proof, err := start().Run(ctx, work*movesPerStep, memory)
		switch {
		case err != nil:
			return Answer{}, err
		case proof != nil:
			return Answer{Proof: proof, Stuck: proof.Stuck, Rules: rules}, nil
		}
		end := machine.New(d.part, d.ev, rules).Follow(ctx, d.steps(), plan)
		if end != nil && rules == d.Rules {
			return Answer{Legal: true, End: end}, nil
		}
		d.freeIsLegal = d.freeIsLegal || end != nil
		return Answer{}, errNothing
	}
}
