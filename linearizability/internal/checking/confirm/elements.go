package confirm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
)

// Take all but a few elements out of a legal history, and what is left is legal on a queue with
// no capacity, no floor and free order: each call can move what it keeps when it really did.

// mostRivals bounds the elements that are tried beside those of the offending call.
const mostRivals = 256

// byElements looks for a few elements that cannot have moved as they did, of which the call that returns at
// the offence has received one. It returns when the calls that move them were made, or nil.
func byElements(ev *evidence.Evidence, offence int, b *budget.Budget) []int {
	i := slices.IndexFunc(ev.Part.Calls, func(c *part.Call) bool { return c.Returned == offence && evidence.IsDequeue(c) })
	if i < 0 {
		return nil
	}
	culprit := ev.Part.Calls[i]
	f := followed{Evidence: ev, movers: map[int32][]*part.Call{}}
	rivals := f.rivals(culprit)
	f.follow(slices.Concat(ev.Of(culprit), rivals))
	for _, item := range ev.Of(culprit) {
		if !f.known(item) {
			continue
		}
		// The element by itself, with each rival, and with several that may take turns to be ahead of it.
		sets := [][]int32{{item}}
		for _, rival := range rivals {
			sets = append(sets, []int32{item, rival})
		}
		for _, kept := range append(sets, append([]int32{item}, rivals[:min(len(rivals), 6)]...)) {
			if b.Spend() {
				return nil
			}
			if x, times := f.keep(kept); x.illegal(machine.Rules{AnyOrder: true}, b) {
				return times
			}
		}
	}
	return nil
}

// followed has the calls that move some of the elements.
type followed struct {
	*evidence.Evidence
	movers map[int32][]*part.Call // that offer or receive each item
	losers map[int32]*part.Call   // for one that is never delivered, the first dequeue that may have lost it
}

// known reports whether it is certain that an item went into the queue once, or never.
func (f *followed) known(item int32) bool {
	it := &f.Items[item]
	return it.Offered == 0 || it.Offered == 1 && (it.Delivered > 0 || evidence.Succeeded(it.In))
}

// rivals returns items that can have been in the queue while c was open, those that should come out first at the front.
func (f *followed) rivals(c *part.Call) (items []int32) {
	for i := range f.Items {
		it := &f.Items[i]
		if it.Offered == 1 && f.known(int32(i)) && it.In.Called < c.Returned && (it.Out == nil || it.Out.Returned > c.Called) {
			items = append(items, int32(i))
		}
	}
	// What never comes out may have been lost long ago, and so shows least.
	slices.SortStableFunc(items, func(i, j int32) int {
		a, b := &f.Items[i], &f.Items[j]
		return cmp.Or(cmp.Compare(min(b.Delivered, 1), min(a.Delivered, 1)), cmp.Compare(a.Priority, b.Priority))
	})
	return items[:min(len(items), mostRivals)]
}

func (f *followed) follow(items []int32) {
	for _, item := range items {
		f.movers[item] = nil
	}
	var unseen []*part.Call // dequeues that may have taken what nobody has received
	for _, c := range f.Part.Calls {
		for _, item := range f.Of(c) {
			if calls, wanted := f.movers[item]; wanted {
				f.movers[item] = append(calls, c)
			}
		}
		if evidence.IsDequeue(c) && len(f.Of(c)) == 0 && (c.Op != spec.QueueDequeue || c.Seen == nil) {
			unseen = append(unseen, c)
		}
	}
	f.losers = map[int32]*part.Call{}
	for _, item := range items {
		if it := &f.Items[item]; it.Delivered == 0 {
			if i := slices.IndexFunc(unseen, func(c *part.Call) bool { return c.Returned > it.In.Called }); i >= 0 {
				f.losers[item] = unseen[i]
			}
		}
	}
}

// keep returns the history of the given items alone, and when its calls were made.
func (f *followed) keep(kept []int32) (x *excerpt, times []int) {
	x = newExcerpt(f.Evidence, spec.Attrs{Capacity: -1})
	calls := map[int]*part.Call{}
	for _, item := range slices.Compact(slices.Sorted(slices.Values(kept))) {
		for _, c := range f.movers[item] {
			calls[c.Called] = c
		}
		if loser := f.losers[item]; loser != nil {
			x.add(spec.Call{Op: spec.QueueDequeue}, loser.Called, part.Never, spec.Result{})
		}
	}
	times = slices.Sorted(maps.Keys(calls))
	for _, time := range times {
		c := calls[time]
		var priorities, values []int64
		for _, item := range f.Of(c) {
			if slices.Contains(kept, item) {
				priorities, values = append(priorities, f.Items[item].Priority), append(values, int64(item))
			}
		}
		if evidence.IsDequeue(c) {
			call := spec.Call{Op: spec.QueueDequeueMany, Attrs: spec.Attrs{N: int64(len(values))}}
			x.add(call, c.Called, c.Returned, spec.Result{Outputs: x.batch(priorities, values)})
			continue
		}
		// A batch that had to wait for room went in piece by piece. Only priorities can show that.
		n := len(values)
		if x.kind == spec.PriorityQueue {
			n = 1
		}
		for i := 0; i < len(values); i += n {
			x.add(spec.Call{Op: spec.QueueEnqueueMany, Inputs: x.batch(priorities[i:i+n], values[i:i+n])}, c.Called, c.Returned, spec.Result{})
		}
	}
	return x, times
}
