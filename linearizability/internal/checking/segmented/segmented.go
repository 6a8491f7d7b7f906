// Package segmented runs porcupine on a long history, one segment at a time.
//
// Porcupine keeps a bit for every step with each state that it visits, so its memory
// grows with the square of what it is given. Here it gets a thousand steps or two, and the
// state in which it ends them starts the next segment. If that one has no order, the search
// backtracks, and asks porcupine for other ends of the segment before. So every order is
// still tried, and the verdict is that of porcupine on the whole.
package segmented

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/anishathalye/porcupine"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
)

// Size is the least number of steps in a segment other than the last. None has over twice as many.
const Size = 1024

// laterBytes is what a step costs each earlier segment that its window reaches into.
const laterBytes = 256

// A Search looks for an order of steps, which it knows by their indexes.
type Search[S any] struct {
	// Steps is how many there are. Those from Needed on may be left out.
	Steps, Needed int
	// Window returns the first and the last time at which a step can take effect. The
	// last times must not fall as the index rises.
	Window func(step int) (from, to int)

	Next  func(s S, step int) (next S, ok bool)
	Equal func(a, b S) bool
	Hash  func(S) uint64 // may be nil
	Bytes func(S) int64  // what keeping a state costs

	// Budget ends the search. Next and Equal spend it, and take off the memory of the
	// states that porcupine keeps, with a bit for each of a segment's own steps. Each segment may
	// use all the memory that is not needed for the states between segments.
	Budget *budget.Budget

	// Size takes the place of the constant, unless it is 0.
	Size int

	segments []segment[S]
	free     int64 // of the budget's memory, once the starts of segments are taken off
}

// A segment is the steps whose windows end within one stretch of time.
type segment[S any] struct {
	first, end int   // its own steps
	later      []int // later steps whose windows have begun, and which may come before its own
	inTurn     bool  // it is one of several, and none of its windows overlaps another, so there is only one order to try

	starts []start[S]   // all that the search has come to
	todo   []attempt[S] // from those that may still lead somewhere new, the next one last
	spent  int64        // memory, over all attempts
}

// A start is where an order of the earlier segments ends.
type start[S any] struct {
	state S
	early []int // the steps of this or a later segment that it has already taken, ascending
}

// An attempt is one run of porcupine, which stops when it has found so many new ends.
type attempt[S any] struct {
	start[S]
	ends int
}

// Run returns the last state of an order that works, if there is one. A failure means
// nothing if the budget has run out.
func (s *Search[S]) Run(first S) (last S, found bool) {
	if s.cut(); s.Budget.Spend() {
		return last, false
	}
	s.free = s.Budget.Memory
	s.segments[0].starts = []start[S]{{state: first}}
	s.segments[0].todo = []attempt[S]{{s.segments[0].starts[0], 1}}
	for k := 0; k >= 0 && s.Budget.Err == nil; {
		here, next := &s.segments[k], &s.segments[k+1]
		if len(here.todo) == 0 {
			k--
			continue
		}
		a := &here.todo[len(here.todo)-1]
		ends := s.ends(here, next, *a)
		if len(ends) == a.ends && !here.inTurn {
			a.ends *= 4 // there may be more, and porcupine has to begin again to find them
		} else {
			here.todo = here.todo[:len(here.todo)-1]
		}
		if len(ends) == 0 {
			continue
		}
		if k++; k == len(s.segments)-1 {
			return ends[0].state, true
		}
		for _, end := range slices.Backward(ends) {
			next.todo = append(next.todo, attempt[S]{end, 1})
		}
	}
	return last, false
}

// cut makes the segments, and an empty one after them. It cuts where the fewest windows
// are open, since each of those can double the ways to start the next segment.
func (s *Search[S]) cut() {
	to := func(step int) int { _, to := s.Window(step); return to }
	// firstOpen returns the first step that ends once the window of the given one has begun.
	firstOpen := func(step int) int {
		from, _ := s.Window(step)
		if step == 0 || to(step-1) < from {
			return step
		}
		return sort.Search(step, func(i int) bool { return to(i) >= from })
	}
	open := make([]int32, s.Steps+2) // at a cut just before each step
	for step := range s.Steps {
		open[firstOpen(step)+1]++
		open[step+1]--
	}
	for i := range s.Steps {
		open[i+1] += open[i]
	}

	size, first := cmp.Or(s.Size, Size), 0
	for s.segments = nil; first+2*size < s.Needed; {
		end := first + size + slices.Index(open[first+size:], slices.Min(open[first+size:first+2*size]))
		s.segments, first = append(s.segments, segment[S]{first: first, end: end}), end
	}
	s.segments = append(s.segments, segment[S]{first: first, end: s.Needed}, segment[S]{})

	real := s.segments[:len(s.segments)-1]
	for k, g := range real {
		real[k].inTurn = len(real) > 1 && slices.Max(open[g.first:g.end+1]) == 0
		s.Budget.Memory -= laterBytes * int64(open[g.end])
	}
	for step := 0; step < s.Steps && s.Budget.Memory >= 0; step++ {
		since := firstOpen(step)
		k := sort.Search(len(real), func(k int) bool { return real[k].end > since })
		for ; k < len(real) && real[k].end <= step; k++ {
			real[k].later = append(real[k].later, step)
		}
	}
}

// ends makes an attempt, and returns the ends that it adds to the starts of the next segment.
func (s *Search[S]) ends(here, next *segment[S], a attempt[S]) []start[S] {
	known := len(next.starts)
	enough := func(end start[S]) bool {
		same := func(old start[S]) bool { return slices.Equal(old.early, end.early) && s.Equal(old.state, end.state) }
		if !slices.ContainsFunc(next.starts, same) {
			next.starts, s.free = append(next.starts, end), s.free-s.Bytes(end.state)
		}
		return len(next.starts)-known == a.ends
	}
	left := s.free - here.spent
	s.Budget.Memory = left
	if here.inTurn {
		state, ok := a.state, true
		for step := here.first; step < here.end && ok; step++ {
			state, ok = s.Next(state, step)
		}
		if ok {
			enough(start[S]{state: state})
		}
	} else if model, operations, from := s.porcupine(here, a.start, enough); from.left == 0 {
		enough(from.start)
	} else {
		porcupine.CheckOperations(model, operations)
	}
	here.spent += left - s.Budget.Memory
	return next.starts[known:]
}

// A place is porcupine's state.
type place[S any] struct {
	start[S]     // early has only the steps of later segments
	left     int // how many of the segment's own steps are still to be taken
}

// porcupine returns the problem of ordering a segment. An order ends with the last of the
// segment's own steps, and porcupine is told that it works only if enough says so.
func (s *Search[S]) porcupine(g *segment[S], from start[S], enough func(start[S]) bool) (porcupine.Model, []porcupine.Operation, *place[S]) {
	own, _ := slices.BinarySearch(from.early, g.end)
	first := &place[S]{start[S]{from.state, from.early[own:]}, g.end - g.first - own}
	operations := make([]porcupine.Operation, 0, g.end-g.first+len(g.later))
	add := func(step int) {
		if _, taken := slices.BinarySearch(from.early, step); !taken {
			from, to := s.Window(step)
			operations = append(operations, porcupine.Operation{Input: step, Call: int64(from), Return: int64(to)})
		}
	}
	for step := g.first; step < g.end; step++ {
		add(step)
	}
	for _, step := range g.later {
		add(step)
	}
	model := porcupine.Model{
		Init: func() any { return first },
		Step: func(state, input, _ any) (bool, any) {
			p, step := state.(*place[S]), input.(int)
			if p.left == 0 {
				return true, p // the steps that remain belong to later segments
			}
			// Once the budget is spent every step fails, so porcupine unwinds at once.
			if s.Budget.Err != nil {
				return false, nil
			}
			next, ok := s.Next(p.state, step)
			if !ok {
				return false, nil
			}
			s.Budget.Memory -= int64(len(g.later) / 8)
			if step >= g.end {
				s.Budget.Memory -= 8 * int64(len(p.early))
				at, _ := slices.BinarySearch(p.early, step)
				return true, &place[S]{start[S]{next, slices.Insert(slices.Clip(p.early), at, step)}, p.left}
			}
			p = &place[S]{start[S]{next, p.early}, p.left - 1}
			return p.left > 0 || enough(p.start), p
		},
		Equal: func(a, b any) bool { return s.Equal(a.(*place[S]).state, b.(*place[S]).state) },
	}
	if s.Hash != nil {
		model.Hash = func(p any) uint64 { return s.Hash(p.(*place[S]).state) }
	}
	return model, operations, first
}

// DeadEnds follows a Run that has found no order. For each of the longest orders in the last
// segment that it came to, it yields the last state, and the most urgent step that is missing.
func (s *Search[S]) DeadEnds(yield func(last S, missing int) bool) {
	g := &s.segments[slices.IndexFunc(s.segments, func(g segment[S]) bool { return g.starts == nil })-1]
	for _, from := range g.starts {
		s.Budget.Memory = math.MaxInt64 // Run has done the same within the limit
		model, operations, _ := s.porcupine(g, from, func(start[S]) bool { return false })
		_, info := porcupine.CheckOperationsVerbose(model, operations, 0)
		for _, order := range slices.SortedFunc(slices.Values(append(info.PartialLinearizations()[0], nil)), slices.Compare) {
			state, taken := from.state, make([]bool, len(operations))
			for _, i := range order {
				state, _ = s.Next(state, operations[i].Input.(int))
				taken[i] = true
			}
			if s.Budget.Err != nil || !yield(state, operations[slices.Index(taken, false)].Input.(int)) {
				return
			}
		}
	}
}
