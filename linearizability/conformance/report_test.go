package conformance_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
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

func leakyQueue(options conformance.Options, withStop bool) func(*testing.T) {
	return func(t *testing.T) {
		conformance.TestQueue(t, func(capacity int) conformance.Queue {
			q := chanQueue(None)(capacity)
			if forever := func() { <-make(chan int) }; withStop {
				q.Stop = func() { go forever() }
			} else {
				go forever()
			}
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
		leakyQueue(few, true),
		[]string{"leaves a goroutine behind", "leakyQueue", "Options.AllowLeaks"},
	},
	"leak that is allowed": {
		leakyQueue(conformance.Options{Runs: few.Runs, AllowLeaks: true}, true),
		[]string{"PASS", "leakyQueue"},
	},
	"leak of a queue with no Stop": {
		leakyQueue(few, false),
		[]string{"PASS", "which Options.FailOnLeak would make a failure", "leakyQueue"},
	},
	"leak of a queue with no Stop that must not": {
		leakyQueue(conformance.Options{FailOnLeak: true}, false),
		[]string{"leaves a goroutine behind", "leakyQueue"},
	},
	"glue that waits on t.Context": {
		func(t *testing.T) {
			conformance.TestQueue(t, func(capacity int) conformance.Queue {
				go func() { <-t.Context().Done() }()
				return chanQueue(None)(capacity)
			}, conformance.Promises{}, impatient)
		},
		[]string{"use its Stop"},
	},
	"old timers": {
		func(t *testing.T) { conformance.TestQueue(t, chanQueue(None), conformance.Promises{}, few) },
		[]string{"asynctimerchan"},
	},
	"crash in the subject's own goroutine": {
		withGet(few, func(*sync.Mutex) { go func() { panic("out of cheese") }() }),
		[]string{"out of cheese", "(seed 1, run "},
	},
	"crash in t.Cleanup": {
		func(t *testing.T) {
			conformance.TestQueue(t, func(capacity int) conformance.Queue {
				done := make(chan struct{})
				go func() { <-done }()
				t.Cleanup(func() { close(done) })
				return chanQueue(None)(capacity)
			}, conformance.Promises{}, few)
		},
		[]string{"give it a Stop"},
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
	} else if name == "old timers" {
		child.Env = append(child.Env, "GODEBUG=asynctimerchan=1")
	}
	text, err := child.CombinedOutput()
	if child.ProcessState == nil || child.ProcessState.ExitCode() > 1 && !strings.HasPrefix(name, "crash") {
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
			if name == "mutex" && schedule.Enabled() {
				scenario.want = []string{"is still parked", "waits in mu.Lock at report_test.go", "has not unlocked it"}
			} else if name == "panic with a lock held" && schedule.Enabled() {
				scenario.want = []string{"panicked: no hand-off"} // and nothing hangs
			}
			t.Parallel()
			dir := t.TempDir()
			output, passed := runScenario(t, name, dir, "-test.run=^TestScenario$")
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
			top, _ := os.ReadDir(dir)
			saved, _ := filepath.Glob(filepath.Join(dir, "testdata", "sluice", "TestScenario", "*"))
			unnamed := func(file string) bool {
				return !strings.Contains(output, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))+".jsonl")
			}
			if slices.ContainsFunc(saved, unnamed) || len(top) != min(strings.Count(output, "saved:"), 1) {
				t.Errorf("left %v and %v behind, want only the saved histories and schedules", top, saved)
			}
			if name == "panic" && strings.Contains(output, "hint:") {
				t.Error("no promise makes a panic legal, but there is a hint")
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
	if later, passed := runScenario(t, "capacity", dir, "-test.run=^TestScenario$/none"); passed || !strings.Contains(later, "want:") {
		t.Errorf("a later run does not try the saved failure first:\n%s", later)
	}

	var saved [2][]byte
	for i, output := 0, first; i < len(saved); i++ {
		if i > 0 {
			output, _ = runScenario(t, "capacity", command[3], append(command[6:], "-test.run="+command[5])...)
		}
		var err error
		saved[i], err = os.ReadFile(words(output, "saved")[0])
		if err = errors.Join(err, os.RemoveAll(filepath.Join(dir, "testdata"))); err != nil {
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
