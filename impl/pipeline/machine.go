package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/random"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// Limits on what a program may ask of the evaluator.
const (
	maxSteps  = 1 << 23 // expressions, statements and items of lists
	maxMemory = 1 << 29 // bytes of lists, strings and tensors, counted as they are made
	maxNest   = 5000    // expressions and calls inside each other

	bytesPerValue = 64
)

// A machine evaluates one program. It does what Python would up to the point of
// reading: it makes nodes, derives their seeds and traces their functions.
//
// Its methods fail by a panic with a [*failure], which [attempt] turns into an error.
type machine struct {
	config  Config
	globals *scope
	graph   *graph // in which ops are being made

	steps, memory int64
	depth         int
	doubt         *unknown // why the code that is being evaluated may not run, or may run many times

	statement int // the top-level one that is running
	assigned  map[string]candidate
	uses      []use
	result    candidate
	lastValue candidate          // of the program's latest expression or assignment
	spoilt    map[value]*unknown // lists and arrays that unknown code may have changed
	checked   *compiler          // has each top-level node without rewrites
	ops       map[randomOp]*random.Generator
	notes     []string // on more than one dataset
}

// A graph is where ops get their seeds: the program itself, or a function that
// a dataset traces.
type graph struct {
	outer  *graph
	seeds  *Seeds
	unsure *unknown // a call that may have used up seeds
}

// A scope holds the variables of the program or of one call.
type scope struct {
	names map[string]value
	outer *scope
}

func newScope(outer *scope) *scope { return &scope{make(map[string]value), outer} }

// find returns nil if no scope has the name.
func (s *scope) find(name string) value {
	for ; s != nil; s = s.outer {
		if v, ok := s.names[name]; ok {
			return v
		}
	}
	return nil
}

// A failure ends the evaluation.
type failure struct {
	at      python.Pos
	message string
	// beyond is set if the program may be right, and is only beyond sluice. In
	// the function of a map that is no error.
	beyond bool
}

func fail(at python.Pos, format string, args ...any) {
	panic(&failure{at: at, message: fmt.Sprintf(format, args...)})
}

func giveUp(at python.Pos, format string, args ...any) {
	panic(&failure{at, fmt.Sprintf(format, args...), true})
}

func attempt(f func()) (failed *failure) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if failed, ok = r.(*failure); !ok {
				panic(r)
			}
		}
	}()
	f()
	return nil
}

// guard runs f, and returns its failure as an error.
func guard(f func()) error {
	if failed := attempt(f); failed != nil {
		return errorAt(failed.at, "%s", failed.message)
	}
	return nil
}

func errorAt(at python.Pos, format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, "%w", &python.Error{Pos: at, Message: spec.Printable(fmt.Sprintf(format, args...))})
}

// check fails with err, which is nil or comes from [errorAt].
func check(err error) {
	if mistake, ok := errors.AsType[*python.Error](err); ok {
		fail(mistake.Pos, "%s", mistake.Message)
	}
}

func noteAt(at python.Pos, format string, args ...any) string {
	return at.String() + ": " + spec.Printable(fmt.Sprintf(format, args...))
}

const deletingChangesOrder = "Deleting the stage would change the order"

// need fails because the order depends on u, which stands for what.
func need(at python.Pos, what string, u *unknown) {
	if u.name != "" {
		giveUp(u.at, "the name %.60q is not defined. Stand in for it, with `%.60[1]s = range(60000)` for data or `%.60[1]s = 32` for a number", u.name)
	}
	giveUp(at, "%s is not known, because at %v, %s. Stand in for a number with its value, and for data with a line such as `xs = range(60000)`, "+
		"which gives positions in it; leaving out a step that reorders or drops data would change the order", what, u.at, u.why)
}

func (m *machine) step(at python.Pos, n int64) {
	if m.steps += min(n, maxSteps+1); m.steps > maxSteps {
		fail(at, "the program takes more than the limit of %d steps", maxSteps)
	}
}

// allocate counts memory before it is spent.
func (m *machine) allocate(at python.Pos, items, bytesEach int64) {
	if m.memory += min(items, maxMemory+1) * bytesEach; m.memory > maxMemory {
		fail(at, "the program's values take more than the limit of %d MiB", maxMemory>>20)
	}
}

// descend counts a step, and one level until the function that it returns is called.
func (m *machine) descend(at python.Pos) func() {
	m.step(at, 1)
	if m.depth++; m.depth > maxNest {
		fail(at, "expressions and calls are nested deeper than the limit of %d", maxNest)
	}
	return m.ascend
}

func (m *machine) ascend() { m.depth-- }

// current returns v, or an unknown if v has been spoilt.
func (m *machine) current(v value) value {
	if len(m.spoilt) > 0 && m.spoilt[v] != nil {
		return m.spoilt[v]
	}
	return v
}

// spoil notes that unknown code may have changed v.
func (m *machine) spoil(v value, by *unknown) {
	switch v := v.(type) {
	case *list:
		if v.tuple && !v.once {
			return
		}
	case *expr:
		if !v.numpy {
			return
		}
	case *dict, *span, *array, *options, *namespace:
	default:
		return
	}
	m.spoilt[v] = by.derived()
}

func parse(text string) ([]python.Node, error) {
	program, err := python.Parse(text)
	if err != nil {
		return nil, status.Errorf(status.InvalidArgument, "%w", err)
	}
	return program, nil
}

func newMachine(c Config) *machine {
	if c.Seeds == nil {
		c.Seeds = new(Seeds)
	}
	if c.Graph && c.Seeds.eager != nil {
		c.Seeds.eager, c.Seeds.counted = nil, 0
	}
	return &machine{
		config: c, globals: newScope(nil), graph: &graph{seeds: c.Seeds}, checked: newCompiler(settings{}),
		assigned: make(map[string]candidate), spoilt: make(map[value]*unknown), ops: make(map[randomOp]*random.Generator),
	}
}

func (m *machine) run(program []python.Node) error {
	return guard(func() {
		for i, s := range program {
			m.statement = i
			if j := m.execute(s, m.globals); j != nil {
				fail(j.at, "%q cannot stand here", j.kind)
			}
		}
	})
}

// load evaluates all the statements of a program.
func load(text string, c Config) (*machine, error) {
	program, err := parse(text)
	if err != nil {
		return nil, err
	}
	if len(program) == 1 {
		respell(program[0])
	}
	m := newMachine(c)
	return m, m.run(program)
}

// respell makes tf.range mean Dataset.range where it starts a chain of calls that
// is the whole program, since a tensor has no order to print.
func respell(chain python.Node) {
	for call, ok := chain.(*python.Call); ok; call, ok = chain.(*python.Call) {
		f, isMethod := call.Function.(*python.Attribute)
		if !isMethod {
			return
		}
		if root, ok := f.Of.(*python.Name); ok && root.ID == "tf" && f.Name == "range" {
			root.ID = "Dataset"
		}
		chain = f.Of
	}
}

func (m *machine) note(remarks ...string) {
	for _, remark := range remarks {
		if len(m.notes) < maxNotes && !slices.Contains(m.notes, remark) {
			m.notes = append(m.notes, remark)
		}
	}
}

const maxNotes = 100

// perhaps evaluates code that may not run, or may run many times, for the reason u.
func (m *machine) perhaps(u *unknown, f func()) {
	before := m.doubt
	m.doubt = u
	defer func() { m.doubt = before }()
	f()
}

func (m *machine) isTracing() bool { return m.graph.outer != nil }

// deriveSeeds returns the seeds of an op, and the notes that go with them.
func (m *machine) deriveSeeds(at python.Pos, op *big.Int) (s kernel.Seeds, notes []string) {
	g := m.graph
	s.Seed, s.Seed2 = g.seeds.Dataset(op)
	if op == nil {
		g.unsure = cmp.Or(g.unsure, m.doubt)
	}
	if op == nil && g.seeds.global != nil && g.unsure != nil {
		notes = append(notes, noteAt(at, "this op takes the next seed from the global one. At %v, %s: "+
			"if that call makes a random op without a seed, TensorFlow's order is another", g.unsure.at, g.unsure.why))
	}
	if s.Seed == 0 && s.Seed2 == 0 {
		notes = append(notes, noteAt(at, notReproducible))
	}
	return s, notes
}

const notReproducible = "the result is not reproducible: this op has no seed, and there is no global seed"
