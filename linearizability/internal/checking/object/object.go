// Package object judges the history of a blocking object by a [blocking.Model],
// with porcupine.
package object

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/budget"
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
	Judge(ctx context.Context, h *history.History, memory int64) (legal bool, err error)

	// Explain says what is wrong with an illegal history.
	Explain(ctx context.Context, h *history.History, memory int64) Fault

	// Hint names a nearby model under which a failing history would be none, or is "".
	Hint(context.Context, *history.History) string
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

	// Shortcut, if set, returns a model that gives the same verdict on h, but sooner.
	Shortcut func(calls []*blocking.Call) blocking.Model[S]
}

func (c Of[S]) search(ctx context.Context, h *history.History, memory int64, shortcut bool) *search[S] {
	s := &search[S]{Model: c.Model, budget: budget.New(ctx, math.MaxInt, memory), memory: memory, auditor: c.Audit}
	if s.index, s.stopped = read(h, c.Definition().Ops); shortcut && c.Shortcut != nil && s.stopped == nil {
		calls := make([]*blocking.Call, len(s.calls))
		for i, step := range s.calls {
			calls[i] = step.Call
		}
		s.Model = c.Shortcut(calls)
	}
	return s
}

// Judge implements [Checker].
func (c Of[S]) Judge(ctx context.Context, h *history.History, memory int64) (legal bool, err error) {
	s := c.search(ctx, h, memory, true)
	if s.stopped != nil {
		return false, s.stopped
	}
	// An audit is slow. A short history is enough to show most faults of a model.
	s.audit = c.Audit != nil && len(s.calls) <= 8
	if legal = s.run(); !legal && s.stopped == nil && c.Audit != nil && !s.audit {
		s.audit = true
		s.run()
	}
	return legal, s.stopped
}

// Explain implements [Checker].
func (c Of[S]) Explain(ctx context.Context, h *history.History, memory int64) Fault {
	for _, shortcut := range []bool{false, true} {
		if f := c.search(ctx, h, memory, shortcut).explain(); f != nil {
			return *f
		}
	}
	return Fault{Event: len(h.Events) - 1, Summary: "no order of the calls explains this history"}
}

// Hint implements [Checker].
func (Of[S]) Hint(context.Context, *history.History) string { return "" }

// Impossible returns an error if the call at fault in an illegal history is of an op
// that the model never lets succeed: not in any state that the given histories
// reach, with the outcomes that they show or with other small ones.
func (c Of[S]) Impossible(ctx context.Context, illegal *history.History, others []*history.History) error {
	fault := c.Explain(ctx, illegal, SmallMemory)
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
		c.Judge(ctx, h, SmallMemory)
	}
	if asked && !allowed && ctx.Err() == nil {
		return fmt.Errorf("%w: it never lets %s succeed, in any state and with any result that was tried (rule: %s)", ErrModel, op.Name, fault.Rule)
	}
	return nil
}
