package dataset_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

func choose(selector *dataset.Dataset, inputs ...*dataset.Dataset) *dataset.Dataset {
	return dataset.Choose(dataset.ChooseConfig{}, selector, inputs...)
}

func TestElementsOfSeveralInputs(t *testing.T) {
	letters := dataset.Slices(tensor.Vector("a", "b", "c"))
	for want, d := range map[string]*dataset.Dataset{
		`(0, string{"b"}) (1, string{"c"})`: dataset.Zip(upTo(9), letters.Skip(1)),
		"([0 1], [9 6]) ([2], [3])":         dataset.Zip(upTo(9), dataset.Range(9, 0, -3)).Batch(batches(2)),
		"0 1 0":                             upTo(2).Concatenate(upTo(1)),
		"1 4 7":                             upTo(9).Batch(batches(4)).Unbatch().Shard(3, 1),
		"0 7 8 9":                           choose(upTo(2).Repeat(-1), upTo(1), dataset.Range(7, 10, 1)),
		"9223372036854775805":               upTo(math.MaxInt64).Shard(math.MaxInt64, math.MaxInt64-2),
	} {
		if got := loop(d); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if shuffled := upTo(20).Shuffle(buffer(20)).Cache(); loop(shuffled) != loop(shuffled.Take(-1)) {
		t.Error("a cached shuffle gives two orders")
	}
}

func TestMistakesWithSeveralInputs(t *testing.T) {
	doubled := upTo(1)
	for range 10 {
		doubled = dataset.Zip(doubled, doubled)
	}
	for want, d := range map[string]*dataset.Dataset{
		"cannot have 0 inputs":       dataset.Zip(),
		"no source":                  upTo(1).Concatenate(nil),
		"a dataset to choose from":   choose(upTo(1)),
		"limit of 1000 stages":       doubled,
		"(currently num_shards = -1": upTo(1).Shard(-1, 0),
	} {
		if err := d.Err(); !errors.Is(err, status.InvalidArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want INVALID_ARGUMENT with %q", err, want)
		}
	}
}

// TensorFlow goes on for ever in the first case, and ends early in the second.
func TestWhereSeveralInputsDifferFromTensorFlow(t *testing.T) {
	it := must(choose(upTo(2).Repeat(-1), upTo(0), upTo(2)).Iterator())
	read(it, 1)
	if err := it.Restore(must(it.Save())); err != nil || !slices.Equal(read(it, 2), []string{"1", "OUT_OF_RANGE"}) {
		t.Errorf("a restored interleave does not end with its inputs: %v", err)
	}
	ragged := upTo(3).Batch(batches(2)).Batch(batches(3)).Concatenate(upTo(1))
	if got := read(must(dataset.Zip(ragged, upTo(9)).Iterator()), 2); !slices.Equal(got, []string{"INVALID_ARGUMENT", "(0, 1)"}) {
		t.Errorf("a zip gives %v, want an error and then an element", got)
	}
}

func TestTheReaderOfAnEmptiedCacheCannotBeRestored(t *testing.T) {
	cached := upTo(3).Cache()
	writer := must(cached.Iterator())
	empty := must(writer.SaveAsTensorFlow())
	read(writer, 4)
	reader := must(cached.Iterator())
	if err := writer.Restore(empty); err != nil {
		t.Fatal(err)
	}
	if err := writer.Restore(must(reader.SaveAsTensorFlow())); !errors.Is(err, status.NotFound) || !bytes.Equal(must(writer.SaveAsTensorFlow()), empty) {
		t.Errorf("got %v, want NOT_FOUND and no change", err)
	}
}

func TestACancelledReadOfSeveralInputsLosesNothing(t *testing.T) {
	// The cancellation finds the zip, the interleave and the shard half-way.
	slow := func() *dataset.Dataset {
		sparse := upTo(1<<30).Take(-1).Shard(1_100_000, 1_099_999)
		return dataset.Zip(upTo(9), choose(upTo(2), sparse, upTo(9)))
	}
	it := must(slow().Iterator())
	cancelRead(t, it)
	resumed := must(dataset.Resume(must(it.Snapshot())))
	for _, got := range [][]string{read(it, 2), read(resumed, 2)} {
		if want := []string{"(0, 1099999)", "(1, 0)"}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// A batch takes runs of elements from its input, by a path of its own.
func TestBatchesHaveTheElementsOfSingleReads(t *testing.T) {
	rows := dataset.Slices(tensor.Vector(slices.Repeat([]int32{1, 2, 3, 4, 5, 6, 7}, 100)...))
	for i, build := range []func() *dataset.Dataset{
		func() *dataset.Dataset { return dataset.Range(math.MaxInt64-50, math.MaxInt64, 7).Repeat(3) },
		func() *dataset.Dataset { return upTo(700).Shuffle(buffer(700)).Repeat(2) },
		func() *dataset.Dataset { return upTo(700).ShuffleAndRepeat(buffer(300), 3) },
		func() *dataset.Dataset { return upTo(70).ShuffleAndRepeat(buffer(200), 9) },
		func() *dataset.Dataset { return rows.Cache().ShuffleAndRepeat(buffer(dataset.WholeInput), 2) },
		func() *dataset.Dataset { return rows.Shuffle(buffer(9)).Repeat(2).Shuffle(buffer(40)) },
	} {
		for _, size := range []int64{5, 600} {
			if loop(build().Batch(batches(size)).Unbatch()) != loop(build()) {
				t.Errorf("pipeline %d has other elements in batches of %d", i, size)
			}
		}
	}
}

func TestAShuffleOfNumbersTakesAboutEightBytesForEach(t *testing.T) {
	const n = 1_000_000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	read(must(upTo(n).Shuffle(buffer(n)).Iterator()), 1)
	runtime.ReadMemStats(&after)
	if each := float64(after.TotalAlloc-before.TotalAlloc) / n; each > 10 {
		t.Errorf("it allocated %.1f bytes for each element, garbage included, want at most 10", each)
	}
}

func version2() map[string]fixture {
	shuffled, cached := upTo(9).Shuffle(buffer(4)), mixedRows().Shuffle(buffer(5)).Cache()
	return map[string]fixture{
		"zip":    {dataset.Zip(shuffled.Shard(2, 1), shuffled.Batch(batches(4)).Unbatch(), mixedRows()).Shuffle(buffer(2)).Repeat(9), 5},
		"choose": {choose(upTo(2).Repeat(-1), cached.Concatenate(cached).Repeat(3), mixedRows().Take(2)), 9},
	}
}

// Like those of version 1, these files are never written again.
func TestVersion2StillOpens(t *testing.T) {
	checkStillOpens(t, "testdata/v2/", version2())
	for name, c := range version2() {
		resumed := must(dataset.Resume(must(os.ReadFile("testdata/v2/" + name + ".snapshot"))))
		if got, want := read(resumed, 30), read(must(c.dataset.Iterator()), c.cut+30)[c.cut:]; !slices.Equal(got, want) {
			t.Errorf("%s.snapshot gives %v, want %v", name, got, want)
		}
	}
}

func TestWhatVersion1CanHoldIsStillWrittenInIt(t *testing.T) {
	for name, c := range version1() {
		it := must(c.dataset.Iterator())
		read(it, c.cut)
		for suffix, got := range map[string][]byte{".dataset": must(c.dataset.Marshal()), ".checkpoint": must(it.SaveAsTensorFlow())} {
			if !bytes.Equal(got, must(os.ReadFile("testdata/v1/"+name+suffix))) {
				t.Errorf("%s%s is written otherwise", name, suffix)
			}
		}
	}
}
