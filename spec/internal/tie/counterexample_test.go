package tie

import (
	"bytes"
	"flag"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec/history"
)

var update = flag.Bool("update", false, "rewrite vectors/formal")

// Spin's counterexamples to five plausible claims are kept as vectors. Four are
// TensorFlow's rules at work, which the model and impl follow. The fifth is
// TensorFlow's bug, which the checker must reject.
func TestCounterexamples(t *testing.T) {
	files := map[string][]*history.History{}
	for _, c := range []struct {
		name, file string
		want       linearizability.Verdict
	}{
		{"cancel-loses-held-elements", "counterexamples.jsonl", linearizability.Legal},
		{"tf0-close-loses-held-elements", "counterexamples.jsonl", linearizability.Legal},
		{"priority-up-to-loses-the-rest", "counterexamples.jsonl", linearizability.Legal},
		{"put-back-exceeds-capacity", "counterexamples.jsonl", linearizability.Legal},
		{"lost-cancel", "counterexamples-illegal.jsonl", linearizability.Illegal},
	} {
		var run trial
		for run = range trailTrials(readTable(t, filepath.Join(*tables, "counterexample-"+c.name+".txt"))) {
			if c.want == linearizability.Legal {
				replayBatch(t, []trial{run})
			}
		}
		if c.want == linearizability.Legal {
			run = run.then(sizeStep(run)) // which shows the loss, or the excess
		}
		h := run.history()
		h.Name, h.Source = "formal/"+c.name, "Spin, from spec/promela"
		if got := verdict(t, h, false); got != c.want || !h.Stepped() {
			t.Fatalf("%s is %v, with Stepped %v; want %v and stepped", h.Name, got, h.Stepped(), c.want)
		}
		t.Logf("kept as a vector, and %v: %s", c.want, c.name)
		files[c.file] = append(files[c.file], h)
	}

	for file, histories := range files {
		path := filepath.Join("..", "..", "..", "vectors", "formal", file)
		var made bytes.Buffer
		err := history.Write(&made, histories...)
		if err == nil && *update {
			err = os.WriteFile(path, made.Bytes(), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
		kept := strings.ReplaceAll(string(must(os.ReadFile(path))), "\r\n", "\n")
		if diff := cmp.Diff(kept, made.String()); diff != "" {
			t.Errorf("%s is out of date; run spec/verify --update (-kept +made):\n%s", path, diff)
		}
	}
}

// trailTrials yields a trial for each row of one of Spin's error trails.
func trailTrials(lines []string) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		var t trial
		t.config, _ = heading(lines[0])
		for _, row := range lines[1:] {
			from, rest, _ := strings.Cut(row, "|")
			if t = t.then(namesIn(from, t).translate(parseStep(rest), t)); !yield(t) {
				return
			}
		}
	}
}

// sizeStep asks for the size of the state that t has reached.
func sizeStep(t trial) step {
	size := int64(len(t.state()[0].elements))
	return step{
		action: token{id: t.calls, word: "size"},
		ended:  []token{{id: t.calls, word: "OK", numbers: []int64{size}}},
		state:  t.state(),
	}
}
