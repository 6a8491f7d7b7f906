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

// WithSchedule returns s with the switches of a scheduler, whose tasks are its steps.
func (s Script) WithSchedule(switches []schedule.Switch) Script {
	of := map[int][]Switch{}
	for _, sw := range switches {
		of[sw.Task] = append(of[sw.Task], Switch{At: sw.At, To: sw.To})
	}
	s.Bursts, s.Scheduled = slices.Clone(s.Bursts), true
	for i := range s.Bursts {
		s.Bursts[i] = slices.Clone(s.Bursts[i])
	}
	task := 0
	for step := range s.All {
		step.Switches, task = of[task], task+1
	}
	return s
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
func (s Script) Switches() int { return len(s.Schedule()) }
