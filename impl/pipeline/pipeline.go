// Package pipeline gives what a Python user of tf.data sees. It evaluates a
// program as it is pasted, derives its seeds from the global and op seeds, and
// applies TensorFlow's default graph rewrites.
//
//	p, err := pipeline.Parse("range(1000).shuffle(100, seed=42).repeat(2).batch(32)", pipeline.Config{})
//	for batch, err := range p.Dataset.All(ctx) {
//
// Each loop over the dataset then gives what the same loop gives in TensorFlow
// 2.19.1, provided that the loops before it ran to their end. After a break or a
// take, TensorFlow's background reading may have drawn seeds that nobody saw
// used. [Loops], which is behind sluice order, says when that can be so.
//
// docs/programs.md says what is evaluated. The text is never run as code, the
// evaluator has limits on steps and memory, and so the text need not be trusted.
package pipeline

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Config says in what setting a program runs. The zero value is a new Python process.
type Config struct {
	// Seeds supplies the global seed, and is advanced as Python's state would
	// be. Nil means that there is no global seed.
	Seeds *Seeds

	// NoRewrites leaves the bare kernels, as apply_default_optimizations=False does.
	NoRewrites bool

	// Graph makes the ops in a tf.Graph, where those without a seed are numbered
	// from 0. Each of [Loops] then starts afresh, as an iterator's initializer does.
	Graph bool
}

// A Pipeline is the result of [Parse].
type Pipeline struct {
	// Dataset has the tensors of nested tuples and dicts in one list, a dict's in
	// the order of its keys. If it runs a function, it cannot be stored.
	Dataset *dataset.Dataset

	// Unseeded says that a stage has neither a seed of its own nor a global
	// one. Its order is random, here and in TensorFlow, and not reproducible.
	Unseeded bool

	// Notes has a line for each way in which the dataset may differ from
	// TensorFlow's, such as a map whose function is unknown.
	Notes string
}

// Parse builds the last dataset of the program in text. An error has the code
// [status.InvalidArgument] and starts with the line and column of the fault.
func Parse(text string, c Config) (p Pipeline, err error) {
	m, err := load(text, c)
	if err != nil {
		return p, err
	}
	s := newSession(m, false, func(note string) {
		p.Notes += note + "\n"
		p.Unseeded = p.Unseeded || strings.HasSuffix(note, notReproducible)
	})
	var d *kernel.Dataset
	if err := guard(func() { d = s.compile(s.prepare(nil)[0]) }); err != nil {
		return Pipeline{}, err
	}
	s.say(d.Doubts()...)
	s.report = nil
	p.Dataset = (*dataset.Dataset)(d.Handle())
	return p, nil
}

// A Reading says how [Loops] reads a program's datasets. The zero value is one
// for loop after another over the last dataset.
type Reading struct {
	// Names has the variables to read in turn, in place of the last dataset.
	Names []string

	// Fit makes each loop an epoch of Keras 3's Model.fit, with StepsPerEpoch if
	// that is not 0. A second name is then the validation_data.
	Fit           bool
	StepsPerEpoch int64

	// Skip is how many elements a loop reads before it gives any. It is called
	// with the loop's number, from 0, and may be nil. math.MaxInt64 means all.
	Skip func(loop int) int64

	// Timeout limits the time for one element, unless it is 0. The error is then
	// [context.DeadlineExceeded].
	Timeout time.Duration

	// Note, if it is not nil, is given each remark on where TensorFlow may
	// differ, before the first element that it concerns.
	Note func(string)
}

// Loops evaluates the program in text, and returns its loops, without end. Each
// loop gives its elements as JSON, in bytes that last until the next one. A tuple
// is an array and a dict an object. A loop that fails or is left early is the last.
// The loops can be gone through once, in order. Errors are as for [Parse].
func Loops(ctx context.Context, text string, c Config, r Reading) (iter.Seq[iter.Seq2[[]byte, error]], error) {
	if r.StepsPerEpoch < 0 || r.StepsPerEpoch > 0 && !r.Fit || r.Fit && (c.Graph || len(r.Names) > 2) {
		return nil, status.Errorf(status.InvalidArgument,
			"fit takes eager mode and at most two datasets, and the steps per epoch must be positive and go with fit")
	}
	m, err := load(text, c)
	if err != nil {
		return nil, err
	}
	s := newSession(m, true, r.Note)
	var readers []*reader
	if err := guard(func() {
		for _, n := range s.prepare(r.Names) {
			readers = append(readers, &reader{session: s, node: n, patience: &patience{Context: ctx, timeout: r.Timeout}})
		}
	}); err != nil {
		return nil, err
	}
	readers[0].steps = r.StepsPerEpoch

	return func(yield func(iter.Seq2[[]byte, error]) bool) {
		for loop, finished := 0, true; finished; loop++ {
			turn := loop % len(readers)
			if r.Skip != nil {
				readers[turn].skip = r.Skip(loop)
			}
			run := readers[turn].loop
			if r.Fit {
				if run = readers[turn].epoch; loop == 0 || turn == 1 {
					readers[turn].restart()
				}
			}
			finished = false
			if !yield(elements(run, readers[turn].node.layout, &finished)) {
				return
			}
		}
	}, nil
}

// elements returns what run reads as JSON.
func elements(run func(func(kernel.Element) bool) error, l *layout, finished *bool) iter.Seq2[[]byte, error] {
	if l.isTuple() && len(l.items) == 1 {
		l = l.items[0]
	}
	return func(yield func([]byte, error) bool) {
		var line []byte
		more := true
		err := run(func(e kernel.Element) bool {
			line = l.appendJSON(line[:0], e, new(int))
			more = yield(line, nil)
			return more
		})
		if *finished = more && err == nil; err != nil {
			yield(nil, err)
		}
	}
}

// Values evaluates the program in text, and returns the value of its last line
// as JSON, and then again and again, with that line evaluated anew. The value
// must be a tensor, such as one of tf.random gives. A float is written so that
// it reads back exactly as a float64. Errors and note are as for [Loops], and the
// values end after an error.
func Values(text string, c Config, note func(string)) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		program, err := parse(text)
		if err == nil && len(program) == 0 {
			err = errorAt(python.Pos{Line: 1, Column: 1}, "there is no expression")
		}
		if err != nil {
			yield(nil, err)
			return
		}
		m, last := newMachine(c), program[len(program)-1]
		if s, ok := last.(*python.Assign); ok {
			last = s.Value
		}
		s := newSession(m, false, note)
		err = m.run(program[:len(program)-1])
		for steps, memory := m.steps, m.memory; err == nil; m.steps, m.memory = steps, memory {
			var t tensor.Tensor
			if err = guard(func() { t = m.tensorValue(last) }); err != nil {
				break
			}
			if s.say(m.notes...); !yield(appendTensor(nil, t, true), nil) {
				return
			}
		}
		yield(nil, err)
	}
}

func (m *machine) tensorValue(n python.Node) tensor.Tensor {
	v := m.evaluate(n, m.globals)
	if u := m.unknownIn(n.At(), v); u != nil {
		fail(u.at, "%s. It evaluates tf.random.uniform, normal, shuffle, stateless_uniform and stateless_normal", u.why)
	}
	if _, ok := v.(*node); ok {
		fail(n.At(), "got a dataset, want a tensor: sluice order reads datasets")
	}
	return m.convert(n.At(), v, 0).constant
}
