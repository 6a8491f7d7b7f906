package script

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// racingTries is how often a racing script is run before it is taken to pass.
const racingTries = 20

// Minimize starts from a script whose run gave the illegal history h, and looks
// for a smaller one, stepped if possible. It returns the best that it has when
// nothing more helps or ctx ends.
//
// The history that it returns is never edited. It is the shortest illegal prefix
// of one that run really gave for that script. Run may return nil for no history.
func Minimize(ctx context.Context, s Script, h *history.History, run func(Script) *history.History, illegal func(*history.History) bool) (Script, *history.History) {
	fails := func(c Script) bool {
		tries := racingTries
		if c.Stepped() {
			tries = 1
		}
		for ; tries > 0 && ctx.Err() == nil; tries-- {
			if got := run(c); got != nil && illegal(got) {
				s, h = c, got
				return true
			}
		}
		return false
	}
	// A bug that needs no race shows in one of the obvious serial orders.
	serialize := func() bool {
		prefix := Prefix(h, illegal)
		return fails(FromHistory(prefix)) || fails(inReturnOrder(prefix)) || fails(FromHistory(h))
	}

	serialize()
	Shrink(s, fails)
	if !s.Stepped() && serialize() {
		Shrink(s, fails)
	}
	return s, Prefix(h, illegal)
}

// Prefix returns the shortest illegal prefix of the illegal history h. Whatever
// follows an illegal prefix, the history stays illegal, so it can be bisected.
func Prefix(h *history.History, illegal func(*history.History) bool) *history.History {
	prefix := func(n int) *history.History { return &history.History{Header: h.Header, Events: h.Events[:n:n]} }
	return prefix(sort.Search(len(h.Events), func(n int) bool { return illegal(prefix(n)) }))
}

// inReturnOrder is FromHistory with each call as late as it can have arrived:
// just before its return, its cancel or the next idle.
func inReturnOrder(h *history.History) Script {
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
