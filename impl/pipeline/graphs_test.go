package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/impl/internal/wire"
	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// recordedGraphs returns those that sluice must get right, and two with an op that it lacks.
func recordedGraphs(t testing.TB) (known []recordedCase, window, oneHot recordedCase) {
	all := recordedCases(t, "graphs.json", 56)
	return all[:54], all[54], all[55]
}

func TestGraphsGiveWhatTensorFlowDid(t *testing.T) {
	known, _, _ := recordedGraphs(t)
	integer := regexp.MustCompile(`-?\d+`)
	for _, c := range known {
		loops, notes, err := order(t, c.GraphDef, pipeline.Config{}, pipeline.Reading{}, len(c.Values))
		var got [][]string
		for _, loop := range loops {
			got = append(got, integer.FindAllString(loop, -1))
		}
		if err != nil || notes != "" || fmt.Sprint(got) != fmt.Sprint(c.Values) {
			t.Errorf("%s\ngot %v, %v %s; want %v", c.Program, got, err, notes, c.Values)
		}
	}
}

func TestAnUnknownOpIsRefusedByName(t *testing.T) {
	_, window, oneHot := recordedGraphs(t)
	if _, err := pipeline.ParseGraphDef(window.GraphDef, pipeline.Config{Assume: true}); !errors.Is(err, pipeline.ErrUnsure) || !strings.Contains(err.Error(), `op "WindowDataset"`) {
		t.Errorf("got %v, want ErrUnsure with the op", err)
	}
	if _, err := pipeline.ParseGraphDef(oneHot.GraphDef, pipeline.Config{}); !errors.Is(err, pipeline.ErrUnsure) || !strings.Contains(err.Error(), `op "OneHot"`) {
		t.Errorf("got %v, want ErrUnsure with the op", err)
	}
	runsFirst := graphOf(node("last", "Identity", "0", "^first"), node("first", "Abort"))
	if _, err := pipeline.ParseGraphDef(runsFirst, pipeline.Config{}); !errors.Is(err, pipeline.ErrUnsure) || !strings.Contains(err.Error(), `op "Abort"`) {
		t.Errorf("got %v, want ErrUnsure with the op", err)
	}
	if got, notes, err := order(t, oneHot.GraphDef, pipeline.Config{Positions: true}, pipeline.Reading{}, 1); err != nil || got[0] != "[0,1,2,3]" || !strings.Contains(notes, "OneHot") {
		t.Errorf("got %v, %q, %v; want the positions and a note", got, notes, err)
	}
}

func TestAWrittenGraphGivesTheSameLoops(t *testing.T) {
	config := dataset.ShuffleConfig{BufferSize: 4, Seed: 1}
	shuffled := func() *dataset.Dataset { return dataset.Range(9, 0, -1).Shuffle(config) }
	shared, cached := shuffled(), shuffled().Cache()
	rows := dataset.Slices(tensor.Vector("a", "", "é"), tensor.Vector[float32](1.5, 2, -3))
	for _, d := range []*dataset.Dataset{
		shuffled().Repeat(2).Skip(1).Shard(2, 1), // which must not be fused
		dataset.Range(0, 5, 1).ShuffleAndRepeat(config, 2).Batch(dataset.BatchConfig{Size: 3, DropRemainder: true}).Unbatch(),
		dataset.Range(0, 9, 1).Shuffle(dataset.ShuffleConfig{BufferSize: dataset.WholeInput, SameEachIteration: true}),
		dataset.Zip(shared, shared, shuffled(), shuffled()),
		cached.Concatenate(cached),
		dataset.Zip(rows, dataset.Random(dataset.RandomConfig{RerandomizeEachIteration: true})),
		dataset.Choose(dataset.ChooseConfig{StopOnEmpty: true}, dataset.Range(0, 2, 1).Repeat(-1), shuffled().Take(2), shuffled()),
	} {
		graph, err := d.MarshalGraphDef()
		if err != nil {
			t.Fatal(err)
		}
		read, err := pipeline.ParseGraphDef(graph, pipeline.Config{})
		if err != nil {
			t.Fatal(err)
		}
		if got, want := loops(t, read, 3), loops(t, pipeline.Pipeline{Dataset: d}, 3); !slices.Equal(got, want) {
			t.Errorf("%v: got %q, want %q", d, got, want)
		}
	}
}

func TestWhatAGraphCannotSayIsNotWritten(t *testing.T) {
	for text, want := range map[string]string{
		"range(3).map(lambda x: x + 1)":                          "runs a function",
		"range(3).skip(2**32)":                                   "32 bits",
		"a = range(3).shuffle(3, 1)\na.repeat(2).concatenate(a)": "share a seed generator",
	} {
		p, err := pipeline.Parse(text, pipeline.Config{Assume: true})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := p.Dataset.MarshalGraphDef(); !errors.Is(err, status.InvalidArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", text, err, want)
		}
	}
}

func node(name, op string, inputs ...string) *wire.Node {
	return &wire.Node{Name: name, Op: op, Inputs: inputs, Attrs: map[string]wire.Attr{
		"output_types": {Kind: wire.ListAttr, Types: []int64{int64(tensor.Int64)}},
	}}
}

// field returns a field of a protocol buffer that holds the parts.
func field(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

// graphOf returns a graph whose result is the node "last". It also has a constant "one" and a dataset "0".
func graphOf(nodes ...*wire.Node) []byte {
	one, _ := wire.Marshal(tensor.Scalar[int64](1))
	return wire.MarshalNodes(append(nodes, constant("one", one), node("0", "RangeDataset", "one", "one", "one"), node("result", "_Retval", "last")))
}

func constant(name string, value []byte) *wire.Node {
	return &wire.Node{Name: name, Op: "Const", Attrs: map[string]wire.Attr{
		"dtype": {Kind: wire.TypeAttr, Int: int64(tensor.Int64)}, "value": {Kind: wire.TensorAttr, Bytes: value},
	}}
}

// chain returns a graph of n ops, each of which takes the one before so many times.
func chain(n int, op string, times int) []byte {
	nodes := []*wire.Node{node("last", "Identity", fmt.Sprint(n))}
	for i := range n {
		nodes = append(nodes, node(fmt.Sprint(i+1), op, slices.Repeat([]string{fmt.Sprint(i)}, times)...))
	}
	return graphOf(nodes...)
}

// calls returns a graph whose result comes from the function "0". Each of n functions
// calls the next twice, and the last calls the named one, unless the name is empty.
func calls(n int, again string) []byte {
	text := func(number protowire.Number, s string) []byte { return field(number, []byte(s)) }
	call := func(number protowire.Number, name, input, callee string) []byte {
		return field(number, text(1, name), text(2, "PartitionedCall"), text(3, input), field(5, text(1, "f"), field(2, field(10, text(1, callee)))))
	}
	graph := append(graphOf(), call(1, "last", "0", "0")...)
	for i := range n {
		callee, body, result := fmt.Sprint(i+1), []byte(nil), "x"
		if i == n-1 {
			callee = again
		}
		if callee != "" {
			body, result = append(call(3, "a", "x", callee), call(3, "b", "a", callee)...), "b"
		}
		signature := field(1, text(1, fmt.Sprint(i)), field(2, text(1, "x")), field(3, text(1, "y")))
		graph = append(graph, field(2, field(1, signature, body, field(4, text(1, "y"), text(2, result))))...)
	}
	return graph
}

func TestADamagedOrHostileGraphGetsAClearError(t *testing.T) {
	whole := chain(3, "ConcatenateDataset", 2)
	for _, sound := range [][]byte{whole, calls(3, "")} {
		if _, err := pipeline.ParseGraphDef(sound, pipeline.Config{}); err != nil {
			t.Fatal(err)
		}
	}
	huge := slices.Concat([]byte{1 << 3, byte(tensor.Int64)}, field(2, field(2, protowire.AppendVarint([]byte{1 << 3}, 1<<40))))
	optionals := append([]byte{1 << 3, byte(tensor.Variant)}, field(4, make([]byte, 1<<26))...)
	for want, graph := range map[string][]byte{
		"it has 0 results":                         nil,
		"no serialized GraphDef":                   whole[:len(whole)/2+1],
		`there is no node "last"`:                  graphOf(),
		"two nodes have this name":                 graphOf(node("one", "NoOp")),
		"depends on itself":                        graphOf(node("last", "TakeDataset", "last", "one")),
		"TakeDataset has too few inputs":           graphOf(node("last", "TakeDataset", "0")),
		"an input of TakeDataset is no dataset":    graphOf(node("last", "TakeDataset", "one", "one")),
		`there is no output "0:1"`:                 graphOf(node("last", "Identity", "0:1")),
		`node "last": the constant is damaged`:     graphOf(constant("last", huge)),
		"more than the limit of 2 GiB in memory":   graphOf(constant("last", optionals)),
		"a name is longer than the limit":          graphOf(node(strings.Repeat("x", 1<<13), "NoOp")),
		"more than the limit of 1048576 nodes":     bytes.Repeat(field(1), 1<<20+1),
		"nested deeper than the limit of 5000":     chain(6000, "Identity", 1),
		"more than the limit of 1000 stages":       chain(60, "ConcatenateDataset", 2),
		`the graph has no function "missing"`:      calls(1, "missing"),
		"calls are nested deeper than the limit":   calls(1, "0"),
		"takes more than the limit of 8388608 ste": calls(60, ""),
	} {
		if _, err := pipeline.ParseGraphDef(graph, pipeline.Config{}); !errors.Is(err, status.InvalidArgument) || errors.Is(err, pipeline.ErrUnsure) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want INVALID_ARGUMENT with %q", err, want)
		}
	}
}
