package pipeline_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/impl/internal/seeds"
	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/vectors"
)

type pair = [2]int64

type outcome struct {
	Loops         [][]json.RawMessage
	Code, Message string
}

type recording struct {
	Cases []struct {
		GlobalSeed  *big.Int `json:"global_seed"`
		Pipeline    []map[string]json.RawMessage
		KernelSeeds []pair `json:"kernel_seeds"`
		outcome
		WithoutRewrites *outcome `json:"without_rewrites"`
	}
	Seeds []struct {
		GlobalSeed     *big.Int `json:"global_seed"`
		OpSeed         *big.Int `json:"op_seed"`
		Dataset, Queue pair
		Shared         pair `json:"queue_shared_name_q"`
		InGraph        pair `json:"queue_in_graph"`
	}
}

func recorded(t *testing.T) (r recording) {
	data, err := fs.ReadFile(vectors.FS(), "recorded/user-pipelines.json")
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil || len(r.Cases) != 66 || len(r.Seeds) != 64 {
		t.Fatalf("got %d cases and %d seed rows, %v; want 66 and 64", len(r.Cases), len(r.Seeds), err)
	}
	return r
}

// python writes recorded stages as calls with keyword arguments.
func python(stages []map[string]json.RawMessage) string {
	var calls []string
	for _, stage := range stages {
		var args []string
		for name, value := range stage {
			if name != "op" {
				args = append(args, name+"="+string(value))
			}
		}
		calls = append(calls, fmt.Sprintf("%s(%s)", stage["op"], strings.Join(args, ", ")))
	}
	return strings.NewReplacer(`"`, "", "null", "None", "true", "True", "false", "False").Replace(strings.Join(calls, "."))
}

// loops returns the elements of n loops, each loop as one string.
func loops(t *testing.T, p pipeline.Pipeline, n int) []string {
	all := make([]string, n)
	for i := range all {
		var elements []string
		for e, err := range p.Dataset.All(context.Background()) {
			if err != nil {
				t.Fatal(err)
			}
			elements = append(elements, e.String())
		}
		all[i] = strings.Join(elements, " ")
	}
	return all
}

func TestPipelinesGiveWhatPythonDid(t *testing.T) {
	for _, c := range recorded(t).Cases {
		text := python(c.Pipeline)
		for _, noRewrites := range []bool{false, true} {
			want := c.outcome
			if noRewrites && c.WithoutRewrites != nil {
				want = *c.WithoutRewrites
			}
			p, err := pipeline.Parse(text, pipeline.Config{Seeds: pipeline.NewSeeds(c.GlobalSeed), NoRewrites: noRewrites})
			if err != nil || want.Code != "" {
				if status.CodeOf(err).String() != want.Code || !strings.HasSuffix(err.Error(), want.Message) {
					t.Errorf("%s: got %v, want %s %q", text, err, want.Code, want.Message)
				}
				continue
			}
			var wantLoops []string
			for _, loop := range want.Loops {
				compact, _ := json.Marshal(loop)
				wantLoops = append(wantLoops, strings.ReplaceAll(string(compact[1:len(compact)-1]), ",", " "))
			}
			if diff := cmp.Diff(wantLoops, loops(t, p, 2)); diff != "" || p.Unseeded {
				t.Errorf("%s, global seed %v, NoRewrites %v: Unseeded %v (-want +got):\n%s", text, c.GlobalSeed, noRewrites, p.Unseeded, diff)
			}
			for _, seeds := range c.KernelSeeds {
				if !strings.Contains(p.Dataset.String(), fmt.Sprintf("%d, %d", seeds[0], seeds[1])) {
					t.Errorf("%v lacks the seeds %v", p.Dataset, seeds)
				}
			}
		}
	}
}

func TestSeedsAreWhatPythonDerived(t *testing.T) {
	of := func(seed, seed2 int64) pair { return pair{seed, seed2} }
	for _, r := range recorded(t).Seeds {
		got := [...]pair{
			of(pipeline.NewSeeds(r.GlobalSeed).Dataset(r.OpSeed)),
			of(pipeline.NewSeeds(r.GlobalSeed).Queue(r.OpSeed, "")),
			of(pipeline.NewSeeds(r.GlobalSeed).Queue(r.OpSeed, "q")),
			of(seeds.NewGraphSeeds(r.GlobalSeed).Queue(r.OpSeed, "")),
		}
		if want := [...]pair{r.Dataset, r.Queue, r.Shared, r.InGraph}; got != want {
			t.Errorf("global seed %v, op seed %v: got %v, want %v", r.GlobalSeed, r.OpSeed, got, want)
		}
	}
}

// The recordings reach only the first numbers. These are CPython's 1000th
// random.Random(global).randint(0, 2**31-1), some rounds of the twister later.
func TestSeedsOfLaterOps(t *testing.T) {
	for _, c := range []struct {
		seeds *pipeline.Seeds
		want  int64
	}{
		{pipeline.NewSeeds(big.NewInt(42)), 1952996248},
		{pipeline.NewSeeds(new(big.Int).Lsh(big.NewInt(-3), 30_000)), 161961148}, // a key longer than the state
		{(*pipeline.Seeds)(seeds.NewGraphSeeds(big.NewInt(42))), 999},
	} {
		for range 999 {
			c.seeds.Queue(nil, "q")
			c.seeds.Dataset(big.NewInt(1)) // uses up nothing
		}
		if _, got := c.seeds.Dataset(nil); got != c.want {
			t.Errorf("got %d, want %d", got, c.want)
		}
	}
}

// How far the fused stage reads ahead shows in the seeds of the second loop.
// These loops are TensorFlow 2.19.1's.
func TestTheFusedStageReadsAheadAsTensorFlowDoes(t *testing.T) {
	for tail, want := range map[string][]string{
		".shuffle(-2, 3).repeat().take(2)": {"1080790120 1220657578", "997203318 2097718879"},
		".shuffle(-2, 3).repeat().take(4)": {"1080790120 1220657578 869407815 3835892142", "836365298 3628792607 4218426656 692333243"},
		".shuffle(50, 3).repeat().take(1)": {"1080790120", "1554898926"},
		".shuffle(4, 3).repeat(2).take(3)": {"1080790120 1220657578 869407815", "2097718879 3628792607 4218426656"},
	} {
		p, err := pipeline.Parse("random(1, True).take(1).repeat(3)"+tail, pipeline.Config{})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, loops(t, p, 2)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tail, diff)
		}
	}
}

func TestSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"tf.data.Dataset.range(3)":                                         "0 1 2",
		" range ( 5 , 0 , -2 , )\n  .take ( count = 2 ) \\\n.skip(1)":      "3",
		"range(2, 4, name='numbers').repeat().take(3)":                     "2 3 2",
		"range(0x10, 1_7)":                                                 "16",
		"range(-2**2, (1+2)*3 - 2**3**0 - 10)":                             "-4",
		"range(5).batch(2, True)":                                          "[0 1] [2 3]",
		"range(5).shuffle(tf.data.UNKNOWN_CARDINALITY, 42, None)":          "0 4 1 3 2",
		"from_tensor_slices([[1, 2], (3, 4)])":                             "int32[2]{1 2} int32[2]{3 4}",
		"from_tensor_slices([1, 2**31])":                                   "1 2147483648",
		"from_tensor_slices([1, -2.5e1])":                                  "float32{1} float32{-25}",
		`from_tensor_slices((['it\'s é'], [True]))`:                        `(string{"it's é"}, bool{true})`,
		"Dataset.range(start=1, stop=3).take(5)":                           "1 2",
		"range(None, stop=2)":                                              "0 1",
		"range(" + strings.Repeat("(", 63) + "1" + strings.Repeat(")", 64): "0",
		"range(2)" + strings.Repeat(".take(1)", 999):                       "0",
		"from_tensor_slices([])":                                           "",
	} {
		p, err := pipeline.Parse(text, pipeline.Config{})
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := loops(t, p, 1)[0]; got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
