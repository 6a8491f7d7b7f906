package linearizability_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

func TestAShortcutsVerdictIsConfirmedOrSaysThatItIsNot(t *testing.T) {
	const n = 150
	altered := func(kind string, change func(results []*spec.Result)) *history.History {
		h := grown("calls", kind, n)
		var results []*spec.Result // of the size, and then of each dequeue
		for i := range h.Events {
			if r := &h.Events[i].Result; len(r.Outputs) > 0 {
				results = append(results, r)
			}
		}
		change(results)
		return h
	}
	swap := func(r []*spec.Result) { *r[100], *r[101] = *r[101], *r[100] }
	resize := func(r []*spec.Result) { r[0].Outputs = []tensor.Tensor{tensor.Scalar[int32](n + 1)} }
	racing := load(t, "racing-300.jsonl.gz")
	wide := racing[slices.IndexFunc(racing, func(h *history.History) bool { return h.Name == "fifo-16-300-0/size" })]

	for want, h := range map[string]*history.History{
		"confirm it from the elements of the calls on lines 202, 204, 506, 508": altered("fifo", swap),
		"confirm it on lines 304 to 305, for every count":                       altered("fifo", resize),
		"confirm it on the whole history":                                       altered("seeded", swap),
		"could not confirm it, so it rests on the monitor alone":                wide,
	} {
		report := wantVerdict(t, h, linearizability.Options{}, linearizability.Illegal)
		var text strings.Builder
		if err := linearizability.WriteText(&text, h, report); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(text.String(), "proof:  porcupine and the model "+want) || report.Violation.Unconfirmed != (h == wide) {
			t.Errorf("want %q in:\n%s", want, &text)
		}
	}
}
