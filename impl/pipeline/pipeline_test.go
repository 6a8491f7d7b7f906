package pipeline_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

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
			of(pipeline.NewGraphSeeds(r.GlobalSeed).Queue(r.OpSeed, "")),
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
		{pipeline.NewGraphSeeds(big.NewInt(42)), 999},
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
		"tf.data.Dataset.range(3)":                                    "0 1 2",
		" range ( 5 , 0 , -2 , )\n  .take ( count = 2 ) \\\n.skip(1)": "3",
		"range(2, 4, name='numbers').repeat().take(3)":                "2 3 2",
		"range(0x10, 1_7)":                                            "16",
		"range(-2**2, (1+2)*3 - 2**3**0 - 10)":                        "-4",
		"range(5).batch(2, True)":                                     "[0 1] [2 3]",
		"range(5).shuffle(tf.data.UNKNOWN_CARDINALITY, 42, None)":     "0 4 1 3 2",
		"from_tensor_slices([[1, 2], (3, 4)])":                        "int32[2]{1 2} int32[2]{3 4}",
		"from_tensor_slices([1, 2**31])":                              "1 2147483648",
		"from_tensor_slices([1, -2.5e1])":                             "float32{1} float32{-25}",
		`from_tensor_slices((['it\'s é'], [True]))`:                   `(string{"it's é"}, bool{true})`,
		"from_tensor_slices([])":                                      "",
	} {
		p, err := pipeline.Parse(text, pipeline.Config{})
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := loops(t, p, 1)[0]; got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestMistakesAreNamedWithTheirColumn(t *testing.T) {
	for _, c := range [][2]string{
		{"", "column 1: got the end, want a name"},
		{"shuffle(3)", `column 1: unknown method "shuffle": a pipeline starts with`},
		{"tf.data.Dataset.zip(a, b)", `column 17: unknown method "zip"`},
		{"range(3).map(lambda x: x)", `column 10: unknown method "map"`},
		{"range(3)\n.cache()", `line 2, column 2: unknown method "cache"`},
		{"range(3).shuffle(3, sed=x)", `column 21: unknown argument "sed"`},
		{"range(3).shuffle(seed=1)", `column 10: shuffle needs a value for "buffer_size"`},
		{"range(3).shuffle(seed=1, 3)", "column 26: a positional argument follows"},
		{"range(3).take(1, count=2)", `column 18: argument "count" is given twice`},
		{"range(3).take(1, 'a', 2)", "column 23: too many arguments"},
		{"range(3).take(1, 2)", "column 18: name: got an integer, want a string"},
		{"range(3).take(1.5)", "column 15: count: got a float, want an integer"},
		{"range(3).batch(2, 1)", "column 19: drop_remainder: got an integer, want True or False"},
		{"range(3).batch(2, num_parallel_calls=4)", `column 38: argument "num_parallel_calls" is not supported`},
		{"range(3).batch(0)", "column 10: batch: Batch size must be greater than zero."},
		{"range(n)", `column 7: unknown name "n"`},
		{"range(3", `column 8: got the end, want "," or ")"`},
		{"range(3) 4", `column 10: got "4", want "." or the end`},
		{"range(\x1b)", `column 7: got "\x1b", want a value`},
		{"range(\xff)", "column 7: invalid UTF-8"},
		{"range(010)", `column 7: "010" is not a valid number`},
		{"range(2**63)", "column 7: the number does not fit in an int64"},
		{"range(2**-1)", "column 7: the exponent is negative"},
		{"range(-None)", "column 8: arithmetic is only for integers"},
		{"from_tensor_slices(3)", "column 20: tensors: got an integer, want a list"},
		{"from_tensor_slices([[1], [2, 3]])", "column 26: the lists are not all of the same length"},
		{"from_tensor_slices([1, [2]])", "column 24: the items must be"},
		{"from_tensor_slices(['é', 1])", "column 26: the items must be"},
		{"from_tensor_slices([1e39])", "column 21: the number does not fit in a float32"},
		{"from_tensor_slices(['a])", "column 21: the string has no closing quote"},
		{"from_tensor_slices(['\x1b'])", `column 21: the string holds the unprintable character '\x1b'`},
		{`from_tensor_slices(['\n'])`, "column 21: the only escapes"},

		{"random(9**9**9)", "column 8: the number is longer than the limit of 4096 bits"},
		{"random(" + strings.Repeat("9", 500_000) + ")", "column 8: the number is longer than the limit of 4096 bits"},
		{"range(" + strings.Repeat("[", 500_000), "column 71: values are nested deeper than the limit of 64"},
		{"range(1)" + strings.Repeat(".take(1)", 100_000), "column 8002: take: the pipeline has more than the limit of 1000 stages"},
		{strings.Repeat(" ", 1<<20+1), "column 1: the pipeline is longer than the limit of 1048576 bytes"},
	} {
		text, want := c[0], c[1]
		if _, err := pipeline.Parse(text, pipeline.Config{}); !errors.Is(err, status.InvalidArgument) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.50q: got %v, want %s", text, err, want)
		}
	}
}
