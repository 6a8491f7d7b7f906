package frompython

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/seeds"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/impl/random"
)

const bytesPerValue = problem.BytesPerValue

// A machine evaluates one program. It does what Python would up to the point of
// reading: it makes datasets, derives their seeds and traces their functions.
// Its methods stop as package problem says.
type machine struct {
	*plan.Builder
	setting plan.Setting
	globals *scope
	graph   *graph // in which ops are being made

	assigned  map[string]candidate
	result    candidate
	lastValue candidate // of the program's latest expression or assignment
	rival     candidate // an unknown that was assigned after the result was last named, and may be a dataset
	uses      []plan.Use
	doubts    []*problem.Doubt // about the whole program
	version1  bool             // the program has named tf.compat.v1
	seedings  int              // calls of set_seed so far
	showing   bool             // the program prints or trains on the elements that it reads now
	last      python.Node      // of the program's statements
	discarded python.Node      // the latest expression that is a statement

	ops      map[randomOp]*random.Generator
	opsMoved *unknown // code that may have evaluated one of them

	// nearEnough accepts float64 normals, whose last digits may differ, as docs/random.md says.
	nearEnough bool

	aliases
	uncertainty
	callsBack *unknown // an op that runs Python while a dataset is read
	kept      []value  // the program's functions that unknown code has got hold of
}

// A graph is where ops get their seeds: the program itself, or a function that
// a dataset traces.
type graph struct {
	seeds *seeds.Seeds

	// Why the seeds may not be Python's: code that may have used some up, code that
	// may have set the global seed, and a set_seed that may not have run.
	drawn, reseeded, maybeSet *unknown

	// Whether the rewrites may remove a function that returns its arguments.
	stays bool            // an op with an effect, so that no rewrite removes it
	busy  *problem.Reason // something that may be such an op, or a captured tensor
}

// A scope holds the variables of the program, of one call, or of a comprehension.
type scope struct {
	names         map[string]value
	outer         *scope
	comprehension bool
	class         bool     // it is the body of one, whose names its methods do not see
	madeUnder     *unknown // the machine's perhapsNot when it was made
}

func (m *machine) newScope(outer *scope) *scope {
	return &scope{names: make(map[string]value), outer: outer, madeUnder: m.perhapsNot}
}

// find returns nil if no scope has the name.
func (s *scope) find(name string) value {
	for ; s != nil; s = s.outer {
		if v, ok := s.names[name]; ok {
			return v
		}
	}
	return nil
}

func newMachine(s plan.Setting) *machine {
	if s.Seeds = cmp.Or(s.Seeds, new(seeds.Seeds)); s.Graph {
		s.Seeds.EnterGraph()
	}
	m := &machine{
		Builder: plan.NewBuilder(), setting: s, graph: &graph{seeds: s.Seeds},
		assigned: make(map[string]candidate), ops: make(map[randomOp]*random.Generator),
		aliases:     aliases{spoilt: make(map[value]*unknown), suspected: make(map[value]*unknown), views: make(map[value][]value)},
		uncertainty: uncertainty{forgotten: make(map[problem.Place]bool)},
	}
	m.globals = m.newScope(nil)
	return m
}

func (m *machine) run(program []python.Node) {
	if len(program) > 0 {
		m.last = program[len(program)-1]
	}
	if j := m.executeAll(program, m.globals); j != nil {
		problem.Fail(j.at, "%q cannot stand here", j.kind)
	}
}

func (m *machine) isTracing() bool { return m.Scope != nil }

func (m *machine) opsAt(at problem.Place) traced.Ops { return traced.Ops{Budget: &m.Budget, At: at} }

// busy notes that the function that is being traced may capture a tensor, or have an effect.
func (m *machine) busy(at problem.Place, why string) {
	if m.isTracing() && m.graph.busy == nil {
		m.graph.busy = &problem.Reason{At: at, Why: why}
	}
}

// set gives a field a value, until the function that it returns is called.
func set[T any](field *T, v T) (restore func()) {
	before := *field
	*field = v
	return func() { *field = before }
}

// need says that the order depends on what. If u says why that is unknown, it gives up.
func need(at python.Pos, what string, u *unknown) {
	if u == nil {
		return
	}
	u.refuseIfDoubted()
	if u.name != "" {
		problem.GiveUp(u.At, "the name %.60q is not defined. Stand in for it, with `%.60[1]s = range(60000)` for data or `%.60[1]s = 32` for a number", u.name)
	}
	problem.GiveUp(at, "%s is not known, because %v. Use --graphdef, or stand in for a number with its value, and for data with a line such as "+
		"`xs = range(60000)`, which gives positions in it; leaving out a step that reorders or drops data would change the order", what, u.Reason)
}

// decidedBy is need for the function of a stage.
func decidedBy(at problem.Place, what string, u *unknown) {
	if u != nil {
		u.refuseIfDoubted()
		plan.DecidedBy(at, what, &u.Reason)
	}
}

// orUnknown returns an unknown if f gives up.
func orUnknown(f func() value) (result value) {
	if gaveUp := problem.Try(func() { result = f() }); gaveUp != nil {
		return &unknown{Reason: *gaveUp}
	}
	return result
}

// doubt takes on a doubt about all that the program gives.
func (m *machine) doubt(d *problem.Doubt) {
	m.Step(d.At, int64(len(m.doubts)/16))
	if !slices.ContainsFunc(m.doubts, func(other *problem.Doubt) bool { return *other == *d }) {
		m.doubts = append(m.doubts, d)
	}
}

// doubted returns v if it may be used in spite of the doubts about it, and otherwise
// an unknown. So they stop only an answer that depends on v.
func (m *machine) doubted(v value, doubts ...*problem.Doubt) value {
	for _, d := range doubts {
		if d.Level > m.setting.Accepts {
			return &unknown{Reason: problem.Reason{At: d.At, Why: d.Why}, doubt: d, holds: []value{v}}
		}
	}
	for _, d := range doubts {
		m.doubt(d)
	}
	return v
}
