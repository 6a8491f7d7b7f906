package schedule

import (
	"fmt"
	"slices"
	"strings"
)

func (s *Scheduler) name(t *Thread, owner int) string {
	switch {
	case t == &s.clock:
		return "the clock"
	case t.helper > 0:
		return fmt.Sprintf("goroutine %d", t.helper)
	}
	return s.Name(owner)
}

// A turn is the steps that one thread took in a row, for one step of the script.
type turn struct {
	event          // the last
	sites []string // of its operations
	next  string   // where the thread went on from, if it was preempted
}

// How much of a schedule a report shows.
const maxTurns, maxSites = 12, 3

// Story tells who ran what around the switches of the run, one line for each
// turn. It is empty if the default order was taken throughout.
func (s *Scheduler) Story() string {
	var turns []turn
	from, to := -1, -1
	for i, e := range s.trace {
		if !e.decided {
			continue
		}
		if last := len(turns) - 1; last < 0 || turns[last].thread != e.thread || turns[last].owner != e.owner {
			turns = append(turns, turn{})
		}
		t := &turns[len(turns)-1]
		e.switched = e.switched || t.switched
		if t.event = e; e.op != opDone && e.site != "" && (len(t.sites) == 0 || t.sites[len(t.sites)-1] != e.site) {
			t.sites = append(t.sites, e.site)
		}
		if e.preempted {
			t.next = "there"
			if j := slices.IndexFunc(s.trace[i+1:], func(f event) bool { return f.thread == e.thread && !isAfter(f.op) }); j >= 0 && s.trace[i+1+j].owner == e.owner {
				t.next = "before " + s.trace[i+1+j].site
			}
		}
	}
	// The window runs from the first turn that matters to the return of the last
	// thread that was preempted.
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
	if turns = turns[from:min(to+1, len(turns))]; len(turns) > maxTurns {
		turns = turns[len(turns)-maxTurns:]
	}
	var text strings.Builder
	for _, t := range turns {
		text.WriteString(s.name(t.thread, t.owner))
		if extra := len(t.sites) - maxSites; extra > 0 {
			t.sites = append([]string{"..."}, t.sites[extra:]...)
		}
		if len(t.sites) > 0 {
			text.WriteString(": " + strings.Join(t.sites, ", "))
		}
		if t.next != "" {
			text.WriteString("; stops " + t.next)
		}
		text.WriteString("\n")
	}
	return text.String()
}
