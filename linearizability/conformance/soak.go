package conformance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/soak"
	"github.com/sluice/sluice/spec"
)

// A soakFailure is a failure of the soak, which has no history.
type soakFailure string

func (m soakFailure) Error() string { return string(m) }

var errSpins = fmt.Errorf("%w: calls spin or park on a mutex, and a soak runs without the scheduler that can tell when those are idle", errSkipped)

const (
	runsPerRound  = 20
	roundElements = 4000
	// The first round of a default suite wraps a 16-bit index several times. It has a
	// capacity that is no power of two, if there is one, as those are hardest to wrap.
	firstRoundElements = 5<<16 + 500
)

func (s *suite) addSoak(newQueue func(int) Queue, p Promises, capacities []int) {
	s.subtests = append(s.subtests, subtest{name: "soak", timed: true, run: func(ctx context.Context, count *tally) error {
		if s.needsScheduler {
			return errSpins
		}
		random, elements := rand.New(s.randomness("soak")), 0
		for q := s.quota(100, s.timeShare()); !q.met(count.Legal * runsPerRound); {
			odds := []int{0, 0, 2, 16}[random.IntN(4)]
			r := soak.Round{
				Capacity: capacities[random.IntN(len(capacities))], Producers: 1 + random.IntN(4), Consumers: 1 + random.IntN(4),
				PutCancelOneIn: odds, GetCancelOneIn: odds, FIFO: p.Order == FIFO, Elements: roundElements,
			}
			if count.Legal == 0 && s.Runs >= defaultRuns {
				r.Elements, r.Capacity, r.PutCancelOneIn, r.GetCancelOneIn = firstRoundElements, slices.Max(capacities), 0, 0
				if odd := slices.DeleteFunc(slices.Clone(capacities), func(n int) bool { return n&(n-1) == 0 }); len(odd) > 0 {
					r.Capacity = slices.Max(odd)
				}
			}
			if p.OneProducer {
				r.Producers = 1
			}
			if p.OneConsumer {
				r.Consumers = 1
			}
			if p.PutIgnoresContext {
				r.PutCancelOneIn = 0
			}
			if p.GetIgnoresContext {
				r.GetCancelOneIn = 0
			}
			r.Elements /= r.Producers
			if err := s.soak(ctx, r, newQueue); err != nil {
				return err
			}
			count.Legal, elements = count.Legal+1, elements+r.Elements*r.Producers
		}
		count.note = fmt.Sprintf("%d elements were accounted for, and each round counts as one history", elements)
		return nil
	}})
}

func (s *suite) soak(ctx context.Context, r soak.Round, newQueue func(int) Queue) error {
	var q Queue
	local := s.local
	local.New = func(spec.Dialect) spec.Subject {
		q = newQueue(r.Capacity)
		return &objectSubject{object: Object{Stop: q.Stop}}
	}
	session := local.NewSession()
	session.Label = fmt.Sprintf("soak (seed %d)", s.Seed)
	session.Options = runner.Options{Patience: s.Harness.Patience, QuietTime: s.Harness.Patience}
	err := session.Guard(ctx, func(ctx context.Context) error {
		if err := session.Open(ctx, spec.TF2); err != nil {
			return err
		}
		if wrong, err := r.Run(ctx, session, soak.Queue{Put: q.Put, Get: q.Get}); err != nil {
			return err
		} else if wrong != "" {
			return soakFailure(fmt.Sprintf("in a soak with %v, %s", r, wrong))
		}
		return session.Close()
	})
	if fault, ok := errors.AsType[*runner.Fault](err); ok && s.Excuses(fault) {
		return nil
	} else if ok {
		return soakFailure(fmt.Sprintf("in a soak with %v, %v\n\n%s\n", r, fault, fault.Stacks()))
	}
	return err
}
