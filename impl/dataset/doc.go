// Package dataset gives the elements of a tf.data pipeline in exactly the order
// that TensorFlow 2.19.1 does.
//
//	ds := dataset.Range(0, 1000, 1).
//		Shuffle(dataset.ShuffleConfig{BufferSize: 100, Seed: 1, Seed2: 2}).
//		Batch(dataset.BatchConfig{Size: 32})
//	for batch, err := range ds.All(ctx) {
//		...
//	}
//
// These are the bare kernels. For the seeds and the graph rewrites that Python
// adds, see package [github.com/sluice/sluice/impl/pipeline].
//
// # Errors
//
// A bad argument does not break the chain. It makes a dataset that carries the
// error, as does every dataset built on it, and [Dataset.Err], [Dataset.All]
// and [Dataset.Iterator] report it. Errors have a
// [github.com/sluice/sluice/spec/status.Code].
//
// # Seeds
//
// Each [Random] and [Dataset.Shuffle] dataset owns a seed generator, from which
// every iterator draws a pair of seeds as it is opened. All iterators share it,
// also those of later epochs and of other pipelines built on the same dataset.
// That is why a second loop over a shuffled dataset gives a new order, and why
// restoring one iterator rewinds the seeds that the others will draw.
//
// # Stopping and resuming
//
// [Iterator.Save] and [Iterator.Restore] carry on exactly where an iterator
// stopped, in a pipeline that is built in the same way. [Iterator.Snapshot] and
// [Resume] store the pipeline too, so that nothing has to be built.
//
// # Concurrent use
//
// Goroutines may share datasets and iterators. Opening, reading, saving and
// restoring each take effect at one instant, even across iterators that share
// seed generators. Nothing runs in the background and nothing needs closing.
package dataset

import "github.com/sluice/sluice/impl/internal/kernel"

const (
	// MaxStages is the most datasets in one pipeline, its sources included. One
	// that is used twice counts twice.
	MaxStages = kernel.MaxStages

	// MaxHeldBytes is the most memory that the shuffle buffers and batches of one
	// pipeline may need together. What counts is what they would really hold, so
	// a huge buffer on a short input is fine. Reading a pipeline that needs more
	// fails at once with RESOURCE_EXHAUSTED. A cache, or a buffer whose input has
	// an unknown length, fails so when it alone comes to hold that much.
	MaxHeldBytes = kernel.MaxHeldBytes
)
