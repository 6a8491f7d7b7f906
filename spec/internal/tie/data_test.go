package tie

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

func coqHistories(t *testing.T, table string) []*history.History {
	file := filepath.Join(*tables, "coq-"+table+".jsonl.gz")
	return must(history.ReadAll(strings.NewReader(strings.Join(readTable(t, file), "\n")), file))
}

// replayCalls compares each result of h, in which every call is followed by its return.
func replayCalls(t *testing.T, who string, h *history.History, do func(spec.Call) spec.Result) (calls int) {
	for pair := range slices.Chunk(h.Events, 2) {
		got, want := do(*pair[0].Call), pair[1].Result
		if got.Code != want.Code || !slices.EqualFunc(got.Outputs, want.Outputs, tensor.Tensor.Equal) {
			t.Fatalf("%s: the last step differs: %s, call %d (%s): got %+v, want %+v", who, h.Name, pair[0].ID, pair[0].Call.Op, got, want)
		}
	}
	return len(h.Events) / 2
}

func TestCoqData(t *testing.T) {
	for _, table := range []string{"datasets", "counters", "optionals"} {
		calls := 0
		for _, h := range coqHistories(t, table) {
			model, subject := drive.NewModel(spec.TF2), impl.New(impl.Config{})
			replayCalls(t, "model", h, func(c spec.Call) spec.Result { return model.Do(t.Context(), c) })
			calls += replayCalls(t, "impl", h, func(c spec.Call) spec.Result { return subject.Do(t.Context(), c) })
		}
		t.Logf("replayed in Go: %s: %d calls", table, calls)
	}
}

// Coq proves that a snapshot gives back the whole state. So the table must hold
// just the same if each call is made on an iterator that has been resumed from one.
func TestCoqSnapshots(t *testing.T) {
	calls := 0
	for _, h := range coqHistories(t, "datasets") {
		var ds *dataset.Dataset
		var it *dataset.Iterator
		checkpoints := map[spec.ID][]byte{}

		// A resumed iterator has its generators to itself, so the run ends at a second one.
		opened := 0
		if end := slices.IndexFunc(h.Events, func(e history.Event) bool {
			if e.Kind == history.Call && e.Call.Op == spec.MakeIterator {
				opened++
			}
			return opened == 2
		}); end >= 0 {
			h.Events = h.Events[:end]
		}
		calls += replayCalls(t, "impl", h, func(c spec.Call) (r spec.Result) {
			if it != nil {
				it = must(dataset.Resume(must(it.Snapshot())))
			}
			switch c.Op {
			case spec.MakeIterator:
				it = must(ds.Iterator())
			case spec.SerializeIterator:
				checkpoints[c.ID] = must(it.SaveAsTensorFlow())
			case spec.DeserializeIterator:
				return spec.ResultOf(nil, it.Restore(checkpoints[c.Attrs.Checkpoint]))
			case spec.IteratorGetNext:
				e, err := it.Next(t.Context())
				return spec.ResultOf(e.Tensors(), err)
			default:
				ds = withStage(ds, c)
			}
			return r
		})
	}
	t.Logf("replayed in Go: datasets, through snapshots: %d calls", calls)
}

func withStage(ds *dataset.Dataset, c spec.Call) *dataset.Dataset {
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
	}
	return ds.Batch(dataset.BatchConfig{Size: a.BatchSize, DropRemainder: a.DropRemainder})
}
