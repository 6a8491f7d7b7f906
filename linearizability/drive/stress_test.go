package drive_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// stress runs in a bubble.
func stress(t *testing.T, local drive.LocalConfig, cfg drive.StressConfig) (sum drive.Summary) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		local.Wait = synctest.Wait
		var err error
		if sum, err = drive.Stress(t.Context(), drive.Local(local), cfg); err != nil {
			t.Fatal(err)
		}
	})
	return sum
}

func calls(h *history.History) (ops []spec.Op) {
	for _, e := range h.Events {
		if e.Kind == history.Call {
			ops = append(ops, e.Call.Op)
		}
	}
	return ops
}

func explain(f *drive.Failure) string {
	var b strings.Builder
	if err := linearizability.WriteText(&b, f.History, f.Report); err != nil {
		return err.Error()
	}
	return b.String()
}

func TestCorrectSubjectsPassAndReachTheRaces(t *testing.T) {
	for name, newSubject := range map[string]func(spec.Dialect) spec.Subject{"model": drive.NewModel, "impl": newImpl} {
		// Outside a bubble, so that it is snapshots that find each idle.
		sum, err := drive.Stress(t.Context(), drive.Local(drive.LocalConfig{New: newSubject}), drive.StressConfig{Seed: 1, Histories: 400, Atomic: true})
		if sum.Failure != nil {
			t.Fatalf("%s:\n%s", name, explain(sum.Failure))
		}
		if err != nil || sum.Histories != 400 || sum.Racing < 200 || sum.Undecided > 0 {
			t.Errorf("%s: Stress = %+v, %v", name, sum, err)
		}
		// The first steps of a burst overlap whatever the scheduler does.
		for _, race := range []string{
			"cancel racing completion", "close racing an enqueue", "constructors racing for a name",
			"reads racing on one iterator", "read racing a save or restore", "calls racing on one counter",
		} {
			if sum.Situations[race] == 0 {
				t.Errorf("%s: no history reached %q", name, race)
			}
		}
	}
}

func TestAnotherGeneratorPassesOnlyInAnyOrder(t *testing.T) {
	cfg := drive.StressConfig{Histories: 100, Ops: []spec.Op{spec.RandomShuffleQueue}}
	if sum := stress(t, drive.LocalConfig{New: otherGenerator}, cfg); sum.Failure == nil {
		t.Error("it passes as TensorFlow's")
	}
	cfg.AnyOrder = true
	if sum := stress(t, drive.LocalConfig{New: otherGenerator}, cfg); sum.Failure != nil {
		t.Error(explain(sum.Failure))
	}
}

// Which failure comes first is up to Go's scheduler, so the fault must have only one
// smallest form. A parked enqueue has two, as it may or may not need another before it.
func TestFailureThatNeedsNoRaceIsShrunkToSteps(t *testing.T) {
	deaf := drive.LocalConfig{New: deafTo(spec.QueueDequeue)}
	for seed := range uint64(5) {
		f := stress(t, deaf, drive.StressConfig{Seed: seed, Histories: 1000}).Failure
		if f == nil || f.Want == nil {
			t.Fatalf("seed %d: the failure is %+v, want a stepped one", seed, f)
		}
		if !f.History.Stepped() || len(calls(f.History)) != 2 {
			t.Errorf("seed %d: want a queue and one call:\n%s", seed, explain(f))
		}
		if o := replay(t, deaf, f.Want, drive.ReplayOptions{}); o.Verdict != drive.Fail {
			t.Errorf("seed %d: its replay gives %v", seed, o.Verdict)
		}
		if o := replay(t, drive.LocalConfig{New: newImpl}, f.Want, drive.ReplayOptions{}); o.Verdict != drive.Pass {
			t.Errorf("seed %d: its replay on a correct subject gives %v: %s", seed, o.Verdict, o.Reason)
		}
	}
}

func TestFailureThatNeedsARaceKeepsIt(t *testing.T) {
	notReentrant := altered(func(model do) do {
		var inside atomic.Int32
		return func(ctx context.Context, c spec.Call) spec.Result {
			defer inside.Add(-1)
			if inside.Add(1) > 1 {
				return spec.Result{Code: status.Internal}
			}
			for range 100 {
				runtime.Gosched()
			}
			return model(ctx, c)
		}
	})
	f := stress(t, drive.LocalConfig{New: notReentrant}, drive.StressConfig{Histories: 1000, Ops: []spec.Op{spec.ObtainNext}}).Failure
	if f == nil {
		t.Fatal("the bug was not found")
	}
	if f.Want != nil || f.History.Stepped() || len(calls(f.History)) > 5 {
		t.Errorf("want a few calls that race, and nothing to replay:\n%s", explain(f))
	}
}

func TestPanicIsShrunk(t *testing.T) {
	f := stress(t, drive.LocalConfig{New: panics}, drive.StressConfig{Histories: 100}).Failure
	if f == nil || len(calls(f.History)) != 2 || !strings.Contains(explain(f), "panicked: boom") || !strings.Contains(f.Report.Violation.Stack, "replay_test.go") {
		t.Errorf("the failure is %+v, want two calls, the panic and its stack", f)
	}
}

func TestOpsAreCompletedAndKeptTo(t *testing.T) {
	type ops = []spec.Op
	for _, test := range []struct{ supported, asked, want ops }{
		{nil, ops{spec.ObtainNext}, ops{spec.ObtainNext, spec.Variable}},
		{nil, ops{spec.Variable}, ops{spec.ObtainNext, spec.ReadVariable, spec.Variable}},
		{nil, ops{spec.FIFOQueue, spec.QueueEnqueue, spec.QueueDequeue}, ops{spec.FIFOQueue, spec.QueueDequeue, spec.QueueEnqueue}},
		{ops{spec.FIFOQueue, spec.QueueEnqueue, spec.QueueDequeue, spec.AddN}, ops{spec.FIFOQueue}, ops{spec.FIFOQueue, spec.QueueDequeue, spec.QueueEnqueue}},
		{nil, ops{spec.RandomDataset, spec.IteratorGetNext}, ops{spec.IteratorGetNext, spec.MakeIterator, spec.RandomDataset}},
	} {
		var mu sync.Mutex
		var used ops
		spy := altered(func(model do) do {
			return func(ctx context.Context, c spec.Call) spec.Result {
				mu.Lock()
				used = append(used, c.Op)
				mu.Unlock()
				return model(ctx, c)
			}
		})
		stress(t, drive.LocalConfig{New: spy, Ops: test.supported}, drive.StressConfig{Histories: 20, Ops: test.asked})
		if slices.Sort(used); !slices.Equal(slices.Compact(used), test.want) {
			t.Errorf("asked for %v: used %v, want %v", test.asked, slices.Compact(used), test.want)
		}
	}
}

func TestNothingToRun(t *testing.T) {
	target := drive.Local(drive.LocalConfig{New: drive.NewModel, Ops: []spec.Op{spec.AddN}, Dialects: []spec.Dialect{spec.TF2}})
	for _, cfg := range []drive.StressConfig{{Ops: []spec.Op{spec.FIFOQueue}}, {Dialects: []spec.Dialect{spec.TF0}}} {
		if _, err := drive.Stress(t.Context(), target, cfg); !errors.Is(err, drive.ErrNothingToRun) {
			t.Errorf("%+v: Stress = %v, want ErrNothingToRun", cfg, err)
		}
	}
}

func TestEndOfContextGivesTheSummarySoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sum, err := drive.Stress(ctx, drive.Local(drive.LocalConfig{New: newImpl}), drive.StressConfig{Progress: func(s drive.Summary) {
		if s.Histories == 7 {
			cancel()
		}
	}})
	if err != nil || sum.Histories != 7 || sum.Failure != nil {
		t.Errorf("Stress = %+v, %v; want 7 histories and no error", sum, err)
	}
}

func TestQueueWithoutASubjectIsAnError(t *testing.T) {
	target := drive.Local(drive.LocalConfig{Ops: []spec.Op{"New", "Put", "Get"}})
	if _, err := drive.Stress(t.Context(), target, drive.StressConfig{Histories: 1}); err == nil || !strings.Contains(err.Error(), "New is nil") {
		t.Errorf("Stress = %v, want an error that says New is nil", err)
	}
}
