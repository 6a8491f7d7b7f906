package dataset_test

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// rest returns the next n reads, and then the start of the loop that follows.
func rest(it *dataset.Iterator, n int) []string {
	return append(read(it, n), read(must(it.Dataset().Iterator()), 6)...)
}

// diffRestored saves an iterator of d at each of its first positions, and compares
// what it goes on to give with what an iterator of a target does after a restore.
func diffRestored(d *dataset.Dataset, target func() *dataset.Dataset) string {
	const positions = 16
	it := must(d.Iterator())
	var checkpoints [][]byte
	var want []string
	for range positions {
		checkpoints, want = append(checkpoints, must(it.Save())), append(want, read(it, 1)...)
	}
	want = append(want, rest(it, 4)...)
	for at, checkpoint := range checkpoints {
		restored := must(target().Iterator())
		read(restored, at%3) // what the target has done must not matter
		if err := restored.Restore(checkpoint); err != nil {
			return err.Error()
		}
		if got := rest(restored, positions-at+4); !slices.Equal(got, want[at:]) {
			return cmp.Diff(want[at:], got)
		}
	}
	return ""
}

func TestRestoringAtEveryPositionContinuesAnyPipeline(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		build := drawStages(t, withFunctions)
		if diff := diffRestored(build(), build); diff != "" {
			t.Fatalf("%v (-want +got):\n%s", build(), diff)
		}
	})
}

func TestACheckpointHoldsWhatTensorFlowsLeavesOut(t *testing.T) {
	for name, build := range map[string]func() *dataset.Dataset{
		"a short last batch": func() *dataset.Dataset { return upTo(5).Shuffle(buffer(5)).Batch(batches(2)).Repeat(-1) },
		"an epoch of errors": func() *dataset.Dataset { return upTo(3).Batch(batches(2)).Batch(batches(2)).Repeat(-1) },
		"no seeds":           func() *dataset.Dataset { return upTo(6).Shuffle(dataset.ShuffleConfig{BufferSize: 6}).Repeat(9) },
		"no seeds, one order": func() *dataset.Dataset {
			return dataset.Random(dataset.RandomConfig{}).Take(3).Repeat(9)
		},
	} {
		if diff := diffRestored(build(), build); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestALoopOverEpochsGoesOnAfterResume(t *testing.T) {
	epochs := func() *dataset.Dataset { return upTo(6).Shuffle(buffer(6)) }
	whole, stopped := epochs(), epochs()
	want := []string{loop(whole), loop(whole), loop(whole)}

	got := []string{loop(stopped)}
	it := must(stopped.Iterator())
	before := read(it, 2)
	resumed := must(dataset.Resume(must(it.Snapshot())))
	got = append(got, strings.Join(append(before, read(resumed, 4)...), " "), loop(resumed.Dataset()))
	if diff := cmp.Diff(want, got); diff != "" || want[0] == want[2] {
		t.Errorf("of the epochs %q (-want +got):\n%s", want, diff)
	}
}

func TestMistakesOfAFunctionAreErrorsOfOneRead(t *testing.T) {
	one := []tensor.Tensor{tensor.Scalar[int64](1)}
	_, end := must(upTo(0).Iterator()).Next(t.Context())
	for want, c := range map[string]struct {
		components []tensor.Tensor
		err        error
	}{
		"failed: EOF":                {nil, io.EOF},
		"failed: End of sequence":    {nil, end},
		"failed: CANCELLED":          {nil, status.Cancelled},
		"failed: context canceled":   {nil, context.Canceled},
		"returned 2 components":      {slices.Repeat(one, 2), nil},
		"returned bool[] for compon": {[]tensor.Tensor{tensor.Scalar(true)}, nil},
		"returned int64[1] for comp": {[]tensor.Tensor{tensor.Vector[int64](1)}, nil},
	} {
		it := must(upTo(2).Map(dataset.MapConfig{Shapes: upTo(2).Shapes()}, func(e dataset.Element) ([]tensor.Tensor, error) {
			if n, _ := e.Int64(); n == 0 {
				return c.components, c.err
			}
			return one, nil
		}).Iterator())
		_, err := it.Next(t.Context())
		if status.CodeOf(err) != status.InvalidArgument || errors.Is(err, status.OutOfRange) || !strings.Contains(err.Error(), want) ||
			c.err == io.EOF && !errors.Is(err, io.EOF) {
			t.Errorf("got %v, want INVALID_ARGUMENT with %q", err, want)
		}
		if got := read(it, 2); !slices.Equal(got, []string{"1", "OUT_OF_RANGE"}) {
			t.Errorf("after %q come %v, want the second element and the end", want, got)
		}
	}
}

func TestAFunctionIsSavedButNotStored(t *testing.T) {
	d := upTo(3).Filter(func(dataset.Element) (bool, error) { return true, nil })
	it := must(d.Iterator())
	for _, store := range []func() ([]byte, error){d.Marshal, it.Snapshot, it.SaveAsTensorFlow} {
		if _, err := store(); !errors.Is(err, status.InvalidArgument) || !strings.Contains(err.Error(), "use Save") {
			t.Errorf("got %v, want an error that points to Save", err)
		}
	}
}

func version3() map[string]fixture {
	cached := mixedRows().Shuffle(buffer(5)).Cache()
	odd := func(e dataset.Element) (bool, error) { return lastByte(e)%2 == 1, nil }
	same := func(e dataset.Element) ([]tensor.Tensor, error) { return e.Tensors(), nil }
	return map[string]fixture{
		"batch":    {upTo(5).Shuffle(buffer(5)).Batch(batches(2)).Repeat(-1), 3},
		"function": {dataset.Zip(cached.Concatenate(cached), random(true).Filter(odd)).Map(dataset.MapConfig{}, same).Shuffle(buffer(2)).Repeat(9), 7},
	}
}

// Like those of the earlier versions, these files are never written again.
func TestVersion3StillOpens(t *testing.T) {
	for name, c := range version3() {
		it := must(c.dataset.Iterator())
		want := read(it, c.cut+30)[c.cut:]
		if err := it.Restore(must(os.ReadFile("testdata/v3/" + name + ".checkpoint"))); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, read(it, 30)); diff != "" {
			t.Errorf("%s.checkpoint (-want +got):\n%s", name, diff)
		}
	}
}
