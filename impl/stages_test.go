package impl_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

var wildPipelines = flag.Int("stages.pipelines", 300, "how many wild pipelines to run on the model and on impl")

// wildStage returns a call of the op with any arguments, right or wrong.
func wildStage(r *rand.Rand, op spec.Op, datasets []spec.ID) spec.Call {
	oneOf := func(ns ...int64) int64 { return ns[r.IntN(len(ns))] }
	recent := func() spec.ID { return datasets[max(len(datasets)-1-r.IntN(2)*r.IntN(4), 0)] }
	call := spec.Call{Op: op, Attrs: spec.Attrs{
		Seed: 1 + r.Int64N(9), Stop: oneOf(0, 2, 3, 9), Step: 1, Count: oneOf(2, 3, 6, 1, 2, 0, -1, -4),
		BufferSize: oneOf(1, 2, 3, 20), BatchSize: oneOf(1, 2, 3, 7), NumShards: oneOf(1, 2, 3), Index: oneOf(0, 0, 1),
		RerandomizeEachIteration: true, ReshuffleEachIteration: r.IntN(4) > 0, DropRemainder: r.IntN(2) == 0, StopOnEmptyDataset: r.IntN(2) == 0,
	}}
	if op.On() != "" {
		call.On = recent()
	}
	switch op {
	case spec.TensorSliceDataset:
		call.Inputs = []tensor.Tensor{tensor.Vector(0, oneOf(0, 1), 0, 1, oneOf(0, 5), 1, 0)}
	case spec.ZipDataset, spec.ConcatenateDataset, spec.DirectedInterleaveDataset:
		for range oneOf(1, 1, 1, 2, 0) {
			call.Attrs.OtherDatasets = append(call.Attrs.OtherDatasets, recent())
		}
	}
	return call
}

// The generated scripts keep to what TensorFlow can be held to. These do not:
// reads fail half-way, and checkpoints go into any iterator. An op that the
// model or impl has no stage for fails here too.
func TestWildPipelinesAgreeWithTheModel(t *testing.T) {
	stages := slices.DeleteFunc(spec.Ops(), func(op spec.Op) bool { return op.Makes() != spec.Dataset })
	made := make(map[spec.Op]bool)
	for seed := range *wildPipelines {
		r := rand.New(rand.NewPCG(uint64(seed), 14))
		subject, state := impl.New(impl.Config{}), model.Data{}
		resources := make(map[spec.Resource][]spec.ID)
		latest := func(kind spec.Resource) spec.ID {
			ids := resources[kind]
			return ids[max(len(ids)-1-r.IntN(3), 0)]
		}
		for id := spec.ID(1); id <= 70; id++ {
			var call spec.Call
			switch choice := r.IntN(12); {
			case id == 1:
				call = wildStage(r, spec.TensorSliceDataset, nil)
			case id < 10:
				call = wildStage(r, stages[r.IntN(len(stages))], resources[spec.Dataset])
			case id == 10 || choice == 0:
				call = spec.Call{Op: spec.MakeIterator, On: latest(spec.Dataset)}
			case id == 11 || choice == 1:
				call = spec.Call{Op: spec.SerializeIterator, On: latest(spec.Iterator)}
			case choice == 2 && len(resources[spec.Checkpoint]) > 0:
				call = spec.Call{Op: spec.DeserializeIterator, On: latest(spec.Iterator), Attrs: spec.Attrs{Checkpoint: latest(spec.Checkpoint)}}
			default:
				call = spec.Call{Op: spec.IteratorGetNext, On: latest(spec.Iterator)}
			}
			call.ID = id
			var want spec.Result
			if state, want = state.Step(call); want.Code == status.ResourceExhausted {
				break // the read has no end
			}
			if got := subject.Do(t.Context(), call); !got.Equal(want) || call.Op == spec.IteratorGetNext && got.Message != want.Message {
				t.Fatalf("pipeline %d, call %d, %s = %v %q, want %v %q, which leaves %v", seed, id, call.Op, got, got.Message, want, want.Message, state)
			}
			if kind := call.Op.Makes(); kind != "" && want.Code == status.OK {
				resources[kind], made[call.Op] = append(resources[kind], id), true
			}
		}
	}
	for _, op := range stages {
		if !made[op] {
			t.Errorf("no pipeline has %s", op)
		}
	}
}
