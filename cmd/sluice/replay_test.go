package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// driven runs sluice, and returns all that it printed and its exit status.
func driven(ctx context.Context, stdin string, args ...string) (string, int) {
	var out bytes.Buffer
	status := run(ctx, args, strings.NewReader(stdin), &out, &out)
	return out.String(), status
}

func wantDriven(t *testing.T, stdin string, args []string, status int, pattern string) string {
	t.Helper()
	out, got := driven(t.Context(), stdin, args...)
	if got != status || !regexp.MustCompile(pattern).MatchString(out) {
		t.Errorf("sluice %q exits with %d and prints\n%s\nwant %d and a match for %s", args, got, out, status, pattern)
	}
	return out
}

func TestReplayPassesEveryVectorAgainstImpl(t *testing.T) {
	wantDriven(t, "", []string{"replay", "--messages"}, 0, `^\d{4} histories: \d{4} pass, 0 fail, 0 skipped\n$`)
}

const (
	hasValue = `{"event":"begin","name":"it's \u001b[1m"}
{"event":"call","id":1,"op":"OptionalHasValue","inputs":[{"dtype":"variant","shape":[],"data":[{"optional":null}]}]}
{"event":"return","id":1,"outputs":[{"dtype":"bool","shape":[],"data":[%t]}]}
`
	twoAtOnce = `{"event":"call","id":1,"op":"OptionalNone"}
{"event":"call","id":2,"op":"OptionalNone"}
`
)

func TestReplayStressAndAdapterStatuses(t *testing.T) {
	right, wrong := fmt.Sprintf(hasValue, false), fmt.Sprintf(hasValue, true)
	for _, test := range []struct {
		args, stdin string
		status      int
		pattern     string
	}{
		{"replay -", right, 0, `^1 history: 1 pass, 0 fail, 0 skipped\n$`},
		{"replay --against model -", right + wrong, 1, `(?s)line 6.*again:  sluice replay --name "\$\(printf 'it\\047s \\033\[1m'\)" --against model -\n.*1 pass, 1 fail`},
		{"replay --json -", wrong, 1, `^\{"name":"it's \\u001b\[1m","verdict":"fail","file":"-","line":3,"reason":".*"\}\n$`},
		{"replay -", twoAtOnce, 3, `1 skipped: its calls race`},
		{"replay -", twoAtOnce + right, 0, `1 pass, 0 fail, 1 skipped`},
		{"replay -", `{"event":"begin"}`, 3, `1 history`},
		{"replay -", "", 2, `no history in it`},
		{"replay -", right + "{", 2, `line 4: broken JSON`},
		{"replay no-such-file", "", 2, `no-such-file`},
		{"replay --name x -", right, 2, `no history is named "x"`},
		{"replay --against tensorflow -", right, 2, `want impl or model`},
		{"replay --against impl --adapter x -", right, 2, `against adapter`},
		{"replay --adapter '' -", right, 2, `the command is empty`},
		{"replay --adapter 'x | y' -", right, 2, `without a shell`},
		{`replay --adapter 'x "y' -`, right, 2, `quote`},
		{"replay --adapter no-such-adapter -", right, 2, `cannot start the adapter`},

		{"stress --histories 30 --seed 5 --atomic", "", 0, `(?s)^situations.*\n30 histories \(\d+ racing\) of \d+ calls in .*, seed 5: 30 legal, 0 illegal, 0 undecided\n$`},
		{"stress --duration 1ns --against model --dialect tf0 --ops FIFOQueueV2", "", 0, `0 illegal`},
		{"stress --ops FIFOQueue,QueueSize", "", 3, `nothing to run`},
		{"stress --ops Queue", "", 2, `unknown op "Queue"`},
		{"stress --dialect tf1", "", 2, `unknown dialect`},
		{"stress --histories 0", "", 2, `must be positive`},
		{"stress --duration -1s", "", 2, `cannot be negative`},
		{"stress --timeout 0", "", 2, `must be positive`},

		{"adapter --against model", right, 0, `^\{"event":"begin","ops":\["FIFOQueue",.*"dialects":\["tf2","tf0"\]\}\n.*"data":\[false\].*\n$`},
		{"adapter", "junk", 2, `line 1: broken JSON`},
	} {
		args, err := splitWords(test.args)
		if err != nil {
			t.Fatal(err)
		}
		if out := wantDriven(t, test.stdin, args, test.status, test.pattern); strings.Contains(out, "\x1b") {
			t.Errorf("sluice %s prints a control character: %q", test.args, out)
		}
	}
}

func TestInterruptedStressPrintsItsSummary(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if out, status := driven(ctx, "", "stress", "--duration", "0"); status != 3 || !strings.HasPrefix(out, "0 histories") {
		t.Errorf("stress exits with %d and prints %q, want 3 and a summary", status, out)
	}
}

// exampleAdapter returns the command for the example adapter, with the given
// pairs of old and new text replaced in it.
func exampleAdapter(t *testing.T, edits ...string) string {
	t.Helper()
	return pythonAdapter(t, "fifo_adapter.py", edits...)
}

func pythonAdapter(t *testing.T, example string, edits ...string) string {
	t.Helper()
	if err := exec.Command("python3", "-c", "from typing import NotRequired").Run(); err != nil {
		t.Skip("the example adapter needs python3, 3.11 or later:", err)
	}
	source, err := os.ReadFile("../../docs/examples/" + example)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "my adapter.py")
	if err := os.WriteFile(path, []byte(strings.NewReplacer(edits...).Replace(string(source))), 0o666); err != nil {
		t.Fatal(err)
	}
	return "python3 " + testrun.ShellWords(path)
}

func TestExampleAdapter(t *testing.T) {
	adapter := exampleAdapter(t)
	wantDriven(t, "", []string{"replay", "--adapter", adapter, "../../vectors/recorded/queue-edges.jsonl.gz"}, 0, `lacks PriorityQueue(?s:.*) [1-9]\d* pass, 0 fail`)
	wantDriven(t, "", []string{"stress", "--adapter", adapter, "--histories", "50", "--seed", "1", "--atomic"}, 0, `50 legal`)
}

func TestPlainStressNeedsNoChecksOfArguments(t *testing.T) {
	adapter := exampleAdapter(t, "and not fits:", "and False:", "key = (container, name) if name else ", "key = ")
	args := []string{"stress", "--adapter", adapter, "--seed", "1", "--histories", "50", "--out", t.TempDir()}
	wantDriven(t, "", append(args, "--plain"), 0, `50 legal`)

	args[2] = exampleAdapter(t, "and not fits:", "and False:")
	wantDriven(t, "", args, 1, `want INVALID_ARGUMENT(?s:.*)use --plain`)
}

func TestStressSavesAFailureThatRepeats(t *testing.T) {
	adapter := exampleAdapter(t, "for line in self.putters, self.takers:", "for line in [self.putters]:")
	dir := filepath.Join(t.TempDir(), "new folder")
	out := wantDriven(t, "", []string{"stress", "--adapter", adapter, "--seed", "1", "--histories", "500", "--out", dir, "--html", dir}, 1, `still parked(?s:.*)1 illegal`)

	if saved, _ := filepath.Glob(filepath.Join(dir, "stress-1-*")); len(saved) != 3 {
		t.Errorf("it saved %q, want the history, its right results and a page", saved)
	}
	_, command, _ := strings.Cut(out, "again:  sluice ")
	command, _, _ = strings.Cut(command, "\n")
	args, err := splitWords(command)
	if err != nil || len(args) != 4 {
		t.Fatalf("the command that repeats it is %q: %v", command, err)
	}
	wantDriven(t, "", args, 1, `still parked`)
	wantDriven(t, "", []string{"replay", args[3]}, 0, `1 pass`)
}

func TestEarlyIdleIsABrokenAdapterAndNoFailure(t *testing.T) {
	// Its returns are late. In the first history they miss the end altogether,
	// which looks like a lost wake-up, and in the next they follow the idle.
	adapter := exampleAdapter(t,
		"Json = ", "begun, late = [], []\nJson = ",
		"queues.clear()", "begun.append(1); late.clear()",
		`print(json.dumps({"event": "return", "id": call["id"], **result}), flush=True)`, `late.append(json.dumps({"event": "return", "id": call["id"], **result}))`,
		`print(json.dumps({"event": "idle"}), flush=True)`, `print("\n".join([json.dumps({"event": "idle"})] + late * (len(begun) > 2)), flush=True)`)
	wantDriven(t, "", []string{"replay", "--adapter", adapter, "--name", "FIFOQueue/close-twice", "../../vectors/recorded/queue-edges.jsonl.gz"}, 2, `broken adapter: .*answers idle too early`)
}

func TestStressSavesTheHistoryInWhichAnAdapterDies(t *testing.T) {
	adapter := exampleAdapter(t, "self.closed = True\n", "sys.exit('cannot close')\n")
	dir := t.TempDir()
	wantDriven(t, "", []string{"stress", "--adapter", adapter, "--seed", "1", "--histories", "500", "--out", dir}, 2, `(?s)is saved in.*broken adapter: .*exit status 1.*cannot close\n$`)
	saved, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(saved) != 1 {
		t.Fatalf("it saved %q, want one history", saved)
	}
	if data, err := os.ReadFile(saved[0]); !bytes.Contains(data, []byte("QueueClose")) {
		t.Errorf("the history lacks the fatal call (%v):\n%s", err, data)
	}
}

func TestAdapterThatIsEarlyOnlyNowAndThenIsNamed(t *testing.T) {
	for seed := range 3 {
		// It holds its returns back until an idle, and one time in fifty until after it.
		adapter := exampleAdapter(t,
			"Json = ", fmt.Sprintf("import random\nrandom.seed(%d)\nlate = []\nJson = ", seed),
			"queues.clear()", "queues.clear(); late.clear()",
			`print(json.dumps({"event": "return", "id": call["id"], **result}), flush=True)`, `late.append(json.dumps({"event": "return", "id": call["id"], **result}))`,
			`print(json.dumps({"event": "idle"}), flush=True)`, `random.randrange(50) and [print(late.pop(0)) for _ in list(late)]; print(json.dumps({"event": "idle"}), flush=True)`)
		args := []string{"stress", "--adapter", adapter, "--seed", "1", "--histories", "500", "--out", t.TempDir()}
		if out := wantDriven(t, "", args, 2, `broken adapter: .*answers idle too early`); strings.Contains(out, "rule:") {
			t.Errorf("the implementation is blamed too:\n%s", out)
		}
	}
}

func TestAdapterIsSplitAsShDoes(t *testing.T) {
	got, err := splitWords(`x "C:\tools\new" "a\b" a\ b '{1,2}' {1,2} *`)
	if want := []string{"x", `C:\tools\new`, `a\b`, "a b", "{1,2}", "{1,2}", "*"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the words are %q (%v), want %q", got, err, want)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputIsNoPass(t *testing.T) {
	for _, args := range []string{"check -", "replay -", "stress --histories 1", "order range(1)", "--version"} {
		var stderr strings.Builder
		if status := run(t.Context(), strings.Fields(args), strings.NewReader(sizeOf("a", 0)), fullDisk{}, &stderr); status != 2 || !strings.Contains(stderr.String(), "no space") {
			t.Errorf("sluice %s exits with %d and prints %q, want 2 and the cause", args, status, &stderr)
		}
	}
}
