package tie

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

func coqHistories(t *testing.T, table string) []*history.History {
	file := filepath.Join(*tables, "coq-"+table+".jsonl.gz")
	return must(history.ReadAll(strings.NewReader(strings.Join(readTable(t, file), "\n")), file))
}

// replayCalls compares each result of h, in which every call is followed by its return.
func replayCalls(t *testing.T, who string, h *history.History, do func(spec.Call) spec.Result) (calls int) {
	for pair := range slices.Chunk(h.Events, 2) {
		got, want := do(*pair[0].Call), pair[1].Result
		if got.Code != want.Code || !slices.EqualFunc(got.Outputs, want.Outputs, tensor.Tensor.Equal) {
			t.Fatalf("%s: the last step differs: %s, call %d (%s): got %+v, want %+v", who, h.Name, pair[0].ID, pair[0].Call.Op, got, want)
		}
	}
	return len(h.Events) / 2
}

// replayTable replays every history of a table on the Go model and on impl.
func replayTable(t *testing.T, table string) {
	calls := 0
	for _, h := range coqHistories(t, table) {
		model, subject := drive.NewModel(spec.TF2), impl.New(impl.Config{})
		replayCalls(t, "model", h, func(c spec.Call) spec.Result { return model.Do(t.Context(), c) })
		calls += replayCalls(t, "impl", h, func(c spec.Call) spec.Result { return subject.Do(t.Context(), c) })
	}
	t.Logf("replayed in Go: %s: %d calls", table, calls)
}

func TestCoqData(t *testing.T) {
	for _, table := range []string{"datasets", "counters", "optionals"} {
		replayTable(t, table)
	}
}

func TestCoqPadding(t *testing.T) { replayTable(t, "padding") }
