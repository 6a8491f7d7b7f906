// Package pipeline gives what a Python user of tf.data sees, or says that it is not
// sure. It reads a dataset's serialized graph, or evaluates a program as it is
// pasted and derives its seeds. Then it applies TensorFlow's default rewrites.
//
//	p, err := pipeline.Parse("range(1000).shuffle(100, seed=42).repeat(2).batch(32)", pipeline.Config{})
//	for batch, err := range p.Dataset.All(ctx) {
//
// Each loop over the dataset then gives what the same loop gives in TensorFlow
// 2.19.1. Where sluice cannot be sure of that, the error is [ErrUnsure], and names
// the place, the doubt and the way on. It comes from a read if the doubt shows only
// then: after a break, say, TensorFlow's background reading may have used up seeds.
//
// docs/programs.md says what is evaluated. Nothing is run as code, and there are
// limits on steps and memory, so programs and graphs need not be trusted.
package pipeline

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/impl/internal/fromgraph"
	"github.com/sluice/sluice/impl/internal/frompython"
	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/seeds"
	"github.com/sluice/sluice/impl/internal/wire"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// ErrUnsure matches, by [errors.Is], the errors that say that TensorFlow may give
// something else, or that sluice cannot tell what it gives. The input may be right.
var ErrUnsure = problem.ErrUnsure

// MaxGraphDefBytes is the size of the largest graph that is read.
const MaxGraphDefBytes = wire.MaxGraphBytes

// Config says in what setting a program runs, and which doubts are accepted. The
// zero value is a new Python process, and accepts none.
type Config struct {
	// Seeds supplies the global seed, and is advanced as Python's state would
	// be. Nil means that there is no global seed.
	Seeds *Seeds

	// NoRewrites leaves the bare kernels, as apply_default_optimizations=False does.
	NoRewrites bool

	// Graph makes the ops in a tf.Graph, where those without a seed are numbered
	// from 0. Each of [Loops] then starts afresh, as an iterator's initializer does.
	Graph bool

	// Positions accepts an answer whose order is certain, but whose values only stand
	// in for the real ones, as after a map whose function is unknown.
	Positions bool

	// Assume also accepts an answer that rests on assumptions, such as that unknown
	// code sets no seed. A pipeline without seeds needs it.
	Assume bool
}

func (c Config) setting(note func(string)) plan.Setting {
	policy := &plan.Policy{Note: note}
	if c.Assume {
		policy.Accepts = problem.Assumed
	} else if c.Positions {
		policy.Accepts = problem.Positions
	}
	return plan.Setting{Seeds: (*seeds.Seeds)(c.Seeds), NoRewrites: c.NoRewrites, Graph: c.Graph, Policy: policy}
}

// A Pipeline is the result of [Parse] or [ParseGraphDef].
type Pipeline struct {
	// Dataset has the tensors of nested tuples and dicts in one list, a dict's in
	// the order of its keys. If it runs a function, only Save can store its position.
	Dataset *dataset.Dataset

	// Unseeded says that a stage has neither a seed of its own nor a global
	// one. Its order is random, here and in TensorFlow, and not reproducible.
	Unseeded bool

	// Notes has a line for each remark, and for each doubt that the [Config] accepts.
	Notes string
}

// Parse builds the last dataset of the program in text. An error has the code
// [status.InvalidArgument] and starts with the line and column of the fault.
func Parse(text string, c Config) (Pipeline, error) {
	return c.build(frompython.Load(text, c.setting(nil), false, nil))
}

// ParseGraphDef is [Parse] for a dataset's serialized graph, as TensorFlow's
// DatasetToGraphV2 or [dataset.Dataset.MarshalGraphDef] writes it. The dataset is as
// it was before it had been read. An error starts with the node at fault. The graph has
// its seeds, so c must have neither Seeds nor Graph.
func ParseGraphDef(graph []byte, c Config) (Pipeline, error) {
	return c.build(loadGraph(graph, c, nil))
}

func loadGraph(graph []byte, c Config, names []string) (*plan.Plan, error) {
	if c.Seeds != nil || c.Graph || len(names) > 0 {
		return nil, status.Errorf(status.InvalidArgument, "a serialized graph has its own seeds and one dataset: it takes no global seed, graph mode or variables")
	}
	return fromgraph.Load(graph)
}

// build takes the results of loading a plan.
func (c Config) build(p *plan.Plan, err error) (Pipeline, error) {
	if err != nil {
		return Pipeline{}, err
	}
	var notes strings.Builder
	d, unseeded, err := p.Dataset(c.setting(func(note string) { notes.WriteString(note + "\n") }))
	if err != nil {
		return Pipeline{}, err
	}
	return Pipeline{(*dataset.Dataset)(d.Handle()), unseeded, notes.String()}, nil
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

	// Loops is how many loops will be read. Some doubts show only in reading, so
	// those loops are read early, within bounds, and refused before their first
	// element. 0 counts as 1.
	Loops int

	// Timeout limits the time for one element, unless it is 0. The error is then
	// [context.DeadlineExceeded].
	Timeout time.Duration

	// Note, if it is not nil, is given each remark, and each doubt that the
	// [Config] accepts, before the first element that it concerns.
	Note func(string)
}

// Loops evaluates the program in text, and returns its loops, without end. Each
// loop gives its elements as JSON, in bytes that last until the next one. A tuple
// is an array and a dict an object. A loop that fails or is left early is the last.
// The loops can be gone through once, in order. Errors are as for [Parse].
func Loops(ctx context.Context, text string, c Config, r Reading) (iter.Seq[iter.Seq2[[]byte, error]], error) {
	return r.loops(ctx, c, func() (*plan.Plan, error) { return frompython.Load(text, c.setting(nil), r.Fit, r.Names) })
}

// GraphDefLoops is [Loops] for a graph that [ParseGraphDef] takes. An element with
// several components is an array.
func GraphDefLoops(ctx context.Context, graph []byte, c Config, r Reading) (iter.Seq[iter.Seq2[[]byte, error]], error) {
	return r.loops(ctx, c, func() (*plan.Plan, error) { return loadGraph(graph, c, r.Names) })
}

func (r Reading) loops(ctx context.Context, c Config, load func() (*plan.Plan, error)) (iter.Seq[iter.Seq2[[]byte, error]], error) {
	if r.StepsPerEpoch < 0 || r.StepsPerEpoch > 0 && !r.Fit || r.Fit && (c.Graph || len(r.Names) > 2) {
		return nil, status.Errorf(status.InvalidArgument,
			"fit takes eager mode and at most two datasets, and the steps per epoch must be positive and go with fit")
	}
	p, err := load()
	if err != nil {
		return nil, err
	}
	return p.Loops(ctx, c.setting(r.Note), plan.Reading{Fit: r.Fit, StepsPerEpoch: r.StepsPerEpoch, Skip: r.Skip, Loops: r.Loops, Timeout: r.Timeout})
}

// Values evaluates the program in text, and returns the value of its last line
// as JSON, and then again and again, with that line evaluated anew. The value
// must be a tensor, such as one of tf.random gives. A float is written so that
// it reads back exactly as a float64. Errors and note are as for [Loops], and the
// values end after an error.
func Values(text string, c Config, note func(string)) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		write := func(t tensor.Tensor) bool { return yield(plan.AppendTensor(nil, t, true), nil) }
		if err := frompython.Values(text, c.setting(note), write); err != nil {
			yield(nil, err)
		}
	}
}
