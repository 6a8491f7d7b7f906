package pipeline_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec/status"
)

// checkRefused takes programs, each with its "line:column" and a part of its message.
// unsure says whether the error must be ErrUnsure, which no flag lifts.
func checkRefused(t *testing.T, unsure bool, cases [][3]string) {
	for _, c := range cases {
		at := "line " + strings.Replace(c[1], ":", ", column ", 1) + ": "
		_, err := pipeline.Parse(c[0], pipeline.Config{Assume: true})
		if !errors.Is(err, status.InvalidArgument) || errors.Is(err, pipeline.ErrUnsure) != unsure ||
			!strings.HasPrefix(err.Error(), at) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.70q: got %v, want %s%s", c[0], err, at, c[2])
		}
	}
}

func TestMistakesAreNamedWithTheirColumn(t *testing.T) {
	checkRefused(t, false, [][3]string{
		{"", "1:1", "the program makes no dataset"},
		{"range(3).shuffle(3, sed=x)", "1:21", `unknown argument "sed"`},
		{"range(3).shuffle(seed=1)", "1:10", `shuffle needs a value for "buffer_size"`},
		{"range(3).shuffle(seed=1, 3)", "1:26", "a positional argument follows"},
		{"range(3).take(1, count=2)", "1:18", `argument "count" is given twice`},
		{"range(3).take(1, 'a', 2)", "1:23", "too many arguments"},
		{"range(3).take(1, 2)", "1:18", "name: got an integer, want a string"},
		{"range(3).take(1.5)", "1:15", "count: got a float, want an integer"},
		{"range(3).batch(2, 1)", "1:19", "drop_remainder: got an integer, want True or False"},
		{"range(3)\n.batch(0)", "2:2", "batch: Batch size must be greater than zero."},
		{"range(3).map(lambda x, y: x)", "1:14", `lambda needs a value for "y"`},
		{"range(3).filter(lambda x: x)", "1:10", "must return a bool scalar"},
		{"range(len(range(3).repeat()))", "1:7", "no len for this dataset"},
		{"range(3", "1:8", `got the end, want "," or ")"`},
		{"range(3) 4", "1:10", `got "4", want the end of the line`},
		{"if x:\nrange(3)", "2:1", "want an indented line"},
		{"range(\x1b)", "1:7", `the character "\x1b" cannot stand here`},
		{"range(\xff)", "1:7", "invalid UTF-8"},
		{"range(010)", "1:7", `"010" is not a valid number`},
		{"range(2**63)", "1:8", "the number does not fit in an int64"},
		{"range(1 // 0)", "1:9", "division by zero"},
		{"range(-None)", "1:7", `"-" does not take None`},
		{"from_tensor_slices(3)", "1:20", "tensors: got an integer without rows, want a list"},
		{"from_tensor_slices([[1], [2, 3]])", "1:20", "the lists are not all of the same length"},
		{"from_tensor_slices([1, [2]])", "1:20", "the items must be"},
		{"from_tensor_slices(['é', 1])", "1:20", "the items must be"},
		{"from_tensor_slices([1e39])", "1:20", "the number does not fit in a float32"},
		{"from_tensor_slices(['a])", "1:21", "the string has no closing quote"},
	})
}

func TestAnOrderThatCannotBeKnownIsRefused(t *testing.T) {
	const changes, standIn = "Deleting the stage would change the order", "leaving out a step that reorders or drops data would change the order"
	checkRefused(t, true, [][3]string{
		{"shuffle(3)", "1:1", `the name "shuffle" is not defined, and so the program makes no dataset`},
		{"tf.data.Dataset.zip(a, b)", "1:21", "Stand in for it, with `a = range(60000)`"},
		{"range(n)", "1:7", "or `n = 32` for a number"},
		{"range(2**-1)", "1:8", "a negative exponent"},

		{"range(3).map(f, 2, deterministic=False)", "1:10", "own order is not fixed: map has deterministic=False. " + changes},
		{"range(3).interleave(lambda i: range(i))", "1:10", "number of cores. " + changes},
		{"o = tf.data.Options()\no.deterministic = False\nrange(3).map(f, 2).with_options(o)", "3:10", "set deterministic to False. " + changes},
		{"range(3).filter(is_valid)", "1:10", `"is_valid" is not defined. ` + changes},
		{"range(3).map(decode).filter(lambda x: x > 0)", "1:22", `"decode" is not defined. ` + changes},
		{"from_tensor_slices(range(3) / 2).filter(lambda x: x > 0)", "1:34", changes},
		{"range(3).flat_map(tf.data.TFRecordDataset)", "1:10", changes},
		{"range(3).group_by_window(k, r, 2)", "1:10", `unknown method "group_by_window", which decides the order. ` + changes},
		{"range(3).apply(bucket)", "1:10", changes},
		{"range(3).cache('/tmp/c')", "1:10", changes},
		{"Dataset.list_files('*.png')", "1:20", "sluice looks at no files"},
		{"tf.compat.v1.disable_eager_execution()", "1:14", "--graph"},

		{"from_tensor_slices(np.random.permutation(9))", "1:30", standIn},
		{"xs = np.arange(9)\nfrom_tensor_slices(xs[np.random.permutation(9)])", "2:22", standIn},
		{"xs = np.arange(9) / 2\nnp.random.shuffle(xs)\nfrom_tensor_slices(xs)", "3:20", standIn},
		{"xs = [1, 2]\nys = xs\nys.reverse()\nfrom_tensor_slices(xs)", "4:20", standIn},
		{"xs = [1, 2]\ndel xs[0]\nfrom_tensor_slices(xs)", "3:20", "an item is deleted"},
		{"xs = zip([1])\nlist(xs)\nfrom_tensor_slices(list(xs))", "3:20", "the iterator has been read"},
		{"ds = range(3).take(3)\nif args.shuffle:\n  ds = ds.shuffle(3)", "3:3", `"args" is not defined`},
		{"def f():\n  tf.random.set_seed(1)\ntry:\n  f()\nexcept:\n  pass\nrange(3).shuffle(3, 1)", "7:10", "the global seed is not known"},
		{"def main():\n  tf.random.set_seed(1)\napp.run(main)\nrange(3).shuffle(3, 1)", "4:10", "the global seed is not known"},
	})
}

func TestWhatAFunctionLeavesBehindIsRefused(t *testing.T) {
	const left = "xs = []\ndef f(x):\n  xs.extend([x, Dataset.range(x)])\n  return x + 1\nds = range(3).map(f)\n"
	const outside = "that a dataset's function has made is used outside that function"
	checkRefused(t, true, [][3]string{
		{left + "ds.take(xs[0])", "6:11", "a tensor " + outside},
		{left + "Dataset.from_tensors(xs[0])", "6:24", "a tensor " + outside},
		{left + "ds.filter(lambda y: y > xs[0])", "6:4", "a tensor " + outside},
		{left + "xs[1]", "6:3", "a dataset " + outside},
		{left + "xs[1].take(1)", "6:7", "a dataset " + outside},
		{left + "ds.concatenate(xs[1])", "6:18", "a dataset " + outside},
		{left + "ds.flat_map(lambda y: xs[1])", "6:13", "a dataset " + outside},
	})
	for _, err := range pipeline.Values(left+"xs[0]", pipeline.Config{}, nil) {
		if !errors.Is(err, pipeline.ErrUnsure) {
			t.Fatalf("got %v for the tensor's value, want ErrUnsure", err)
		}
	}
	if _, err := pipeline.Parse(left+"print(xs)\nds.map(lambda y: tf.cast(y, xs[0].dtype))", pipeline.Config{}); err != nil {
		t.Errorf("got %v for a program that only looks at them", err)
	}
}

func TestLimits(t *testing.T) {
	checkRefused(t, false, [][3]string{
		{"random(9**9**9)", "1:9", "longer than the limit of 4096 bits"},
		{"random(" + strings.Repeat("9", 500_000) + ")", "1:8", "longer than the limit of 4096 bits"},
		{"range(" + strings.Repeat("[", 1000), "1:206", "nested deeper than the limit of 200"},
		{"range(1)" + strings.Repeat(".take(1)", 1000), "1:8002", "take: the pipeline has more than the limit of 1000 stages"},
		{strings.Repeat(" ", 1<<20+1), "1:1", "longer than the limit of 1048576 bytes"},
		{"f = lambda: f()\nf()", "1:13", "nested deeper than the limit of 5000"},
		{"for i in range(10**9): pass", "1:10", "limit of 8388608 steps"},
		{"[0] * 10**9", "1:5", "limit of 512 MiB"},
		{"from_tensor_slices(range(10**9))", "1:20", "limit of 512 MiB"},
		{"tf.random.uniform([10**5, 10**5])", "1:19", "limit of 33554432 items"},
		{"xs = [0]\nxs.append(xs)\nfrom_tensor_slices(xs)", "3:20", "nested deeper than the limit of 5000"},
	})
}
