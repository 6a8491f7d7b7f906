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
	k := newWriter(checkpointFormat, exact, it.dataset)
	k.bytes([]byte(it.dataset.structure()))
	c := it.begin(context.Background())
	defer it.end()
	if it.root.cursor.transfer(c, k); exact {
		it.dataset.transferShared(c, k)
	}
	return k.seal()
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

// transferShared writes or reads every seed generator and cache of d. It returns the stored
// seeds of each stage whose own were picked at random, for a restore to put in their place.
func (d *Dataset) transferShared(c *call, k *codec) map[*Seeds][2]int64 {
	all, picked := d.sharers(), make(map[*Seeds][2]int64)
	for i, s := range all {
		if seeds := s.stage.signature().seeds; seeds != nil {
			s.shared.transferCount(c, k)
			if pair := [2]int64{k.int(seeds.Seed), k.int(seeds.Seed2)}; pair == [2]int64{} {
				k.fail("the seeds of a stage are not resolved")
			} else if seeds.picked {
				picked[seeds] = pair
			}
			continue
		}
		switch first := k.count(firstSharer(all, s), int64(i)); {
		case first == int64(i):
			transferCache(c, k, s)
		case all[first].stage.signature().caches && sameLayout(all[first], s.inputs):
			s.shared.cache = all[first].shared.cache
		default:
			k.fail("a cache is shared with a stage that is unlike it")
		}
	}
	return picked
}

// firstSharer returns the index of the first of all that has the seed generator or cache of d.
func firstSharer(all []*Dataset, d *Dataset) int64 {
	return int64(slices.IndexFunc(all, func(other *Dataset) bool { return other.shared == d.shared }))
}

// Restore moves the iterator to a checkpoint. If it fails, nothing has changed.
func (it *Iterator) Restore(checkpoint []byte) error {
	k, err := newReader(checkpointFormat, checkpoint)
	if err != nil {
		return err
	}
	if stored, own := string(k.bytes(nil)), it.dataset.structure(); k.err == nil && stored != own {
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
	restored.transfer(c, k)
	var picked map[*Seeds][2]int64
	if k.exact {
		picked = it.dataset.transferShared(c, k)
	}
	if err := k.finish(); err != nil {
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
