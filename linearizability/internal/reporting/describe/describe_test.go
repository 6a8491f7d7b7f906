package describe_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
	"github.com/sluice/sluice/vectors"
)

func outputs(t ...tensor.Tensor) spec.Result { return spec.Result{Outputs: t} }

func TestCall(t *testing.T) {
	for want, call := range map[string]spec.Call{
		`QueueDequeueMany(n=0)`:            {Op: spec.QueueDequeueMany},
		`QueueEnqueue(7, string{"a\n"})`:   {Op: spec.QueueEnqueue, Inputs: []tensor.Tensor{tensor.Scalar[int64](7), tensor.Scalar("a\n")}},
		`RangeDataset(stop=5)`:             {Op: spec.RangeDataset, Attrs: spec.Attrs{Stop: 5, Step: 1}},
		`QueueEnqueue(DType(0){})`:         {Op: spec.QueueEnqueue, Inputs: []tensor.Tensor{{}}},
		`FIFOQueue(capacity=0, name="\a")`: {Op: spec.FIFOQueue, Attrs: spec.Attrs{SharedName: "\a"}},
	} {
		if got := describe.Call(call); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestResultsShowTheFirstDifference(t *testing.T) {
	numbers := make([]int64, 1000)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	altered := slices.Clone(numbers)
	altered[500] = -1
	text := strings.Repeat("x", 1000)
	nest := func(t tensor.Tensor) tensor.Tensor {
		for range 4 {
			t = tensor.Scalar(tensor.Some(t))
		}
		return t
	}
	zeros := slices.Repeat([]tensor.Tensor{tensor.Scalar[int64](0)}, 20)
	for _, c := range []struct {
		got, want         spec.Result
		gotText, wantText string
	}{
		{outputs(tensor.Vector(altered...)), outputs(tensor.Vector(numbers...)),
			"[...(496) 496 497 498 499 -1 501 502 503 ...(496)]", "[...(496) 496 497 498 499 500 501 502 503 ...(496)]"},
		{outputs(tensor.Vector(numbers[:10]...)), outputs(tensor.Vector(numbers[:11]...)),
			"[...(2) 2 3 4 5 6 7 8 9]", "[...(3) 3 4 5 6 7 8 9 10]"},
		{outputs(tensor.Scalar(text + "a" + text)), outputs(tensor.Scalar(text + "b")),
			`string{..."` + text[:16] + "a" + text[:15] + `"...}`, `string{..."` + text[:31] + `b"}`},
		{outputs(nest(tensor.Scalar(1.5))), outputs(nest(tensor.Scalar(2.5))),
			nest(tensor.Scalar(1.5)).String(), nest(tensor.Scalar(2.5)).String()},
		{outputs(append(zeros[:20:20], tensor.Scalar(true))...), outputs(zeros...),
			"(...(17), 0, 0, 0, bool{true})", "(...(16), 0, 0, 0, 0)"},
		{spec.Result{Code: status.OutOfRange}, outputs(tensor.Vector(numbers...)),
			"OUT_OF_RANGE", "[0 1 2 3 4 5 6 7 ...(992)]"},
	} {
		if got, want := describe.Results(&c.got, &c.want); got != c.gotText || want != c.wantText {
			t.Errorf("got  %s and %s\nwant %s and %s", got, want, c.gotText, c.wantText)
		}
	}
}

func TestRecordedResults(t *testing.T) {
	histories, err := vectors.Load("recorded/optional.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	var previous spec.Result
	for _, h := range histories {
		for _, e := range h.Events {
			if e.Kind != history.Return {
				continue
			}
			if got := describe.Result(e.Result); got != e.Result.String() && !strings.Contains(got, "...") {
				t.Fatalf("%s, line %d: got %s, want %v", h.Name, e.Line, got, e.Result)
			}
			if a, b := describe.Results(&e.Result, &previous); (a == b) != e.Result.Equal(previous) {
				t.Fatalf("%s, line %d: %s and %s describe %v and %v", h.Name, e.Line, a, b, e.Result, previous)
			}
			previous = e.Result
		}
	}
}

func TestClip(t *testing.T) {
	if got, want := describe.Clip("start"+strings.Repeat("😀", 1000)+"end", 12), "start😀😀😀😀...end"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for n := range 200 {
		got := describe.Clip(strings.Repeat("\x1b\xffé\u009b", n), 20)
		if utf8.RuneCountInString(got) > 23 || !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("got %q", got)
		}
	}
}
