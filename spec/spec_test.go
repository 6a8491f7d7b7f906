package spec_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

func TestParseOpIgnoresOneVersionSuffix(t *testing.T) {
	for _, op := range spec.Ops() {
		for _, suffix := range []string{"", "V2", "V3"} {
			if got, err := spec.ParseOp(string(op) + suffix); got != op || err != nil {
				t.Errorf("ParseOp(%s%s) = %q, %v", op, suffix, got, err)
			}
		}
	}
	for _, name := range []string{"", "V2", "fifoqueue", "FIFOQueueV4", "FIFOQueueV3V2", "FIFOQueue "} {
		if _, err := spec.ParseOp(name); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", name)) {
			t.Errorf("ParseOp(%q) gives %v, want an error that names it", name, err)
		}
	}
}

func TestEveryResourceIsMadeAndUsed(t *testing.T) {
	made, used := map[spec.Resource]int{}, map[spec.Resource]int{}
	for _, op := range spec.Ops() {
		made[op.Makes()]++
		used[op.On()]++
	}
	for resource, want := range map[spec.Resource][2]int{
		spec.Queue: {4, 8}, spec.Dataset: {15, 13}, spec.Iterator: {1, 4}, spec.Checkpoint: {1, 0}, spec.Counter: {1, 2},
	} {
		if got := [2]int{made[resource], used[resource]}; got != want {
			t.Errorf("ops that make and act on a %s: got %v, want %v", resource, got, want)
		}
	}
	if op := spec.Op("Nonsense"); op.On() != "" || op.Makes() != "" || op.TakesInputs() {
		t.Error("an unknown op has a signature")
	}
}

func TestDialectNames(t *testing.T) {
	for name, want := range map[string]spec.Dialect{"tf2": 0, "tf0": spec.TF0} {
		if got, err := spec.ParseDialect(name); got != want || err != nil || got.String() != name {
			t.Errorf("ParseDialect(%q) = %v, %v", name, got, err)
		}
	}
	for _, name := range []string{"", "tf1", "TF2", spec.Dialect(-1).String(), spec.Dialect(2).String()} {
		if _, err := spec.ParseDialect(name); err == nil {
			t.Errorf("ParseDialect(%q) succeeds", name)
		}
	}
}

func TestResultsCompareByCodeAndOutputs(t *testing.T) {
	of := func(items ...float64) (r spec.Result) {
		for _, item := range items {
			r.Outputs = append(r.Outputs, tensor.Scalar(item))
		}
		return r
	}
	classes := [][]spec.Result{
		{{}, {Outputs: []tensor.Tensor{}}, {Message: "fine"}},
		{{Code: status.Cancelled}, {Code: status.Cancelled, Message: "why"}, spec.ResultOf(of(1).Outputs, context.Canceled)},
		{{Code: status.Aborted}},
		{of(0)}, {of(math.Copysign(0, -1))}, {of(0, 0)},
		{of(math.NaN()), of(-math.NaN())},
	}
	for i, class := range classes {
		for _, r := range class {
			for _, s := range slices.Concat(classes[i+1:]...) {
				if r.Equal(s) || s.Equal(r) {
					t.Errorf("%v equals %v", r, s)
				}
			}
			if !r.Equal(class[0]) {
				t.Errorf("%v differs from %v", r, class[0])
			}
		}
	}
}

func TestPaddingIsAtMost256MiB(t *testing.T) {
	boxed := map[tensor.DType]int{tensor.String: 16, tensor.Variant: 32}
	for _, dtype := range tensor.DTypes() {
		if bytes := spec.MaxPadding / spec.PaddingWeight(dtype) * (dtype.Size() + boxed[dtype]); bytes > 256<<20 {
			t.Errorf("padding of %v can take %d bytes", dtype, bytes)
		}
	}
}

func TestPrintableLetsNoControlCharacterThrough(t *testing.T) {
	for s, want := range map[string]string{
		`plain "é" \ 語`: `plain "é" \ 語`,
		"\x1b[2J\r\n":   `\x1b[2J\r\n`,
		"\u009b\u202e":  `\u009b\u202e`,
		"\xff\"\x7f":    `\xff"\x7f`,
	} {
		if got := spec.Printable(s); got != want {
			t.Errorf("Printable(%q) = %s, want %s", s, got, want)
		}
	}
	anyBytes := rapid.SliceOf(rapid.Byte())
	for seed := range 300 {
		got := spec.Printable(string(anyBytes.Example(seed)))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) || spec.Printable(got) != got {
			t.Errorf("Printable(%q) = %q", anyBytes.Example(seed), got)
		}
	}
}

// onlyNone is a subject with one op.
type onlyNone struct{}

func (onlyNone) Do(ctx context.Context, call spec.Call) spec.Result {
	switch {
	case ctx.Err() != nil:
		return spec.ResultOf(nil, ctx.Err())
	case call.Op != spec.OptionalNone:
		return spec.Result{Code: status.Unimplemented}
	}
	return spec.Result{Outputs: []tensor.Tensor{tensor.Scalar(tensor.Optional{})}}
}

func ExampleSubject() {
	var subject spec.Subject = onlyNone{}
	ctx, cancel := context.WithCancel(context.Background())
	fmt.Println(subject.Do(ctx, spec.Call{ID: 1, Op: spec.OptionalNone}))
	cancel()
	fmt.Println(subject.Do(ctx, spec.Call{ID: 2, Op: spec.OptionalNone}))
	// Output:
	// variant{none}
	// CANCELLED
}

func ExampleResultOf() {
	result := spec.ResultOf(nil, status.Errorf(status.OutOfRange, "End of sequence"))
	fmt.Println(result, "-", result.Message)
	fmt.Println(errors.Is(result.Err(), status.OutOfRange))

	result = spec.ResultOf([]tensor.Tensor{tensor.Scalar[int64](7), tensor.Scalar("a")}, nil)
	fmt.Println(result, result.Err())
	// Output:
	// OUT_OF_RANGE - End of sequence
	// true
	// (7, string{"a"}) <nil>
}

func ExampleParseOp() {
	op, _ := spec.ParseOp("ShuffleDatasetV3")
	fmt.Println(op, "acts on a", op.On(), "and makes a", op.Makes())
	// Output: ShuffleDataset acts on a dataset and makes a dataset
}

func ExamplePrintable() {
	fmt.Println(spec.Printable("\x1b[31mred\n"))
	// Output: \x1b[31mred\n
}
