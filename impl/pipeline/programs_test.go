package pipeline_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/vectors"
)

type recordedCase struct {
	Program, Expression string
	GraphDef            []byte
	Values              [][]int64
	LoopCount           int      `json:"loop_count"`
	GlobalSeed          *big.Int `json:"global_seed"`
	Read                []string
	Fit, Graph          bool
	StepsPerEpoch       int64 `json:"steps_per_epoch"`
	NoRewrites          bool  `json:"no_rewrites"`
	Loops, Calls        []json.RawMessage
}

func (c recordedCase) config() pipeline.Config {
	return pipeline.Config{Seeds: pipeline.NewSeeds(c.GlobalSeed), Graph: c.Graph, NoRewrites: c.NoRewrites}
}

// arrays returns the recorded loops as sluice prints them.
func (c recordedCase) arrays(t *testing.T) (arrays []string) {
	for _, loop := range c.Loops {
		var compact bytes.Buffer
		if err := json.Compact(&compact, loop); err != nil {
			t.Fatal(err)
		}
		arrays = append(arrays, compact.String())
	}
	return arrays
}

func recordedCases(t testing.TB, file string, want int) []recordedCase {
	var document struct{ Cases []recordedCase }
	data, err := fs.ReadFile(vectors.FS(), "recorded/"+file)
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	if err != nil || len(document.Cases) != want {
		t.Fatalf("%s has %d cases, %v; want %d", file, len(document.Cases), err, want)
	}
	return document.Cases
}

func TestProgramsGiveWhatTensorFlowDid(t *testing.T) {
	for _, c := range recordedCases(t, "programs.json", 97) {
		want := c.arrays(t)
		reading := pipeline.Reading{Names: c.Read, Fit: c.Fit, StepsPerEpoch: c.StepsPerEpoch}
		got, notes, err := order(t, c.Program, c.config(), reading, len(want))
		if diff := cmp.Diff(want, got); diff != "" || err != nil || notes != "" && !strings.Contains(notes, "ignores the keyword") {
			t.Errorf("%s\n%v %s(-want +got):\n%s", c.Program, err, notes, diff)
		}
	}
}

// The traps aim at what an evaluator gets wrong. sluice may refuse one, but what it
// prints must be TensorFlow's, and with --positions each loop must be as long.
func TestNoTrapGivesAWrongAnswer(t *testing.T) {
	outcomes := make(map[string]int)
	for _, c := range recordedCases(t, "traps.json", 490) {
		want, reading := decoded(t, c.arrays(t)), pipeline.Reading{Names: c.Read}
		switch got, _, err := order(t, c.Program, c.config(), reading, c.LoopCount); {
		case errors.Is(err, pipeline.ErrUnsure) && got == nil:
			outcomes["refused"]++
		case err != nil && want == nil:
			outcomes["an error in both"]++
		case err == nil && cmp.Equal(decoded(t, got), want):
			outcomes["exact"]++
		default:
			t.Errorf("%s\ngot %v, %v; want %v", c.Program, got, err, c.arrays(t))
		}
		config := c.config()
		config.Positions = true
		got, _, err := order(t, c.Program, config, reading, c.LoopCount)
		if err == nil && want != nil && !slices.EqualFunc(decoded(t, got), want, func(a, b []any) bool { return len(a) == len(b) }) {
			t.Errorf("%s\ngot the positions %v, want loops as long as %v", c.Program, got, c.arrays(t))
		}
	}
	if want := map[string]int{"exact": 224, "refused": 264, "an error in both": 2}; !maps.Equal(outcomes, want) {
		t.Errorf("got %v, want %v, as docs/tensorflow.md has it", outcomes, want)
	}
}

// decoded parses loops, since JSON can spell one string in several ways.
func decoded(t *testing.T, arrays []string) (loops [][]any) {
	for _, array := range arrays {
		loops = append(loops, nil)
		if err := json.Unmarshal([]byte(array), &loops[len(loops)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return loops
}

// ulpsApart counts the float64s between two numbers of one sign.
func ulpsApart(a, b string) uint64 {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	if errA != nil || errB != nil {
		return math.MaxUint64
	}
	return max(math.Float64bits(x), math.Float64bits(y)) - min(math.Float64bits(x), math.Float64bits(y))
}

func TestRandomOpsGiveWhatTensorFlowDid(t *testing.T) {
	tokens := func(value []byte) []string {
		return strings.Fields(strings.NewReplacer("[", " [ ", "]", " ] ", ",", " ").Replace(string(value)))
	}
	for _, c := range recordedCases(t, "random-ops.json", 130) {
		last, bound := c.Expression[strings.LastIndexByte(c.Expression, '\n')+1:], uint64(0)
		if strings.Contains(last, "normal") && strings.Contains(last, "float64") {
			bound = 6 // as docs/random.md has it
		}
		same := func(a, b string) bool { // integers are compared as text, since they may need 64 bits
			return a == b || strings.ContainsAny(b, ".e") && ulpsApart(a, b) <= bound
		}
		want := c.Calls
		for got, err := range pipeline.Values(c.Expression, c.config(), func(note string) { t.Error(note) }) {
			if err != nil || !slices.EqualFunc(tokens(got), tokens(want[0]), same) {
				t.Errorf("%s, global seed %v: got %s, %v; want %s", c.Expression, c.GlobalSeed, got, err, want[0])
			}
			if want = want[1:]; len(want) == 0 {
				break
			}
		}
	}
}

func TestSkippingGivesTheRestOfTheLoop(t *testing.T) {
	for _, text := range []string{
		"range(9).shuffle(4, 1).repeat(3).batch(2)",
		"from_tensor_slices((range(9), ['a'] * 9)).shuffle(4, 1).batch(2).repeat(2).prefetch(1)",
		"range(9).shuffle(4, 1).batch(2).cache().repeat(2)",
		"range(30).batch(2).shuffle(4, 1).batch(3).skip(1)",
	} {
		whole, _, err := order(t, text, pipeline.Config{}, pipeline.Reading{}, 2)
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := order(t, text, pipeline.Config{}, pipeline.Reading{Skip: func(loop int) int64 { return int64(3 - 3*loop) }}, 2)
		var all, rest []json.RawMessage
		if err != nil || json.Unmarshal([]byte(whole[0]), &all) != nil || json.Unmarshal([]byte(got[0]), &rest) != nil ||
			!cmp.Equal(all[3:], rest) || got[1] != whole[1] {
			t.Errorf("%s: got %v, %v; want the end of %v", text, got, err, whole)
		}
	}
	ragged := pipeline.Reading{Skip: func(int) int64 { return 9 }}
	if _, _, err := order(t, "range(7).batch(2).batch(2)", pipeline.Config{}, ragged, 1); err == nil {
		t.Error("a batch that cannot be made was skipped with no error")
	}
}
