package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/impl/dataset"
)

func executeOrder(t *testing.T, out io.Writer, args ...string) (stderr string, err error) {
	var messages strings.Builder
	cmd := newOrderCommand()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(args)
	cmd.SetOut(out)
	cmd.SetErr(&messages)
	err = cmd.ExecuteContext(t.Context())
	return messages.String(), err
}

func TestOrderPrints(t *testing.T) {
	const twoEpochs = "range(5).shuffle(5, seed=42).repeat(2)"
	for want, args := range map[string][]string{
		"[0,1]\n[2]\n\n[0,1]\n[2]\n":                     {"range(3).batch(2)", "--loops", "2"},
		"[0,4,1,3,2,3,4,1,0,2]\n[2,4,3,0,1,1,2,4,3,0]\n": {twoEpochs, "--json", "--loops=2"},
		"[0,4,1,3,2,3,4,1,0,2]\n[1,2,4,3,0,4,2,3,1,0]\n": {twoEpochs, "--json", "--loops=2", "--no-rewrites"},
		"[0,4,2,1,3]\n":                          {"range(5).shuffle(100)", "--json", "--global-seed", "-7"},
		"[0,4,2,1,3,1]\n":                        {"range(5).shuffle(100).repeat().take(6)", "--json", "--global-seed=18446744073709551625"},
		"[2,3,4,1,0,2]\n[2,4,3,0,1,1,2,4,3,0]\n": {twoEpochs, "--json", "--loops=2", "--skip=4"},
		"[[2,4,3,0],[1,1,2,4],[3,0]]\n":          {twoEpochs + ".batch(4)", "--json", "--skip-loops=1"},
		"[3,0]\n":                                {twoEpochs + ".batch(4)", "--skip-loops=1", "--skip=2"},
		"[3,5,2,4,0,1]\n":                        {"range(6).shuffle(6, seed=42).batch(6)", "--skip-loops=1"},
		"[0,1,5,2,3,4]\n":                        {"range(6).shuffle(6, seed=42).batch(6)", "--skip-loops=1", "--fit"},
		"0\n1\n\n2\n0\n":                         {"range(3).repeat()", "--steps-per-epoch=2", "--loops=2"},
		"[5,1,0,3,4,2]\n":                        {"range(6).shuffle(6)", "--global-seed=7", "--graph", "--json"},
		"[1,4,0,6]\n[1,7,6,0]\n":                 {"ds = range(8).shuffle(8, seed=42); a = ds.take(4); b = ds.skip(4)", "--read=a,b", "--json"},
		"-0\n":                                   {"from_tensor_slices([-0.0])"},
		"[]\n":                                   {"range(0)", "--json", "--timeout=0"},
		`[["é\""],[[0.1,2]],[true],[[]],[7]]` + "\n": {`from_tensor_slices((['é"'], [[0.1, 2]], [True], [[]], [7])).batch(1)`},
	} {
		var out strings.Builder
		if stderr, err := executeOrder(t, &out, args...); err != nil || stderr != "" || out.String() != want {
			t.Errorf("%q: got %q, stderr %q, %v; want %q", args, out.String(), stderr, err, want)
		}
	}
}

func TestWhereSluiceIsNotSureItPrintsNothingAndExitsWith3(t *testing.T) {
	for _, c := range []struct {
		args               []string
		doubt, flag, shown string
	}{
		{[]string{"order", "range(1).shuffle(3)"}, "line 1, column 10: the result is not reproducible", "--assume", "0\n"},
		{[]string{"order", "range(1).map(f)", "--json"}, "line 1, column 10: sluice cannot work out the function", "--positions", "[0]\n"},
		{[]string{"order", "range(2).shuffle(1, 1).repeat().prefetch(9).take(1)", "--loops=2"}, "order is not fixed", "--assume", "0\n\n0\n"},
		{[]string{"order", "range(3).window(2)"}, `line 1, column 10: unknown method "window"`, "", ""},
		{[]string{"random", "tf.random.uniform([], 0, 1, tf.int32)"}, "not reproducible", "--assume", "0\n"},
	} {
		var out, stderr strings.Builder
		if code := run(t.Context(), c.args, nil, &out, &stderr); code != 3 || out.Len() > 0 ||
			!strings.Contains(stderr.String(), c.doubt) || !strings.Contains(stderr.String(), c.flag) {
			t.Errorf("%q: status %d, output %q, stderr %q; want 3, nothing, and %q with %s", c.args, code, out.String(), stderr.String(), c.doubt, c.flag)
		}
		if stderr.Reset(); c.flag == "" {
			continue
		}
		if code := run(t.Context(), append(c.args, c.flag), nil, &out, &stderr); code != 0 || out.String() != c.shown || !strings.Contains(stderr.String(), c.doubt) {
			t.Errorf("%q %s: status %d, output %q, stderr %q; want %q and the doubt", c.args, c.flag, code, out.String(), stderr.String(), c.shown)
		}
	}
}

func TestOrderReadsFiles(t *testing.T) {
	graph, err := dataset.Range(0, 6, 1).Shuffle(dataset.ShuffleConfig{BufferSize: 6, Seed: 87654321, Seed2: 42}).Batch(dataset.BatchConfig{Size: 6}).MarshalGraphDef()
	t.Chdir(t.TempDir())
	if err := errors.Join(err, os.WriteFile("ds.pb", graph, 0o600), os.WriteFile("my p.py", []byte("range(6).shuffle(6, 42).batch(6)"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{"my p.py", "--graphdef=ds.pb", "--graphdef=-"} {
		for want, flags := range map[string][]string{
			"[[3,5,2,4,0,1]]\n": {"--skip-loops=1", "--json"},
			"[0,1,5,2,3,4]\n":   {"--skip-loops=1", "--fit"},
			"\n[3,5,2,4,0,1]\n": {"--skip=1", "--loops=2"},
		} {
			var out, stderr strings.Builder
			if code := run(t.Context(), append([]string{"order", source}, flags...), bytes.NewReader(graph), &out, &stderr); code != 0 || out.String() != want {
				t.Errorf("%s %q: got %q, stderr %q, status %d; want %q", source, flags, out.String(), stderr.String(), code, want)
			}
		}
	}
}

func TestOrderRefuses(t *testing.T) {
	for want, args := range map[string][]string{
		"one program or --graphdef":        {"range(3)", "--graphdef=ds.pb"},
		"none of the others can be":        {"--graphdef=ds.pb", "--global-seed=1"},
		"open missing.py":                  {"missing.py"},
		"no serialized GraphDef":           {"--graphdef=order.go"},
		"--skip and --skip-loops must not": {"range(3)", "--skip=-1"},
		"--steps-per-epoch must be":        {"range(3)", "--steps-per-epoch=0"},
		"fit takes eager mode":             {"range(3)", "--fit", "--graph"},
		`no variable "val"`:                {"train = range(3)", "--read=train,val"},
		"has no end":                       {"range(3).repeat()", "--skip-loops=1"},
		"--loops must be":                  {"range(3)", "--loops=0"},
		"--timeout must not":               {"range(3)", "--timeout=-1s"},
		"--global-seed must be":            {"range(3)", "--global-seed="},
		"limit of 2 GiB":                   {"random(1).shuffle(-2, 1)"},
		"limit of 1ms":                     {"range(9).repeat().skip(2**62)", "--timeout=1ms", "--assume"},
	} {
		if _, err := executeOrder(t, io.Discard, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", args, err, want)
		}
	}
}

func TestOrderLeavesAFailedLoopUnclosed(t *testing.T) {
	var out strings.Builder
	_, err := executeOrder(t, &out, "range(7).batch(2).batch(2)", "--json")
	if want := "[[[0,1],[2,3]]\n"; err == nil || !strings.Contains(err.Error(), "Cannot batch") || out.String() != want {
		t.Errorf("got %q, %v; want %q and the batch's error", out.String(), err, want)
	}
}

func TestOrderReadsAFileHoweverItWasSaved(t *testing.T) {
	const clean = "def f(n):\n    return range(n) \\\n        .shuffle(n, seed=42)\nds = f(5)  # é\n"
	windows := strings.NewReplacer("\n", "\r\n", "    ", "\t").Replace(clean)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, file := range []string{clean, "\uFEFF" + windows, wide} {
		var out, stderr strings.Builder
		if code := run(t.Context(), []string{"order", "-", "--json"}, strings.NewReader(file), &out, &stderr); code != 0 || out.String() != "[0,4,1,3,2]\n" {
			t.Errorf("%q: got %q, stderr %q, status %d", file, out.String(), stderr.String(), code)
		}
	}
}

func TestAReaderThatHasSeenEnoughIsNoFailure(t *testing.T) {
	for _, args := range [][]string{{"order", "random(1)"}, {"random", "tf.random.uniform([], seed=1)", "--calls=1000000000"}} {
		var stderr strings.Builder
		if code := run(t.Context(), args, nil, brokenOutput{syscall.EPIPE}, &stderr); code != 0 || stderr.Len() > 0 {
			t.Errorf("%q into a closed pipe: status %d, stderr %q", args, code, stderr.String())
		}
	}
}

type brokenOutput struct{ err error }

func (b brokenOutput) Write([]byte) (int, error) { return 0, b.err }

func TestOrderStopsWhenItsOutputDoes(t *testing.T) {
	for _, args := range [][]string{{"random(1)"}, {"random(1)", "--json"}, {"range(0)", "--loops=2147483647"}, {"range(1)"}} {
		if stderr, err := executeOrder(t, brokenOutput{syscall.EPIPE}, args...); err != nil || stderr != "" {
			t.Errorf("%q into a closed pipe: got %v and stderr %q, want a quiet end", args, err, stderr)
		}
		if _, err := executeOrder(t, brokenOutput{syscall.ENOSPC}, args...); err != syscall.ENOSPC {
			t.Errorf("%q onto a full disk: got %v, want %v", args, err, syscall.ENOSPC)
		}
	}
}
