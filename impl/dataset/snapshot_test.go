package dataset_test

import (
	"errors"
	"hash/crc32"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/spec/status"
)

// diffResumed compares one iterator of a pipeline with another of its twin that
// is stopped and resumed before every read.
func diffResumed(d, twin *dataset.Dataset) string {
	const reads = 30
	var got []string
	it := must(twin.Iterator())
	for range reads {
		it = must(dataset.Resume(must(it.Snapshot())))
		got = append(got, read(it, 1)...)
	}
	return cmp.Diff(read(must(d.Iterator()), reads), got)
}

func TestResumingContinuesAnyPipeline(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		build := drawStages(t, storable)
		if diff := diffResumed(build(), build()); diff != "" {
			t.Fatalf("%v (-want +got):\n%s", build(), diff)
		}
	})
}

func TestASnapshotHoldsWhatACheckpointLeavesOut(t *testing.T) {
	for name, d := range map[string]*dataset.Dataset{
		"a short last batch": upTo(6).Shuffle(buffer(6)).Batch(batches(4)).Repeat(9),
		"no seeds":           upTo(6).Shuffle(dataset.ShuffleConfig{BufferSize: 6}).Repeat(9),
		"an epoch of errors": upTo(3).Batch(batches(2)).Batch(batches(2)).Repeat(-1),
	} {
		if diff := diffResumed(d, must(dataset.Unmarshal(must(d.Marshal())))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestADamagedSnapshotIsRefused(t *testing.T) {
	it := must(version1()["range"].dataset.Iterator())
	read(it, 3)
	snapshot := must(it.Snapshot())
	damaged := [][]byte{must(it.Save()), reseal(append(body(snapshot), 0))}
	for at := range len(snapshot) - crc32.Size {
		damaged = append(damaged, snapshot[:at], reseal(body(snapshot)[:at]))
	}
	for _, data := range damaged {
		if _, err := dataset.Resume(data); !errors.Is(err, status.DataLoss) {
			t.Errorf("Resume(%q) = %v, want DATA_LOSS", data, err)
		}
	}
}

// Like the other files in testdata/v1, these are never written again.
func TestVersion1StillResumes(t *testing.T) {
	for name, c := range version1() {
		it := must(dataset.Resume(must(os.ReadFile("testdata/v1/" + name + ".snapshot"))))
		want := read(must(c.dataset.Iterator()), c.cut+20)[c.cut:]
		if diff := cmp.Diff(want, read(it, 20)); diff != "" {
			t.Errorf("%s.snapshot (-want +got):\n%s", name, diff)
		}
	}
}
