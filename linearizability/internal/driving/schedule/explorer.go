package schedule

import (
	"errors"
	"slices"
)

// An Explorer is the strategy that takes one script through every schedule, a run
// at a time, apart from those that differ only in the order of steps that commute.
//
//	for e := new(Explorer); e.Next(); { run(script, e) }
//
// It is source-set partial-order reduction with sleep sets (Abdulla, Aronis,
// Jonsson and Sagonas, 2014). After a run it finds each pair of steps that
// conflict and could have come the other way round, and notes where to depart.
type Explorer struct {
	// Unreduced tries every order, whether or not the steps commute.
	Unreduced bool

	path    []*node // the decisions of the run under way
	depth   int     // how many of them have been made
	asleep  []int   // threads whose next step leads only to schedules that have been run
	pruned  bool    // the rest of this run repeats an earlier one
	started bool
	err     error
}

// A node is one decision. Its options go by thread ID, or by case.
type node struct {
	index        int   // of its event
	options      []int // nil for a select
	cases        int
	taken        int
	wanted, done []int // done includes those that were asleep
}

// Next reports whether there is another schedule to run.
func (e *Explorer) Next() bool {
	e.depth, e.asleep, e.pruned = 0, nil, false
	if !e.started {
		e.started = true
		return true
	}
	for ; len(e.path) > 0 && e.err == nil; e.path = e.path[:len(e.path)-1] {
		n := e.path[len(e.path)-1]
		n.done = append(n.done, n.taken)
		if i := slices.IndexFunc(n.wanted, func(option int) bool { return !slices.Contains(n.done, option) }); i >= 0 {
			n.taken = n.wanted[i]
			return true
		}
	}
	return false
}

// Err says why the exploration has ended early, if it has.
func (e *Explorer) Err() error { return e.err }

var errStrayed = errors.New("the subject took other steps under the same schedule, so it has some other source of chance, such as the order of a map")

// Decide follows the last run up to the decision at which this one departs.
func (e *Explorer) Decide(d Decision) int {
	if e.pruned {
		return 0
	}
	var options []int
	for _, t := range d.ready {
		options = append(options, t.id)
	}
	if e.depth == len(e.path) {
		n := &node{index: d.index, options: options, cases: d.Options}
		if options != nil {
			i := slices.IndexFunc(options, func(id int) bool { return !slices.Contains(e.asleep, id) })
			if e.pruned = i < 0; e.pruned {
				return 0
			}
			n.taken, n.done = options[i], slices.Clone(e.asleep)
		}
		if e.Unreduced {
			n.wanted = options
		}
		e.path = append(e.path, n)
	}
	n := e.path[e.depth]
	if e.depth++; n.index != d.index || !slices.Equal(n.options, options) {
		e.err, e.pruned = errStrayed, true
		return 0
	}
	if options == nil {
		return n.taken
	}
	choice := slices.Index(options, n.taken)
	e.asleep = nil
	for _, t := range d.ready {
		if slices.Contains(n.done, t.id) && !e.Unreduced && !conflict(t.touches, d.ready[choice].touches) {
			e.asleep = append(e.asleep, t.id)
		}
	}
	return choice
}

// analyse notes the departures that a finished run calls for.
func (e *Explorer) analyse(s *Scheduler) {
	e.path = e.path[:min(e.depth, len(e.path))]
	nodes, end := map[int]*node{}, 0
	for i, n := range e.path {
		if end = n.index + 1; n.options != nil {
			nodes[n.index] = n
		} else if fired := s.effects[n.index].fired - 1; fired < n.taken && n.taken > 0 {
			// No later case was ready, so the run has repeated an earlier one from here.
			e.path, end = e.path[:i+1], n.index+1
			break
		} else if fired >= 0 && fired+1 < n.cases {
			n.wanted = append(n.wanted, fired+1)
		}
	}
	trace := s.effects[:min(len(s.effects), end)]
	for _, t := range s.stopped { // a lock that was never got could have been got sooner
		trace = append(slices.Clip(trace), effect{thread: t, touches: t.touches})
	}

	// before[j] has the events that happen before event j.
	before := make([]bitset, len(trace))
	latest, causes := map[*Thread]int{}, map[*Thread][]int{}
	for j, ej := range trace {
		before[j] = make(bitset, j/64+1)
		follow := func(i int) { before[j].add(i, before[i]) }
		if i, ok := latest[ej.thread]; ok {
			follow(i)
		}
		for _, i := range causes[ej.thread] {
			follow(i)
		}
		var enablers []int
		for i := j - 1; i >= 0; i-- {
			switch ei := trace[i]; {
			case before[j].has(i):
			case conflict(ei.touches, ej.touches):
				if n := nodes[i]; n != nil {
					n.want(trace, before, i, j)
				}
				follow(i)
			case ei.released != nil && slices.Contains(ej.touches, access{ei.released.address, true}):
				enablers = append(enablers, i) // which cannot be passed, but the lock before it can
			}
		}
		for _, i := range enablers {
			follow(i)
		}
		latest[ej.thread] = j
		delete(causes, ej.thread)
		for _, t := range ej.woke {
			causes[t] = append(causes[t], j)
		}
	}
}

// want sees to it that some later run takes, at the decision of event i, a step
// that leads to event j coming first.
func (n *node) want(trace []effect, before []bitset, i, j int) {
	var free, initial []int // the events that need not follow i, and the threads of those that can come first
	for k := i + 1; k <= j; k++ {
		if k < j && before[k].has(i) {
			continue
		}
		if !slices.ContainsFunc(free, before[k].has) {
			initial = append(initial, trace[k].thread.id)
		}
		free = append(free, k)
	}
	if slices.ContainsFunc(initial, func(id int) bool { return slices.Contains(n.wanted, id) || slices.Contains(n.done, id) }) {
		return
	}
	if k := slices.IndexFunc(initial, func(id int) bool { return slices.Contains(n.options, id) }); k >= 0 {
		n.wanted = append(n.wanted, initial[k])
	} else {
		n.wanted = append(n.wanted, n.options...)
	}
}

type bitset []uint64

func (b bitset) has(i int) bool { return i/64 < len(b) && b[i/64]>>(i%64)&1 != 0 }

// add adds i and all of more.
func (b bitset) add(i int, more bitset) {
	b[i/64] |= 1 << (i % 64)
	for k, word := range more {
		b[k] |= word
	}
}
