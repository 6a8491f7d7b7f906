package plan

import (
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/seeds"
)

// A Plan is what a program or a graph comes to.
type Plan struct {
	*Builder
	Roots  []*Node          // the datasets to read
	Doubts []*problem.Doubt // that belong to no node

	// The program's own reads, in its order: those before the roots are defined, and those after.
	Uses, LaterUses []Use
}

// A Policy is the one place where doubts turn into a refusal or a note.
type Policy struct {
	Accepts problem.Level
	Note    func(string) // is told of each doubt that is accepted, once; may be nil

	said map[string]bool
}

// Weigh returns the refusal for the gravest doubt that p does not accept. If there
// is none, it notes them all.
func (p *Policy) Weigh(doubts ...*problem.Doubt) error {
	if len(doubts) == 0 {
		return nil
	}
	if gravest := slices.MaxFunc(doubts, func(a, b *problem.Doubt) int { return int(a.Level - b.Level) }); gravest.Level > p.Accepts {
		return gravest.Refusal()
	}
	if p.said == nil {
		p.said = make(map[string]bool)
	}
	for _, d := range doubts {
		if note := d.Note(); !p.said[note] && p.Note != nil {
			p.said[note] = true
			p.Note(note)
		}
	}
	return nil
}

// A Setting says how TensorFlow is taken to make a plan and to run it.
type Setting struct {
	Seeds      *seeds.Seeds // advanced as Python's state would be; nil for no global seed
	NoRewrites bool
	Graph      bool // in a tf.Graph, where each loop makes the datasets anew
	*Policy
}

// A session has the kernels of a plan, and their seed generators and caches.
type session struct {
	*Plan
	Setting
	watch  bool
	shared map[*State]*kernel.Shared
	roots  map[*Node]*kernel.Dataset
	chosen map[*State]bool
	doubts []*problem.Doubt // that were found in starting
}

// start returns a session in the state that the program leaves its datasets in.
func (p *Plan) start(setting Setting, watch bool) *session {
	s := &session{Plan: p, Setting: setting, watch: watch, chosen: make(map[*State]bool), doubts: slices.Clone(p.Doubts)}
	s.reset()
	for _, root := range p.Roots {
		s.compile(root)
		s.doubts = append(s.doubts, root.doubts()...)
	}
	if !s.Graph { // where each loop starts afresh
		s.replay()
		s.doubtLaterUses()
	}
	return s
}

// reset forgets what has been read.
func (s *session) reset() {
	s.shared, s.roots = make(map[*State]*kernel.Shared), make(map[*Node]*kernel.Dataset)
}

// compile returns the kernels that a loop over n runs.
func (s *session) compile(n *Node) *kernel.Dataset {
	if d, ok := s.roots[n]; ok {
		return d
	}
	c := newCompiler(settingsOf(n, s.NoRewrites))
	c.shared, c.watch, c.copies = s.shared, s.watch, s.Graph
	d := c.compile(n)
	if last := c.withoutNoops(n); c.prefetch && last.ahead == 0 {
		d = c.readAhead(n.at, "the prefetch that TensorFlow adds after "+n.name, d, maxAhead)
	}
	if s.roots[n] = d; !s.Graph {
		s.countChoices(n)
	}
	return d
}

// countChoices doubts a choose_from_datasets that is read in two places. Python
// gives it a copy of the choices, and once the original is freed, each place
// gets seed generators of its own.
func (s *session) countChoices(n *Node) {
	for _, in := range n.inputs {
		s.countChoices(in)
	}
	if !n.chooses {
		return
	}
	choices := s.checked.compile(n.inputs[0])
	for _, part := range n.inputs[0].all() {
		if part.state != nil && s.chosen[part.state] && choices.Varies() {
			s.doubts = append(s.doubts, problem.Assumption(n.at, "it is kept", "TensorFlow's order is not fixed: this is read in two places, "+
				"which share the seeds of the choice_dataset only until Python frees it"))
		}
		s.chosen[part.state] = true
	}
}

// Dataset returns the first root, and whether a stage of it has no seeds. Unless
// the policy accepts assumptions, a read fails once its result is in doubt.
func (p *Plan) Dataset(setting Setting) (d *kernel.Dataset, unseeded bool, err error) {
	defer problem.Catch(&err)
	strict := setting.Accepts < problem.Assumed
	s := p.start(setting, strict)
	if d = s.compile(p.Roots[0]); strict {
		d = d.Strict()
	}
	unseeded = slices.ContainsFunc(p.Roots[0].all(), func(n *Node) bool { return n.unseeded })
	return d, unseeded, s.Weigh(append(s.doubts, d.Doubts()...)...)
}
