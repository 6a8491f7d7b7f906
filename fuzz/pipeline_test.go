package fuzz_test

import (
	"errors"
	"math/big"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// FuzzPipeline checks that any text is either refused with a column and a
// printable message, or gives a dataset that can be read and, unless it runs a
// function, stored.
func FuzzPipeline(f *testing.F) {
	for _, text := range checkpointedPipelines {
		f.Add(text, int64(7), true)
	}
	f.Add("tf.data.Dataset.range(1_000).shuffle(buffer_size=100, seed=None).repeat(2).batch(32)", int64(-1), false)
	f.Add("random(seed=2**70 - 1, rerandomize_each_iteration=False,) \\\n.skip(0x10*(1+2))", int64(0), false)
	f.Add(`from_tensor_slices(["a\"", 'é'], name="x").shuffle(tf.data.UNKNOWN_CARDINALITY)`, int64(1), false)
	f.Add("range(3).map(lambda x: x)", int64(1), false)
	f.Add("import numpy as np\nxs = np.arange(9)[1:] / 2\nds = from_tensor_slices({'x': xs})\nfor e in ds.take(1):\n\tprint(f'{e}')\nds.cache()", int64(1), false)
	f.Add("class C:\n  def f(self, n=2, *a, **k):\n    return range(n).shuffle(n)\nDataset.zip([*zip([C().f()], [C().f(3)])][0])", int64(1), false)
	f.Add("range(4).interleave(lambda i: range(i).filter(lambda x: x % 2 == 0 or i > 2), 2).batch(3).map(lambda b: b[::-1]).unbatch()", int64(1), false)
	f.Add("Dataset.sample_from_datasets([range(3), from_tensor_slices(tf.random.uniform([2], 0, 9, tf.int64))], [0.5, 1.5])", int64(1), false)

	located := regexp.MustCompile(`^line [1-9]\d*, column [1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string, globalSeed int64, noRewrites bool) {
		p, err := pipeline.Parse(text, pipeline.Config{Seeds: pipeline.NewSeeds(big.NewInt(globalSeed)), NoRewrites: noRewrites, Assume: globalSeed%2 != 0})
		switch {
		case err == nil && p.Unseeded && !strings.Contains(p.Notes, "not reproducible"):
			t.Fatal("a pipeline is unseeded, and there is no note of it")
		case err == nil:
			if _, err := p.Dataset.Marshal(); err != nil && strings.Contains(err.Error(), "runs a function") {
				readElements(t, openIterator(t, p.Dataset), 8)
			} else {
				checkRebuilds(t, p.Dataset)
			}
		case !errors.Is(err, status.InvalidArgument) || !located.MatchString(err.Error()) || spec.Printable(err.Error()) != err.Error():
			t.Fatalf("got %q, want a printable INVALID_ARGUMENT with a column", err)
		}
	})
}
