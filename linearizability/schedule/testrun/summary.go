package testrun

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Summary says what one test binary has done.
type Summary struct {
	Folder string // of its package

	// Tests has each that could have been controlled, with the reason if it was not.
	Tests map[string]string

	Doubts []Doubt

	Sampled, Complete int // bubbles

	Schedules int
	Plain     int      // histories that were left to Go's own scheduler
	Lost      int      // runs in which the scheduler lost control for a while
	Left      []string // packages that synchronised, but have no points

	Replayed, Enumerated bool // -sluice.schedule and -sluice.exhaustive have had their effect
}

// A Doubt says why there is no verdict on a bubble.
type Doubt struct{ Bubble, Why string }

// AddLeft adds to Left the packages that it lacks.
func (s *Summary) AddLeft(packages []string) {
	s.Left = slices.Compact(slices.Sorted(slices.Values(append(s.Left, packages...))))
}

// Conclude words what a run of sluice test has done. The doubt is "" unless that is
// too little for a pass.
func (s Settings) Conclude(summaries []Summary, raceDetector bool) (lines []string, doubt string) {
	var all Summary
	controlled, uncontrolled := map[[2]string]bool{}, map[string]bool{}
	for _, one := range summaries {
		for test, why := range one.Tests {
			if why == "" {
				controlled[[2]string{one.Folder, test}] = true
			} else {
				uncontrolled[fmt.Sprintf("%s (%s)", test, why)] = true
			}
		}
		for _, pkg := range one.Left {
			uncontrolled[fmt.Sprintf("package %s (left out by -deps)", pkg)] = true
		}
		all.Doubts, all.Sampled, all.Complete = append(all.Doubts, one.Doubts...), all.Sampled+one.Sampled, all.Complete+one.Complete
		all.Schedules, all.Plain, all.Lost = all.Schedules+one.Schedules, all.Plain+one.Plain, all.Lost+one.Lost
		all.Replayed, all.Enumerated = all.Replayed || one.Replayed, all.Enumerated || one.Enumerated
	}
	if all.Lost > 0 {
		uncontrolled[count(all.Lost, "run that stalled or was too long", "runs that stalled or were too long")] = true
	}

	done := fmt.Sprintf("%s in %s", count(all.Schedules, "schedule", "schedules"), count(len(controlled), "test", "tests"))
	if all.Plain > 0 {
		done += fmt.Sprintf(", and %s under Go's own scheduler", count(all.Plain, "history", "histories"))
	}
	if s.Seed != 0 {
		done += fmt.Sprint(", with seed ", s.Seed)
	}
	if all.Sampled+all.Complete > 0 {
		done += fmt.Sprintf("; %s sampled, %d searched completely", count(all.Sampled, "bubble", "bubbles"), all.Complete)
	}
	if !raceDetector {
		done += "; data races need -race"
	}
	lines = []string{done, "not controlled: " + strings.Join(append(few(slices.Collect(maps.Keys(uncontrolled))), "code outside synctest bubbles and sluice's suites"), ", ")}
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
		doubt = "there is no verdict on " + count(len(all.Doubts), "bubble", "bubbles")
	case all.Schedules == 0:
		doubt = "no test ran under the scheduler, so this says no more than go test"
	}
	return lines, doubt
}

// few sorts names, and cuts a long list short.
func few(names []string) []string {
	const shown = 5
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > shown+1 {
		return append(names[:shown], fmt.Sprint(len(names)-shown, " more"))
	}
	return names
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
