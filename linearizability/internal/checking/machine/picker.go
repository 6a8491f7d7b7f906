package machine

import (
	"sort"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
)

// A picker runs through the ways that one flush can pick its elements when the
// order is free. It counts like an odometer, with one wheel for each take.
type picker struct {
	m       *Machine
	wheels  []wheel
	takes   int  // in the run under way
	stopped bool // the machine has to stop, so picks no longer matter
}

type wheel struct{ at, size int }

// Ranks give equal bags equal buffers. Their top bits put first the elements that
// can best go undelivered.
const (
	neverDelivered uint64 = iota << 62
	spareCopy
	needed
)

func rankOf(ev *evidence.Evidence, item int32) uint64 {
	switch it := &ev.Items[item]; {
	case it.Delivered == 0:
		return neverDelivered | uint64(item)
	case it.Spare():
		return spareCopy | uint64(item)
	}
	return needed | uint64(item)
}

// Less implements [model.Chooser]. An element's note is its rank.
func (*picker) Less(a, b *model.Element) bool { return a.Note < b.Note }

// candidates are the first n elements of a buffer, sorted by rank.
type candidates struct {
	persistent.List[*model.Element]
	n int
}

// Take picks as the wheels say.
func (p *picker) Take(taker model.Waiter, buffer persistent.List[*model.Element], n int) int {
	held, allowed := taker.Held.Len(), candidates{buffer, n}
	if p.stopped = p.stopped || held%64 == 63 && p.m.stop(); p.stopped || allowed.n == 1 {
		return 0
	}
	worth := p.worthTrying(taker.ID, held, allowed)
	switch len(worth) {
	case 0: // the call goes wrong or puts back all it holds, so any pick is as good
		return 0
	case 1:
		return worth[0]
	}
	if p.takes == len(p.wheels) {
		p.wheels = append(p.wheels, wheel{size: len(worth)})
	}
	p.takes++
	return worth[p.wheels[p.takes-1].at]
}

// advance moves on to the next run, and reports whether there is one.
func (p *picker) advance() bool {
	p.takes = 0
	for ; len(p.wheels) > 0; p.wheels = p.wheels[:len(p.wheels)-1] {
		if last := &p.wheels[len(p.wheels)-1]; last.at+1 < last.size {
			last.at++
			return true
		}
	}
	return false
}

// worthTrying returns indexes into allowed such that, if the pick matters and any
// explains the history, one of these does.
func (p *picker) worthTrying(taker spec.ID, held int, allowed candidates) []int {
	ev, c := p.m.Evidence, p.m.call(taker)
	switch {
	case ev != nil && evidence.Succeeded(c): // the result says what to take
		got := ev.Of(c)
		if held >= len(got) {
			return nil
		}
		rank := rankOf(ev, got[held])
		if i := first(allowed, rank); i < allowed.n && allowed.At(i).Note == rank {
			return []int{i} // with evidence, one rank is one value
		}
		return nil

	// Nobody sees what this call takes. An element that is never delivered can
	// stand in for any other; failing that, it must be a spare copy.
	case allowed.At(0).Note < spareCopy:
		return []int{0}
	}
	return p.spares(allowed)
}

// first returns the index of the first element that has at least the given rank.
func first(elements candidates, rank uint64) int {
	return sort.Search(elements.n, func(i int) bool { return elements.At(i).Note >= rank })
}

// spares returns an index for each value of which there is a spare copy.
func (p *picker) spares(elements candidates) (indexes []int) {
	for i, end := first(elements, spareCopy), first(elements, needed); i < end; {
		indexes = append(indexes, i)
		if e := elements.At(i); p.m.Evidence != nil {
			i = first(elements, e.Note+1)
		} else {
			for i < end && elements.At(i).Equal(e) {
				i++
			}
		}
	}
	return indexes
}
