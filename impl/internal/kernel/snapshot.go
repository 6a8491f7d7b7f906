package kernel

import "context"

const snapshotFormat = "snapshot"

// Snapshot returns the definition, the position and all shared state.
func (it *Iterator) Snapshot() ([]byte, error) {
	w := newEncoder(snapshotFormat)
	w.admit(it.dataset)
	if w.err != nil {
		return w.finish()
	}
	c := it.begin(context.Background())
	defer it.end()
	c.lockShared()
	w.marshalled(it.dataset.marshal())
	it.root.cursor.save(c, w)
	// The cursors reach only the state of stages that are open.
	for _, d := range it.dataset.all() {
		if sig := d.stage.signature(); sig.caches {
			saveCache(c, w, d)
		} else if sig.seeds != nil {
			d.shared.saveCount(c, w)
		}
	}
	return w.finish()
}

// Resume returns an iterator that carries on exactly where a snapshot was taken.
func Resume(snapshot []byte) (*Iterator, error) {
	r, err := newDecoder(snapshotFormat, snapshot)
	if err != nil {
		return nil, err
	}
	definition := r.bytes()
	if r.err != nil {
		return nil, r.err
	}
	whole, err := Unmarshal(definition)
	if err != nil {
		return nil, err
	}
	it, err := whole.Iterator()
	if err != nil {
		return nil, err
	}
	c := it.begin(context.Background())
	defer it.end()
	it.root.cursor.restore(c, r)
	for _, d := range whole.all() {
		if sig := d.stage.signature(); sig.caches {
			restoreCache(c, r, d)
		} else if sig.seeds != nil {
			d.shared.restoreCount(c, r)
		}
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	return it, nil
}
