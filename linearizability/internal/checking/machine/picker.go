package machine

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/model"
)

// A picker runs through the ways that one flush can pick its elements when the
// order is free. It counts like an odometer, with one wheel for each take.
type picker struct {
	m      *Machine
	wheels []wheel
	takes  int // in the run under way
}

type wheel struct{ at, size int }

// stopped is what choose panics with to get out of the model's flush.
type stopped struct{}

// flush makes the next run. Each pick looks through the buffer, so a run can be
// long; it is abandoned, and ok is false, if the machine has to stop meanwhile.
func (p *picker) flush(s *State) (q model.Queue, ended []model.Ended, ok bool) {
	var choose model.Chooser
	if s.Free {
		choose = p.choose
		defer func() {
			if r := recover(); r != nil && r != (stopped{}) {
				panic(r)
			}
		}()
	}
	q, ended = s.Queue.FlushChoosing(choose)
	return q, ended, true
}

func (p *picker) choose(taker model.Waiter, allowed []*model.Element) int {
	if len(taker.Held)%64 == 63 && p.m.Stop() {
		panic(stopped{})
	}
	worth := p.m.worthTrying(taker, allowed)
	if len(worth) == 1 {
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

// worthTrying returns at least one index into allowed, such that if any pick
// explains the history, one of these does.
func (m *Machine) worthTrying(taker model.Waiter, allowed []*model.Element) []int {
	ev, c := m.Evidence, m.byID[taker.ID]
	switch {
	case len(allowed) == 1:
		return []int{0}

	case ev != nil && evidence.Succeeded(c):
		// The result says what to take. If that is not there, the call either
		// goes wrong or puts back all it holds, and any pick is as good.
		if got := ev.Of(c); len(taker.Held) < len(got) {
			want := ev.Items[got[len(taker.Held)]].Hash
			return distinct(allowed, func(e *model.Element) bool { return e.Hash() == want })
		}
		return []int{0}

	case ev != nil:
		// Nobody sees what this call takes. An element that is never delivered
		// can stand in for any other; failing that, it must be a spare copy.
		if i := slices.IndexFunc(allowed, func(e *model.Element) bool { return ev.Item(e).Delivered == 0 }); i >= 0 {
			return []int{i}
		}
		return distinct(allowed, func(e *model.Element) bool { return ev.Item(e).Spare() })
	}
	return distinct(allowed, func(*model.Element) bool { return true })
}

// distinct returns an index for each value that keep accepts, or else just 0.
func distinct(elements []*model.Element, keep func(*model.Element) bool) []int {
	var indexes []int
	seen := map[uint64]*model.Element{}
	for i, e := range elements {
		if keep(e) && (seen[e.Hash()] == nil || !seen[e.Hash()].Equal(e)) {
			indexes, seen[e.Hash()] = append(indexes, i), e
		}
	}
	if indexes == nil {
		return []int{0}
	}
	return indexes
}
