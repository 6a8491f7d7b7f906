package tensor

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

// Value lists the Go types of items, one for each dtype.
type Value interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		F16 | BF16 | float32 | float64 | complex64 | complex128 |
		bool | string | Optional
}

// DTypeOf returns the dtype whose items have the Go type T.
func DTypeOf[T Value]() DType {
	switch any((*T)(nil)).(type) {
	case *int8:
		return Int8
	case *int16:
		return Int16
	case *int32:
		return Int32
	case *int64:
		return Int64
	case *uint8:
		return Uint8
	case *uint16:
		return Uint16
	case *uint32:
		return Uint32
	case *uint64:
		return Uint64
	case *F16:
		return Float16
	case *BF16:
		return BFloat16
	case *float32:
		return Float32
	case *float64:
		return Float64
	case *complex64:
		return Complex64
	case *complex128:
		return Complex128
	case *bool:
		return Bool
	case *string:
		return String
	}
	return Variant
}

// New returns the tensor of the given shape that holds a copy of items, which
// are in row-major order.
func New[T Value](shape Shape, items []T) (Tensor, error) {
	n, err := shape.Len()
	if err != nil {
		return Tensor{}, err
	}
	if n != len(items) {
		return Tensor{}, invalid("shape %s needs %d items, but there are %d", shape.String(), n, len(items))
	}
	return pack(cloneShape(shape), items), nil
}

// Scalar returns the tensor of rank 0 that holds item.
func Scalar[T Value](item T) Tensor { return pack(nil, []T{item}) }

// Vector returns the tensor of rank 1 that holds items.
func Vector[T Value](items ...T) Tensor { return pack(Shape{len(items)}, items) }

func pack[T Value](shape Shape, items []T) Tensor {
	t := Tensor{dtype: DTypeOf[T](), shape: shape}
	switch items := any(items).(type) {
	case []string:
		t.boxed = &boxed{strings: slices.Clone(items)}
	case []Optional:
		t.boxed = &boxed{optionals: slices.Clone(items)}
	default:
		// Append fails only for types of no fixed size, which are handled above.
		data, _ := binary.Append(nil, binary.LittleEndian, items)
		t.data = unsafe.String(unsafe.SliceData(data), len(data)) // nothing else has data
	}
	return t
}

// Items returns a copy of t's items in row-major order. It fails if they do
// not have the type T.
func Items[T Value](t Tensor) ([]T, error) {
	if want := DTypeOf[T](); t.dtype != want {
		return nil, invalid("the tensor has dtype %v, not %v", t.dtype, want)
	}
	items := make([]T, t.Len())
	switch items := any(items).(type) {
	case []string:
		copy(items, t.boxed.strings)
	case []Optional:
		copy(items, t.boxed.optionals)
	default:
		if _, err := binary.Decode([]byte(t.data), binary.LittleEndian, items); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Item returns the value of a scalar. It fails if t is not a scalar of type T.
func Item[T Value](t Tensor) (T, error) {
	var zero T
	if t.Rank() != 0 {
		return zero, invalid("the tensor has shape %v, and is not a scalar", t.shape)
	}
	if n, ok := any(&zero).(*int64); ok && t.dtype == Int64 { // the usual case, with no allocation
		*n = t.IntAt(0)
		return zero, nil
	}
	items, err := Items[T](t)
	if err != nil {
		return zero, err
	}
	return items[0], nil
}

// The methods below read one item without copying the others. Like indexing a slice,
// they panic if there is no such item.

// IntAt returns item i of a tensor of integers or bools. Of a uint64 above the
// range of an int64, and of a float, it returns the bits.
func (t Tensor) IntAt(i int) int64 {
	switch t.dtype {
	case Int8:
		return int64(int8(t.bits(i, 1)))
	case Int16:
		return int64(int16(t.bits(i, 2)))
	case Int32:
		return int64(int32(t.bits(i, 4)))
	}
	return int64(t.bits(i, t.dtype.Size()))
}

// FloatAt returns the exact value of float i. Each complex item counts as two
// floats, the real part first.
func (t Tensor) FloatAt(i int) float64 {
	switch t.dtype {
	case Float16:
		return F16(t.bits(i, 2)).Float64()
	case BFloat16:
		return BF16(t.bits(i, 2)).Float64()
	case Float32, Complex64:
		return float64(math.Float32frombits(uint32(t.bits(i, 4))))
	}
	return math.Float64frombits(t.bits(i, 8))
}

// StringAt returns item i of a tensor of dtype [String].
func (t Tensor) StringAt(i int) string { return t.boxed.strings[i] }

// OptionalAt returns item i of a tensor of dtype [Variant].
func (t Tensor) OptionalAt(i int) Optional { return t.boxed.optionals[i] }

// AppendInt appends an integer or a bool of dtype d to data for [FromBytes]. It keeps
// as many of n's low bits as the dtype has.
func (d DType) AppendInt(data []byte, n int64) []byte {
	for range d.Size() {
		data, n = append(data, byte(n)), n>>8
	}
	return data
}

// AppendFloat is [DType.AppendInt] for a float or one part of a complex item, which it rounds.
func (d DType) AppendFloat(data []byte, f float64) []byte {
	switch d {
	case Float16:
		return d.AppendInt(data, int64(NewF16(f)))
	case BFloat16:
		return d.AppendInt(data, int64(NewBF16(f)))
	case Float32, Complex64:
		return binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(f)))
	}
	return binary.LittleEndian.AppendUint64(data, math.Float64bits(f))
}

// bits returns number i of t's data, in which each takes size bytes.
func (t Tensor) bits(i, size int) uint64 {
	switch data := t.data[i*size:]; size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16([]byte(data[:2])))
	case 4:
		return uint64(binary.LittleEndian.Uint32([]byte(data[:4])))
	default:
		return binary.LittleEndian.Uint64([]byte(data[:8]))
	}
}
