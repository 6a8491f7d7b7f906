package harness_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// modelTarget keeps the histories that it gives.
type modelTarget struct{ runs []*history.History }

func (m *modelTarget) Run(_ context.Context, s script.Script, _ runner.Options) (runner.Record, error) {
	m.runs = append(m.runs, script.Expect(s))
	return runner.Record{History: m.runs[len(m.runs)-1]}, nil
}

// neverShort is a contract under which no dequeue may fall short.
type neverShort struct{ harness.Rules }

func (neverShort) Judge(_ context.Context, h *history.History) (linearizability.Report, error) {
	if slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Result.Code == status.OutOfRange }) {
		return linearizability.Report{Verdict: linearizability.Illegal}, nil
	}
	return linearizability.Report{Verdict: linearizability.Legal}, nil
}

func TestShrinkGivesAPrefixOfARealRun(t *testing.T) {
	target := new(modelTarget)
	rig := harness.Harness{Contract: neverShort{}, Target: target}
	s := workload.Config{Family: workload.FIFO, Plain: true}.Generate(rand.New(rand.NewPCG(1, 0)).IntN, workload.Style{Racing: true})
	first, err := rig.Try(t.Context(), s)
	if err != nil || !first.Failed() {
		t.Fatalf("Try = %v, %v; want a failure", first.Verdict, err)
	}

	shrunk, err := rig.Shrink(t.Context(), first, time.Hour)
	h := shrunk.History
	if err != nil || !slices.ContainsFunc(target.runs, func(r *history.History) bool { return len(r.Events) > 0 && &r.Events[0] == &h.Events[0] }) {
		t.Errorf("the history is not from any run (%v)", err)
	}
	if calls := script.FromHistory(h).Calls(); calls != 3 || h.Events[len(h.Events)-1].Result.Code != status.OutOfRange {
		t.Errorf("the history has %d calls and ends with %+v, want 3 and the failure", calls, h.Events[len(h.Events)-1])
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	target.runs = nil
	if kept, err := rig.Shrink(ended, first, time.Hour); len(target.runs) > 0 || !kept.Failed() || err != nil {
		t.Errorf("with its context ended, Shrink made %d runs and gave %v, %v", len(target.runs), kept.Verdict, err)
	}
}
