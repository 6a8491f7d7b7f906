package dataset

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice/sluice/spec/status"
)

// Save returns a checkpoint: the iterator's position, the elements in its
// shuffle buffers and the state of its seed generators. It changes nothing. The
// bytes are versioned, and can be restored any number of times, in any process.
//
// To stop a program and carry on later, use [Iterator.Snapshot] instead. Like
// TensorFlow's, a checkpoint holds nothing that lies behind a stage whose input
// has ended. If a seed generator lies there and a repeat follows, the epochs
// after the stored one may differ after a restore. A pipeline whose only repeat
// comes directly after its only shuffle continues as it would have, given the
// same seeds.
//
// It fails only if a buffered element nests optionals too deeply to be written.
func (it *Iterator) Save() ([]byte, error) {
	if err := it.check(); err != nil {
		return nil, err
	}
	w := newEncoder("checkpoint")
	w.bytes([]byte(it.dataset.structure()))
	c := it.begin(context.Background())
	defer it.end()
	it.cursor.save(c, w)
	return w.finish()
}

// Restore moves the iterator to a checkpoint, in a time that does not depend
// on its position. As in TensorFlow this also rewinds the seed generators, and
// so changes what other iterators of the same datasets will draw.
//
// The checkpoint must come from a pipeline of the same structure: the same
// stages with the same buffer sizes, and slices of the same types and shapes.
// Other arguments may differ. With other seeds, the iterator finishes the stored
// epoch and then goes on with its own.
//
// The bytes need not be trusted. The error is [status.NotFound] for another
// structure, [status.DataLoss] for damage and [status.Unimplemented] for a newer
// version. The iterator and the generators are then as they were.
func (it *Iterator) Restore(checkpoint []byte) error {
	if err := it.check(); err != nil {
		return err
	}
	r, err := newDecoder("checkpoint", checkpoint)
	if err != nil {
		return err
	}
	if stored, own := string(r.bytes()), it.dataset.structure(); r.err == nil && stored != own {
		return status.Errorf(status.NotFound, "the checkpoint is of another pipeline: %.200q, not %.200q", stored, own)
	}

	c := it.begin(context.Background())
	defer it.end()
	// Nobody else sees the generators until the call ends, so a restore that
	// fails half-way can be undone.
	c.lockSeeds()
	before := make(map[*generator]uint64)
	for _, s := range it.dataset.stages() {
		if s.seeds != nil {
			before[s.seeds] = s.seeds.used
		}
	}
	restored := it.dataset.open(c)
	restored.restore(c, r)
	if err := r.finish(); err != nil {
		for g, used := range before {
			g.used = used
		}
		return err
	}
	it.cursor = restored
	return nil
}

// structure spells out what two pipelines must agree on to exchange
// checkpoints. It is stored in them, so its spelling can never change.
func (d *Dataset) structure() string {
	var parts []string
	for _, s := range d.stages() {
		var details []string
		switch {
		case s.isEmpty():
			details = append(details, "empty")
		case s.kind == kindRepeat && s.count < 0:
			details = append(details, "endless")
		case s.isShuffle():
			details = append(details, fmt.Sprint(s.length))
		case s.kind == kindSlices:
			for _, t := range s.rows.tensors {
				details = append(details, fmt.Sprintf("%v%v", t.DType(), t.Shape()[1:]))
			}
		}
		parts = append(parts, fmt.Sprintf("%s(%s)", s.kind, strings.Join(details, ",")))
	}
	return strings.Join(parts, ".")
}
