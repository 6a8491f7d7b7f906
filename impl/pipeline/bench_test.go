package pipeline_test

import (
	"errors"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec/tensor"
)

// Each iteration goes to step 100,000 of a pipeline the size of ImageNet.
func BenchmarkSkipToAStep(b *testing.B) {
	for _, c := range []struct{ name, examples string }{
		{"buffer=10000", "range(1281167).shuffle(10000, seed=1)"},
		{"buffer=all", "range(1281167).shuffle(1281167, seed=1)"},
		{"pairs", "from_tensor_slices((range(1281167), range(1281167))).shuffle(1281167, seed=1).map(decode)"},
		{"evaluated", "range(1281167).shuffle(10000, seed=1).map(lambda x: x + 1)"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				reading := pipeline.Reading{Skip: func(int) int64 { return 100_000 }}
				if _, _, err := order(b, c.examples+".repeat().batch(256).take(100_001)", pipeline.Config{Positions: true}, reading, 1); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkGraphAgainstProgram goes to step 100,000 both ways, in turns, and reports the ratio.
func BenchmarkGraphAgainstProgram(b *testing.B) {
	for _, c := range []struct{ name, examples, file string }{
		{"range", "range(1281167).shuffle(10000, seed=1)", "range.pb"},
		{"evaluated", "range(1281167).shuffle(10000, seed=1).map(lambda x: x + 1)", "evaluated.pb"},
		{"pairs", "from_tensor_slices((range(1281167), range(1281167))).shuffle(1281167, seed=1)", ""}, // too large to keep
	} {
		b.Run(c.name, func(b *testing.B) {
			text := c.examples + ".repeat().batch(256).take(100_001)"
			graph, reading := graphOfProgram(b, text, c.file), pipeline.Reading{Skip: func(int) int64 { return 100_000 }}
			var ofProgram, ofGraph cost
			for b.Loop() {
				want := measure(b, &ofProgram, text, reading)
				if got := measure(b, &ofGraph, graph, reading); got != want {
					b.Fatalf("the graph gives %s, want %s", got, want)
				}
			}
			b.ReportMetric(float64(ofGraph.time)/float64(ofProgram.time), "graph/program")
		})
	}
}

// BenchmarkEmbeddedData reads all of a graph, and of one with ten times the data, and reports the ratios.
func BenchmarkEmbeddedData(b *testing.B) {
	for name, rows := range map[string]func(n int) tensor.Tensor{
		"integers": func(n int) tensor.Tensor { return tensor.Vector(slices.Repeat([]int64{1, 2, 3, 4}, n/4)...) },
		"strings":  func(n int) tensor.Tensor { return tensor.Vector(slices.Repeat([]string{"a.png", "bc.png"}, n/2)...) },
	} {
		b.Run(name, func(b *testing.B) {
			const few = 500_000
			// The graphs wait in files. In memory, the large one would spare the small one all garbage collection.
			b.Chdir(b.TempDir())
			for file, n := range map[string]int{"small": few, "large": 10 * few} {
				graph, err := dataset.Slices(rows(n)).Shuffle(dataset.ShuffleConfig{BufferSize: 10_000, Seed: 1}).Batch(dataset.BatchConfig{Size: 256}).MarshalGraphDef()
				if err := errors.Join(err, os.WriteFile(file, graph, 0o600)); err != nil {
					b.Fatal(err)
				}
			}
			var small, large cost
			reading := pipeline.Reading{Skip: func(int) int64 { return math.MaxInt64 }}
			for b.Loop() {
				measure(b, &small, readFile(b, "small"), reading)
				measure(b, &large, readFile(b, "large"), reading)
			}
			b.ReportMetric(float64(large.time)/float64(small.time), "x-time")
			b.ReportMetric(float64(large.bytes)/float64(small.bytes), "x-memory")
		})
	}
}

type cost struct {
	time  time.Duration
	bytes uint64 // allocated
}

// measure adds the cost of one loop to total, and returns the loop. It starts on
// memory that the system has yet to hand over, as a new process does.
func measure[T string | []byte](b *testing.B, total *cost, source T, r pipeline.Reading) string {
	var before, after runtime.MemStats
	debug.FreeOSMemory()
	runtime.ReadMemStats(&before)
	start := time.Now()
	loops, _, err := order(b, source, pipeline.Config{}, r, 1)
	total.time += time.Since(start)
	if runtime.ReadMemStats(&after); err != nil {
		b.Fatal(err)
	}
	total.bytes += after.TotalAlloc - before.TotalAlloc
	return loops[0]
}

func readFile(b *testing.B, name string) []byte {
	data, err := os.ReadFile(name)
	if err != nil {
		b.Fatal(err)
	}
	return data
}

// graphOfProgram returns the graph that TensorFlow 2.19.1 wrote of the program in a file, or else sluice's own.
func graphOfProgram(b *testing.B, text, file string) []byte {
	if file != "" {
		return readFile(b, "testdata/"+file)
	}
	p, err := pipeline.Parse(text, pipeline.Config{})
	if err != nil {
		b.Fatal(err)
	}
	graph, err := p.Dataset.MarshalGraphDef()
	if err != nil {
		b.Fatal(err)
	}
	return graph
}
