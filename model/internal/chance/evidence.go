package chance

import (
	"slices"

	"github.com/sluice/sluice/model/internal/persistent"
	"github.com/sluice/sluice/spec/tensor"
)

// The limits of the search. A step is about the work of comparing one element.
const (
	maxSteps        = 1 << 24 // in one call of Observe
	maxAttemptSteps = 1 << 16 // in one attempt, when revising a guess
	maxCore         = 64      // observations
)

// An Answer says whether some generator explains the evidence.
type Answer int

// The answers. Only Unknown is given without proof.
const (
	Possible Answer = iota
	Impossible
	Unknown
)

// Evidence is what elements have been seen to be, along with samples that
// explain it. It is immutable, and the zero value is empty.
//
// Most often an observation has just one explanation, which is then settled for
// good. Where it has several, because a list holds equal elements or one
// shuffle feeds another, Evidence guesses, and thinks again only if a later
// observation does not fit.
type Evidence struct {
	seen    persistent.Table[persistent.Fingerprint, []tensor.Tensor] // by element
	settled choices                                                   // what the observations before pending force
	pending *observation                                              // from the first ambiguous one on, newest first
	guess   choices                                                   // settled, extended to explain pending too
}

type observation struct {
	element Element
	seen    []tensor.Tensor
	earlier *observation
}

// Fingerprint returns the fingerprint of the observations. The guess is no part
// of it, because it affects only how soon an answer is found.
func (ev Evidence) Fingerprint() persistent.Fingerprint { return ev.seen.Fingerprint() }

// Observe adds that e was seen to have the given components. The new evidence
// is of use only if the answer is Possible.
func (ev Evidence) Observe(e Element, seen []tensor.Tensor) (Evidence, Answer) {
	answer := ev.observe(&search{steps: maxSteps}, e, seen)
	return ev, answer
}

func (ev *Evidence) observe(s *search, e Element, seen []tensor.Tensor) Answer {
	if e.origin == nil {
		return possibleIf(equal(e.Components, seen))
	}
	if rows, ok := e.origin.(batch); ok {
		if !rows.fits(seen) {
			return Impossible
		}
		for i, row := range rows {
			if answer := ev.observe(s, row, rowOf(seen, i)); answer != Possible {
				return answer
			}
		}
		return Possible
	}
	if before, ok := ev.seen.Get(e.fingerprint); ok {
		return possibleIf(equal(before, seen))
	}
	var value persistent.Fingerprint
	for _, t := range seen {
		value = value.Then(persistent.FingerprintOf(t.Hash()))
	}
	ev.seen = ev.seen.Set(e.fingerprint, seen, value)

	// While all is settled, look for a second explanation too: if there is
	// none, this observation is settled as well.
	var found []choices
	s.explain(ev.guess, e, seen, func(c choices) bool {
		found = append(found, c)
		return len(found) == 2 || ev.pending != nil
	})
	switch {
	case s.gaveUp:
		return Unknown
	case len(found) == 0 && ev.pending == nil:
		return Impossible
	case len(found) == 1 && ev.pending == nil:
		ev.settled, ev.guess = found[0], found[0]
		return Possible
	}
	ev.pending = &observation{e, seen, ev.pending}
	if len(found) == 0 {
		return ev.revise(s)
	}
	ev.guess = found[0]
	return Possible
}

// revise looks for a new guess, now that the newest observation does not fit
// the old one.
//
// To backtrack through all the observations would take for ever, and most have
// no part in the conflict. So it backtracks through a core of them, and gives
// the rest their first explanation. One that has none joins the core. If even
// the core has no explanation, the whole has none.
func (ev *Evidence) revise(s *search) Answer {
	var all, alike []*observation
	for o := ev.pending; o != nil; o = o.earlier {
		all = append(all, o)
		if equal(o.seen, ev.pending.seen) {
			alike = append(alike, o)
		}
	}
	s.spend(len(all))
	slices.Reverse(all)

	// A duplicate shows soonest among the observations of the same value.
	if _, answer := s.attempt(ev.settled, alike); answer == Impossible {
		return Impossible
	}
	core := []*observation{ev.pending}
	for range maxCore {
		guess, answer := s.attempt(ev.settled, core)
		if answer != Possible {
			return answer
		}
		misfit := slices.IndexFunc(all, func(o *observation) bool {
			guess, answer = s.attempt(guess, []*observation{o})
			return answer != Possible
		})
		if misfit < 0 {
			ev.guess = guess
			return Possible
		}
		if answer == Unknown {
			break
		}
		core = slices.Insert(core, 0, all[misfit])
	}
	return Unknown
}

// attempt extends c to explain all the observations, within maxAttemptSteps.
func (s *search) attempt(c choices, all []*observation) (choices, Answer) {
	allowance := min(s.steps, maxAttemptSteps)
	part, answer := search{steps: allowance}, Impossible
	part.explainEach(c, len(all),
		func(i int) (Element, []tensor.Tensor) { return all[i].element, all[i].seen },
		func(found choices) bool {
			c, answer = found, Possible
			return true
		})
	s.spend(allowance - part.steps)
	if part.gaveUp {
		return c, Unknown
	}
	return c, answer
}

func possibleIf(ok bool) Answer {
	if ok {
		return Possible
	}
	return Impossible
}

func equal(a, b []tensor.Tensor) bool { return slices.EqualFunc(a, b, tensor.Tensor.Equal) }
