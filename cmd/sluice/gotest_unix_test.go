//go:build unix

package main

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var endToEnd = flag.Bool("e2e", false, "run sluice test on a user's module, which needs gcc and takes minutes")

func needEndToEnd(t *testing.T) {
	if !*endToEnd {
		t.Skip("it needs -e2e")
	}
}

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
	needEndToEnd(t)
	dir := t.TempDir()
	root, _ := filepath.Abs("../..")
	ours, err := os.ReadFile(filepath.Join(root, "go.mod"))
	sums, _ := os.ReadFile(filepath.Join(root, "go.sum"))
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("testdata/user"))
	}
	queue, _ := os.ReadFile("testdata/user/queue.go")
	for name, text := range map[string]string{
		"foreign/queue.go": strings.Replace(string(queue), "package user", "package foreign", 1),
		"go.sum":           string(sums), "foreign/go.mod": "module example.com/foreign\ngo 1.21\n", "old/go.mod": "module example.com/old\ngo 1.15\n",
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

// wantRun runs a program in dir, with this test binary standing for sluice. It starts
// with no saved failure.
func wantRun(t *testing.T, dir string, status int, pattern string, words ...string) string {
	t.Helper()
	if err := os.RemoveAll(filepath.Join(dir, "testdata", "sluice")); err != nil {
		t.Fatal(err)
	}
	return wantRunAgain(t, dir, status, pattern, words...)
}

func wantRunAgain(t *testing.T, dir string, status int, pattern string, words ...string) string {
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

// build builds the tests of a user's module, and returns the function that runs some.
func build(t *testing.T, dir string) func(t *testing.T, status int, pattern, tests string, flags ...string) string {
	wantRun(t, dir, 0, `^$`, "sluice", "test", "-vet=off", "-tags", "forms", "-c", "-o", "user.test")
	return func(t *testing.T, status int, pattern, tests string, flags ...string) string {
		t.Helper()
		return wantRun(t, dir, status, pattern, append([]string{"./user.test", "-test.v", "-test.timeout=3m", "-test.run", tests}, flags...)...)
	}
}

var scheduleFlag = regexp.MustCompile(`again: +sluice test .*-sluice.schedule=([^\s']+)`)

func TestSuitesUnderControl(t *testing.T) {
	dir := userModule(t)
	run := build(t, dir)

	t.Run("a race is shown, kept and repeated", func(t *testing.T) {
		saved := func() (file, contents string) {
			file = scheduleFlag.FindStringSubmatch(run(t, 1, window, "TestQueue/racing"))[1]
			data, _ := os.ReadFile(filepath.Join(dir, file))
			return file, string(data)
		}
		file, first := saved()
		if again, second := saved(); first != second || file != again || filepath.Dir(file) != "testdata/sluice/TestQueue" {
			t.Errorf("one seed saved %s:\n%s\nand then %s:\n%s", file, first, again, second)
		}
		wantRunAgain(t, dir, 1, window, "./user.test", "-test.run=TestQueue/none")
		for _, file := range []string{file, releasedSchedule(t)} {
			out := wantRunAgain(t, dir, 1, window, "./user.test", "-test.run=TestQueue", "-sluice.schedule", file, "-test.count=100")
			if strings.Count(out, "order:") != 100 {
				t.Errorf("%s failed %d times of 100", file, strings.Count(out, "order:"))
			}
		}
	})
	t.Run("a panic in the subject's goroutine repeats", func(t *testing.T) {
		const report = `(?s)panicked: two workers.*order: `
		file := scheduleFlag.FindStringSubmatch(run(t, 1, report, "TestWorkerPanics"))[1]
		wantRunAgain(t, dir, 1, report, "./user.test", "-test.run=TestWorkerPanics", "-sluice.schedule", file)
	})
	t.Run("a property finds the race on every seed", func(t *testing.T) {
		for seed := 1; seed <= 10; seed++ {
			run(t, 1, `is still parked but should have returned its context's error`, "TestProperty", fmt.Sprint("-rapid.seed=", seed), "-rapid.nofailfile", "-rapid.shrinktime=1ms")
		}
	})
	t.Run("a fail file repeats, or says why not", func(t *testing.T) {
		defer os.RemoveAll(filepath.Join(dir, "testdata"))
		file := regexp.MustCompile(`-rapid.failfile="(.*?)"`).FindStringSubmatch(run(t, 1, `q.cond.Wait at`, "TestProperty", "-rapid.seed=1", "-rapid.shrinktime=1s"))[1]
		run(t, 1, `failed after 0 tests`, "TestProperty", "-rapid.failfile="+file)
		wantRun(t, dir, 1, `takes switches between goroutines`, "go", "test", "-vet=off", "-tags=forms", "-run=TestProperty", "-rapid.failfile="+file)
	})
	t.Run("rewritten code keeps its meaning", func(t *testing.T) {
		run(t, 0, `PASS`, "TestForms")
		plain := wantRun(t, dir, 0, `corners:`, "go", "test", "-vet=off", "-tags=forms", "-v", "-run=TestCorners")
		run(t, 0, regexp.QuoteMeta(regexp.MustCompile(`corners:.*\n`).FindString(plain)), "TestCorners")
	})
	t.Run("a spin that starts goroutines comes to rest", func(t *testing.T) { run(t, 0, `PASS`, "TestSpinsOnGoroutines/racing") })
	t.Run("long work is not taken for a spin", func(t *testing.T) {
		if out := run(t, 0, `PASS`, "TestLongWork/stepped"); strings.Contains(out, "behind") {
			t.Error(out)
		}
	})
	t.Run("a callback may wait for a lock", func(t *testing.T) { run(t, 0, `PASS`, "TestCallbackLocks") })
	t.Run("an operation has its point after its arguments", func(t *testing.T) {
		run(t, 1, `n.Load at user_test.go:\d+; stops before c.n.Store`, "TestLoadInStore/exhaustive", "-sluice.exhaustive=1")
	})
	t.Run("impl under every schedule of some scripts", func(t *testing.T) {
		run(t, 0, `(?s)PriorityQueue.*[1-9]\d* of \d+ scripts were explored`, "TestImpl/exhaustive", "-sluice.exhaustive=173")
	})
}

func TestEverySpellingHasItsPoint(t *testing.T) {
	run := build(t, userModule(t))
	for seed := 1; seed <= 10; seed++ {
		flag := fmt.Sprint("-sluice.seed=", seed)
		for _, test := range []string{"TestSpellings", "TestLate"} {
			subtests := strings.Split(run(t, 1, ``, test+"/./racing", flag), "/racing\n")
			for i, out := range subtests[1:] {
				if !strings.Contains(out, "rule: ") || strings.Contains(out, "only Go's own scheduler") {
					t.Errorf("seed %d misses %s:\n%s", seed, subtests[i][strings.LastIndex(subtests[i], " "):], out)
				}
			}
			if t.Logf("seed %d, %s: %d spellings", seed, test, len(subtests)-1); len(subtests) < 5 {
				t.Error("too few have run")
			}
		}
	}
	// On one processor Go's own scheduler does not find the race either.
	run(t, 0, `PASS`, "TestNoOperation/racing", "-test.cpu=1", "-sluice.runs=50")
}

func TestNoPassIsUnearned(t *testing.T) {
	dir := userModule(t)
	const undecided = 3
	for _, c := range []struct {
		status  int
		pattern string
		args    string
	}{
		{0, `\nsluice: \d+ schedules in 1 test.*data races need -race\nsluice: not controlled: TestNoBubble \(NoBubble\)`, "-run=TestNoBubble|TestCallbackLocks"},
		{undecided, `UNDECIDED: no test ran under the scheduler`, "-run=TestNoBubble"},
		{undecided, `UNDECIDED: no test ran under the scheduler`, "-run=Nothing"},
		{1, window, "-run=TestForeignQueue/racing"},
		{0, `package example.com/foreign \(left out by -deps\)`, "-run=TestForeignQueue/stepped -deps=example.com/old -sluice.runs=5"},
		{2, `-deps=example.com/olde/... matches no package`, "-deps=example.com/olde/..."},
		{1, window, "-run=TestQueue/stepped -sluice.schedule=" + releasedSchedule(t)},
		{undecided, `UNDECIDED: no test has replayed`, "-run=TestLoadInStore -sluice.schedule=" + releasedSchedule(t)},
		{1, `missing.schedule: no such file`, "-run=TestProperty -rapid.nofailfile -sluice.schedule=missing.schedule"},
		{1, `q.cond.Wait at`, "-run=TestQueue/exhaustive -sluice.exhaustive=1"},
		{undecided, `UNDECIDED: no test has made the search`, "-run=TestCallbackLocks/stepped -sluice.exhaustive=1"},
		{0, `with seed 2`, "-sluice.seed=2 -run=TestCallbackLocks ./..."},
		{0, `with seed \d+`, "-sluice.seed random -sluice.time=200ms -run=TestCallbackLocks"},
		{2, `uses -toolexec itself`, "-toolexec=env"},
	} {
		t.Run(c.args, func(t *testing.T) {
			wantRun(t, dir, c.status, c.pattern, append([]string{"sluice", "test", "-vet=off", "-tags=forms"}, strings.Fields(c.args)...)...)
		})
	}

	t.Run("an interrupt", func(t *testing.T) {
		self, _ := os.Executable()
		child := exec.CommandContext(t.Context(), self, "test", "-v", "-vet=off", "-tags=forms", "-run=TestCallbackLocks", "-sluice.time=4s")
		child.Dir, child.Env = dir, append(os.Environ(), asSluice+"=1", "GOWORK=off")
		out, _ := child.StdoutPipe()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		out.Read(make([]byte, 1))
		if child.Process.Signal(os.Interrupt); child.Wait() == nil {
			t.Error("it exits with 0")
		}
	})
	t.Run("the compiler has its say", func(t *testing.T) {
		if err := os.WriteFile(filepath.Join(dir, "old/bad.go"), []byte("package old\n\nimport \"sync/atomic\"\n\nvar _ = atomic.LoadInt32(<-3)\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		wantRun(t, dir, 1, `bad.go:5:28: invalid operation: cannot receive`, "sluice", "test", "-C", "old")
	})
}
