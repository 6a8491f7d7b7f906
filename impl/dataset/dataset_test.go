package dataset_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// The recordings are replayed through the seam, in package impl. These tests
// cover what they cannot: Go's side, the limits and the deliberate differences.

func upTo(n int64) *dataset.Dataset { return dataset.Range(0, n, 1) }

func buffer(size int64) dataset.ShuffleConfig {
	return dataset.ShuffleConfig{BufferSize: size, Seed: 1, Seed2: 2}
}

func batches(size int64) dataset.BatchConfig { return dataset.BatchConfig{Size: size} }

func random(rerandomize bool) *dataset.Dataset {
	return dataset.Random(dataset.RandomConfig{Seed: 1, Seed2: 2, RerandomizeEachIteration: rerandomize})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// read returns the outcomes of n reads: each an element or an error's code.
func read(it *dataset.Iterator, n int) []string {
	outcomes := make([]string, n)
	for i := range outcomes {
		e, err := it.Next(context.Background())
		if outcomes[i] = e.String(); err != nil {
			outcomes[i] = status.CodeOf(err).String()
		}
	}
	return outcomes
}

// loop returns the elements of a new iteration of a dataset that ends.
func loop(d *dataset.Dataset) string {
	var elements []string
	for e, err := range d.All(context.Background()) {
		elements = append(elements, must(e, err).String())
	}
	return strings.Join(elements, " ")
}

func TestElements(t *testing.T) {
	const lowest, highest = math.MinInt64, math.MaxInt64
	for name, c := range map[string]struct {
		dataset *dataset.Dataset
		want    string
	}{
		"range ends where it would overflow":  {dataset.Range(highest-3, highest, 2), "9223372036854775804 9223372036854775806"},
		"range ends where it would underflow": {dataset.Range(lowest+1, lowest, -5), "-9223372036854775807"},
		"range with the lowest step":          {dataset.Range(highest, lowest, lowest), "9223372036854775807 -1"},
		"skip uses its whole count":           {upTo(1<<32 + 5).Skip(1<<32 + 3), "4294967299 4294967300"},
		"skip in the widest range":            {dataset.Range(lowest, highest, 1).Skip(highest).Take(2), "-1 0"},
		"skip past an overflow":               {dataset.Range(0, highest, highest-1).Skip(2), ""},
		"skip past the last row":              {dataset.Slices(tensor.Vector("a", "b")).Skip(highest), ""},
		"huge buffer on a short input":        {upTo(1).Shuffle(buffer(highest)), "0"},
		"huge batch of a short input":         {upTo(3).Batch(batches(highest)), "[0 1 2]"},
		"huge buffer in endless epochs":       {upTo(1).ShuffleAndRepeat(buffer(highest), -1).Take(6), "0 0 0 0 0 0"},
		"endless epochs of nothing":           {upTo(0).ShuffleAndRepeat(buffer(3), -1), ""},
		"an impossible input is never opened": {random(false).Shuffle(buffer(dataset.WholeInput)).Take(0), ""},
	} {
		if got := loop(c.dataset); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOutputsAreDescribed(t *testing.T) {
	matrix := must(tensor.New(tensor.Shape{2, 3}, make([]float32, 6)))
	d := dataset.Slices(matrix, tensor.Vector("a", "b")).Batch(batches(2)).Batch(dataset.BatchConfig{Size: 5, DropRemainder: true})
	if got, want := d.Types(), []tensor.DType{tensor.Float32, tensor.String}; !slices.Equal(got, want) {
		t.Errorf("Types() = %v, want %v", got, want)
	}
	if got, want := d.Shapes(), []tensor.PartialShape{tensor.Partial(5, -1, 3), tensor.Partial(5, -1)}; !cmp.Equal(got, want) {
		t.Errorf("Shapes() = %v, want %v", got, want)
	}
}

func TestAMistakeReachesTheEndOfTheChain(t *testing.T) {
	deep := upTo(1)
	for range dataset.MaxStages - 1 {
		deep = deep.Take(1)
	}
	if got := loop(deep); got != "0" {
		t.Errorf("the deepest pipeline gives %q, want 0", got)
	}
	for want, d := range map[string]*dataset.Dataset{
		"step must be":         dataset.Range(0, 1, 0),
		"count must be":        upTo(1).ShuffleAndRepeat(buffer(1), 0),
		"at least one":         dataset.Slices(),
		"at least 1-dim":       dataset.Slices(tensor.Tensor{}),
		"no source":            new(dataset.Dataset),
		"limit of 1000 stages": deep.Take(1),
	} {
		d = d.Repeat(2).Batch(batches(0))
		_, opening := d.Iterator()
		_, marshalling := d.Marshal()
		var looping error
		for _, looping = range d.All(t.Context()) {
		}
		for _, err := range []error{d.Err(), opening, marshalling, looping} {
			if !errors.Is(err, status.InvalidArgument) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want INVALID_ARGUMENT with %q", err, want)
			}
		}
	}
}

func TestRandomSeedsAreResolvedOnce(t *testing.T) {
	unseeded := func() *dataset.Dataset { return dataset.Random(dataset.RandomConfig{}).Take(8) }
	d := unseeded()
	first := loop(d)
	if again := loop(d); again != first {
		t.Errorf("the second loop gives %s, want %s", again, first)
	}
	if rebuilt := loop(must(dataset.Unmarshal(must(d.Marshal())))); rebuilt != first {
		t.Errorf("the rebuilt dataset gives %s, want %s", rebuilt, first)
	}
	if loop(unseeded()) == first {
		t.Errorf("two unseeded datasets both give %s", first)
	}
}

func TestPipelinesThatCannotFitAreRefused(t *testing.T) {
	for name, d := range map[string]*dataset.Dataset{
		"whole endless input":  random(false).Shuffle(buffer(dataset.WholeInput)),
		"whole endless repeat": upTo(2).Repeat(-1).Shuffle(buffer(dataset.WholeInput)).Take(1),
		"huge buffer":          upTo(1 << 40).Shuffle(buffer(dataset.MaxHeldBytes/16 + 1)),
		"huge batch":           random(false).Batch(batches(1 << 62)),
		"batch of long rows":   dataset.Slices(must(tensor.New(tensor.Shape{1, 4096}, make([]int8, 4096)))).Repeat(-1).Batch(batches(1 << 20)),
		"buffer of batches":    random(false).Batch(batches(1 << 14)).Shuffle(buffer(1 << 14)),
	} {
		_, err := must(d.Iterator()).Next(t.Context())
		if !errors.Is(err, status.ResourceExhausted) || !strings.Contains(err.Error(), "limit of 2 GiB") {
			t.Errorf("%s: got %v, want RESOURCE_EXHAUSTED with the limit", name, err)
		}
	}
}

// endsSoon is a context that ends once a read has begun.
type endsSoon struct {
	context.Context
	asked bool
}

func (c *endsSoon) Err() error {
	if !c.asked {
		c.asked = true
		return nil
	}
	return context.DeadlineExceeded
}

func cancelRead(t *testing.T, it *dataset.Iterator) {
	t.Helper()
	_, err := it.Next(&endsSoon{Context: t.Context()})
	if !errors.Is(err, status.Cancelled) || !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want CANCELLED by the deadline", err)
	}
}

func TestEndlessReadsCanBeCancelled(t *testing.T) {
	for name, d := range map[string]*dataset.Dataset{
		"skip":                    upTo(9).Repeat(-1).Skip(1 << 62),
		"epochs of nothing":       upTo(0).Repeat(1 << 62),
		"fused epochs of nothing": upTo(0).ShuffleAndRepeat(buffer(1), 1<<62),
	} {
		t.Run(name, func(t *testing.T) { cancelRead(t, must(d.Iterator())) })
	}
}

func TestACancelledReadLosesNothing(t *testing.T) {
	// Each element costs much work, so the cancellation finds every stage half-way.
	slow := func() *dataset.Dataset {
		return random(true).Take(40_001).Skip(40_000).Repeat(-1).Batch(batches(4)).Shuffle(buffer(3)).Skip(2).Batch(batches(3))
	}
	it := must(slow().Iterator())
	cancelRead(t, it)
	restored := must(slow().Iterator())
	if err := restored.Restore(must(it.Save())); err != nil {
		t.Fatal(err)
	}
	want := read(must(slow().Iterator()), 1)
	for _, got := range [][]string{read(it, 1), read(restored, 1)} {
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestReadingAShuffleDoesNotAllocate(t *testing.T) {
	it := must(upTo(1 << 40).Shuffle(buffer(100)).Iterator())
	if allocs := testing.AllocsPerRun(10, func() {
		for range 1000 {
			must(it.Next(t.Context()))
		}
	}); allocs != 0 {
		t.Errorf("1000 reads allocate %v times, want 0", allocs)
	}
}

func TestASharedIteratorGivesEachElementOnce(t *testing.T) {
	const n = 5000
	it := must(upTo(n).Shuffle(buffer(64)).Iterator())
	got := make([][]int64, 4)
	var wg sync.WaitGroup
	for i := range got {
		wg.Go(func() {
			for e, err := range it.All(t.Context()) {
				value, _ := must(e, err).Int64()
				got[i] = append(got[i], value)
			}
		})
	}
	wg.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(got...)))
	if len(all) != n || len(slices.Compact(all)) != n {
		t.Errorf("got %d elements, or some of them twice; want each of %d once", len(all), n)
	}
}

// Every element here costs one pair of seeds. If reads are atomic, the pairs of
// a batch are consecutive; if failed restores are, no pair is drawn twice.
func TestIteratorsShareSeedsAtomically(t *testing.T) {
	const readers, reads, size = 3, 300, 16
	pairOf := make(map[int64]int)
	reference := must(random(true).Take(1).Repeat(-1).Iterator())
	for pair := range readers*(reads+1)*size + 1 {
		value, _ := must(reference.Next(t.Context())).Int64()
		pairOf[value] = pair
	}

	d := random(true).Take(1).Repeat(-1).Batch(batches(size))
	spoiler := must(d.Iterator())
	damaged := reseal(append(body(must(spoiler.Save())), 0)) // fails only once it is all copied in
	drawn := make([][]int, readers)
	var wg sync.WaitGroup
	for i := range drawn {
		it := must(d.Iterator())
		read(it, 1) // its first pair was drawn at the opening
		wg.Go(func() {
			for range reads {
				batch := must(tensor.Items[int64](must(it.Next(t.Context())).Tensors()[0]))
				for j, value := range batch {
					if drawn[i] = append(drawn[i], pairOf[value]); pairOf[value] != pairOf[batch[0]]+j {
						t.Errorf("element %d of a batch has pair %d, but the first has %d", j, pairOf[value], pairOf[batch[0]])
						return
					}
				}
				if spoiler.Restore(damaged) == nil {
					t.Error("a damaged checkpoint was restored")
				}
			}
		})
	}
	wg.Wait()
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(drawn...)))); len(all) != readers*reads*size {
		t.Errorf("%d different pairs were drawn, want %d", len(all), readers*reads*size)
	}
}
