package tensorqueue_test

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/tensorqueue"
	"github.com/sluice/sluice/spec/tensor"
)

const (
	batchRows = 128
	backlog   = 1024
)

// BenchmarkBatch enqueues and dequeues batches of 128 over a backlog of 1,024.
// The peer of the int64 cases is testdata/time_tensorflow.py. That of the
// float32[784] cases is "copy", which allocates and copies one batch's bytes.
func BenchmarkBatch(b *testing.B) {
	scalars := must(tensor.New(tensor.Shape{batchRows}, make([]int64, batchRows)))
	images := must(tensor.New(tensor.Shape{batchRows, 784}, make([]float32, batchRows*784)))
	b.Run("int64", func(b *testing.B) { eachKind(b, scalars) })
	b.Run("float32x784", func(b *testing.B) {
		// With an empty heap the collector would run every few batches, and its
		// pacing, not the work, would decide all four figures.
		heap := make([]byte, 64<<20)
		defer runtime.KeepAlive(heap)
		eachKind(b, images)
		b.Run("copy", func(b *testing.B) {
			for b.Loop() {
				strings.Clone(images.Bytes())
			}
			reportPerElement(b)
		})
	})
}

func eachKind(b *testing.B, rows tensor.Tensor) {
	b.Run("fifo", func(b *testing.B) { cycle(b, tensorqueue.FIFO, rows) })
	b.Run("shuffle", func(b *testing.B) { cycle(b, tensorqueue.RandomShuffle, rows) })
	b.Run("priority", func(b *testing.B) { cycle(b, tensorqueue.Priority, rows) })
}

func cycle(b *testing.B, kind tensorqueue.Kind, rows tensor.Tensor) {
	q := must(tensorqueue.New(tensorqueue.Config{
		Kind:   kind,
		Types:  []tensor.DType{rows.DType()},
		Shapes: []tensor.PartialShape{tensor.Partial(rows.Shape()[1:]...)},
	}))
	// There are too many different priorities for a branch predictor to learn.
	batches := make([][]tensor.Tensor, 64)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range batches {
		if kind == tensorqueue.Priority {
			priorities := make([]int64, batchRows)
			for j := range priorities {
				priorities[j] = random.Int64N(1 << 30)
			}
			batches[i] = append(batches[i], tensor.Vector(priorities...))
		}
		batches[i] = append(batches[i], rows)
	}

	ctx := b.Context()
	for i := range backlog / batchRows {
		must(q.EnqueueMany(ctx, batches[i]...))
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		must(q.EnqueueMany(ctx, batches[i%len(batches)]...))
		must(q.DequeueMany(ctx, batchRows))
	}
	reportPerElement(b)
}

func reportPerElement(b *testing.B) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/batchRows, "ns/element")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
