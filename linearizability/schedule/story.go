package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// An event is a step that began with a decision.
type event struct {
	thread    *Thread
	site      *site // of the point that it began at
	task      int32
	after     bool // that point was after its operation
	decided   bool // a strategy had a say in it
	switched  bool // it was not the default
	preempted bool // its thread could have gone on from its next point, but another did
}

// An aside is what few events have.
type aside struct {
	stop      place // at which its thread was preempted
	stopAfter bool
	passed    time.Duration // in a step of the clock
}

// record notes that t has been chosen, where the default was another or the same.
func (s *Scheduler) record(t, usual *Thread) {
	if last := len(s.trace) - 1; t != usual && usual == s.current && last >= 0 && s.trace[last].thread == usual && !begins(usual) {
		s.trace[last].preempted, s.asides = true, append(s.asides, aside{stop: usual.at.place, stopAfter: usual.at.after})
	}
	if t == &s.ticker {
		s.asides = append(s.asides, aside{passed: s.pending})
	}
	s.trace = append(s.trace, event{thread: t, site: t.at.site, task: int32(t.task), after: t.at.after, decided: s.task >= 0 && !s.lapping, switched: t != usual})
	if s.limit > 0 && len(s.trace)%256 == 0 {
		s.Alive()
	}
	if s.enumerating {
		s.effects = append(s.effects, effect{thread: t, touches: t.touches})
	}
}

func (s *Scheduler) recordBarrier() {
	if s.enumerating {
		s.trace, s.effects = append(s.trace, event{}), append(s.effects, effect{thread: &s.ticker, barrier: true})
	}
}

func (s *Scheduler) name(t *Thread, task int) string {
	switch {
	case t == &s.ticker:
		return "the clock"
	case t.helper == 1 && s.idlers != nil:
		return "the test"
	case t.helper > 0 && s.idlers != nil:
		return fmt.Sprintf("goroutine %d%s", t.helper-1, t.origin.from())
	case t.helper > 0:
		return fmt.Sprintf("goroutine %d", t.helper)
	}
	return s.Name(task)
}

// A turn is the steps that one thread took in a row, for one task.
type turn struct {
	event // the last
	aside
	places []place // of its operations
}

// How much of a schedule a report shows.
const maxTurns, maxPlaces = 12, 3

func (s *Scheduler) turns() (turns []turn) {
	asides := s.asides
	for _, e := range s.trace {
		var a aside
		if e.preempted || e.thread == &s.ticker {
			a, asides = asides[0], asides[1:]
		}
		if !e.decided || s.idlers != nil && e.thread.helper == 0 { // that client only waits for the test
			continue
		}
		if last := len(turns) - 1; last < 0 || turns[last].thread != e.thread || turns[last].task != e.task {
			turns = append(turns, turn{})
		}
		t := &turns[len(turns)-1]
		e.switched, a.passed = e.switched || t.switched, a.passed+t.passed
		if t.event, t.aside = e, a; !e.after && e.site != nil {
			t.places = append(t.places, place{e.site, e.thread.origin})
		}
	}
	return turns
}

// Story tells who ran what around the switches of the run, one line for each
// turn. It is empty if the default order was taken throughout.
func (s *Scheduler) Story() string {
	// It runs from the first turn that matters to the return of the last thread that was preempted.
	turns, from, to := s.turns(), -1, -1
	for i, t := range turns {
		if t.preempted || t.switched {
			if to = max(to, i+1); from < 0 {
				from = i
			}
			if j := slices.IndexFunc(turns[i+1:], func(u turn) bool { return u.thread == t.thread }); t.preempted {
				to = max(to, i+1+j)
			}
		}
	}
	if from < 0 {
		return ""
	}
	turns = turns[from:min(to+1, len(turns))]
	var text strings.Builder
	for i, t := range turns {
		if extra := len(turns) - maxTurns; extra <= 1 || i < maxTurns/2 || i >= maxTurns/2+extra {
			text.WriteString(s.name(t.thread, int(t.task)) + t.tell() + "\n")
		} else if i == maxTurns/2 {
			fmt.Fprintf(&text, "(%d more turns)\n", extra)
		}
	}
	return text.String()
}

// tell gives a turn's last operations, and where it stops.
func (t turn) tell() (text string) {
	var words []string
	for _, p := range slices.Backward(t.places) {
		if len(words) > 0 && words[0] == p.String() {
			continue
		} else if len(words) == maxPlaces {
			words = slices.Insert(words, 0, "...")
			break
		}
		words = slices.Insert(words, 0, p.String())
	}
	if t.passed > 0 {
		words = append(words, fmt.Sprint(t.passed, " passes"))
	}
	if len(words) > 0 {
		text = ": " + strings.Join(words, ", ")
	}
	switch {
	case !t.preempted:
		return text
	case !t.stopAfter:
		return fmt.Sprintf("%s; stops before %v", text, t.stop)
	case len(words) > 0 && words[len(words)-1] == t.stop.String():
		return text + "; stops there"
	}
	return fmt.Sprintf("%s; stops after %v", text, t.stop)
}
