package linearizability_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

type subjectFunc func(context.Context, spec.Call) spec.Result

func (f subjectFunc) Do(ctx context.Context, call spec.Call) spec.Result { return f(ctx, call) }

func kinds(h *history.History) (all []history.Kind) {
	for _, e := range h.Events {
		all = append(all, e.Kind)
	}
	return all
}

func TestRecorderWritesADeadlineBeforeTheSubjectSeesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r *linearizability.Recorder
		r = linearizability.NewRecorder(subjectFunc(func(ctx context.Context, _ spec.Call) spec.Result {
			if _, has := ctx.Deadline(); has {
				t.Error("the subject can see the caller's deadline, and could act on it first")
			}
			<-ctx.Done()
			if diff := cmp.Diff([]history.Kind{history.Call, history.Cancel}, kinds(r.History())); diff != "" {
				t.Errorf("when the subject was cancelled (-want +got):\n%s", diff)
			}
			return spec.Result{Code: status.Cancelled}
		}), history.Header{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		r.Client(3).Do(ctx, spec.Call{ID: 1, Op: spec.OptionalNone})
		if h := r.History(); len(h.Events) != 3 || h.Events[0].Client != 3 || h.Events[2].Result.Code != status.Cancelled {
			t.Errorf("got %+v, want a call by client 3, its cancel and its return", h.Events)
		}
	})
}

func TestRecorderMarksACallThatStartsCancelled(t *testing.T) {
	r := linearizability.NewRecorder(subjectFunc(func(ctx context.Context, _ spec.Call) spec.Result {
		return spec.ResultOf(nil, ctx.Err())
	}), history.Header{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.Do(ctx, spec.Call{ID: 1, Op: spec.OptionalNone})
	h := r.History()
	if len(h.Events) != 2 || !h.Events[0].Cancelled {
		t.Errorf("got %+v, want a call marked cancelled and its return", h.Events)
	}
	wantVerdict(t, h, linearizability.Options{}, linearizability.Legal)
}
