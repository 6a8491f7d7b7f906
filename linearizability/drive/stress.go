package drive

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// StressConfig says what to run, and for how long.
type StressConfig struct {
	// Seed fixes the workloads for one version of sluice. How their races come
	// out is up to the scheduler.
	Seed uint64

	// The run stops at the first of these limits that is not zero, at the first
	// failure, or when its context ends.
	Histories int
	Duration  time.Duration

	// Ops narrows the workloads. Nil means all that the target supports. If the
	// list has the maker of a resource but no op that uses one, or the other way
	// round, all of those are added: FIFOQueue alone means it and every queue op.
	Ops []spec.Op

	// Dialects are taken in turn. Nil means all that the target supports.
	Dialects []spec.Dialect

	// Plain keeps each queue workload to valid calls on one queue of int64
	// scalars, for a target that checks no arguments and shares nothing by name.
	Plain bool

	// Atomic and AnyOrder are those of [linearizability.Options].
	Atomic, AnyOrder bool

	// Promises and Capacities are for an adapter that offers an ordinary queue, with
	// the op "Put" or "TryPut". Promises are named as in a history's header, and the
	// capacities to try are by default 1, 2, 3, 4, 7 and 64.
	Promises   string
	Capacities []int

	// Progress, if set, is called after each history. It is called once more if
	// one fails, with Failure set, before that is shrunk. It must not keep the
	// summary's map.
	Progress func(Summary)
}

// A Summary says what a stress run did.
type Summary struct {
	Histories int // all that were judged
	Racing    int // of those, the ones in which calls overlapped
	Undecided int // of those, the ones that the checker gave up on
	Calls     int
	Elapsed   time.Duration // without the time for shrinking

	// Situations counts the histories that reached each of the corners where
	// bugs tend to be, such as "cancel racing completion". The names are for
	// people, and may change.
	Situations map[string]int

	Failure *Failure // nil if there was none

	// Unfinished is the history that was under way if an error ended the run,
	// such as the one in which an adapter died.
	Unfinished *history.History
}

// Doubt returns nil if a run with no failure has tested enough for a pass, and otherwise
// says why it has not. The rule is that of package conformance.
func (s Summary) Doubt() error {
	return (&harness.Tally{Legal: s.Histories - s.Undecided, Undecided: s.Undecided}).Doubt()
}

// A Failure is a history that is illegal, or in which the subject panicked or hung.
type Failure struct {
	// History is as short as shrinking could get it, and is one that the target
	// really produced.
	History *history.History

	// Report explains it. Print it with [linearizability.WriteText].
	Report linearizability.Report

	// Want is the same steps with the model's results, if the failure needs no
	// race. [Replay] of it fails until the bug is mended. An ordinary queue has no
	// one right result, and History itself serves for that.
	Want *history.History
}

// shrinkTime bounds the search for a smaller failure.
const shrinkTime = 30 * time.Second

// grace is how long the checker may go on with the last history when the time is up.
const grace = 500 * time.Millisecond

// Stress runs generated workloads on the target and checks their histories. Three
// in four have clients that race, and the rest are stepped. One in sixteen is wide,
// with a larger queue, a crowd of waiters or a long backlog. One that the checker
// gives up on, or is still busy with shortly after the duration, is counted as undecided.
// While it gives up on too many wide ones, those are stepped, as in package conformance.
//
// The end of ctx stops the run, or the shrinking, and is an error only if an
// adapter had stopped answering. The summary is valid even with an error.
func Stress(ctx context.Context, t *Target, cfg StressConfig) (Summary, error) {
	sum := Summary{Situations: map[string]int{}}
	tester, generator, err := t.plan(cfg)
	if err != nil {
		return sum, err
	}
	progress := func() {
		if cfg.Progress != nil {
			cfg.Progress(sum)
		}
	}
	if cfg.Duration > 0 {
		defer tester.Within(cfg.Duration + grace)()
	}
	var wide harness.Tally
	start := time.Now()
	for (cfg.Histories == 0 || sum.Histories < cfg.Histories) && (cfg.Duration == 0 || sum.Elapsed < cfg.Duration) {
		n := sum.Histories
		choices := rand.New(rand.NewPCG(cfg.Seed, uint64(n))).IntN
		style := workload.Style{Racing: choices(4) > 0, Wide: n%16 == 15 && !t.opaque}
		if style.Wide && !wide.KeepsUp() {
			style.Racing = false
		}
		s := generator(n).Generate(choices, style)
		s.Name = fmt.Sprintf("stress-%d-%d", cfg.Seed, n+1)

		trial, err := tester.Try(ctx, s)
		sum.Elapsed = time.Since(start)
		if err == nil && trial.Failed() && len(trial.History.Events) == 0 {
			err = trial.Fault // no subject was made
		}
		if err != nil && errors.Is(err, ctx.Err()) {
			return sum, nil
		} else if err != nil {
			sum.Unfinished = trial.History
			return sum, err
		}
		if sum.count(trial); style.Wide {
			wide.Count(trial)
		}
		progress()
		if trial.Failed() {
			sum.Failure = &Failure{History: trial.History, Report: tester.Report(ctx, trial)}
			progress()
			if trial, err = tester.Shrink(ctx, trial, shrinkTime); !trial.Failed() {
				sum.Failure, sum.Unfinished, sum.Undecided = nil, trial.History, sum.Undecided+1
				return sum, err
			}
			sum.Failure = &Failure{History: trial.History, Report: tester.Report(ctx, trial)}
			if trial.Script.Stepped() && trial.Script.Object == nil {
				sum.Failure.Want = script.Expect(trial.Script)
			}
			return sum, err
		}
	}
	return sum, nil
}

// plan returns the harness of a run, and the generator for its nth script.
func (t *Target) plan(cfg StressConfig) (*harness.Harness, func(n int) workload.Generator, error) {
	if cfg.Histories < 0 || cfg.Duration < 0 {
		return nil, nil, errors.New("the number of histories and the duration cannot be negative")
	} else if t.harness.Target == nil {
		return nil, nil, errNoSubject
	}
	if t.hasQueue() && (cfg.Ops == nil || len(workload.Families(t.support.Ops)) == 0) {
		tester, err := t.harnessForQueue(cfg.Promises, cfg.Capacities)
		return tester, func(int) workload.Generator { return workload.Object{Definition: tester.Usage} }, err
	} else if cfg.Promises != "" || cfg.Capacities != nil {
		return nil, nil, fmt.Errorf("%w: promises and capacities are for an adapter of an ordinary queue, which offers New, Put and Get", ErrNothingToRun)
	}
	ops, dialects, err := t.choose(cfg)
	if err != nil {
		return nil, nil, err
	}
	tester := t.harnessFor(linearizability.Options{Atomic: cfg.Atomic, AnyOrder: cfg.AnyOrder})
	return tester, func(n int) workload.Generator {
		return workload.Config{Dialect: dialects[n%len(dialects)], Ops: ops, Plain: cfg.Plain, AnyOrder: cfg.AnyOrder}
	}, nil
}

// choose returns the ops and dialects of a run.
func (t *Target) choose(cfg StressConfig) (ops []spec.Op, dialects []spec.Dialect, err error) {
	for _, d := range cfg.Dialects {
		if !slices.Contains(t.support.Dialects, d) {
			return nil, nil, fmt.Errorf("%w: the implementation lacks dialect %v", ErrNothingToRun, d)
		}
	}
	if dialects = cfg.Dialects; len(dialects) == 0 {
		dialects = t.support.Dialects
	}
	if len(dialects) == 0 {
		return nil, nil, fmt.Errorf("%w: the implementation supports no dialect", ErrNothingToRun)
	}
	ops = slices.DeleteFunc(completed(cfg.Ops, t.support.Ops), func(op spec.Op) bool { return !t.has(op) })
	if len(workload.Families(ops)) == 0 {
		return nil, nil, fmt.Errorf("%w: no workload can be made of the ops that are both asked for and supported, %v", ErrNothingToRun, ops)
	}
	return ops, dialects, nil
}

// ErrNothingToRun says that no workload fits both the target and the request. A
// workload needs a queue with an enqueue and a dequeue, a dataset with
// MakeIterator and a read, Variable with ObtainNext, or an op on optionals.
var ErrNothingToRun = errors.New("nothing to run")

// completed returns the ops, with all those on offer of each role that they cannot
// do without and have none of. Nil means all on offer.
func completed(ops, offer []spec.Op) []spec.Op {
	if ops == nil {
		return slices.Clone(offer)
	}
	makes := func(r spec.Resource) func(spec.Op) bool {
		return func(op spec.Op) bool { return op.Makes() == r && op.On() != r }
	}
	uses := func(r spec.Resource) func(spec.Op) bool {
		return func(op spec.Op) bool { return op.On() == r }
	}
	is := func(some ...spec.Op) func(spec.Op) bool {
		return func(op spec.Op) bool { return slices.Contains(some, op) }
	}
	asked := ops
	ops = slices.Clone(ops)
	need := func(has, role func(spec.Op) bool) {
		if slices.ContainsFunc(asked, has) && !slices.ContainsFunc(ops, role) {
			ops = append(ops, slices.DeleteFunc(slices.Clone(offer), func(op spec.Op) bool { return !role(op) })...)
		}
	}
	for _, r := range []spec.Resource{spec.Queue, spec.Counter} {
		need(makes(r), uses(r))
		need(uses(r), makes(r))
	}
	ofData := func(op spec.Op) bool {
		return op.Makes() == spec.Dataset || op.On() == spec.Dataset || op.On() == spec.Iterator
	}
	need(ofData, makes(spec.Dataset))
	need(ofData, is(spec.MakeIterator))
	need(ofData, uses(spec.Iterator))
	return ops
}

func (s *Summary) count(t harness.Trial) {
	h := t.History
	s.Histories++
	if !h.Stepped() {
		s.Racing++
	}
	if t.Verdict == linearizability.Undecided && !t.Failed() {
		s.Undecided++
	}
	s.Calls += script.FromHistory(h).Calls()
	if h.Object != "" {
		return
	}
	for _, situation := range workload.Situations(h) {
		s.Situations[string(situation)]++
	}
}
