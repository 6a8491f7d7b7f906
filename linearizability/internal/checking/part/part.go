// Package part splits a history into parts that share nothing, and turns each
// into the steps that a search has to put in order.
//
// Time here is the index of an event in its history.
package part

import (
	"math"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// Never is the time of an event that the history does not have.
const Never = math.MaxInt32

// A Part is all the calls on one queue, or on one group of datasets, iterators
// and checkpoints, or on one counter; or else a single call on optionals. A
// history is legal if and only if each of its parts is.
type Part struct {
	Dialect spec.Dialect
	Calls   []*Call // in the order that they were called
	Idles   []Idle  // those that say something new about this part

	// Entangled says that calls on different iterators overlap while sharing a
	// seed generator. TensorFlow interleaves their draws, and the model does not.
	Entangled bool
}

// IsQueue reports whether the calls are on a queue.
func (p *Part) IsQueue() bool { return p.Calls[0].Op.Makes() == spec.Queue }

// A Call is a call with all that the history says about it.
type Call struct {
	*spec.Call
	Index        int          // in the part's Calls
	Client       int          // only for pictures
	PreCancelled bool         // it started already cancelled
	Seen         *spec.Result // nil if it never returned

	Called, Cancelled, Returned int // when, or Never
	ArrivesBy, CancelledBy      int // the first return or idle after Called, and after Cancelled
}

// An Idle is a moment at which all of a part's open calls are parked.
type Idle struct{ At, Open int }

// Split returns the parts of a well-formed history, in order of first call.
func Split(h *history.History) []*Part {
	calls, makers, callAt := collect(h)
	var parts []*Part
	partOf := make([]*progress, len(calls))
	groups := group(calls, makers)
	sizes := make([]int32, len(calls))
	for i := range calls {
		sizes[groups.find(i)]++
	}
	for i := range calls {
		first := groups.find(i)
		if first == i {
			partOf[i] = &progress{Part: &Part{Dialect: h.Dialect, Calls: make([]*Call, 0, sizes[i])}}
			parts = append(parts, partOf[i].Part)
		}
		partOf[i] = partOf[first]
		calls[i].Index = len(partOf[i].Calls)
		partOf[i].Calls = append(partOf[i].Calls, &calls[i])
	}
	placeIdles(h, callAt, partOf)
	for _, p := range parts {
		p.Entangled = !p.IsQueue() && entangled(p)
	}
	return parts
}

// Calls returns what a well-formed history says about each call, in the order in
// which they were made.
func Calls(h *history.History) []Call {
	calls, _, _ := collect(h)
	return calls
}

// collect gathers what the history says about each call. It also returns
// indexes into calls: for each call that makes a resource, and for each event,
// where -1 stands for one that concerns no open call.
func collect(h *history.History) (calls []Call, makers map[spec.ID]int, callAt []int32) {
	n := 0
	for i := range h.Events {
		if h.Events[i].Kind == history.Call {
			n++
		}
	}
	calls, makers, callAt = make([]Call, 0, n), map[spec.ID]int{}, make([]int32, len(h.Events))
	open := map[spec.ID]int{}
	var untilIdle []*int // deadlines of cancels that the next idle sets, if no return has
	settled := 0         // calls before this one have their ArrivesBy
	for at := range h.Events {
		e := &h.Events[at]
		i, isOpen := open[e.ID]
		switch {
		case e.Kind == history.Idle:
			for _, deadline := range untilIdle {
				*deadline = min(*deadline, at)
			}
			for ; settled < len(calls); settled++ {
				calls[settled].ArrivesBy = min(calls[settled].ArrivesBy, at)
			}
			i, untilIdle = -1, untilIdle[:0]
		case e.Kind == history.Call:
			i = len(calls)
			if open[e.ID] = i; e.Call.Op.Makes() != "" {
				makers[e.ID] = i
			}
			calls = append(calls, Call{
				Call: e.Call, Client: e.Client, PreCancelled: e.Cancelled,
				Called: at, Cancelled: Never, Returned: Never, ArrivesBy: Never, CancelledBy: Never,
			})
		case !isOpen:
			i = -1
		case e.Kind == history.Return:
			c := &calls[i]
			c.Seen, c.Returned = &e.Result, at
			c.ArrivesBy, c.CancelledBy = min(c.ArrivesBy, at), min(c.CancelledBy, at)
			delete(open, e.ID)
		case calls[i].Cancelled == Never && !calls[i].PreCancelled:
			calls[i].Cancelled = at
			untilIdle = append(untilIdle, &calls[i].CancelledBy)
		}
		callAt[at] = int32(i)
	}
	return calls, makers, callAt
}

type progress struct {
	*Part
	open    int
	touched bool // since the last idle
}

// placeIdles gives each idle to the parts for which it is news: those with an
// open call, and an event since the idle before.
func placeIdles(h *history.History, callAt []int32, partOf []*progress) {
	var touched []*progress
	for at := range h.Events {
		e := &h.Events[at]
		if e.Kind == history.Idle {
			for _, p := range touched {
				if p.touched = false; p.open > 0 {
					p.Idles = append(p.Idles, Idle{At: at, Open: p.open})
				}
			}
			touched = touched[:0]
		}
		if callAt[at] < 0 {
			continue
		}
		p := partOf[callAt[at]]
		switch e.Kind {
		case history.Call:
			p.open++
		case history.Return:
			p.open--
		}
		if !p.touched {
			p.touched, touched = true, append(touched, p)
		}
	}
}

// Before returns p as it would be had the history stopped just before time end.
func (p *Part) Before(end int) *Part {
	cut := &Part{Dialect: p.Dialect, Entangled: p.Entangled}
	for _, c := range p.Calls {
		if c.Called >= end {
			break
		}
		c := *c
		for _, t := range []*int{&c.Cancelled, &c.Returned, &c.ArrivesBy, &c.CancelledBy} {
			if *t >= end {
				*t = Never
			}
		}
		if c.Returned == Never {
			c.Seen = nil
		}
		cut.Calls = append(cut.Calls, &c)
	}
	for _, idle := range p.Idles {
		if idle.At < end {
			cut.Idles = append(cut.Idles, idle)
		}
	}
	return cut
}
