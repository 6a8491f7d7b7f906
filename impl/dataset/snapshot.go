package dataset

import "context"

const snapshotFormat = "snapshot"

// Snapshot returns all that [Resume] needs to carry on exactly where the
// iterator is: the pipeline with its data and its seeds as resolved, the
// position, and the state of every seed generator. It changes nothing, and the
// bytes are versioned.
//
// It fails only if an element nests optionals too deeply to be written.
func (it *Iterator) Snapshot() ([]byte, error) {
	if err := it.check(); err != nil {
		return nil, err
	}
	w := newEncoder(snapshotFormat)
	w.marshalled(it.dataset.Marshal())
	c := it.begin(context.Background())
	defer it.end()
	it.cursor.save(c, w)
	// The cursors reach only the generators of stages that are open.
	for _, s := range it.dataset.stages() {
		if s.seeds != nil {
			s.seeds.save(c, w)
		}
	}
	return w.finish()
}

// Resume returns an iterator that gives what the one behind the snapshot would
// have given next, in this epoch and all later ones, even if it had no seeds. It
// has a pipeline of its own, and so disturbs no other iterator.
//
// The bytes need not be trusted. Errors are those of [Iterator.Restore] for
// damage and for a newer version.
func Resume(snapshot []byte) (*Iterator, error) {
	r, err := newDecoder(snapshotFormat, snapshot)
	if err != nil {
		return nil, err
	}
	definition := r.bytes()
	if r.err != nil {
		return nil, r.err
	}
	d, err := Unmarshal(definition)
	if err != nil {
		return nil, err
	}
	it, err := d.Iterator()
	if err != nil {
		return nil, err
	}
	c := it.begin(context.Background())
	defer it.end()
	it.cursor.restore(c, r)
	for _, s := range d.stages() {
		if s.seeds != nil {
			s.seeds.restore(c, r)
		}
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	return it, nil
}
