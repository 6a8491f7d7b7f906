package tie

import (
	"testing"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/spec"
)

// This file ties Coq's checkpoints to Save and Snapshot. Only the Go API has those,
// so the histories are replayed on package dataset.

// In the table of saves, SerializeIterator stands for Save.
func TestCoqSaves(t *testing.T) {
	calls := 0
	for _, h := range coqHistories(t, "saves") {
		u := newAPIUser(t, (*dataset.Iterator).Save)
		calls += replayCalls(t, "impl", h, u.do)
	}
	t.Logf("replayed in Go: saves: %d calls", calls)
}

// Coq proves that Save and Snapshot keep the whole state. So the table of datasets must
// hold just the same if the iterator moves to a new pipeline before each call.
func TestCoqContinues(t *testing.T) {
	histories := coqHistories(t, "datasets")
	for _, way := range []struct {
		name string
		move func(u *apiUser) *dataset.Iterator
	}{
		{"snapshots", func(u *apiUser) *dataset.Iterator {
			return must(dataset.Resume(must(u.iterator.Snapshot())))
		}},
		{"Save and Restore", func(u *apiUser) *dataset.Iterator {
			it := must(u.build().Iterator())
			if err := it.Restore(must(u.iterator.Save())); err != nil {
				t.Fatalf("impl: restoring what Save gave: %v", err)
			}
			return it
		}},
	} {
		calls := 0
		for _, h := range histories {
			u := newAPIUser(t, (*dataset.Iterator).SaveAsTensorFlow)
			calls += replayCalls(t, "impl", h, func(c spec.Call) spec.Result {
				if u.iterator != nil {
					u.iterator = way.move(u)
				}
				return u.do(c)
			})
		}
		t.Logf("replayed in Go: datasets, through %s: %d calls", way.name, calls)
	}
}

// An apiUser makes the calls of a history through the Go API. The history must build
// one pipeline, and then use only its latest iterator.
type apiUser struct {
	t           *testing.T
	save        func(*dataset.Iterator) ([]byte, error)
	stages      []spec.Call
	iterator    *dataset.Iterator
	checkpoints map[spec.ID][]byte
}

func newAPIUser(t *testing.T, save func(*dataset.Iterator) ([]byte, error)) *apiUser {
	return &apiUser{t: t, save: save, checkpoints: map[spec.ID][]byte{}}
}

func (u *apiUser) do(c spec.Call) spec.Result {
	switch c.Op {
	case spec.MakeIterator:
		if u.iterator == nil {
			u.iterator = must(u.build().Iterator())
		} else {
			u.iterator = must(u.iterator.Dataset().Iterator())
		}
	case spec.SerializeIterator:
		u.checkpoints[c.ID] = must(u.save(u.iterator))
	case spec.DeserializeIterator:
		return spec.ResultOf(nil, u.iterator.Restore(u.checkpoints[c.Attrs.Checkpoint]))
	case spec.IteratorGetNext:
		e, err := u.iterator.Next(u.t.Context())
		return spec.ResultOf(e.Tensors(), err)
	default:
		u.stages = append(u.stages, c)
	}
	return spec.Result{}
}

// build returns a new pipeline, whose generators and caches are unused.
func (u *apiUser) build() (last *dataset.Dataset) {
	made := map[spec.ID]*dataset.Dataset{}
	for _, c := range u.stages {
		var others []*dataset.Dataset
		for _, id := range c.Attrs.OtherDatasets {
			others = append(others, made[id])
		}
		last = newStage(c, made[c.On], others)
		made[c.ID] = last
	}
	return last
}

func newStage(c spec.Call, ds *dataset.Dataset, others []*dataset.Dataset) *dataset.Dataset {
	a := c.Attrs
	shuffle := dataset.ShuffleConfig{BufferSize: a.BufferSize, Seed: a.Seed, Seed2: a.Seed2, SameEachIteration: !a.ReshuffleEachIteration}
	switch c.Op {
	case spec.RangeDataset:
		return dataset.Range(a.Start, a.Stop, a.Step)
	case spec.TensorSliceDataset:
		return dataset.Slices(c.Inputs...)
	case spec.RandomDataset:
		return dataset.Random(dataset.RandomConfig{Seed: a.Seed, Seed2: a.Seed2, RerandomizeEachIteration: a.RerandomizeEachIteration})
	case spec.ShuffleDataset:
		return ds.Shuffle(shuffle)
	case spec.ShuffleAndRepeatDataset:
		return ds.ShuffleAndRepeat(shuffle, a.Count)
	case spec.RepeatDataset:
		return ds.Repeat(a.Count)
	case spec.TakeDataset:
		return ds.Take(a.Count)
	case spec.SkipDataset:
		return ds.Skip(a.Count)
	case spec.BatchDataset:
		return ds.Batch(dataset.BatchConfig{Size: a.BatchSize, DropRemainder: a.DropRemainder})
	case spec.UnbatchDataset:
		return ds.Unbatch()
	case spec.ShardDataset:
		return ds.Shard(a.NumShards, a.Index)
	case spec.CacheDataset:
		return ds.Cache()
	case spec.ConcatenateDataset:
		return ds.Concatenate(others[0])
	case spec.ZipDataset:
		return dataset.Zip(append([]*dataset.Dataset{ds}, others...)...)
	case spec.DirectedInterleaveDataset:
		return dataset.Choose(dataset.ChooseConfig{StopOnEmpty: a.StopOnEmptyDataset}, ds, others...)
	}
	panic("the table has the op " + c.Op)
}
