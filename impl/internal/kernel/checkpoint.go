package kernel

import (
	"context"
	"slices"

	"github.com/sluice/sluice/spec/status"
)

const checkpointFormat = "checkpoint"

// exactVersion is the version of checkpoints that leave nothing out. Earlier ones
// hold what TensorFlow's do.
const exactVersion = 3

// Save returns a checkpoint with the position and all seed generators and caches.
func (it *Iterator) Save() ([]byte, error) { return it.save(true) }

// SaveAsTensorFlow returns a checkpoint with the state of each open stage, and
// only the seed generators and caches of those.
func (it *Iterator) SaveAsTensorFlow() ([]byte, error) { return it.save(false) }

func (it *Iterator) save(exact bool) ([]byte, error) {
	w := newEncoder(checkpointFormat)
	if w.exact = exact; exact {
		w.version = exactVersion
	}
	w.admit(it.dataset)
	w.bytes([]byte(it.dataset.structure()))
	c := it.begin(context.Background())
	defer it.end()
	if it.root.cursor.save(c, w); exact {
		it.dataset.saveShared(c, w)
	}
	return w.finish()
}

// sharers returns the stages of d that have a seed generator or a cache, after
// their inputs. One that is used twice is there twice, as in the structure.
func (d *Dataset) sharers() (all []*Dataset) {
	for _, in := range d.inputs {
		all = append(all, in.sharers()...)
	}
	if d.shared != nil {
		all = append(all, d)
	}
	return all
}

func (d *Dataset) saveShared(c *call, w *encoder) {
	all := d.sharers()
	for i, s := range all {
		if seeds := s.stage.signature().seeds; seeds != nil {
			s.shared.saveCount(c, w)
			w.int(seeds.Seed)
			w.int(seeds.Seed2)
			continue
		}
		first := slices.IndexFunc(all, func(other *Dataset) bool { return other.shared == s.shared })
		if w.int(int64(first)); first == i {
			saveCache(c, w, s)
		}
	}
}

// restoreShared reads what saveShared wrote. It returns the stored seeds of each
// stage whose own were picked at random, for the caller to put in their place.
func (d *Dataset) restoreShared(c *call, r *decoder) map[*Seeds][2]int64 {
	all, picked := d.sharers(), make(map[*Seeds][2]int64)
	for i, s := range all {
		if seeds := s.stage.signature().seeds; seeds != nil {
			s.shared.restoreCount(c, r)
			if pair := [2]int64{r.int(), r.int()}; pair == [2]int64{} {
				r.fail("the seeds of a stage are not resolved")
			} else if seeds.picked {
				picked[seeds] = pair
			}
			continue
		}
		switch first := int(r.count(int64(i))); {
		case first == i:
			restoreCache(c, r, s)
		case all[first].stage.signature().caches && sameLayout(all[first], s.inputs):
			s.shared.cache = all[first].shared.cache
		default:
			r.fail("a cache is shared with a stage that is unlike it")
		}
	}
	return picked
}

// Restore moves the iterator to a checkpoint. If it fails, nothing has changed.
func (it *Iterator) Restore(checkpoint []byte) error {
	r, err := newDecoder(checkpointFormat, checkpoint)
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
	before, doubts := make([]contents, len(c.shared)), c.doubts
	for i, s := range c.shared {
		before[i] = s.contents
	}
	restored := it.dataset.open(c)
	restored.restore(c, r)
	var picked map[*Seeds][2]int64
	if r.exact {
		picked = it.dataset.restoreShared(c, r)
	}
	if err := r.finish(); err != nil {
		for i, s := range c.shared {
			s.contents = before[i]
		}
		c.doubts = doubts
		return err
	}
	for seeds, pair := range picked {
		seeds.Seed, seeds.Seed2 = pair[0], pair[1]
	}
	for _, s := range c.shared {
		s.watch = watch{} // whatever ran before, the state is now the stored one
	}
	it.root.cursor, c.doubts = restored, nil
	return nil
}

// structure spells out what two pipelines must agree on to exchange
// checkpoints. It is stored in them, so its spelling can never change.
func (d *Dataset) structure() string {
	return d.spell(".", func(s signature) string { return s.name() + "(" + s.structure + ")" })
}
