// Package pipeline gives what a Python user of tf.data sees. It reads a pipeline
// written as in Python, derives its seeds from the global and op seeds, and
// applies TensorFlow's default graph rewrites.
//
//	p, err := pipeline.Parse("range(1000).shuffle(100, seed=42).repeat(2).batch(32)", pipeline.Config{})
//	for batch, err := range p.Dataset.All(ctx) {
//
// Each loop over the dataset then gives what the same loop gives in TensorFlow
// 2.19.1, provided that the loops before it ran to their end. After a break,
// TensorFlow's background prefetch may have drawn seeds that nobody saw used.
//
// A pipeline starts with range, random or from_tensor_slices, and goes on with
// shuffle, repeat, batch, take and skip. docs/datasets.md gives the syntax. The
// text is parsed, never run, and need not be trusted.
package pipeline

import (
	"fmt"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/spec/status"
)

// Config configures [Parse]. The zero value is a new Python program.
type Config struct {
	// Seeds supplies the global seed, and is advanced as Python's state would
	// be. Nil means that there is no global seed.
	Seeds *Seeds

	// NoRewrites leaves the bare kernels, as apply_default_optimizations=False does.
	NoRewrites bool
}

// A Pipeline is the result of [Parse].
type Pipeline struct {
	Dataset *dataset.Dataset

	// Unseeded says that a stage has neither a seed of its own nor a global
	// one. Its order is random, here and in TensorFlow, and not reproducible.
	Unseeded bool
}

// Parse builds the pipeline that text describes. An error has the code
// [status.InvalidArgument] and starts with the column of the fault.
func Parse(text string, c Config) (Pipeline, error) {
	calls, err := parseCalls(text)
	if err != nil {
		return Pipeline{}, err
	}
	b := builder{seeds: c.Seeds, rewrite: !c.NoRewrites}
	if b.seeds == nil {
		b.seeds = new(Seeds)
	}
	for _, call := range calls {
		if err := b.apply(call); err != nil {
			return Pipeline{}, err
		}
	}
	return b.Pipeline, nil
}

// A position is a place in the text, counted from 1 in characters.
type position struct{ line, column int }

func (p position) errorf(format string, args ...any) error {
	where := fmt.Sprintf("column %d", p.column)
	if p.line > 1 {
		where = fmt.Sprintf("line %d, %s", p.line, where)
	}
	return status.Errorf(status.InvalidArgument, "%s: %w", where, fmt.Errorf(format, args...))
}
