//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestKindsOfBuild(t *testing.T) {
	dir := userModule(t)
	test := func(t *testing.T, status int, pattern string, args ...string) string {
		t.Helper()
		out := wantRun(t, dir, status, pattern, append([]string{"sluice", "test", "-vet=off", "-tags=forms"}, args...)...)
		if regexp.MustCompile(`stalled|left out`).MatchString(out) {
			t.Error(out)
		}
		return out
	}
	repeats := func(t *testing.T, flags ...string) {
		t.Helper()
		test(t, 1, window, append(flags, "-run=TestQueue", "-sluice.schedule="+releasedSchedule(t))...)
	}

	t.Run("the race detector", func(t *testing.T) {
		test(t, 1, `(?s)DATA RACE.*TestDataRace`, "-race", "-run=TestDataRace/racing")
		test(t, 0, `ok`, "-race", "-v", "-run=TestForms|TestCallbackLocks|TestImpl/racing", "-sluice.runs=3")
	})
	t.Run("coverage adds no points", func(t *testing.T) { repeats(t, "-covermode=atomic") })
	t.Run("the fuzzer draws the schedule", func(t *testing.T) {
		test(t, 1, `(?s)switching \[\{At:.*q.cond.Wait at`, "-run=^$", "-fuzz=FuzzQueue", "-fuzztime=200000x", "-fuzzminimizetime=10x")
	})
	t.Run("cgo and assembly", func(t *testing.T) { test(t, 0, `sluice: \d{3} schedules in 1 test`, "-v", "./native") })
	t.Run("the compiler's flags", func(t *testing.T) {
		t.Setenv("GOFLAGS", "-gcflags=example.com/old=-m")
		if out := test(t, 0, `(?s)old.go.*can inline`, "-gcflags=./shadow=-m", "-run=TestCallbackLocks"); !strings.Contains(out, "shadow.go") || strings.Contains(out, "queue.go") {
			t.Errorf("want -m for just two packages:\n%s", out)
		}
	})
	t.Run("the cache", func(t *testing.T) {
		if out := test(t, 0, `ok`, "-x", "./native"); strings.Contains(out, "/compile -o") {
			t.Errorf("a second run compiles:\n%s", out)
		}
		wantRun(t, dir, 0, `was not controlled`, "go", "test", "-vet=off", "-v", "./native")
	})
	t.Run("files as arguments", func(t *testing.T) { repeats(t, "queue.go", "user_test.go", "forms_test.go") })
	t.Run("a workspace", func(t *testing.T) {
		work := filepath.Join(dir, "all.work")
		if err := os.WriteFile(work, []byte("go 1.26.0\nuse (\n.\n./foreign\n)\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		t.Setenv(userWorkspace, work)
		test(t, 1, window, "-run=TestForeignQueue/racing")
	})
	t.Run("vendoring", func(t *testing.T) {
		wantRun(t, dir, 0, ``, "go", "mod", "vendor")
		test(t, 1, window, "-mod=vendor", "-run=TestForeignQueue/racing")
	})
}
