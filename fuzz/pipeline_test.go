package fuzz_test

import (
	"errors"
	"math/big"
	"regexp"
	"testing"

	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// FuzzPipeline checks that any text is either refused with a column and a
// printable message, or gives a dataset that can be read and stored.
func FuzzPipeline(f *testing.F) {
	for _, text := range checkpointedPipelines {
		f.Add(text, int64(7), true)
	}
	f.Add("tf.data.Dataset.range(1_000).shuffle(buffer_size=100, seed=None).repeat(2).batch(32)", int64(-1), false)
	f.Add("random(seed=2**70 - 1, rerandomize_each_iteration=False,) \\\n.skip(0x10*(1+2))", int64(0), false)
	f.Add(`from_tensor_slices(["a\"", 'é'], name="x").shuffle(tf.data.UNKNOWN_CARDINALITY)`, int64(1), false)
	f.Add("range(3).map(lambda x: x)", int64(1), false)

	located := regexp.MustCompile(`^(line \d+, )?column [1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string, globalSeed int64, noRewrites bool) {
		p, err := pipeline.Parse(text, pipeline.Config{Seeds: pipeline.NewSeeds(big.NewInt(globalSeed)), NoRewrites: noRewrites})
		switch {
		case err == nil && p.Unseeded:
			t.Fatal("a pipeline is unseeded in spite of a global seed")
		case err == nil:
			checkRebuilds(t, p.Dataset)
		case !errors.Is(err, status.InvalidArgument) || !located.MatchString(err.Error()) || spec.Printable(err.Error()) != err.Error():
			t.Fatalf("got %q, want a printable INVALID_ARGUMENT with a column", err)
		}
	})
}
