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

// following returns the next event of the thread of event i, or nil. Unless after
// is set, that is the next one to begin with an operation.
func (s *Scheduler) following(i int, after bool) *event {
	for j := i + 1; j < len(s.trace); j++ {
		if e := &s.trace[j]; e.thread == s.trace[i].thread && (after || !e.after) {
			return e
		}
	}
	return nil
}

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
		if t.event = e; !e.after && e.site != "" {
			t.sites = append(t.sites, e.site)
		}
		if e.unlocks {
			if f := s.following(i, true); f != nil {
				t.sites = append(t.sites, f.site)
			}
		}
		if t.sites = slices.Compact(t.sites); e.preempted {
			t.next = "there"
			if f := s.following(i, false); f != nil && f.owner == e.owner {
				t.next = "before " + f.site
			} else if f == nil && e.thread.awaited() != nil {
				t.next = "before " + e.thread.site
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
	turns = turns[from:min(to+1, len(turns))]
	var text strings.Builder
	for i, t := range turns {
		if extra := len(turns) - maxTurns; extra > 1 && i >= maxTurns/2 && i < maxTurns/2+extra {
			if i == maxTurns/2 {
				fmt.Fprintf(&text, "(%d more turns)\n", extra)
			}
			continue
		}
		text.WriteString(s.name(t.thread, int(t.owner)))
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
