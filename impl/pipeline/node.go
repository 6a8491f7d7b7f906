package pipeline

import (
	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
)

// A node is a Python dataset: one call of a method, with its seeds derived. A
// [compiler] turns nodes into kernels.
type node struct {
	at     python.Pos
	method string
	graph  *graph // in which it was made
	inputs []*node
	layout *layout
	stages int

	// stage returns the kernel's arguments. It is nil if the elements pass through.
	stage func(*compiler) (kernel.Stage, error)

	idle    bool            // TensorFlow's rewrites remove it
	shuffle bool            // they fuse it with a repeat that follows
	epochs  *count          // of a repeat
	ahead   int64           // how many elements it reads on a thread of its own
	maps    bool            // the rewrites give it such a thread
	racy    bool            // it works in parallel, and the options decide whether in order
	expands bool            // its inputs after the first are those that its function uses
	options map[string]bool // that it sets
	notes   []string
}

func (*node) kind() string { return "a dataset" }

// add completes n as the result of the call.
func (c *call) add(n *node, inputs ...*node) *node {
	c.allocate(c.at, 1+int64(len(inputs)), 16*bytesPerValue)
	n.at, n.method, n.graph, n.inputs, n.stages = c.at, c.name, c.graph, inputs, 1
	for _, in := range inputs {
		if n.stages += in.stages; n.stages > kernel.MaxStages {
			fail(c.at, "%s: the pipeline has more than the limit of %d stages", c.name, kernel.MaxStages)
		}
	}
	if n.layout == nil {
		n.layout = inputs[0].layout
	}
	c.step(c.at, int64(len(n.layout.columns())))
	if !c.isTracing() {
		_, err := c.checked.compile(n)
		check(err)
	}
	return n
}

// fixed is the stage of a node whose arguments do not depend on an element.
func fixed(stage func() kernel.Stage) func(*compiler) (kernel.Stage, error) {
	return func(*compiler) (kernel.Stage, error) { return stage(), nil }
}

// counted is the stage of a node with integer arguments.
func counted(stage func(n []int64) kernel.Stage, counts ...count) func(*compiler) (kernel.Stage, error) {
	return func(c *compiler) (_ kernel.Stage, err error) {
		n := make([]int64, len(counts))
		for i := range n {
			if n[i], err = counts[i].of(c.frame); err != nil {
				return nil, err
			}
		}
		return stage(n), nil
	}
}

// all returns the nodes that make up n, each once and after its inputs.
func (n *node) all() []*node {
	var all []*node
	seen := make(map[*node]bool)
	var visit func(*node)
	visit = func(n *node) {
		if !seen[n] {
			seen[n] = true
			for _, in := range n.inputs {
				visit(in)
			}
			all = append(all, n)
		}
	}
	visit(n)
	return all
}

// A compiler makes the kernels for one loop, or for one call of a function that
// returns a dataset. It applies the rewrites as it goes.
type compiler struct {
	settings
	note   func(string)
	shared map[*node]*kernel.Shared
	built  map[*node]*kernel.Dataset

	// copies gives a dataset a new shuffle or cache wherever it is used, as a
	// tf.Graph does when it is rewritten.
	copies bool

	frame frame     // of the call
	outer *compiler // has the datasets that the function did not make itself
}

func newCompiler(s settings) *compiler {
	return &compiler{settings: s, note: func(string) {}, shared: make(map[*node]*kernel.Shared), built: make(map[*node]*kernel.Dataset)}
}

// enter returns the compiler for one call of the function that was traced in g.
func (c *compiler) enter(g *graph, e kernel.Element) *compiler {
	inner := newCompiler(c.settings)
	inner.note, inner.outer, inner.frame = c.note, c, frame{g, e, &c.frame}
	return inner
}

func (c *compiler) owns(n *node) bool { return c.outer == nil || n.graph == c.frame.graph }

func (c *compiler) compile(n *node) (*kernel.Dataset, error) {
	if !c.owns(n) {
		return c.outer.compile(n)
	}
	if d, ok := c.built[n]; ok && !c.copies {
		return d, nil
	}
	d, err := c.build(n)
	if err != nil {
		return nil, err
	}
	if err := d.Err(); err != nil {
		return nil, errorAt(n.at, "%s: %v", n.method, err)
	}
	c.built[n] = d
	return d, nil
}

// withoutIdle returns the node that stands for n after the removal of no-ops.
func (c *compiler) withoutIdle(n *node) *node {
	for n.idle && c.removeIdle && c.owns(n) {
		n = n.inputs[0]
	}
	return n
}

func (c *compiler) build(n *node) (*kernel.Dataset, error) {
	if kept := c.withoutIdle(n); kept != n {
		return c.compile(kept)
	}
	var fused *count
	if n.epochs != nil && c.fuse {
		if in := c.withoutIdle(n.inputs[0]); in.shuffle && c.owns(in) {
			fused, n = n.epochs, in
		}
	}
	inputs := make([]*kernel.Dataset, len(n.inputs))
	for i, in := range n.inputs {
		var err error
		if inputs[i], err = c.compile(in); err != nil {
			return nil, err
		}
	}
	if n.maps && c.parallelMaps && c.outer == nil {
		inputs[0] = c.readAhead(n, inputs[0], maxAhead)
	} else if n.ahead > 0 {
		inputs[0] = c.readAhead(n, inputs[0], n.ahead)
	}
	if n.stage == nil {
		return inputs[0], nil
	}
	in := c
	if c.copies && n.expands { // its function must find the copies that were made for it
		in = newCompiler(c.settings)
		in.note = c.note
		for i, captured := range n.inputs[1:] {
			in.built[captured] = inputs[1+i]
		}
	}
	stage, err := n.stage(in)
	if shuffle, ok := stage.(*kernel.Shuffle); ok && fused != nil {
		shuffle.Fused = true
		shuffle.Outgrown = noteAt(n.at, "TensorFlow's order is another from here on: it moves the elements in the buffer of "+
			"a repeated shuffle of the whole input when a later epoch is longer than the first. Give shuffle a buffer_size")
		shuffle.Count, err = fused.of(c.frame)
	}
	if err != nil {
		return nil, err
	}
	if _, isRandom := stage.(*kernel.Random); c.shared[n] == nil || c.copies && !isRandom {
		c.shared[n] = kernel.NewShared()
	}
	return kernel.NewSharing(c.shared[n], stage, inputs...), nil
}

// maxAhead is how far a stage is taken to read ahead when TensorFlow tunes it.
const maxAhead = 4096

// readAhead returns d as the thread of n reads it, if that can matter.
func (c *compiler) readAhead(n *node, d *kernel.Dataset, depth int64) *kernel.Dataset {
	if !c.watch || !d.Varies() {
		return d
	}
	return kernel.New(&kernel.Ahead{
		Depth: depth,
		Abandoned: noteAt(n.at, "TensorFlow's order is not fixed from here on: %s reads ahead in the background and was left before its end, "+
			"so timing decides which seeds it used up and what it cached. %s", n.method, deletingChangesOrder),
		Racing: noteAt(n.at, "TensorFlow's order is not fixed from here on: %s reads ahead in the background, "+
			"and races another reader of the same shuffle or cache. %s", n.method, deletingChangesOrder),
	}, d)
}
