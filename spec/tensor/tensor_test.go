package tensor_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func TestEveryDTypeKeepsItsItems(t *testing.T) {
	tested := []tensor.DType{
		checkItems[int8](t, "int8", 6, math.MinInt8, math.MaxInt8),
		checkItems[int16](t, "int16", 5, math.MinInt16, math.MaxInt16),
		checkItems[int32](t, "int32", 3, math.MinInt32, math.MaxInt32),
		checkItems[int64](t, "int64", 9, math.MinInt64, math.MaxInt64),
		checkItems[uint8](t, "uint8", 4, 1, math.MaxUint8),
		checkItems[uint16](t, "uint16", 17, 1, math.MaxUint16),
		checkItems[uint32](t, "uint32", 22, 1, math.MaxUint32),
		checkItems[uint64](t, "uint64", 23, 1, math.MaxUint64),
		checkItems(t, "float16", 19, tensor.NewF16(0.5), tensor.NewF16(-65504)),
		checkItems(t, "bfloat16", 14, tensor.NewBF16(0.5), tensor.NewBF16(-1e38)),
		checkItems[float32](t, "float32", 1, math.SmallestNonzeroFloat32, -math.MaxFloat32),
		checkItems(t, "float64", 2, math.SmallestNonzeroFloat64, math.Inf(-1)),
		checkItems[complex64](t, "complex64", 8, 1+2i, 2+1i),
		checkItems(t, "complex128", 18, 1+2i, 1-2i),
		checkItems(t, "bool", 10, true, false),
		checkItems(t, "string", 7, "", "\xff\x00"),
		checkItems(t, "variant", 21, tensor.Optional{}, tensor.Some(tensor.Scalar("a"))),
	}
	if slices.Sort(tested); !slices.Equal(tested, tensor.DTypes()) {
		t.Errorf("tested %v, but the dtypes are %v", tested, tensor.DTypes())
	}
}

// checkItems takes two different items through every way in and out of a tensor.
func checkItems[T tensor.Value](t *testing.T, name string, number tensor.DType, a, b T) tensor.DType {
	dtype := tensor.DTypeOf[T]()
	if dtype != number || dtype.String() != name || must(tensor.ParseDType(name)) != dtype {
		t.Errorf("%s, number %d, comes out as %v, number %d", name, number, dtype, dtype)
	}
	matrix := must(tensor.New(tensor.Shape{2, 3}, []T{a, a, b, b, a, b}))
	top, bottom := tensor.Vector(a, a, b), tensor.Vector(b, a, b)
	empty := must(tensor.New[T](tensor.Shape{2, 0}, nil))
	pairs := map[string][2]tensor.Tensor{
		"Row":         {matrix.Row(1), bottom},
		"Row of Row":  {matrix.Row(0).Row(2), tensor.Scalar(b)},
		"Stack":       {must(tensor.Stack([]tensor.Tensor{top, bottom})), matrix},
		"Items":       {tensor.Vector(must(tensor.Items[T](matrix))...), tensor.Vector(a, a, b, b, a, b)},
		"Item":        {tensor.Scalar(must(tensor.Item[T](bottom.Row(0)))), tensor.Scalar(b)},
		"empty Items": {tensor.Vector(must(tensor.Items[T](empty))...), empty.Row(1)},
		"empty Stack": {must(tensor.Stack([]tensor.Tensor{tensor.Vector[T](), tensor.Vector[T]()})), empty},
	}
	if dtype.Size() > 0 {
		pairs["Bytes"] = [2]tensor.Tensor{must(tensor.FromBytes(dtype, matrix.Shape(), matrix.Bytes())), matrix}
	}
	for way, pair := range pairs {
		if got, want := pair[0], pair[1]; !got.Equal(want) || got.Hash() != want.Hash() || got.String() != want.String() {
			t.Errorf("%s of %s: got %v, want %v and the same hash", way, name, got, want)
		}
	}
	if top.Equal(bottom) || top.String() == bottom.String() || matrix.Len() != 6 || matrix.Rank() != 2 || matrix.Dim(1) != 3 {
		t.Errorf("%v is not told from %v, or %v has the wrong size", top, bottom, matrix)
	}
	return dtype
}

func TestEqualityIsByBitsExceptForNaN(t *testing.T) {
	f32, f64, minusZero := math.Float32frombits, math.Float64frombits, math.Copysign(0, -1)
	nan, otherNaN := f64(0x7ff8<<48), f64(0xfff0<<48|1)
	some := func(c ...tensor.Tensor) tensor.Tensor { return tensor.Scalar(tensor.Some(c...)) }
	// Tensors are equal if and only if they share a row.
	classes := [][]tensor.Tensor{
		{{}},
		{tensor.Scalar(0.0)},
		{tensor.Scalar(minusZero)},
		{tensor.Scalar[int64](0)},
		{tensor.Scalar[uint64](0)},
		{tensor.Vector(0.0)},
		{tensor.Vector[float64]()},
		{must(tensor.New[float64](tensor.Shape{0, 1}, nil))},
		{must(tensor.New[float64](tensor.Shape{1, 0}, nil))},
		{tensor.Scalar(nan), tensor.Scalar(otherNaN), tensor.Scalar(math.NaN())},
		{tensor.Scalar(math.Inf(1))},
		{tensor.Scalar(math.Inf(-1))},
		{tensor.Vector(nan, 1), tensor.Vector(otherNaN, 1)},
		{tensor.Vector(nan, 2)},
		{tensor.Scalar(f32(0x7f800001)), tensor.Scalar(f32(0xffffffff))},
		{tensor.Scalar(f32(0x7f800000))},
		{tensor.Scalar(tensor.F16(0x7c01)), tensor.Scalar(tensor.F16(0xfe00))},
		{tensor.Scalar(tensor.F16(0x7c00))},
		{tensor.Scalar(tensor.BF16(0x7f81)), tensor.Scalar(tensor.BF16(0xffc0))},
		{tensor.Scalar(tensor.BF16(0x7f80))},
		{tensor.Scalar(tensor.BF16(0x7c01))}, // a NaN only as a float16
		{tensor.Scalar(tensor.BF16(0x7c02))},
		{tensor.Scalar[uint16](0xfffe)},
		{tensor.Scalar[uint16](0xffff)},
		{tensor.Scalar(complex(nan, 0)), tensor.Scalar(complex(otherNaN, 0))},
		{tensor.Scalar(complex(nan, minusZero))},
		{tensor.Scalar(complex(0, nan))},
		{tensor.Scalar(complex(1, f32(0x7fc00001))), tensor.Scalar(complex(1, f32(0xffc00000)))},
		{tensor.Vector("ab", "")},
		{tensor.Vector("a", "b")},
		{some(tensor.Scalar(nan)), some(tensor.Scalar(otherNaN))},
		{some(tensor.Scalar(nan), tensor.Scalar(nan))},
		{some(some(tensor.Scalar(nan)))},
		{some()},
		{tensor.Scalar(tensor.Optional{})},
	}
	for i, class := range classes {
		for j, other := range classes {
			for _, a := range class {
				for _, b := range other {
					if equal, sameHash := a.Equal(b), a.Hash() == b.Hash(); equal != (i == j) || sameHash != equal {
						t.Errorf("%v (row %d) and %v (row %d): equal %t, same hash %t", a, i, b, j, equal, sameHash)
					}
				}
			}
		}
	}
}

func TestNothingChangesATensor(t *testing.T) {
	shape, numbers, texts := tensor.Shape{2}, []int32{1, 2}, []string{"a", "b"}
	components := []tensor.Tensor{
		must(tensor.New(shape, numbers)), tensor.Vector(texts...), must(tensor.FromBytes(tensor.Uint8, shape, "\x03\x04")),
	}
	optionals := []tensor.Optional{tensor.Some(components...)}
	all, partial, first, second := tensor.Vector(optionals...), tensor.Partial(shape...), components[0], components[1]

	clear(optionals[0].Components())
	clear(must(tensor.Items[tensor.Optional](all)))
	clear(must(tensor.Items[int32](first)))
	clear(must(tensor.Items[string](second)))
	must(tensor.Stack([]tensor.Tensor{second.Row(0), tensor.Scalar("over b")}))
	for _, ints := range [][]int{shape, all.Shape(), first.Shape(), partial.Dims()} {
		clear(ints)
	}
	clear(numbers)
	clear(texts)
	clear(components)
	clear(optionals)

	const want = `variant[1]{some(int32[2]{1 2}, string[2]{"a" "b"}, uint8[2]{3 4})}`
	if all.String() != want || partial.String() != "[2]" {
		t.Errorf("got %v and %v, want %s and [2]", all, partial, want)
	}
}

func TestMistakesAreInvalidArguments(t *testing.T) {
	ones := func(rank int) tensor.Shape { return slices.Repeat(tensor.Shape{1}, rank) }
	highest := must(tensor.New(ones(tensor.MaxRank), []bool{true}))
	stack := func(rows ...tensor.Tensor) error { return errOf(tensor.Stack(rows)) }
	for want, err := range map[string]error{
		"needs 2 items, but there are 1":     errOf(tensor.New(tensor.Shape{2}, []int8{1})),
		"needs 1 items, but there are 0":     errOf(tensor.New[string](nil, nil)),
		"negative size -1":                   errOf(tensor.New[int8](tensor.Shape{0, -1}, nil)),
		"too many items":                     errOf(tensor.New[int8](tensor.Shape{math.MaxInt/2 + 1, 4}, nil)),
		"rank 255 is above the limit of 254": errOf(tensor.New(ones(tensor.MaxRank+1), []bool{true})),
		"no fixed size":                      errOf(tensor.FromBytes(tensor.String, nil, "a")),
		"DType(0)":                           errOf(tensor.FromBytes(0, nil, "")),
		"there are 3 bytes":                  errOf(tensor.FromBytes(tensor.Int16, nil, "abc")),
		"there are 0 bytes":                  errOf(tensor.FromBytes(tensor.Int64, tensor.Shape{math.MaxInt/4 + 1}, "")),
		"byte 0 or 1":                        errOf(tensor.FromBytes(tensor.Bool, tensor.Shape{3}, "\x00\x02\x01")),
		"no tensor to stack":                 stack(),
		"there is no tensor":                 stack(tensor.Tensor{}),
		"row 1 is int8[]":                    stack(tensor.Scalar(true), tensor.Scalar[int8](1)),
		"row 1 is bool[1]":                   stack(tensor.Scalar(true), tensor.Vector(true)),
		"rank 255":                           stack(highest),
		"dtype bool, not uint8":              errOf(tensor.Items[uint8](highest)),
		"dtype DType(0), not string":         errOf(tensor.Item[string](tensor.Tensor{})),
		"not a scalar":                       errOf(tensor.Item[bool](tensor.Vector(true))),
		`unknown dtype "float"`:              errOf(tensor.ParseDType("float")),
		`unknown dtype ""`:                   errOf(tensor.ParseDType("")),
	} {
		if !errors.Is(err, status.InvalidArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want INVALID_ARGUMENT with %q", err, want)
		}
	}
}

func TestAnEmptyShapeMayHaveHugeSizes(t *testing.T) {
	if n, err := (tensor.Shape{math.MaxInt, math.MaxInt, 0}).Len(); n != 0 || err != nil {
		t.Errorf("Len() = %d, %v", n, err)
	}
}

func TestPartialShapes(t *testing.T) {
	var unknown tensor.PartialShape
	for _, test := range []struct {
		p, q              tensor.PartialShape
		compatible, equal bool
	}{
		{unknown, unknown, true, true},
		{unknown, tensor.Partial(), true, false},
		{tensor.Partial(), tensor.Partial(-1), false, false},
		{tensor.Partial(-1, 2), tensor.Partial(-7, 2), true, true},
		{tensor.Partial(-1, 2), tensor.Partial(0, -1), true, false},
		{tensor.Partial(-1, 2), tensor.Partial(-1, 3), false, false},
	} {
		for _, pair := range [][2]tensor.PartialShape{{test.p, test.q}, {test.q, test.p}} {
			if p, q := pair[0], pair[1]; p.Compatible(q) != test.compatible || p.Equal(q) != test.equal {
				t.Errorf("%v and %v: compatible %t, equal %t", p, q, p.Compatible(q), p.Equal(q))
			}
		}
	}
	if unknown.Full() || unknown.Rank() != -1 || unknown.Dims() != nil || !unknown.Matches(tensor.Shape{3}) {
		t.Errorf("%v knows something", unknown)
	}
	if scalar := tensor.Partial(); !scalar.Full() || scalar.Rank() != 0 || scalar.Dims() == nil || !scalar.Matches(nil) {
		t.Errorf("%v is not the shape of a scalar", scalar)
	}
}

func TestOneItemIsReadInPlace(t *testing.T) {
	for want, v := range map[int64]tensor.Tensor{
		1:              tensor.Vector(false, true),
		-1:             tensor.Vector[uint64](0, math.MaxUint64),
		math.MinInt8:   tensor.Vector[int8](0, math.MinInt8),
		math.MinInt16:  tensor.Vector[int16](0, math.MinInt16),
		math.MinInt32:  tensor.Vector[int32](0, math.MinInt32),
		math.MinInt64:  tensor.Vector[int64](0, math.MinInt64),
		math.MaxUint8:  tensor.Vector[uint8](0, math.MaxUint8),
		math.MaxUint16: tensor.Vector[uint16](0, math.MaxUint16),
		math.MaxUint32: tensor.Vector[uint32](0, math.MaxUint32),
	} {
		if got := v.IntAt(1); got != want {
			t.Errorf("%v.IntAt(1) = %d, want %d", v, got, want)
		}
	}
	for _, v := range []tensor.Tensor{
		tensor.Vector(0, tensor.NewF16(-1.5)), tensor.Vector(0, tensor.NewBF16(-1.5)),
		tensor.Vector[float32](0, -1.5), tensor.Vector[float64](0, -1.5),
		tensor.Scalar[complex64](2 - 1.5i), tensor.Scalar[complex128](2 - 1.5i),
	} {
		if got := v.FloatAt(1); got != -1.5 {
			t.Errorf("%v.FloatAt(1) = %v, want -1.5", v, got)
		}
	}
	if got := tensor.Vector("a", "b").StringAt(1); got != "b" {
		t.Errorf("StringAt(1) = %q, want b", got)
	}
	if got := tensor.Vector(tensor.Optional{}, tensor.Some()).OptionalAt(1); !got.HasValue() {
		t.Errorf("OptionalAt(1) = %v, want some()", got)
	}
}

func TestAppendGivesTheBytesOfNew(t *testing.T) {
	for _, c := range []struct {
		got  []byte
		want tensor.Tensor
	}{
		{tensor.Int16.AppendInt(tensor.Int16.AppendInt(nil, -2), 1<<16+3), tensor.Vector[int16](-2, 3)},
		{tensor.Uint64.AppendInt(nil, -1), tensor.Scalar[uint64](math.MaxUint64)},
		{tensor.Bool.AppendInt(nil, 1), tensor.Scalar(true)},
		{tensor.Float16.AppendFloat(nil, 0.1), tensor.Scalar(tensor.NewF16(0.1))},
		{tensor.BFloat16.AppendFloat(nil, 0.1), tensor.Scalar(tensor.NewBF16(0.1))},
		{tensor.Float64.AppendFloat(nil, 0.1), tensor.Scalar(0.1)},
		{tensor.Complex64.AppendFloat(tensor.Complex64.AppendFloat(nil, 0.1), 2), tensor.Scalar[complex64](0.1 + 2i)},
	} {
		if string(c.got) != c.want.Bytes() {
			t.Errorf("the bytes of %v are %x, want %x", c.want, c.got, c.want.Bytes())
		}
	}
}
