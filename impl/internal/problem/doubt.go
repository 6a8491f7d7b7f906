package problem

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// A Level says how far an answer may be from TensorFlow's. Each includes those before it.
type Level int

// The levels.
const (
	Exact      Level = iota // it is TensorFlow's
	Positions               // the order is, but some values only stand in for the real ones
	Assumed                 // it is TensorFlow's if some assumptions hold
	Unknowable              // no flag gives an answer
)

// A Doubt is a reason why TensorFlow may give something else. One whose level is
// [Exact] is only a remark.
type Doubt struct {
	Level Level
	At    Place
	Why   string
	Way   string // how sluice can go on, as the end of a sentence that starts with "sluice"
}

// Remark returns a doubt that never stops an answer.
func Remark(at Place, format string, args ...any) *Doubt {
	return &Doubt{At: at, Why: fmt.Sprintf(format, args...)}
}

// StandIn returns a doubt about values, which sluice replaces in the given way.
func StandIn(at Place, way, format string, args ...any) *Doubt {
	return &Doubt{Positions, at, fmt.Sprintf(format, args...), way}
}

// Assumption returns a doubt about the order, which goes away if the assumption holds.
func Assumption(at Place, assumption, format string, args ...any) *Doubt {
	return &Doubt{Assumed, at, fmt.Sprintf(format, args...), "assumes that " + assumption}
}

// Difference returns the doubt about a case in which sluice differs from TensorFlow on purpose.
func Difference(at Place, how string) *Doubt { return &Doubt{Assumed, at, how, "follows its own rule"} }

// Note returns the line that tells of d when sluice goes on.
func (d *Doubt) Note() string {
	note := d.At.String() + ": " + d.Why
	if d.Way != "" {
		note += ". sluice " + d.Way
	}
	return spec.Printable(note)
}

// Refusal returns the error that tells of d when sluice does not go on.
func (d *Doubt) Refusal() error { return (&Error{d.reason(), true}).withCode() }

// Refuse stops with the [Doubt.Refusal].
func (d *Doubt) Refuse() { d.reason().GiveUp() }

func (d *Doubt) reason() Reason {
	switch d.Level {
	case Positions:
		return Reason{d.At, d.Why + ". The order is certain, and with --positions sluice " + d.Way}
	case Assumed:
		return Reason{d.At, d.Why + ". With --assume, sluice " + d.Way}
	}
	return Reason{d.At, d.Why}
}
