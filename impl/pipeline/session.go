package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/status"
)

// A session reads the datasets of a program that has been evaluated.
type session struct {
	*machine
	watch  bool
	shared map[*node]*kernel.Shared
	roots  map[*node]*kernel.Dataset
	report func(string)
	chosen map[*node]bool
	said   map[string]bool
}

func newSession(m *machine, watch bool, report func(string)) *session {
	s := &session{machine: m, watch: watch, report: report, said: make(map[string]bool), chosen: make(map[*node]bool)}
	s.reset()
	return s
}

// reset forgets what has been read.
func (s *session) reset() {
	s.shared, s.roots = make(map[*node]*kernel.Shared), make(map[*node]*kernel.Dataset)
}

// say reports each remark once.
func (s *session) say(remarks ...string) {
	for _, remark := range remarks {
		if !s.said[remark] && s.report != nil {
			s.said[remark] = true
			s.report(remark)
		}
	}
}

// compile returns the kernels that a loop over n runs.
func (s *session) compile(n *node) *kernel.Dataset {
	if d, ok := s.roots[n]; ok {
		return d
	}
	c := newCompiler(s.settingsOf(n))
	c.shared, c.watch, c.note = s.shared, s.watch, func(remark string) { s.say(remark) }
	c.copies = s.config.Graph
	d, err := c.compile(n)
	check(err)
	if last := c.withoutIdle(n); c.prefetch && last.ahead == 0 {
		d = c.readAhead(&node{at: n.at, method: "the prefetch that TensorFlow adds after " + n.method}, d, maxAhead)
	}
	if d.Err() != nil {
		fail(n.at, "%v", d.Err())
	}
	if s.roots[n] = d; !s.config.Graph {
		s.countChoices(n)
	}
	return d
}

// countChoices notes a choose_from_datasets that is read in two places. Python
// gives it a copy of the choices, and once the original is freed, each place
// gets seed generators of its own.
func (s *session) countChoices(n *node) {
	for _, in := range n.inputs {
		s.countChoices(in)
	}
	if n.method != "choose_from_datasets" {
		return
	}
	if choices, _ := s.checked.compile(n.inputs[0]); s.chosen[n] && choices.Varies() {
		s.say(noteAt(n.at, "TensorFlow's order is not fixed: this is read in two places, which share the seeds of "+
			"the choice_dataset only until Python frees it. sluice takes it to be kept"))
	}
	s.chosen[n] = true
}

// prepare returns the named datasets, or the program's result if there are no
// names, with the state that the program leaves them in.
func (s *session) prepare(names []string) (nodes []*node) {
	start, last := python.Pos{Line: 1, Column: 1}, 0
	for _, name := range names {
		v, ok := s.globals.names[name]
		if !ok {
			fail(start, "the program has no variable %.60q to read", name)
		}
		nodes, last = append(nodes, s.dataset(s.assigned[name].at, v)), max(last, s.assigned[name].statement)
	}
	if len(names) == 0 {
		if u := unknownOf(s.lastValue.at, s.lastValue.value); u != nil && s.result.value == nil {
			fail(u.at, "%s, and so the program makes no dataset. Start one with range, from_tensor_slices or another source", u.why)
		} else if s.result.value == nil {
			fail(start, "the program makes no dataset: start one with range, from_tensor_slices or another source of tf.data.Dataset")
		}
		nodes, last = []*node{s.dataset(s.result.at, s.result.value)}, s.result.statement
	}
	s.say(s.notes...)
	var roots []*kernel.Dataset
	for _, n := range nodes {
		roots = append(roots, s.compile(n))
		for _, part := range n.all() {
			s.say(part.notes...)
		}
	}
	s.replay(last, roots)
	return nodes
}

var errTimeout = errors.New("out of patience")

// patience is the context of a read. The kernels ask it when a read starts, and
// then every few milliseconds, so it needs no timer.
type patience struct {
	context.Context
	timeout time.Duration // for one read, if it is not 0

	asked int
	since time.Time
}

func (p *patience) Err() error {
	switch p.asked++; {
	case p.asked == 1:
		return p.Context.Err()
	case p.asked == 2:
		p.since = time.Now()
	case p.timeout > 0 && time.Since(p.since) > p.timeout:
		return errTimeout
	}
	return p.Context.Err()
}

func (p *patience) next(it *kernel.Iterator) (kernel.Element, error) {
	p.asked = 0
	e, err := it.Next(p)
	if err != nil && errors.Is(err, errTimeout) {
		err = status.Errorf(status.Cancelled, "no element came within the limit of %v: %w", p.timeout, context.DeadlineExceeded)
	}
	return e, err
}
