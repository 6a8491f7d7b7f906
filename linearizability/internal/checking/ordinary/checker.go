package ordinary

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec/history"
)

// Checker returns the judge of a queue that makes these promises.
func (p Promises) Checker() object.Of[state] {
	states := &object.States[state]{Equal: state.equal, Hash: state.hash, Bytes: state.bytes}
	return object.Of[state]{Model: p.Model(), Promises: p.String(), Hint: p.hint, States: states, TakesOpenCalls: true, Shortcut: p.shortcut}
}

// CheckerOf returns the judge that a history's header asks for.
func CheckerOf(h history.Header) (object.Checker, error) {
	if h.Object != "queue" {
		return nil, fmt.Errorf("the model of the object %.60q is in a Go test, and only that can judge it", h.Object)
	}
	p, err := Parse(h.Promises)
	if err != nil {
		return nil, &history.Error{Err: err}
	}
	return p.Checker(), nil
}

// hint tries each promise in turn: taken back, or made in place of any that it
// contradicts. Failing that, it looks for one that forbids the history's calls.
func (p Promises) hint(ctx context.Context, log *part.Log) string {
	const mostEvents = 20_000 // since the history is judged some twenty times
	if log.Len() == 0 || log.Len() > mostEvents {
		return ""
	}
	is := func(legal bool, under Promises) bool {
		verdict, err := under.Checker().Judge(ctx, log, object.SmallMemory)
		return err == nil && verdict == legal
	}
	if !is(false, p) { // it has ended in a panic or a hang
		if other := p | LatePutForbidden; other.Validate() == nil && other.Checker().Definition().Misuse(log) != nil {
			return "these calls would not be made with LatePutForbidden"
		}
		return ""
	}
	var allow, forbid []string
	for i, name := range names {
		promise := Promises(1 << i)
		rest := p &^ promise
		for _, conflict := range conflicts {
			if conflict.set.has(promise) {
				rest &^= conflict.set
			}
		}
		other, words := rest|promise, "with "+name
		if p.has(promise) {
			rest, other, words = p, rest, "without "+name
		}
		if _, err := other.Capacities(object.Integers(log.Calls[0].Inputs)); err != nil || other.Validate() != nil {
			continue
		}
		if other.Checker().Definition().Misuse(log) != nil {
			forbid = append(forbid, words)
		} else if is(true, other) && is(false, rest) {
			allow = append(allow, words)
		}
	}
	switch {
	case allow != nil:
		return "this would be legal " + strings.Join(allow, ", or ")
	case forbid != nil:
		return "these calls would not be made " + strings.Join(forbid, ", or ")
	}
	return ""
}
