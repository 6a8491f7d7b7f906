package dataset_test

import (
	"fmt"
	"math"
	"testing"
)

// BenchmarkShuffle times one element of range(n).shuffle(10000).
// testdata/time_shuffle.py times the same in TensorFlow.
func BenchmarkShuffle(b *testing.B) {
	it := must(upTo(math.MaxInt64).Shuffle(buffer(10000)).Iterator())
	ctx := b.Context()
	b.ReportAllocs()
	for b.Loop() {
		must(it.Next(ctx))
	}
}

// BenchmarkRestore shows that the time of a restore does not depend on the position.
func BenchmarkRestore(b *testing.B) {
	for _, position := range []int64{0, 1 << 60} {
		b.Run(fmt.Sprint("position=", position), func(b *testing.B) {
			it := must(random(false).Skip(max(position-1, 0)).Iterator())
			read(it, int(min(position, 1)))
			checkpoint := must(it.Save())
			for b.Loop() {
				if err := it.Restore(checkpoint); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkShuffleMemory runs one whole loop. B/op, all that it allocates,
// follows the elements held: neither the input nor the declared buffer size.
func BenchmarkShuffleMemory(b *testing.B) {
	for _, c := range []struct{ input, buffer int64 }{{1e3, 1e3}, {1e7, 1e3}, {1e7, 1e5}, {1e3, 1e18}} {
		b.Run(fmt.Sprintf("input=%.0e/buffer=%.0e", float64(c.input), float64(c.buffer)), func(b *testing.B) {
			d := upTo(c.input).Shuffle(buffer(c.buffer))
			b.ReportAllocs()
			for b.Loop() {
				for e, err := range d.All(b.Context()) {
					must(e, err)
				}
			}
		})
	}
}
