package conformance_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"mvdan.cc/sh/v3/shell"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// The tests here look at a failing suite as its user does: from outside the
// process, which a hung subject may also need in order to end.

const scenarioVariable = "SLUICE_TEST_SCENARIO"

// impatient is for subjects that are certain to hang.
var impatient = conformance.Options{Timeout: time.Second}

// withGet returns a scenario for a channel queue whose Get first calls before.
func withGet(options conformance.Options, before func(*sync.Mutex)) func(*testing.T) {
	return func(t *testing.T) {
		conformance.TestQueue(t, func(capacity int) conformance.Queue {
			var mu sync.Mutex
			q := NewChan(capacity, None)
			return conformance.Queue{Put: q.Put, Get: func(ctx context.Context) (int, error) {
				before(&mu)
				return q.Get(ctx)
			}}
		}, conformance.Promises{}, options)
	}
}

func spin(*sync.Mutex) {
	for {
		runtime.Gosched()
	}
}

var counterOps = conformance.Rules{Ops: []spec.Op{spec.Variable, spec.ObtainNext}}

// A worker is a subject with a goroutine of its own.
type worker struct {
	spec.Subject
	stop chan struct{}
}

func newWorker(d spec.Dialect) worker {
	w := worker{newImpl(d), make(chan struct{})}
	go func() { <-w.stop }()
	return w
}

type closingWorker struct{ worker }

func (w closingWorker) Close() error {
	close(w.stop)
	return nil
}

func leakyQueue(options conformance.Options) func(*testing.T) {
	return func(t *testing.T) {
		conformance.TestQueue(t, func(capacity int) conformance.Queue {
			q := chanQueue(None)(capacity)
			q.Stop = func() { go func() { <-make(chan int) }() }
			return q
		}, conformance.Promises{}, options)
	}
}

var scenarios = map[string]struct {
	run  func(*testing.T)
	want []string // in the output; none, or PASS first, if the test must pass
}{
	"lost wake-up": {
		func(t *testing.T) {
			conformance.TestQueue(t, condQueue(CondGetWakesNobody), conformance.Promises{}, conformance.Options{Seed: 7})
		},
		[]string{"is still parked but should have returned nil", "| client 2", ">   10 | -- idle", "rule:   a Put waits only while", "-sluice.seed=7"},
	},
	"capacity": {
		func(t *testing.T) {
			conformance.TestBatchQueue(t, func(c conformance.BatchConfig) conformance.BatchQueue {
				if c.Kind != spec.FIFOQueue {
					return conformance.BatchQueue{}
				}
				return batchQueue(CapacityOffByOne)(c)
			}, conformance.Rules{}, few)
		},
		[]string{"rule:", "got:", "want:", "-sluice.runs=20", "SKIP: TestScenario/stepped/PriorityQueue"},
	},
	"panic": {
		withGet(few, func(*sync.Mutex) { panic("out of \x1b[31mcheese") }),
		[]string{`call 2 (Get) panicked: out of \x1b[31mcheese`, "The history so far", "#2 Get() ...", "report_test.go"},
	},
	"panic with a lock held": {
		func(t *testing.T) {
			conformance.TestQueue(t, func(int) conformance.Queue {
				var mu sync.Mutex
				parked := false
				return conformance.Queue{
					Get: func(ctx context.Context) (int, error) {
						mu.Lock()
						parked = true
						mu.Unlock()
						<-ctx.Done()
						mu.Lock()
						defer mu.Unlock()
						return 0, ctx.Err()
					},
					Put: func(context.Context, int) error {
						if mu.Lock(); parked {
							panic("no hand-off")
						}
						mu.Unlock()
						return nil
					},
				}
			}, conformance.Promises{Unbounded: true}, impatient)
		},
		[]string{"panicked: no hand-off, and other calls hang since"},
	},
	"goexit": {
		withGet(few, func(*sync.Mutex) { runtime.Goexit() }),
		[]string{"ended its goroutine without returning", "#2 Get() ..."},
	},
	"spin": {
		withGet(impatient, spin),
		[]string{"the subject hangs", "The history so far", "Get() ...", "conformance_test.spin", "still hangs"},
	},
	"spin outside a bubble": {
		withGet(conformance.Options{NoBubble: true, Timeout: impatient.Timeout}, spin),
		[]string{"the subject hangs", "The history so far", "Get() ..."},
	},
	"mutex": {
		withGet(impatient, func(mu *sync.Mutex) { mu.Lock() }),
		[]string{"the subject hangs", "waits for a lock", "sync.Mutex.Lock", "Get() ..."},
	},
	"leak": {
		func(t *testing.T) {
			conformance.TestSubject(t, func(d spec.Dialect) spec.Subject { return newWorker(d) }, counterOps, few)
		},
		[]string{"leaves a goroutine behind"},
	},
	"no leak once closed": {
		func(t *testing.T) {
			conformance.TestSubject(t, func(d spec.Dialect) spec.Subject { return closingWorker{newWorker(d)} }, counterOps, few)
		},
		nil,
	},
	"leak of a queue": {
		leakyQueue(few),
		[]string{"PASS", "which Options.FailOnLeak would make a failure", "leakyQueue"},
	},
	"leak of a queue that must not": {
		leakyQueue(conformance.Options{FailOnLeak: true}),
		[]string{"leaves a goroutine behind", "leakyQueue"},
	},
	"ancestors in tracebacks": {
		func(t *testing.T) {
			conformance.TestQueue(t, chanQueue(None), conformance.Promises{}, conformance.Options{NoBubble: true, Runs: 5})
		},
		nil,
	},
	"a neighbour that spins": {
		func(t *testing.T) {
			go spin(nil)
			conformance.TestQueue(t, chanQueue(None), conformance.Promises{}, conformance.Options{NoBubble: true, Timeout: impatient.Timeout})
		},
		[]string{"a goroutine beside them", "conformance_test.spin"},
	},
	"no ops": {
		func(t *testing.T) { conformance.TestSubject(t, newImpl, conformance.Rules{Ops: []spec.Op{}}, few) },
		[]string{"everything is skipped"},
	},
	"no batch ops": {
		func(t *testing.T) {
			conformance.TestBatchQueue(t, func(conformance.BatchConfig) (none conformance.BatchQueue) { return }, conformance.Rules{}, few)
		},
		[]string{"everything is skipped"},
	},
}

// FuzzScenario is a fuzz target whose seeds must find a planted bug.
func FuzzScenario(f *testing.F) {
	if os.Getenv(scenarioVariable) == "" {
		f.Skip("only TestFuzzSeedsFindABug runs this")
	}
	conformance.FuzzSubject(f, func(d spec.Dialect) spec.Subject { return NewSeam(newImpl(d), PostIncrement) }, counterOps, few)
}

func TestFuzzSeedsFindABug(t *testing.T) {
	output, passed := runScenario(t, "fuzz", t.TempDir(), "-test.run=^FuzzScenario$")
	if passed || !strings.Contains(output, "want:") || strings.Contains(output, "SKIP") {
		t.Errorf("want every seed to run, and a failure with the right result:\n%s", output)
	}
}

// TestScenario is what the child process runs.
func TestScenario(t *testing.T) {
	scenario, ok := scenarios[os.Getenv(scenarioVariable)]
	if !ok {
		t.Skip("only TestReports runs this")
	}
	scenario.run(t)
}

// runScenario runs a scenario in a child process, whose working and temporary
// folders are both dir.
func runScenario(t *testing.T, name, dir string, flags ...string) (output string, passed bool) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), self, append(flags, "-test.v", "-test.timeout=9m")...)
	child.Dir = dir
	child.Env = append(os.Environ(), scenarioVariable+"="+name, "TMPDIR="+dir, "TMP="+dir)
	if name == "ancestors in tracebacks" {
		child.Env = append(child.Env, "GODEBUG=tracebackancestors=10")
	}
	text, err := child.CombinedOutput()
	if child.ProcessState == nil || child.ProcessState.ExitCode() > 1 {
		t.Fatalf("%v\n%s", err, text)
	}
	return string(text), err == nil
}

func TestReports(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			if name == "spin" && schedule.Enabled() {
				t.Skip("under the scheduler, a call that spins is parked and no hang")
			}
			t.Parallel()
			dir := t.TempDir()
			flags := []string{"-test.run=^TestScenario$"}
			if name == "lost wake-up" {
				flags = append(flags, "-test.skip=TestScenario/wide") // which takes ten seconds to shrink
			}
			output, passed := runScenario(t, name, dir, flags...)
			if passed != (scenario.want == nil || scenario.want[0] == "PASS") || strings.Contains(output, "\x1b") {
				t.Errorf("passed = %v, or there is a raw escape", passed)
			}
			for _, want := range scenario.want {
				if strings.HasPrefix(want, "-sluice.") && schedule.Enabled() {
					want = "-sluice.schedule="
				}
				if !strings.Contains(output, want) {
					t.Errorf("the output lacks %q", want)
				}
			}
			if files, _ := os.ReadDir(dir); len(files) != strings.Count(output, "saved:")+strings.Count(output, "-sluice.schedule=") {
				t.Errorf("left %v behind, want only the saved histories and schedules", files)
			}
			if t.Failed() {
				t.Log(output)
			}
		})
	}
}

// Each of these flags keeps a goroutine of the runtime's busy beside the subject.
func TestProfilingChangesNoVerdict(t *testing.T) {
	runs := "-test.run=^TestOutsideBubbles$/correct|^TestOutsideBubbles$/lost"
	if output, passed := runScenario(t, "", t.TempDir(), runs, "-test.cpuprofile=cpu", "-test.trace=trace"); !passed || strings.Count(output, "--- PASS") != 3 {
		t.Error(output)
	}
}

func TestFailureCanBeRepeated(t *testing.T) {
	if schedule.Enabled() {
		t.Skip("this is about seeds, and TestSluiceTest repeats a saved schedule")
	}
	dir := filepath.Join(t.TempDir(), "it's a folder")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	words := func(output, label string) []string {
		line := regexp.MustCompile(label + `: +(.*)`).FindStringSubmatch(output)
		if line == nil {
			t.Fatalf("no %q in:\n%s", label, output)
		}
		words, err := shell.Fields(line[1], nil)
		if err != nil {
			t.Fatal(err)
		}
		return words
	}
	first, _ := runScenario(t, "capacity", dir, "-test.run=^TestScenario$/stepped", "-sluice.seed=5")
	command := words(first, "again") // go test -C DIR -run PATTERN FLAGS
	second, _ := runScenario(t, "capacity", command[3], append(command[6:], "-test.run="+command[5])...)

	var saved [2][]byte
	for i, output := range []string{first, second} {
		var err error
		if saved[i], err = os.ReadFile(words(output, "saved")[0]); err != nil {
			t.Fatal(err)
		}
	}
	if string(saved[0]) != string(saved[1]) {
		t.Errorf("first saved:\n%s\nand then:\n%s", saved[0], saved[1])
	}
	for h, err := range history.Read(strings.NewReader(string(saved[0])), "saved") {
		if err != nil {
			t.Fatal(err)
		}
		if report, err := linearizability.Check(t.Context(), h, linearizability.Options{}); err != nil || report.Verdict != linearizability.Illegal {
			t.Errorf("the saved history is %v (error: %v), want illegal", report.Verdict, err)
		}
	}
}
