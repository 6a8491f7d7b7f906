package fuzz_test

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// FuzzCalls takes the calls and cancels of any history that parses, one at a
// time, to the implementation and to the model. The history's own results play
// no part. Editing text gives arguments that no generator would think of.
func FuzzCalls(f *testing.F) {
	for _, seed := range historySeeds(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for h, err := range history.Read(bytes.NewReader(data), "input") {
			if err == nil {
				synctest.Test(t, func(t *testing.T) { compareSteps(t, h) })
			}
		}
	})
}

// compareSteps fails if a step of h ends other calls, or ends them otherwise,
// in the implementation than in the model.
func compareSteps(t *testing.T, h *history.History) {
	state, subject := model.New(h.Dialect), impl.New(impl.Config{Dialect: h.Dialect})
	cancels := map[spec.ID]context.CancelFunc{}
	var mu sync.Mutex
	got := map[spec.ID]spec.Result{}
	for _, e := range h.Events {
		var ended, flushed []model.Ended
		switch e.Kind {
		case history.Call:
			e.Call = seeded(*e.Call)
			state, ended = state.Arrive(*e.Call, e.Cancelled)
		case history.Cancel:
			state, ended = state.Cancel(e.ID)
		default:
			continue
		}
		state, flushed = state.Flush()
		want := map[spec.ID]spec.Result{}
		for _, end := range slices.Concat(ended, flushed) {
			if end.Result().Code == status.ResourceExhausted && e.Kind == history.Call && e.Call.Op.On() == spec.Iterator {
				return // the model gave up on a read that the implementation may never finish
			}
			want[end.ID] = end.Result()
		}

		if e.Kind == history.Cancel {
			cancels[e.ID]()
		} else {
			ctx, cancel := context.WithCancel(t.Context()) // which releases it when the test ends
			cancels[e.ID] = cancel
			if e.Cancelled {
				cancel()
			}
			go func() {
				result := subject.Do(ctx, *e.Call)
				mu.Lock()
				defer mu.Unlock()
				got[e.ID] = result
			}()
		}
		synctest.Wait()
		if !maps.EqualFunc(got, want, spec.Result.Equal) {
			t.Fatalf("line %d ends these calls (-impl +model):\n%s", e.Line, cmp.Diff(got, want))
		}
		clear(got)
	}
}

// seeded replaces the seeds (0, 0), with which no two runs need agree.
func seeded(call spec.Call) *spec.Call {
	random := call.Op == spec.RandomShuffleQueue || call.Op == spec.RandomDataset || call.Op == spec.ShuffleDataset
	if random && call.Attrs.Seed == 0 && call.Attrs.Seed2 == 0 {
		call.Attrs.Seed = 1
	}
	return &call
}
