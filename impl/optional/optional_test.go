package optional_test

import (
	"errors"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/impl/optional"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// The properties draw the same cases each time, unless these flags say otherwise.
func init() {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500")); err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantInvalid(t rapid.TB, err error, text string) {
	t.Helper()
	if !errors.Is(err, status.InvalidArgument) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want INVALID_ARGUMENT with %q", err, text)
	}
}

// A family says which optionals to draw.
type family struct {
	// addable leaves out strings, bools and variants of other than one item.
	addable bool
	// normal leaves out -0 and subnormals, which adding zero changes.
	normal bool
}

func (f family) optional(t *rapid.T, depth int) tensor.Optional {
	components := make([]tensor.Tensor, rapid.SampledFrom([]int{1, 2, 3, 0}).Draw(t, "components"))
	if len(components) == 0 {
		return optional.None()
	}
	dtypes := slices.DeleteFunc(append(tensor.DTypes(), tensor.Variant, tensor.Variant), func(d tensor.DType) bool {
		return f.addable && (d == tensor.String || d == tensor.Bool) || depth == 0 && d == tensor.Variant
	})
	for i := range components {
		components[i] = f.tensor(t, rapid.SampledFrom(dtypes).Draw(t, "dtype"), depth)
	}
	return must(optional.FromValue(components...))
}

func (f family) tensor(t *rapid.T, dtype tensor.DType, depth int) tensor.Tensor {
	sizes := rapid.SampledFrom([]int{1, 2, 0})
	if f.addable && dtype == tensor.Variant {
		sizes = rapid.Just(1)
	}
	shape := tensor.Shape(rapid.SliceOfN(sizes, 0, 2).Draw(t, "shape"))
	n := must(shape.Len())
	switch dtype {
	case tensor.String:
		return must(tensor.New(shape, rapid.SliceOfN(rapid.String(), n, n).Draw(t, "strings")))
	case tensor.Bool:
		return must(tensor.New(shape, rapid.SliceOfN(rapid.Bool(), n, n).Draw(t, "bools")))
	case tensor.Variant:
		items := make([]tensor.Optional, n)
		for i := range items {
			items[i] = f.optional(t, depth-1)
		}
		return must(tensor.New(shape, items))
	}
	data := rapid.SliceOfN(rapid.Byte(), n*dtype.Size(), n*dtype.Size()).Draw(t, "bytes")
	if f.normal {
		// The last byte of any float has an odd index, and its bit 2
		// lies in the exponent.
		for i := 1; i < len(data); i += 2 {
			data[i] |= 4
		}
	}
	return must(tensor.FromBytes(dtype, shape, string(data)))
}

func TestTheWireFormRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := family{}.tensor(t, tensor.Variant, 3)
		if got := must(optional.Unmarshal(must(optional.Marshal(want)))); !got.Equal(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestGetValueGivesTheComponentsOrNamesTheMismatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := family{}.optional(t, 1)
		want := o.Components()
		var types []tensor.DType
		var shapes []tensor.PartialShape
		for _, c := range want {
			vague := slices.Repeat([]int{-1}, c.Rank())
			types = append(types, c.DType())
			shapes = append(shapes, rapid.SampledFrom([]tensor.PartialShape{tensor.Partial(c.Shape()...), tensor.Partial(vague...), {}}).Draw(t, "shape"))
		}
		get := func() error { _, err := optional.GetValue(o, types, shapes); return err }
		if !o.HasValue() {
			wantInvalid(t, get(), "does not have a value")
			return
		}
		if diff := cmp.Diff(want, must(optional.GetValue(o, types, shapes))); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}

		// Each new fault comes earlier in the order of checks than the last.
		i := rapid.IntRange(0, len(want)-1).Draw(t, "component")
		shapes[i] = tensor.Partial(append(want[i].Shape(), -1)...)
		wantInvalid(t, get(), "expected shape for component "+string(rune('0'+i)))
		types[i] = rapid.SampledFrom(slices.DeleteFunc(tensor.DTypes(), func(d tensor.DType) bool { return d == types[i] })).Draw(t, "dtype")
		wantInvalid(t, get(), "expected type for component "+string(rune('0'+i)))
		types, shapes = types[1:], shapes[1:]
		wantInvalid(t, get(), "components, expected")
		types = append(types, tensor.Bool)
		wantInvalid(t, get(), "must be same length")
	})
}

func TestZerosAreTheIdentityOfNormalNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := family{addable: true, normal: true}.optional(t, 3)
		zeros := must(optional.ZerosLike(o))
		terms := slices.Repeat([]tensor.Optional{zeros}, rapid.IntRange(0, 6).Draw(t, "zeros"))
		terms = slices.Insert(terms, rapid.IntRange(0, len(terms)).Draw(t, "place"), o)
		if got := must(optional.AddN(terms...)); !got.Equal(o) {
			t.Fatalf("got %v, want %v", got, o)
		}
	})
}

func TestAddingZeroChangesMinusZeroAndSubnormals(t *testing.T) {
	o := tensor.Some(tensor.Vector(math.Copysign(0, -1), math.SmallestNonzeroFloat64))
	if got, want := must(optional.Add(o, must(optional.ZerosLike(o)))), tensor.Some(tensor.Vector(0.0, 0.0)); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAddSucceedsExactlyOnTheSameStructure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := family{addable: true}.optional(t, 2)
		b := must(optional.Add(a, a))
		if rapid.Bool().Draw(t, "unrelated") {
			b = family{addable: true}.optional(t, 2)
		}
		ab, err := optional.Add(a, b)
		if !must(optional.ZerosLike(a)).Equal(must(optional.ZerosLike(b))) {
			wantInvalid(t, err, "add")
		} else if ba := must(optional.Add(b, a)); err != nil || !ab.Equal(ba) {
			t.Fatalf("a+b = %v, %v, but b+a = %v", ab, err, ba)
		}
	})
}

func TestAVariantComponentNeedsExactlyOneItem(t *testing.T) {
	seven := tensor.Some(tensor.Scalar[int8](7))
	holding := func(items ...tensor.Optional) tensor.Optional { return tensor.Some(tensor.Vector(items...)) }
	if got, want := must(optional.Add(holding(seven), holding(seven))), holding(tensor.Some(tensor.Scalar[int8](14))); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, o := range []tensor.Optional{holding(), holding(seven, seven)} {
		_, err := optional.ZerosLike(o)
		wantInvalid(t, err, "exactly one optional")
		_, err = optional.Add(o, o)
		wantInvalid(t, err, "exactly one optional")
	}
}

func TestNestingStopsAtTheLimit(t *testing.T) {
	deepest := tensor.Scalar(optional.None())
	for range tensor.MaxNesting - 1 {
		deepest = tensor.Scalar(must(optional.FromValue(deepest)))
	}
	data := must(optional.Marshal(deepest))
	if !must(optional.Unmarshal(data)).Equal(deepest) {
		t.Error("the deepest optional does not round trip")
	}

	_, err := optional.FromValue(deepest)
	wantInvalid(t, err, "limit of 64")
	_, err = optional.Marshal(tensor.Scalar(tensor.Some(deepest)))
	wantInvalid(t, err, "limit of 64")
	_, err = optional.Unmarshal(holding(data))
	wantInvalid(t, err, "limit of 64")
}
