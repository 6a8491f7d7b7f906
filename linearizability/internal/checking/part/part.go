// Package part splits a history into parts that share nothing, and turns each
// into the steps that a search has to put in order.
//
// Time here is the index of an event in its history.
package part

import (
	"math"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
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
}

// IsQueue reports whether the calls are on a queue.
func (p *Part) IsQueue() bool { return p.Calls[0].Op.Makes() == spec.Queue }

// A Call is a call with all that the history says about it.
type Call struct {
	*Form
	ID     spec.ID
	Inputs []tensor.Tensor

	Index        int          // in the part's Calls
	Client       int          // only for pictures
	PreCancelled bool         // it started already cancelled
	Seen         *spec.Result // nil if it never returned

	Called, Cancelled, Returned int // when, or Never
	ArrivesBy, CancelledBy      int // the first return or idle after Called, and after Cancelled
}

// A Form is the part of a [spec.Call] that many calls have in common, and so share.
type Form struct {
	Op    spec.Op
	On    spec.ID
	Attrs spec.Attrs
}

// Spec returns the call as the model takes it.
func (c *Call) Spec() spec.Call {
	return spec.Call{ID: c.ID, Op: c.Op, On: c.On, Attrs: c.Attrs, Inputs: c.Inputs}
}

// An Idle is a moment at which all of a part's open calls are parked.
type Idle struct{ At, Open int }

// Split returns the parts, in order of first call. It sets the Index of each call. An idle goes to
// the parts for which it is news: those with an open call, and an event since the idle before.
func (l *Log) Split() (parts []*Part) {
	type progress struct {
		*Part
		open    int
		touched bool // since the last idle
	}
	groups := group(l.Calls)
	sizes := map[int32]int{}
	for i := range groups {
		sizes[groups.Find(i)]++
	}
	byFirst := make(map[int32]*progress, len(sizes))
	var touched []*progress
	for at, e := range l.Events {
		if e.Kind == history.Idle {
			for _, p := range touched {
				if p.touched = false; p.open > 0 {
					p.Idles = append(p.Idles, Idle{At: at, Open: p.open})
				}
			}
			touched = touched[:0]
		}
		if e.Call < 0 {
			continue
		}
		first := groups.Find(int(e.Call))
		p := byFirst[first]
		if p == nil {
			p = &progress{Part: &Part{Dialect: l.Dialect, Calls: make([]*Call, 0, sizes[first])}}
			byFirst[first], parts = p, append(parts, p.Part)
		}
		switch c := l.Calls[e.Call]; e.Kind {
		case history.Call:
			c.Index, p.Calls, p.open = len(p.Calls), append(p.Calls, c), p.open+1
		case history.Return:
			p.open--
		}
		if !p.touched {
			p.touched, touched = true, append(touched, p)
		}
	}
	return parts
}

// Before returns p as it would be had the history stopped just before time end.
func (p *Part) Before(end int) *Part {
	cut := &Part{Dialect: p.Dialect}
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
