package schedule

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// An Enumerator is the strategy that takes one program through every schedule, a run
// at a time, apart from those that differ only in the order of steps that commute.
//
//	for e := new(Enumerator); e.Next(); { run(program, e) }
//
// It is source-set partial-order reduction with sleep sets (Abdulla, Aronis,
// Jonsson and Sagonas, 2014). After a run it finds each pair of steps that
// conflict and could have come the other way round, and notes where to depart.
type Enumerator struct {
	// Unreduced tries every order, whether or not the steps commute.
	Unreduced bool

	path    []*node // the decisions of the run under way
	depth   int     // how many of them have been made
	asleep  []int   // threads whose next step leads only to schedules that have been run
	options []int   // room for those of a decision
	pruned  bool    // the rest of this run repeats an earlier one
	started bool
	ended   bool // every schedule has been run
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
func (e *Enumerator) Next() bool {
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
	e.ended = true
	return false
}

// ErrIncomplete says that there may be schedules which an enumeration has not run.
var ErrIncomplete = errors.New("the search is incomplete")

// Err is nil only if Next has reported false because every schedule has been run.
// Otherwise it wraps [ErrIncomplete], and says why.
func (e *Enumerator) Err() error {
	if e.err == nil && !e.ended {
		return fmt.Errorf("%w: it was stopped", ErrIncomplete)
	}
	return e.err
}

// The work after each run grows as the square of its steps.
const mostSteps = 4000

var errStrayed = fmt.Errorf("%w: the code took other steps under the same schedule, so it has some other source of chance, such as the order of a map", ErrIncomplete)

// An effect is what an enumeration needs to know of an event.
type effect struct {
	thread   *Thread
	touches  []access
	barrier  bool      // it could happen only when no thread was runnable, so no order changes across it
	fired    int       // for a select: the case that was ready, from 1, or 0 for none
	woke     []*Thread // others that reached a point because of it
	released []access  // what it takes to get each lock that it has released
}

// noteCause notes what it says about the last event that t has stopped at p.
func (s *Scheduler) noteCause(t *Thread, p *point) {
	if len(s.effects) == 0 || t.at.op == 0 && t.helper == 0 { // a new client has no cause
		return
	}
	switch cause := &s.effects[len(s.effects)-1]; {
	case cause.thread != t:
		cause.woke = append(cause.woke, t)
	case p.after && p.op == protocol.OpSelect && !p.silent:
		cause.fired = int(p.number)
	}
	if !p.silent && t.holds > 0 {
		for _, l := range s.locks {
			for _, h := range l.holders {
				if h.thread == t && h.site.silent && !h.site.inOnce {
					s.hidden = "the order in which goroutines take the lock inside " + h.String() + " cannot be chosen"
				}
			}
		}
	}
}

// Decide follows the last run up to the decision at which this one departs.
func (e *Enumerator) Decide(d Decision) int {
	if d.index > mostSteps && !e.pruned {
		e.err, e.pruned = fmt.Errorf("%w: a run takes more than %d steps", ErrIncomplete, mostSteps), true
	}
	if e.pruned {
		return 0
	}
	options := e.options[:0]
	for _, t := range d.ready {
		options = append(options, t.id)
	}
	if e.options = options; e.depth == len(e.path) {
		n := &node{index: d.index, cases: d.Options}
		if d.ready != nil {
			n.options = slices.Clone(options)
			i := slices.IndexFunc(options, func(id int) bool { return !slices.Contains(e.asleep, id) })
			if e.pruned = i < 0; e.pruned {
				return 0
			}
			n.taken, n.done = options[i], slices.Clone(e.asleep)
		}
		if e.Unreduced {
			n.wanted = n.options
		}
		e.path = append(e.path, n)
	}
	n := e.path[e.depth]
	if e.depth++; n.index != d.index || !slices.Equal(n.options, options) {
		e.err, e.pruned = errStrayed, true
		return 0
	}
	if d.ready == nil {
		return n.taken
	}
	choice := slices.Index(options, n.taken)
	e.asleep = e.asleep[:0]
	for _, t := range d.ready {
		if slices.Contains(n.done, t.id) && !e.Unreduced && !conflict(t.touches, d.ready[choice].touches) {
			e.asleep = append(e.asleep, t.id)
		}
	}
	return choice
}

// analyse notes the departures that a finished run calls for.
func (e *Enumerator) analyse(s *Scheduler) {
	if s.hidden != "" && e.err == nil {
		e.err = fmt.Errorf("%w: %s", ErrIncomplete, s.hidden)
	}
	if e.err != nil {
		return
	}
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
		s.accesses(t)
		trace = append(slices.Clip(trace), effect{thread: t, touches: t.touches})
	}

	// before[j] has the events that happen before event j.
	before, room := make([]bitset, len(trace)), make(bitset, len(trace)*(len(trace)/128+2))
	latest, causes := map[*Thread]int{}, map[*Thread][]int{}
	for j, ej := range trace {
		before[j], room = room[:j/64+1], room[j/64+1:]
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
			case ei.barrier || ej.barrier:
				follow(i)
			case conflict(ei.touches, ej.touches):
				if n := nodes[i]; n != nil {
					n.want(trace, before, i, j)
				}
				follow(i)
			case slices.ContainsFunc(ei.released, func(a access) bool { return slices.Contains(ej.touches, a) }):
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
