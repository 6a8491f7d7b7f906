package plan

import (
	"cmp"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/traced"
)

// A compiler makes the kernels for one loop, or for one call of a function that
// returns a dataset. It applies TensorFlow's rewrites as it goes.
type compiler struct {
	settings
	shared map[*State]*kernel.Shared
	built  map[*Node]*kernel.Dataset

	// copies gives a dataset a new shuffle or cache wherever it is used, as a
	// tf.Graph does when it is rewritten.
	copies bool

	captures *compiler // see captured

	frame traced.Frame // of the call
	outer *compiler    // has the datasets that the function did not make itself
}

func newCompiler(s settings) *compiler {
	return &compiler{
		settings: s, shared: make(map[*State]*kernel.Shared), built: make(map[*Node]*kernel.Dataset),
		frame: traced.Frame{Effort: new(kernel.Effort)},
	}
}

// closure returns a function of c's datasets, ready to be called.
func (c *compiler) closure(f *traced.Function) *traced.Closure {
	return &traced.Closure{Function: f, Outer: &c.frame}
}

// captured returns the compiler of the datasets that a function of c's takes from
// outside. TensorFlow's rewrites do not reach those that no function made.
func (c *compiler) captured() *compiler {
	if c.outer != nil || c.settings == (settings{watch: c.watch}) && !c.copies {
		return c
	}
	if c.captures == nil {
		c.captures = newCompiler(settings{watch: c.watch})
		c.captures.shared = c.shared
	}
	return c.captures
}

func (c *compiler) owns(n *Node) bool { return c.outer == nil || n.Scope == c.frame.Function }

func (c *compiler) compile(n *Node) *kernel.Dataset {
	if !c.owns(n) {
		return c.outer.captured().compile(n)
	}
	if d, ok := c.built[n]; ok && !c.copies {
		return d
	}
	d := c.build(n)
	if err := d.Err(); err != nil {
		problem.Fail(n.at, "%s: %v", n.name, err)
	}
	c.built[n] = d
	return d
}

// withoutNoops returns the node that stands for n after the removal of no-ops.
func (c *compiler) withoutNoops(n *Node) *Node {
	for n.noop && c.removeNoops && c.owns(n) {
		n = n.inputs[0]
	}
	return n
}

// maybeFused returns why a repeat of n may or may not be fused with a shuffle, or nil.
func (c *compiler) maybeFused(n *Node) (why *problem.Doubt) {
	for ; c.removeNoops && c.owns(n) && (n.noop || n.maybeNoop != nil); n = n.inputs[0] {
		why = cmp.Or(why, n.maybeNoop)
	}
	if n.shuffle && c.owns(n) {
		return why
	}
	return nil
}

func (c *compiler) build(n *Node) *kernel.Dataset {
	if kept := c.withoutNoops(n); kept != n {
		return c.compile(kept)
	}
	var fused *Count
	var maybeFused *problem.Doubt
	if n.epochs != nil && c.fuse {
		if in := c.withoutNoops(n.inputs[0]); in.shuffle && c.owns(in) {
			fused, n = n.epochs, in
		} else {
			maybeFused = c.maybeFused(in)
		}
	}
	inputs := make([]*kernel.Dataset, len(n.inputs))
	for i, in := range n.inputs {
		from := c
		if n.expands && i > 0 {
			from = c.captured()
		}
		inputs[i] = from.compile(in)
	}
	if n.maps && c.parallelMaps && c.outer == nil {
		inputs[0] = c.readAhead(n.at, n.name, inputs[0], maxAhead)
	} else if n.ahead > 0 {
		inputs[0] = c.readAhead(n.at, n.name, inputs[0], n.ahead)
	}
	if n.stage == nil {
		return inputs[0]
	}
	stage := n.stage(c)
	if shuffle, ok := stage.(*kernel.Shuffle); ok && fused != nil {
		shuffle.Fused = true
		shuffle.Count = fused.of(c.frame)
	}
	d := kernel.NewSharing(c.sharedOf(n, stage), stage, inputs...)
	if maybeFused != nil && c.watch && d.Varies() {
		// Both forms give the same elements, but leave the seed generators in different states.
		d = d.ReadAhead(&kernel.Ahead{Abandoned: maybeFused, Racing: maybeFused, Always: true})
	}
	return d
}

// sharedOf returns the seed generator or cache of n, or nil for one of its own.
func (c *compiler) sharedOf(n *Node, stage kernel.Stage) *kernel.Shared {
	if _, isRandom := stage.(*kernel.Random); n.state == nil || c.copies && !isRandom {
		return nil
	}
	if c.shared[n.state] == nil {
		c.shared[n.state] = kernel.NewShared()
	}
	return c.shared[n.state]
}

// maxAhead is how far a stage is taken to read ahead when TensorFlow tunes it.
const maxAhead = 4096

// readAhead returns d as the thread of the named stage reads it, if that can matter.
func (c *compiler) readAhead(at problem.Place, name string, d *kernel.Dataset, depth int64) *kernel.Dataset {
	if !c.watch || !d.Varies() {
		return d
	}
	const nothingEarly = "nothing is read early"
	return d.ReadAhead(&kernel.Ahead{
		Depth: depth,
		Abandoned: problem.Assumption(at, nothingEarly, "TensorFlow's order is not fixed: %s reads ahead in the background and was left "+
			"before its end, so timing decides which seeds it used up and what it cached. %s", name, DeletingChangesOrder),
		Racing: problem.Assumption(at, nothingEarly, "TensorFlow's order is not fixed: %s reads ahead in the background, "+
			"and races another reader of the same shuffle or cache. %s", name, DeletingChangesOrder),
	})
}

// DeletingChangesOrder is the warning for a stage that a user might remove to get past a refusal.
const DeletingChangesOrder = "Deleting the stage would change the order"
