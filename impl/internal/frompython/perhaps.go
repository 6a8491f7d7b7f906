package frompython

import (
	"slices"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
)

// This file evaluates code that may not run, or may run many times: what depends on
// an unknown condition, and the body of a while, a try or a loop over unknown items.
// It runs only for its effects. All that it sets or changes is unknown afterwards.

type uncertainty struct {
	perhapsNot *unknown // why the code that is being evaluated is such code, or nil
	absorbs    bool     // the innermost loop is such code, so a break or a continue changes nothing

	// forgotten has the places at which something known has become unknown.
	forgotten map[problem.Place]bool
}

// perhaps evaluates an expression that may not run, for the reason u.
func (m *machine) perhaps(u *unknown, f func()) {
	defer set(&m.perhapsNot, u.derived())()
	f()
}

// repeatedly is perhaps for code that may run many times. One turn can make unknown
// what decided another, so it goes on until a turn forgets nothing more.
func (m *machine) repeatedly(u *unknown, f func()) {
	for known := -1; known < len(m.forgotten); {
		known = len(m.forgotten)
		m.perhaps(u, f)
	}
}

// perhapsRun stands in for a statement with the given words. Its body returns the
// jump that leaves it, if any. loops says that the statement is a loop.
func (m *machine) perhapsRun(at python.Pos, w python.Words, u *unknown, in *scope, loops bool, body func() *jump) {
	if m.isTracing() {
		u.GiveUp()
	}
	defer set(&m.absorbs, m.absorbs || loops)()
	returns := false
	turn := func() { returns = body() != nil || returns }
	stopped := m.Attempt(func() {
		if loops {
			m.repeatedly(u, turn)
		} else {
			m.perhaps(u, turn)
		}
	})
	if returns || stopped != nil && mayLeave(w, m.absorbs) {
		need(at, "the course of the program", u)
	}
	if stopped != nil {
		m.skip(at, w, unknownAt(stopped.At, "sluice cannot follow this code (%s)", stopped.Why), in)
	}
}

// mayLeave reports whether code with the words may jump out of the code that may not run.
func mayLeave(w python.Words, inLoop bool) bool {
	return slices.ContainsFunc(w.Mentions, func(word string) bool { return word == "return" || !inLoop && (word == "break" || word == "continue") })
}

// skip stands in for a statement that could not be evaluated even so.
func (m *machine) skip(at python.Pos, w python.Words, why *unknown, in *scope) {
	var named []value
	forgotten := why.holding()
	forgotten.foreign = true
	for _, name := range w.Mentions {
		v := in.find(name)
		named, forgotten.dataset = append(named, v), forgotten.dataset || is[dataset](v) || name == "Dataset"
	}
	m.handOver(at, why, anything, named...)
	m.runs(why, w)
	m.perhaps(why, func() {
		for _, name := range w.Binds {
			m.assign(&python.Name{Pos: at, ID: name}, forgotten, in)
		}
	})
}

// either returns the unknown for a variable that has the value before or, if the
// code that may not run does, the value after.
func (m *machine) either(at python.Pos, before, after value) *unknown {
	if !is[*unknown](before) {
		m.forgotten[at] = true
	}
	m.Allocate(at, 2, bytesPerValue)
	return &unknown{Reason: m.perhapsNot.Reason, doubt: m.perhapsNot.doubt, holds: []value{before, after}, dataset: seemsDataset(before) || seemsDataset(after)}
}

func seemsDataset(v value) bool {
	u, isUnknown := v.(*unknown)
	return is[dataset](v) || isUnknown && u.dataset
}
