package tie

import (
	"flag"
	"iter"
	"path"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

var (
	tables = flag.String("tables", "testdata", "the `folder` of tables")
	every  = flag.Int("every", 23, "replay one row in `n`; spec/verify replays all")
)

func TestCoqRuns(t *testing.T) {
	lines := readTable(t, filepath.Join(*tables, "coq-runs.txt.gz"))
	replay(t, coqTrials(lines), lines)
}

func TestSpinTransitions(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(*tables, "spin-*.txt.gz")))
	if len(paths) < 3 {
		t.Fatalf("found %q, want a table for each kind of queue", paths)
	}
	for _, file := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt.gz"), func(t *testing.T) {
			lines := readTable(t, file)
			replay(t, spinTrials(lines), lines)
		})
	}
}

// replay runs the trials, and checks that they reach every row of lines.
func replay(t *testing.T, trials iter.Seq[trial], lines []string) {
	// One goroutine runs at a time, and a second thread only slows the hand-over.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(300))

	var batch []trial
	rows, replayed, n := 0, 0, *every
	for trial := range trials {
		if rows++; rows%n != 0 {
			continue
		}
		replayed++
		trial.singly = replayed%2 == 0
		batch = append(batch, trial)
		if isSingle(trial.last().action) {
			trial.singly = !trial.singly
			batch = append(batch, trial)
		}
		if len(batch) >= 500 {
			replayBatch(t, batch)
			batch = nil
		}
	}
	replayBatch(t, batch)

	want := 0
	for _, line := range lines {
		want += min(strings.Count(line, "|"), 1)
	}
	if rows != want || replayed == 0 {
		t.Fatalf("reached %d of the table's %d rows, and replayed %d", rows, want, replayed)
	}
	t.Logf("replayed in Go: %s: %d of %d rows", path.Base(t.Name()), replayed, rows)
}

// replayBatch runs every trial on the Go model. The atomic ones also run on impl,
// and the histories of the split ones, which impl never makes, go to the checker.
func replayBatch(t *testing.T, batch []trial) {
	for _, trial := range batch {
		if err := replayOnModel(trial); err != nil {
			t.Fatalf("model: %v\nafter %v", err, trial)
		}
		if !trial.atomic {
			if got := verdict(t, trial.history(), false); got != linearizability.Legal {
				t.Fatalf("checker: got %v, want legal, for the history of %v", got, trial)
			}
		}
	}
	synctest.Test(t, func(t *testing.T) {
		for _, trial := range batch {
			if !trial.atomic {
				continue
			}
			if err := replayOnImpl(trial); err != nil {
				t.Fatalf("impl: %v\nafter %v", err, trial)
			}
		}
	})
}

func verdict(t *testing.T, h *history.History, atomic bool) linearizability.Verdict {
	t.Helper()
	report, err := linearizability.Check(t.Context(), h, linearizability.Options{Atomic: atomic})
	if err != nil {
		t.Fatal(err)
	}
	return report.Verdict
}

// The checker's passing the split histories would show little if each of them
// could also be explained without a late flush.
func TestLateFlushesShow(t *testing.T) {
	kinds := map[spec.Op]bool{}
	for trial := range coqTrials(readTable(t, filepath.Join(*tables, "coq-runs.txt.gz"))) {
		if !trial.atomic && !kinds[trial.kind] && verdict(t, trial.history(), true) == linearizability.Illegal {
			kinds[trial.kind] = true
		}
	}
	if len(kinds) != 3 {
		t.Errorf("only %v have a split history that is illegal when atomic, want all three kinds", kinds)
	}
	t.Log("each kind has a split history that is illegal when atomic")
}

// Coq proves that its skip equals drawing, and this shows that Go's skip is Coq's.
func TestCoqSkips(t *testing.T) {
	lines := readTable(t, filepath.Join(*tables, "coq-skips.txt.gz"))
	for _, line := range lines {
		row := tokens(line)
		seeds, drawn, skipped, want := row[0].numbers, row[1].numbers[0], row[2].numbers[0], row[3].numbers
		stream := philox.NewStream(uint64(seeds[0]), uint64(seeds[1]))
		for range drawn {
			stream.Uint32()
		}
		stream.Skip(uint64(skipped))
		var got []int64
		for range want {
			got = append(got, int64(stream.Uint32()))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got the samples %v, want %s", got, line)
		}
	}
	t.Logf("replayed in Go: %s: %d rows", t.Name(), len(lines))
}
