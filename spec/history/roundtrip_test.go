package history_test

import (
	"bytes"
	"flag"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// The properties are seeded unless -rapid.seed says otherwise.
func init() { flag.Set("rapid.seed", "1") }

func rewritten(t rapid.TB, histories ...*history.History) []*history.History {
	var file bytes.Buffer
	if err := history.Write(&file, histories...); err != nil {
		t.Fatal(err)
	}
	read, err := history.ReadAll(&file, "copy")
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func checkTensorSurvives(t rapid.TB, want tensor.Tensor) {
	e := rewritten(t, &history.History{Events: called(1, spec.AddN, 0, noAttrs, tensors{want}, want)})[0].Events
	if in, out := e[0].Call.Inputs[0], e[1].Result.Outputs[0]; !in.Equal(want) || !out.Equal(want) {
		t.Fatalf("wrote %.500v\nread  %.500v\nand   %.500v", want, in, out)
	}
}

var (
	anyBytes = rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	anyDType = rapid.SampledFrom(tensor.DTypes())
)

// drawTensor draws any bits at all, with optionals at most depth deep.
func drawTensor(t *rapid.T, dtype tensor.DType, depth int) tensor.Tensor {
	shape := tensor.Shape(rapid.SliceOfN(rapid.IntRange(0, 2), 0, 3).Draw(t, "shape"))
	n := must(shape.Len())
	switch dtype {
	case tensor.Bool:
		return must(tensor.New(shape, rapid.SliceOfN(rapid.Bool(), n, n).Draw(t, "bools")))
	case tensor.String:
		return must(tensor.New(shape, rapid.SliceOfN(anyBytes, n, n).Draw(t, "strings")))
	case tensor.Variant:
		optionals := make([]tensor.Optional, n)
		for i := range optionals {
			if depth > 0 && rapid.Bool().Draw(t, "has value") {
				optionals[i] = tensor.Some(drawTensors(t, depth-1)...)
			}
		}
		return must(tensor.New(shape, optionals))
	}
	// These four bytes make up the zeros, infinities and extremes.
	bits := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{0, 0x7f, 0x80, 0xff}))
	return must(tensor.FromBytes(dtype, shape, string(rapid.SliceOfN(bits, n*dtype.Size(), n*dtype.Size()).Draw(t, "bytes"))))
}

func drawTensors(t *rapid.T, depth int) (all tensors) {
	for _, dtype := range rapid.SliceOfN(anyDType, 0, 2).Draw(t, "dtypes") {
		all = append(all, drawTensor(t, dtype, depth))
	}
	return all
}

func TestEveryDTypeSurvivesWritingAndReading(t *testing.T) {
	for _, dtype := range tensor.DTypes() {
		t.Run(dtype.String(), rapid.MakeCheck(func(t *rapid.T) { checkTensorSurvives(t, drawTensor(t, dtype, 2)) }))
	}
}

func TestLargeTensorsSurviveWritingAndReading(t *testing.T) {
	items := make([]int32, 1<<13+1)
	for i := range items {
		items[i] = int32(i)
	}
	for _, n := range []int{1 << 12, 1<<12 + 1, 1 << 13, 1<<13 + 1} {
		checkTensorSurvives(t, tensor.Vector(items[:n]...))
	}
}

func TestEveryHalfSurvivesWritingAndReading(t *testing.T) {
	bits := make([]uint16, 1<<16)
	for i := range bits {
		bits[i] = uint16(i)
	}
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.BFloat16} {
		checkTensorSurvives(t, must(tensor.FromBytes(dtype, tensor.Shape{len(bits)}, tensor.Vector(bits...).Bytes())))
	}
}

// attrFields names the fields of spec.Attrs that each op reads.
func attrFields(op spec.Op) []string {
	const queue = "ComponentTypes Shapes Capacity Container SharedName"
	return strings.Fields(map[spec.Op]string{
		spec.FIFOQueue: queue, spec.PaddingFIFOQueue: queue, spec.PriorityQueue: queue,
		spec.RandomShuffleQueue: queue + " MinAfterDequeue Seed Seed2",
		spec.QueueDequeueMany:   "N", spec.QueueDequeueUpTo: "N", spec.QueueClose: "CancelPendingEnqueues",
		spec.RandomDataset:  "Seed Seed2 RerandomizeEachIteration",
		spec.RangeDataset:   "Start Stop Step",
		spec.ShuffleDataset: "BufferSize Seed Seed2 ReshuffleEachIteration",
		spec.RepeatDataset:  "Count", spec.TakeDataset: "Count", spec.SkipDataset: "Count",
		spec.BatchDataset:            "BatchSize DropRemainder",
		spec.ShuffleAndRepeatDataset: "BufferSize Seed Seed2 ReshuffleEachIteration Count",
		spec.ZipDataset:              "OtherDatasets", spec.ConcatenateDataset: "OtherDatasets", spec.ShardDataset: "NumShards Index",
		spec.DirectedInterleaveDataset: "OtherDatasets StopOnEmptyDataset",
		spec.DeserializeIterator:       "Checkpoint",
		spec.OptionalGetValue:          "OutputTypes OutputShapes",
	}[op])
}

func drawAttrs(t *rapid.T, op spec.Op) (attrs spec.Attrs) {
	anyShape := rapid.OneOf(rapid.Just(tensor.PartialShape{}),
		rapid.Map(rapid.SliceOf(rapid.IntMin(-1)), func(dims []int) tensor.PartialShape { return tensor.Partial(dims...) }))
	for _, name := range attrFields(op) {
		switch field := reflect.ValueOf(&attrs).Elem().FieldByName(name).Addr().Interface().(type) {
		case *int64:
			*field = rapid.Int64().Draw(t, name)
		case *spec.ID:
			*field = spec.ID(rapid.Int64Min(1).Draw(t, name))
		case *[]spec.ID:
			for _, id := range rapid.SliceOf(rapid.Int64Min(1)).Draw(t, name) {
				*field = append(*field, spec.ID(id))
			}
		case *bool:
			*field = rapid.Bool().Draw(t, name)
		case *string:
			*field = rapid.String().Draw(t, name)
		case *dtypes:
			*field = append(*field, rapid.SliceOf(anyDType).Draw(t, name)...)
		case *shapes:
			*field = append(*field, rapid.SliceOf(anyShape).Draw(t, name)...)
		}
	}
	return attrs
}

func TestEveryOpSurvivesWritingAndReading(t *testing.T) {
	for _, op := range spec.Ops() {
		t.Run(string(op), rapid.MakeCheck(func(t *rapid.T) {
			anyID := rapid.Int64Range(1, math.MaxInt64)
			call := &spec.Call{ID: spec.ID(anyID.Draw(t, "id")), Op: op, Attrs: drawAttrs(t, op)}
			if op.On() != "" {
				call.On = spec.ID(anyID.Draw(t, "on"))
			}
			if op.TakesInputs() {
				call.Inputs = drawTensors(t, 0)
			}
			want := history.Event{
				Kind: history.Call, ID: call.ID, Call: call,
				Cancelled: rapid.Bool().Draw(t, "cancelled"), Client: rapid.Int().Draw(t, "client"),
			}
			var got history.Event
			line := must(want.MarshalJSON())
			if err := got.UnmarshalJSON(line); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			if !slices.EqualFunc(got.Call.Inputs, call.Inputs, tensor.Tensor.Equal) {
				t.Fatalf("%s has the inputs %v, want %v", line, got.Call.Inputs, call.Inputs)
			}
			if got.Call.Inputs = call.Inputs; !reflect.DeepEqual(got, want) {
				t.Fatalf("%s is read as %+v with %+v, want %+v with %+v", line, got, got.Call, want, call)
			}
		}))
	}
}

func TestWholeHistoriesSurviveWritingAndReading(t *testing.T) {
	want := []*history.History{version1Queues(), {}, version1Datasets(), version1Optionals()}
	if d := diff(want, rewritten(t, want...)); d != "" {
		t.Errorf("(-written +read):\n%s", d)
	}
}

func TestMalformedEventsAreNeitherValidNorWritten(t *testing.T) {
	for want, e := range map[string]history.Event{
		"unknown event Kind(0)":        {},
		"no header":                    {Kind: history.Begin},
		"unknown dialect":              {Kind: history.Begin, Header: &history.Header{Dialect: 7}},
		`positive "id"`:                {Kind: history.Cancel},
		"does not carry that call":     {Kind: history.Call, ID: 2, Call: &spec.Call{ID: 3, Op: spec.OptionalNone}},
		`unknown op "FIFOQueueV2"`:     {Kind: history.Call, ID: 2, Call: &spec.Call{ID: 2, Op: "FIFOQueueV2"}},
		`unknown status code "Code(99`: {Kind: history.Return, ID: 1, Result: spec.Result{Code: 99}},
		"cannot have outputs":          {Kind: history.Return, ID: 1, Result: spec.Result{Code: status.Aborted, Outputs: tensors{none}}},
	} {
		h := &history.History{Events: append(called(1, spec.OptionalNone, 0, noAttrs, nil)[:1], e)}
		wantError(t, h.Validate(), "", 3, want)
		if err := history.Write(new(bytes.Buffer), h); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Write gives %v, want %q", err, want)
		}
	}
}
