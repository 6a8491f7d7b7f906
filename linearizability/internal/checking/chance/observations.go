package chance

import (
	"slices"

	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/tensor"
)

// The limits of the search. A step is about the work of comparing one element.
const (
	maxSteps        = 1 << 24 // for the element that one call gives
	maxAttemptSteps = 1 << 16 // in one attempt, when revising a guess
	maxCore         = 64      // observations
)

// A verdict says whether some generator explains the observations.
type verdict int

// The verdicts. Only undecided is given without proof.
const (
	possible verdict = iota
	impossible
	undecided
)

// observations are what elements have been seen to be, along with samples that
// explain it. A change to one copy leaves the others alone, and the zero value is empty.
//
// Most often an observation has just one explanation, which is then settled for
// good. Where it has several, because a list holds equal elements or one
// shuffle feeds another, add guesses, and thinks again only if a later
// observation does not fit.
type observations struct {
	seen    persistent.Map[persistent.Fingerprint, []tensor.Tensor] // by element
	settled choices                                                 // what the observations before pending force
	pending *observation                                            // from the first ambiguous one on, newest first
	guess   choices                                                 // settled, extended to explain pending too
}

type observation struct {
	element element
	seen    []tensor.Tensor
	earlier *observation
}

// add notes that e was seen to have the given components. Afterwards obs
// is of use only if the answer is possible.
func (obs *observations) add(s *search, e element, seen []tensor.Tensor) verdict {
	switch origin := originOf(e).(type) {
	case nil:
		return possibleIf(equal(e.Components, seen))
	case composite:
		share, ok := origin.split(seen)
		answer := possibleIf(ok)
		for i := 0; i < len(origin.parts) && answer == possible; i++ {
			answer = obs.add(s, origin.parts[i], share(i))
		}
		return answer
	}
	key := traceOf(e).fingerprint
	if before, ok := obs.seen.Get(key); ok {
		return possibleIf(equal(before, seen))
	}
	obs.seen = obs.seen.Set(key, seen)

	// While all is settled, look for a second explanation too: if there is
	// none, this observation is settled as well.
	var found []choices
	s.explain(obs.guess, e, seen, func(c choices) bool {
		found = append(found, c)
		return len(found) == 2 || obs.pending != nil
	})
	switch {
	case s.gaveUp:
		return undecided
	case len(found) == 0 && obs.pending == nil:
		return impossible
	case len(found) == 1 && obs.pending == nil:
		obs.settled, obs.guess = found[0], found[0]
		return possible
	}
	obs.pending = &observation{e, seen, obs.pending}
	if len(found) == 0 {
		return obs.revise(s)
	}
	obs.guess = found[0]
	return possible
}

// revise looks for a new guess, now that the newest observation does not fit
// the old one.
//
// To backtrack through all the observations would take for ever, and most have
// no part in the conflict. So it backtracks through a core of them, and gives
// the rest their first explanation. One that has none joins the core. If even
// the core has no explanation, the whole has none.
func (obs *observations) revise(s *search) verdict {
	var all, alike []*observation
	for o := obs.pending; o != nil; o = o.earlier {
		all = append(all, o)
		if equal(o.seen, obs.pending.seen) {
			alike = append(alike, o)
		}
	}
	s.spend(len(all))
	slices.Reverse(all)

	// A duplicate shows soonest among the observations of the same value.
	if _, answer := s.attempt(obs.settled, alike); answer == impossible {
		return impossible
	}
	core := []*observation{obs.pending}
	for range maxCore {
		guess, answer := s.attempt(obs.settled, core)
		if answer != possible {
			return answer
		}
		misfit := slices.IndexFunc(all, func(o *observation) bool {
			guess, answer = s.attempt(guess, []*observation{o})
			return answer != possible
		})
		if misfit < 0 {
			obs.guess = guess
			return possible
		}
		if answer == undecided {
			break
		}
		core = slices.Insert(core, 0, all[misfit])
	}
	return undecided
}

// attempt extends c to explain all the observations, within maxAttemptSteps.
func (s *search) attempt(c choices, all []*observation) (choices, verdict) {
	allowance := min(s.steps, maxAttemptSteps)
	part, answer := search{steps: allowance}, impossible
	part.explainEach(c, len(all),
		func(i int) (element, []tensor.Tensor) { return all[i].element, all[i].seen },
		func(found choices) bool {
			c, answer = found, possible
			return true
		})
	s.spend(allowance - part.steps)
	if part.gaveUp {
		return c, undecided
	}
	return c, answer
}

func possibleIf(ok bool) verdict {
	if ok {
		return possible
	}
	return impossible
}

func equal(a, b []tensor.Tensor) bool { return slices.EqualFunc(a, b, tensor.Tensor.Equal) }
