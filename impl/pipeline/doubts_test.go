package pipeline_test

import (
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/pipeline"
)

// checkDoubts takes programs, each with a part of the doubt about it. Each must be refused
// before its first element unless the flag is given, and then be answered with a note.
func checkDoubts(t *testing.T, flag string, cases [][2]string) {
	for _, c := range cases {
		for _, config := range []pipeline.Config{{}, {Positions: true}, {Assume: true}} {
			config.Seeds = pipeline.NewSeeds(big.NewInt(7))
			if config.Assume || config.Positions && flag == "--positions" {
				if _, notes, err := order(t, c[0], config, pipeline.Reading{}, 2); err != nil || !strings.Contains(notes, c[1]) {
					t.Errorf("%s\n%+v: got the notes %q, %v; want %q", c[0], config, notes, err, c[1])
				}
			} else if _, err := pipeline.Loops(t.Context(), c[0], config, pipeline.Reading{Loops: 2}); !errors.Is(err, pipeline.ErrUnsure) ||
				!strings.Contains(err.Error(), c[1]) || !strings.Contains(err.Error(), "ith "+flag) {
				t.Errorf("%s\n%+v: got %v, want ErrUnsure with %q and %s", c[0], config, err, c[1], flag)
			}
		}
	}
}

func TestValuesThatStandInNeedPositions(t *testing.T) {
	checkDoubts(t, "--positions", [][2]string{
		{"range(3).map(decode)", `line 1, column 10: sluice cannot work out the function of map, because at line 1, column 14, the name "decode" is not defined`},
		{"range(3).shuffle(3).map(lambda x: x / 255).repeat(2)", "line 1, column 21: sluice cannot work out the function"},
		{"range(3).shuffle(3).map(lambda x: tf.random.uniform([])).repeat(2)", "only in eager mode"},
		{"def f(x):\n  check(x)\n  return x + 1\nrange(3).map(f)", "line 4, column 10: the function of map may fail"},
		{"range(3).padded_batch(2, [])", "line 1, column 10: sluice does not pad"},
		{"xs = range(3) / 255\nfrom_tensor_slices(xs)", "line 2, column 20: sluice does not know the data"},
		{"Dataset.list_files(range(3))", "the names of the files"},
	})
}

func TestAnOrderInDoubtNeedsAssume(t *testing.T) {
	const shuffled = "ds = range(4).shuffle(4)\n"
	const lost = "sluice does not know how far the dataset is read here"
	checkDoubts(t, "--assume", [][2]string{
		{"range(4).batch(2).map(augment).unbatch()", "line 1, column 32: sluice does not know the rows to unbatch"},
		{"range(3).shuffle(3).map(decode).repeat(2)", "line 1, column 21: TensorFlow removes a map that does nothing"},
		{"from_tensor_slices(range(3).reshape(-1, 784))", "line 1, column 29: sluice does not know whether this reshape keeps"},
		{"make_model()\nrange(3).shuffle(3, seed=1)", "line 2, column 10: this op depends on the global seed. At line 1, column 1"},
		{"import helpers\nrange(3).shuffle(3, seed=1)", `does not know the module "helpers"`},
		{"x = tf.random.normal([1]) if flag else 0\nrange(3).shuffle(3)", "line 2, column 10: this op takes the next seed"},
		{"tf.random.set_seed(None)\nrange(3).shuffle(3)", "line 2, column 10: the result is not reproducible"},
		{"xs = [1, 2]\nprepare(xs)\nfrom_tensor_slices(xs)", "that code may change a list"},
		{"%run setup.py\nrange(3)", "line 1, column 1: sluice does not run %run"},
		{"a = range(3).take(2)\nb = load()\nprint(list(b))", "line 2, column 1: this value may be the dataset to print"},
		{"range(9).skip(2**32)", "cuts the count of a skip to 32 bits"},
		{"from_tensor_slices(tf.random.normal([2], dtype=tf.float64))", "the last digits"},

		{shuffled + "ds.repeat().prefetch(9).take(2)", "line 2, column 13: TensorFlow's order is not fixed: prefetch reads ahead"},
		{shuffled + "Dataset.zip(ds.repeat(3).prefetch(1), ds.repeat(3))", "races another reader"},
		{"ds = random(1, True).take(6).filter(lambda x: x % 2 == 0)\nds.shuffle(-2).repeat(9)", "line 2, column 4: TensorFlow's order is another"},

		{shuffled + "list(ds.batch(3).batch(2))\nrange(2)", "line 2, column 1: this read fails, so in TensorFlow the program ends here: "},
		{"list(Dataset.range(4).batch(3).batch(2))\nrange(2)", "line 1, column 1: this read fails"},
		{shuffled + "n = sum(1 for _ in ds)", "line 2, column 9: this changes the order of the dataset after it is defined"},
		{"n = 2\nwith quiet():\n  n = 3\nrange(n)", "line 2, column 1: this context may swallow an error"},
		{shuffled + "layer.adapt(ds)\nds.batch(2)", "line 2, column 7: " + lost},
		{shuffled + "for x in ds:\n  if x: break\nds.batch(2)", "line 2, column 1: " + lost},
		{shuffled + "def show():\n  list(ds)\nwhile more():\n  show()\nds.batch(2)", "line 3, column 3: " + lost},
		{shuffled + "@timed\ndef show():\n  list(ds)\nshow()\nds.batch(2)", "line 2, column 1: " + lost},
		{shuffled + "run(lambda: list(ds))\nds.batch(2)", "line 2, column 1: " + lost},
		{shuffled + "[list(ds) for _ in epochs]\nds.batch(2)", "line 2, column 2: " + lost},
		{shuffled + "found = 3 in ds\nds.batch(2)", "line 2, column 11: " + lost},
	})
}

func TestOrdinaryProgramsNeedNoFlag(t *testing.T) {
	const shuffled = "ds = tf.data.Dataset.range(5).shuffle(5)\n"
	want, _, _ := order(t, "tf.random.set_seed(7)\n"+shuffled, pipeline.Config{}, pipeline.Reading{}, 2)
	for _, c := range []struct{ beforeSeed, beforeDataset, after string }{
		{"import helpers\nhelpers.prepare()", "", ""},
		{"with open('log.txt', 'w') as log:\n  log.write('start')", "print(tf.__version__, tf.config.list_physical_devices())", ""},
		{"import matplotlib.pyplot as plt", "plt.figure(figsize=(9, 9))\nfig, ax = plt.subplots()\nax.plot([1, 2])\nplt.show()", ""},
		{"import os, pathlib", "root = pathlib.Path(os.path.join('a', 'b'))\nnames = sorted(root.glob('*.png'))\nprint(len(names))", ""},
		{"import argparse", "parser = argparse.ArgumentParser()\nparser.add_argument('--rate', type=float)\nargs = parser.parse_args()", ""},
		{"import time, logging", "start = time.time()\nlogging.info('%s', time.time() - start)\nnp.random.seed(1)", ""},
		{"", "model = keras.Sequential([keras.layers.Dense(1)])\nmodel.compile('sgd', 'mse')", "history = model.fit(ds, epochs=2)"},
		{"", "", "for epoch in range(2):\n  for step, x in enumerate(ds):\n    print(step, x.numpy())"},
		{"from helpers import build", "", "model = build()\nmodel.fit(ds)"},
		{"", "", "print([int(x) for x in ds])"},
		{"", "", "list(ds.as_numpy_iterator())"},
	} {
		text := c.beforeSeed + "\ntf.random.set_seed(7)\n" + c.beforeDataset + "\n" + shuffled + c.after
		if got, _, err := order(t, text, pipeline.Config{}, pipeline.Reading{}, 2); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s\ngot %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestARemarkStopsNoAnswer(t *testing.T) {
	for program, want := range map[string]string{
		"range(10, step=2)":                          `line 1, column 11: TensorFlow's range ignores the keyword "step"`,
		"ds = range(4).shuffle(4, 1)\nmodel.fit(ds)": "line 2, column 7: this reads the dataset after it is defined",
	} {
		if _, notes, err := order(t, program, pipeline.Config{}, pipeline.Reading{}, 2); err != nil || !strings.Contains(notes, want) {
			t.Errorf("%s\ngot the notes %q, %v; want %q", program, notes, err, want)
		}
	}
}

func TestPositionsStandInForWhatIsUnknown(t *testing.T) {
	for program, want := range map[string]string{
		"range(5).shuffle(5, seed=42).map(decode).map(lambda image, label: (image / 255, label))":                                  "[0,4,1,3,2]",
		"from_tensor_slices((range(2), [5, 6])).map(lambda x, y: (f(x), y)).filter(lambda x, y: y > 5)":                            "[[1,6]]",
		"xs = (range(9).astype('float32') / 255)[4:7, :][..., None]\nfrom_tensor_slices(xs).take(xs.shape[0] - 1)":                 "[4,5]",
		"xs = np.expand_dims(keras.utils.to_categorical(range(3), 9), -1)\nfrom_tensor_slices(xs[1:]).take(len(xs))":               "[1,2]",
		"from_tensor_slices(np.zeros((2, 28, 28)))":                                                                                "[0,1]",
		"df = pd.DataFrame({'x': range(3), 'y': [7, 8, 9]})\ny = df.pop('y')\nfrom_tensor_slices((dict(df), y)).skip(len(df) - 1)": `[[{"x":2},9]]`,
		"Dataset.list_files(['b', 'a'], shuffle=False)":                                                                            `["a","b"]`,
		"  !pip install x\n  ds = range(3)\n    .take(2)\n":                                                                        "[0,1]",
	} {
		if got, _, err := order(t, program, pipeline.Config{Positions: true}, pipeline.Reading{}, 1); err != nil || got[0] != want {
			t.Errorf("%s\ngot %v, %v; want %s", program, got, err, want)
		}
	}
}

func TestParseFollowsTheSameRule(t *testing.T) {
	const text = "range(3).map(f).shuffle(2)"
	if _, err := pipeline.Parse(text, pipeline.Config{Positions: true}); !errors.Is(err, pipeline.ErrUnsure) {
		t.Errorf("got %v without seeds, want ErrUnsure", err)
	}
	p, err := pipeline.Parse(text, pipeline.Config{Assume: true})
	if err != nil || !p.Unseeded || !strings.Contains(p.Notes, "passes the elements through") {
		t.Errorf("got %+v, %v; want it unseeded, with a note on the map", p, err)
	}
}

func TestAReadFailsOnceItsResultIsInDoubt(t *testing.T) {
	p, err := pipeline.Parse("range(4).shuffle(4, 1).repeat().batch(2)", pipeline.Config{})
	if err != nil {
		t.Fatal(err)
	}
	// The prefetch that TensorFlow adds has gone on through later epochs when the first loop is left.
	for _, want := range []error{nil, pipeline.ErrUnsure} {
		for _, err := range p.Dataset.All(t.Context()) {
			if !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			break
		}
	}
}

func TestAddingToAListTakesLinearTime(t *testing.T) {
	got, _, err := order(t, "xs = []\nfor i in range(60000):\n  xs += [i]\nfrom_tensor_slices(xs).skip(59999)", pipeline.Config{}, pipeline.Reading{}, 1)
	if err != nil || got[0] != "[59999]" {
		t.Errorf("got %v, %v; want the last item within the limits", got, err)
	}
}
