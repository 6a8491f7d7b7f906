package chance

import (
	"math"
	"slices"

	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/tensor"
)

// maxDepth bounds the search's recursion, and so its stack.
const maxDepth = 1 << 14

// choices fixes some of the unknown samples. It is immutable.
type choices struct {
	samples persistent.Map[sample, int64] // of the streams that Random reads
	deals   persistent.Map[stream, deal]  // of the streams that Shuffle reads
}

// A continuation is offered each explanation in turn, until it says stop.
type continuation func(choices) (stop bool)

// A search is a backtracking search with a limited number of steps.
type search struct {
	steps  int // left to take
	depth  int
	gaveUp bool
}

// spend counts n steps, and reports whether the search may go on.
func (s *search) spend(n int) bool {
	s.steps -= n
	s.gaveUp = s.gaveUp || s.steps < 0 || s.depth > maxDepth
	return !s.gaveUp
}

// explain offers then each least extension of c under which e is what was seen.
// It reports whether it stopped early, on request or because it gave up.
func (s *search) explain(c choices, e element, seen []tensor.Tensor, then continuation) (stop bool) {
	if !s.spend(1) {
		return true
	}
	s.depth++
	if originOf(e) == nil {
		stop = equal(e.Components, seen) && then(c)
	} else {
		stop = originOf(e).explain(s, c, seen, then)
	}
	s.depth--
	return stop
}

// explainEach is explain for n elements at once.
func (s *search) explainEach(c choices, n int, at func(int) (element, []tensor.Tensor), then continuation) (stop bool) {
	var from func(i int) continuation
	from = func(i int) continuation {
		if i == n {
			return then
		}
		return func(c choices) bool {
			e, seen := at(i)
			return s.explain(c, e, seen, from(i+1))
		}
	}
	return from(0)(c)
}

func (x sample) explain(_ *search, c choices, seen []tensor.Tensor, then continuation) bool {
	if len(seen) != 1 {
		return false
	}
	value, err := tensor.Item[int64](seen[0])
	if err != nil || value < 0 || value > math.MaxUint32 {
		return false
	}
	if chosen, ok := c.samples.Get(x); ok {
		return chosen == value && then(c)
	}
	c.samples = c.samples.Set(x, value)
	return then(c)
}

func (w composite) explain(s *search, c choices, seen []tensor.Tensor, then continuation) bool {
	share, ok := w.split(seen)
	return ok && s.explainEach(c, len(w.parts), func(i int) (element, []tensor.Tensor) { return w.parts[i], share(i) }, then)
}

// split gives each part of w its share of what was seen, if there is just enough.
func (w composite) split(seen []tensor.Tensor) (share func(part int) []tensor.Tensor, ok bool) {
	if w.stacked {
		row := func(i int) []tensor.Tensor { return element{Components: seen}.Row(i).Components }
		return row, !slices.ContainsFunc(seen, func(t tensor.Tensor) bool { return t.Rank() == 0 || t.Dim(0) != len(w.parts) })
	}
	starts := make([]int, len(w.parts)+1)
	for i, e := range w.parts {
		starts[i+1] = starts[i] + len(e.Components)
	}
	return func(i int) []tensor.Tensor { return seen[starts[i]:starts[i+1]] }, starts[len(w.parts)] == len(seen)
}

// explain tries the oldest arrival first. That leaves the most room for the
// other picks, so the first guess is nearly always one that lasts.
func (p *pick) explain(s *search, c choices, seen []tensor.Tensor, then continuation) bool {
	d, _ := c.deals.Get(p.stream)
	if !d.agrees(p) {
		// The same samples modulo other lengths: more than a deal can express.
		s.gaveUp = true
		return true
	}
	if arrival, ok := d.picked.Get(p.position); ok {
		return s.explain(c, p.given(arrival), seen, then)
	}
	d = d.reach(p)
	copying := (len(d.positions) + len(d.arrivals)) / 16
	if !s.spend(copying) {
		return true
	}
	for _, arrival := range d.arrivals {
		if arrival >= p.among.count {
			break
		}
		// Explaining the arrival leaves d alone: a shuffle is not upstream of itself.
		stop := s.explain(c, p.given(arrival), seen, func(c choices) bool {
			if !s.spend(copying) {
				return true
			}
			next := d.assign(p.position, arrival)
			c.deals = c.deals.Set(p.stream, next)
			return next.completable(p.buffer) && then(c)
		})
		if stop {
			return true
		}
	}
	return false
}

// given returns what p is if it takes that arrival.
func (p *pick) given(arrival int) element {
	e, _ := p.among.elements.Get(arrival)
	for _, i := range p.rows {
		e = e.Row(i)
	}
	return e
}

// A deal says which arrival some of a shuffle's picks take. The samples can
// bring about exactly those deals in which no arrival is picked twice, and none
// before it has arrived, so there is no need to track places in the list.
type deal struct {
	picked         persistent.Map[int, int] // from position to arrival
	drawn, arrived int                      // how many positions and arrivals the deal covers
	positions      []int                    // those not in picked, ascending
	arrivals       []int                    // likewise
}

// agrees reports whether the lists of p's shuffle had the same lengths as those
// of the deal's, as far as both go. They differ only if two inputs of different
// lengths were shuffled with one stream.
func (d deal) agrees(p *pick) bool {
	if d.drawn == 0 {
		return true
	}
	full := min(p.position, d.drawn-1) + p.buffer
	return min(full, p.among.count) == min(full, d.arrived)
}

// reach extends d to cover p.
func (d deal) reach(p *pick) deal {
	d.positions, d.arrivals = slices.Clip(d.positions), slices.Clip(d.arrivals)
	for ; d.drawn <= p.position; d.drawn++ {
		d.positions = append(d.positions, d.drawn)
	}
	for ; d.arrived < p.among.count; d.arrived++ {
		d.arrivals = append(d.arrivals, d.arrived)
	}
	return d
}

func (d deal) assign(position, arrival int) deal {
	d.picked = d.picked.Set(position, arrival)
	d.positions, d.arrivals = without(d.positions, position), without(d.arrivals, arrival)
	return d
}

func without(ascending []int, x int) []int {
	i, _ := slices.BinarySearch(ascending, x)
	return slices.Concat(ascending[:i], ascending[i+1:])
}

// completable reports whether the picks that nobody saw can each have had an
// arrival of their own. If any matching does it, oldest to oldest does.
func (d deal) completable(buffer int) bool {
	for i, position := range d.positions {
		if d.arrivals[i] >= position+buffer {
			return false
		}
	}
	return true
}
