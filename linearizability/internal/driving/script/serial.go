package script

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// InReturnOrder is FromHistory with each call as late as it can have arrived:
// just before its return, its cancel or the next idle.
func InReturnOrder(h *history.History) Script {
	latest := map[spec.ID]int{}
	var pending []spec.ID
	events := slices.Clone(h.Events)
	for i, e := range events {
		events[i].Line = i
		switch _, placed := latest[e.ID]; {
		case e.Kind == history.Call:
			pending = append(pending, e.ID)
		case e.Kind == history.Idle:
			for _, id := range pending {
				latest[id] = cmp.Or(latest[id], i)
			}
			pending = nil
		case !placed:
			latest[e.ID] = i
		}
	}
	place := func(e history.Event) int {
		if e.Kind == history.Call {
			return cmp.Or(latest[e.ID], len(events))
		}
		return e.Line
	}
	slices.SortStableFunc(events, func(a, b history.Event) int { return cmp.Compare(place(a), place(b)) })
	return FromHistory(&history.History{Header: h.Header, Events: events})
}

// Gather looks for a script with fewer calls that fails once a lone step of s has
// joined the last race: a step that only sets the scene for a window can often
// open that window itself. It reports whether fails has accepted one, as the last.
func Gather(s Script, fails func(Script) bool) bool {
	race := len(s.Bursts) - 1
	for race >= 0 && len(s.Bursts[race]) == 1 {
		race--
	}
	for i := race - 1; i > 0; i-- {
		joined, c := s.Bursts[i][0], s
		if len(s.Bursts[i]) > 1 {
			continue
		}
		joined.Client = -1 // unlike any other, until the script is renumbered
		c.Bursts = slices.Concat(s.Bursts[:i], s.Bursts[i+1:race], []Burst{append(Burst{joined}, s.Bursts[race]...)}, s.Bursts[race+1:])
		for shorter := range c.singleCuts() {
			if shorter = shorter.pruned().renumbered(); len(shorter.Bursts) > 0 && shorter.Calls() < s.Calls() && fails(shorter) {
				return true
			}
		}
	}
	return false
}
