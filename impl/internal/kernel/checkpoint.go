package kernel

import (
	"context"

	"github.com/sluice/sluice/spec/status"
)

// Save returns a checkpoint: the state of each open stage, with its seed
// generator or its cache.
func (it *Iterator) Save() ([]byte, error) {
	w := newEncoder("checkpoint")
	w.admit(it.dataset)
	w.bytes([]byte(it.dataset.structure()))
	c := it.begin(context.Background())
	defer it.end()
	it.root.cursor.save(c, w)
	return w.finish()
}

// Restore moves the iterator to a checkpoint. If it fails, nothing has changed.
func (it *Iterator) Restore(checkpoint []byte) error {
	r, err := newDecoder("checkpoint", checkpoint)
	if err != nil {
		return err
	}
	if stored, own := string(r.bytes()), it.dataset.structure(); r.err == nil && stored != own {
		return status.Errorf(status.NotFound, "the checkpoint is of another pipeline: %.200q, not %.200q", stored, own)
	}

	c := it.begin(context.Background())
	defer it.end()
	// Nobody else sees the shared state until the call ends, so a restore that
	// fails half-way can be undone.
	c.lockShared()
	before := make([]contents, len(c.shared))
	for i, s := range c.shared {
		before[i] = s.contents
	}
	restored := it.dataset.open(c)
	restored.restore(c, r)
	if err := r.finish(); err != nil {
		for i, s := range c.shared {
			s.contents = before[i]
		}
		return err
	}
	it.root.cursor = restored
	return nil
}

// structure spells out what two pipelines must agree on to exchange
// checkpoints. It is stored in them, so its spelling can never change.
func (d *Dataset) structure() string {
	return d.spell(".", func(s signature) string { return s.name() + "(" + s.structure + ")" })
}
