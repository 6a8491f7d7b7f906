package model_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
	"github.com/sluice/sluice/vectors"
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

func withSeed(stage spec.Call, seed int64) spec.Call {
	stage.Attrs.Seed = seed
	return stage
}

func stages(s ...spec.Call) []spec.Call { return s }

// recordedExchanges returns the stepped recordings of ops other than queues'.
func recordedExchanges(t *testing.T) map[string][]exchange {
	t.Helper()
	all := make(map[string][]exchange)
	for _, file := range []string{"random-dataset", "shuffle-dataset", "dataset-stages", "optional", "obtain-next"} {
		histories, err := vectors.Load("recorded/" + file + ".jsonl.gz")
		if err != nil {
			t.Fatal(err)
		}
		for i, h := range histories {
			if !h.Stepped() {
				continue
			}
			var log []exchange
			for _, e := range h.Events {
				switch e.Kind {
				case history.Call:
					log = append(log, exchange{call: *e.Call})
				case history.Return:
					log[len(log)-1].result = e.Result
				}
			}
			all[fmt.Sprintf("%s (history %d of %s)", h.Name, i+1, file)] = log
		}
	}
	if len(all) != 952 {
		t.Fatalf("there are %d stepped recordings, want 952", len(all))
	}
	return all
}

func TestDataReproducesTensorFlow(t *testing.T) {
	for name, log := range recordedExchanges(t) {
		var state model.Data
		for _, x := range log {
			var got spec.Result
			if state, got = state.Step(x.call); !got.Equal(x.result) || got.Message != x.result.Message {
				t.Errorf("%s: call %d, %s = %v %q, want %v %q", name, x.call.ID, x.call.Op, got, got.Message, x.result, x.result.Message)
				break
			}
		}
	}
}

// The answers here are TensorFlow 2.19.1's, except where a name says otherwise.
func TestRestoreIntoAnotherPipeline(t *testing.T) {
	for _, c := range []struct {
		name     string
		from, to []spec.Call
		reads    int
		code     status.Code
		want     string
	}{
		{"a range stores its next value", stages(upTo(10)), stages(rangeStage(100, 120, 5)), 3, status.OK, "3 8 13"},
		{"past the last row", stages(sliceStage(tensor.Vector[int64](1, 2, 3, 4))), stages(sliceStage(tensor.Vector[int64](7, 8))), 3, status.OK, "end end end"},
		{"past a take's count", stages(upTo(9), takeStage(5)), stages(upTo(9), takeStage(2)), 3, status.OK, "end end end"},
		{"past the last epoch", stages(upTo(2), repeatStage(3)), stages(upTo(2), repeatStage(1)), 3, status.OK, "end end end"},
		{"a longer skip discards the rest", stages(upTo(9), skipStage(2)), stages(upTo(9), skipStage(4)), 1, status.OK, "5 6 7"},
		{"another op", stages(upTo(9)), stages(upTo(9), takeStage(2)), 1, status.NotFound, "0 1 end"},
		{"an empty take", stages(upTo(9), takeStage(0)), stages(upTo(9), takeStage(2)), 1, status.NotFound, "0 1 end"},
		{"an endless repeat", stages(upTo(2), repeatStage(2)), stages(upTo(2), repeatStage(-1)), 1, status.NotFound, "0 1 0"},
		{"sluice refuses another buffer size", stages(upTo(9), shuffleStage(2, true)), stages(upTo(9), shuffleStage(1, true)), 3, status.NotFound, "0 1 2"},
		{"sluice refuses another dtype", stages(sliceStage(tensor.Vector("a"))), stages(sliceStage(tensor.Vector[int64](7))), 1, status.NotFound, "7 end end"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var s session
			from, to := s.iterate(c.from...), s.iterate(c.to...)
			s.read(from, c.reads)
			checkpoint := s.on(from, spec.SerializeIterator)
			before := s.state
			if got := s.restore(to, checkpoint); got.Code != c.code {
				t.Errorf("restoring gave %v, want %v", got.Code, c.code)
			}
			if c.code != status.OK && s.state != before {
				t.Errorf("a refused restore changed the state to %v", s.state)
			}
			if got := s.read(to, 3); got != c.want {
				t.Errorf("then got %s, want %s", got, c.want)
			}
		})
	}
}

func TestEndlessRepeatOfNothing(t *testing.T) {
	// Both answers are TensorFlow 2.19.1's.
	t.Run("an error does not count as an element", func(t *testing.T) {
		var s session
		it := s.iterate(upTo(3), batchStage(2, false), batchStage(2, false), repeatStage(-1))
		if got, want := s.read(it, 4), "error end error end"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
	t.Run("a restored input is not newly opened", func(t *testing.T) {
		for restores, want := range []int{1, 2} {
			var s, plain session
			ds := s.chain(0, withSeed(randomStage(true), 1))
			it := s.on(s.chain(ds, takeStage(1), skipStage(1), repeatStage(-1)), spec.MakeIterator)
			for range restores {
				s.restore(it, s.on(it, spec.SerializeIterator))
			}
			s.read(it, 1)
			same := plain.chain(0, withSeed(randomStage(true), 1))
			for range want {
				plain.on(same, spec.MakeIterator)
			}
			if s.read(s.on(ds, spec.MakeIterator), 1) != plain.read(plain.on(same, spec.MakeIterator), 1) {
				t.Errorf("with %d restores, the input was not opened %d times", restores, want)
			}
		}
	})
}

func TestRangeEndsWhereTensorFlowWraps(t *testing.T) {
	var s session
	up := s.iterate(rangeStage(math.MaxInt64-1, math.MaxInt64, 2))
	down := s.iterate(rangeStage(-1, math.MinInt64, math.MinInt64))
	if got, want := s.read(up, 3)+" "+s.read(down, 3), "9223372036854775806 end end -1 end end"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDataRefusesBadCalls(t *testing.T) {
	var s session
	dataset := s.chain(0, upTo(3))
	iterator := s.on(dataset, spec.MakeIterator)
	counterAt := func(n int64) spec.ID {
		id, _ := s.do(spec.Call{Op: spec.Variable, Inputs: []tensor.Tensor{tensor.Scalar(n)}})
		return id
	}
	longest := dataset
	for range 999 {
		longest = s.chain(longest, takeStage(-1))
	}
	none := tensor.Scalar(tensor.Optional{})
	deepest := none
	for range tensor.MaxNesting - 1 {
		deepest = tensor.Scalar(tensor.Some(deepest))
	}
	pair := tensor.Scalar(tensor.Some(tensor.Vector(tensor.Optional{}, tensor.Optional{})))
	call := func(op spec.Op, on spec.ID, inputs ...tensor.Tensor) spec.Call {
		return spec.Call{ID: 5000, Op: op, On: on, Inputs: inputs}
	}
	for _, c := range []struct {
		call  spec.Call
		code  status.Code
		cause string
	}{
		{call(spec.MakeIterator, 4000), status.NotFound, "made no dataset"},
		{call(spec.MakeIterator, iterator), status.InvalidArgument, "is no dataset"},
		{call(spec.DeserializeIterator, iterator), status.NotFound, "made no checkpoint"},
		{call(spec.IteratorGetNext, iterator, none), status.InvalidArgument, "takes no inputs"},
		{call(spec.TensorSliceDataset, 0), status.InvalidArgument, "at least one"},
		{call(spec.TakeDataset, longest), status.InvalidArgument, "at most 1000 stages"},
		{call(spec.Variable, 0, tensor.Scalar[int32](1)), status.InvalidArgument, "int64 scalar"},
		{call(spec.ObtainNext, counterAt(0)), status.InvalidArgument, "one input"},
		{call(spec.ObtainNext, counterAt(0), none), status.InvalidArgument, "must hold strings"},
		{call(spec.ObtainNext, counterAt(0), tensor.Vector[string]()), status.InvalidArgument, "empty"},
		{call(spec.ObtainNext, counterAt(-2), tensor.Vector("a", "b")), status.InvalidArgument, "negative position"},
		{call(spec.ObtainNext, counterAt(math.MaxInt64), tensor.Vector("a", "b", "c")), status.InvalidArgument, "negative position"},
		{call(spec.OptionalFromValue, 0), status.InvalidArgument, "at least one"},
		{call(spec.OptionalFromValue, 0, tensor.Tensor{}), status.InvalidArgument, "no dtype"},
		{call(spec.OptionalFromValue, 0, deepest), status.InvalidArgument, "nest deeper"},
		{call(spec.ZerosLike, 0, tensor.Scalar(1.5)), status.InvalidArgument, "must be a variant"},
		{call(spec.ZerosLike, 0, pair), status.InvalidArgument, "one optional"},
		{call(spec.AddN, 0), status.InvalidArgument, "at least one"},
		{call(spec.AddN, 0, tensor.Scalar(1.5)), status.InvalidArgument, "must be a variant"},
		{call(spec.AddN, 0, pair, pair), status.InvalidArgument, "one optional"},
		{call(spec.FIFOQueue, 0), status.Unimplemented, "not an op on datasets"},
	} {
		next, got := s.state.Step(c.call)
		if got.Code != c.code || !strings.Contains(got.Message, c.cause) || got.Outputs != nil {
			t.Errorf("%s = %v %q, want %v and %q", c.call.Op, got, got.Message, c.code, c.cause)
		}
		if next != s.state {
			t.Errorf("%s failed with %q, but changed the state", c.call.Op, got.Message)
		}
	}
}

// TensorFlow 2.19.1 does the same, although it refuses such an outermost tensor.
func TestVariantComponentOfOneItemKeepsItsShape(t *testing.T) {
	wrap := func(n int32) tensor.Tensor {
		return tensor.Scalar(tensor.Some(tensor.Vector(tensor.Some(tensor.Scalar(n)))))
	}
	var s session
	_, zeros := s.do(spec.Call{Op: spec.ZerosLike, Inputs: []tensor.Tensor{wrap(3)}})
	_, sum := s.do(spec.Call{Op: spec.AddN, Inputs: []tensor.Tensor{wrap(3), wrap(3)}})
	if zeros.String() != wrap(0).String() || sum.String() != wrap(6).String() {
		t.Errorf("got %v and %v, want %v and %v", zeros, sum, wrap(0), wrap(6))
	}
}

func TestDataLimitsTheWorkOfACall(t *testing.T) {
	megabyte := sliceStage(tensor.Vector(strings.Repeat("x", 1<<20)))
	for name, pipeline := range map[string][]spec.Call{
		"long skip":           {upTo(math.MaxInt64), skipStage(1 << 62)},
		"unbounded shuffle":   {randomStage(false), shuffleStage(-2, true)},
		"huge batch":          {upTo(math.MaxInt64), batchStage(1<<40, false)},
		"many empty epochs":   {upTo(0), repeatStage(1 << 62)},
		"batch of large rows": {megabyte, repeatStage(-1), batchStage(1000, false)},
	} {
		t.Run(name, func(t *testing.T) {
			var s session
			read := spec.Call{ID: 99, Op: spec.IteratorGetNext, On: s.iterate(pipeline...)}
			next, got := s.state.Step(read)
			if got.Code != status.ResourceExhausted || !strings.Contains(got.Message, "1048576") || next != s.state {
				t.Errorf("Step gave %v %q and left %v", got, got.Message, next)
			}
		})
	}
}

func ExampleData() {
	var state model.Data
	for _, call := range []spec.Call{
		{ID: 1, Op: spec.RangeDataset, Attrs: spec.Attrs{Stop: 5, Step: 1}},
		{ID: 2, Op: spec.SkipDataset, On: 1, Attrs: spec.Attrs{Count: 3}},
		{ID: 3, Op: spec.MakeIterator, On: 2},
	} {
		state, _ = state.Step(call)
	}
	for id := range spec.ID(3) {
		var result spec.Result
		state, result = state.Step(spec.Call{ID: 4 + id, Op: spec.IteratorGetNext, On: 3})
		fmt.Println(result)
	}
	skip, _ := state.Resources.Get(2)
	fmt.Println(skip.Dataset.Rule())
	// Output:
	// 3
	// 4
	// OUT_OF_RANGE
	// SkipDataset gives what follows the first count elements, or nothing if count is negative
}
