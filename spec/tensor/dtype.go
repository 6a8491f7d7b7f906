package tensor

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/x448/float16"
)

// A DType is the type of a tensor's items. The numbers are TensorFlow's.
type DType uint8

// The dtypes. The zero DType is not one of them.
const (
	Float32    DType = 1
	Float64    DType = 2
	Int32      DType = 3
	Uint8      DType = 4
	Int16      DType = 5
	Int8       DType = 6
	String     DType = 7
	Complex64  DType = 8
	Int64      DType = 9
	Bool       DType = 10
	BFloat16   DType = 14
	Uint16     DType = 17
	Complex128 DType = 18
	Float16    DType = 19
	Variant    DType = 21
	Uint32     DType = 22
	Uint64     DType = 23
)

var dtypes = [256]struct {
	name string
	size int
}{
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Float16: {"float16", 2}, BFloat16: {"bfloat16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
	Complex64: {"complex64", 8}, Complex128: {"complex128", 16},
	Bool: {"bool", 1}, String: {"string", 0}, Variant: {"variant", 0},
}

// DTypes returns every dtype, in numerical order.
func DTypes() []DType {
	var all []DType
	for i := range dtypes {
		if d := DType(i); d.Valid() {
			all = append(all, d)
		}
	}
	return all
}

var allDTypes = DTypes()

// ParseDType returns the dtype with the given name, such as "float32".
func ParseDType(name string) (DType, error) {
	for _, d := range allDTypes {
		if dtypes[d].name == name {
			return d, nil
		}
	}
	return 0, invalid("unknown dtype %.40q: write one of %v", strings.Clone(name), allDTypes)
}

// Valid reports whether d is one of the dtypes.
func (d DType) Valid() bool { return dtypes[d].name != "" }

// Size returns the bytes in one item, or 0 for [String] and [Variant], whose
// items have no fixed size.
func (d DType) Size() int { return dtypes[d].size }

// String returns the name that histories use, such as "float32".
func (d DType) String() string {
	if !d.Valid() {
		return fmt.Sprintf("DType(%d)", uint8(d))
	}
	return dtypes[d].name
}

// KernelName returns the name that TensorFlow's error messages use.
func (d DType) KernelName() string {
	return cmp.Or(map[DType]string{Float16: "half", Float32: "float", Float64: "double"}[d], d.String())
}

// F16 is an item of dtype [Float16]: the bits of an IEEE 754 half.
type F16 uint16

// NewF16 rounds x to the nearest half, with ties to even.
func NewF16(x float64) F16 { return F16(float16.Fromfloat32(roundToOdd(x))) }

// Float64 returns the exact value.
func (f F16) Float64() float64 { return float64(float16.Float16(f).Float32()) }

// BF16 is an item of dtype [BFloat16]: the upper half of a float32's bits.
type BF16 uint16

// NewBF16 rounds x to the nearest bfloat16, with ties to even.
func NewBF16(x float64) BF16 {
	bits := math.Float32bits(roundToOdd(x))
	if math.IsNaN(x) {
		return BF16(bits>>16 | 0x40)
	}
	return BF16((bits + 0x7fff + bits>>16&1) >> 16)
}

// Float64 returns the exact value.
func (f BF16) Float64() float64 { return float64(math.Float32frombits(uint32(f) << 16)) }

// roundToOdd narrows x so that rounding the result once more, to a still
// shorter type, gives what rounding x directly would. Rounding to nearest
// twice does not: the first rounding can make a tie.
func roundToOdd(x float64) float32 {
	f := float32(x)
	if float64(f) == x || math.IsNaN(x) {
		return f
	}
	bits := math.Float32bits(f)
	if math.Abs(float64(f)) > math.Abs(x) {
		bits--
	}
	return math.Float32frombits(bits | 1)
}
