//go:build unix

package main

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const ourModule = "github.com/sluice/sluice"

// window is how a report shows the race in testdata/user/queue.go.
const window = `(?s)order: .*ctx.Err at queue.go:35.*cancel #\d.*q.cond.Broadcast at queue.go:31.*q.cond.Wait at queue.go:38`

// userWorkspace names the variable that has the user's GOWORK, if that is not off.
const userWorkspace = "SLUICE_TEST_GOWORK"

// releasedSchedule returns a saved schedule that shows the window.
func releasedSchedule(t *testing.T) string {
	file, err := filepath.Abs("../../linearizability/internal/driving/script/testdata/v1.schedule")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// userModule returns a copy of testdata/user that is a module, and requires this one.
func userModule(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	root, _ := filepath.Abs("../..")
	ours, err := os.ReadFile(filepath.Join(root, "go.mod"))
	sums, _ := os.ReadFile(filepath.Join(root, "go.sum"))
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("testdata/user"))
	}
	for name, text := range map[string]string{
		"go.sum": string(sums), "foreign/go.mod": "module example.com/foreign\n", "old/go.mod": "module example.com/old\ngo 1.15\n",
		"go.mod": strings.Replace(string(ours), ourModule, "example.com/user", 1) +
			"require (\n" + ourModule + " v0.0.0\nexample.com/foreign v0.0.0\nexample.com/old v0.0.0\n)\n" +
			"replace (\n" + ourModule + ` => "` + root + "\"\nexample.com/foreign => ./foreign\nexample.com/old => ./old\n)\n",
	} {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(text), fs.ModePerm)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// wantRun runs a program in dir, with this test binary standing for sluice.
func wantRun(t *testing.T, dir string, status int, pattern string, words ...string) string {
	t.Helper()
	if words[0] == "sluice" {
		words[0], _ = os.Executable()
	}
	child := exec.CommandContext(t.Context(), words[0], words[1:]...)
	child.Dir, child.Env = dir, append(os.Environ(), asSluice+"=1", "TMPDIR="+t.TempDir(), "GOWORK="+cmp.Or(os.Getenv(userWorkspace), "off"))
	out, _ := child.CombinedOutput()
	if child.ProcessState.ExitCode() != status || !regexp.MustCompile(pattern).Match(out) {
		t.Fatalf("%q ends with %v and prints\n%s\nwant %d and a match for %s", words, child.ProcessState, out, status, pattern)
	}
	return string(out)
}

func TestSluiceTest(t *testing.T) {
	dir := userModule(t)
	wantRun(t, dir, 0, `^$`, "sluice", "test", "-vet=off", "-tags", "forms", "-deps=example.com/old,"+ourModule+"/impl/...", "-c", "-o", "user.test")
	run := func(t *testing.T, status int, pattern, tests string, flags ...string) string {
		t.Helper()
		return wantRun(t, dir, status, pattern, append([]string{"./user.test", "-test.v", "-test.timeout=3m", "-test.run", tests}, flags...)...)
	}

	t.Run("a race is shown and repeats", func(t *testing.T) {
		saved := func() (file, contents string) {
			file = regexp.MustCompile(`again: +sluice test .*-sluice.schedule=([^\s']+)`).FindStringSubmatch(run(t, 1, window, "TestQueue/racing"))[1]
			data, _ := os.ReadFile(file)
			return file, string(data)
		}
		file, first := saved()
		if _, second := saved(); first != second {
			t.Errorf("one seed saved\n%s\nand then\n%s", first, second)
		}
		for _, file := range []string{file, releasedSchedule(t)} {
			if out := run(t, 1, window, "TestQueue", "-sluice.schedule", file, "-test.count=100"); strings.Count(out, "order:") != 100 {
				t.Errorf("%s failed %d times of 100", file, strings.Count(out, "order:"))
			}
		}
	})
	t.Run("rapid draws the schedule", func(t *testing.T) {
		run(t, 1, `(?s)switching \[\{At:.*the script has \d+ calls.*q.cond.Wait at`, "TestProperty", "-rapid.seed=1", "-rapid.steps=8", "-rapid.checks=5000", "-rapid.nofailfile", "-rapid.shrinktime=100ms")
	})
	t.Run("rewritten code keeps its meaning", func(t *testing.T) {
		if out := run(t, 0, `PASS`, "TestForms"); strings.Contains(out, "control") {
			t.Error(out)
		}
	})
	t.Run("a spin that starts goroutines comes to rest", func(t *testing.T) {
		if out := run(t, 0, `PASS`, "TestSpinsOnGoroutines/racing"); strings.Contains(out, "control") {
			t.Error(out)
		}
	})
	t.Run("a lock that has no shadow is no alarm", func(t *testing.T) {
		run(t, 0, `(?s)lost control.*foreign.go`, "TestHiddenLock")
	})
	t.Run("long work is not taken for a spin", func(t *testing.T) {
		if out := run(t, 0, `PASS`, "TestLongWork/stepped"); strings.Contains(out, "behind") {
			t.Error(out)
		}
	})
	t.Run("a callback may wait for a lock", func(t *testing.T) {
		if out := run(t, 0, `PASS`, "TestCallbackLocks"); strings.Contains(out, "control") {
			t.Error(out)
		}
	})
	t.Run("an operation has its point after its arguments", func(t *testing.T) {
		run(t, 1, `n.Load at user_test.go:\d+; stops before c.n.Store`, "TestLoadInStore/exhaustive", "-sluice.exhaustive=1")
	})
	t.Run("impl under every schedule of some scripts", func(t *testing.T) {
		t.Log(run(t, 0, `(?s)PriorityQueue.*[1-9]\d* of \d+ scripts were explored`, "TestImpl/exhaustive", "-sluice.exhaustive=173"))
	})
	t.Run("a misspelt dependency is refused", func(t *testing.T) {
		wantRun(t, dir, 2, `-deps=example.com/olde/... matches no package`, "sluice", "test", "-C", "old", "-deps=example.com/olde/...")
	})
	t.Run("the compiler has its say", func(t *testing.T) {
		if err := os.WriteFile(filepath.Join(dir, "old/bad.go"), []byte("package old\n\nvar _ = <-3\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		wantRun(t, dir, 1, `bad.go:3:11: invalid operation: cannot receive`, "sluice", "test", "-C", "old")
	})
}
