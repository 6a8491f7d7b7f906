// Package object judges the history of a blocking object by a [blocking.Model],
// with porcupine.
package object

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// ErrModel says that the model is at fault, and nothing is known about the subject.
var ErrModel = errors.New("the model is wrong")

// SmallMemory is enough for the search of nearly any generated history, and ends
// a hopeless one within a fraction of a second.
const SmallMemory = 32 << 20

// A Checker is a model with the type of its states put out of sight.
type Checker interface {
	// Definition returns all of the model that does not depend on its states.
	Definition() *Definition

	// Judge reports whether a well-formed history is legal. The error is a
	// [*history.Error] if the history does not fit the model, wraps [ErrModel], or
	// says why there is no verdict.
	Judge(ctx context.Context, log *part.Log, memory int64) (legal bool, err error)

	// Explain says what is wrong with an illegal history.
	Explain(ctx context.Context, log *part.Log, memory int64) Fault
}

// A Fault is the place where a history goes wrong.
type Fault struct {
	Event                int
	Call                 spec.ID
	Summary, State, Rule string
}

// Of is the [Checker] for a model, which must be valid.
type Of[S any] struct {
	blocking.Model[S]

	// Audit, if set, looks for faults of the model before a history is blamed or passed.
	Audit *Audit

	// The other fields are for a model that is sluice's own, and may be zero.

	// Promises and Hint are those of the [Definition].
	Promises string
	Hint     func(context.Context, *part.Log) string

	// States takes the place of [reflect.DeepEqual], and of a guess at their size.
	States *States[S]

	// TakesOpenCalls says that Step can be given a call that never returns, to which it
	// gives some effect that the call may have had.
	TakesOpenCalls bool

	// Shortcut looks at a history's calls, and returns a quicker way to the same verdict.
	Shortcut func(size int, calls iter.Seq[blocking.Call]) Shortcut[S]

	// SegmentSize is for tests; see [segmented.Search].
	SegmentSize int
}

// States are the functions on a model's states that a search needs.
type States[S any] struct {
	Equal func(a, b S) bool
	Hash  func(S) uint64
	Bytes func(S) int64 // what a state does not share with the one before it
}

// A Shortcut holds for one history.
type Shortcut[S any] struct {
	// Model may refuse a step that would only fail later.
	Model blocking.Model[S]

	// NotBefore returns a time before which a call that has succeeded cannot have had its effect.
	NotBefore func(blocking.Call) int

	// Thin says that the model needs only a few of a crowd of waiters. A call sleeps from its start
	// until it can have its effect, and is then active until it returns.
	//
	// Overlaps then has the calls that are active together with this one, and the oldest of each op that
	// sleeps when this one returns. A call that is made at most once, as Close is, is in every list
	// and has all in its own. For a call that fails after it was parked, there is no other.
	//
	// MayWait is asked about the oldest parked call of each op, and about each call at its first
	// idle, and its first after a cancel.
	Thin bool

	// OnlyCancelsFail says that the model lets no parked call fail, unless it has been cancelled.
	OnlyCancelsFail bool
}

// A way is how one search treats a history.
type way struct {
	until     int  // it looks only at earlier events
	hindsight bool // it uses the Shortcut's Model and NotBefore too
	open      bool // calls that never return may have an effect
}

func (c Of[S]) search(ctx context.Context, log *part.Log, memory int64, w way) *search[S] {
	s := &search[S]{Of: c, budget: budget.New(ctx, math.MaxInt, memory)}
	if s.index, s.budget.Err = read(log, w.until, c.Definition().Ops); s.budget.Err != nil {
		return s
	}
	var shortcut Shortcut[S]
	if c.Shortcut != nil {
		shortcut = c.Shortcut(s.size, s.views)
	}
	if c.Shortcut != nil && w.hindsight {
		s.Model = shortcut.Model
		for i := range s.calls {
			if call := &s.calls[i]; call.returned != never && !call.failed() {
				if time := shortcut.NotBefore(call.view()); time < int(call.returned) {
					call.wakes = max(call.wakes, int32(time))
				}
			}
		}
	}
	s.order(w.open, shortcut.OnlyCancelsFail)
	s.listParked(shortcut.Thin)
	s.listOverlaps(shortcut.Thin)
	return s
}

var errRunning = errors.New("calls are still running where the history stops, and the last results may be due to what they have done; " +
	"end it with an idle, or once every call has returned")

// Judge implements [Checker].
func (c Of[S]) Judge(ctx context.Context, log *part.Log, memory int64) (legal bool, err error) {
	if log.Len() == 1 && len(log.Calls) == 1 && log.Calls[0].Op == New {
		return true, nil // the object is still being made, so nothing can be wrong yet
	}
	legal, err = c.judge(ctx, log, memory, way{until: log.Len(), hindsight: true})
	if _, malformed := errors.AsType[*history.Error](err); legal || malformed || log.Settled == log.Len() {
		return legal, err
	}
	// Calls are running at the end, and have not all been without effect. What they have
	// done is not known, so only the history before them can be found illegal.
	if legal, err := c.judge(ctx, log, memory, way{until: log.Settled, hindsight: true}); !legal {
		return false, err
	}
	if c.TakesOpenCalls {
		legal, err = c.judge(ctx, log, memory, way{until: log.Len(), open: true})
	}
	if !legal && err == nil {
		err = errRunning
	}
	return legal, err
}

func (c Of[S]) judge(ctx context.Context, log *part.Log, memory int64, w way) (legal bool, err error) {
	s := c.search(ctx, log, memory, w)
	// An audit is slow. A short history is enough to show most faults of a model.
	s.audit = c.Audit != nil && len(s.calls) <= 8
	if legal = s.run(); !legal && s.budget.Err == nil && c.Audit != nil && !s.audit {
		s = c.search(ctx, log, memory, w)
		s.audit = true
		s.run()
	}
	return legal, budget.Reason(s.budget.Err, memory)
}

// Explain implements [Checker]. Hindsight hides elements that never come out, so it comes second.
func (c Of[S]) Explain(ctx context.Context, log *part.Log, memory int64) Fault {
	for _, hindsight := range []bool{false, true} {
		if f := c.search(ctx, log, memory, way{until: log.Settled, hindsight: hindsight}).explain(); f != nil {
			return *f
		}
	}
	return Fault{Event: log.Len() - 1, Summary: "no order of the calls explains this history"}
}

// Impossible returns an error if the call at fault in an illegal history is of an op
// that the model never lets succeed: not in any state that the given histories
// reach, with the outcomes that they show or with other small ones.
func (c Of[S]) Impossible(ctx context.Context, illegal *history.History, others []*history.History) error {
	fault := c.Explain(ctx, part.LogOf(illegal.Header, illegal.Events), SmallMemory)
	at := slices.IndexFunc(illegal.Events, func(e history.Event) bool { return e.Kind == history.Call && e.ID == fault.Call })
	if at < 0 {
		return nil
	}
	i := slices.IndexFunc(c.Ops, func(op blocking.Op[S]) bool { return op.Name == string(illegal.Events[at].Call.Op) })
	op, asked, allowed := c.Ops[i], false, false
	c.Ops, c.Audit = slices.Clone(c.Ops), nil
	for _, h := range append(others, illegal) {
		outcomes := [][]int{nil, {0}, {1}, {2}}
		for _, e := range h.Events {
			if e.Kind == history.Call && len(e.Call.Inputs) > 0 {
				outcomes = append(outcomes, Integers(e.Call.Inputs))
			}
		}
		c.Ops[i].Step = func(s S, call blocking.Call) (S, *blocking.Objection) {
			for _, results := range append(outcomes, call.Results) {
				other := call
				other.Results, other.Failed, asked = results, false, true
				if !allowed {
					_, allowed = tryStep(op, s, other)
				}
			}
			return op.Step(s, call)
		}
		c.Judge(ctx, part.LogOf(h.Header, h.Events), SmallMemory)
	}
	if asked && !allowed && ctx.Err() == nil {
		return fmt.Errorf("%w: it never lets %s succeed, in any state and with any result that was tried (rule: %s)", ErrModel, op.Name, fault.Rule)
	}
	return nil
}
