package runner_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

type subjectFunc func(context.Context, spec.Call) spec.Result

func (f subjectFunc) Do(ctx context.Context, c spec.Call) spec.Result { return f(ctx, c) }

// around returns a maker of correct subjects whose calls go through wrap.
func around(wrap func(ctx context.Context, c spec.Call, do subjectFunc) spec.Result) func(spec.Dialect) spec.Subject {
	return func(d spec.Dialect) spec.Subject {
		inner := impl.New(impl.Config{Dialect: d})
		return subjectFunc(func(ctx context.Context, c spec.Call) spec.Result { return wrap(ctx, c, inner.Do) })
	}
}

// before is around for a subject that first does something else.
func before(f func(spec.Call)) func(spec.Dialect) spec.Subject {
	return around(func(ctx context.Context, c spec.Call, do subjectFunc) spec.Result { f(c); return do(ctx, c) })
}

func queueScript(seed uint64) script.Script {
	return workload.Config{Family: workload.FIFO}.Generate(rand.New(rand.NewPCG(seed, 0)).IntN, workload.Style{})
}

// parkedDequeue makes a queue and leaves a dequeue parked on it.
var parkedDequeue = script.Script{Bursts: []script.Burst{
	{{Call: spec.Call{ID: 1, Op: spec.FIFOQueue, Attrs: spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, Capacity: 1}}}},
	{{Call: spec.Call{ID: 2, Op: spec.QueueDequeue, On: 1}}},
}}

func kinds(h *history.History) string {
	var names []string
	for _, e := range h.Events {
		names = append(names, e.Kind.String())
	}
	return strings.Join(names, " ")
}

func TestIdleIsExactWhateverTheSubjectDoesFirst(t *testing.T) {
	// An older goroutine, which the runner cannot know to be the subject's.
	jobs := make(chan func())
	defer close(jobs)
	go func() {
		for job := range jobs {
			job()
		}
	}()
	dawdle := func() {
		for range 200 {
			runtime.Gosched()
		}
	}
	for name, first := range map[string]func(spec.Call){
		"nothing": func(spec.Call) {},
		"dawdles": func(spec.Call) { dawdle() },
		"collects garbage": func(c spec.Call) {
			if c.ID%8 == 0 {
				runtime.GC()
			}
		},
		"waits for an older goroutine": func(spec.Call) {
			done := make(chan struct{})
			jobs <- func() { dawdle(); close(done) }
			<-done
		},
	} {
		for seed := range uint64(20) {
			s := queueScript(seed)
			record, err := (runner.Local{New: before(first)}).Run(t.Context(), s, runner.Options{})
			if err != nil || record.Fault != nil {
				t.Fatalf("%s, seed %d: %v", name, seed, err)
			}
			if d := script.Compare(record.History, script.Expect(s), true); d != nil || !record.History.Stepped() {
				t.Fatalf("%s, seed %d: the run is not the model's: %+v", name, seed, d)
			}
		}
	}
}

func TestCountOfParkedCallsGivesExactIdles(t *testing.T) {
	l := runner.Local{
		New:    func(d spec.Dialect) spec.Subject { return impl.New(impl.Config{Dialect: d}) },
		Parked: func(s spec.Subject) int { return s.(*impl.Resources).Parked() },
	}
	for seed := range uint64(100) {
		s := queueScript(seed)
		record, err := l.Run(t.Context(), s, runner.Options{})
		if err != nil || record.Fault != nil {
			t.Fatalf("seed %d: %v, %v", seed, err, record.Fault)
		}
		if d := script.Compare(record.History, script.Expect(s), true); d != nil || !record.History.Stepped() {
			t.Fatalf("seed %d: the run is not the model's: %+v", seed, d)
		}
	}
}

func TestIdleIsNotRecordedWhenThereIsNoTelling(t *testing.T) {
	polls := around(func(ctx context.Context, c spec.Call, do subjectFunc) spec.Result {
		for c.Op == spec.QueueDequeue && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		return do(ctx, c)
	})
	slowTimer := before(func(spec.Call) { <-time.After(10 * time.Millisecond) })
	for name, l := range map[string]runner.Local{"sleeps": {New: polls}, "opaque": {New: slowTimer, Opaque: true}} {
		record, err := l.Run(t.Context(), parkedDequeue, runner.Options{})
		if err != nil || record.Fault != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, want := kinds(record.History), "call return call cancel return"; got != want {
			t.Errorf("%s: the events are %q, want %q", name, got, want)
		}
	}
}

func TestRunWithAShortWaitSaysSo(t *testing.T) {
	for quiet, want := range map[time.Duration]bool{time.Second: true, time.Minute: false} {
		synctest.Test(t, func(t *testing.T) {
			l := runner.Local{New: before(func(spec.Call) {}), Wait: synctest.Wait}
			record, err := l.Run(t.Context(), parkedDequeue, runner.Options{Patience: time.Minute, QuietTime: quiet})
			if err != nil || record.ShortWait != want {
				t.Errorf("with a quiet time of %v, ShortWait = %v and the error is %v; want %v", quiet, record.ShortWait, err, want)
			}
		})
	}
}

func TestParkedCallsAreReleased(t *testing.T) {
	deaf := around(func(ctx context.Context, c spec.Call, do subjectFunc) spec.Result {
		return do(context.WithoutCancel(ctx), c)
	})
	// The bubble fails the test if a goroutine is left.
	synctest.Test(t, func(t *testing.T) {
		for _, newSubject := range []func(spec.Dialect) spec.Subject{before(func(spec.Call) {}), deaf} {
			record, err := (runner.Local{New: newSubject, Wait: synctest.Wait}).Run(t.Context(), parkedDequeue, runner.Options{})
			if err != nil || record.Fault != nil {
				t.Fatal(err, record.Fault)
			}
			if got, want := kinds(record.History), "call return call idle"; got != want {
				t.Errorf("the events are %q, want %q", got, want)
			}
		}
	})
}

func TestPanicIsReportedWithTheHistorySoFar(t *testing.T) {
	for want, fault := range map[string]func(){
		`call 2 (QueueDequeue) panicked: a\x1bb`:                      func() { panic("a\x1bb") },
		"call 2 (QueueDequeue) ended its goroutine without returning": runtime.Goexit,
	} {
		record, err := runner.Local{New: before(func(c spec.Call) {
			if c.ID == 2 {
				fault()
			}
		})}.Run(t.Context(), parkedDequeue, runner.Options{})
		if f := record.Fault; f == nil || f.Kind != runner.Panic || f.What != want || !strings.Contains(f.Stacks(), "runner_test.go") {
			t.Errorf("Run = %v, %v; want %s and its stack", f, err, want)
		}
		if got := kinds(record.History); got != "call return call" {
			t.Errorf("the events are %q", got)
		}
	}
}

func TestHangIsReportedWithItsStack(t *testing.T) {
	var stop atomic.Bool
	defer stop.Store(true)
	spins := before(func(c spec.Call) {
		for c.ID == 1 && !stop.Load() {
			runtime.Gosched()
		}
	})
	record, err := runner.Local{New: spins, Timeout: 300 * time.Millisecond}.Run(t.Context(), parkedDequeue, runner.Options{})
	if f := record.Fault; f == nil || f.Kind != runner.Hang || f.Call != 1 || !strings.Contains(f.Stacks(), "runner_test.go") {
		t.Errorf("Run = %v, %v; want a hang of call 1 and its stack", f, err)
	}
}

func TestClientsOfABurstAreInFlightTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meeting := make(chan struct{})
		meet := before(func(c spec.Call) {
			if c.ID < 3 {
				select {
				case meeting <- struct{}{}:
				case <-meeting:
				}
			}
		})
		none := func(client int, id spec.ID) script.Step {
			return script.Step{Client: client, Call: spec.Call{ID: id, Op: spec.OptionalNone}}
		}
		s := script.Script{Bursts: []script.Burst{{none(1, 1), none(2, 2), none(1, 3)}}}
		record, err := (runner.Local{New: meet, Wait: synctest.Wait}).Run(t.Context(), s, runner.Options{})
		if err != nil || record.Fault != nil {
			t.Fatal(err, record.Fault)
		}
		events := record.History.Events
		at := func(k history.Kind, id spec.ID) int {
			return slices.IndexFunc(events, func(e history.Event) bool { return e.Kind == k && e.ID == id })
		}
		if len(events) != 6 || at(history.Call, 3) < at(history.Return, 1) {
			t.Errorf("want three returns, with call 3 after call 1: %+v", events)
		}
	})
}
