package chance_test

import (
	"strings"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// An exchange is a call and its result.
type exchange struct {
	call   spec.Call
	result spec.Result
}

// A session runs calls through Step, numbers them, and keeps them.
type session struct {
	state model.Data
	log   []exchange
}

func (s *session) do(call spec.Call) (spec.ID, spec.Result) {
	call.ID = spec.ID(len(s.log) + 1)
	var result spec.Result
	s.state, result = s.state.Step(call)
	s.log = append(s.log, exchange{call, result})
	return call.ID, result
}

func (s *session) on(id spec.ID, op spec.Op) spec.ID {
	made, _ := s.do(spec.Call{Op: op, On: id})
	return made
}

// chain makes a pipeline on top of dataset id, or from its source if id is 0.
func (s *session) chain(id spec.ID, stages ...spec.Call) spec.ID {
	for _, stage := range stages {
		stage.On = id
		id, _ = s.do(stage)
	}
	return id
}

func (s *session) iterate(stages ...spec.Call) spec.ID {
	return s.on(s.chain(0, stages...), spec.MakeIterator)
}

func (s *session) restore(iterator, checkpoint spec.ID) spec.Result {
	_, result := s.do(spec.Call{Op: spec.DeserializeIterator, On: iterator, Attrs: spec.Attrs{Checkpoint: checkpoint}})
	return result
}

// read returns the results of n reads, as text.
func (s *session) read(iterator spec.ID, n int) string {
	var results []string
	for range n {
		_, result := s.do(spec.Call{Op: spec.IteratorGetNext, On: iterator})
		results = append(results, result.String())
	}
	return strings.NewReplacer("OUT_OF_RANGE", "end", "INVALID_ARGUMENT", "error").Replace(strings.Join(results, " "))
}

func rangeStage(start, stop, step int64) spec.Call {
	return spec.Call{Op: spec.RangeDataset, Attrs: spec.Attrs{Start: start, Stop: stop, Step: step}}
}

func upTo(stop int64) spec.Call { return rangeStage(0, stop, 1) }

func randomStage(rerandomize bool) spec.Call {
	return spec.Call{Op: spec.RandomDataset, Attrs: spec.Attrs{RerandomizeEachIteration: rerandomize}}
}

func sliceStage(components ...tensor.Tensor) spec.Call {
	return spec.Call{Op: spec.TensorSliceDataset, Inputs: components}
}

func shuffleStage(size int64, reshuffle bool) spec.Call {
	return spec.Call{Op: spec.ShuffleDataset, Attrs: spec.Attrs{BufferSize: size, ReshuffleEachIteration: reshuffle}}
}

func batchStage(size int64, drop bool) spec.Call {
	return spec.Call{Op: spec.BatchDataset, Attrs: spec.Attrs{BatchSize: size, DropRemainder: drop}}
}

func repeatStage(n int64) spec.Call {
	return spec.Call{Op: spec.RepeatDataset, Attrs: spec.Attrs{Count: n}}
}
func takeStage(n int64) spec.Call {
	return spec.Call{Op: spec.TakeDataset, Attrs: spec.Attrs{Count: n}}
}
func skipStage(n int64) spec.Call {
	return spec.Call{Op: spec.SkipDataset, Attrs: spec.Attrs{Count: n}}
}

func shuffleRepeatStage(size, count int64) spec.Call {
	return spec.Call{Op: spec.ShuffleAndRepeatDataset, Attrs: spec.Attrs{BufferSize: size, Count: count, ReshuffleEachIteration: true}}
}

func joinStage(op spec.Op, others ...spec.ID) spec.Call {
	return spec.Call{Op: op, Attrs: spec.Attrs{OtherDatasets: others}}
}

func withSeed(stage spec.Call, seed int64) spec.Call {
	stage.Attrs.Seed = seed
	return stage
}

func stages(s ...spec.Call) []spec.Call { return s }
