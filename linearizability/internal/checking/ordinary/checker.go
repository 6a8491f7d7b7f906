package ordinary

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/spec/history"
)

type checker struct {
	object.Of[state]
	promises Promises
}

// Checker returns the judge of a queue that makes these promises.
func (p Promises) Checker() object.Checker {
	return checker{object.Of[state]{Model: p.Model(), Shortcut: p.withHindsight}, p}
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

func (c checker) Definition() *object.Definition {
	d := c.Of.Definition()
	d.Promises = c.promises.String()
	return d
}

// Hint tries each promise in turn: made or taken back, and in place of any that it contradicts.
func (c checker) Hint(ctx context.Context, h *history.History) string {
	failsAnyway, _ := c.Judge(ctx, h, object.SmallMemory) // it is legal, but ends in a panic or a hang
	var legal, unmade []string
	for i, name := range names {
		promise := Promises(1 << i)
		other, word := c.promises^promise, "with "
		if c.promises.has(promise) {
			word = "without "
		}
		for _, conflict := range conflicts {
			if conflict.set.has(promise) && other.has(promise) {
				other &^= conflict.set &^ promise
			}
		}
		if other.Validate() != nil || len(h.Events) == 0 {
			continue
		}
		if _, err := other.Capacities(object.Integers(h.Events[0].Call.Inputs), nil); err != nil {
			continue
		}
		if other.Checker().Definition().Misuse(h) >= 0 {
			unmade = append(unmade, name)
		} else if ok, _ := other.Checker().Judge(ctx, h, object.SmallMemory); ok && !failsAnyway {
			legal = append(legal, word+name)
		}
	}
	var hints []string
	if legal != nil {
		hints = append(hints, "this would be legal "+strings.Join(legal, ", or "))
	}
	if unmade != nil {
		hints = append(hints, "these calls would not be made with "+strings.Join(unmade, " or "))
	}
	return strings.Join(hints, "; ")
}
