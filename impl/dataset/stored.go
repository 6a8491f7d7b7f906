package dataset

import (
	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/tograph"
)

// Save returns a checkpoint: the iterator's position, the elements in its
// shuffle buffers, and every seed generator and cache. It changes nothing. The
// bytes are versioned, and can be restored any number of times, in any process.
// A pipeline that is built in the same way then goes on in the same order, in this
// epoch and all later ones, even if it has no seeds.
//
// It fails only if a buffered element nests optionals too deeply to be written,
// or if the pipeline has a flat_map or an interleave of package pipeline.
func (it *Iterator) Save() ([]byte, error) {
	if it.isZero() {
		return nil, errZero
	}
	return it.iterator.Save()
}

// SaveAsTensorFlow is like [Iterator.Save], but holds only what TensorFlow's
// SerializeIterator does: nothing that lies behind a stage whose input has ended.
// If a seed generator lies there and a repeat follows, later epochs can come in
// another order after a restore. It fails if the pipeline runs a function.
func (it *Iterator) SaveAsTensorFlow() ([]byte, error) {
	if it.isZero() {
		return nil, errZero
	}
	return it.iterator.SaveAsTensorFlow()
}

// Restore moves the iterator to a checkpoint, in a time that does not depend
// on its position. As in TensorFlow this also rewinds the seed generators and
// the caches, and so changes what other iterators of the same datasets give.
//
// The checkpoint must come from a pipeline of the same structure: the same
// stages with the same buffer sizes, and slices of the same types and shapes.
// Other arguments may differ. A stage that was given other seeds finishes the
// stored epoch and then goes on with its own. One that was given none takes over
// those of the checkpoint.
//
// The bytes need not be trusted. The error is [status.NotFound] for another
// structure, [status.DataLoss] for damage and [status.Unimplemented] for a newer
// version. The iterator and the generators are then as they were.
func (it *Iterator) Restore(checkpoint []byte) error {
	if it.isZero() {
		return errZero
	}
	return it.iterator.Restore(checkpoint)
}

// Snapshot returns all that [Resume] needs to carry on exactly where the
// iterator is: the pipeline with its data and its seeds as resolved, the
// position, and the state of every seed generator and cache. It changes nothing,
// and the bytes are versioned.
//
// It fails if an element nests optionals too deeply to be written, or if the
// pipeline runs a function: use [Iterator.Save] for that.
func (it *Iterator) Snapshot() ([]byte, error) {
	if it.isZero() {
		return nil, errZero
	}
	return it.iterator.Snapshot()
}

// Resume returns an iterator that gives what the one behind the snapshot would
// have given next, in this epoch and all later ones, even if it had no seeds. It
// has a pipeline of its own, and so disturbs no other iterator.
// [Iterator.Dataset] returns it, for the loops that follow.
//
// The bytes need not be trusted. Errors are those of [Iterator.Restore] for
// damage and for a newer version.
func Resume(snapshot []byte) (*Iterator, error) { return wrapIterator(kernel.Resume(snapshot)) }

// Marshal returns the definition of d as versioned bytes: its stages, their
// data and their seeds as resolved. The state of the seed generators is no part
// of it, but of a checkpoint. It fails if d runs a function.
func (d *Dataset) Marshal() ([]byte, error) { return d.kernel().Marshal() }

// Unmarshal builds the dataset that [Dataset.Marshal] described. It gives what
// the original gave when that was new, even if it was made with seeds (0, 0).
//
// The bytes need not be trusted. Errors are those of [Iterator.Restore] for
// damage and for a newer version.
func Unmarshal(definition []byte) (*Dataset, error) {
	d, err := kernel.Unmarshal(definition)
	if err != nil {
		return nil, err
	}
	return wrap(d), nil
}

// MarshalGraphDef returns d as a serialized GraphDef, which TensorFlow's
// DatasetFromGraph runs to the same elements, loop after loop. Like [Dataset.Marshal]
// it describes d before it has been read, with its seeds as resolved. Package
// pipeline reads such graphs.
//
// It fails if d runs a function, or has arguments for which TensorFlow's own
// kernel overflows, such as a skip of more than 2^31-1.
func (d *Dataset) MarshalGraphDef() ([]byte, error) { return tograph.Marshal(d.kernel()) }
