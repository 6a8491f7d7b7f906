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
