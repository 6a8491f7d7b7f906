package kernel

import "context"

const snapshotFormat = "snapshot"

// Snapshot returns the definition, the position and all shared state.
func (it *Iterator) Snapshot() ([]byte, error) {
	k := newWriter(snapshotFormat, true, it.dataset)
	if k.err != nil {
		return k.seal()
	}
	c := it.begin(context.Background())
	defer it.end()
	c.lockShared()
	definition, err := it.dataset.marshal()
	k.err = err
	k.bytes(definition)
	it.transferAll(c, k)
	return k.seal()
}

// transferAll writes or reads all of a snapshot that follows the definition.
func (it *Iterator) transferAll(c *call, k *codec) {
	it.root.cursor.transfer(c, k)
	// The cursors reach only the state of stages that are open.
	for _, d := range it.dataset.all() {
		if sig := d.stage.signature(); sig.caches {
			transferCache(c, k, d)
		} else if sig.seeds != nil {
			d.shared.transferCount(c, k)
		}
	}
}

// Resume returns an iterator that carries on exactly where a snapshot was taken.
func Resume(snapshot []byte) (*Iterator, error) {
	k, err := newReader(snapshotFormat, snapshot)
	if err != nil {
		return nil, err
	}
	definition := k.bytes(nil)
	if k.err != nil {
		return nil, k.err
	}
	whole, err := Unmarshal(definition)
	if err != nil {
		return nil, err
	}
	it, _ := whole.Iterator() // Unmarshal has reported any mistake in it
	c := it.begin(context.Background())
	defer it.end()
	it.transferAll(c, k)
	if err := k.finish(); err != nil {
		return nil, err
	}
	return it, nil
}
