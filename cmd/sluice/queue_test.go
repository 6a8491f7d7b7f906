package main

import (
	"path/filepath"
	"testing"
)

func TestOrdinaryQueueThroughAnAdapter(t *testing.T) {
	right, dir := pythonAdapter(t, "asyncio_adapter.py"), t.TempDir()
	stress := []string{"stress", "--seed", "1", "--histories", "40", "--out", dir, "--promises", "StrictCancel", "--adapter"}
	wantDriven(t, "", append(stress, right), 0, `40 legal`)

	wrong := pythonAdapter(t, "asyncio_adapter.py", "asyncio.Queue(inputs[0])", "asyncio.LifoQueue(inputs[0])")
	wantDriven(t, "", append(stress, wrong, "--html", dir), 1, `the oldest element comes out first\n  hint: .*with Unordered`)
	saved, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if len(saved) != 1 {
		t.Fatalf("it saved %q, want one history", saved)
	}
	wantDriven(t, "", []string{"check", saved[0]}, 1, `the oldest element comes out first`)
	wantDriven(t, "", []string{"replay", saved[0]}, 1, `the oldest element comes out first`)
	wantDriven(t, "", []string{"replay", "--adapter", wrong, saved[0]}, 1, `the oldest element comes out first`)
	wantDriven(t, "", []string{"replay", "--adapter", right, saved[0]}, 0, `1 pass`)

	wantDriven(t, "", append(stress, right, "--promises", "Unbounded,DropOldest"), 2, `Unbounded and DropOldest contradict each other`)
	wantDriven(t, "", []string{"stress", "--promises", "Fair"}, 3, `for an adapter of an ordinary queue`)
}

func TestCheckOfOrdinaryQueues(t *testing.T) {
	const file = "../../spec/history/testdata/v2.jsonl"
	wantDriven(t, "", []string{"check", file}, 3, `the object "lock" is in a Go test(?s:.*)1 legal, 0 illegal, 1 undecided`)
	wantDriven(t, "", []string{"replay", file}, 3, `2 skipped`)
}
