package script

import (
	"slices"

	"github.com/sluice/sluice/spec/history"
)

// InReturnOrder is FromHistory with each call as late as it can have arrived:
// just before its return, its cancel or the next idle.
func InReturnOrder(h *history.History) Script {
	var events, pending []history.Event
	for _, e := range h.Events {
		switch i := slices.IndexFunc(pending, func(call history.Event) bool { return call.ID == e.ID }); {
		case e.Kind == history.Call:
			pending = append(pending, e)
		case e.Kind == history.Idle:
			events, pending = append(events, pending...), nil
		case i >= 0:
			events = append(events, pending[i], e)
			pending = slices.Delete(pending, i, i+1)
		default:
			events = append(events, e)
		}
	}
	return FromHistory(&history.History{Header: h.Header, Events: append(events, pending...)})
}

// Serial returns two stepped scripts with the steps of s. The clients of a burst take
// their turns from first to last in one, and from last to first in the other.
func (s Script) Serial() []Script {
	s.Scheduled = false
	inTurn := func(order func([][]Step)) Script {
		serial := s
		serial.Bursts = nil
		for _, burst := range s.Bursts {
			clients := burst.Clients()
			order(clients)
			for _, step := range slices.Concat(clients...) {
				serial.Bursts = append(serial.Bursts, Burst{step})
			}
		}
		return serial
	}
	return []Script{inTurn(func([][]Step) {}), inTurn(slices.Reverse)}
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
		for shorter := range c.singleCuts {
			if shorter = shorter.pruned().renumbered(); len(shorter.Bursts) > 0 && shorter.Calls() < s.Calls() && fails(shorter) {
				return true
			}
		}
	}
	return false
}
