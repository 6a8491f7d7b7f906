package object

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
)

// This file tells each call which others overlap it, and each idle which calls are parked.
// With n waiters that makes n² entries, so a model may ask for fewer: see [Shortcut].

// entryBytes is the memory of one entry in such a list, which may have room for as many again.
const entryBytes = 16

// afford takes n entries off the budget, and reports whether the search can go on.
func (s *search[S]) afford(n int) bool {
	s.budget.Memory -= entryBytes * int64(n)
	return !s.budget.Spend()
}

// listParked fills in the calls that are parked at each idle.
func (s *search[S]) listParked(thin bool) {
	covered := make([]int, len(s.Ops)) // idles before this one have a call of the op, if any is parked there
	for i := range s.calls {
		c := &s.calls[i]
		if c.parked == never {
			continue
		}
		first, end := s.idleAfter(c.parked), s.idleAfter(c.returned)
		list := func(at int) { s.idles[at].idle.parked = append(s.idles[at].idle.parked, c) }
		from := first + 1
		if list(first); thin {
			from, covered[c.op] = min(max(from, covered[c.op]), end), max(covered[c.op], end)
			if at := s.idleAfter(c.cancelled); first < at && at < from {
				list(at)
			}
		}
		if !s.afford(end - from) {
			return
		}
		for at := from; at < end; at++ {
			list(at)
		}
	}
}

// listOverlaps fills in Overlaps, in the order in which the calls began.
func (s *search[S]) listOverlaps(thin bool) {
	tell := func(c, other *step) { c.share().Overlaps = append(c.share().Overlaps, other.share()) }
	since := func(c *step) int32 { return int32(c.call.Called) }
	asks := func(*step) bool { return true }
	calls := make([]*step, 0, len(s.calls))
	for i := range s.calls {
		c := &s.calls[i]
		if op := &s.Ops[c.op]; !thin || op.NotAfter != op.Name {
			calls = append(calls, c)
			continue
		}
		for j := range s.calls {
			if other := &s.calls[j]; other != c && since(other) < c.returned && since(c) < other.returned && s.afford(2) {
				tell(c, other)
				tell(other, c)
			}
		}
	}
	if thin {
		since = func(c *step) int32 { return c.wakes }
		asks = func(c *step) bool { return c.wakes != never && !(c.failed() && c.parked != never) }
		s.tellOfSleepers(calls, asks, tell)
		slices.SortStableFunc(calls, func(a, b *step) int { return cmp.Compare(a.wakes, b.wakes) })
	}

	var active, askers []*step // may also have some that have returned
	for _, c := range calls {
		returned := func(other *step) bool { return other.returned < since(c) }
		askers = slices.DeleteFunc(askers, returned)
		for _, other := range askers {
			tell(other, c)
		}
		if !s.afford(len(askers)) {
			return
		}
		if asks(c) {
			active, askers = slices.DeleteFunc(active, returned), append(askers, c)
			for _, other := range active {
				tell(c, other)
			}
			s.afford(len(active))
		}
		active = append(active, c)
	}
	for i := range s.calls {
		if c := s.calls[i].shared; c != nil && thin {
			slices.SortFunc(c.Overlaps, func(a, b *blocking.Call) int { return cmp.Compare(a.Began, b.Began) })
		}
	}
}

// tellOfSleepers tells each call that asks of the oldest of each op that has begun when it returns,
// and has yet to wake. The calls are in the order in which they began.
func (s *search[S]) tellOfSleepers(calls []*step, asks func(*step) bool, tell func(c, other *step)) {
	sleepers := make([][]*step, len(s.Ops))
	askers := make([]*step, 0, len(calls))
	for _, c := range calls {
		if int(c.wakes) > c.call.Called {
			sleepers[c.op] = append(sleepers[c.op], c)
		}
		if asks(c) {
			askers = append(askers, c)
		}
	}
	slices.SortFunc(askers, func(a, b *step) int { return cmp.Compare(a.returned, b.returned) })
	for _, c := range askers {
		for op := range sleepers {
			for len(sleepers[op]) > 0 && sleepers[op][0].wakes <= c.returned {
				sleepers[op] = sleepers[op][1:]
			}
			if len(sleepers[op]) > 0 && sleepers[op][0].call.Called < int(c.returned) {
				tell(c, sleepers[op][0])
			}
		}
	}
}
