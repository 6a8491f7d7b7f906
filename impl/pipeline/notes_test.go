package pipeline_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/pipeline"
)

func TestWhatMayDifferFromTensorFlowIsNoted(t *testing.T) {
	const shuffled = "ds = range(4).shuffle(4)\n"
	const lost = "sluice does not know how far the dataset is read here"
	for _, c := range []struct{ program, note string }{
		{"range(10, step=2)", `line 1, column 11: TensorFlow's range ignores the keyword "step"`},
		{"range(3).map(decode)", `line 1, column 10: map passes its elements through unchanged, because at line 1, column 14, the name "decode" is not defined`},
		{"range(4).batch(2).map(augment).unbatch()", "line 1, column 32: this order holds only if"},
		{"range(3).padded_batch(2, [])", "line 1, column 10: sluice does not pad"},
		{"xs = range(3) / 255\nfrom_tensor_slices(xs)", "line 2, column 20: positions stand in for rows"},
		{"from_tensor_slices(range(3).reshape(-1, 784))", "line 1, column 29: sluice takes this reshape to keep"},
		{"make_model()\nrange(3).shuffle(3)", "line 2, column 10: this op takes the next seed from the global one. At line 1, column 1"},
		{"x = tf.random.normal([1]) if flag else 0\nrange(3).shuffle(3)", "line 2, column 10: this op takes the next seed"},
		{"parts = (range(3).shuffle(3) for i in [0])\nrange(1).map(lambda x: x)", "line 1, column 19: sluice runs this generator"},

		{shuffled + "ds.repeat().prefetch(9).take(2)", "line 2, column 13: TensorFlow's order is not fixed from here on: prefetch reads ahead"},
		{shuffled + "Dataset.zip(ds.repeat(3).prefetch(1), ds.repeat(3))", "races another reader"},
		{"ds = random(1, True).take(6).filter(lambda x: x % 2 == 0)\nds.shuffle(-2).repeat(9)", "line 2, column 4: TensorFlow's order is another from here on"},

		{shuffled + "list(ds.batch(3).batch(2))\nrange(2)", "line 2, column 1: this read fails, so in TensorFlow the program ends here: "},
		{"list(Dataset.range(4).batch(3).batch(2))\nrange(2)", "line 1, column 1: this read fails"},
		{shuffled + "model.fit(ds)", "line 2, column 7: this reads the dataset after it is defined"},
		{shuffled + "layer.adapt(ds)\nds.batch(2)", "line 2, column 7: " + lost},
		{shuffled + "for x in ds:\n  if x: break\nds.batch(2)", "line 2, column 1: " + lost},
		{shuffled + "def show():\n  list(ds)\nwhile more():\n  show()\nds.batch(2)", "line 4, column 1: " + lost},
		{shuffled + "@timed\ndef show():\n  list(ds)\nshow()\nds.batch(2)", "line 5, column 1: " + lost},
		{shuffled + "run(lambda: list(ds))\nds.batch(2)", "line 2, column 1: " + lost},
		{shuffled + "[list(ds) for _ in epochs]\nds.batch(2)", "line 2, column 2: " + lost},
		{shuffled + "found = 3 in ds\nds.batch(2)", "line 2, column 11: " + lost},
	} {
		_, notes, err := order(t, c.program, pipeline.Config{Seeds: pipeline.NewSeeds(big.NewInt(7))}, pipeline.Reading{}, 2)
		if err != nil || !strings.Contains(notes, c.note) {
			t.Errorf("%s\ngot the notes %q, %v; want %q", c.program, notes, err, c.note)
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
		if got, _, err := order(t, program, pipeline.Config{}, pipeline.Reading{}, 1); err != nil || got[0] != want {
			t.Errorf("%s\ngot %v, %v; want %s", program, got, err, want)
		}
	}
}

func TestParseHasTheNotesToo(t *testing.T) {
	p, err := pipeline.Parse("range(3).map(f).shuffle(2)", pipeline.Config{})
	if err != nil || !p.Unseeded || !strings.Contains(p.Notes, "map passes its elements through") {
		t.Errorf("got %+v, %v; want it unseeded, with a note on the map", p, err)
	}
}
