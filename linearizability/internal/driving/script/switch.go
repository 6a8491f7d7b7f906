package script

import (
	"slices"

	"github.com/sluice/sluice/linearizability/schedule"
)

// A Switch is a departure from the scheduler's default order: at the At'th decision
// that belongs to its step, counting from 0, it takes option To, counting from 1.
type Switch struct {
	At int `json:"at"`
	To int `json:"to"`
}

// WithSwitches returns s with a fixed schedule. The function gives the switches of
// each step, by its index in [Script.Steps].
func (s Script) WithSwitches(of func(step int) []Switch) Script {
	s.Bursts, s.Scheduled = slices.Clone(s.Bursts), true
	index := 0
	for i, burst := range s.Bursts {
		s.Bursts[i] = slices.Clone(burst)
		for j := range burst {
			s.Bursts[i][j].Switches = of(index)
			index++
		}
	}
	return s
}

// WithSchedule returns s with the switches of a scheduler, whose tasks are its steps.
func (s Script) WithSchedule(switches []schedule.Switch) Script {
	of := map[int][]Switch{}
	for _, sw := range switches {
		of[sw.Task] = append(of[sw.Task], Switch{At: sw.At, To: sw.To})
	}
	return s.WithSwitches(func(step int) []Switch { return of[step] })
}

// Schedule is the reverse of [Script.WithSchedule].
func (s Script) Schedule() (switches []schedule.Switch) {
	for i, step := range s.Steps() {
		for _, sw := range step.Switches {
			switches = append(switches, schedule.Switch{Task: i, At: sw.At, To: sw.To})
		}
	}
	return switches
}

// Switches returns the number of switches in s.
func (s Script) Switches() (n int) {
	for _, step := range s.Steps() {
		n += len(step.Switches)
	}
	return n
}
