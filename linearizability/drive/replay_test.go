package drive_test

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/vectors"
)

type do = func(context.Context, spec.Call) spec.Result

type subjectFunc do

func (f subjectFunc) Do(ctx context.Context, c spec.Call) spec.Result { return f(ctx, c) }

// altered returns a maker of subjects that are the model, as wrap alters it.
func altered(wrap func(model do) do) func(spec.Dialect) spec.Subject {
	return func(d spec.Dialect) spec.Subject { return subjectFunc(wrap(drive.NewModel(d).Do)) }
}

// deafTo never lets a call of the given op hear of a cancellation.
func deafTo(op spec.Op) func(spec.Dialect) spec.Subject {
	return altered(func(model do) do {
		return func(ctx context.Context, c spec.Call) spec.Result {
			if c.Op == op && ctx.Err() == nil {
				ctx = context.WithoutCancel(ctx)
			}
			return model(ctx, c)
		}
	})
}

// otherGenerator shuffles with a generator that is not TensorFlow's.
var otherGenerator = altered(func(model do) do {
	return func(ctx context.Context, c spec.Call) spec.Result {
		if c.Attrs.Seed != 0 || c.Attrs.Seed2 != 0 {
			c.Attrs.Seed2 ^= 1 << 40
		}
		return model(ctx, c)
	}
})

var panics = altered(func(model do) do {
	return func(ctx context.Context, c spec.Call) spec.Result {
		if c.Op == spec.QueueDequeue {
			panic("boom")
		}
		return model(ctx, c)
	}
})

// replay replays h in a bubble.
func replay(t *testing.T, cfg drive.LocalConfig, h *history.History, opts drive.ReplayOptions) (o drive.Outcome) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		cfg.Wait = synctest.Wait
		var err error
		if o, err = drive.Replay(t.Context(), drive.Local(cfg), h, opts); err != nil {
			t.Fatalf("%s: %v", h.Name, err)
		}
	})
	return o
}

func parse(t *testing.T, text string) *history.History {
	t.Helper()
	hs, err := history.ReadAll(strings.NewReader(text), "")
	if err != nil {
		t.Fatal(err)
	}
	return hs[0]
}

// The tests of cmd/sluice do the same for impl, outside a bubble.
func TestModelReplaysEveryVectorWithItsMessages(t *testing.T) {
	all, err := vectors.Stepped()
	if err != nil || len(all) < 1500 {
		t.Fatalf("there are %d vectors, and the error %v", len(all), err)
	}
	for _, h := range all {
		if o := replay(t, drive.LocalConfig{New: drive.NewModel}, h, drive.ReplayOptions{Messages: true}); o.Verdict != drive.Pass {
			t.Errorf("%s: %v: %s", h.Name, o.Verdict, o.Reason)
		}
	}
}

func TestAlteredRecordingsNeverPass(t *testing.T) {
	f, err := os.Open("../testdata/altered-stepped.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	all, err := history.ReadAll(f, f.Name())
	if err != nil {
		t.Fatal(err)
	}
	for _, h := range all {
		want := drive.Fail
		if !h.Stepped() {
			want = drive.Skipped
		}
		if o := replay(t, drive.LocalConfig{New: drive.NewModel}, h, drive.ReplayOptions{}); o.Verdict != want {
			t.Errorf("%s: %v, want %v", h.Name, o.Verdict, want)
		}
	}
}

const (
	cancelled = `{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"]}}
		{"event":"return","id":1}
		{"event":"call","id":2,"op":"QueueDequeue","on":1}
		{"event":"idle"}
		{"event":"cancel","id":2}
		`
	cancelTakesEffect = cancelled + `{"event":"return","id":2,"code":"CANCELLED","message":"Dequeue operation was cancelled"}`
	cancelIsLost      = cancelled + `{"event":"idle"}`
)

// shuffled is a history in which a shuffle queue gives 1 to 6 in the given order.
func shuffled(seed, order string) string {
	return `{"event":"call","id":1,"op":"RandomShuffleQueue","attrs":{"component_types":["int64"],"shapes":[[]],"seed":` + seed + `}}
		{"event":"return","id":1}
		{"event":"call","id":2,"op":"QueueEnqueueMany","on":1,"inputs":[{"dtype":"int64","shape":[6],"data":[1,2,3,4,5,6]}]}
		{"event":"return","id":2}
		{"event":"call","id":3,"op":"QueueDequeueMany","on":1,"attrs":{"n":6}}
		{"event":"return","id":3,"outputs":[{"dtype":"int64","shape":[6],"data":[` + order + `]}]}`
}

func TestReplayVerdicts(t *testing.T) {
	ownWords := altered(func(model do) do {
		return func(ctx context.Context, c spec.Call) spec.Result {
			r := model(ctx, c)
			if r.Code == status.Cancelled {
				r.Message = "stopped"
			}
			return r
		}
	})
	type (
		config  = drive.LocalConfig
		options = drive.ReplayOptions
	)
	model := config{New: drive.NewModel}
	const seed1Order = "5,2,1,6,3,4"
	for _, test := range []struct {
		name    string
		config  config
		history string
		options options
		verdict drive.Verdict
		line    int
		reason  string
	}{
		{"as recorded", model, cancelTakesEffect, options{}, drive.Pass, 0, ""},
		{"a lost cancel", config{New: deafTo(spec.QueueDequeue)}, cancelTakesEffect, options{}, drive.Fail, 6, "still parked"},
		{"a lost cancel, as recorded", config{New: deafTo(spec.QueueDequeue)}, cancelIsLost, options{}, drive.Fail, 6, "still parked"},
		{"a wrong recording", model, cancelIsLost, options{}, drive.Fail, 6, "differs from the recording"},
		{"a panic", config{New: panics}, cancelTakesEffect, options{}, drive.Fail, 3, "call 2 (QueueDequeue) panicked: boom"},
		{"own words", config{New: ownWords}, cancelTakesEffect, options{}, drive.Pass, 0, ""},
		{"own words, with messages", config{New: ownWords}, cancelTakesEffect, options{Messages: true}, drive.Fail, 6, "differs"},

		{"seeded", model, shuffled("1", seed1Order), options{}, drive.Pass, 0, ""},
		{"another generator", config{New: otherGenerator}, shuffled("1", seed1Order), options{}, drive.Fail, 6, ""},
		{"another generator, in any order", config{New: otherGenerator}, shuffled("1", seed1Order), options{AnyOrder: true}, drive.Pass, 0, ""},
		{"unseeded", model, shuffled("0", "1,2,3,4,5,6"), options{}, drive.Pass, 0, ""},
		{"unseeded, but illegal", model, shuffled("0", "1,1,3,4,5,6"), options{}, drive.Fail, 6, "differs from the recording"},

		{"a missing op", config{New: drive.NewModel, Ops: []spec.Op{spec.FIFOQueue}}, cancelTakesEffect, options{}, drive.Skipped, 0, "lacks QueueDequeue"},
		{"a missing dialect", config{New: drive.NewModel, Dialects: []spec.Dialect{spec.TF0}}, cancelTakesEffect, options{}, drive.Skipped, 0, "lacks dialect tf2"},
		{"a race", model, strings.Replace(cancelTakesEffect, `{"event":"idle"}`, "", 1), options{}, drive.Skipped, 0, "race"},
	} {
		o := replay(t, test.config, parse(t, test.history), test.options)
		line := 0
		if v := o.Report.Violation; v != nil {
			line = v.Line
		}
		if o.Verdict != test.verdict || line != test.line || !strings.Contains(o.Reason, test.reason) {
			t.Errorf("%s: %v at line %d (%s), want %v at line %d (%s)", test.name, o.Verdict, line, o.Reason, test.verdict, test.line, test.reason)
		}
	}
}

func TestSubjectOnATimerMustBeOpaque(t *testing.T) {
	slow := altered(func(model do) do {
		return func(ctx context.Context, c spec.Call) spec.Result {
			defer func() { <-time.After(50 * time.Millisecond) }()
			return model(ctx, c)
		}
	})
	h := parse(t, cancelTakesEffect)
	// A stall of this process can let a timer fire before it is seen, so the
	// advice is not certain to come at the first try.
	var err error
	for try := 0; try < 10 && err == nil; try++ {
		_, err = drive.Replay(t.Context(), drive.Local(drive.LocalConfig{New: slow}), h, drive.ReplayOptions{})
	}
	if err == nil || !strings.Contains(err.Error(), "declare it opaque") {
		t.Errorf("Replay gives the error %v, want advice to declare the subject opaque", err)
	}
	if o, err := drive.Replay(t.Context(), drive.Local(drive.LocalConfig{New: slow, Opaque: true}), h, drive.ReplayOptions{}); err != nil || o.Verdict != drive.Pass {
		t.Errorf("declared opaque: Replay = %v (%s), %v; want a pass", o.Verdict, o.Reason, err)
	}
}

func TestReplayErrors(t *testing.T) {
	h := parse(t, cancelTakesEffect)
	model := drive.Local(drive.LocalConfig{New: drive.NewModel})

	malformed := &history.History{Events: slices.Clone(h.Events[1:])}
	if _, err := drive.Replay(t.Context(), model, malformed, drive.ReplayOptions{}); !errors.As(err, new(*history.Error)) {
		t.Errorf("a malformed history gives %v", err)
	}
	if _, err := drive.Replay(t.Context(), drive.Local(drive.LocalConfig{}), h, drive.ReplayOptions{}); err == nil {
		t.Error("a config without New gives no error")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := drive.Replay(ended, model, h, drive.ReplayOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("an ended context gives %v", err)
	}
}

func TestSubjectOnATimerPassesInABubble(t *testing.T) {
	slow := altered(func(model do) do {
		return func(ctx context.Context, c spec.Call) spec.Result {
			<-time.After(time.Millisecond)
			return model(ctx, c)
		}
	})
	if o := replay(t, drive.LocalConfig{New: slow}, parse(t, cancelTakesEffect), drive.ReplayOptions{}); o.Verdict != drive.Pass {
		t.Errorf("Replay = %v (%s), want a pass", o.Verdict, o.Reason)
	}
	if sum := stress(t, drive.LocalConfig{New: slow}, drive.StressConfig{Histories: 30}); sum.Failure != nil {
		t.Error(explain(sum.Failure))
	}
}

type closer struct {
	spec.Subject
	open *int
}

func (c closer) Close() error { *c.open--; return nil }

func TestEachSubjectIsClosed(t *testing.T) {
	made, open := 0, 0
	cfg := drive.LocalConfig{New: func(d spec.Dialect) spec.Subject {
		made, open = made+1, open+1
		return closer{drive.NewModel(d), &open}
	}}
	stress(t, cfg, drive.StressConfig{Histories: 3})
	replay(t, cfg, parse(t, cancelTakesEffect), drive.ReplayOptions{})
	err := drive.Serve(t.Context(), strings.NewReader("{\"event\":\"begin\"}\n{\"event\":\"begin\"}"), io.Discard, cfg)
	if made != 6 || open != 0 || err != nil {
		t.Errorf("%d of %d subjects are left open (%v), want 0 of 6", open, made, err)
	}
}

func TestReplayRefusesANilHistory(t *testing.T) {
	target := drive.Local(drive.LocalConfig{New: drive.NewModel})
	if _, err := drive.Replay(t.Context(), target, nil, drive.ReplayOptions{}); err == nil || !strings.Contains(err.Error(), "history is nil") {
		t.Errorf("Replay = %v, want an error that says the history is nil", err)
	}
}
