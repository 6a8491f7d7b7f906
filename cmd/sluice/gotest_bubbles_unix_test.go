//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const bubblesModule = "module example.com/bubbles\n\ngo 1.26\n"

// bubbles returns a copy of testdata/bubbles that is a module, and requires no other.
func bubbles(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/bubbles")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "go.mod"), bubblesModule)
	return dir
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// lostUpdate is how a report shows the race in testdata/bubbles/counter_test.go.
const lostUpdate = `got 1, want 2\n +order: +goroutine \d .*n.Load at counter_test.go:16; stops .*\n.*n.Store at`

func TestBubbleIsExplored(t *testing.T) {
	needEndToEnd(t)
	dir := bubbles(t)
	out := wantRun(t, dir, 1, lostUpdate, "sluice", "test", "-vet=off", "-v", "-run=TestCounter|TestPassRules")
	if !strings.Contains(out, "--- PASS: TestPassRules") {
		t.Errorf("a later test has not run:\n%s", out)
	}
	if mod, _ := os.ReadFile(filepath.Join(dir, "go.mod")); string(mod) != bubblesModule {
		t.Errorf("go.mod is now\n%s", mod)
	}
	if out := wantRunAgain(t, dir, 1, `a saved schedule`, "sluice", "test", "-vet=off", "-x", "-run=TestCounter"); strings.Contains(out, "/compile -o") {
		t.Errorf("a second run compiles:\n%s", out)
	}
}

func TestBubbleVerdicts(t *testing.T) {
	needEndToEnd(t)
	dir := bubbles(t)
	test := func(t *testing.T, status int, pattern string, args ...string) string {
		t.Helper()
		return wantRun(t, dir, status, pattern, append([]string{"sluice", "test", "-vet=off"}, args...)...)
	}
	for name, report := range map[string]string{
		"Fatal":        `log: +fails_test.go:\d+: torn`,
		"OuterT":       `log: +fails_test.go:\d+: torn`,
		"Cleanup":      `log: +fails_test.go:\d+: torn`,
		"SecondBubble": `log: +fails_test.go:\d+: torn`,
		"Panic":        `panic: "torn\\x1b\[31m"\n +stack: .*fails_test.go`,
		"Unlock":       `fatal error: sync: unlock of unlocked mutex`,
		"Block":        `all goroutines in bubble are blocked\n +left: +the test waits in`,
		"Leak":         `blocked goroutines remain\n +left: +goroutine 2 .* waits in time.Sleep`,
		"GlobalLock":   `locks: +the test waits in global.Lock .*, for the test, which locked in global.Lock`,
		"Spin":         `spins for ever`,
		"Ticks":        `does not end`,
		"Always":       `no switch is needed`,
		"MapOrder":     `note: +it depends on the order of a map`,
	} {
		t.Run(name, func(t *testing.T) {
			run := "-run=^TestFail" + name + "$"
			file := scheduleFlag.FindStringSubmatch(test(t, 1, report, run))[1]
			data, _ := os.ReadFile(filepath.Join(dir, file))
			if n := strings.Count(string(data), `"goroutine"`); n > 1 {
				t.Errorf("it is shrunk to %d switches, and takes at most one", n)
			}
			if name != "Spin" && name != "Ticks" { // which take seconds
				write(t, filepath.Join(dir, "kept.switches"), "\ufeff"+strings.ReplaceAll(string(data), ",", ",\r\n"))
				test(t, 1, report, run, "-sluice.schedule=kept.switches", "-sluice.runs=1")
			}
		})
	}

	t.Run("correct tests pass, and log once", func(t *testing.T) {
		out := test(t, 0, `\nsluice: \d+ schedules in 7 tests; \d bubbles sampled, [1-3] searched completely`, "-v", "-run=TestPass")
		if strings.Count(out, "said once") != 4 || strings.Count(out, "skipped once") != 1 || strings.Contains(out, "stalled") {
			t.Error(out)
		}
	})
	t.Run("a doubt is named, and is neither a pass nor a race", func(t *testing.T) {
		out := test(t, 3, `UNDECIDED: there is no verdict on 8 bubbles`, "-v", "-run=TestDoubt")
		for _, want := range []string{
			"Counts, TestDoubtSharedChannel: it keeps state", "CountsFar: a run has failed, but not again", "LongLoop: it has a loop",
			"Appends: it keeps state", "AppendsAndBlocks: the test recovers", "SystemCall: a goroutine has not reached a point", "WaitsOutside: under one schedule it does not end",
		} {
			if !strings.Contains(out, "sluice: TestDoubt"+want) {
				t.Errorf("there is no %q", want)
			}
		}
		if t.Failed() || strings.Count(out, "--- SKIP") != 8 || strings.Contains(out, "again:") {
			t.Error(out)
		}
	})
	t.Run("a failure after the bubble counts", func(t *testing.T) { test(t, 1, `FAIL: TestWrong.*\n.*wrong in any case`, "-run=TestWrong") })
	t.Run("the budget", func(t *testing.T) {
		test(t, 0, `sluice: 1000 schedules in 1 test`, "-run=TestPassPools", "-sluice.runs=1000")
		test(t, 0, `sluice: 7 schedules in 1 test, with seed 5`, "-run=TestPassPools", "-sluice.runs=7", "-sluice.seed=5")
		test(t, 0, `0 bubbles sampled, 1 searched completely`, "-sluice.exhaustive", "-run=TestPassRules")
		test(t, 3, `TestPassSpinAndLongLoop: the search is incomplete`, "-sluice.exhaustive", "-sluice.time=100ms", "-run=TestPassSpin")
	})
	t.Run("saved schedules", func(t *testing.T) {
		stored, _ := filepath.Abs("testdata/counter.v1.switches")
		test(t, 1, `a saved schedule`, "-run=TestCounter", "-sluice.schedule="+stored, "-sluice.runs=1")
		test(t, 3, `no test has replayed`, "-run=TestPassRules", "-sluice.schedule="+stored)
		test(t, 1, `missing.switches: no such file`, "-run=TestPassRules", "-sluice.schedule=missing.switches")
		for text, want := range map[string]string{
			"{\n\"test\":?":         `bad.switches, line 2: invalid character`,
			`{}`:                    `this is no schedule of a bubble`,
			`{"bubble_schedule":2}`: `has format 2`,
			`{"bubble_schedule":1,"switches":[{"at":-1}]}`: `a switch needs`,
		} {
			write(t, filepath.Join(dir, "bad.switches"), text)
			test(t, 1, want, "-run=TestPassRules", "-sluice.schedule=bad.switches")
		}
	})
	t.Run("json", func(t *testing.T) {
		for line := range strings.Lines(test(t, 1, `"Action":"fail","Package":"example.com/bubbles","Test":"TestCounter"`, "-json", "-run=TestCounter|TestPassHelpers")) {
			if !json.Valid([]byte(line)) && !strings.HasPrefix(line, "sluice: ") { // which go to the standard error
				t.Errorf("this is no JSON: %s", line)
			}
		}
	})
	t.Run("the race detector", func(t *testing.T) {
		test(t, 1, `(?s)WARNING: DATA RACE.*the test has a data race`, "-race", "-run=TestDataRace")
		if out := test(t, 1, lostUpdate, "-race", "-run=TestCounter|TestPass|TestFail(Fatal|Panic|Block|Leak|GlobalLock|Spin)"); strings.Contains(out, "DATA RACE") || strings.Contains(out, "FAIL: TestPass") {
			t.Error(out)
		}
	})
	t.Run("coverage", func(t *testing.T) { test(t, 1, lostUpdate, "-cover", "-coverpkg=all", "-run=TestCounter") })
	t.Run("trimpath", func(t *testing.T) { test(t, 1, `order: .*counter_test.go:16; stops`, "-trimpath", "-run=TestCounter") })
}

var plantedSeeds = flag.Int("planted.seeds", 2, "seeds on which each planted bug of a bubble must be found")

func TestPlantedBubbles(t *testing.T) {
	needEndToEnd(t)
	dir := t.TempDir()
	binary := filepath.Join(dir, "planted.test")
	wantRun(t, ".", 0, `^$`, "sluice", "test", "-vet=off", "-c", "-o", binary, "../../linearizability/schedule/internal/planted")
	tests := strings.Fields(wantRun(t, dir, 0, `Test`, binary, "-test.list=."))
	found := map[string]int{}
	for seed := 1; seed <= *plantedSeeds; seed++ {
		flag := fmt.Sprint("-sluice.seed=", seed)
		wantRun(t, dir, 0, `PASS`, binary, flag)
		for _, match := range regexp.MustCompile(`again: .* -run '\^(\w+)\$' -sluice.schedule=`).FindAllStringSubmatch(wantRun(t, dir, 1, ``, binary, flag, "-bugs"), -1) {
			found[match[1]]++
		}
	}
	for _, test := range tests {
		if t.Logf("%s: found on %d of %d seeds", test, found[test], *plantedSeeds); 10*found[test] < 9**plantedSeeds {
			t.Error("that is too few")
		}
	}
}
