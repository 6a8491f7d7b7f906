package queuesearch

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
)

// A note is one thing that happened in a move.
type note struct {
	what happening
	call *call
}

type happening uint8

const (
	arrived   happening = iota // the call is in its line by now, or is a Close that cancels
	cancelled                  // its cancel takes effect
	observed                   // an observer ends
	flushed                    // nothing is due any more
	passed                     // the next check holds
)

func (st *state) note(what happening, c *call) {
	if st.journal != nil {
		*st.journal = append(*st.journal, note{what, c})
	}
}

// A planner turns the notes of an order into steps of the model.
type planner struct {
	*problem
	arrival, cancel []int32 // of each call: its step, or none if it has no such step left to place
	turn            []int   // of each call: its first note of arrival, which gives its place in the line
	unplaced        int     // no arrival or cancel before this step is still to be placed
	plan            machine.Plan
}

// plan returns the steps that make the model do what the moves do.
func (p *problem) plan(moves []move) machine.Plan {
	notes := make([]note, 0, 2*len(moves)+len(p.steps))
	st := newState(p, 0)
	st.journal = &notes
	st.advance()
	for _, m := range moves {
		st.play(m)
		st.trail = st.trail[:0]
	}
	n := len(p.calls)
	r := planner{problem: p, arrival: make([]int32, n), cancel: slices.Repeat([]int32{none}, n), turn: slices.Repeat([]int{len(notes)}, n)}
	var checks []int32
	for i, s := range p.steps {
		switch s.Kind {
		case part.Arrive:
			r.arrival[s.Call.Index] = int32(i)
		case part.Cancel:
			r.cancel[s.Call.Index] = int32(i)
		default:
			checks = append(checks, int32(i))
		}
	}
	for i, note := range slices.Backward(notes) {
		if note.what == arrived {
			r.turn[note.call.Index] = i
		}
	}

	// Under the atomic condition a flush comes with the step that starts it, so the
	// calls that it serves later have to be in their lines before that step.
	var starter *note
	for i := range notes {
		switch note := &notes[i]; {
		case note.what == passed:
			r.check(checks[0])
			checks = checks[1:]
		case note.what == flushed:
			r.take(starter)
			r.plan, starter = append(r.plan, machine.FlushNow), nil
		case p.atomic && note.what != observed && (starter == nil || note.call.role == cancellingClose):
			r.take(starter)
			starter = note
		case starter == nil || starter.call != note.call:
			r.take(note)
		}
	}
	r.check(checks[0])
	return r.plan
}

func (r *planner) take(n *note) {
	if n == nil {
		return
	}
	if n.what == cancelled || n.what == observed && n.call.cancelledFirst() {
		r.place(&r.cancel[n.call.Index])
	}
	r.place(&r.arrival[n.call.Index])
}

func (r *planner) place(step *int32) {
	if *step != none {
		r.plan, *step = append(r.plan, *step), none
	}
}

// check places a return, an idle or the end, after the steps that must come before it.
func (r *planner) check(i int32) {
	if s := &r.steps[i]; s.Kind == part.Return {
		r.place(&r.cancel[s.Call.Index])
	} else {
		var calls []int
		for _, s := range r.steps[r.unplaced:i] {
			if s.Call != nil && (r.arrival[s.Call.Index] != none || r.cancel[s.Call.Index] != none) {
				calls = append(calls, s.Call.Index)
			}
		}
		slices.SortStableFunc(calls, func(a, b int) int { return cmp.Compare(r.turn[a], r.turn[b]) })
		for _, c := range calls {
			r.place(&r.arrival[c])
		}
		for _, c := range calls {
			if r.cancel[c] < i {
				r.place(&r.cancel[c])
			}
		}
		r.plan, r.unplaced = append(r.plan, machine.FlushNow), int(i)
	}
	r.plan = append(r.plan, i)
}
