package linearizability_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

func TestBatchPastThePaddingLimitIsIllegalOnlyIfItCannotBeRight(t *testing.T) {
	const rows = spec.MaxPadding/2 + 1
	histories, err := history.ReadAll(strings.NewReader(`
{"event":"call","id":1,"op":"PaddingFIFOQueue","attrs":{"component_types":["int8"],"shapes":[[-1,-1]]}}
{"event":"return","id":1}
{"event":"call","id":2,"op":"QueueEnqueue","on":1,"inputs":[{"dtype":"int8","shape":[16777217,0],"data":[]}]}
{"event":"return","id":2}
{"event":"call","id":3,"op":"QueueEnqueue","on":1,"inputs":[{"dtype":"int8","shape":[0,1],"data":[]}]}
{"event":"return","id":3}
{"event":"call","id":4,"op":"QueueDequeueMany","on":1,"attrs":{"n":2}}
{"event":"return","id":4}`), "padding")
	if err != nil {
		t.Fatal(err)
	}
	padded, err := tensor.FromBytes(tensor.Int8, tensor.Shape{2, rows, 1}, strings.Repeat("\x00", 2*rows))
	if err != nil {
		t.Fatal(err)
	}
	h := histories[0]
	for name, test := range map[string]struct {
		seen spec.Result
		want linearizability.Verdict
	}{
		"refused, as sluice does":    {spec.Result{Code: status.ResourceExhausted}, linearizability.Legal},
		"built, as TensorFlow would": {spec.Result{Outputs: []tensor.Tensor{padded}}, linearizability.Undecided},
		"too small to be the batch":  {spec.Result{Outputs: []tensor.Tensor{tensor.Vector[int8](0, 0)}}, linearizability.Illegal},
		"another failure":            {spec.Result{Code: status.OutOfRange}, linearizability.Illegal},
	} {
		h.Events[len(h.Events)-1].Result = test.seen
		for _, atomic := range []bool{false, true} {
			report, err := linearizability.Check(t.Context(), h, linearizability.Options{Atomic: atomic})
			if err != nil || report.Verdict != test.want {
				t.Errorf("%s (atomic %t): got %v, %v; want %v", name, atomic, report.Verdict, err, test.want)
			}
		}
	}
}

// Each of the twelve batches would take 256 MB, and no call that takes one returns.
func TestPaddingThatNobodySeesIsNotBuilt(t *testing.T) {
	h := load(t, "twelve-padded-batches.jsonl")[0]
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	wantVerdict(t, h, linearizability.Options{}, linearizability.Legal)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 100<<20 {
		t.Errorf("the check allocated %d MB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}

// Porcupine does not get through the orders of the twenty enqueues.
func TestTooMuchPaddingIsFoundAfterARace(t *testing.T) {
	text := `call 1 PaddingFIFOQueue {"component_types":["int64"],"shapes":[[-1]]}; return 1; call 2 QueueEnqueue on 1 [7]; return 2;`
	for _, format := range []string{"call %d QueueEnqueue on 1 [%[1]d,1];", "return %d;"} {
		for id := 10; id < 30; id++ {
			text += fmt.Sprintf(format, id)
		}
	}
	h := shorthand(t, text+`call 3 QueueDequeue on 1; return 3 [7,0]; call 4 QueueDequeueMany on 1 {"n":2}`)
	if v := wantVerdict(t, h, linearizability.Options{}, linearizability.Illegal).Violation; v == nil || v.Call != 3 {
		t.Errorf("got %+v, want a violation by call 3", v)
	}
}
