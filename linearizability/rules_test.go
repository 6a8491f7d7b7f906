package linearizability_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// wrongFirstRead returns the violation of a stage on range(5), whose two iterators are
// calls 3 and 4. The first read of iterator 3 gives 99.
func wrongFirstRead(t *testing.T, op spec.Op, attrs spec.Attrs) *linearizability.Violation {
	h := new(history.History)
	for _, call := range []spec.Call{
		{ID: 1, Op: spec.RangeDataset, Attrs: spec.Attrs{Stop: 5, Step: 1}},
		{ID: 2, Op: op, On: 1, Attrs: attrs},
		{ID: 3, Op: spec.MakeIterator, On: 2},
		{ID: 4, Op: spec.MakeIterator, On: 2},
		{ID: 5, Op: spec.IteratorGetNext, On: 3},
	} {
		h.Events = append(h.Events, history.Event{Kind: history.Call, ID: call.ID, Call: &call}, history.Event{Kind: history.Return, ID: call.ID})
	}
	h.Events[len(h.Events)-1].Result.Outputs = []tensor.Tensor{tensor.Scalar[int64](99)}
	report, err := linearizability.Check(t.Context(), h, linearizability.Options{})
	if err != nil || report.Violation == nil {
		t.Fatalf("%s: got %v, %v, want a violation", op, report, err)
	}
	return report.Violation
}

func TestAWrongElementIsReportedWithTheRulesAndStateOfItsPipeline(t *testing.T) {
	v := wrongFirstRead(t, spec.ShuffleDataset, spec.Attrs{BufferSize: 3, Seed: 7, ReshuffleEachIteration: true})
	generator := philox.NewStream(7, 0)
	want := fmt.Sprintf("iterator 3: shuffle(3) at sample 0 of seeds (%d, %d), generator count 4", generator.Uint32(), generator.Uint32())
	if v.State != want {
		t.Errorf("the state is %q, want %q", v.State, want)
	}
	if !strings.HasPrefix(v.Rule, "ShuffleDataset fills its buffer") || !strings.Contains(v.Rule, "; RangeDataset gives start") {
		t.Errorf("the rule is %q, want the shuffle's and then the range's", v.Rule)
	}
}

func TestNoReportWantsAnElementOfTheStandInGenerator(t *testing.T) {
	for op, attrs := range map[spec.Op]spec.Attrs{
		spec.ShuffleDataset:          {BufferSize: 3},
		spec.ShuffleAndRepeatDataset: {BufferSize: 3, Count: 2},
	} {
		if v := wrongFirstRead(t, op, attrs); v.Want != nil || !strings.Contains(v.State, "unknown seeds") {
			t.Errorf("an unseeded %s is reported with want %v and the state %q", op, v.Want, v.State)
		}
	}
}
