// Package plan has a tf.data pipeline as Python has it: before the rewrites, with
// its options, and with elements nested in tuples and dicts. Programs and graphs
// both build one. The package rewrites it as TensorFlow does, turns it into
// kernels, and reads those, unless a doubt stands in the way.
package plan

import (
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
)

// A Node is a dataset: one call of a method, or one op of a graph. A [Site] makes it.
type Node struct {
	Layout *Layout
	Doubts []*problem.Doubt // about what it gives
	Scope  *traced.Function // in which it was made, or nil

	at     problem.Place
	name   string
	inputs []*Node
	stages int
	state  *State

	// stage returns the kernel's arguments. It is nil if the elements pass through.
	stage func(*compiler) kernel.Stage

	noop      bool            // TensorFlow's rewrites remove it
	maybeNoop *problem.Doubt  // why sluice cannot tell
	shuffle   bool            // they fuse it with a repeat that follows
	epochs    *Count          // of a repeat
	ahead     int64           // how many elements it reads on a thread of its own
	maps      bool            // the rewrites give it such a thread
	racy      bool            // it works in parallel, and the options decide whether in order
	expands   bool            // its inputs after the first are those that its function uses
	chooses   bool            // its first input is Python's copy of a choice_dataset
	unseeded  bool            // its seeds are random
	options   map[string]bool // that it sets
}

// A State stands for a seed generator or a cache. Nodes that are given the same one share it.
type State struct {
	picked kernel.Seeds // in place of (0, 0)
}

// A Builder makes the nodes of one program or graph.
type Builder struct {
	problem.Budget

	// Scope is the dataset's function that is being traced, or nil.
	Scope *traced.Function

	// Called says that the function has called another, which the rewrites do not look into.
	Called bool

	checked *compiler // has each node outside a function, without rewrites
}

// NewBuilder returns a builder that has made nothing.
func NewBuilder() *Builder { return &Builder{checked: newCompiler(settings{})} }

// A Site is the place at which a node is made. Its methods fail on arguments
// that TensorFlow refuses.
type Site struct {
	*Builder
	At   problem.Place
	Name string // of the stage, for messages
}

// Ops returns the maker of operations on tensors at the same place.
func (s Site) Ops() traced.Ops { return traced.Ops{Budget: &s.Budget, At: s.At} }

// add completes n.
func (s Site) add(n *Node, inputs ...*Node) *Node {
	s.Allocate(s.At, 1+int64(len(inputs)), 16*problem.BytesPerValue)
	n.at, n.name, n.Scope, n.inputs, n.stages = s.At, s.Name, s.Scope, inputs, 1
	for _, in := range inputs {
		if n.stages += in.stages; n.stages > kernel.MaxStages {
			problem.Fail(s.At, "%s: the pipeline has more than the limit of %d stages", s.Name, kernel.MaxStages)
		}
	}
	if n.Layout == nil {
		n.Layout = inputs[0].Layout
	}
	if s.Called {
		n.noop, n.maybeNoop, n.shuffle, n.epochs = false, nil, false, nil
	}
	s.Step(s.At, int64(len(n.Layout.Columns())))
	if s.Scope == nil {
		s.checked.compile(n)
	}
	return n
}

// Cardinality returns the number of elements as TensorFlow works it out.
func (s Site) Cardinality(n *Node) int64 {
	if n.Scope != nil {
		problem.GiveUp(s.At, "sluice does not count a dataset that a dataset's function makes")
	}
	return s.checked.compile(n).Cardinality()
}

// A Count is an integer argument of a stage.
type Count struct {
	Fixed int64

	// Computed takes the place of Fixed if it is not nil. It is an int64 scalar of a
	// function, which the rewrites cannot see the value of.
	Computed *traced.Tensor
}

// varies reports whether the count depends on the element.
func (n Count) varies() bool { return n.Computed != nil && !n.Computed.IsConstant() }

// of returns the count in one call of the function. Any frame will do unless it varies.
func (n Count) of(in traced.Frame) int64 {
	if n.Computed != nil {
		return n.Computed.Int(in)
	}
	return n.Fixed
}

// counted gives n a stage with integer arguments, and returns n.
func (s Site) counted(n *Node, stage func(k []int64) kernel.Stage, counts ...Count) *Node {
	build := func(in traced.Frame) (kernel.Stage, *problem.Doubt) {
		k := make([]int64, len(counts))
		for i, count := range counts {
			k[i] = count.of(in)
		}
		made := stage(k)
		if how := kernel.Differs(made); how != "" {
			return made, problem.Difference(s.At, how)
		}
		return made, nil
	}
	varies := slices.ContainsFunc(counts, Count.varies)
	if !varies {
		if _, doubt := build(traced.Frame{}); doubt != nil {
			n.Doubts = append(n.Doubts, doubt)
		}
	}
	n.stage = func(c *compiler) kernel.Stage {
		stage, doubt := build(c.frame)
		if varies && doubt != nil { // it shows only in this call of the function
			c.frame.Effort.Doubt = doubt
		}
		return stage
	}
	return n
}

// all returns the nodes that make up n, each once and after its inputs.
func (n *Node) all() []*Node { return kernel.InputsFirst(n, func(n *Node) []*Node { return n.inputs }) }

// doubts returns those about all the stages of n.
func (n *Node) doubts() (doubts []*problem.Doubt) {
	for _, part := range n.all() {
		doubts = append(doubts, part.Doubts...)
	}
	return doubts
}

// HasMap reports whether a map is among the stages of n.
func (n *Node) HasMap() bool {
	return slices.ContainsFunc(n.all(), func(n *Node) bool { return n.maps })
}
