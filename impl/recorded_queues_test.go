package impl_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/vectors"
)

// This test replays the recordings with nothing between them and the queues, so
// that it holds even if the model and the drivers share a mistake.
func TestQueuesEndAsRecorded(t *testing.T) {
	for file, want := range map[string]int{"queue-edges.jsonl.gz": 146, "queue-stepped.jsonl.gz": 600, "dialect-tf0.jsonl": 6} {
		histories, err := vectors.Load("recorded/" + file)
		if err != nil || len(histories) != want {
			t.Fatalf("%s: %d histories, %v; want %d", file, len(histories), err, want)
		}
		for _, h := range histories {
			synctest.Test(t, func(t *testing.T) { replayQueueCalls(t, h) })
		}
	}
}

func replayQueueCalls(t *testing.T, h *history.History) {
	r := impl.New(impl.Config{Dialect: h.Dialect})
	cancels := make(map[spec.ID]context.CancelFunc)
	var ended sync.Map // from ID to Result, until the history returns the call
	for _, e := range h.Events {
		switch e.Kind {
		case history.Call:
			ctx, cancel := context.WithCancel(t.Context())
			if cancels[e.ID] = cancel; e.Cancelled {
				cancel()
			}
			go func() { ended.Store(e.ID, r.Do(ctx, *e.Call)) }()
		case history.Cancel:
			cancels[e.ID]()
		case history.Return:
			result, ok := ended.LoadAndDelete(e.ID)
			if !ok {
				t.Fatalf("%s, line %d: call %d is parked, want %v", h.Name, e.Line, e.ID, e.Result)
			}
			got, want := result.(spec.Result), e.Result
			exact := want.Message != "" && (want.Code == status.Cancelled || want.Code == status.OutOfRange)
			if !got.Equal(want) || exact && got.Message != want.Message {
				t.Fatalf("%s, line %d: got %v %q, want %v %q", h.Name, e.Line, got, got.Message, want, want.Message)
			}
		case history.Idle:
			for id, got := range ended.Range {
				t.Fatalf("%s, line %d: call %d ended with %v, want it parked", h.Name, e.Line, id, got)
			}
		}
		synctest.Wait()
	}
}
