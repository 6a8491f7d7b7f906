package conformance_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/spec"
)

func TestSlowPollersPass(t *testing.T) {
	delays := map[string]func(try int) time.Duration{
		"backs off to 5s": func(try int) time.Duration { return min(10*time.Millisecond<<min(try, 10), 5*time.Second) },
	}
	for _, d := range []time.Duration{500 * time.Millisecond, time.Second, 2 * time.Second} {
		delays[fmt.Sprint("every ", d)] = func(int) time.Duration { return d }
	}
	for name, delay := range delays {
		t.Run(name, func(t *testing.T) {
			wantPass(t, conformance.QueueSuite(pollingEvery(delay), conformance.Promises{}).Run(t, "", few))
		})
	}
}

func TestPatienceBoundsAPoller(t *testing.T) {
	every := func(d time.Duration) conformance.Suite {
		return conformance.QueueSuite(pollingEvery(func(int) time.Duration { return d }), conformance.Promises{})
	}
	wantFailure(t, every(10*time.Minute).Run(t, "stepped", few), "is still parked")
	wantPass(t, every(10*time.Minute).Run(t, "", conformance.Options{Runs: few.Runs, Patience: new(time.Hour)}))

	none := conformance.Options{Runs: few.Runs, Patience: new(time.Duration)}
	wantFailure(t, every(time.Millisecond).Run(t, "stepped", none), "is still parked")
	wantPass(t, inCond(None).Run(t, "", none))
}

func TestPollerThatIgnoresItsContextFails(t *testing.T) {
	deaf := func(capacity int) conformance.Queue {
		life, stop := context.WithCancel(context.Background())
		q := pollingQueue(capacity)
		get := q.Get
		q.Get, q.Stop = func(context.Context) (int, error) { return get(life) }, stop
		return q
	}
	wantFailure(t, conformance.QueueSuite(deaf, conformance.Promises{}).Run(t, "stepped", few), "once its context ends")
}

func TestVectorsArePickedByDialect(t *testing.T) {
	var wrong atomic.Int32
	tf2Only := func(d spec.Dialect) spec.Subject {
		if d != spec.TF2 {
			wrong.Add(1)
		}
		return newImpl(d)
	}
	tf2 := conformance.SubjectSuite(tf2Only, conformance.Rules{}).Run(t, "counterexamples", few)
	tf0 := conformance.SubjectSuite(newImpl, conformance.Rules{Dialect: spec.TF0}).Run(t, "counterexamples", few)
	if tf2.Legal != 3 || tf0.Legal != 1 || wrong.Load() > 0 {
		t.Errorf("%d counterexamples were replayed as tf2 and %d as tf0, want 3 and 1", tf2.Legal, tf0.Legal)
	}
	batch := conformance.BatchSuite(newBatchQueue, conformance.Rules{}).Run(t, "counterexamples", few)
	if wantPass(t, batch); !slices.Contains(batch.Ran, "vectors/counterexamples") {
		t.Errorf("a batch queue ran only %q", batch.Ran)
	}
}
