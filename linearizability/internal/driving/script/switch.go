package script

import (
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
	task := 0
	s.Scheduled = true
	return s.mapped(func(step *Step) bool {
		step.Switches, task = of[task], task+1
		return true
	})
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
