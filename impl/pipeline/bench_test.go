package pipeline_test

import (
	"testing"

	"github.com/sluice/sluice/impl/pipeline"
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
