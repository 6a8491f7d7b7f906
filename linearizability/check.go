// Package linearizability judges histories: could a correct implementation have
// produced this one?
//
//	report, err := linearizability.Check(ctx, h, linearizability.Options{})
//
// One atomic step per call, the textbook condition, is wrong for these ops,
// because batches move piece by piece and cancelled calls leave effects. A
// history is legal when its arrivals, cancellations and flushes can be put in
// one order such that:
//
//  1. each call arrives between its call line and the first of its return and
//     the next idle;
//  2. each cancellation takes effect after its line and before the next idle,
//     unless the call has ended by then;
//  3. at each return the model has ended that call with that result;
//  4. at each idle no flush is owed, and every open call is parked in the model.
//
// The last rule catches lost wake-ups and lost cancellations. A call that is
// open when the history stops may have had any effect that the model allows, or
// none. docs/correctness.md has the whole story.
//
// The history of an ordinary queue is judged by the promises in its header instead.
//
// Running out of time or memory is a verdict of its own, [Undecided], which is
// never a pass. Run the checker outside any synctest bubble, where time passes.
//
// A [Recorder] makes histories. Package conformance does all of this in one call.
package linearizability

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sluice/sluice/linearizability/internal/checking/decide"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// The limits that a zero in [Options] stands for.
const (
	DefaultTimeout     = 10 * time.Second
	DefaultMemoryLimit = 512 << 20
)

// Options selects the condition and the limits. The zero value is the condition
// that TensorFlow meets.
type Options struct {
	// Atomic demands that every step flush at once. By default a flush may come
	// later than the step that owes it, as it does in TensorFlow.
	Atomic bool
	// AnyOrder lets seeded shuffles and equal priorities come out in any order,
	// for an implementation with another generator or another heap.
	AnyOrder bool
	// Timeout bounds the search for a verdict.
	Timeout time.Duration
	// MemoryLimit bounds the search's own states, in bytes, by an estimate.
	MemoryLimit int64
	// Object judges the history of a blocking object, in place of the model that its
	// header names. Only packages conformance and drive set it.
	Object object.Checker
}

func (o Options) rules() machine.Rules { return machine.Rules{Atomic: o.Atomic, AnyOrder: o.AnyOrder} }

func (o Options) memory() int64 { return cmp.Or(o.MemoryLimit, DefaultMemoryLimit) }

func (o Options) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(o.Timeout, DefaultTimeout)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the search reached its time limit of %v, which --timeout raises", timeout))
}

// A Verdict is the checker's answer. The zero value is Undecided.
type Verdict int

const (
	// Undecided says that the checker could not tell. It is not a pass.
	Undecided Verdict = iota
	// Legal says that some order of steps explains the history.
	Legal
	// Illegal says that none does.
	Illegal
)

// String returns "undecided", "legal" or "illegal".
func (v Verdict) String() string {
	switch v {
	case Legal:
		return "legal"
	case Illegal:
		return "illegal"
	}
	return "undecided"
}

// A Report is a verdict with its grounds.
type Report struct {
	Verdict   Verdict
	Reason    string     // why it is undecided
	Violation *Violation // why it is illegal; Judge leaves it nil
}

// A Violation is the place where a history goes wrong. Its texts are for
// people, and their wording may change.
type Violation struct {
	Event   int       // the offending return or idle, as an index in Events
	Line    int       // and as a line
	Call    spec.ID   // the call at fault
	Related []spec.ID // other calls that show the fault

	Got        *spec.Result // how the call ended; nil if it had not
	Want       *spec.Result // a way that the model ends it; nil if it does not, or none can be named
	WantParked bool         // the model keeps it parked

	Summary string // what went wrong, in a sentence
	State   string // the model's state just before
	Rule    string // the rule that was broken
	Hint    string // for an ordinary queue: the promises under which this would be no failure
	Stack   string // of a call that panicked or hung; only package drive sets it

	// A history that is too long or too wide for porcupine is found illegal by a shortcut. Proof then says
	// on which lines porcupine and the model have confirmed that, or, with Unconfirmed, that they could not.
	Proof       string
	Unconfirmed bool
}

// Check judges h and, if it is illegal, explains and confirms that. Each may take as
// long again as the timeout. The only error is a malformed history; if ctx ends,
// the verdict is undecided.
func Check(ctx context.Context, h *history.History, opts Options) (Report, error) {
	if err := h.Validate(); err != nil {
		return Report{}, err
	}
	return pack(h).Check(ctx, opts)
}

// Judge is [Check] without the cost of an explanation.
func Judge(ctx context.Context, h *history.History, opts Options) (Report, error) {
	if err := h.Validate(); err != nil {
		return Report{}, err
	}
	report, _, err := pack(h).judge(ctx, opts)
	return report, err
}

// A culprit is an illegal part.
type culprit struct {
	part   *part.Part
	answer decide.Answer
}

// judge gives the verdict, and the culprit if the calls are TensorFlow's.
func (p *Packed) judge(ctx context.Context, opts Options) (Report, culprit, error) {
	if p.log.Object != "" {
		report, err := judgeObject(ctx, p.log, opts)
		return report, culprit{}, err
	}
	report, c := judgeParts(ctx, p.parts(), opts)
	return report, c, nil
}

func judgeParts(ctx context.Context, parts []*part.Part, opts Options) (Report, culprit) {
	ctx, cancel := opts.withTimeout(ctx)
	defer cancel()

	// A hard part must not use up the time in which an easy one would be found
	// illegal, so with several parts the hard ones wait until the end.
	report := Report{Verdict: Legal}
	for _, rounds := range []int{min(len(parts)-1, 1), 0} {
		var hard []*part.Part
		for _, p := range parts {
			answer, err := decide.Part(ctx, p, decide.Config{Rules: opts.rules(), Memory: opts.memory(), Rounds: rounds})
			switch {
			case err == decide.ErrHard:
				hard = append(hard, p)
			case err != nil:
				report = Report{Reason: cmp.Or(report.Reason, err.Error())}
			case !answer.Legal:
				return Report{Verdict: Illegal}, culprit{p, answer}
			}
		}
		parts = hard
	}
	return report, culprit{}
}
