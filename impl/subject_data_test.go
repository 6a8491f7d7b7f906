package impl_test

import (
	"math"
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
	"github.com/sluice/sluice/vectors"
)

// No call of these ops parks, so a stepped history is a plain list of calls.
// Messages are compared too.
func TestDataOpsEndAsRecorded(t *testing.T) {
	for file, want := range map[string]int{"random-dataset": 167, "shuffle-dataset": 432, "optional": 157, "obtain-next": 74} {
		histories, err := vectors.Load("recorded/" + file + ".jsonl.gz")
		if err != nil {
			t.Fatal(err)
		}
		replayed := 0
		for _, h := range histories {
			if h.Stepped() {
				replayDataCalls(t, h)
				replayed++
			}
		}
		if replayed != want {
			t.Errorf("%s: replayed %d histories, want %d", file, replayed, want)
		}
	}
}

func replayDataCalls(t *testing.T, h *history.History) {
	r := impl.New(impl.Config{})
	var got spec.Result
	for _, e := range h.Events {
		switch want := e.Result; e.Kind {
		case history.Call:
			got = r.Do(t.Context(), *e.Call)
		case history.Return:
			if !got.Equal(want) || got.Message != want.Message {
				t.Errorf("%s, line %d: got %v %q, want %v %q", h.Name, e.Line, got, got.Message, want, want.Message)
				return
			}
		}
	}
}

func TestDataOpsRefuseBadCalls(t *testing.T) {
	inputs := func(ts ...tensor.Tensor) []tensor.Tensor { return ts }
	one, none := tensor.Scalar[int64](1), tensor.Scalar(tensor.Optional{})
	pair := tensor.Scalar(tensor.Some(tensor.Vector(tensor.Optional{}, tensor.Optional{})))
	setup := []spec.Call{
		{ID: 1, Op: spec.RangeDataset, Attrs: spec.Attrs{Stop: 5, Step: 1}},
		{ID: 2, Op: spec.MakeIterator, On: 1},
		{ID: 3, Op: spec.SerializeIterator, On: 2},
		{ID: 4, Op: spec.TakeDataset, On: 1, Attrs: spec.Attrs{Count: 2}},
		{ID: 5, Op: spec.MakeIterator, On: 4},
		{ID: 6, Op: spec.Variable, Inputs: inputs(tensor.Scalar[int64](math.MaxInt64))},
		{ID: 7, Op: spec.FIFOQueue, Attrs: spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, Capacity: 1}},
	}
	restore := func(checkpoint spec.ID) spec.Call {
		return spec.Call{Op: spec.DeserializeIterator, On: 5, Attrs: spec.Attrs{Checkpoint: checkpoint}}
	}
	for name, c := range map[string]struct {
		call spec.Call
		want status.Code
	}{
		"unknown op":                      {spec.Call{Op: "MapDataset"}, status.Unimplemented},
		"unknown handle":                  {spec.Call{Op: spec.IteratorGetNext, On: 99}, status.NotFound},
		"dataset as iterator":             {spec.Call{Op: spec.IteratorGetNext, On: 1}, status.InvalidArgument},
		"queue as iterator":               {spec.Call{Op: spec.IteratorGetNext, On: 7}, status.InvalidArgument},
		"iterator as queue":               {spec.Call{Op: spec.QueueSize, On: 2}, status.InvalidArgument},
		"stray input":                     {spec.Call{Op: spec.IteratorGetNext, On: 2, Inputs: inputs(one)}, status.InvalidArgument},
		"unknown checkpoint":              {restore(99), status.NotFound},
		"dataset as checkpoint":           {restore(1), status.InvalidArgument},
		"queue as checkpoint":             {restore(7), status.InvalidArgument},
		"checkpoint of another structure": {restore(3), status.NotFound},
		"slices of nothing":               {spec.Call{Op: spec.TensorSliceDataset}, status.InvalidArgument},
		"counter from a vector":           {spec.Call{Op: spec.Variable, Inputs: inputs(tensor.Vector[int64](1))}, status.InvalidArgument},
		"counter from an int32":           {spec.Call{Op: spec.Variable, Inputs: inputs(tensor.Scalar[int32](1))}, status.InvalidArgument},
		"empty list":                      {spec.Call{Op: spec.ObtainNext, On: 6, Inputs: inputs(tensor.Vector[string]())}, status.InvalidArgument},
		"negative position":               {spec.Call{Op: spec.ObtainNext, On: 6, Inputs: inputs(tensor.Vector("a", "b", "c"))}, status.InvalidArgument},
		"optional of nothing":             {spec.Call{Op: spec.OptionalFromValue}, status.InvalidArgument},
		"has-value of a number":           {spec.Call{Op: spec.OptionalHasValue, Inputs: inputs(one)}, status.InvalidArgument},
		"has-value of two inputs":         {spec.Call{Op: spec.OptionalHasValue, Inputs: inputs(none, none)}, status.InvalidArgument},
		"sum of nothing":                  {spec.Call{Op: spec.AddN}, status.InvalidArgument},
		"sum of one number":               {spec.Call{Op: spec.AddN, Inputs: inputs(one)}, status.InvalidArgument},
		"sum of variant vectors":          {spec.Call{Op: spec.AddN, Inputs: inputs(pair, pair)}, status.InvalidArgument},
		"zeros like a variant vector":     {spec.Call{Op: spec.ZerosLike, Inputs: inputs(pair)}, status.InvalidArgument},
	} {
		t.Run(name, func(t *testing.T) {
			r := impl.New(impl.Config{})
			for _, call := range setup {
				if err := r.Do(t.Context(), call).Err(); err != nil {
					t.Fatal(err)
				}
			}
			c.call.ID = 10
			if got := r.Do(t.Context(), c.call); got.Code != c.want {
				t.Errorf("got %v %q, want %v", got, got.Message, c.want)
			}
		})
	}
}
