package part

import (
	"cmp"
	"slices"
)

// A Kind is a kind of step.
type Kind uint8

const (
	// Arrive and Cancel change the state, at some moment in their window.
	Arrive Kind = iota
	Cancel
	// Return and Rest check the state, at the moment of a return or an idle.
	Return
	Rest
	// End comes after everything else, and runs any flush that is still owed.
	End
)

// A Step is one thing that has to be given a place in the order: after every
// step whose To is below its From.
type Step struct {
	Kind     Kind
	From, To int
	Call     *Call // nil for Rest and End
	Open     int   // Rest: how many calls must be parked
}

// Steps returns the steps of p, ordered by From. The last one is End.
func (p *Part) Steps() []Step {
	// A window closes just before the return or idle that bounds it.
	steps := make([]Step, 0, 2*len(p.Calls)+len(p.Idles)+1)
	for _, c := range p.Calls {
		steps = append(steps, Step{Kind: Arrive, From: c.Called, To: c.ArrivesBy - 1, Call: c})
		if c.Cancelled != Never {
			steps = append(steps, Step{Kind: Cancel, From: c.Cancelled, To: c.CancelledBy - 1, Call: c})
		}
		if c.Returned != Never {
			steps = append(steps, Step{Kind: Return, From: c.Returned, To: c.Returned, Call: c})
		}
	}
	for _, idle := range p.Idles {
		steps = append(steps, Step{Kind: Rest, From: idle.At, To: idle.At, Open: idle.Open})
	}
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(a.From, b.From) })
	return append(steps, Step{Kind: End, From: Never, To: Never})
}
