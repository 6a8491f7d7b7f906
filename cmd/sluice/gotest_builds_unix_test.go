//go:build unix

package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var everyBuild = flag.Bool("builds", false, "try sluice test on each kind of build, which needs gcc and takes a minute")

func TestKindsOfBuild(t *testing.T) {
	if !*everyBuild {
		t.Skip("it needs -builds")
	}
	dir := userModule(t)
	// sluice must neither leave a package as it is, nor lose control.
	test := func(t *testing.T, status int, pattern string, args ...string) string {
		t.Helper()
		out := wantRun(t, dir, status, pattern, append([]string{"sluice", "test", "-vet=off", "-tags=forms"}, args...)...)
		if regexp.MustCompile(`left without|lost control|not controlled`).MatchString(out) {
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
		test(t, 0, `ok`, "-race", "-v", "-run=TestForms|TestCallbackLocks|TestImpl/racing", "-deps="+ourModule+"/impl/...", "-sluice.runs=3")
	})
	t.Run("coverage adds no points", func(t *testing.T) { repeats(t, "-covermode=atomic") })
	t.Run("the fuzzer draws the schedule", func(t *testing.T) {
		test(t, 1, `(?s)switching \[\{At:.*q.cond.Wait at`, "-run=^$", "-fuzz=FuzzQueue", "-fuzztime=200000x", "-fuzzminimizetime=10x")
	})
	t.Run("cgo and assembly", func(t *testing.T) { test(t, 0, `racing\n.* 100 histories legal`, "-v", "./native") })
	t.Run("the cache", func(t *testing.T) {
		test(t, 0, `\(cached\)`, "-v", "./native")
		wantRun(t, dir, 0, `was not controlled`, "go", "test", "-vet=off", "-v", "./native")
	})
	t.Run("files as arguments", func(t *testing.T) { repeats(t, "queue.go", "user_test.go", "forms_test.go") })
	t.Run("a workspace", func(t *testing.T) {
		work := filepath.Join(dir, "all.work")
		if err := os.WriteFile(work, []byte("go 1.26.0\nuse (\n.\n./foreign\n)\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		t.Setenv(userWorkspace, work)
		test(t, 0, `PASS`, "-v", "-run=TestHiddenLock") // which now has a shadow
	})
	t.Run("vendoring", func(t *testing.T) {
		wantRun(t, dir, 0, ``, "go", "mod", "vendor")
		test(t, 0, `PASS`, "-v", "-mod=vendor", "-deps=example.com/foreign", "-run=TestHiddenLock")
	})
}
