package main

import (
	"io"
	"strings"
	"syscall"
	"testing"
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
		"[0,4,2,1,3]\n":   {"range(5).shuffle(100)", "--json", "--global-seed", "-7"},
		"[0,4,2,1,3,1]\n": {"range(5).shuffle(100).repeat().take(6)", "--json", "--global-seed=18446744073709551625"},
		"[]\n":            {"range(0)", "--json", "--timeout=0"},
		`[["é\""],[[0.1,2]],[true],[[]],[7]]` + "\n": {`from_tensor_slices((['é"'], [[0.1, 2]], [True], [[]], [7])).batch(1)`},
	} {
		var out strings.Builder
		if stderr, err := executeOrder(t, &out, args...); err != nil || stderr != "" || out.String() != want {
			t.Errorf("%q: got %q, stderr %q, %v; want %q", args, out.String(), stderr, err, want)
		}
	}
}

func TestOrderSaysWhenItIsNotReproducible(t *testing.T) {
	var out strings.Builder
	stderr, err := executeOrder(t, &out, "range(1).shuffle(3)")
	if err != nil || out.String() != "0\n" || !strings.Contains(stderr, "not reproducible") {
		t.Errorf("got %q, stderr %q, %v; want the element and a warning", out.String(), stderr, err)
	}
}

func TestOrderRefuses(t *testing.T) {
	for want, args := range map[string][]string{
		`column 10: unknown method "map"`: {"range(3).map(f)"},
		"--loops must be":                 {"range(3)", "--loops=0"},
		"--timeout must not":              {"range(3)", "--timeout=-1s"},
		"--global-seed must be":           {"range(3)", "--global-seed="},
		"limit of 2 GiB":                  {"random(1).shuffle(-2)"},
		"limit of 1ms":                    {"range(9).repeat().skip(2**62)", "--timeout=1ms"},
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
