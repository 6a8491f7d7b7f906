package conformance_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec"
)

// The examples.
func TestPipe(t *testing.T)       { checkPipe(t) }
func TestBatchQueue(t *testing.T) { checkBatchQueue(t) }
func FuzzPipe(f *testing.F)       { fuzzPipe(f) }
func FuzzCounters(f *testing.F)   { fuzzCounters(f) }

// TestImpl is the default suite. CI runs it in full under sluice test, which makes go test's
// run too. By itself, go test runs a fifth.
func TestImpl(t *testing.T) {
	if runs := flag.Lookup("sluice.runs").Value; !schedule.Enabled() && runs.String() == "0" {
		runs.Set("100")
		defer runs.Set("0")
	}
	checkImpl(t)
}

// goTest runs a few histories of a test in a child process, since only go test can supply a
// *testing.T. It prints the verdict, or all the output unless that is a pass.
func goTest(pattern string) {
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	output, err := exec.Command(self, "-test.v", "-test.run=^"+pattern, "-sluice.runs=5").CombinedOutput()
	if verdict := regexp.MustCompile(`(?m)^--- PASS: \w+`).Find(output); err == nil && verdict != nil {
		output = verdict
	}
	fmt.Printf("%s\n", output)
}

// few is enough where the point is not the size of the run.
var few = conformance.Options{Runs: 20}

func TestDialectTF0(t *testing.T) {
	conformance.TestBatchQueue(t, newBatchQueue, conformance.Rules{Dialect: spec.TF0, Atomic: true, Messages: true}, few)
}

func TestCorrectDesignsPass(t *testing.T) {
	for name, suite := range map[string]conformance.Suite{
		"channel, promising least": conformance.QueueSuite(chanQueue(None), promises{Order: conformance.Unordered, CloseDropsItems: true}),
		"semaphores":               conformance.QueueSuite(semaphoreQueue(smallest), promises{Order: conformance.Priority}),
		"stack":                    conformance.QueueSuite(semaphoreQueue(newest), promises{Order: conformance.Unordered, Capacities: []int{4}}),
		"pump":                     conformance.QueueSuite(pumpQueue, promises{Unbounded: true, Fair: true, CloseDropsItems: true}),
		"polling":                  conformance.QueueSuite(pollingQueue, promises{StrictCancel: true}),
		"close keeps puts":         conformance.QueueSuite(gracefulQueue(false), promises{OnClose: conformance.CloseKeepsPuts, StrictClose: true, Fair: true, Rendezvous: true}),
		"close awaits puts":        conformance.QueueSuite(gracefulQueue(true), promises{OnClose: conformance.CloseAwaitsPuts, StrictClose: true, Fair: true, Rendezvous: true}),
	} {
		t.Run(name, func(t *testing.T) { wantPass(t, suite.Run(t, "", conformance.Options{Runs: *histories / 2})) })
	}
}

// wantFailure checks that the suite failed, and that its report has the words.
func wantFailure(t *testing.T, o conformance.Outcome, words string) {
	t.Helper()
	if o.Shrink == nil {
		t.Fatalf("%d legal histories and the error %v, want a failure", o.Legal, o.Err)
	}
	if _, report := o.Shrink(); !strings.Contains(report, words) {
		t.Errorf("the report lacks %q:\n%s", words, report)
	}
}

func TestBrokenPromisesFail(t *testing.T) {
	channel := chanQueue(None)
	for _, c := range []struct {
		name     string
		queue    func(int) conformance.Queue
		promises promises
		rule     string
	}{
		{"FIFO", semaphoreQueue(smallest), promises{}, "the oldest element"},
		{"Priority", channel, promises{Order: conformance.Priority}, "the smallest element"},
		{"Fair", pollingQueue, promises{Fair: true}, "promises Fair"},
		{"bounded", pumpQueue, promises{CloseDropsItems: true}, "at most its capacity"},
		{"Unbounded", channel, promises{Unbounded: true}, "Put does not wait"},
		{"Rendezvous", condQueue(None), promises{Rendezvous: true}, "that both wait meet"},
		{"StrictCancel", channel, promises{StrictCancel: true}, "promises StrictCancel"},
		{"CloseFailsPuts", gracefulQueue(false), promises{}, "does not wait on a closed queue"},
		{"CloseKeepsPuts", channel, promises{OnClose: conformance.CloseKeepsPuts}, "lets parked Puts finish"},
		{"CloseAwaitsPuts", gracefulQueue(false), promises{OnClose: conformance.CloseAwaitsPuts}, "Close waits for parked Puts"},
		{"Close does not wait", gracefulQueue(true), promises{OnClose: conformance.CloseKeepsPuts}, "Close does not wait"},
		{"Close keeps items", pumpQueue, promises{Unbounded: true}, "gives up its elements"},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantFailure(t, conformance.QueueSuite(c.queue, c.promises).Run(t, "", conformance.Options{}), c.rule)
		})
	}
}

func TestAnyOrder(t *testing.T) {
	rules := conformance.Rules{AnyOrder: true}
	wantPass(t, conformance.BatchSuite(batchQueue(StableTies), rules).Run(t, "Priority|edges", few))
	wantPass(t, conformance.BatchSuite(batchQueue(ShuffleShifts), rules).Run(t, "Shuffle|edges", few))
	otherSamples := func(d spec.Dialect) spec.Subject {
		subject := newImpl(d)
		return subjectFunc(func(ctx context.Context, call spec.Call) spec.Result {
			call.Attrs.Seed, call.Attrs.Seed2 = call.Attrs.Seed2, call.Attrs.Seed
			return subject.Do(ctx, call)
		})
	}
	wantFailure(t, conformance.SubjectSuite(otherSamples, conformance.Rules{}).Run(t, "stepped/datasets", few), "rule:")
	wantPass(t, conformance.SubjectSuite(otherSamples, rules).Run(t, "/datasets|random", few))
	wantFailure(t, conformance.BatchSuite(batchQueue(PutBackAtWrongEnd), rules).Run(t, "stepped/FIFO", conformance.Options{}), "rule:")
}

func TestMessages(t *testing.T) {
	// The planted queue's errors have the right codes, and no text.
	suite := conformance.BatchSuite(batchQueue(None), conformance.Rules{Messages: true})
	wantFailure(t, suite.Run(t, "stepped/FIFO", few), "another message")
	wantFailure(t, suite.Run(t, "vectors", few), "another message")
}

func TestOutsideBubbles(t *testing.T) {
	// In a bubble, a call that waits on a channel from outside is never parked.
	never := make(chan struct{})
	shared := func(fault Fault) conformance.Suite {
		return conformance.QueueSuite(func(capacity int) conformance.Queue {
			q := condQueue(fault)(capacity)
			get := q.Get
			q.Get = func(ctx context.Context) (v int, err error) {
				done := make(chan struct{})
				go func() {
					defer close(done)
					v, err = get(ctx)
				}()
				select {
				case <-never:
				case <-done:
				}
				return v, err
			}
			return q
		}, condPromises)
	}
	t.Run("correct", func(t *testing.T) {
		wantPass(t, shared(None).Run(t, "", conformance.Options{NoBubble: true, Runs: 5}))
	})
	t.Run("opaque", func(t *testing.T) {
		wantPass(t, shared(None).Run(t, "", conformance.Options{Opaque: true, Runs: 2}))
		wantPass(t, inBatch(None).Run(t, "/FIFO", conformance.Options{Opaque: true, Runs: 2}))
	})
	t.Run("lost wake-up", func(t *testing.T) {
		wantFailure(t, shared(CondGetWakesNobody).Run(t, "stepped", conformance.Options{NoBubble: true}), "is still parked")
	})
}

func TestMissingOpsAreSkipped(t *testing.T) {
	fifoOnly := func(c conformance.BatchConfig) conformance.BatchQueue {
		if c.Kind != spec.FIFOQueue {
			return conformance.BatchQueue{}
		}
		q := newBatchQueue(c)
		q.DequeueUpTo, q.Close = nil, nil
		return q
	}
	noRestore := slices.DeleteFunc(spec.Ops(), func(op spec.Op) bool { return op == spec.DeserializeIterator || op == spec.Variable })
	for _, c := range []struct {
		suite   conformance.Suite
		pattern string
		want    []string
	}{
		{conformance.QueueSuite(pollingQueue, conformance.Promises{}), "", []string{"missing/Close", "missing/Len"}},
		{conformance.BatchSuite(fifoOnly, conformance.Rules{}), "", []string{
			"missing/QueueDequeueUpTo", "missing/QueueClose",
			"stepped/RandomShuffleQueue", "stepped/PriorityQueue", "racing/RandomShuffleQueue", "racing/PriorityQueue",
		}},
		{conformance.SubjectSuite(newImpl, conformance.Rules{Ops: noRestore}), "missing|counters|/datasets", []string{
			"missing/DeserializeIterator", "missing/Variable", "stepped/counters", "racing/counters",
		}},
	} {
		o := c.suite.Run(t, c.pattern, few)
		wantPass(t, o)
		if diff := cmp.Diff(c.want, o.Skipped); diff != "" {
			t.Errorf("skipped subtests (-want +got):\n%s", diff)
		}
	}
}

func TestOneRun(t *testing.T) {
	for seed := range uint64(5) {
		wantPass(t, inSeam(None).Run(t, "stepped/optionals", conformance.Options{Seed: seed + 1, Runs: 1}))
	}
}

func TestSeedPicksTheScripts(t *testing.T) {
	calls := func(seed uint64) (all []spec.Op) {
		record := func(d spec.Dialect) spec.Subject {
			subject := newImpl(d)
			return subjectFunc(func(ctx context.Context, call spec.Call) spec.Result {
				all = append(all, call.Op) // counters never park, so stepped calls never overlap
				return subject.Do(ctx, call)
			})
		}
		wantPass(t, conformance.SubjectSuite(record, conformance.Rules{}).Run(t, "stepped/counters", conformance.Options{Seed: seed, Runs: 5}))
		return all
	}
	if first := calls(1); !slices.Equal(first, calls(1)) || slices.Equal(first, calls(2)) {
		t.Error("want the same calls for the same seed, and others for another")
	}
}

type subjectFunc func(context.Context, spec.Call) spec.Result

func (f subjectFunc) Do(ctx context.Context, call spec.Call) spec.Result { return f(ctx, call) }

func TestBadSetUp(t *testing.T) {
	channel := chanQueue(None)
	for want, suite := range map[string]conformance.Suite{
		"needs both Put and Get":       conformance.QueueSuite(func(int) conformance.Queue { return conformance.Queue{} }, promises{}),
		"panicked: no queue today":     conformance.QueueSuite(func(int) conformance.Queue { panic("no queue today") }, promises{}),
		"unknown Order 3":              conformance.QueueSuite(channel, promises{Order: 3}),
		"unknown OnClose -1":           conformance.QueueSuite(channel, promises{OnClose: -1}),
		"cannot be a Rendezvous":       conformance.QueueSuite(channel, promises{Rendezvous: true, Unbounded: true}),
		"capacity -1 is negative":      conformance.QueueSuite(channel, promises{Capacities: []int{-1}}),
		"needs the promise Rendezvous": conformance.QueueSuite(channel, promises{Capacities: []int{0}}),
		"unknown Dialect 7":            conformance.BatchSuite(newBatchQueue, conformance.Rules{Dialect: 7}),
		`unknown op "Dequeue"`:         conformance.SubjectSuite(newImpl, conformance.Rules{Ops: []spec.Op{"Dequeue"}}),
	} {
		if err := suite.Run(t, "", few).Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
	if inChan(None).Run(t, "", conformance.Options{Timeout: -time.Second}).Err == nil {
		t.Error("a negative timeout was accepted")
	}
}
