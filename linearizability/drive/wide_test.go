package drive

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// always is a contract that gives every history one verdict.
type always struct {
	harness.Rules
	verdict linearizability.Verdict
}

func (a always) Judge(context.Context, *history.History) (linearizability.Report, error) {
	return linearizability.Report{Verdict: a.verdict}, nil
}

func TestStressStepsWideScriptsOnceTheCheckerGivesUp(t *testing.T) {
	for verdict, want := range map[linearizability.Verdict]bool{linearizability.Legal: true, linearizability.Undecided: false} {
		synctest.Test(t, func(t *testing.T) {
			target := Local(LocalConfig{New: NewModel, Wait: synctest.Wait})
			raced, racing := false, 0
			_, err := Stress(t.Context(), target, StressConfig{Seed: 1, Histories: 6 * 16, Ops: []spec.Op{spec.FIFOQueue}, Progress: func(sum Summary) {
				target.harness.Contract = always{verdict: verdict}
				afterTwoWide := sum.Histories%16 == 0 && sum.Histories > 2*16
				raced, racing = raced || afterTwoWide && sum.Racing > racing, sum.Racing
			}})
			if err != nil || raced != want {
				t.Errorf("with every history %v, a later wide one raced: %v, want %v (error %v)", verdict, raced, want, err)
			}
		})
	}
}
