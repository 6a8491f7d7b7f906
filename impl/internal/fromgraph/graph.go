// Package fromgraph gives the plan of a dataset's serialized graph. Python has run
// by then, so nothing is left to guess but the ops that sluice does not have.
//
// The bytes are not trusted. Each op is checked by what its inputs really are, and
// all work counts towards the limits of package problem.
package fromgraph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/impl/internal/wire"
)

// A place is a node, or the graph as a whole.
type place struct{ function, node string }

func (p place) String() string {
	switch {
	case p.node == "":
		return "the graph"
	case p.function == "":
		return fmt.Sprintf("node %.80q", p.node)
	}
	return fmt.Sprintf("node %.80q of the function %.80q", p.node, p.function)
}

// A value is one output of a node. One of its fields is set.
type value struct {
	tensor  *traced.Tensor
	dataset *dataset
	handle  *handle
	unknown *problem.Reason

	literal bool           // the tensor is a Const, whose value the rewrites see
	draw    *traced.Tensor // the tensor's one item, if it is a multinomial draw
}

// A reader evaluates one graph. Its methods stop as package problem says.
type reader struct {
	*plan.Builder
	functions map[string]*wire.Function
	constants map[*wire.Node]value
	handles   map[string]*handle
	footprint int64 // of the constants
}

// A body is the graph itself, or one call of a function.
type body struct {
	*reader
	function string
	nodes    map[string]*wire.Node
	outputs  map[string][]value // of its parameters, and its nodes so far; nil while one is being evaluated
	effects  *traced.Function   // that its assertions and unknown ops count towards
}

// Load returns the plan whose one root is the result of the graph.
func Load(data []byte) (p *plan.Plan, err error) {
	defer problem.Catch(&err)
	g, err := wire.UnmarshalGraph(data)
	if err != nil {
		problem.Fail(place{}, "it is no serialized GraphDef that sluice can read: %v", err)
	}
	r := &reader{
		Builder: plan.NewBuilder(), functions: make(map[string]*wire.Function),
		constants: make(map[*wire.Node]value), handles: make(map[string]*handle),
	}
	for _, f := range g.Functions {
		r.functions[f.Name] = f
	}
	results := slices.DeleteFunc(slices.Clone(g.Nodes), func(n *wire.Node) bool { return n.Op != "_Retval" })
	if len(results) != 1 {
		problem.Fail(place{}, "it has %d results, want one dataset: write it with DatasetToGraphV2", len(results))
	}
	var e traced.Function
	root := r.newBody("", g.Nodes, &e).start(results[0]).dataset(0)
	if e.UnknownOp != nil { // an op that has to run first
		e.UnknownOp.GiveUp()
	}
	return &plan.Plan{Builder: r.Builder, Roots: []*plan.Node{root.Node}}, nil
}

func (r *reader) newBody(function string, nodes []*wire.Node, e *traced.Function) *body {
	b := &body{r, function, make(map[string]*wire.Node), make(map[string][]value), e}
	for _, n := range nodes {
		if r.Step(place{function, n.Name}, 4+int64(len(n.Name))/64); b.nodes[n.Name] != nil {
			problem.Fail(place{function, n.Name}, "two nodes have this name")
		}
		b.nodes[n.Name] = n
	}
	return b
}

// input returns the value that is spelt "name", "name:1" or, in a function, "name:output:1".
func (b *body) input(at place, spelling string) value {
	b.Step(at, 1+int64(len(spelling))/64)
	name, _, _ := strings.Cut(spelling, ":")
	outputs, index := b.evaluate(at, name), 0
	if len(outputs) > 0 && outputs[0].unknown != nil && (len(outputs) == 1 || name == spelling) {
		return outputs[0] // it stands for all of them
	}
	if name != spelling {
		var err error
		if index, err = strconv.Atoi(spelling[strings.LastIndexByte(spelling, ':')+1:]); err != nil {
			index = -1
		}
	}
	if index < 0 || index >= len(outputs) {
		problem.Fail(at, "there is no output %.80q", spelling)
	}
	return outputs[index]
}

// evaluate returns the outputs of the named node. If sluice cannot work them out,
// one unknown stands for them.
func (b *body) evaluate(at place, name string) []value {
	outputs, begun := b.outputs[name]
	n := b.nodes[name]
	switch {
	case outputs != nil:
		return outputs
	case begun:
		problem.Fail(at, "it depends on itself")
	case n == nil:
		problem.Fail(at, "there is no node %.80q", name)
	}
	defer b.Descend(at)()
	b.outputs[name] = nil
	o := b.start(n)
	if gaveUp := problem.Try(func() { outputs = o.run() }); gaveUp != nil {
		outputs = []value{{unknown: gaveUp}}
	}
	b.outputs[name] = append([]value{}, outputs...)
	return b.outputs[name]
}

// start evaluates the inputs of n.
func (b *body) start(n *wire.Node) *op {
	o := &op{body: b, Node: n, at: place{b.function, n.Name}}
	b.Step(o.at, 16)
	for _, spelling := range n.Inputs {
		if name, isControl := strings.CutPrefix(spelling, "^"); isControl {
			b.effect(o.at, name)
		} else {
			o.in = append(o.in, b.input(o.at, spelling))
		}
	}
	return o
}

// effect evaluates a node that runs whether or not its outputs are used.
func (b *body) effect(at place, name string) {
	b.Step(at, 1+int64(len(name))/64)
	if outputs := b.evaluate(at, name); len(outputs) > 0 && b.effects.UnknownOp == nil {
		b.effects.UnknownOp = outputs[0].unknown
	}
}

// call evaluates a function.
func (r *reader) call(at place, f *wire.Function, args []value, e *traced.Function) (results []value) {
	if len(args) != len(f.Parameters) {
		problem.Fail(at, "the function %.80q is given %d arguments, want %d", f.Name, len(args), len(f.Parameters))
	}
	b := r.newBody(f.Name, f.Nodes, e)
	for i, name := range f.Parameters {
		r.Step(at, 4+int64(len(name))/64)
		args[i].literal = false
		b.outputs[name] = args[i : i+1]
	}
	for _, spelling := range f.Results {
		results = append(results, b.input(at, spelling))
	}
	for _, name := range f.Effects {
		b.effect(at, name)
	}
	return results
}
