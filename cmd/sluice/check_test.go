package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/go-json-experiment/json"
)

// sizeOf returns a history in which a new queue gives its size, in line 5.
func sizeOf(name string, size int) string {
	quoted, _ := json.Marshal(name)
	return fmt.Sprintf(`{"event":"begin","name":%s}
{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"],"shared_name":%[1]s}}
{"event":"return","id":1}
{"event":"call","id":2,"op":"QueueSize","on":1}
{"event":"return","id":2,"outputs":[{"dtype":"int32","shape":[],"data":[%d]}],"message":%[1]s}
`, quoted, size)
}

// leftToChance is undecided on any machine, however quick: unknown samples decide
// whether its last batch can be stacked, and the model does not guess.
const leftToChance = `{"event":"begin","name":"luck"}
{"event":"call","id":1,"op":"RangeDataset","attrs":{"stop":5}}
{"event":"return","id":1}
{"event":"call","id":2,"op":"BatchDataset","on":1,"attrs":{"batch_size":2}}
{"event":"return","id":2}
{"event":"call","id":3,"op":"ShuffleDataset","on":2,"attrs":{"buffer_size":3}}
{"event":"return","id":3}
{"event":"call","id":4,"op":"BatchDataset","on":3,"attrs":{"batch_size":2}}
{"event":"return","id":4}
{"event":"call","id":5,"op":"MakeIterator","on":4}
{"event":"return","id":5}
{"event":"call","id":6,"op":"IteratorGetNext","on":5}
{"event":"return","id":6,"code":"INVALID_ARGUMENT"}
`

func TestCheckStatuses(t *testing.T) {
	legal, illegal := sizeOf("good", 0), sizeOf("bad", 1)
	const queue = `{"event":"begin","format":2,"object":"queue","promises":"Fair"}
{"event":"call","id":1,"op":"New","inputs":[1]}
{"event":"return","id":1}
`
	const splitOnly = "../../linearizability/testdata/split-only.jsonl"
	for _, test := range []struct {
		args, stdin string
		status      int
		pattern     string
	}{
		{"-", legal, 0, `^1 history: 1 legal, 0 illegal, 0 undecided\n$`},
		{"-", legal + illegal, 1, `(?s)^bad, line 10: .*QueueSize.*rule: .*again:  sluice check -\n\n2 histories: 1 legal, 1 illegal, 0 undecided\n$`},
		{"-", legal + leftToChance, 3, `^luck: undecided: .+\n2 histories: 1 legal, 0 illegal, 1 undecided\n$`},
		{"-", leftToChance + illegal, 1, `0 legal, 1 illegal, 1 undecided\n$`},
		{splitOnly + " -", legal, 0, `^4 histories: 4 legal`},
		{"--atomic " + splitOnly, "", 1, `(?s)again:  sluice check --atomic.* 0 legal, 3 illegal`},

		{"--json -", legal, 0, `^\{"name":"good","verdict":"legal","file":"-"\}\n$`},
		{"--json -", illegal + leftToChance + legal, 1, `^\{"name":"bad","verdict":"illegal","file":"-","line":5,"reason":"call 2.*"\}\n` +
			`\{"name":"luck","verdict":"undecided","file":"-","reason":".+"\}\n\{"name":"good",.*\}\n$`},

		{"-", "", 2, `^sluice: standard input: there is no history in it\n$`},
		{"-", legal + `{"event":`, 2, `^sluice: standard input, line 6: broken JSON.*\n$`},
		{"-", illegal + legal + "]", 2, `(?s)^bad, line 5: .*\nsluice: standard input, line 11: broken JSON[^\n]*\n1 history: 0 legal, 1 illegal, 0 undecided\n$`},
		{"-", queue + `{"event":"call","id":2,"op":"Put","inputs":[]}`, 2, `^sluice: standard input, line 4: Put cannot take 0 inputs\n$`},
		{"-", strings.Replace(queue, "promises", "promise", 1), 2, `^sluice: standard input, line 1: unknown field "promise": write "promises"`},
		{"- missing.jsonl", legal, 2, `^sluice: open missing.jsonl: .*\n1 history: 1 legal, 0 illegal, 0 undecided\n$`},
		{"missing.jsonl -", illegal, 2, `(?s)^sluice: open missing.jsonl: .*\nbad, line 5: `},
		{"-", `{"event":"begin"}`, 3, `no history has a call`},
		{".", "", 2, `^sluice: \.`},
		{"", legal, 2, `needs a file of histories, or - for standard input`},
		{"--timeout 0 -", legal, 2, `--timeout must be positive`},
		{"--memory 0 -", legal, 2, `--memory must be`},
		{"--atom -", legal, 2, `unknown flag: --atom\nRun 'sluice check --help'`},
	} {
		wantDriven(t, test.stdin, append([]string{"check"}, strings.Fields(test.args)...), test.status, test.pattern)
	}
}

func TestCheckKeepsErrorsOutOfItsJSON(t *testing.T) {
	var stdout, stderr bytes.Buffer
	file := filepath.Join(t.TempDir(), "cut.jsonl")
	if err := os.WriteFile(file, []byte(sizeOf("a", 0)+sizeOf("b", 0)+`{"event":"return","id":7}`), 0o666); err != nil {
		t.Fatal(err)
	}
	status := run(t.Context(), []string{"check", "--json", file}, nil, &stdout, &stderr)
	var got verdictLine
	if err := json.Unmarshal(stdout.Bytes(), &got); err != nil || got != (verdictLine{Name: "a", Verdict: "legal", File: file}) {
		t.Errorf("standard output is %q: %v", &stdout, err)
	}
	if want := "sluice: " + file + ", line 11: return without a call"; status != 2 || !strings.HasPrefix(stderr.String(), want) {
		t.Errorf("got status %d and %q, want 2 and %q", status, &stderr, want)
	}
}

func TestInterruptedCheckIsNoPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if out, status := driven(ctx, sizeOf("good", 0), "check", "-"); status != 2 {
		t.Errorf("got status %d and %q, want 2", status, out)
	}
}

func TestCheckPrintsNoControlCharacter(t *testing.T) {
	const name = "\x1b[2J\r\a\x7f\u009b\u202e\U000e0001é"
	quoted, _ := json.Marshal(name)
	for _, test := range []struct {
		stdin string
		args  []string
	}{
		{sizeOf(name, 1), []string{"-"}},
		{sizeOf(name, 1), []string{"--json", "-"}},
		{strings.Replace(leftToChance, `"luck"`, string(quoted), 1), []string{"-"}},
		{`{"event":` + string(quoted) + `}`, []string{"-"}},
		{"", []string{name}},
		{"", []string{"--" + name}},
	} {
		out, _ := driven(t.Context(), test.stdin, append([]string{"check"}, test.args...)...)
		raw := strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
		if raw || !strings.Contains(out, "[2J") {
			t.Errorf("check %q prints %q, want the name, escaped", test.args, out)
		}
	}
	out, _ := driven(t.Context(), sizeOf(name, 0), "check", "--json", "-")
	var got verdictLine
	if err := json.Unmarshal([]byte(out), &got); err != nil || got.Name != name {
		t.Errorf("%q has the name %q, want %q: %v", out, got.Name, name, err)
	}
}
