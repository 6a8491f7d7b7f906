package script_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

func parse(t *testing.T, lines ...string) *history.History {
	t.Helper()
	hs, err := history.ReadAll(strings.NewReader(strings.Join(lines, "\n")), "")
	if err != nil {
		t.Fatal(err)
	}
	return hs[0]
}

const (
	makeQueue = `{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"]}}` + "\n" + `{"event":"return","id":1}`
	dequeue   = `{"event":"call","id":2,"op":"QueueDequeue","on":1}`
	early     = `{"event":"call","id":2,"op":"QueueDequeue","on":1,"cancelled":true}`
	enqueue   = `{"event":"call","id":3,"op":"QueueEnqueue","on":1,"inputs":[{"dtype":"int64","shape":[],"data":[7]}]}`
	enqueued  = `{"event":"return","id":3}`
	got7      = `{"event":"return","id":2,"outputs":[{"dtype":"int64","shape":[],"data":[7]}]}`
	got8      = `{"event":"return","id":2,"outputs":[{"dtype":"int64","shape":[],"data":[8]}]}`
	idle      = `{"event":"idle"}`
)

func failure(code, message string) string {
	return `{"event":"return","id":2,"code":"` + code + `","message":"` + message + `"}`
}

func TestCompare(t *testing.T) {
	type lines = []string
	const same = -1
	for _, test := range []struct {
		name      string
		got, want lines
		event     int // of got, not counting the two that make the queue
	}{
		{"returns in another order", lines{dequeue, idle, enqueue, enqueued, got7}, lines{dequeue, idle, enqueue, got7, enqueued}, same},
		{"another value", lines{dequeue, idle, enqueue, enqueued, got8}, lines{dequeue, idle, enqueue, got7, enqueued}, 4},
		{"a lost wake-up", lines{dequeue, idle, enqueue, enqueued, idle}, lines{dequeue, idle, enqueue, got7, enqueued}, 4},
		{"a recording that wakes after its idle", lines{dequeue, idle, enqueue, enqueued, got7}, lines{dequeue, idle, enqueue, enqueued, idle, got7}, 4},
		{"a return too soon", lines{dequeue, got7, enqueue, enqueued}, lines{dequeue, idle, enqueue, got7, enqueued}, 1},
		{"a return where the recording ends parked", lines{dequeue, got7}, lines{dequeue, idle}, 1},
		{"a return where the recording is cut short", lines{dequeue, got7}, lines{dequeue}, same},
		{"another text", lines{dequeue, failure("OUT_OF_RANGE", "a")}, lines{dequeue, failure("OUT_OF_RANGE", "b")}, 1},
		{"a name for a private queue", lines{dequeue, failure("CANCELLED", "Queue '_1' is closed.")}, lines{dequeue, failure("CANCELLED", "Queue '' is closed.")}, same},
		{"another text on a private queue", lines{dequeue, failure("CANCELLED", "Queue '' is shut.")}, lines{dequeue, failure("CANCELLED", "Queue '' is closed.")}, 1},
		{"no text recorded", lines{dequeue, failure("ABORTED", "a")}, lines{dequeue, failure("ABORTED", "")}, same},
		{"an error in its own words", lines{dequeue, failure("INVALID_ARGUMENT", "a")}, lines{dequeue, failure("INVALID_ARGUMENT", "b")}, same},
		{"another text of an early cancel", lines{early, failure("CANCELLED", "")}, lines{early, failure("CANCELLED", "Dequeue operation was cancelled")}, same},
		{"no text of an early cancel", lines{early, failure("CANCELLED", "oops")}, lines{early, failure("CANCELLED", "")}, 1},
	} {
		got, want := parse(t, append(lines{makeQueue}, test.got...)...), parse(t, append(lines{makeQueue}, test.want...)...)
		event := same
		if d := script.Compare(got, want, true); d != nil {
			event = d.Event - 2
		}
		if event != test.event {
			t.Errorf("%s: the difference is at event %d, want %d", test.name, event, test.event)
		}
	}
	if d := script.Compare(parse(t, makeQueue, dequeue, failure("CANCELLED", "a")), parse(t, makeQueue, dequeue, failure("CANCELLED", "b")), false); d != nil {
		t.Errorf("texts are compared without being asked for: %+v", d)
	}
}

func TestAlignPointsIntoTheRecording(t *testing.T) {
	want := parse(t, "", "", makeQueue, dequeue, idle, "", enqueue, got7, enqueued)
	got := parse(t, makeQueue, dequeue, idle, enqueue, enqueued, idle)
	script.Align(got, want)
	var lines []int
	for i := range got.Events {
		lines = append(lines, got.Line(i))
	}
	if want := []int{3, 4, 5, 6, 8, 10, 10}; !slices.Equal(lines, want) {
		t.Errorf("lines = %v, want %v", lines, want)
	}
}

func TestStepsOnAFailedResourceAreDropped(t *testing.T) {
	h := script.Expect(script.Script{Bursts: []script.Burst{
		{{Call: spec.Call{ID: 1, Op: spec.FIFOQueue}}}, // has no components
		{{Call: spec.Call{ID: 2, Op: spec.QueueSize, On: 1}}},
		{{Cancel: 2}},
	}})
	if err := h.Validate(); err != nil || len(h.Events) != 2 {
		t.Errorf("the history has %d events and the error %v, want 2 and none", len(h.Events), err)
	}
}

func reaches(situation workload.Situation) func(*history.History) bool {
	return func(h *history.History) bool { return slices.Contains(workload.Situations(h), situation) }
}

func TestShrinkFindsTheLeastScript(t *testing.T) {
	for _, test := range []struct {
		family    workload.Family
		situation workload.Situation
		calls     int
	}{
		{workload.FIFO, workload.CancelPartFilled, 3},
		{workload.FIFO, workload.CloseBehindEnqueue, 3},
		{workload.Shuffle, workload.PutBackPastCapacity, 5},
		{workload.Datasets, workload.Restore, 4},
	} {
		fails := func(s script.Script) bool { return reaches(test.situation)(script.Expect(s)) }
		for seed, found := uint64(0), 0; found < 5; seed++ {
			s := workload.Config{Family: test.family}.Generate(rand.New(rand.NewPCG(seed, 0)).IntN, workload.Style{Racing: true})
			if !fails(s) {
				continue
			}
			found++
			if s = script.Shrink(s, fails, func() bool { return false }); !fails(s) || !s.Stepped() || s.Calls() > test.calls {
				t.Errorf("%s, seed %d: shrunk to %d calls, want at most %d in a stepped script that still fails", test.situation, seed, s.Calls(), test.calls)
			}
		}
	}
}

func TestShrinkNeverShufflesAllOfAnEndlessInput(t *testing.T) {
	s := script.Script{Bursts: []script.Burst{
		{{Call: spec.Call{ID: 1, Op: spec.RandomDataset, Attrs: spec.Attrs{Seed: 1}}}},
		{{Call: spec.Call{ID: 2, Op: spec.TakeDataset, On: 1, Attrs: spec.Attrs{Count: 1}}}},
		{{Call: spec.Call{ID: 3, Op: spec.ShuffleDataset, On: 2, Attrs: spec.Attrs{Seed: 1, BufferSize: -2}}}},
	}}
	shuffles := func(s script.Script) bool {
		return slices.ContainsFunc(s.Steps(), func(step script.Step) bool { return step.Call.Op == spec.ShuffleDataset })
	}
	if got := script.Shrink(s, shuffles, func() bool { return false }).Calls(); got != 3 {
		t.Errorf("shrunk to %d calls, want all 3", got)
	}
}
