package testrun

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Summary says what tests have done.
type Summary struct {
	Controlled   []string // tests that have run under the scheduler; [Record] adds their package's folder
	Uncontrolled []string // tests that could have and did not, each with the reason
	Left         []string // packages that synchronised, but have no points
	Doubts       []Doubt

	Sampled, Complete int // bubbles

	Schedules int
	Plain     int // histories that were left to Go's own scheduler
	Lost      int // runs in which the scheduler lost control for a while

	Replayed, Enumerated bool // -sluice.schedule and -sluice.exhaustive have had their effect
}

// A Doubt says why there is no verdict on a bubble.
type Doubt struct{ Bubble, Why string }

// Add adds what another summary says.
func (s *Summary) Add(o Summary) {
	s.Controlled, s.Uncontrolled, s.Left = union(s.Controlled, o.Controlled), union(s.Uncontrolled, o.Uncontrolled), union(s.Left, o.Left)
	s.Doubts, s.Sampled, s.Complete = append(s.Doubts, o.Doubts...), s.Sampled+o.Sampled, s.Complete+o.Complete
	s.Schedules, s.Plain, s.Lost = s.Schedules+o.Schedules, s.Plain+o.Plain, s.Lost+o.Lost
	s.Replayed, s.Enumerated = s.Replayed || o.Replayed, s.Enumerated || o.Enumerated
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(a, b...))))
}

// Conclude words what a run of sluice test has done. The doubt is "" unless that is
// too little for a pass.
func (s Settings) Conclude(all Summary, raceDetector bool) (lines []string, doubt string) {
	uncontrolled := slices.Clone(all.Uncontrolled)
	for _, pkg := range all.Left {
		uncontrolled = append(uncontrolled, fmt.Sprintf("package %s (left out by -deps)", pkg))
	}
	if all.Lost > 0 {
		uncontrolled = append(uncontrolled, Count(all.Lost, "run that stalled or was too long", "runs that stalled or were too long"))
	}

	done := fmt.Sprintf("%s in %s", Count(all.Schedules, "schedule", "schedules"), Count(len(all.Controlled), "test", "tests"))
	if all.Plain > 0 {
		done += fmt.Sprintf(", and %s under Go's own scheduler", Count(all.Plain, "history", "histories"))
	}
	if s.Seed != 0 {
		done += fmt.Sprint(", with seed ", s.Seed)
	}
	if all.Sampled+all.Complete > 0 {
		done += fmt.Sprintf("; %s sampled, %d searched completely", Count(all.Sampled, "bubble", "bubbles"), all.Complete)
	}
	if !raceDetector {
		done += "; data races need -race"
	}
	lines = []string{done, "not controlled: " + strings.Join(append(few(uncontrolled), "code outside synctest bubbles and sluice's suites"), ", ")}
	doubted := map[string][]string{}
	for _, d := range all.Doubts {
		doubted[d.Why] = append(doubted[d.Why], d.Bubble)
	}
	for _, why := range slices.Sorted(maps.Keys(doubted)) {
		lines = append(lines, strings.Join(few(doubted[why]), ", ")+": "+why)
	}

	switch {
	case s.Schedule != "" && !all.Replayed:
		doubt = "no test has replayed " + s.Schedule
	case s.Exhaustive > 0 && !all.Enumerated:
		doubt = "no test has made the search that -sluice.exhaustive asks for"
	case all.Doubts != nil:
		doubt = "there is no verdict on " + Count(len(all.Doubts), "bubble", "bubbles")
	case all.Schedules == 0:
		doubt = "no test ran under the scheduler, so this says no more than go test"
	}
	return lines, doubt
}

// few sorts names, and cuts a long list short.
func few(names []string) []string {
	const shown = 5
	if names = union(names, nil); len(names) > shown+1 {
		return append(names[:shown], fmt.Sprint(len(names)-shown, " more"))
	}
	return names
}
